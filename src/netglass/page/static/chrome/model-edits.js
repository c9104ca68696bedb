// The Edit menu: the edits of the model as a whole.

import { checkbox, html } from "../dom.js";
import { selection } from "../state/actions.js";
import { NOTHING_PICKED, subjectOf } from "../state/view.js";
import { field } from "./dialogs.js";
import { insertNodes } from "./edit-actions.js";
import { editDialog, prompt } from "./edit-prompt.js";
import { tryEdit } from "./editing.js";
import { asUploads, chooseUploads, send, upload } from "./uploading.js";

/** @import { App } from "../state/app.js" */
/** @import { Task } from "../state/tasks.js" */
/** @import { Question } from "./dialogs.js" */
/** @import { Landing } from "./editing.js" */

/** @type {Landing} For an edit that changes more than can be seen at a glance. */
const AS_COMPARISON = { changes: { ...NOTHING_PICKED, tab: "graph" }, compares: true };

/**
 * @param {App} app
 * @param {string} flag
 */
async function join(app, flag) {
  const uploads = await chooseUploads();
  const purpose = { shown: [], may_open: true };
  const { opened } = await app.tasks.run("Opening…", (task) => send(app, uploads, purpose, task));
  const hint = "Leave both empty to connect by name, or else the only pair that fits.";
  const other = await app.source.ask("overview", { subject: subjectOf(app.firstView(opened[0])) });
  const own = app.shown?.overview;
  const [first, second] = flag === "--prepend" ? [other, own] : [own, other];
  const questions = [
    { label: "The output", choices: first?.outputs.map(({ name }) => name) },
    { label: "The input that it feeds", choices: second?.inputs.map(({ name }) => name), hint },
  ];
  prompt(app, `Join ${app.catalog.name(opened[0])}`, questions, (output, input) => [
    { flag, other: opened[0], settings: output || input ? [["--connect", output, input]] : [] },
  ]);
}

/** @param {App} app */
async function simplifyWithSomePasses(app) {
  /** @type {Set<string>} */
  const skipped = new Set();
  const entry = (/** @type {Row} */ [name, summary]) =>
    html(
      "li",
      {},
      checkbox(name, true, (isOn) => skipped[isOn ? "delete" : "add"](name)),
      html("small", {}, summary),
    );
  const list = html("ul", { class: "passes" }, (await app.source.ask("passes", {})).map(entry));
  editDialog(app, "Simplify with some passes", list, () => [
    { flag: "--simplify", settings: [...skipped].map((name) => ["--skip-pass", name]) },
    AS_COMPARISON,
  ]);
}

/** @param {App} app */
function convertToFloat16(app) {
  const kept = field({
    label: "Keep in float32",
    hint: "Nodes, modules or operators, with commas between. Those that need it are kept anyway.",
    choices: [...selection(app.view), ...(app.shown?.overview.operators ?? []).map(([op]) => op)],
  });
  const label = "Real inputs";
  const samples = html("input", {
    type: "file",
    accept: ".npz",
    multiple: true,
    "aria-label": label,
  });
  const hint = html("small", {}, "An .npz file for each run. Without any, inputs are made up.");
  const chooser = html("label", {}, html("span", {}, label), samples, hint);
  let runs = true;
  const running = checkbox("Run the model to find its large values", runs, (isOn) => {
    chooser.hidden = !(runs = isOn);
  });
  editDialog(app, "Convert to float16", [kept.element, running, chooser], async () => {
    const names = kept.input.value.split(",").flatMap((name) => name.trim() || []);
    const settings = names.length ? [["--keep-float32", ...names]] : [];
    if (!runs) settings.push(["--no-run"]);
    const uploads = asUploads(runs ? [...(samples.files ?? [])] : []);
    const copy = (/** @type {Task} */ task) => upload(app, uploads, task);
    const batch = uploads.length ? await app.tasks.run("Copying…", copy) : undefined;
    return [{ flag: "--float16", settings, samples: batch }, AS_COMPARISON];
  });
}

/**
 * @param {App} app
 * @returns {Record<string, Offer[]>} By their headings.
 */
export function modelEdits(app) {
  /** @type {(title: string, flag: string, questions?: Question[], landing?: Landing) => Offer} */
  const edit = (title, flag, questions = [], landing) =>
    questions.length
      ? [`${title}…`, () => prompt(app, title, questions, (...parts) => [{ flag, parts }, landing])]
      : [title, () => tryEdit(app, { flag }, landing)];
  const symbols = app.shown?.overview.symbols ?? [];
  const dimension = {
    label: "Dimension",
    draft: symbols[0],
    choices: symbols,
    hint: "Its name, or INPUT:AXIS.",
  };
  const size = { label: "Size", hint: "A number fixes it, and a name frees it." };
  return {
    Tidy: [
      edit("Simplify", "--simplify", [], AS_COMPARISON),
      ["Simplify with some passes…", () => simplifyWithSomePasses(app)],
      edit("Inline the functions", "--inline-functions"),
      edit("Merge equal weights", "--merge-weights"),
      edit("Remove what no output needs", "--prune"),
      edit("Remove doc strings", "--strip-docs"),
    ],
    Convert: [
      edit("Convert to another opset", "--opset", [{ label: "Opset" }], AS_COMPARISON),
      ["Convert to float16…", () => convertToFloat16(app)],
    ],
    "Inputs and outputs": [
      edit("Set the batch size", "--batch", [size]),
      edit("Set a dimension", "--set-dim", [dimension, size]),
      edit("Take weights off the inputs", "--freeze-weights"),
      ["Make every value an output", () => tryEdit(app, { flag: "--add-outputs", parts: ["*"] })],
    ],
    Add: [
      ["Add nodes…", () => insertNodes(app, "")],
      ["Put a model before…", () => join(app, "--prepend")],
      ["Put a model after…", () => join(app, "--append")],
    ],
  };
}
