// The Findings tab: what `netglass check` says of the model.

import { tryEdit } from "../chrome/editing.js";
import { button, checkbox, choice, html } from "../dom.js";
import { plural, whole } from "../format.js";
import { PLACEMENT } from "../graph/placement.js";
import { jump, problemNote, shortList } from "../panel/parts.js";
import { controlsOf } from "../state/controls.js";
import { problemOf } from "../state/sources.js";
import { isCancelled } from "../state/tasks.js";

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

/**
 * @param {Context} context
 * @param {CheckReport} report
 */
function findingList(context, { totals, findings }) {
  const card = (/** @type {Finding} */ each) =>
    findingCard(
      each,
      each.items.length ? jump(context, each.where, { item: each.items[0] }) : each.where,
    );
  const kind = (/** @type {[string, Finding[]]} */ [code, some]) => {
    const unlisted = totals[code] - some.length;
    const rest = `and ${whole(unlisted)} more, which \`netglass check --all\` lists`;
    return [...shortList(code, some, card, 3), unlisted > 0 && html("p", { class: "muted" }, rest)];
  };
  return [...Map.groupBy(findings, ({ code }) => code)].map(kind);
}

/** @param {CheckReport} report */
function verdict({ counts, target, caveats, placement }) {
  const tally = SEVERITIES.filter((each) => counts[each]).map((each) => plural(counts[each], each));
  const parts = [
    `${tally.join(", ") || "Nothing wrong"}, checked for ${target}`,
    placement && plural(placement.partitions, "partition"),
    ...caveats,
  ];
  return html("span", { class: "muted" }, parts.filter(Boolean).join("; "));
}

/**
 * @param {Context["app"]} app
 * @param {CheckReport} report
 */
function repairs(app, { findings, counts }) {
  const { target } = app.view;
  const fixable = findings.filter((each) => each.fixable).length;
  const fix = () => tryEdit(app, { flag: "--fix", target });
  const choices = controlsOf(app, "Fit", { lossy: false });
  const fit = () => {
    const settings = choices.read().lossy ? [["--lossy"]] : [];
    return tryEdit(app, { flag: "--fit", parts: [target], settings });
  };
  const title = "Rewrite what the target refuses or leaves on the CPU";
  const fitting = [
    button("Fit the target", fit, { title }),
    checkbox("May lose accuracy", choices.read().lossy, (lossy) => choices.write({ lossy })),
  ];
  return [
    fixable > 0 && button(`Fix ${plural(fixable, "finding")}`, fix),
    ...(target && (counts.error || counts.warning) ? fitting : []),
  ];
}

/**
 * The choices stay if the check fails, as when a target's package is missing.
 * @param {Context} context
 */
export async function findingsTab(context) {
  const { app } = context;
  const { target, scan, color } = app.wanted;
  const names = await app.ask("targets", {});
  const options = names.map((name) => /** @type {Row} */ ([name, name]));
  const aim = (/** @type {string} */ name) => app.go({ target: name, color: color || PLACEMENT });
  const choices = [
    choice("Target", [["", "Default"], ...options], target, aim),
    checkbox("Scan the weights", scan, (isOn) => app.go({ scan: isOn })),
  ];
  try {
    const subject = app.shown?.subject;
    const report = await app.ask("findings", { target, scan }, app.tasks.signal);
    // A large model's report comes only this way.
    const { shown, view } = app;
    if (subject === shown?.subject && target === view.target && scan === view.scan)
      app.update({ report });
    const tools = html("div", { class: "toolbar" }, choices, repairs(app, report), verdict(report));
    return [[tools], ...findingList(context, report)];
  } catch (error) {
    const problem = isCancelled(error) ? { message: "the check was cancelled" } : problemOf(error);
    return [html("div", { class: "toolbar" }, choices), problemNote(problem)];
  }
}
