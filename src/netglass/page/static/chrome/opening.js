// Opening models, and following their files.

import { chooseFiles } from "../dom.js";
import { bytes } from "../format.js";
import { isOwnData } from "../state/own-data.js";
import { ProblemError, STOPPED, post } from "../state/sources.js";
import { toast } from "./dialogs.js";

/** @import { App } from "../state/app.js" */
/** @typedef {{path: string, file: File}} Upload */

const [FOLLOW_MS, RETRY_MS] = [800, 3000];
const LARGEST_SNIFFED_JSON = 2 ** 26;

/** @param {App} app */
async function refresh(app) {
  const status = await app.source.ask("status");
  if (JSON.stringify(status) !== JSON.stringify(app.status)) app.status = status;
}

/**
 * @param {App} app
 * @param {number[]} docs
 */
async function show(app, [doc]) {
  await refresh(app);
  const isSame = doc === (app.failure?.view ?? app.view).doc;
  await app.go(isSame ? (app.failure?.view ?? {}) : app.firstView(doc));
}

/**
 * @param {App} app
 * @param {Upload[]} uploads
 * @returns {Promise<number[]>} The documents that they made or completed.
 */
export async function send(app, uploads) {
  const batch = crypto.getRandomValues(new Uint32Array(2)).join("");
  for (const { path, file } of uploads) {
    if (file.size > app.status.largestUpload) {
      const message = `${path} is past the limit of ${bytes(app.status.largestUpload)} for an upload`;
      throw new ProblemError({
        message,
        help: "give its path to `netglass view`, which copies nothing",
      });
    }
    toast(`Opening ${path} (${bytes(file.size)})`);
    await post(`upload/${batch}/${encodeURIComponent(path)}`, file);
  }
  const docs = await app.source.ask("uploaded", {
    batch,
    doc: (app.failure?.view ?? app.view).doc,
  });
  await refresh(app);
  return docs;
}

/** @param {File[]} files */
export const asUploads = (files) => files.map((file) => ({ path: file.name, file }));

/** @param {App} app */
export async function chooseAndOpen(app) {
  const files = await chooseFiles({ multiple: true });
  await app.attempt(() => open(app, asUploads(files)));
}

/** @param {App} app */
export function openExample(app) {
  return app.attempt(async () => show(app, await app.source.ask("example")));
}

/**
 * @param {App} app
 * @param {View} view
 * @param {{key: number[]} | {member: string}} reading
 */
export function reopen(app, view, reading) {
  return app.attempt(async () => {
    await app.source.ask("reopen", { doc: view.doc, ...reading });
    await refresh(app);
    await app.go(view, { replace: true });
  });
}

/**
 * @param {App} app
 * @param {File} file
 */
export async function loadOwnData(app, file) {
  const content = await new Response(file).json().catch((error) => {
    throw new ProblemError({ message: `${file.name} is not JSON`, detail: error.message });
  });
  const before = app.data.nodes;
  app.annotate(app.data.merged(content));
  const [key] = app.data.keys.numeric;
  if (key !== undefined && app.data.nodes !== before) await app.go({ color: `data:${key}` });
}

/**
 * @param {App} app
 * @param {Upload[]} uploads
 */
async function open(app, uploads) {
  const [{ file }] = uploads;
  const mayBeData =
    app.shown &&
    uploads.length === 1 &&
    file.name.endsWith(".json") &&
    file.size < LARGEST_SNIFFED_JSON;
  if (mayBeData && isOwnData(await new Response(file).json().catch(() => null))) {
    await loadOwnData(app, file);
  } else if (app.source.isLive) await show(app, await send(app, uploads));
}

/**
 * @param {FileSystemEntry} entry
 * @returns {Promise<Upload[]>}
 */
async function filesWithin(entry) {
  if (entry.isFile) {
    const file = await new Promise((...ends) =>
      /** @type {FileSystemFileEntry} */ (entry).file(...ends),
    );
    return [{ path: entry.fullPath.slice(1), file }];
  }
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  const found = [];
  for (;;) {
    /** @type {FileSystemEntry[]} */
    const entries = await new Promise((...ends) => reader.readEntries(...ends));
    if (!entries.length) return found;
    for (const each of entries) if (each.name[0] !== ".") found.push(...(await filesWithin(each)));
  }
}

/** @param {App} app */
export function acceptDrops(app) {
  const hover = (/** @type {boolean} */ isOver) =>
    document.body.classList.toggle("dropping", isOver);
  addEventListener("dragover", (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    hover(true);
  });
  addEventListener("dragleave", (event) => event.relatedTarget || hover(false));
  addEventListener("drop", (event) => {
    const { files = [], items = [] } = event.dataTransfer ?? {};
    if (!files.length) return;
    event.preventDefault();
    hover(false);
    const [plain, entries] = [
      [...files],
      [...items].flatMap((item) => item.webkitGetAsEntry() ?? []),
    ];
    app.attempt(async () => {
      const hasFolder = entries.some((entry) => entry.isDirectory);
      const uploads = hasFolder
        ? (await Promise.all(entries.map(filesWithin))).flat()
        : asUploads(plain);
      if (uploads.length) await open(app, uploads);
    });
  });
}

/**
 * Show a view anew if its files have changed.
 * @param {App} app
 * @param {View} view
 */
async function reload(app, view) {
  if (app.pending || !app.catchUp(view)) return;
  if (view.edits.length) {
    const message = `${app.status.documents[view.doc ?? 0].name} has changed since it was edited here`;
    return app.fail({ message, needs: "edits" }, view);
  }
  // The new model may lack the function that was shown.
  const move = { replace: true };
  if ((await app.go(view, move)) || (await app.go({ ...view, body: "graph" }, move)))
    toast("Reloaded");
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
    isThere = await refresh(app).then(
      () => true,
      () => false,
    );
    if (wasThere && !isThere) app.fail(STOPPED);
    if (isThere && app.failure?.problem === STOPPED) app.dismiss();
    if (app.failure) await reload(app, app.failure.view);
    await reload(app, app.view);
  }
}
