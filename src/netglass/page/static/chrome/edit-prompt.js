// Asking for the texts of an edit. If the edit is refused, the dialog stays and says why.

import { fill, html } from "../dom.js";
import { offerButtons, problemNote } from "../panel/parts.js";
import { problemOf } from "../state/sources.js";
import { isCancelled } from "../state/tasks.js";
import { field, form, openDialog } from "./dialogs.js";
import { applyEdit, forcing } from "./editing.js";

/** @typedef {[EditRequest, import("./editing.js").Landing?]} Wanted */

/**
 * @param {import("../state/app.js").App} app
 * @param {string} title
 * @param {import("../dom.js").Children} fields
 * @param {() => Wanted | null | Promise<Wanted>} read The edit that they spell, if any.
 */
export function editDialog(app, title, fields, read) {
  const outcome = html("div", { role: "alert" });
  const subject = app.shown?.subject;
  let isBusy = false;
  const submit = async (force = false) => {
    if (isBusy) return;
    isBusy = true;
    fill(outcome, html("p", { class: "muted working" }, "Working… Esc cancels."));
    try {
      const [request, landing] = (await read()) ?? [];
      if (request) await applyEdit(app, { ...request, force }, landing, subject);
      dialog.close();
    } catch (error) {
      if (isCancelled(error)) return fill(outcome);
      const problem = problemOf(error);
      const offers = forcing(problem, () => submit(true));
      if (dialog.open) fill(outcome, problemNote(problem), offerButtons(offers));
      else app.update({ failure: { problem, view: app.view, offers } });
    } finally {
      isBusy = false;
    }
  };
  const dialog = openDialog(
    title,
    form("Apply", () => submit(), fields, outcome),
  );
  dialog.classList.add("prompt");
  // While the dialog is open, the notice's Cancel is out of reach.
  dialog.addEventListener("cancel", () => isBusy && app.tasks.cancel());
}

/**
 * @param {import("../state/app.js").App} app
 * @param {string} title
 * @param {import("./dialogs.js").Question[]} questions
 * @param {(...answers: string[]) => Wanted} editFor
 */
export function prompt(app, title, questions, editFor) {
  const fields = questions.map(field);
  const read = () => {
    const answers = fields.map(({ input }) => input.value);
    const isChanged = answers.some((answer, at) => answer !== questions[at].text);
    return isChanged ? editFor(...answers) : null;
  };
  const elements = fields.map(({ element }) => element);
  editDialog(app, title, elements, read);
  fields[0].input.select();
}
