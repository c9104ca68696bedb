// The view: its defaults, its form in the address, and what each request needs of it.

import { COSTS, MEASURES } from "../generated/shared.js";

/** @type {View} */
export const DEFAULT_VIEW = {
  model: null,
  other: null,
  reversed: false,
  dims: {},
  body: "graph",
  grouping: "auto",
  hidden: [],
  start: "overview",
  open: [],
  shut: [],
  inside: "",
  color: "",
  sideways: false,
  weights: true,
  attributes: true,
  filter: "",
  names: false,
  ports: false,
  edges: "shapes",
  tab: "graph",
  target: "",
  scan: false,
  controls: {},
  pick: null,
  also: [],
  trace: "",
  at: null,
};

/** @type {Partial<View>} */
export const NOTHING_PICKED = { pick: null, also: [], trace: "" };

/** @type {Partial<View>} */
export const NOTHING_OPENED = { start: "overview", open: [], shut: [], inside: "" };

/**
 * The choices that carry over to another model, and to the next visit.
 * @param {View} view
 */
export function choicesOf({ sideways, weights, attributes, names, ports, edges }) {
  return { sideways, weights, attributes, names, ports, edges };
}

/** @param {View} view */
export function toHash(view) {
  const defaults = new Map(Object.entries(DEFAULT_VIEW));
  const pairs = Object.entries(view)
    .map(([key, value]) => [key, JSON.stringify(value)])
    .filter(([key, text]) => text !== JSON.stringify(defaults.get(key)));
  return `#${new URLSearchParams(pairs)}`;
}

/**
 * What doesn't have the form of its default is passed over.
 * @param {string} hash
 * @returns {View}
 */
export function fromHash(hash) {
  const given = new URLSearchParams(hash.slice(1));
  const kindOf = (/** @type {unknown} */ value) => Object.prototype.toString.call(value);
  const forms = new Map(Object.entries({ ...DEFAULT_VIEW, model: 0, other: 0, pick: {}, at: [] }));
  const pairs = [...forms].flatMap(([key, form]) => {
    try {
      const value = JSON.parse(given.get(key) ?? "");
      return kindOf(value) === kindOf(form) ? [[key, value]] : [];
    } catch {
      return [];
    }
  });
  /** @type {View} */
  const view = { ...DEFAULT_VIEW, ...Object.fromEntries(pairs) };
  const isSpot = view.at?.length === 3 && view.at.every(Number.isFinite);
  return isSpot ? view : { ...view, at: null };
}

/**
 * Which model the server is to study, and how.
 * @param {View} view
 * @returns {Subject}
 */
export function subjectOf({ model, other, reversed, dims, body, grouping, hidden, color }) {
  const models = (reversed ? [other, model] : [model, other]).filter((id) => id !== null);
  return { models, dims, body, grouping, hidden, costed: COSTS.includes(color) };
}

/**
 * Which sheet the server is to lay out.
 * @param {View} view
 * @returns {Layout}
 */
export function layoutOf(view) {
  const { start, open, shut, inside, sideways, weights, attributes, names, ports, edges } = view;
  const captions = { weights, attributes, attribute_filter: view.filter, names, ports, edges };
  const color = Object.hasOwn(MEASURES, view.color) ? view.color : null;
  return { start, open, shut, inside, sideways, color, captions };
}
