// What the page shows beside or instead of a model: the welcome, progress, and errors.

import { button, byId, chooseFiles, fill, html, icon, iconButton } from "../dom.js";
import { problemNote } from "../panel/parts.js";
import { form } from "./dialogs.js";
import { chooseAndOpen, openExample, reopen } from "./opening.js";

/** @import { App } from "../state/app.js" */

/** @param {App} app */
function welcome(app) {
  return html(
    "div",
    { class: "drop-target" },
    icon("upload"),
    html("h1", {}, "Drop a model here"),
    html(
      "p",
      {},
      "ONNX or ESP-DL, with its data files or its key. Archives and text forms open too.",
    ),
    html(
      "div",
      { class: "actions" },
      button("Choose files…", () => chooseAndOpen(app), { class: "primary" }),
      button("Open the example", () => openExample(app)),
    ),
    html("small", {}, "Files go only to the netglass that serves this page."),
  );
}

/**
 * @param {App} app
 * @param {View} view
 */
function keyForm(app, view) {
  const unlock = (/** @type {Uint8Array} */ key) => reopen(app, view, { key: [...key] });
  const input = html("input", {
    "aria-label": "Key",
    placeholder: "32 hex digits",
    required: true,
    autocomplete: "off",
  });
  const choose = async () => {
    const [file] = await chooseFiles();
    unlock(new Uint8Array(await file.slice(0, 4096).arrayBuffer()));
  };
  const submit = () => unlock(new TextEncoder().encode(input.value));
  return form("Open", submit, input, button("Choose a key file…", choose));
}

/**
 * @param {App} app
 * @param {View} view
 * @param {string} listed The first members, a line each.
 */
function memberForm(app, view, listed) {
  const open = (/** @type {string} */ member) => reopen(app, view, { member });
  const names = listed.split("\n").filter((line) => !/^and [\d,]+ more$/.test(line));
  const input = html("input", {
    "aria-label": "Member",
    placeholder: "Another member",
    required: true,
  });
  const buttons = names.map((name) => button(name, () => open(name)));
  return form("Open", () => open(input.value), buttons, input);
}

/**
 * @param {App} app
 * @param {View} view
 */
function editsForm(app, view) {
  const { revision } = app.status.documents[view.doc ?? 0];
  const again = button("Make the edits again", () => app.go({ ...view, revision }));
  return form("Reload without them", () => app.go({ ...view, edits: [], pick: null }), again);
}

/**
 * @param {App} app
 * @param {NonNullable<App["failure"]>} failure
 */
function failureNotice(app, { problem, view }) {
  const dismiss = iconButton("close", "Dismiss", () => app.dismiss());
  const afresh = button("Open it without the edits", () => app.go(app.firstView(view.doc)));
  const { message, needs, detail = "" } = problem;
  const forms = {
    key: () => keyForm(app, view),
    member: () => memberForm(app, view, detail),
    edits: () => editsForm(app, view),
  };
  // The help for these names a flag, and the page has a form instead.
  const content = needs
    ? [problemNote({ message }), forms[/** @type {keyof forms} */ (needs)]()]
    : [problemNote(problem), !app.shown && view.edits.length > 0 && afresh];
  return html("div", { class: "notice failure", role: "alert" }, html("div", {}, content), dismiss);
}

/** @param {App} app */
function progressNotice(app) {
  const name = app.status.documents[app.pending?.doc ?? -1]?.name ?? "";
  const text = app.shown && app.pending?.doc === app.view.doc ? "Laying out…" : `Opening ${name}…`;
  const cancel = button("Cancel", () => app.cancel());
  return html("div", { class: "notice progress" }, html("i", { class: "spinner" }), text, cancel);
}

/** @param {App} app */
export function mountNotices(app) {
  if (app.source.isLive) fill(byId("welcome"), welcome(app));
  app.watch(
    () => [app.failure, !app.pending, !app.shown],
    () => {
      const { failure, pending, shown } = app;
      byId("main").hidden = !shown;
      byId("welcome").hidden = !!(shown ?? pending);
      fill(byId("notices"), pending ? progressNotice(app) : failure && failureNotice(app, failure));
      if (!pending) byId("notices").querySelector("input")?.focus();
      const idle = failure ? "error" : "empty";
      document.body.dataset.state = pending ? "loading" : shown ? "ready" : idle;
    },
  );
}
