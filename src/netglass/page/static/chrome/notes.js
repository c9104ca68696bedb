// Loading the user's own data. It belongs to the model that it came with, or was dropped on.

import { isOwnData } from "../state/own-data.js";
import { loadProfile } from "../state/running.js";
import { ProblemError } from "../state/sources.js";

/** @import { App } from "../state/app.js" */

const LARGEST_SNIFFED_JSON = 2 ** 26;

/** @type {{file: File, isFor: (document: number) => boolean}[]} Those whose model is yet to come. */
let waiting = [];

/**
 * As opposed to a model in ONNX's JSON form.
 * @param {File} file
 * @param {number} count Of the files that came together.
 */
export async function isNotesFile(file, count) {
  if (!file.name.endsWith(".json")) return false;
  // Only a profile is a list.
  if (file.size > LARGEST_SNIFFED_JSON) return (await file.slice(0, 1).text()) === "[";
  const content = await new Response(file).json().catch(() => null);
  // Many a file beside a model has a key `metadata`.
  return isOwnData(count > 1 && content?.metadata ? { ...content, metadata: null } : content);
}

/**
 * @param {App} app
 * @param {File} file
 */
async function load(app, file) {
  const { model } = app.view;
  const content = await new Response(file).json().catch((error) => {
    throw new ProblemError({ message: `${file.name} is not JSON`, detail: error.message });
  });
  if (model === null || model !== app.view.model) return;
  const [before, { document }] = [app.data, app];
  const keep = () => {
    const text = `No node of ${file.name} is in this model. It is kept for the next one you open.`;
    waiting.push({ file, isFor: (other) => other !== document });
    app.update({ remark: { text } });
  };
  const isProfile = Array.isArray(content) && isOwnData(content);
  if (isProfile && app.source.isLive) return (await loadProfile(app, content)) || keep();
  const data = before.merged(content);
  const hasNodes = data.nodes !== before.nodes;
  const ids = hasNodes ? [...data.nodes.keys()] : [];
  const tree = await app.treeOf(ids);
  if (model !== app.view.model) return;
  if (ids.length && !ids.some((id) => tree.has(id))) return keep();
  app.annotate(hasNodes ? data.with({ model, unnamed: tree.unnamed }) : data);
  if (isProfile) {
    const text = "Only kernels with a node's name are shown. `netglass view` traces the rest.";
    app.update({ remark: { text } });
  }
  const [key] = data.keys.numeric;
  if (key !== undefined && ids.length) await app.reach({ color: `data:${key}` });
}

/** @param {App} app */
async function loadWaiting(app) {
  const due = waiting.filter(({ isFor }) => app.shown && isFor(app.document));
  waiting = waiting.filter((each) => !due.includes(each));
  for (const { file } of due) await load(app, file);
}

/**
 * @param {App} app
 * @param {File[]} files
 * @param {VersionId | null} model By default the one that is shown, or else the next.
 */
export async function loadNotes(app, files, model = null) {
  const own = model === null ? null : app.catalog.version(model).document;
  waiting.push(
    ...files.map((file) => ({
      file,
      isFor: (/** @type {number} */ each) => (own ?? each) === each,
    })),
  );
  await loadWaiting(app);
  if (app.shown || !files.length || model !== null) return;
  app.update({ remark: { text: `${files[0].name} will be shown on the model that you open.` } });
}

/** @param {App} app */
export function loadNotesOnOpening(app) {
  app.watch(
    () => [app.document],
    () => app.attempt(() => loadWaiting(app)),
  );
}
