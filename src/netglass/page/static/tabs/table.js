// A table that sorts by any column, and makes its rows as they scroll into view.

import { button, html } from "../dom.js";
import { sortedBy } from "../format.js";
import { sealed } from "../refill.js";
import { controlsOf } from "../state/controls.js";

/**
 * @template T
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: T) => import("../dom.js").Children} show
 * @property {boolean} [isNumber]
 */
/**
 * @template T
 * @typedef {Column<T> & {key: (row: T) => string | number}} KeyedColumn With what it sorts by.
 */

/** @import { App } from "../state/app.js" */

export const BATCH = 150;
let tablesMade = 0;

/**
 * Sorting changes the view's controls, upon which the tab makes the table again.
 * @param {App} app
 * @param {string} label
 */
export const orderOf = (app, label) => controlsOf(app, label, { sort: "", sign: 1 });

/**
 * For rows that are all at hand.
 * @template T
 * @param {App} app
 * @param {string} label
 * @param {KeyedColumn<T>[]} columns
 * @param {T[]} rows
 */
export function sortableTable(app, label, columns, rows) {
  const { sort, sign } = orderOf(app, label).read();
  const by = columns.find(({ title }) => title === sort);
  const sorted = by ? sortedBy(rows, by.key, sign) : rows;
  const from = (/** @type {number} */ start) => sorted.slice(start, start + BATCH);
  return growingTable(app, label, columns, from(0), from);
}

/**
 * @template T
 * @param {App} app
 * @param {string} label
 * @param {Column<T>[]} columns
 * @param {T[]} first
 * @param {(start: number) => T[] | Promise<T[]>} from A batch of the rows, in their order.
 */
export function growingTable(app, label, columns, first, from) {
  const order = orderOf(app, label);
  const { sort, sign } = order.read();
  const by = columns.find(({ title }) => title === sort);
  const look = (/** @type {Column<T>} */ column) => ({ class: column.isNumber && "number" });

  const body = sealed(++tablesMade, html("tbody"));
  const nearEnd = new IntersectionObserver((seen) => {
    if (!seen.at(-1)?.isIntersecting) return;
    nearEnd.disconnect();
    app.attempt(async () => addRows(await from(body.childElementCount)));
  });
  const addRows = (/** @type {T[]} */ rows) => {
    const cells = (/** @type {T} */ row) => columns.map((x) => html("td", look(x), x.show(row)));
    body.append(...rows.map((row) => html("tr", {}, cells(row))));
    if (rows.length === BATCH) nearEnd.observe(body.children[body.childElementCount - 1]);
  };
  addRows(first);

  const header = (/** @type {Column<T>} */ column) => {
    const first = column.isNumber ? -1 : 1;
    const sortBy = () => order.write({ sort: column.title, sign: by === column ? -sign : first });
    const way = by !== column ? null : sign > 0 ? "ascending" : "descending";
    const props = { ...look(column), scope: "col", "aria-sort": way };
    return html("th", props, button(column.title, sortBy, { class: "quiet" }));
  };
  const head = html("thead", {}, html("tr", {}, columns.map(header)));
  return html("table", { class: "sortable", "aria-label": label }, head, body);
}
