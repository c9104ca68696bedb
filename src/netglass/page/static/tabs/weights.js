// The Weights tab.

import { checkbox, html } from "../dom.js";
import { bytes, count, plural, whole } from "../format.js";
import { jump, layerNote } from "../panel/parts.js";
import { controlsOf } from "../state/controls.js";
import { entriesOf } from "../state/model-index.js";
import { search } from "../state/query.js";
import { sortableTable } from "./table.js";

/** @param {import("../panel/parts.js").Context} context */
export async function weightsTab(context) {
  const { app } = context;
  const weights = await app.ask("weights", {});
  const isConstant = (/** @type {Weight} */ { role }) => role === "Constant";
  const storage = (/** @type {Weight} */ each) =>
    [each.role !== "Initializer" && each.role, each.storage].filter(Boolean).join(", ");
  /** @type {import("./table.js").Column<Weight>[]} */
  const columns = [
    {
      title: "Name",
      key: (w) => w.layer.replaceAll("/", ".") || w.name,
      show: (w) => [jump(context, w.name, { tensor: ["named", w.name] }), layerNote(w.layer)],
    },
    { title: "Type", key: (w) => w.type, show: (w) => html("code", {}, w.type) },
    { title: "Values", key: (w) => w.values, show: (w) => whole(w.values), isNumber: true },
    { title: "Size", key: (w) => w.bytes, show: (w) => bytes(w.bytes), isNumber: true },
    {
      title: "Read by",
      key: (w) => w.consumers[0]?.title ?? "",
      show: (w) => w.consumers.map(({ id, title }) => jump(context, title, { item: id })),
    },
    { title: "Storage", key: storage },
  ];
  const sum = (/** @type {Weight[]} */ some, /** @type {"bytes" | "values"} */ key) =>
    some.reduce((all, weight) => all + weight[key], 0);
  // Some exporters keep their weights in Constant nodes.
  const areConstantsMost = sum(weights.filter(isConstant), "bytes") > sum(weights, "bytes") / 2;
  const controls = controlsOf(app, "Weights", { filter: "", constants: areConstantsMost });
  const { filter, constants } = controls.read();
  const entries = entriesOf(weights);
  const fitting = new Set(filter.trim() ? search(entries, filter) : entries);
  const shown = weights.filter(
    (each, at) => (constants || !isConstant(each)) && fitting.has(entries[at]),
  );
  const [values, size] = [count(sum(shown, "values")), bytes(sum(shown, "bytes"))];
  const oninput = (/** @type {{target: HTMLInputElement}} */ { target }) =>
    controls.write({ filter: target.value });
  const tools = html(
    "div",
    { class: "toolbar" },
    html("input", {
      type: "search",
      placeholder: "Filter",
      "aria-label": "Filter",
      value: filter,
      oninput,
    }),
    weights.some(isConstant) &&
      checkbox("Constant nodes", constants, (isOn) => controls.write({ constants: isOn })),
    html(
      "span",
      { class: "muted" },
      `${plural(shown.length, "tensor")}, ${values} values, ${size}`,
    ),
  );
  return [tools, sortableTable(app, "Weights", columns, shown)];
}
