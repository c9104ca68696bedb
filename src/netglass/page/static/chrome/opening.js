// Opening models, and giving them what they lack.

import { plural } from "../format.js";
import { subjectOf } from "../state/view.js";
import { field, form, openDialog } from "./dialogs.js";
import { isNotesFile, loadNotes } from "./notes.js";
import { chooseUploads, send } from "./uploading.js";

/** @import { App } from "../state/app.js" */
/** @import { Task } from "../state/tasks.js" */
/** @import { Upload } from "./uploading.js" */

/** An address that failed is likely to be mended, not typed anew. */
let lastTyped = "";

/**
 * Each document as the user left it, with its edits.
 * @param {App} app
 */
export function openDocuments({ catalog, desk }) {
  return catalog.status.documents.map(({ latest }, document) => {
    const left = desk.version("left", document);
    const model = left !== undefined && catalog.edits(left) ? left : latest;
    const note = catalog.edits(model) ? ` (${plural(catalog.edits(model), "edit")})` : "";
    return { document, model, label: catalog.name(model) + note };
  });
}

/**
 * The edits of the model that was shown stay with it, and the page says so.
 * @param {App} app
 * @param {Partial<View>} changes
 */
async function showInstead(app, changes) {
  const left = app.wanted;
  const { model } = left;
  const edits = app.catalog.edits(model);
  if (!(await app.go(changes)) || model === null || !edits) return;
  if (subjectOf(app.wanted).models.includes(model)) return;
  const text = `${app.catalog.name(model)} keeps its ${plural(edits, "edit")}.`;
  app.update({ remark: { text, offers: [["Go back to it", () => app.go(left)]] } });
}

/**
 * For a page that starts afresh, as when its tab was closed or its cell is run again.
 * @param {App} app
 */
export function offerEarlierEdits(app) {
  const { catalog, document } = app;
  const last = catalog.status.versions.findLastIndex(
    (each) => each.document === document && each.previous !== null,
  );
  const model = /** @type {VersionId} */ (last);
  if (last < 0 || !catalog.edits(model)) return;
  const text = `${catalog.name(model)} was given ${plural(catalog.edits(model), "edit")} here before.`;
  app.update({
    remark: { text, offers: [["Go on from there", () => app.go(app.firstView(model))]] },
  });
}

/**
 * @param {App} app
 * @param {(signal: AbortSignal) => Promise<VersionId> | VersionId} find
 */
export function openModel(app, find) {
  return app.tasks.queue("Opening…", async ({ signal }) => {
    const found = await find(signal);
    await app.refresh();
    const { model } = openDocuments(app)[app.catalog.version(found).document];
    await showInstead(app, app.firstView(model));
  });
}

/**
 * Nothing else leads the server to fetch: no link to a view, and no address in a model.
 * @param {App} app
 */
export function askForUrl(app) {
  const hint = "https://… or hf://OWNER/REPO/PATH. Weights are fetched only when they are read.";
  const address = field({ label: "Address", draft: lastTyped, hint });
  const open = (/** @type {string} */ url) => {
    lastTyped = url;
    dialog.close();
    app.attempt(() => openModel(app, (signal) => app.source.ask("remote", { url }, signal)));
  };
  const dialog = openDialog("Open a URL", form("Open", open, address.element));
  dialog.classList.add("prompt");
  address.input.select();
}

/** @param {App} app */
export const openExample = (app) =>
  app.attempt(() => openModel(app, (signal) => app.source.ask("example", {}, signal)));

/**
 * @param {App} app
 * @param {VersionId} model
 * @param {string} name
 * @param {View} [view] The one that could not be shown without it.
 */
export function openMember(app, model, name, view) {
  const find = (/** @type {AbortSignal} */ signal) =>
    app.source.ask("member", { model, name }, signal);
  if (!view || view.other === null) return app.attempt(() => openModel(app, find), view);
  return showReplaced(app, view, model, find);
}

/**
 * @param {App} app
 * @param {View} view
 * @param {VersionId} model
 * @param {Uint8Array} key
 */
export const unlock = (app, view, model, key) =>
  showReplaced(app, view, model, (signal) =>
    app.source.ask("unlock", { model, key: [...key] }, signal),
  );

/**
 * @param {View} view
 * @param {VersionId} old
 * @param {VersionId} fresh
 * @returns {View}
 */
export const replaced = (view, old, fresh) =>
  view.model === old ? { ...view, model: fresh } : { ...view, other: fresh };

/**
 * @param {App} app
 * @param {View} view
 * @param {VersionId} old
 * @param {(signal: AbortSignal) => Promise<VersionId>} find
 */
function showReplaced(app, view, old, find) {
  const work = async (/** @type {Task} */ { signal }) => {
    const fresh = await find(signal);
    await app.refresh();
    await app.go(replaced(view, old, fresh), { replace: true });
  };
  return app.attemptInTurn("Opening…", work, view);
}

/**
 * Files for one model of those shown, which are never taken for another's or for a model.
 * @param {App} app
 * @param {VersionId} model
 */
export async function chooseData(app, model) {
  const uploads = await chooseUploads();
  return app.attemptInTurn("Opening…", async (task) => {
    const { completed } = await send(app, uploads, { shown: [model], may_open: false }, task);
    if (completed) await app.go(replaced(app.wanted, ...completed), { replace: true });
  });
}

/**
 * Two models are compared. Data or a key goes to the model that lacks it.
 * @param {App} app
 * @param {Upload[]} uploads
 * @param {Task} task
 * @param {View} view
 * @returns {Promise<VersionId | null>} The model that the files were, or were for.
 */
async function openUploads(app, uploads, task, view) {
  const purpose = { shown: subjectOf(view).models, may_open: true };
  const { opened, completed } = await send(app, uploads, purpose, task);
  if (completed) {
    await app.go(replaced(view, ...completed), { replace: true });
    return completed[1];
  }
  await showInstead(app, {
    ...app.firstView(opened[0]),
    other: opened.length === 2 ? opened[1] : null,
  });
  if (opened.length > 2 && !app.remark) {
    const text = `${plural(opened.length, "model")} were opened. The File menu has the others.`;
    app.update({ remark: { text } });
  }
  return opened[0];
}

/**
 * @param {App} app
 * @param {Promise<Upload[]> | Upload[]} given
 */
export function openFiles(app, given) {
  const locked = app.failure?.problem.needs === "key" ? app.failure.view : undefined;
  const work = async (/** @type {Task} */ task) => {
    const uploads = await given;
    const areNotes = await Promise.all(
      uploads.map(({ file }) => isNotesFile(file, uploads.length)),
    );
    const rest = app.source.isLive ? uploads.filter((_, at) => !areNotes[at]) : [];
    const notes = uploads.filter((_, at) => areNotes[at]).map(({ file }) => file);
    const model = rest.length ? await openUploads(app, rest, task, locked ?? app.wanted) : null;
    await loadNotes(app, notes, model);
  };
  return app.attemptInTurn("Opening…", work, locked);
}

/** @param {App} app */
export const chooseAndOpen = async (app) => openFiles(app, await chooseUploads());
