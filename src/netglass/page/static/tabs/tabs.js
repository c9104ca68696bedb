// The row of tabs, and the page that takes the graph's place.

import { button, byId, fill, html } from "../dom.js";
import { canEdit } from "../chrome/editing.js";
import { problemNote } from "../panel/parts.js";
import { refill } from "../refill.js";
import { accuracyOf } from "../state/running.js";
import { problemOf } from "../state/sources.js";
import { compareTab } from "./compare.js";
import { dataTab } from "./data.js";
import { editsTab } from "./edits.js";
import { findingsBadge, findingsTab } from "./findings.js";
import { weightsTab } from "./weights.js";

/** @import { App } from "../state/app.js" */
/** @import { Context } from "../panel/parts.js" */

/**
 * @typedef {object} Tab
 * @property {string} title
 * @property {(context: Context) => Promise<import("../dom.js").Children>} [render]
 * @property {(app: App) => unknown} [reads] What it shows beyond the model.
 * @property {string} [table] The name of its table's controls.
 * @property {(app: App) => boolean} [isOffered]
 * @property {(app: App) => import("../dom.js").Child} [badge]
 */

/** @type {Record<string, Tab>} */
const TABS = {
  graph: { title: "Graph" },
  weights: { title: "Weights", render: weightsTab, table: "Weights" },
  findings: {
    title: "Findings",
    render: findingsTab,
    reads: ({ wanted }) => `${wanted.target} ${wanted.scan}`,
    isOffered: canEdit,
    badge: findingsBadge,
  },
  compare: {
    title: "Compare",
    render: compareTab,
    table: "Weights that differ",
    reads: (app) => accuracyOf(app) ?? app.catalog,
    isOffered: (app) => app.source.isLive || app.view.other !== null,
  },
  edits: {
    title: "Edits",
    render: editsTab,
    isOffered: (app) => app.catalog.edits(app.view.model) > 0,
    reads: (app) => app.catalog,
  },
  data: {
    title: "Data",
    render: dataTab,
    table: "Your data",
    reads: (app) => app.data.nodes,
    isOffered: (app) => app.data.nodes.size > 0,
  },
};

/** @param {Context} context */
export function mountTabs(context) {
  const { app } = context;
  const offered = () => Object.keys(TABS).filter((name) => TABS[name].isOffered?.(app) ?? true);
  const current = () => offered().find((name) => name === app.view.tab) ?? "graph";
  const tab = (/** @type {string} */ name) =>
    button([TABS[name].title, TABS[name].badge?.(app)], () => app.go({ tab: name }), {
      role: "tab",
      "data-key": name,
      "aria-selected": name === current(),
    });
  app.watch(
    () => [current(), offered().join(), app.report, !app.shown],
    () => refill(byId("tabs"), app.shown && offered().map(tab)),
  );
  app.watch(
    () => [
      current(),
      app.shown?.subject,
      app.view.controls[TABS[current()].table ?? ""],
      TABS[current()].reads?.(app),
    ],
    pageRenderer(context, () => TABS[current()]),
  );
}

/**
 * Within one tab the old content stays until the new is ready, so that a control keeps its focus.
 * @param {Context} context
 * @param {() => Tab} current
 */
function pageRenderer(context, current) {
  const page = byId("page");
  let latest = 0;
  return async () => {
    const [ticket, { title, render }] = [++latest, current()];
    // The stage keeps its size beneath the page, so that the camera can move while it is unseen.
    byId("stage").inert = !!render;
    if (title !== page.ariaLabel) fill(page, render && html("p", { class: "muted" }, "Reading…"));
    Object.assign(page, { hidden: !render, ariaLabel: title, ariaBusy: null });
    if (!render || !context.app.shown) return;
    page.ariaBusy = "true";
    const content = await render(context).catch((error) => problemNote(problemOf(error)));
    if (ticket !== latest) return;
    refill(page, content);
    page.ariaBusy = null;
  };
}
