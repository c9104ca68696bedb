// The side panel: the model's overview, until something is selected.

import { byId, dress, fill, html, iconButton } from "../dom.js";
import { clamp } from "../graph/camera.js";
import { refill } from "../refill.js";
import { problemOf } from "../state/sources.js";
import { NOTHING_PICKED } from "../state/view.js";
import { itemPanel, selectionPanel, valuePanel } from "./item.js";
import { modelPanel } from "./model.js";
import { operatorPanel } from "./operator.js";
import { problemNote } from "./parts.js";
import { tensorPanel } from "./tensor.js";

/** @import { Context } from "./parts.js" */

const NARROWEST = 260;

/**
 * @param {Context} context
 * @param {Overview} overview
 */
async function contentOf(context, overview) {
  const { pick, also } = context.app.view;
  if (pick?.operator) return operatorPanel(context, pick.operator);
  if (pick?.tensor) return tensorPanel(context, pick.tensor);
  if (pick?.value) return valuePanel(context, pick.value);
  if (pick?.item === undefined) return modelPanel(context, overview);
  return also.length ? selectionPanel(context) : itemPanel(context, pick.item);
}

/** @param {Context} context */
export function mountPanel(context) {
  const { app } = context;
  const panel = byId("panel");
  let [latest, shownPick] = [0, ""];
  const render = async () => {
    const [ticket, { pick }] = [++latest, app.view];
    if (!app.shown) return fill(panel);
    panel.ariaBusy = "true";
    const content = await contentOf(context, app.shown.overview).catch((error) =>
      problemNote(problemOf(error)),
    );
    if (ticket !== latest) return;
    const back = iconButton("back", "Back", () => app.trail.back());
    const close = iconButton("close", "Show the model's overview", () => app.go(NOTHING_PICKED));
    const isDeep = pick && pick.item === undefined && app.trail.canGoBack;
    refill(panel, pick && html("nav", { "aria-label": "Panel" }, isDeep && back, close), content);
    if (shownPick !== (shownPick = JSON.stringify(pick))) panel.scrollTop = 0;
    panel.ariaBusy = null;
  };
  app.watch(() => {
    const { pick, also, trace } = app.view;
    const isOfItem = pick?.item !== undefined;
    const surroundings = isOfItem ? [app.shown?.sheet, app.report] : [0, 0];
    return [
      app.shown?.subject,
      !pick && app.wanted.dims,
      pick,
      also.join(),
      trace,
      app.data,
      ...surroundings,
    ];
  }, render);
  mountDivider(app);
}

/** @param {Context["app"]} app */
function mountDivider(app) {
  const divider = byId("divider");
  const resize = (/** @type {number} */ width) =>
    app.configure({ panelWidth: Math.round(clamp(width, NARROWEST, innerWidth * 0.7)) });
  dress(divider, {
    onpointerdown: (event) => divider.setPointerCapture(event.pointerId),
    onpointermove: (event) =>
      divider.hasPointerCapture(event.pointerId) && resize(innerWidth - event.clientX),
    onkeydown: (event) => {
      const step = new Map(Object.entries({ ArrowLeft: 24, ArrowRight: -24 })).get(event.key);
      if (step) resize(app.settings.panelWidth + step);
    },
  });
  app.watch(
    () => [app.settings.panelWidth],
    () => {
      byId("panel").style.width = `${app.settings.panelWidth}px`;
      dress(divider, { "aria-valuenow": app.settings.panelWidth, "aria-valuemax": innerWidth });
    },
  );
}
