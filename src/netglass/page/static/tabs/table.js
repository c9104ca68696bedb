// A table that sorts by any column, and makes its rows as they scroll into view.

import { button, fill, html, refill } from "../dom.js";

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

/**
 * @template T
 * @param {string} label
 * @param {Column<T>[]} columns
 */
export function sortableTable(label, columns) {
  const [head, body] = [html("tr"), html("tbody")];
  /** @type {{given: T[], sorted: T[], by: Column<T> | null, sign: number}} */
  const state = { given: [], sorted: [], by: null, sign: 1 };
  const look = (/** @type {Column<T>} */ column) => ({ class: column.isNumber && "number" });

  const nearEnd = new IntersectionObserver((seen) => seen.at(-1)?.isIntersecting && addRows());
  const addRows = () => {
    nearEnd.disconnect();
    const start = body.childElementCount;
    for (const row of state.sorted.slice(start, start + BATCH)) {
      const cells = columns.map((each) => html("td", look(each), (each.show ?? each.key)(row)));
      body.append(html("tr", {}, cells));
    }
    if (start + BATCH < state.sorted.length) nearEnd.observe(body.children[start + BATCH - 1]);
  };

  const header = (/** @type {Column<T>} */ column) => {
    const sortBy = () => {
      state.sign = state.by === column ? -state.sign : column.isNumber ? -1 : 1;
      state.by = column;
      show(state.given);
    };
    const order = state.by !== column ? null : state.sign > 0 ? "ascending" : "descending";
    const props = { ...look(column), scope: "col", "aria-sort": order };
    return html("th", props, button(column.title, sortBy, { class: "quiet" }));
  };

  const show = (/** @type {T[]} */ rows) => {
    const { by, sign } = state;
    const compare = (/** @type {string | number} */ a, /** @type {string | number} */ b) =>
      by?.isNumber ? Number(a) - Number(b) : NATURAL.compare(`${a}`, `${b}`);
    state.given = rows;
    state.sorted = by ? rows.toSorted((a, b) => sign * compare(by.key(a), by.key(b))) : rows;
    refill(head, columns.map(header));
    fill(body);
    addRows();
  };

  const props = { class: "sortable", "aria-label": label };
  return { element: html("table", props, html("thead", {}, head), body), show };
}
