// The Graph tab: the canvas, tied to the page's state, with its controls around it.

import { button, byId, dress, fill, html, iconButton } from "../dom.js";
import { refill } from "../refill.js";
import { pickBox, toggleGroup, togglePicked } from "../state/actions.js";
import { problemOf } from "../state/sources.js";
import { NOTHING_PICKED } from "../state/view.js";
import { Canvas } from "./canvas.js";
import { NO_COLOURING, colouringOf, decorOf } from "./decor.js";
import { keyOf, legendOf } from "./legend.js";
import { Minimap } from "./minimap.js";
import { ARROWS, neighbour, panStep } from "./walking.js";

/** @import { App } from "../state/app.js" */

export const ZOOM_STEP = 1.3;
const CLOSE_UP = 0.7;

export class Stage {
  #colouring = NO_COLOURING;
  /** @type {Picked | null} What the pointer is on in the panel. */
  #hovered = null;
  /** Which graph is on the canvas, and in which direction. */
  #place = "";
  #zoom = button("", () => this.zoomBy(1 / this.canvas.camera.scale), { class: "quiet zoom" });

  /** @param {App} app */
  constructor(app) {
    this.app = app;
    /** @type {Canvas} */
    this.canvas = new Canvas({
      wheelZooms: () => app.settings.wheelZooms,
      moved: () => this.#followCamera(),
      rested: () => app.note({ at: this.canvas.camera.spot }),
    });
    this.minimap = new Minimap(this.canvas.camera);
    this.#mount();
    app.watch(
      () => [app.shown?.sheet, app.move],
      () => this.#show(),
    );
    app.watch(
      () => {
        const { pick, also, trace, color } = app.view;
        return [app.shown?.sheet, pick, also, trace, color, app.data, app.report, app.settings];
      },
      () => this.#colour(),
    );
  }

  /** @param {number} factor */
  zoomBy(factor) {
    this.canvas.camera.fly(this.canvas.camera.zoomed(factor));
  }

  fit() {
    this.canvas.camera.fly(this.canvas.camera.whole());
  }

  /** @param {Picked | null} hovered */
  hover(hovered) {
    if (hovered === this.#hovered) return;
    this.#hovered = hovered;
    this.redecorate();
  }

  /** The selected box or frame. */
  get picked() {
    const { item, value } = this.app.view.pick ?? {};
    const { byId: boxes, sheet } = this.canvas;
    if (!value) return boxes.get(item ?? "");
    return sheet?.boxes.find((box) => `${box.value}` === `${value}`) ?? boxes.get(value[0]);
  }

  /** What the colours mean. */
  get key() {
    const { sheet } = this.canvas;
    if (!sheet) return { swatches: [], heat: null };
    return keyOf(this.app, sheet, this.#colouring);
  }

  redecorate() {
    const { app, canvas } = this;
    if (!canvas.sheet) return;
    canvas.decorate(decorOf(app, canvas.sheet, this.#colouring, this.#hovered));
    this.minimap.element.hidden = !app.settings.minimap;
    this.minimap.draw(canvas.sheet, canvas.decor);
  }

  #mount() {
    const label = "The model's graph. Arrow keys move between nodes, and ? lists all keys.";
    dress(this.canvas.element, {
      role: "application",
      "aria-label": label,
      onclick: (event) => this.#click(event),
      ondblclick: (event) => this.#open(event),
      onkeydown: (event) => this.#walk(event),
    });
    // Arrow keys work from the start, before anything has the focus.
    document.body.addEventListener("keydown", (event) => {
      if (event.target !== document.body || !(event.key in ARROWS)) return;
      this.canvas.element.focus();
      this.#walk(event);
    });
    const zooming = html(
      "div",
      { class: "tools zooming" },
      iconButton("minus", "Zoom out", () => this.zoomBy(1 / ZOOM_STEP)),
      dress(this.#zoom, { title: "Actual size", "aria-label": "Actual size" }),
      iconButton("plus", "Zoom in", () => this.zoomBy(ZOOM_STEP)),
      iconButton("fit", "Fit", () => this.fit()),
    );
    fill(byId("sheet"), this.canvas.element, zooming, this.minimap.element);
  }

  #show() {
    const { app, canvas } = this;
    const { view, move, shown } = app;
    if (!shown) return;
    const { at } = view;
    const place = JSON.stringify([
      app.document,
      view.other === null,
      view.body,
      view.inside,
      view.sideways,
    ]);
    const isNew = shown.sheet !== canvas.sheet;
    this.#hovered = null;
    if (move.restore && at) canvas.show(shown.sheet, () => at);
    else if (move.home || (isNew && place !== this.#place))
      canvas.show(shown.sheet, () => canvas.home());
    else if (isNew) canvas.change(shown.sheet, move.anchor ?? view.pick?.item);
    // On a sheet that starts afresh, as after a turn, the selection comes into view.
    const picked = place !== this.#place && !(move.restore && at) ? this.picked : undefined;
    this.#place = place;
    const wanted = move.anchor === undefined && (canvas.byId.get(move.reveal ?? "") ?? picked);
    if (wanted) canvas.camera.approach(wanted.bounds, wanted.group ? undefined : CLOSE_UP);
  }

  async #colour() {
    const { app } = this;
    const { sheet } = this.canvas;
    const { view, data } = app;
    if (!sheet) return;
    this.redecorate(); // At once, since the rest may have to wait for the server.
    const colouring = await colouringOf(app, sheet).catch((error) => {
      const isStillWanted = sheet === this.canvas.sheet && !app.isBusy;
      if (isStillWanted) app.update({ failure: { problem: problemOf(error), view: app.view } });
      return NO_COLOURING;
    });
    const isCurrent = (/** @type {keyof View} */ key) => view[key] === app.view[key];
    if (sheet !== this.canvas.sheet || data !== app.data) return;
    if (!isCurrent("pick") || !isCurrent("trace") || !isCurrent("color")) return;
    if (colouring !== this.#colouring) {
      this.#colouring = colouring;
      this.redecorate();
    }
    refill(byId("legend"), legendOf(this.key));
  }

  #followCamera() {
    const { scale } = this.canvas.camera;
    const text = `${scale < 0.01 ? "<1" : Math.round(scale * 100)}%`;
    if (this.#zoom.textContent !== text) this.#zoom.textContent = text;
    this.minimap.follow();
  }

  /** @param {MouseEvent} event */
  #click(event) {
    const { app } = this;
    const { box, edge, frame } = this.canvas.hit(event);
    const found = box ?? frame;
    if (event.detail > 1) return;
    if (edge) app.go({ ...NOTHING_PICKED, pick: { value: edge.value } });
    else if (!found) app.go(NOTHING_PICKED);
    else if (event.shiftKey || event.ctrlKey || event.metaKey) togglePicked(app, found.id);
    else pickBox(app, found);
  }

  /** @param {MouseEvent} event */
  #open(event) {
    const { box, frame } = this.canvas.hit(event);
    const found = box ?? frame;
    if (found?.group) toggleGroup(this.app, found.id);
  }

  /** @param {KeyboardEvent} event */
  #walk(event) {
    const { sheet, camera } = this.canvas;
    // Alt alone with an arrow goes back or forward, and Shift alone zooms.
    if (!sheet || !(event.key in ARROWS) || event.shiftKey !== event.altKey || event.metaKey)
      return;
    event.preventDefault();
    if (event.altKey) return camera.pan(...panStep(event.key));
    const box = neighbour(sheet, this.picked, event.key, camera.region());
    if (!box) return;
    if (event.ctrlKey) togglePicked(this.app, box.id);
    else pickBox(this.app, box, { replace: true });
    camera.approach(box.bounds);
    fill(byId("spoken"), [box.title, ...(box.lines ?? [])].join(", "));
  }
}
