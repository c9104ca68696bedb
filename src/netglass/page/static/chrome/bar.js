// The top bar: the file's menu and the view's options.

import { button, byId, checkbox, choice, fill, html, icon, iconButton, textField } from "../dom.js";
import { menu } from "./dialogs.js";
import { canEdit } from "./editing.js";
import { helpDialog, keyLabel } from "./keys.js";
import { modelEdits } from "./model-edits.js";
import { openDocuments, openModel } from "./opening.js";

/** @import { App } from "../state/app.js" */
/** @import { Command } from "./commands.js" */

const THEMES = Object.entries({ "": "System", light: "Light", dark: "Dark" });
const TEXT_SIZES = Object.entries({ 12: "Small", 13: "Medium", 15: "Large" });
const EDGE_LABELS = Object.entries({ shapes: "Shapes", names: "Names", none: "None" });

/**
 * @param {App} app
 * @param {HTMLElement} popup
 * @param {Command[]} commands
 */
function menuItems(app, popup, commands) {
  const item = (/** @type {Command} */ { label, keys, run, isOn }) => {
    const hint = keys.slice(0, 1).map(keyLabel);
    if (isOn) return html("div", { class: "item" }, checkbox(label, isOn(), run), hint);
    const choose = () => {
      popup.hidePopover();
      app.attempt(run);
    };
    return button([html("span", {}, label), ...hint], choose, {
      class: "item",
      "aria-label": label,
    });
  };
  return commands.filter(({ when }) => when()).map(item);
}

/**
 * @param {App} app
 * @param {HTMLElement} popup
 * @param {Command[]} commands
 */
function fileMenu(app, popup, commands) {
  const recent = openDocuments(app).map(({ document, model, label }) => ({
    label,
    keys: [],
    run: () => openModel(app, () => model),
    when: () => document !== app.document,
  }));
  const others = menuItems(app, popup, recent.reverse());
  return [
    menuItems(app, popup, commands),
    others.length ? [html("h3", {}, "Recent"), ...others] : [],
  ];
}

/**
 * @param {App} app
 * @param {HTMLElement} popup
 */
function editMenu(app, popup) {
  return Object.entries(modelEdits(app)).map(([title, offers]) => {
    const commands = offers.map(([label, run]) => ({ label, run, keys: [], when: () => true }));
    return [html("h3", {}, title), ...menuItems(app, popup, commands)];
  });
}

/**
 * @param {App} app
 * @param {HTMLElement} popup
 * @param {Record<string, Command[]>} commands
 */
function viewMenu(app, popup, commands) {
  const { view, settings } = app;
  const hide = (/** @type {string} */ text) =>
    app.go({ hidden: text.split(/[\s,]+/).filter(Boolean) });
  const layout = [
    choice("Edge labels", EDGE_LABELS, view.edges, (edges) => app.go({ edges })),
    textField("Only attributes", { value: view.filter, placeholder: "axis, pads" }, (filter) =>
      app.go({ filter }),
    ),
    textField(
      "Hide operators",
      { value: view.hidden.join(", "), placeholder: "Cast, Reshape" },
      hide,
    ),
    html("h3", {}, "Groups"),
    ...menuItems(app, popup, commands.Groups),
    html("hr"),
  ];
  return [
    menuItems(app, popup, commands.Show),
    app.source.isLive && app.shown ? layout : [],
    [
      choice("Theme", THEMES, settings.theme, (theme) => app.configure({ theme })),
      choice("Text size", TEXT_SIZES, settings.textSize, (textSize) => app.configure({ textSize })),
      ...menuItems(app, popup, commands.Move.slice(-1)),
    ],
  ];
}

/**
 * @param {App} app
 * @param {Record<string, Command[]>} commands
 */
export function mountBar(app, commands) {
  const name = html("span");
  const label = [icon("logo"), name, icon("down")];
  const content = (/** @type {HTMLElement} */ popup) => fileMenu(app, popup, commands.File);
  fill(byId("file"), menu(label, { "aria-label": "File" }, content));
  const edits = menu([icon("edit"), "Edit"], {}, (popup) => editMenu(app, popup));
  fill(
    byId("menus"),
    edits,
    menu([icon("sliders"), "View"], {}, (popup) => viewMenu(app, popup, commands)),
    iconButton("help", "Keys and about", () => helpDialog(app, commands)),
  );
  app.watch(
    () => [app.shown],
    () => {
      const title = app.shown?.overview.name;
      edits.hidden = !canEdit(app);
      document.title = title ? `${title} · netglass` : "netglass";
      const [{ member = "" } = {}, second] = app.shown?.files ?? [];
      fill(name, title ?? "netglass", member && !second && ` › ${member}`);
    },
  );
}
