// A table that sorts by any column, and makes its rows as they scroll into view.

import { button, html } from "../dom.js";
import { sealed } from "../refill.js";
import { controlsOf } from "../state/controls.js";

/**
 * @template T
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: T) => string | number} key What it sorts by.
 * @property {(row: T) => import("../dom.js").Children} [show] By default, the key.
 * @property {boolean} [isNumber]
 */

const BATCH = 150;
const NATURAL = new Intl.Collator("en", { numeric: true });
let tablesMade = 0;

/**
 * Sorting changes the view's controls, upon which the tab makes the table again.
 * @template T
 * @param {import("../state/app.js").App} app
 * @param {string} label
 * @param {Column<T>[]} columns
 * @param {T[]} rows
 */
export function sortableTable(app, label, columns, rows) {
  const order = controlsOf(app, label, { sort: "", sign: 1 });
  const { sort, sign } = order.read();
  const by = columns.find(({ title }) => title === sort);
  const compare = (/** @type {string | number} */ a, /** @type {string | number} */ b) =>
    by?.isNumber ? Number(a) - Number(b) : NATURAL.compare(`${a}`, `${b}`);
  const sorted = by ? rows.toSorted((a, b) => sign * compare(by.key(a), by.key(b))) : rows;
  const look = (/** @type {Column<T>} */ column) => ({ class: column.isNumber && "number" });

  const body = sealed(++tablesMade, html("tbody"));
  const nearEnd = new IntersectionObserver((seen) => seen.at(-1)?.isIntersecting && addRows());
  const addRows = () => {
    nearEnd.disconnect();
    const start = body.childElementCount;
    for (const row of sorted.slice(start, start + BATCH)) {
      const cells = columns.map((each) => html("td", look(each), (each.show ?? each.key)(row)));
      body.append(html("tr", {}, cells));
    }
    if (start + BATCH < sorted.length) nearEnd.observe(body.children[start + BATCH - 1]);
  };
  addRows();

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
