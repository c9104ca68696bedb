// Following the files of the models that are shown.

import { plural } from "../format.js";
import { isByPlace } from "../state/actions.js";
import { IS_WIDGET } from "../state/kernel.js";
import { STOPPED, problemOf } from "../state/sources.js";
import { isCancelled } from "../state/tasks.js";
import { NOTHING_PICKED, subjectOf } from "../state/view.js";
import { toast } from "./dialogs.js";
import { replaced } from "./opening.js";

/** @import { App } from "../state/app.js" */

// A notebook shows its kernel as busy at each question.
const [FOLLOW_MS, RETRY_MS] = [IS_WIDGET ? 3000 : 800, 3000];

/**
 * @param {View} a
 * @param {View} b
 */
const hasSameModels = (a, b) => a.model === b.model && a.other === b.other;

/**
 * The model of a view whose edits were made on an earlier export.
 * @param {App} app
 * @param {View} view
 */
export const outdatedEdits = ({ catalog }, view) =>
  subjectOf(view).models.find((id) => catalog.edits(id) && catalog.isOutdated(id));

/**
 * Why it fails stays on the page for as long as the earlier export does.
 * @param {App} app
 * @param {View} view
 * @param {(signal: AbortSignal) => Promise<unknown>} work
 */
function leaveEarlierExport(app, view, work) {
  return app.tasks
    .queue("Reloading…", ({ signal }) => work(signal))
    .catch((error) => {
      const problem = isCancelled(error) ? { message: "that was cancelled" } : problemOf(error);
      app.update({ setback: { problem, view } });
    });
}

/**
 * The new model may lack the function that was shown.
 * @param {App} app
 * @param {Partial<View>} changes
 */
async function showNewExport(app, changes) {
  const move = { replace: true };
  await app.reach(changes, move).catch((error) => {
    if (isCancelled(error) || (changes.body ?? app.view.body) === "graph") throw error;
    return app.reach({ ...changes, body: "graph" }, move);
  });
}

/** @param {App} app */
export function reload(app) {
  const view = app.catalog.upToDate(app.view);
  return leaveEarlierExport(app, view, async () => {
    await showNewExport(app, { model: view.model, other: view.other });
    if (await isByPlace(app, app.view)) await app.reach(NOTHING_PICKED, { replace: true });
    toast("Reloaded");
  });
}

/**
 * The user's answer to what should become of the edits.
 * @param {App} app
 * @param {View} view
 * @param {VersionId} model
 * @param {"all" | "some" | "none"} kept
 */
export function reloadEdited(app, view, model, kept) {
  return leaveEarlierExport(app, view, async (signal) => {
    const fresh = await (kept === "none"
      ? app.source.ask("discard", { model }, signal)
      : app.source.ask("replay", { model, may_skip: kept === "some" }, signal));
    await app.refresh();
    const base = hasSameModels(view, app.view) ? app.view : view;
    const next = { ...replaced(base, model, fresh), ...NOTHING_PICKED };
    // A comparison with itself before an edit ends with that export.
    const [first, second] = subjectOf(base).models.map((id) => app.catalog.version(id).document);
    if (first === second) Object.assign(next, { model: fresh, other: null });
    await showNewExport(app, app.catalog.upToDate(next));
    const [had, has] = [model, fresh].map((id) => app.catalog.edits(id));
    const { edits } = await app.source.ask("edits", { model: fresh });
    const findings = edits.flatMap((edit) => edit.findings);
    const text = `Made ${has} of ${plural(had, "edit")} again.`;
    if (kept === "some" || findings.length) app.update({ remark: { text, findings } });
    else toast(kept === "all" ? text : "Reloaded");
  });
}

/** @param {App} app */
async function catchUp(app) {
  const { catalog, view, failure, setback } = app;
  if (app.isBusy) return;
  const canUpdate = (/** @type {View} */ each) =>
    outdatedEdits(app, each) === undefined && !hasSameModels(catalog.upToDate(each), each);
  if (failure && !hasSameModels(failure.view, view) && canUpdate(failure.view)) {
    await app.go(catalog.upToDate(failure.view), { replace: true });
  } else if (canUpdate(view) && !(setback && hasSameModels(setback.view, catalog.upToDate(view)))) {
    await reload(app);
  }
}

/**
 * A server that doesn't answer may be back later, as when a tunnel is.
 * @param {App} app
 */
export async function follow(app) {
  for (let isThere = true; ;) {
    await new Promise((resume) => setTimeout(resume, isThere ? FOLLOW_MS : RETRY_MS));
    if (document.hidden) continue;
    const wasThere = isThere;
    isThere = await app.refresh().then(
      () => true,
      () => false,
    );
    if (wasThere && !isThere) app.update({ failure: { problem: STOPPED, view: app.view } });
    if (isThere && app.failure?.problem === STOPPED) app.update({ failure: null });
    if (isThere) await catchUp(app);
  }
}
