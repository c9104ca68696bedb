// Which part of a sheet is on the screen.

import { METRICS } from "../generated/shared.js";

export const SMOOTH_MS = 150;

const SMALLEST_READABLE = 0.5;
/** The first view is never smaller, so that text of 11 px has 9 at least. */
const [SMALLEST_AT_FIRST, USUAL_AT_FIRST] = [0.82, 0.92];
const LARGEST_SCALE = 4;
const MARGIN = 32;

export const isCalm = () => matchMedia("(prefers-reduced-motion: reduce)").matches;

/**
 * @param {number} number
 * @param {number} least
 * @param {number} most
 */
export const clamp = (number, least, most) => Math.max(least, Math.min(most, number));

/**
 * @param {Bounds} bounds
 * @returns {[number, number]}
 */
export const centreOf = ([x, y, width, height]) => [x + width / 2, y + height / 2];

/**
 * @param {Bounds} a
 * @param {Bounds} b
 */
export const overlap = (a, b) =>
  a[0] <= b[0] + b[2] && b[0] <= a[0] + a[2] && a[1] <= b[1] + b[3] && b[1] <= a[1] + a[3];

export class Camera {
  /** The point of the sheet that is at the centre. */
  x = 0;
  y = 0;
  scale = 1;
  /** The size of the screen, then of the sheet. */
  width = 1;
  height = 1;
  extent = [1, 1];
  #flight = 0;

  /** @param {() => void} moved */
  constructor(moved) {
    this.moved = moved;
  }

  /** @returns {Spot} */
  get spot() {
    return [Math.round(this.x), Math.round(this.y), Number(this.scale.toPrecision(3))];
  }

  /** The scale at which the whole sheet shows. */
  get fitting() {
    return Math.min(this.width / this.extent[0], this.height / this.extent[1]);
  }

  /** Whether all of the sheet is on the screen, but for its margin. */
  get seesWhole() {
    const seen = this.region();
    const { margin } = METRICS;
    return [0, 1].every(
      (at) => seen[at] <= margin && seen[at] + seen[at + 2] >= this.extent[at] - margin,
    );
  }

  /**
   * The part of the sheet on a screen `times` as wide and high.
   * @returns {Bounds}
   */
  region(times = 1) {
    const [width, height] = [(times * this.width) / this.scale, (times * this.height) / this.scale];
    return [this.x - width / 2, this.y - height / 2, width, height];
  }

  /**
   * @param {number} left
   * @param {number} top
   * @returns {[number, number]} The point of the sheet under one of the screen.
   */
  toSheet(left, top) {
    const [x, y] = this.region();
    return [x + left / this.scale, y + top / this.scale];
  }

  /**
   * Some of the sheet always stays on the screen.
   * @param {Spot} spot
   */
  jump([x, y, scale]) {
    cancelAnimationFrame(this.#flight);
    this.scale = this.#allowed(scale);
    const slack = (/** @type {number} */ size) => Math.max(size / 2 - MARGIN, 0) / this.scale;
    this.x = clamp(x, -slack(this.width), this.extent[0] + slack(this.width));
    this.y = clamp(y, -slack(this.height), this.extent[1] + slack(this.height));
    this.moved();
  }

  /** @param {Spot} spot */
  fly(spot) {
    if (isCalm()) return this.jump(spot);
    const [from, start] = [[this.x, this.y, this.scale], performance.now()];
    const step = () => {
      const eased = 1 - (1 - Math.min((performance.now() - start) / SMOOTH_MS, 1)) ** 2;
      this.jump(/** @type {Spot} */ (spot.map((to, at) => from[at] + (to - from[at]) * eased)));
      if (eased < 1) this.#flight = requestAnimationFrame(step);
    };
    step();
  }

  /**
   * By pixels of the screen.
   * @param {number} right
   * @param {number} down
   */
  pan(right, down) {
    this.jump([this.x + right / this.scale, this.y + down / this.scale, this.scale]);
  }

  /**
   * The spot that is `factor` times nearer, with one point of the screen staying put.
   * @param {number} factor
   * @returns {Spot}
   */
  zoomed(factor, left = this.width / 2, top = this.height / 2) {
    const [[x, y], scale] = [this.toSheet(left, top), this.#allowed(this.scale * factor)];
    return [x - (left - this.width / 2) / scale, y - (top - this.height / 2) / scale, scale];
  }

  /** @returns {Spot} */
  whole() {
    return [this.extent[0] / 2, this.extent[1] / 2, Math.min(this.fitting, 1.1)];
  }

  /**
   * The whole sheet if that can be read, and else its start.
   * @param {Bounds} first The box that the flow starts from.
   * @param {boolean} sideways
   * @returns {Spot}
   */
  home(first, sideways) {
    if (this.fitting >= SMALLEST_AT_FIRST) return this.whole();
    const [across, along] = sideways ? [1, 0] : [0, 1];
    const screen = [this.width, this.height];
    const scale = clamp(screen[across] / this.extent[across], SMALLEST_AT_FIRST, USUAL_AT_FIRST);
    const [half, size] = [screen[across] / scale / 2, this.extent[across]];
    /** @type {Spot} */
    const spot = [0, 0, scale];
    spot[across] = size <= 2 * half ? size / 2 : clamp(centreOf(first)[across], half, size - half);
    spot[along] = screen[along] / scale / 2;
    return spot;
  }

  /**
   * Move so that a box can be read, unless it can already. Of a large one, its start counts.
   * @param {Bounds} bounds
   * @param {number} [readable] The least scale that will do.
   */
  approach([x, y, width, height], readable = SMALLEST_READABLE) {
    // The rim of the screen doesn't count, as controls float there. A sheet that fits has no rim.
    const [left, top, across, down] = this.region(this.scale <= this.fitting + 0.01 ? 1 : 0.7);
    const [seenWidth, seenHeight] = [Math.min(width, across / 2), Math.min(height, down / 2)];
    const isSeen =
      x >= left && y >= top && x + seenWidth <= left + across && y + seenHeight <= top + down;
    const isReadable = this.scale >= readable;
    if (isSeen && isReadable) return;
    const scale = isReadable ? this.scale : 0.9;
    const part = (/** @type {number} */ size, /** @type {number} */ room) =>
      Math.min(size, room / scale - 2 * MARGIN) / 2;
    this.fly([x + part(width, this.width), y + part(height, this.height), scale]);
  }

  /** @param {number} scale */
  #allowed(scale) {
    return clamp(scale, Math.min(this.fitting * 0.8, 0.2), LARGEST_SCALE);
  }
}
