// The accuracy report of a comparison, with a plot of the SNR along the model.

import { button, html, svg } from "../dom.js";
import { jump, section, shortList } from "../panel/parts.js";
import { locate } from "../state/actions.js";
import { accuracyOf } from "../state/running.js";

/** @import { App } from "../state/app.js" */

const PLOT = { width: 900, height: 220, left: 48, right: 12, top: 10, bottom: 26 };
const GRID_DB = 20;

/**
 * For the strip above the graph, too.
 * @param {App} app
 */
export function culpritButton(app) {
  const culprit = accuracyOf(app)?.culprit;
  return !!culprit && button("Show the culprit", () => locate(app, culprit));
}

/** @param {import("../panel/parts.js").Context} context */
export function accuracyReport(context) {
  const { app } = context;
  const found = accuracyOf(app);
  if (!found) return null;
  const { sentences, outputs, overflow, points, layers } = found;
  const layer = (/** @type {SnrPoint} */ { id, title, text }) =>
    html("li", {}, html("span", { class: "tag" }, text), title, jump(context, id, { item: id }));
  const output = (/** @type {Row} */ [name, text]) =>
    html("li", {}, html("code", {}, name), ` ${text}`);
  const lines = sentences.map((text) => html("li", {}, text));
  const actions = [
    culpritButton(app),
    !!overflow && button("Show the overflow", () => locate(app, overflow)),
    button("Show in the graph", () => app.go({ tab: "graph" })),
  ];
  const alone = "SNR of each layer alone";
  return [
    section(
      "Accuracy",
      html("ul", {}, lines),
      html("ul", {}, shortList("Outputs", outputs, output, 3)),
      html("div", { class: "actions" }, actions),
      points.length > 1 && plot(app, found),
    ),
    section(
      alone,
      layers.length > 1 && html("ul", { class: "list" }, shortList(alone, layers, layer, 5)),
    ),
  ];
}

/**
 * The pointer picks the nearest value, and a click leads to its node.
 * @param {App} app
 * @param {Accuracy} accuracy
 */
function plot(app, { points, culprit }) {
  const { width, height, left, right, top, bottom } = PLOT;
  const highest = points.reduce((most, { snr }) => Math.max(most, snr), GRID_DB);
  const steps = Math.ceil(highest / GRID_DB);
  const x = (/** @type {number} */ at) =>
    left + (at * (width - left - right)) / (points.length - 1);
  const y = (/** @type {number} */ db) =>
    top + (height - top - bottom) * (1 - db / (steps * GRID_DB));
  const grid = Array.from({ length: steps + 1 }, (_, step) => step * GRID_DB).flatMap((db) => [
    svg("line", { class: "grid", x1: left, x2: width - right, y1: y(db), y2: y(db) }),
    svg("text", { x: left - 6, y: y(db) + 4, "text-anchor": "end" }, `${db} dB`),
  ]);
  const line = svg("polyline", {
    points: points.map(({ snr }, at) => `${x(at)},${y(snr)}`).join(" "),
  });
  const dot = (/** @type {number} */ at, /** @type {string} */ look) =>
    svg("circle", { class: look, cx: x(at), cy: y(points[at].snr), r: 5 });
  const blamed = points.findIndex(({ id }) => id === culprit);

  /** @param {PointerEvent} event */
  const nearest = ({ currentTarget, clientX }) => {
    const box = /** @type {Element} */ (currentTarget).getBoundingClientRect();
    const share = (((clientX - box.left) * width) / box.width - left) / (width - left - right);
    const at = Math.round(Math.min(Math.max(share, 0), 1) * (points.length - 1));
    return blamed >= 0 && Math.abs(x(at) - x(blamed)) < 6 ? blamed : at;
  };
  // The page may keep the old elements when it is made again, so they are looked up each time.
  const onpointermove = (/** @type {PointerEvent} */ event) => {
    const [at, own] = [nearest(event), /** @type {Element} */ (event.currentTarget)];
    const { title, id, text } = points[at];
    own
      .querySelector(".pointer")
      ?.replaceChildren(dot(at, "picked"), caption(`${title} ${id}: ${text}`));
  };
  const caption = (/** @type {string} */ text) => svg("text", { x: left, y: height - 6 }, text);
  const props = {
    class: "snr-plot",
    viewBox: `0 0 ${width} ${height}`,
    role: "img",
    "aria-label": "SNR along the model",
    onpointermove,
    onclick: (/** @type {PointerEvent} */ event) => locate(app, points[nearest(event)].id),
  };
  const hint = caption("SNR along the model, from its inputs to its outputs. Click to see a node.");
  return svg(
    "svg",
    props,
    grid,
    line,
    blamed >= 0 && dot(blamed, "culprit"),
    svg("g", { class: "pointer" }, hint),
  );
}
