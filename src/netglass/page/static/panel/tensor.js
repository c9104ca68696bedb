// A tensor: its histogram and statistics first, then its values.

import { renameValue } from "../chrome/edit-actions.js";
import { canEdit } from "../chrome/editing.js";
import { button, html, icon, svg } from "../dom.js";
import { figure, whole } from "../format.js";
import { downloadOffer } from "../state/sources.js";
import { valueGrid } from "./grid.js";
import { awaited, figures, heading, layerNote, nodeList, rows, section } from "./parts.js";

const CHART_HEIGHT = 72;

/** @param {Statistics} statistics */
function histogram({ histogram: counts, range }) {
  const tallest = Math.max(...counts);
  const bar = (/** @type {number} */ count, /** @type {number} */ at) => {
    // A rare value still shows, since outliers are what people look for.
    const height = count && Math.max((CHART_HEIGHT * count) / tallest, 1.5);
    const place = { x: at + 0.08, y: CHART_HEIGHT - height, width: 0.84, height };
    return svg("rect", place, svg("title", {}, whole(count)));
  };
  const viewBox = `0 0 ${counts.length} ${CHART_HEIGHT}`;
  const props = { viewBox, preserveAspectRatio: "none", role: "img", "aria-label": "Histogram" };
  const ends = range.map((end) => html("span", {}, figure(end)));
  const chart = [svg("svg", props, counts.map(bar)), html("figcaption", {}, ends)];
  return counts.length > 0 && html("figure", { class: "histogram" }, chart);
}

/**
 * @param {import("./parts.js").Context} context
 * @param {TensorId} id
 */
export async function tensorPanel(context, id) {
  const { app } = context;
  const tensor = await app.ask("tensor", { tensor: id });
  const save = () =>
    app.attempt(() =>
      app.tasks.run("Saving…", async ({ signal }) =>
        downloadOffer(await app.ask("npy", { tensor: id }, signal), signal),
      ),
    );
  const isNamed = canEdit(app) && tensor.role === "Initializer";
  const rename = () => renameValue(app, tensor.name, { tensor: id });
  const contents = async () => {
    const statistics = await app.ask("statistics", { tensor: id });
    return [
      histogram(statistics),
      figures(statistics.rows),
      section("Values", valueGrid(app, id, tensor)),
      html(
        "div",
        { class: "actions" },
        button([icon("download"), "Save as .npy"], save),
        isNamed && button("Rename", rename),
      ),
    ];
  };
  const { type, exponents } = tensor;
  const channels = exponents.map((each, at) => /** @type {Row} */ ([`channel ${at}`, `${each}`]));
  return [
    heading(tensor.name, [tensor.role, " · ", html("code", {}, type), layerNote(tensor.layer)]),
    app.source.isLive
      ? awaited([app.shown?.subject.models, id], contents())
      : html("p", {}, "This file holds no weights."),
    section("Storage", rows(tensor.rows)),
    section("Exponents", channels.length > 1 && rows(channels)),
    section("Read by", nodeList(context, tensor.consumers)),
  ];
}
