// The view: its defaults, its form in the address, and what each request needs of it.

/** @type {View} */
export const DEFAULT_VIEW = {
  doc: null,
  other: null,
  edits: [],
  revision: 0,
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
  pick: null,
  also: [],
  trace: "",
  at: null,
};

/** @type {Partial<View>} */
export const NOTHING_PICKED = { pick: null, also: [], trace: "" };

/** @type {Partial<View>} */
export const NOTHING_OPENED = { start: "overview", open: [], shut: [], inside: "" };

export const MEASURES = { macs: "MACs", parameters: "Parameters", memory: "Activation memory" };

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
  const forms = new Map(Object.entries({ ...DEFAULT_VIEW, doc: 0, other: 0, pick: {}, at: [] }));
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
 * @param {Status} status
 */
export function subjectOf(view, status) {
  const { doc, other, edits, dims, body, grouping, hidden, color } = view;
  const revisions = [doc, other].map((each) => status.documents[each ?? -1]?.revision);
  if (edits.length) revisions[0] = view.revision;
  const costed = color === "macs" || color === "memory";
  return { doc, other, revisions, edits, dims, body, grouping, hidden, costed };
}

/**
 * Which sheet the server is to lay out.
 * @param {View} view
 */
export function layoutOf(view) {
  const { start, open, shut, inside, sideways, weights, attributes, names, ports, edges } = view;
  const captions = { weights, attributes, attribute_filter: view.filter, names, ports, edges };
  const color = Object.hasOwn(MEASURES, view.color) ? view.color : null;
  return { start, open, shut, inside, sideways, color, captions, reveal: [], within: [] };
}
