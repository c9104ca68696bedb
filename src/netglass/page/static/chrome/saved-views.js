// Nine views of each model, kept by the browser.

import { button, html } from "../dom.js";
import { betweenVisits } from "../state/storage.js";
import { fromHash, toHash } from "../state/view.js";
import { openDialog, toast } from "./dialogs.js";

/** @import { Context } from "../panel/parts.js" */

export const SLOTS = [1, 2, 3, 4, 5, 6, 7, 8, 9];

/** @param {Context["app"]} app */
const keyOf = (app) => `views.${app.shown?.files.map(({ identity }) => identity)}`;

/** @param {Context["app"]} app */
const savedViews = (app) =>
  betweenVisits.recall(keyOf(app), /** @type {Record<number, string>} */ ({}));

/**
 * @param {Context} context
 * @param {number} slot
 */
export function saveView({ app, stage }, slot) {
  const hash = toHash({ ...app.view, at: stage.canvas.camera.spot });
  betweenVisits.keep(keyOf(app), { ...savedViews(app), [slot]: hash });
  toast(`Saved as view ${slot}`);
}

/**
 * @param {Context} context
 * @param {number} slot
 */
export function showView({ app }, slot) {
  const [hash, { model, other, reversed }] = [savedViews(app)[slot], app.wanted];
  if (hash) app.go({ ...fromHash(hash), model, other, reversed }, { restore: true });
  else toast(`Shift+${slot} saves a view here`);
}

/** @param {Context} context */
export function savedViewsDialog(context) {
  const saved = savedViews(context.app);
  const row = (/** @type {number} */ slot) => {
    const action = (/** @type {string} */ verb, /** @type {typeof saveView} */ act) =>
      button(verb, () => [dialog.close(), act(context, slot)], {
        "aria-label": `${verb} view ${slot}`,
      });
    const { pick, inside } = fromHash(saved[slot] ?? "");
    const name = saved[slot] ? (pick?.item ?? inside) || "The whole graph" : "Empty";
    const actions = [saved[slot] && action("Show", showView), action("Save", saveView)];
    return html("li", {}, html("kbd", {}, slot), html("span", {}, name), actions);
  };
  const dialog = openDialog("Saved views", html("ul", { class: "slots" }, SLOTS.map(row)));
}
