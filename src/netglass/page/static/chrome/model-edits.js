// The Edit menu: the edits of the model as a whole.

import { NOTHING_PICKED } from "../state/view.js";
import { insertNodes } from "./edit-actions.js";
import { prompt } from "./edit-prompt.js";
import { tryEdit } from "./editing.js";
import { chooseUploads, send } from "./uploading.js";

/** @import { App } from "../state/app.js" */
/** @import { Question } from "./edit-prompt.js" */
/** @import { Landing } from "./editing.js" */

/** @type {Landing} For an edit that changes more than can be seen at a glance. */
export const AS_COMPARISON = { changes: { ...NOTHING_PICKED, tab: "graph" }, compares: true };

/**
 * @param {App} app
 * @param {string} flag
 */
async function join(app, flag) {
  const uploads = await chooseUploads();
  const purpose = { shown: [], may_open: true };
  const { opened } = await app.tasks.run("Opening…", (task) => send(app, uploads, purpose, task));
  const hint = "Leave both empty to connect by name, or else the only pair that fits.";
  const questions = [{ label: "The output" }, { label: "The input that it feeds", hint }];
  prompt(app, `Join ${app.catalog.name(opened[0])}`, questions, (output, input) => [
    { flag, other: opened[0], connections: output || input ? [[output, input]] : [] },
  ]);
}

/**
 * @param {App} app
 * @returns {Offer[]}
 */
export function modelEdits(app) {
  /** @type {(title: string, flag: string, questions?: Question[], landing?: Landing) => Offer} */
  const edit = (title, flag, questions = [], landing) =>
    questions.length
      ? [`${title}…`, () => prompt(app, title, questions, (...parts) => [{ flag, parts }, landing])]
      : [title, () => tryEdit(app, { flag }, landing)];
  const symbols = app.shown?.overview.symbols ?? [];
  const size = { label: "Size", hint: "A number fixes it, and a name frees it." };
  return [
    edit("Simplify", "--simplify", [], AS_COMPARISON),
    ["Add nodes…", () => insertNodes(app, "")],
    ["Put a model before…", () => join(app, "--prepend")],
    ["Put a model after…", () => join(app, "--append")],
    edit("Set the batch size", "--batch", [size]),
    edit("Set a dimension", "--set-dim", [
      { label: "Dimension", draft: symbols[0], choices: symbols, hint: "Its name, or INPUT:AXIS." },
      size,
    ]),
    edit("Convert to another opset", "--opset", [{ label: "Opset" }], AS_COMPARISON),
    edit("Convert to float16", "--float16", [], AS_COMPARISON),
    edit("Inline the functions", "--inline-functions"),
    edit("Take weights off the inputs", "--freeze-weights"),
    edit("Merge equal weights", "--merge-weights"),
    edit("Remove what no output needs", "--prune"),
    ["Make every value an output", () => tryEdit(app, { flag: "--add-outputs", parts: ["*"] })],
  ];
}
