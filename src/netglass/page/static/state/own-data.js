// The user's own notes on a model: figures for nodes, overlays of edges, and colouring rules.

import { ProblemError } from "./sources.js";

/** @typedef {{query: string, color: number}} Rule */

export const TIME = "time (µs)";

/** @param {unknown} value */
const pairsOf = (value) => (value && typeof value === "object" ? Object.entries(value) : []);

export class OwnData {
  /** @type {Row[]} */
  metadata = [];
  /** @type {Map<string, Map<string, unknown>>} By the node's id, then by key. */
  nodes = new Map();
  /** @type {Map<string, string[]>} The names of values, by the overlay's name. */
  overlays = new Map();
  /** @type {Rule[]} */
  rules = [];
  /** @type {VersionId | null} The model on which the nodes' data was loaded. */
  model = null;
  /** @type {string[]} The ids in `nodes` that are only places in that model. */
  unnamed = [];

  /** @param {any} stored What `toJSON` gave. */
  static restored({ model = null, unnamed = [], ...content }) {
    return new OwnData().with({ ...partsOf(content), model, unnamed });
  }

  toJSON() {
    const nodes = [...this.nodes].map(([id, held]) => [id, Object.fromEntries(held)]);
    const [metadata, overlays] = [this.metadata, this.overlays].map(Object.fromEntries);
    return { ...this, metadata, overlays, nodes: Object.fromEntries(nodes) };
  }

  /**
   * The nodes' data that holds for a model: in another version, a place is another node.
   * @param {VersionId | null} model
   */
  nodesOf(model) {
    if (model === this.model || !this.unnamed.length) return this.nodes;
    const nodes = new Map(this.nodes);
    for (const id of this.unnamed) nodes.delete(id);
    return nodes;
  }

  /** The keys that nodes have, with those of numbers apart. */
  get keys() {
    const pairs = [...this.nodes.values()].flatMap((each) => [...each]);
    const distinct = (/** @type {typeof pairs} */ some) => [...new Set(some.map(([key]) => key))];
    return { all: distinct(pairs), numeric: distinct(pairs.filter(([, x]) => Number.isFinite(x))) };
  }

  /** @param {Partial<OwnData>} changes */
  with(changes) {
    return Object.assign(new OwnData(), this, changes);
  }

  /**
   * With the parts that a file has in place of the old ones.
   * @param {any} content
   */
  merged(content) {
    if (!isOwnData(content)) {
      const help = "give an onnxruntime profile, or JSON with nodes, overlays, rules or metadata";
      throw new ProblemError({ message: "that file holds no data for nodes", help });
    }
    return this.with(Array.isArray(content) ? { nodes: kernelTimes(content) } : partsOf(content));
  }
}

/** @param {any} content */
function partsOf({ metadata, nodes, overlays, rules }) {
  /** @type {Partial<OwnData>} */
  const parts = {};
  if (metadata) parts.metadata = pairsOf(metadata).map(([key, text]) => [key, String(text)]);
  if (nodes) parts.nodes = new Map(pairsOf(nodes).map(([id, held]) => [id, figuresOf(held)]));
  if (overlays) parts.overlays = new Map(pairsOf(overlays).map(([key, x]) => [key, [x].flat()]));
  if (Array.isArray(rules)) {
    parts.rules = rules.map((rule) => ({ query: String(rule?.query), color: rule?.color | 0 }));
  }
  return parts;
}

/**
 * As opposed to a model in ONNX's JSON form.
 * @param {any} content
 */
export function isOwnData(content) {
  if (Array.isArray(content)) return content.some((event) => event?.cat === "Node");
  return (
    !content?.graph && ["metadata", "nodes", "overlays", "rules"].some((key) => content?.[key])
  );
}

/** @param {unknown} held A bare number or text, or several by key. */
function figuresOf(held) {
  return new Map(typeof held === "object" ? pairsOf(held) : [["value", held]]);
}

/**
 * The mean time of each kernel in one run, for an exported page: only a server can trace them.
 * @param {{name?: string, dur?: number}[]} events
 */
function kernelTimes(events) {
  const runs = events.filter((event) => event?.name === "model_run").length || 1;
  const turns = events.filter((event) => String(event?.name).endsWith("_kernel_time"));
  const byNode = Map.groupBy(turns, ({ name }) => String(name).replace(/_kernel_time$/, ""));
  return new Map(
    [...byNode].map(([id, each]) => {
      const total = each.reduce((sum, { dur }) => sum + Number(dur), 0);
      return [id, figuresOf({ [TIME]: total / runs })];
    }),
  );
}
