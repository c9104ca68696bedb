// The Compare tab, and stepping through the changes in the graph.

import { openDocuments } from "../chrome/opening.js";
import { chooseUploads, send } from "../chrome/uploading.js";
import { button, html, iconButton } from "../dom.js";
import { figure, plural, whole } from "../format.js";
import { jump, layerNote, section, shortList } from "../panel/parts.js";
import { locate } from "../state/actions.js";
import { accuracyOf, runBoth } from "../state/running.js";
import { accuracyReport } from "./accuracy.js";
import { sortableTable } from "./table.js";

/** @import { App } from "../state/app.js" */
/** @import { Context } from "../panel/parts.js" */
/** @typedef {Partial<Pick<View, "model" | "other" | "reversed">>} Pair */

/**
 * @param {App} app
 * @param {(view: View, task: import("../state/tasks.js").Task) => Promise<Pair> | Pair} choose
 */
function compare(app, choose) {
  return app.attemptInTurn("Comparing…", async (task) => {
    const pair = await choose(app.wanted, task);
    const { model, dims } = app.wanted;
    const tab = pair.other === null ? "graph" : "compare";
    await app.go({ ...app.firstView(model), dims, ...pair, tab });
  });
}

/**
 * The edited model stays the user's own, whichever side it is on.
 * @param {App} app
 */
const swap = (app) =>
  compare(app, ({ model, other, reversed }) =>
    app.catalog.edits(model) || reversed
      ? { other, reversed: !reversed }
      : { model: other, other: model },
  );

/** @param {App} app */
const stopComparing = (app) => compare(app, () => ({ other: null }));

/** @param {App} app */
function invitation(app) {
  const choose = async () => {
    const uploads = await chooseUploads();
    await compare(app, async (_, task) => {
      const { opened } = await send(app, uploads, { shown: [], may_open: true }, task);
      return { other: opened[0] };
    });
  };
  const others = openDocuments(app).map(
    ({ document, model, label }) =>
      document !== app.document && button(label, () => compare(app, () => ({ other: model }))),
  );
  const { model } = app.view;
  const original =
    model !== null && app.catalog.edits(model) > 0 && app.catalog.version(model).base;
  if (original !== false) {
    others.unshift(
      button("Itself before the edits", () =>
        compare(app, () => ({ other: original, reversed: true })),
      ),
    );
  }
  const chooser = button("Choose a model…", choose, { class: "primary" });
  return html(
    "div",
    { class: "invitation" },
    html("h2", {}, "Compare with another model"),
    html("p", { class: "muted" }, "See what an export, an optimiser or a quantiser changed."),
    html("div", { class: "actions" }, chooser, others),
  );
}

/**
 * @param {Context} context
 * @param {WeightChange[]} weights
 */
function weightTable(context, weights) {
  /** @type {(title: string, at: number) => import("./table.js").KeyedColumn<WeightChange>} */
  const column = (title, at) => {
    const text = (/** @type {WeightChange["figures"][0]} */ x) =>
      typeof x !== "number" ? x : at === 1 ? x.toFixed(6) : figure(x);
    return {
      title,
      isNumber: true,
      key: (w) => Number(w.figures[at]) || 0,
      show: (w) => text(w.figures[at]),
    };
  };
  /** @type {import("./table.js").KeyedColumn<WeightChange>[]} */
  const columns = [
    {
      title: "Weight",
      key: (w) => w.name,
      show: (w) => [jump(context, w.name, { tensor: ["named", w.twin] }), layerNote(w.layer)],
    },
    { title: "Type", key: (w) => w.types, show: (w) => html("code", {}, w.types) },
    ...["Largest difference", "Cosine", "SNR (dB)"].map(column),
  ];
  return sortableTable(context.app, "Weights that differ", columns, weights);
}

/** @param {Context} context */
export async function compareTab(context) {
  const { app } = context;
  if (app.view.other === null) return invitation(app);
  const { headline, story, changes, weights } = await app.ask("comparison", {});
  const sentence = (/** @type {string} */ text) => html("li", {}, text);
  const change = (/** @type {Change} */ { id, title, change: kind, lines }) =>
    html(
      "li",
      {},
      html("span", { class: `tag ${kind}` }, kind),
      title,
      jump(context, id, { item: id }),
      lines.map((line) => html("small", {}, line)),
    );
  const tools = [
    !accuracyOf(app) && button("Run", () => runBoth(app), { class: "primary" }),
    button("Swap", () => swap(app)),
    button("Stop comparing", () => stopComparing(app)),
  ];
  return [
    html("div", { class: "toolbar" }, html("h2", {}, headline), app.source.isLive && tools),
    ...(accuracyReport(context) ?? []),
    ...story.map(([title, lines]) =>
      section(title, html("ul", {}, shortList(title, lines, sentence, 10))),
    ),
    section(
      "Each change",
      changes.length > 0 &&
        html("ul", { class: "list" }, shortList("Each change", changes, change, 10)),
    ),
    section("Weights that differ", weights.length > 0 && weightTable(context, weights)),
  ];
}

/**
 * @param {App} app
 * @param {1 | -1} by
 */
export function stepThroughChanges(app, by) {
  const at = app.changes.findIndex(({ id }) => id === app.wanted.pick?.item);
  const next = app.changes.at(at < 0 && by < 0 ? -1 : (at + by) % app.changes.length);
  return next && locate(app, next.id, { replace: true });
}

/** @param {App} app */
export function changeStepper(app) {
  const { changes, view } = app;
  const at = changes.findIndex(({ id }) => id === view.pick?.item);
  const tally = `${at < 0 ? "" : `${whole(at + 1)} of `}${plural(changes.length, "change")}`;
  return (
    changes.length > 0 &&
    html(
      "div",
      { class: "tools", role: "group", "aria-label": "Changes" },
      html("span", { class: "muted" }, tally),
      iconButton("upstream", "Previous change", () => stepThroughChanges(app, -1)),
      iconButton("downstream", "Next change", () => stepThroughChanges(app, 1)),
      app.source.isLive && iconButton("close", "Close the comparison", () => stopComparing(app)),
    )
  );
}
