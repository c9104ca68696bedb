// The Edits tab: what was changed, and how to take it along.

import { button, html } from "../dom.js";
import { editActions } from "../chrome/editing.js";
import { section, shortList } from "../panel/parts.js";

/** @param {import("../panel/parts.js").Context} context */
export async function editsTab({ app }) {
  const { changes, command } = await app.ask("edited");
  const discard = button("Discard all", () => app.go(app.firstView(app.view.doc)));
  const entry = (/** @type {string} */ text) => html("li", {}, text);
  const note = html("span", { class: "muted" }, "The file on disk is unchanged.");
  return [
    html("div", { class: "toolbar" }, editActions(app), discard, note),
    section("Changes", html("ul", {}, shortList(changes, entry))),
    section("The same as a command", html("pre", { class: "command" }, command)),
  ];
}
