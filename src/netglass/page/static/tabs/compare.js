// The Compare tab, and stepping through the changes in the graph.

import { asUploads, send } from "../chrome/opening.js";
import { button, byId, chooseFiles, html, iconButton, refill } from "../dom.js";
import { figure, plural, whole } from "../format.js";
import { jump, section, shortList } from "../panel/parts.js";
import { locate } from "../state/actions.js";
import { sortableTable } from "./table.js";

/** @import { App } from "../state/app.js" */
/** @import { Context } from "../panel/parts.js" */

/**
 * @param {App} app
 * @param {number | null} doc
 * @param {number | null} other
 */
function compare(app, doc, other) {
  const { edits, revision, dims } = app.view;
  const kept = doc === app.view.doc ? { edits, revision, dims } : { dims };
  return app.go({
    ...app.firstView(doc),
    ...kept,
    other,
    tab: other === null ? "graph" : "compare",
  });
}

/** @param {App} app */
function invitation(app) {
  const { doc } = app.view;
  const choose = async () => {
    const [other] = await send(app, asUploads(await chooseFiles({ multiple: true })));
    await compare(app, doc, other);
  };
  const others = app.status.documents.map(
    ({ name }, other) => other !== doc && button(name, () => compare(app, doc, other)),
  );
  const chooser = button("Choose a model…", () => app.attempt(choose), { class: "primary" });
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
  /** @type {(title: string, at: number) => import("./table.js").Column<WeightChange>} */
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
  const table = sortableTable("Weights that differ", [
    {
      title: "Weight",
      key: (w) => w.name,
      show: (w) => jump(context, w.name, { tensor: ["named", w.twin] }),
    },
    { title: "Type", key: (w) => w.types, show: (w) => html("code", {}, w.types) },
    ...["Largest difference", "Cosine", "SNR (dB)"].map(column),
  ]);
  table.show(weights);
  return table.element;
}

/** @param {Context} context */
export async function compareTab(context) {
  const { app } = context;
  const { doc, other } = app.view;
  if (other === null) return invitation(app);
  const { headline, story, changes, weights } = await app.ask("comparison");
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
    button("Swap", () => compare(app, other, doc)),
    button("Stop comparing", () => compare(app, doc, null)),
  ];
  return [
    html("div", { class: "toolbar" }, html("h2", {}, headline), app.source.isLive && tools),
    ...story.map(([title, lines]) =>
      section(title, html("ul", {}, shortList(lines, sentence, 10))),
    ),
    section(
      "Each change",
      changes.length > 0 && html("ul", { class: "list" }, shortList(changes, change, 10)),
    ),
    section("Weights that differ", weights.length > 0 && weightTable(context, weights)),
  ];
}

/**
 * @param {App} app
 * @param {1 | -1} by
 */
export function stepThroughChanges(app, by) {
  const at = app.changes.findIndex(({ id }) => id === (app.pending ?? app.view).pick?.item);
  const next = app.changes.at(at < 0 && by < 0 ? -1 : (at + by) % app.changes.length);
  return next && locate(app, next.id, { replace: true });
}

/** @param {App} app */
export function mountStepper(app) {
  const element = byId("stage").appendChild(html("div", { class: "tools stepper" }));
  const render = () => {
    const { changes, view } = app;
    const at = changes.findIndex(({ id }) => id === view.pick?.item);
    element.hidden = !changes.length;
    refill(
      element,
      html(
        "span",
        {},
        `${at < 0 ? "" : `${whole(at + 1)} of `}${plural(changes.length, "change")}`,
      ),
      iconButton("upstream", "Previous change", () => stepThroughChanges(app, -1)),
      iconButton("downstream", "Next change", () => stepThroughChanges(app, 1)),
    );
  };
  app.watch(() => [app.changes, app.view.pick], render);
}
