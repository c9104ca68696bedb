// The view: its defaults, its form in the address, and what each request needs of it.

import { COSTS, MEASURES } from "../generated/shared.js";
import {
  isCount,
  isRecord,
  isText,
  listOf,
  oneOf,
  overlaid,
  recordOf,
  someOf,
  tupleOf,
} from "./forms.js";

/** @import { Form } from "./forms.js" */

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

const isTexts = listOf(isText);
const TENSOR_IDS = [
  tupleOf(oneOf("named"), isText),
  tupleOf(oneOf("input"), isText, isCount),
  tupleOf(oneOf("attribute"), isText, isCount, isCount),
];

/** @type {Record<string, Form>} Of the fields whose default doesn't tell it. */
const FORMS = {
  model: isCount,
  other: isCount,
  dims: recordOf(isCount),
  hidden: isTexts,
  open: isTexts,
  shut: isTexts,
  also: isTexts,
  controls: recordOf(isRecord),
  at: tupleOf(Number.isFinite, Number.isFinite, Number.isFinite),
  pick: someOf({
    item: isText,
    value: tupleOf(isText, isText),
    tensor: (id) => TENSOR_IDS.some((form) => form(id)),
    operator: tupleOf(isText, isText, isCount),
  }),
};

/**
 * An address may have been cut short or typed in, so what has the wrong form is passed over.
 * @param {string} hash
 * @returns {View}
 */
export function fromHash(hash) {
  const pairs = [...new URLSearchParams(hash.slice(1))].flatMap(([key, text]) => {
    try {
      return [[key, JSON.parse(text)]];
    } catch {
      return [];
    }
  });
  return overlaid(DEFAULT_VIEW, Object.fromEntries(pairs), FORMS);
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
