// Nine views of each model, kept by the browser.

import { button, html } from "../dom.js";
import { isByPlace } from "../state/actions.js";
import { betweenVisits } from "../state/storage.js";
import { NOTHING_PICKED, fromHash, toHash } from "../state/view.js";
import { openDialog, toast } from "./dialogs.js";

/** @import { Context } from "../panel/parts.js" */

export const SLOTS = [1, 2, 3, 4, 5, 6, 7, 8, 9];

/** @param {Context["app"]} app */
const keyOf = (app) => `views.${app.shown?.files.map(({ identity }) => identity)}`;

/** @param {Context["app"]} app */
const savedViews = (app) =>
  betweenVisits.recall(
    keyOf(app),
    /** @type {Record<number, {hash: string, viewer: string}>} */ ({}),
  );

/**
 * @param {Context} context
 * @param {number} slot
 */
export function saveView({ app, stage }, slot) {
  const hash = toHash({ ...app.view, at: stage.canvas.camera.spot });
  betweenVisits.keep(keyOf(app), {
    ...savedViews(app),
    [slot]: { hash, viewer: location.pathname },
  });
  toast(`Saved as view ${slot}`);
}

/**
 * @param {Context} context
 * @param {number} slot
 */
export async function showView({ app }, slot) {
  const [saved, { model, other, reversed }] = [savedViews(app)[slot], app.wanted];
  if (!saved) return toast(`Shift+${slot} saves a view here`);
  const view = fromHash(saved.hash);
  const isSameVersion = saved.viewer === location.pathname && view.model === model;
  const isLost = !isSameVersion && (await isByPlace(app, view));
  await app.go(
    { ...view, ...(isLost && NOTHING_PICKED), model, other, reversed },
    { restore: true },
  );
}

/** @param {Context} context */
export function savedViewsDialog(context) {
  const saved = savedViews(context.app);
  const row = (/** @type {number} */ slot) => {
    const action = (/** @type {string} */ verb, /** @type {typeof saveView} */ act) =>
      button(verb, () => [dialog.close(), act(context, slot)], {
        "aria-label": `${verb} view ${slot}`,
      });
    const { pick, inside } = fromHash(saved[slot]?.hash ?? "");
    const name = saved[slot] ? (pick?.item ?? inside) || "The whole graph" : "Empty";
    const actions = [saved[slot] && action("Show", showView), action("Save", saveView)];
    return html("li", {}, html("kbd", {}, slot), html("span", {}, name), actions);
  };
  const dialog = openDialog("Saved views", html("ul", { class: "slots" }, SLOTS.map(row)));
}
