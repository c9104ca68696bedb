// A tensor's values, a page at a time: the last two axes as a grid, and a picker for each axis.

import { button, checkbox, choice, fill, html, refill, textField } from "../dom.js";
import { whole } from "../format.js";
import { clamp } from "../graph/camera.js";
import { awaited } from "./parts.js";

const COLUMNS = 16;
const PAGE_ROWS = ["32", "128", "512"];

/**
 * @param {string[][]} cells
 * @param {number[]} corner The first row, and the first column if there are columns.
 */
function table(cells, [top = 0, left]) {
  if (!cells.length) return html("p", { class: "muted" }, "It has no elements.");
  const header = (/** @type {number} */ at) => html("th", { scope: "col" }, at);
  const row = (/** @type {string[]} */ values, /** @type {number} */ at) =>
    html(
      "tr",
      {},
      html("th", { scope: "row" }, top + at),
      values.map((text) => html("td", {}, text)),
    );
  const head =
    left !== undefined &&
    html(
      "tr",
      {},
      html("td"),
      cells[0].map((_, at) => header(left + at)),
    );
  const grid = html(
    "table",
    { "aria-label": "Values" },
    html("thead", {}, head),
    html("tbody", {}, cells.map(row)),
  );
  return html("div", { class: "grid", tabindex: 0 }, grid);
}

/**
 * @param {import("../state/app.js").App} app
 * @param {TensorId} id
 * @param {Tensor} tensor
 */
export function valueGrid(app, id, tensor) {
  const shape = tensor.shape.map(Number);
  const rowAxis = Math.max(shape.length - 2, 0);
  const corner = shape.map(() => 0);
  const state = { rows: PAGE_ROWS[0], real: false, asText: false };
  const [controls, page] = [html("div", { class: "pickers" }), html("div")];

  const fetchPage = async () => {
    if (state.asText)
      return html("pre", { tabindex: 0 }, (await app.ask("text", { tensor: id })).text);
    const request = { tensor: id, corner, size: [Number(state.rows), COLUMNS], real: state.real };
    const start = corner.slice(rowAxis);
    return table((await app.ask("window", request)).cells, start);
  };

  const moveTo = (/** @type {number} */ axis, /** @type {number} */ at) => {
    corner[axis] = clamp(Math.trunc(at), 0, shape[axis] - 1);
    update({});
  };

  const picker = (/** @type {number} */ size, /** @type {number} */ axis) => {
    const isSlice = axis < rowAxis;
    const step = isSlice ? 1 : axis === rowAxis ? Number(state.rows) : COLUMNS;
    const name = isSlice ? `Axis ${axis}` : axis === rowAxis ? "Rows" : "Columns";
    const turn = (
      /** @type {string} */ sign,
      /** @type {string} */ way,
      /** @type {number} */ by,
    ) =>
      button(sign, () => corner[axis] + by < size && moveTo(axis, corner[axis] + by), {
        class: "quiet",
        "aria-label": `${way} ${name.toLowerCase()}`,
      });
    const props = { type: "number", min: 0, max: size - 1, value: corner[axis] };
    const field = textField(name, props, (text) => moveTo(axis, Number(text)));
    const total = html("span", { class: "muted" }, `of ${whole(size)}`);
    const turns = [turn("‹", "Previous", -step), turn("›", "Next", step)];
    return (size > step || corner[axis] > 0) && html("div", {}, field, total, turns);
  };

  const update = (/** @type {Partial<typeof state>} */ changes) => {
    Object.assign(state, changes);
    const isGrid = !state.asText;
    const sizes = PAGE_ROWS.map((rows) => /** @type {Row} */ ([rows, `${rows} rows`]));
    const isLong = shape[rowAxis] > Number(PAGE_ROWS[0]);
    const options = [
      isGrid && isLong && choice("Page", sizes, state.rows, (rows) => update({ rows })),
      isGrid && tensor.scaled && checkbox("Real values", state.real, (real) => update({ real })),
      checkbox("As text", state.asText, (asText) => update({ asText })),
    ];
    refill(controls, isGrid && shape.map(picker), html("div", {}, options));
    fill(page, awaited(fetchPage()));
  };

  update({});
  return [controls, page];
}
