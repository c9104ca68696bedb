// Each edit that the page offers, and what it asks first.

import { fill, html } from "../dom.js";
import { offerButtons, problemNote } from "../panel/parts.js";
import { problemOf } from "../state/sources.js";
import { isCancelled } from "../state/tasks.js";
import { NOTHING_OPENED, NOTHING_PICKED } from "../state/view.js";
import { form, openDialog } from "./dialogs.js";
import { applyEdit, forcing, tryEdit } from "./editing.js";

/** @import { App } from "../state/app.js" */
/** @import { Landing } from "./editing.js" */

/** @typedef {{label: string, text?: string, hint?: string, choices?: string[]}} Question */

/** @type {Landing} */
const IN_PLACE = { changes: {} };

/**
 * Ask for some texts. If the edit is refused, the dialog stays and says why.
 * @param {App} app
 * @param {string} title
 * @param {Question[]} questions
 * @param {(...answers: string[]) => [EditRequest, Landing?]} editFor
 */
function prompt(app, title, questions, editFor) {
  const inputs = questions.map(({ label, text = "", hint, choices }, at) => {
    const list = choices && `choices-${at}`;
    const props = { "aria-label": label, placeholder: hint ?? label, spellcheck: "false", list };
    return Object.assign(html("input", props), { value: text });
  });
  const lists = questions.map(({ choices = [] }, at) =>
    html(
      "datalist",
      { id: `choices-${at}` },
      choices.map((value) => html("option", { value })),
    ),
  );
  const refusal = html("div", { role: "alert" });
  const { shown } = app;
  let isBusy = false;
  const submit = async (force = false) => {
    if (isBusy) return;
    if (inputs.every(({ value }, at) => value === (questions[at].text ?? "")))
      return dialog.close();
    const [request, landing] = editFor(...inputs.map(({ value }) => value));
    isBusy = true;
    try {
      await applyEdit(app, { ...request, force }, landing, shown?.subject);
      dialog.close();
    } catch (error) {
      if (isCancelled(error)) return;
      const problem = problemOf(error);
      const offers = forcing(problem, () => submit(true));
      if (dialog.open) fill(refusal, problemNote(problem), offerButtons(offers));
      else app.update({ failure: { problem, view: app.view, offers } });
    } finally {
      isBusy = false;
    }
  };
  const dialog = openDialog(
    title,
    form("Apply", () => submit(), inputs, lists, refusal),
  );
  dialog.classList.add("prompt");
  inputs[0].select();
}

/**
 * @param {App} app
 * @param {Item} node
 */
export function renameNode(app, { id, kind, node }) {
  prompt(app, "Rename the node", [{ label: "Name", text: node?.name }], (name) => {
    const item = kind === "operator" ? name : id;
    const landing = { changes: { pick: { item } }, move: { reveal: item } };
    return [{ flag: "--rename-node", ids: [id], parts: [name] }, landing];
  });
}

/**
 * @param {App} app
 * @param {string} name
 * @param {Pick<EditRequest, "ids" | "tensor">} origin The item that makes the value, or its tensor.
 */
export function renameValue(app, name, origin) {
  prompt(app, "Rename the value", [{ label: "Name", text: name }], (text) => [
    { flag: "--rename", ...origin, parts: [name, text] },
  ]);
}

/**
 * @param {App} app
 * @param {string} id
 * @param {Attribute} attribute
 */
export function editAttribute(app, id, { name, type, text }) {
  prompt(app, `Set ${name} (${type})`, [{ label: "Value", text: text ?? "" }], (typed) => [
    { flag: "--set-attribute", ids: [id], parts: [name, typed] },
    IN_PLACE,
  ]);
}

/**
 * @param {App} app
 * @param {string} id
 * @param {Row[]} unset The names and types of those that its operator takes.
 */
export function addAttribute(app, id, unset) {
  const choices = unset.map(([name]) => name);
  const questions = [
    { label: "Name", text: choices[0], choices },
    { label: "Value", hint: "1, 0.5, [1, 2] or text" },
  ];
  prompt(app, "Add an attribute", questions, (...parts) => [
    { flag: "--set-attribute", ids: [id], parts },
    IN_PLACE,
  ]);
}

/**
 * @param {App} app
 * @param {string} id
 */
export const removeNode = (app, id) => tryEdit(app, { flag: "--remove-node", ids: [id] });

/**
 * @param {App} app
 * @param {string[]} ids
 */
export function extract(app, ids) {
  const changes = { ...NOTHING_PICKED, ...NOTHING_OPENED, body: "graph" };
  return tryEdit(app, { flag: "--extract-nodes", ids }, { changes, move: { home: true } });
}
