// Getting files from the user, and sending them to the server.

import { chooseFiles } from "../dom.js";
import { bytes } from "../format.js";
import { ProblemError, post } from "../state/sources.js";

/** @import { App } from "../state/app.js" */
/** @import { Task } from "../state/tasks.js" */
/** @typedef {{path: string, file: File}} Upload */

/** @param {File[]} files */
export const asUploads = (files) => files.map((file) => ({ path: file.name, file }));

export const chooseUploads = async () => asUploads(await chooseFiles({ multiple: true }));

/**
 * @param {App} app
 * @param {Upload[]} uploads
 * @param {Task} task
 * @returns {Promise<string>} The name by which the server knows them.
 */
export async function upload(app, uploads, { signal, report }) {
  const { largestUpload } = app.catalog.status;
  const tooLarge = uploads.find(({ file }) => file.size > largestUpload);
  if (tooLarge) {
    const message = `${tooLarge.path} is past the limit of ${bytes(largestUpload)} for an upload`;
    const help = "give its path to `netglass view`, which copies nothing";
    throw new ProblemError({ message, help });
  }
  const batch = crypto.getRandomValues(new Uint32Array(2)).join("");
  const total = uploads.reduce((sum, { file }) => sum + file.size, 0);
  let before = 0;
  for (const { path, file } of uploads) {
    const sent = (/** @type {number} */ size) => {
      const label = `Copying ${path}: ${bytes(before + size)} of ${bytes(total)}`;
      report({ label, share: (before + size) / (total || 1) });
    };
    sent(0);
    await post(`upload/${batch}/${encodeURIComponent(path)}`, file, signal, sent);
    before += file.size;
  }
  return batch;
}

/**
 * For models, their data and their keys.
 * @param {App} app
 * @param {Upload[]} uploads
 * @param {Omit<Routes["uploaded"]["request"], "batch">} purpose
 * @param {Task} task
 */
export async function send(app, uploads, purpose, task) {
  const batch = await upload(app, uploads, task);
  task.report({ label: "Reading the files…" });
  const answer = await app.source.ask("uploaded", { batch, ...purpose }, task.signal);
  await app.refresh();
  return answer;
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

/** @param {(uploads: Promise<Upload[]>) => unknown} take */
export function acceptDrops(take) {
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
    const entries = [...items].flatMap((item) => item.webkitGetAsEntry() ?? []);
    const hasFolder = entries.some((entry) => entry.isDirectory);
    const found = hasFolder ? entries.map(filesWithin) : [asUploads([...files])];
    take(Promise.all(found).then((each) => each.flat()));
  });
}
