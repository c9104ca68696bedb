// Edits. The view lists them as flags of `netglass edit`, and the server applies them to a copy.

import { button, byId, download, fill, html, icon, iconButton, refill } from "../dom.js";
import { plural } from "../format.js";
import { problemNote } from "../panel/parts.js";
import { ProblemError, problemOf } from "../state/sources.js";
import { NOTHING_OPENED, NOTHING_PICKED } from "../state/view.js";
import { copy, form, openDialog, toast } from "./dialogs.js";

/** @import { App } from "../state/app.js" */
/** @typedef {{flag: string, ids?: string[], parts?: string[], tensor?: TensorId}} Request */

/** @type {WeakMap<Edit[], Edit[]>} For the edits that an undo left, those before it. */
const undone = new WeakMap();
let isEditing = false;

/** @param {App} app */
export const canEdit = (app) => app.source.isLive && !!app.shown && app.view.other === null;

/** @param {App} app */
export const canRedo = (app) => undone.has(app.view.edits);

/**
 * It throws if the edit is refused, and the view then stays as it is.
 * @param {App} app
 * @param {Request} request
 * @param {Partial<View>} [changes]
 * @param {Move} [move]
 */
export async function applyEdit(app, request, changes = NOTHING_PICKED, move = {}) {
  if (isEditing) throw new ProblemError({ message: "the last edit is still being made" });
  isEditing = true;
  try {
    const edit = await app.ask("edit_for", { ids: [], parts: [], ...request });
    const { edits, doc } = app.view;
    const before = edits.length ? (await app.ask("edited")).changes : [];
    const revision = edits.length ? app.view.revision : app.status.documents[doc ?? 0].revision;
    if (await app.go({ ...changes, edits: [...edits, edit], revision }, move)) {
      toast((await app.ask("edited")).changes[before.length] ?? "Edited");
    } else if (app.failure && !app.failure.problem.needs) {
      const { problem } = app.failure;
      app.dismiss();
      throw new ProblemError(problem);
    }
  } finally {
    isEditing = false;
  }
}

/** @param {App} app */
export function undo(app) {
  const edits = app.view.edits.slice(0, -1);
  undone.set(edits, app.view.edits);
  return app.go({ ...NOTHING_PICKED, edits });
}

/** @param {App} app */
export const redo = (app) => app.go({ ...NOTHING_PICKED, edits: undone.get(app.view.edits) });

/**
 * Ask for a text. If the edit is refused, the dialog stays and says why.
 * @param {string} title
 * @param {string} label
 * @param {string} text
 * @param {(text: string) => Promise<void>} apply
 */
function prompt(title, label, text, apply) {
  const input = Object.assign(html("input", { "aria-label": label, spellcheck: "false" }), {
    value: text,
  });
  const refusal = html("div", { role: "alert" });
  const refuse = (/** @type {unknown} */ error) => fill(refusal, problemNote(problemOf(error)));
  const submit = () =>
    input.value === text ? dialog.close() : apply(input.value).then(() => dialog.close(), refuse);
  const dialog = openDialog(title, form("Apply", submit, input, refusal));
  dialog.classList.add("prompt");
  input.select();
}

/**
 * @param {App} app
 * @param {Item} node
 */
export function renameNode(app, { id, kind, rows }) {
  const name = rows.find(([label]) => label === "name")?.[1] ?? "";
  prompt("Rename the node", "Name", name, (text) => {
    const item = kind === "operator" ? text : id;
    const request = { flag: "--rename-node", ids: [id], parts: [text] };
    return applyEdit(app, request, { pick: { item } }, { reveal: item });
  });
}

/**
 * @param {App} app
 * @param {string} name
 * @param {Pick<Request, "ids" | "tensor">} origin The item that makes the value, or its tensor.
 */
export function renameValue(app, name, origin) {
  const rename = (/** @type {string} */ text) =>
    applyEdit(app, { flag: "--rename", ...origin, parts: [name, text] });
  prompt("Rename the value", "Name", name, rename);
}

/**
 * @param {App} app
 * @param {string} id
 * @param {Attribute} attribute
 */
export function editAttribute(app, id, { name, type, text }) {
  const set = (/** @type {string} */ typed) =>
    applyEdit(app, { flag: "--set-attribute", ids: [id], parts: [name, typed] }, {});
  prompt(`Set ${name} (${type})`, "Value", text ?? "", set);
}

/**
 * @param {App} app
 * @param {string} id
 */
export const removeNode = (app, id) =>
  app.attempt(() => applyEdit(app, { flag: "--remove-node", ids: [id] }));

/**
 * @param {App} app
 * @param {string[]} ids
 */
export function extract(app, ids) {
  const fresh = { ...NOTHING_PICKED, ...NOTHING_OPENED, body: "graph" };
  return app.attempt(() => applyEdit(app, { flag: "--extract-nodes", ids }, fresh, { home: true }));
}

/** @param {App} app */
export function editActions(app) {
  const save = async () => download(await app.ask("model_file"));
  const copyCommand = async () => copy((await app.ask("edited")).command, "the command");
  return [
    button([icon("download"), "Download"], () => app.attempt(save), { class: "primary" }),
    button("Copy the command", () => app.attempt(copyCommand)),
  ];
}

/** @param {App} app */
export function mountEditTools(app) {
  const element = byId("stage").appendChild(html("div", { class: "tools stepper" }));
  const render = () => {
    const { length } = app.view.edits;
    element.hidden = !length && !canRedo(app);
    refill(
      element,
      html("span", {}, plural(length, "edit")),
      length > 0 && iconButton("undo", "Undo", () => undo(app)),
      canRedo(app) && iconButton("redo", "Redo", () => redo(app)),
      length > 0 && editActions(app),
    );
  };
  app.watch(() => [app.view.edits], render);
}
