// A tensor's values, a page at a time: two axes as a grid, and a picker for each axis.

import { button, checkbox, choice, html, textField } from "../dom.js";
import { whole } from "../format.js";
import { clamp } from "../graph/camera.js";
import { refill } from "../refill.js";
import { controlsOf } from "../state/controls.js";
import { isCount, oneOf, overlaid, tupleOf } from "../state/forms.js";
import { problemOf } from "../state/sources.js";
import { problemNote } from "./parts.js";

const COLUMNS = 16;
const PAGE_ROWS = ["32", "128", "512"];

/**
 * @param {string[]} cells
 * @param {number} width
 * @param {number[]} corner The first row, and the first column if there are columns.
 */
function table(cells, width, [top = 0, left]) {
  if (!cells.length) return html("p", { class: "muted" }, "It has no elements.");
  const header = (/** @type {number} */ at) => html("th", { scope: "col" }, at);
  const row = (/** @type {unknown} */ _, /** @type {number} */ at) =>
    html(
      "tr",
      {},
      html("th", { scope: "row" }, top + at),
      cells.slice(at * width, (at + 1) * width).map((text) => html("td", {}, text)),
    );
  const columns = left !== undefined && Array.from({ length: width }, (_, at) => header(left + at));
  const grid = html(
    "table",
    { "aria-label": "Values" },
    html("thead", {}, columns && html("tr", {}, html("td"), columns)),
    html("tbody", {}, Array.from({ length: cells.length / width }, row)),
  );
  return html("div", { class: "grid", tabindex: 0 }, grid);
}

/**
 * The rows' and the columns'. Axes of size 1 are passed over, as in a 1 by 1 convolution's weight.
 * @param {number[]} shape
 */
const gridAxes = (shape) =>
  [...shape.keys()].filter((at) => shape.length < 3 || shape[at] !== 1).slice(-2);

/**
 * @param {import("../state/app.js").App} app
 * @param {TensorId} id
 * @param {Tensor} tensor
 */
export function valueGrid(app, id, tensor) {
  const shape = tensor.shape.map(Number);
  const axes = gridAxes(shape);
  const [controls, page] = [html("div", { class: "pickers" }), html("div")];
  const kept = controlsOf(app, "Values", { of: "", state: {} });
  const owner = JSON.stringify([id, shape]);
  const defaults = { corner: shape.map(() => 0), rows: PAGE_ROWS[0], real: false, asText: false };
  const isCorner = tupleOf(
    ...shape.map((size) => (/** @type {number} */ at) => isCount(at) && at < size),
  );
  const forms = { corner: isCorner, rows: oneOf(...PAGE_ROWS) };
  let state = overlaid(defaults, kept.read().of === owner && kept.read().state, forms);

  const stepAlong = (/** @type {number} */ axis) =>
    [Number(state.rows), COLUMNS][axes.indexOf(axis)] ?? 1;

  const fetchPage = async () => {
    const { corner, real, asText } = state;
    if (asText) return html("pre", { tabindex: 0 }, await app.ask("text", { tensor: id, real }));
    const counts = shape.map((size, axis) => Math.min(stepAlong(axis), size - corner[axis]));
    const cells = await app.ask("window", { tensor: id, corner, counts, real });
    return table(
      cells,
      counts[axes[1]] ?? 1,
      axes.map((axis) => corner[axis]),
    );
  };

  const picker = (/** @type {number} */ size, /** @type {number} */ axis) => {
    const [step, name] = [
      stepAlong(axis),
      ["Rows", "Columns"][axes.indexOf(axis)] ?? `Axis ${axis}`,
    ];
    const moveTo = (/** @type {number} */ at) =>
      change({ corner: state.corner.with(axis, clamp(Math.trunc(at), 0, size - 1)) });
    /** @type {(sign: string, way: string, by: number) => HTMLElement} */
    const turn = (sign, way, by) =>
      button(sign, () => state.corner[axis] + by < size && moveTo(state.corner[axis] + by), {
        class: "quiet",
        "aria-label": `${way} ${name.toLowerCase()}`,
      });
    const props = { type: "number", min: 0, max: size - 1, value: state.corner[axis] };
    const field = textField(name, props, (text) => moveTo(Number(text)));
    const total = html("span", { class: "muted" }, `of ${whole(size)}`);
    const turns = [turn("‹", "Previous", -step), turn("›", "Next", step)];
    return (
      (size > step || state.corner[axis] > 0) &&
      html("div", { "data-key": name }, field, total, turns)
    );
  };

  const render = async () => {
    const [asked, isGrid] = [state, !state.asText];
    const sizes = PAGE_ROWS.map((rows) => /** @type {Row} */ ([rows, `${rows} rows`]));
    const isLong = shape[axes[0]] > Number(PAGE_ROWS[0]);
    const options = [
      isGrid && isLong && choice("Page", sizes, state.rows, (rows) => change({ rows })),
      tensor.exponents.length > 0 &&
        checkbox("Real values", state.real, (real) => change({ real })),
      checkbox("As text", state.asText, (asText) => change({ asText })),
    ];
    refill(controls, isGrid && shape.map(picker), html("div", {}, options));
    page.ariaBusy = "true";
    const content = await fetchPage().catch((error) => problemNote(problemOf(error)));
    if (asked !== state) return;
    refill(page, content);
    page.ariaBusy = null;
  };

  const change = (/** @type {Partial<typeof defaults>} */ changes) => {
    state = { ...state, ...changes };
    kept.write({ of: owner, state });
    render();
  };

  render();
  return [controls, page];
}
