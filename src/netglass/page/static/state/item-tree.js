// Some items of the model, drawn or not, and the groups around them.

export class ItemTree {
  /** @param {Lineage} lineage */
  constructor({ parents, unnamed }) {
    this.parents = new Map(parents);
    /** The ids that are only places, and so mean another node in another version. */
    this.unnamed = unnamed;
  }

  /**
   * Whether the model has it.
   * @param {string} id
   */
  has(id) {
    return this.parents.has(id);
  }

  /**
   * Add up figures, for each item and each group around it.
   * @param {Iterable<[id: string, figure: number]>} figures
   */
  totals(figures) {
    /** @type {Map<string, number>} */
    const totals = new Map();
    for (const [item, figure] of figures) {
      for (let id = item; this.has(id); id = this.parents.get(id) ?? "")
        totals.set(id, (totals.get(id) ?? 0) + figure);
    }
    return totals;
  }

  /**
   * The totals of one key of the user's own data.
   * @param {Map<string, Map<string, unknown>>} nodes
   * @param {string} key
   */
  sums(nodes, key) {
    const figures = [...nodes].map(([id, held]) => [id, held.get(key)]);
    return this.totals(
      /** @type {[string, number][]} */ (figures.filter(([, x]) => Number.isFinite(x))),
    );
  }

  /** @param {string[]} ids */
  withGroups(ids) {
    return new Set(this.totals(ids.map((id) => [id, 1])).keys());
  }
}
