// Every node, group and value of the model, drawn or not.

/** @typedef {{kind: "node" | "value" | "weight", name: string, note: string, fields: Row[], pick: Picked}} Entry */

/** @type {WeakMap<Weight[], Entry[]>} */
const weightEntries = new WeakMap();

/**
 * In the same order.
 * @param {Weight[]} weights
 */
export function entriesOf(weights) {
  /** @returns {Entry} */
  const entry = (/** @type {Weight} */ { name, type, role, node, layer, consumers }) => ({
    kind: "weight",
    name,
    note: layer ? `${layer} · ${type}` : type,
    fields: [
      ["type", type],
      ["layer", layer],
      ["layer", layer.replaceAll("/", ".")],
      ["op", role],
      ["name", node],
    ],
    pick: { tensor: ["named", name], item: consumers[0]?.id },
  });
  const entries = weightEntries.get(weights) ?? weights.map(entry);
  weightEntries.set(weights, entries);
  return entries;
}

export class ModelIndex {
  /** @type {Entry[] | null} */
  #entries = null;

  /** @param {Index} data */
  constructor({ items, flows, unnamed }) {
    this.items = items;
    this.flows = flows;
    this.numbers = new Map(items.map(([id], number) => [id, number]));
    /** The ids that are only places, and so mean another node in another version. */
    this.unnamed = new Set(unnamed.map((number) => items[number][0]));
  }

  /** What a search looks through. */
  get entries() {
    return (this.#entries ??= [...this.#nodeEntries(), ...this.#valueEntries()]);
  }

  /**
   * The operators and pills that some items are or hold.
   * @param {string[]} ids
   */
  leaves(ids) {
    const within = new Set(ids.map((id) => this.numbers.get(id)));
    const groups = new Set(this.items.map((item) => item[3]));
    return this.items.flatMap(([, , , parent], number) => {
      if (within.has(parent)) within.add(number); // A parent comes before its children.
      return within.has(number) && !groups.has(number) ? [number] : [];
    });
  }

  /**
   * The ids of the leaves that read a value.
   * @param {ValueId} value
   */
  consumers([producer, name]) {
    const flows = this.flows.filter(
      (flow) => flow[0] === this.numbers.get(producer) && flow[2] === name,
    );
    return flows.map(([, target]) => this.items[target][0]);
  }

  /**
   * The leaves that feed some items, or that they feed, at any distance.
   * @param {string[]} ids
   * @param {string} way `up` or `down`.
   */
  reach(ids, way) {
    /** @type {number[][]} */
    const next = this.items.map(() => []);
    for (const [source, target] of this.flows) {
      if (way === "up") next[target].push(source);
      else next[source].push(target);
    }
    const reached = new Set(this.leaves(ids));
    for (const number of reached) next[number].forEach((each) => reached.add(each));
    return reached;
  }

  /**
   * Add up figures of leaves, for each of them and each group around them.
   * @param {Iterable<[number: number, figure: number]>} figures
   * @returns {Map<string, number>} By id.
   */
  totals(figures) {
    const totals = new Map();
    for (const [leaf, figure] of figures) {
      for (let number = leaf; number > 0; number = this.items[number][3]) {
        const [id] = this.items[number];
        totals.set(id, (totals.get(id) ?? 0) + figure);
      }
    }
    return totals;
  }

  /**
   * The totals of one key of the user's own data.
   * @param {Map<string, Map<string, unknown>>} nodes
   * @param {string} key
   */
  sums(nodes, key) {
    const figures = [...nodes].map(([id, held]) => [this.numbers.get(id) ?? 0, held.get(key)]);
    return this.totals(
      /** @type {[number, number][]} */ (figures.filter(([, x]) => Number.isFinite(x))),
    );
  }

  /**
   * Some items and the groups around them.
   * @param {Iterable<string>} ids
   */
  withGroups(ids) {
    return new Set(this.totals([...ids].map((id) => [this.numbers.get(id) ?? 0, 1])).keys());
  }

  /** @returns {Entry[]} */
  #nodeEntries() {
    return this.items.slice(1).map(([id, kind, title, , fields]) => {
      const note =
        kind === "operator" ? title : ["input", "output"].includes(kind) ? kind : "group";
      const name = note === kind ? title : id;
      return { kind: "node", name, note, fields: [["op", note], ...fields], pick: { item: id } };
    });
  }

  /** @returns {Entry[]} */
  #valueEntries() {
    const made = this.flows.filter(([source]) => this.items[source][1] === "operator");
    const distinct = new Map(made.map((flow) => [`${flow[0]} ${flow[2]}`, flow]));
    return [...distinct.values()].map(([source, , name, type]) => {
      const pick = { value: /** @type {ValueId} */ ([this.items[source][0], name]) };
      return { kind: "value", name, note: type, fields: [["type", type]], pick };
    });
  }
}
