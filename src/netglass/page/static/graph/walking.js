// Where an arrow key leads.

import { centreOf, overlap } from "./camera.js";

/** @type {Record<string, [axis: number, sign: number]>} */
export const ARROWS = {
  ArrowLeft: [0, -1],
  ArrowRight: [0, 1],
  ArrowUp: [1, -1],
  ArrowDown: [1, 1],
};

const PAN_PIXELS = 120;

/**
 * @param {string} key
 * @returns {[right: number, down: number]}
 */
export function panStep(key) {
  const [axis, sign] = ARROWS[key];
  return axis ? [0, sign * PAN_PIXELS] : [sign * PAN_PIXELS, 0];
}

/**
 * @template T
 * @param {T[]} items
 * @param {(item: T) => number} cost
 * @returns {T | undefined}
 */
const cheapest = (items, cost) => items.reduce((a, b) => (cost(b) < cost(a) ? b : a), items[0]);

/**
 * With the flow it follows an edge, and across it goes to the nearest box on that side.
 * @param {Sheet} sheet
 * @param {Box | undefined} from
 * @param {string} key
 * @param {Bounds} region What is on the screen, for a start.
 */
export function neighbour(sheet, from, key, region) {
  const [axis, sign] = ARROWS[key];
  const along = sheet.sideways ? 0 : 1;
  if (!from || sheet.frames.includes(from)) {
    const area = from?.bounds ?? region;
    const within = sheet.boxes.filter((box) => overlap(box.bounds, area));
    const order = from && axis === along ? sign : 1;
    return cheapest(within.length ? within : sheet.boxes, (box) => order * box.bounds[along]);
  }
  const offset = (/** @type {Box} */ box, /** @type {number} */ at) =>
    centreOf(box.bounds)[at] - centreOf(from.bounds)[at];
  const distance = (/** @type {Box} */ box) =>
    Math.abs(offset(box, axis)) + 3 * Math.abs(offset(box, 1 - axis));
  if (axis !== along) {
    return cheapest(
      sheet.boxes.filter((box) => sign * offset(box, axis) > 1),
      distance,
    );
  }
  const pairs = [...sheet.edges.map((edge) => [edge.source, edge.target]), ...sheet.stubs];
  const [near, far] = sign > 0 ? [0, 1] : [1, 0];
  const linked = new Set(pairs.filter((pair) => pair[near] === from.id).map((pair) => pair[far]));
  // The nearest along the flow, so that a skip connection passes nothing by.
  const gap = (/** @type {Box} */ box) => Math.abs(offset(box, axis)) + distance(box) / 100;
  return cheapest(
    sheet.boxes.filter((box) => linked.has(box.id)),
    gap,
  );
}
