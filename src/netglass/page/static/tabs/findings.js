// The Findings tab: what `netglass check` says of the model.

import { tryEdit } from "../chrome/editing.js";
import { button, checkbox, choice, html } from "../dom.js";
import { plural, whole } from "../format.js";
import { jump, shortList } from "../panel/parts.js";

/** @import { Context } from "../panel/parts.js" */

const SEVERITIES = ["error", "warning", "note"];

/**
 * @param {Finding} finding
 * @param {import("../dom.js").Children} place
 */
export function findingCard({ severity, code, message, fix, excerpt }, place) {
  return html(
    "article",
    { class: `finding ${severity}` },
    html(
      "p",
      {},
      html("strong", {}, severity),
      " ",
      message,
      " ",
      html("span", { class: "tag" }, code),
    ),
    place && [html("p", {}, place), excerpt.length > 0 && html("pre", {}, excerpt.join("\n"))],
    fix && html("p", { class: "muted" }, `help: ${fix}`),
  );
}

/** @param {Context["app"]} app */
export function findingsBadge({ report }) {
  if (!report) return null;
  const { error = 0, warning = 0 } = report.counts;
  const look = error ? "error" : warning ? "warning" : "";
  return html("span", { class: `tag ${look}` }, whole(error + warning));
}

/** @param {Context} context */
export async function findingsTab(context) {
  const { app } = context;
  const { target, scan } = app.wanted;
  const { counts, totals, findings, ...report } = await app.ask("findings", { target, scan });
  const card = (/** @type {Finding} */ each) =>
    findingCard(
      each,
      each.items.length ? jump(context, each.where, { item: each.items[0] }) : each.where,
    );
  const kind = (/** @type {[string, Finding[]]} */ [code, some]) => {
    const unlisted = totals[code] - findings.filter((each) => each.code === code).length;
    const rest = `and ${whole(unlisted)} more, which \`netglass check --all\` lists`;
    return [...shortList(code, some, card, 3), unlisted > 0 && html("p", { class: "muted" }, rest)];
  };
  const tally = SEVERITIES.filter((each) => counts[each]).map((each) => plural(counts[each], each));
  const targets = report.targets.map((name) => /** @type {Row} */ ([name, name]));
  const fix = () => tryEdit(app, { flag: "--fix" });
  const fixable = findings.filter((each) => each.fixable).length;
  const tools = [
    choice("Target", [["", "Default"], ...targets], target, (name) => app.go({ target: name })),
    checkbox("Scan the weights", scan, (isOn) => app.go({ scan: isOn })),
    fixable > 0 && button(`Fix ${plural(fixable, "finding")}`, fix),
    html(
      "span",
      { class: "muted" },
      `${tally.join(", ") || "Nothing wrong"}, checked for ${report.target}`,
    ),
  ];
  const kinds = Map.groupBy(findings, ({ code }) => code);
  return [[html("div", { class: "toolbar" }, tools)], ...[...kinds].map(kind)];
}
