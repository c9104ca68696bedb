// The filters, sorts and slices of tables. They are part of the view, so Back and a reload keep them.

/**
 * @template {object} T
 * @param {import("./app.js").App} app
 * @param {string} name
 * @param {T} defaults
 */
export function controlsOf(app, name, defaults) {
  /** @returns {T} */
  const read = () => ({ ...defaults, ...app.view.controls[name] });
  const write = (/** @type {Partial<T>} */ changes) => {
    const own = { ...app.view.controls[name], ...changes };
    app.note({ controls: { ...app.view.controls, [name]: own } });
    app.notify();
  };
  return { read, write };
}
