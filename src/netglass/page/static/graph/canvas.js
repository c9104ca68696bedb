// A sheet that pans and zooms. The picture is larger than the screen, and the browser slides it
// without painting; it is drawn again when the camera nears its edge or comes to rest.

import { html } from "../dom.js";
import { Camera, SMOOTH_MS, centreOf, clamp, isCalm, overlap } from "./camera.js";
import { followGestures, pointIn } from "./gestures.js";
import { NO_DECOR, Picture } from "./picture.js";

const OVERDRAW = 2;
const REST_MS = 120;
const EDGE = 48;

export class Canvas {
  /** @type {Sheet | null} */
  sheet = null;
  decor = NO_DECOR;
  picture = new Picture();
  camera = new Camera(() => this.#follow());
  element = html("div", { class: "canvas", tabindex: 0 }, this.picture.element);
  /** @type {Map<string, Box>} The boxes and the frames. */
  byId = new Map();
  /** @type {{region: Bounds, scale: number} | null} */
  #drawn = null;
  #resting = 0;
  #size = "";

  /** @param {{wheelZooms: () => boolean, moved?: () => void, rested?: () => void}} listener */
  constructor(listener) {
    this.listener = listener;
    followGestures(this.element, this.camera, listener.wheelZooms);
    new ResizeObserver(() => this.#resize()).observe(this.element);
  }

  /** A sheet that could be seen whole stays so. Of another, the top stays on the screen. */
  #resize() {
    const { camera } = this;
    const [wasWhole, height] = [camera.seesWhole, camera.height];
    if (!this.measure() || !this.sheet) return;
    if (!wasWhole) camera.pan(0, (camera.height - height) / 2);
    else if (!camera.seesWhole) camera.jump(camera.whole());
    this.draw();
  }

  /** Whether the element has a size, and another than before. */
  measure() {
    const { clientWidth: width, clientHeight: height } = this.element;
    if (!width || !height || this.#size === `${width} ${height}`) return false;
    this.#size = `${width} ${height}`;
    Object.assign(this.camera, { width, height });
    return true;
  }

  /**
   * @param {Sheet} sheet
   * @param {() => Spot} spot Asked once the camera knows the sheet's size.
   */
  show(sheet, spot) {
    this.sheet = sheet;
    this.byId = new Map([...sheet.frames, ...sheet.boxes].map((box) => [box.id, box]));
    this.camera.extent = [sheet.width, sheet.height];
    this.#drawn = null;
    this.measure();
    this.camera.jump(spot());
  }

  /** @returns {Spot} */
  home() {
    const { boxes = [], sideways = false } = this.sheet ?? {};
    const along = (/** @type {Box} */ box) => box.bounds[sideways ? 0 : 1];
    const first = boxes.reduce((a, b) => (along(b) < along(a) ? b : a), boxes[0]);
    return first ? this.camera.home(first.bounds, sideways) : this.camera.whole();
  }

  /**
   * Show another sheet of the same model, with one box staying put and the others gliding.
   * @param {Sheet} sheet
   * @param {string | undefined} wanted The box to hold. By default the one nearest the centre.
   */
  change(sheet, wanted) {
    const { byId: before, camera } = this;
    const { x, y, scale } = camera;
    const after = new Map([...sheet.frames, ...sheet.boxes].map((box) => [box.id, box]));
    const offCentre = (/** @type {Box} */ { bounds }) =>
      Math.hypot(centreOf(bounds)[0] - x, centreOf(bounds)[1] - y);
    const region = camera.region();
    const kept = [...before.values()].filter((b) => after.has(b.id) && overlap(b.bounds, region));
    const held =
      kept.find((b) => b.id === wanted) ?? kept.sort((a, b) => offCentre(a) - offCentre(b))[0];
    const [from, to] = [held?.bounds, after.get(held?.id)?.bounds];
    if (!from || !to) return this.show(sheet, () => this.home());
    // It is held where the flow enters it. A frame's entry may be off the screen, but not a box's.
    const entry = (/** @type {Bounds} */ bounds, /** @type {number} */ at) =>
      at === (sheet.sideways ? 0 : 1) ? bounds[at] : centreOf(bounds)[at];
    const onScreen = (/** @type {number} */ at) =>
      clamp(entry(from, at), region[at] + EDGE / scale, region[at] + region[at + 2] - EDGE / scale);
    const shrinks = to[2] * to[3] < from[2] * from[3];
    const [right, down] = [0, 1].map(
      (at) => entry(to, at) - (shrinks ? onScreen(at) : entry(from, at)),
    );
    this.show(sheet, () => [x + right, y + down, scale]);
    if (!isCalm()) this.#glide(before, camera.x - x, camera.y - y);
  }

  /** @param {Decor} decor */
  decorate(decor) {
    this.decor = decor;
    this.draw();
  }

  /**
   * What is under the pointer: a box, else an edge, else the innermost frame.
   * @param {MouseEvent} event
   * @returns {{box?: Box, edge?: Edge, frame?: Box}}
   */
  hit(event) {
    const [x, y] = this.camera.toSheet(...pointIn(this.element, event));
    const reach = 2 / this.camera.scale;
    const isHit = (/** @type {Box} */ { bounds }) =>
      overlap(bounds, [x - reach, y - reach, 2 * reach, 2 * reach]);
    const box = this.sheet?.boxes.find(isHit);
    if (box) return { box };
    const target = /** @type {Node} */ (event.target);
    const edge = [...this.picture.edges.drawn].find(([, drawn]) => drawn.contains(target))?.[0];
    return edge ? { edge } : { frame: this.sheet?.frames.findLast(isHit) };
  }

  draw() {
    if (!this.sheet) return;
    this.#drawn = { region: this.camera.region(OVERDRAW), scale: this.camera.scale };
    this.picture.draw(this.sheet, this.decor, this.#drawn.region, this.#drawn.scale);
    this.#slide(this.#drawn);
  }

  #follow() {
    if (this.#drawn && this.#covers(this.#drawn)) this.#slide(this.#drawn);
    else this.draw();
    clearTimeout(this.#resting);
    this.#resting = setTimeout(() => {
      if (this.#drawn?.scale !== this.camera.scale) this.draw();
      this.listener.rested?.();
    }, REST_MS);
  }

  /** @param {{region: Bounds, scale: number}} drawn */
  #covers({ region, scale }) {
    const { extent } = this.camera;
    const seen = this.camera.region();
    const holds = (/** @type {number} */ at) =>
      region[at] <= Math.max(seen[at], 0) &&
      region[at] + region[at + 2] >= Math.min(seen[at] + seen[at + 2], extent[at]);
    return holds(0) && holds(1) && Math.abs(Math.log2(this.camera.scale / scale)) < 1;
  }

  /** @param {{region: Bounds, scale: number}} drawn */
  #slide({ region, scale }) {
    const seen = this.camera.region();
    // Whole pixels keep the text sharp.
    const [x, y] = [0, 1].map((at) => Math.round((region[at] - seen[at]) * this.camera.scale));
    const zoom = this.camera.scale / scale;
    this.picture.element.style.transform = `translate(${x}px, ${y}px) scale(${zoom})`;
    this.listener.moved?.();
  }

  /**
   * @param {Map<string, Box>} before
   * @param {number} right How far the camera moved, in units of the sheet.
   * @param {number} down
   */
  #glide(before, right, down) {
    const timing = { duration: SMOOTH_MS, easing: "ease-out" };
    const { frames, edges, labels, boxes } = this.picture;
    for (const { element } of [frames, edges, labels]) element.animate({ opacity: [0, 1] }, timing);
    for (const [{ id, bounds }, element] of boxes.drawn) {
      const old = before.get(id)?.bounds;
      const shift = old && `${old[0] + right - bounds[0]}px ${old[1] + down - bounds[1]}px`;
      element.animate(shift ? { translate: [shift, "0 0"] } : { opacity: [0, 1] }, timing);
    }
  }
}
