// The row of tabs, and the page that takes the graph's place.

import { button, byId, fill, refill } from "../dom.js";
import { awaited } from "../panel/parts.js";
import { dataTab } from "./data.js";
import { weightsTab } from "./weights.js";

/** @import { App } from "../state/app.js" */
/** @import { Context } from "../panel/parts.js" */

/**
 * @typedef {object} Tab
 * @property {string} title
 * @property {(context: Context) => Promise<import("../dom.js").Children>} [render]
 * @property {(app: App) => unknown} [reads] What it shows beyond the model.
 * @property {(app: App) => boolean} [isOffered]
 * @property {(app: App) => import("../dom.js").Child} [badge]
 */

/** @type {Record<string, Tab>} */
const TABS = {
  graph: { title: "Graph" },
  weights: { title: "Weights", render: weightsTab },
  data: {
    title: "Data",
    render: dataTab,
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
      "aria-selected": name === current(),
    });
  app.watch(
    () => [current(), offered().join(), app.report, !app.shown],
    () => refill(byId("tabs"), app.shown && offered().map(tab)),
  );
  app.watch(
    () => [current(), app.shown?.subject, TABS[current()].reads?.(app)],
    () => {
      const { title, render } = TABS[current()];
      // The stage keeps its size beneath the page, so that the camera can move while it is unseen.
      byId("stage").inert = !!render;
      Object.assign(byId("page"), { hidden: !render, ariaLabel: title });
      fill(byId("page"), app.shown && render && awaited(render(context)));
    },
  );
}
