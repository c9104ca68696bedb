// The strip above the graph: where the user is, the changes, the edits, and the colouring.

import { button, byId, choice, html } from "../dom.js";
import { MEASURES } from "../generated/shared.js";
import { PLACEMENT } from "../graph/placement.js";
import { refill } from "../refill.js";
import { enterGroup, showBody } from "../state/actions.js";
import { SNR, accuracyOf, measure, runBoth } from "../state/running.js";
import { culpritButton } from "../tabs/accuracy.js";
import { changeStepper } from "../tabs/compare.js";
import { editTools } from "./editing.js";

/** @import { App } from "../state/app.js" */

/** @param {App} app */
function path(app) {
  const { view, shown } = app;
  const body = shown?.overview.bodies.find(({ id }) => id === view.body && id !== "graph");
  const steps = [
    { title: "graph", run: () => (body ? showBody(app, "graph") : enterGroup(app, "")) },
    ...(body ? [{ title: body.title, run: () => enterGroup(app, "") }] : []),
    ...(shown?.sheet.path ?? []).map(({ id, title }) => ({
      title,
      run: () => enterGroup(app, id),
    })),
  ];
  const last = steps.pop();
  const outer = steps.map(({ title, run }) => button(title, run, { class: "quiet" }));
  const here = outer.length > 0 && html("span", { "aria-current": "location" }, last?.title);
  return html("nav", { id: "path", "aria-label": "Path" }, outer, here);
}

/** @param {App} app */
function colourChoice(app) {
  const own = app.data.keys.numeric.map((key) => /** @type {Row} */ ([`data:${key}`, key]));
  const options = [...(app.source.isLive ? Object.entries(MEASURES) : []), ...own];
  if (accuracyOf(app)) options.push([SNR, "SNR"]);
  if (app.report?.placement) options.push([PLACEMENT, "Placement"]);
  const change = (/** @type {string} */ color) => app.go({ color });
  return (
    options.length > 0 && choice("Colour", [["", "Category"], ...options], app.wanted.color, change)
  );
}

/** @param {App} app */
function runTools(app) {
  if (!app.source.isLive || !app.shown) return null;
  const title = "Runs in onnxruntime, on made-up inputs";
  if (app.view.other === null) return button("Measure", () => measure(app), { title });
  return accuracyOf(app) ? culpritButton(app) : button("Run", () => runBoth(app), { title });
}

/** @param {App} app */
export function mountStrip(app) {
  const element = byId("controls");
  app.watch(
    () => [
      app.shown,
      app.wanted.color,
      app.view.pick,
      app.data,
      app.changes,
      app.report,
      accuracyOf(app),
    ],
    () =>
      refill(
        element,
        path(app),
        changeStepper(app),
        editTools(app),
        runTools(app),
        colourChoice(app),
      ),
  );
}
