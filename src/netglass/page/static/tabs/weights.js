// The Weights tab.

import { checkbox, html } from "../dom.js";
import { bytes, count, plural, whole } from "../format.js";
import { jump, layerNote } from "../panel/parts.js";
import { controlsOf } from "../state/controls.js";
import { oneOf } from "../state/forms.js";
import { queryOf } from "../state/query.js";
import { BATCH, growingTable, orderOf } from "./table.js";

/** @import { Context } from "../panel/parts.js" */

/**
 * @param {Context} context
 * @returns {(import("./table.js").Column<Weight> & {order: WeightOrder})[]}
 */
const columnsOf = (context) => [
  {
    title: "Name",
    order: "order",
    show: (w) => [jump(context, w.name, { tensor: ["named", w.name] }), layerNote(w.layer)],
  },
  { title: "Type", order: "type", show: (w) => html("code", {}, w.type) },
  { title: "Values", order: "values", show: (w) => whole(w.values), isNumber: true },
  { title: "Size", order: "bytes", show: (w) => bytes(w.bytes), isNumber: true },
  {
    title: "Read by",
    order: "operator",
    show: (w) => w.consumer && jump(context, w.operator, { item: w.consumer }),
  },
  { title: "Storage", order: "storage", show: (w) => w.storage },
];

/** @param {Context} context */
export async function weightsTab(context) {
  const [{ app }, columns] = [context, columnsOf(context)];
  const defaults = { filter: "", constants: /** @type {boolean | null} */ (null) };
  const controls = controlsOf(app, "Weights", defaults, { constants: oneOf(true, false) });
  const [{ filter, constants }, { sort, sign }] = [controls.read(), orderOf(app, "Weights").read()];
  const order = columns.find(({ title }) => title === sort)?.order ?? "";
  const request = { query: queryOf(filter), constants, order, sign };
  const from = (/** @type {number} */ start) =>
    app.ask("weights", { ...request, span: [start, start + BATCH] });
  const shown = await from(0);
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
    shown.constants !== null &&
      checkbox("Constant nodes", shown.constants, (isOn) => controls.write({ constants: isOn })),
    html(
      "span",
      { class: "muted" },
      `${plural(shown.count, "tensor")}, ${count(shown.values)} values, ${bytes(shown.bytes)}`,
    ),
  );
  const more = async (/** @type {number} */ start) => (await from(start)).rows;
  return [tools, growingTable(app, "Weights", columns, shown.rows, more)];
}
