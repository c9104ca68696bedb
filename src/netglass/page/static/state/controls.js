// The filters, sorts and slices of tables. They are part of the view, so Back and a reload keep them.

import { overlaid } from "./forms.js";

/**
 * @template {object} T
 * @param {import("./app.js").App} app
 * @param {string} name
 * @param {T} defaults
 * @param {Record<string, import("./forms.js").Form>} [forms] As for `overlaid`.
 */
export function controlsOf(app, name, defaults, forms) {
  /** @returns {T} */
  const read = () => overlaid(defaults, app.view.controls[name], forms);
  const write = (/** @type {Partial<T>} */ changes) => {
    const own = { ...app.view.controls[name], ...changes };
    app.note({ controls: { ...app.view.controls, [name]: own } });
    app.notify();
  };
  return { read, write };
}
