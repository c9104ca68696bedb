// Asking for the texts of an edit. If the edit is refused, the dialog stays and says why.

import { fill, html } from "../dom.js";
import { offerButtons, problemNote } from "../panel/parts.js";
import { problemOf } from "../state/sources.js";
import { isCancelled } from "../state/tasks.js";
import { form, openDialog } from "./dialogs.js";
import { applyEdit, forcing } from "./editing.js";

/**
 * @typedef {object} Question
 * @property {string} label
 * @property {string} [text] What holds now. If nothing is changed, there is no edit.
 * @property {string} [draft] A start for the answer.
 * @property {string} [hint]
 * @property {string[]} [choices] Suggestions.
 */

/**
 * @param {Question} question
 * @param {number} at
 */
function field({ label, text, draft, hint, choices = [] }, at) {
  const list = choices.length > 0 && `choices-${at}`;
  const input = html("input", { "aria-label": label, spellcheck: "false", list });
  input.value = text ?? draft ?? "";
  const options = choices.map((value) => html("option", { value }));
  const parts = [html("span", {}, label), input, hint && html("small", {}, hint)];
  return {
    input,
    element: html("label", {}, parts, list && html("datalist", { id: list }, options)),
  };
}

/**
 * @param {import("../state/app.js").App} app
 * @param {string} title
 * @param {Question[]} questions
 * @param {(...answers: string[]) => [EditRequest, import("./editing.js").Landing?]} editFor
 */
export function prompt(app, title, questions, editFor) {
  const fields = questions.map(field);
  const refusal = html("div", { role: "alert" });
  const subject = app.shown?.subject;
  let isBusy = false;
  const submit = async (force = false) => {
    const answers = fields.map(({ input }) => input.value);
    if (isBusy) return;
    if (answers.every((answer, at) => answer === questions[at].text)) return dialog.close();
    const [request, landing] = editFor(...answers);
    isBusy = true;
    try {
      await applyEdit(app, { ...request, force }, landing, subject);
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
  const elements = fields.map(({ element }) => element);
  const dialog = openDialog(
    title,
    form("Apply", () => submit(), elements, refusal),
  );
  dialog.classList.add("prompt");
  // While the dialog is open, the notice's Cancel is out of reach.
  dialog.addEventListener("cancel", () => isBusy && app.tasks.cancel());
  fields[0].input.select();
}
