// The Edits tab: what was changed, and how to take it along.

import { discardEdits, editActions } from "../chrome/editing.js";
import { button, html } from "../dom.js";
import { section, shortList } from "../panel/parts.js";
import { findingCard } from "./findings.js";

/** @param {import("../panel/parts.js").Context} context */
export async function editsTab({ app }) {
  const { model } = app.view;
  if (model === null) return null;
  const { edits, command } = await app.source.ask("edits", { model });
  const entry = (/** @type {string} */ text) => html("li", {}, text);
  const card = (/** @type {Finding} */ each) => findingCard(each, each.where);
  const told = (/** @type {Edit} */ { changes }, /** @type {number} */ at) =>
    html("ul", { class: "edit" }, shortList(`Edit ${at}`, changes, entry));
  const findings = edits.flatMap((each) => each.findings);
  const note = app.catalog.isOutdated(model)
    ? "These edits were made on an earlier export."
    : `The edits are not written to ${app.catalog.name(model)}.`;
  const tools = [...editActions(app), button("Discard all", () => discardEdits(app))];
  return [
    html("div", { class: "toolbar" }, tools, html("span", { class: "muted" }, note)),
    section("Changes", edits.map(told)),
    section("What they brought", shortList("What they brought", findings, card, 3)),
    section("The same as a command", html("pre", { class: "command" }, command)),
  ];
}
