// The whole sheet in small, with the part that is on the screen. Dragging in it moves there.

import { html } from "../dom.js";
import { clamp } from "./camera.js";
import { pointIn } from "./gestures.js";

/** @import { Camera } from "./camera.js" */

const [LARGEST, SMALLEST] = [168, 56];

export class Minimap {
  #map = html("canvas");
  #window = html("div");
  element = html("div", { class: "minimap", "aria-hidden": true }, this.#map, this.#window);
  /** Pixels for each unit of the sheet, across and down. A very long sheet is stretched. */
  #scales = [1, 1];

  /** @param {Camera} camera */
  constructor(camera) {
    this.camera = camera;
    const steer = (/** @type {PointerEvent} */ event) => {
      if (!event.buttons) return;
      this.element.setPointerCapture(event.pointerId);
      const [x, y] = pointIn(this.#map, event).map((at, axis) => at / this.#scales[axis]);
      camera.jump([x, y, camera.scale]);
    };
    this.element.addEventListener("pointerdown", steer);
    this.element.addEventListener("pointermove", steer);
  }

  /**
   * @param {Sheet} sheet
   * @param {Decor} decor
   */
  draw(sheet, decor) {
    const extent = [sheet.width, sheet.height];
    const sizes = extent.map((size) => Math.max((size * LARGEST) / Math.max(...extent), SMALLEST));
    this.#scales = sizes.map((size, axis) => size / extent[axis]);
    [this.#map.width, this.#map.height] = sizes.map((size) => size * devicePixelRatio);
    Object.assign(this.#map.style, { width: `${sizes[0]}px`, height: `${sizes[1]}px` });
    const context = /** @type {CanvasRenderingContext2D} */ (this.#map.getContext("2d"));
    const style = getComputedStyle(document.documentElement);
    const [across, down] = this.#scales.map((scale) => scale * devicePixelRatio);
    const paint = (/** @type {string} */ colour, /** @type {Box[]} */ boxes, least = 1) => {
      context.fillStyle = style.getPropertyValue(`--${colour}`);
      for (const { bounds } of boxes) {
        const [width, height] = [bounds[2] * across, bounds[3] * down].map((x) =>
          Math.max(x, least),
        );
        context.fillRect(bounds[0] * across, bounds[1] * down, width, height);
      }
    };
    paint("group", sheet.frames);
    const looks = Map.groupBy(sheet.boxes, (box) => {
      const classes = `${decor.box(box)} ${box.change}`;
      return /picked|error|warning|added|removed|changed/.exec(classes)?.[0] ?? "edge";
    });
    paint("edge", looks.get("edge") ?? []);
    looks.delete("edge");
    for (const [look, boxes] of looks) paint(look === "picked" ? "accent" : look, boxes, 4);
    this.follow();
  }

  follow() {
    const [seen, { extent }] = [this.camera.region(), this.camera];
    const [[left, right], [top, bottom]] = [0, 1].map((at) =>
      [seen[at], seen[at] + seen[at + 2]].map((x) => clamp(x, 0, extent[at]) * this.#scales[at]),
    );
    this.element.classList.toggle("whole", this.camera.seesWhole);
    Object.assign(this.#window.style, {
      transform: `translate(${left}px, ${top}px)`,
      width: `${Math.max(right - left, 4)}px`,
      height: `${Math.max(bottom - top, 4)}px`,
    });
  }
}
