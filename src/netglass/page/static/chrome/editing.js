// Edits. The server makes each on a copy, which is a new version of the model.

import { button, html, icon, iconButton } from "../dom.js";
import { plural } from "../format.js";
import { isByPlace } from "../state/actions.js";
import { downloadOffer, problemOf } from "../state/sources.js";
import { isCancelled } from "../state/tasks.js";
import { NOTHING_PICKED } from "../state/view.js";
import { copy, toast } from "./dialogs.js";

/** @import { App } from "../state/app.js" */

/**
 * @typedef {object} Landing How the edited model is shown.
 * @property {Partial<View>} [changes]
 * @property {Move} [move]
 * @property {boolean} [compares] As a comparison with the model before.
 */

/** @param {App} app */
export const canEdit = (app) => app.source.isLive && !!app.shown && app.view.other === null;

/** @param {App} app */
export function canUndo({ view, catalog, tasks }) {
  return view.model !== null && (catalog.version(view.model).previous !== null || !!tasks.progress);
}

/** @param {App} app */
export const canRedo = ({ view, desk }) => desk.version("undone", view.model ?? -1) !== undefined;

/**
 * Work on the model as it is once the edits before are made.
 * @param {App} app
 * @param {string} label
 * @param {(model: VersionId, signal: AbortSignal) => Promise<unknown>} work
 */
function inTurn(app, label, work) {
  return app.tasks.queue(label, async ({ signal }) => {
    if (app.wanted.model !== null) await work(app.wanted.model, signal);
  });
}

/**
 * It throws if the edit is refused, and the view then stays as it is.
 * @param {App} app
 * @param {EditRequest} request
 * @param {Landing} [landing]
 * @param {Subject} [subject] The one that has the request's ids.
 */
export function applyEdit(app, request, landing = {}, subject = app.shown?.subject) {
  const [{ changes = NOTHING_PICKED, move = {}, compares }, { pick }] = [landing, app.wanted];
  return inTurn(app, "Editing…", async (before, signal) => {
    if (!subject) return;
    const model = await app.source.ask("edit", { subject, request, model: before }, signal);
    if (model === before) return toast("Nothing changed");
    const [{ edits }] = await Promise.all([app.source.ask("edits", { model }), app.refresh()]);
    // What was selected meanwhile stays so, unless the edit may have moved it.
    const since = app.wanted.pick !== pick && app.wanted.pick;
    const isKept = since && !(await isByPlace(app, app.wanted));
    const pair = compares ? { model, other: before, reversed: true } : { model };
    await app.reach({ ...changes, ...(isKept && { pick: since }), ...pair }, isKept ? {} : move);
    app.desk.keepVersion("undone", before, undefined);
    announce(app, edits[edits.length - 1]);
  });
}

/**
 * Only a plain success goes away by itself.
 * @param {App} app
 * @param {Edit} edit
 */
function announce(app, { changes: [text = "Nothing changed", ...lines], findings }) {
  const isCompared = app.wanted.other !== null;
  if (!findings.length && !lines.length && !isCompared) return toast(text);
  /** @type {Offer[]} */
  const offers = [["Undo the edit", () => undo(app)]];
  if (isCompared)
    offers.unshift(["Show the result", () => app.go({ ...NOTHING_PICKED, other: null })]);
  app.update({ remark: { text, lines, findings, offers } });
}

/**
 * What can be done about a refusal.
 * @param {Problem} problem
 * @param {() => unknown} force
 * @returns {Offer[]}
 */
export const forcing = ({ needs }, force) => (needs === "force" ? [["Make it anyway", force]] : []);

/**
 * As `applyEdit`, but the page says why it is refused.
 * @param {App} app
 * @param {EditRequest} request
 * @param {Landing} [landing]
 */
export async function tryEdit(app, request, landing) {
  await applyEdit(app, request, landing).catch((error) => {
    if (isCancelled(error)) return;
    const problem = problemOf(error);
    const offers = forcing(problem, () => tryEdit(app, { ...request, force: true }, landing));
    app.update({ failure: { problem, view: app.view, offers } });
  });
}

/**
 * @param {App} app
 * @param {VersionId} model
 */
const showVersion = (app, model) =>
  app.go({ ...NOTHING_PICKED, model, ...(model === app.wanted.other && { other: null }) });

/** @param {App} app */
export function undo(app) {
  const work = async (/** @type {VersionId} */ model) => {
    const { previous } = app.catalog.version(model);
    if (previous === null) return;
    app.desk.keepVersion("undone", previous, model);
    await showVersion(app, previous);
  };
  return app.attempt(() => inTurn(app, "Undoing…", work));
}

/** @param {App} app */
export function redo(app) {
  const work = async (/** @type {VersionId} */ model) => {
    const undone = app.desk.version("undone", model);
    if (undone !== undefined) await showVersion(app, undone);
  };
  return app.attempt(() => inTurn(app, "Redoing…", work));
}

/** @param {App} app */
export function discardEdits(app) {
  /** @type {(model: VersionId, signal: AbortSignal) => Promise<void>} */
  const work = async (model, signal) => {
    const fresh = await app.source.ask("discard", { model }, signal);
    await app.refresh();
    await app.reach({ ...NOTHING_PICKED, model: fresh, other: null, tab: "graph" });
    const text = `Discarded ${plural(app.catalog.edits(model), "edit")}.`;
    app.update({ remark: { text, offers: [["Bring them back", () => undo(app)]] } });
  };
  return app.attempt(() => inTurn(app, "Discarding…", work));
}

/** @param {App} app */
export function editActions(app) {
  const { source } = app;
  const save = () =>
    inTurn(app, "Saving…", async (model, signal) =>
      downloadOffer(await source.ask("model_file", { model }, signal), signal),
    );
  const copyCommand = () =>
    inTurn(app, "Copying…", async (model) =>
      copy((await source.ask("edits", { model })).command, "the command"),
    );
  const title = app.view.model !== null && `${app.catalog.name(app.view.model)}, as edited`;
  return [
    button([icon("download"), "Download"], () => app.attempt(save), { class: "primary", title }),
    button("Copy the command", () => app.attempt(copyCommand)),
  ];
}

/** @param {App} app */
export function editTools(app) {
  const { model } = app.view;
  const edits = app.catalog.edits(model);
  const hasPast = model !== null && app.catalog.version(model).previous !== null;
  return (
    (hasPast || canRedo(app)) &&
    html(
      "div",
      { class: "tools", role: "group", "aria-label": "Edits" },
      html("span", { class: "muted" }, plural(edits, "edit")),
      hasPast && iconButton("undo", "Undo", () => undo(app)),
      canRedo(app) && iconButton("redo", "Redo", () => redo(app)),
      edits > 0 && editActions(app),
    )
  );
}
