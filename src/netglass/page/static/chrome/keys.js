// The keyboard, and the list of its keys.

import { html } from "../dom.js";
import { openDialog } from "./dialogs.js";
import { SLOTS, saveView, showView } from "./saved-views.js";

/** @import { Command } from "./commands.js" */
/** @import { Context } from "../panel/parts.js" */

const MOD = /Mac|iP/.test(navigator.platform) ? "⌘" : "Ctrl";
const SYMBOLS = new Map(
  Object.entries({ Mod: MOD, ArrowUp: "↑", ArrowDown: "↓", ArrowLeft: "←", Escape: "Esc" }),
);

/** @type {Record<string, Row[]>} What has no command of its own. */
const OTHER_KEYS = {
  File: [
    ["Show a saved view", "1…9"],
    ["Save a view", "Shift+1…9"],
  ],
  Move: [
    ["Along an edge, or to a neighbour", "Arrows"],
    ["Pan", "Alt+Shift+Arrows"],
  ],
  Select: [["Add to the selection", "Shift+Click Ctrl+Arrows"]],
};

/** @param {string} keys */
export const keyLabel = (keys) =>
  html(
    "kbd",
    {},
    keys.replace(/\w+/g, (key) => SYMBOLS.get(key) ?? key),
  );

/** @param {KeyboardEvent} event */
function nameOf({ key, code, ctrlKey, metaKey, altKey, shiftKey }) {
  // With Alt or Shift, and on other layouts, a key gives another character than its label.
  const labelled = /^Digit/.test(code) && !"/=+-".includes(key) ? code.slice(5) : key;
  const letter = altKey && /^Key/.test(code) ? code.slice(3) : labelled;
  const name = key === " " ? "Space" : letter.length === 1 ? letter.toUpperCase() : letter;
  const isSign = name.length === 1 && !/\w/.test(name);
  const held = [(ctrlKey || metaKey) && "Mod", altKey && "Alt", shiftKey && !isSign && "Shift"];
  return [...held.filter(Boolean), name].join("+");
}

/**
 * @param {Context["app"]} app
 * @param {Record<string, Command[]>} commands
 */
export function helpDialog(app, commands) {
  const row = (/** @type {string} */ label, /** @type {string[]} */ keys) =>
    html("li", {}, html("span", {}, label), keys.slice(0, 2).map(keyLabel));
  const group = (/** @type {[string, Command[]]} */ [title, each]) => {
    const rows = [
      ...each.filter(({ keys }) => keys.length).map(({ label, keys }) => row(label, keys)),
      ...(OTHER_KEYS[title] ?? []).map(([label, keys]) => row(label, keys.split(" "))),
    ];
    return html("section", {}, html("h3", {}, title), html("ul", {}, rows));
  };
  const about = `netglass ${app.catalog.status.release}, MIT licence. It goes online only for a URL that you open.`;
  const groups = html("div", { class: "keys" }, Object.entries(commands).map(group));
  openDialog("Keys", groups, html("p", { class: "muted" }, about));
}

/**
 * @param {Context} context
 * @param {Record<string, Command[]>} commands
 */
export function listenForKeys(context, commands) {
  const { app } = context;
  addEventListener("keydown", (event) => {
    const [name, target] = [nameOf(event), /** @type {Element} */ (event.target)];
    const isTyping = target.matches("input:not([type=checkbox]), textarea, select");
    const isTextKey = !name.startsWith("Mod+") || /^Mod\+(Shift\+)?[ACVXYZ]$/.test(name);
    const isBusy = document.querySelector("dialog[open], :popover-open");
    if (event.defaultPrevented || isBusy || (isTyping && isTextKey && name !== "Escape")) return;
    const slot = SLOTS.find((each) => name === `${each}` || name === `Shift+${each}`);
    const found = Object.values(commands)
      .flat()
      .find(({ keys, when }) => keys.includes(name) && when());
    if (found) app.attempt(found.run);
    else if (name === "?") helpDialog(app, commands);
    else if (slot && app.shown) (event.shiftKey ? saveView : showView)(context, slot);
    else return;
    event.preventDefault();
  });
}
