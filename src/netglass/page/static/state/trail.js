// The views that Back leads through. The frames of a notebook share one history, where Back would
// act on whichever moved last, so a page in a frame keeps its own.

const IS_FRAMED = window !== top;

export class Trail {
  /** @type {string[]} In a frame, the addresses before this one. */
  #earlier = [];
  #hash = location.hash || "#";

  /** @param {(hash: string) => unknown} arrive Called on Back and Forward. */
  constructor(arrive) {
    this.arrive = arrive;
    addEventListener("popstate", () => arrive((this.#hash = location.hash || "#")));
  }

  get canGoBack() {
    return IS_FRAMED ? this.#earlier.length > 0 : history.state?.depth > 0;
  }

  /**
   * @param {string} hash
   * @param {boolean} [replace]
   */
  record(hash, replace) {
    if (hash === this.#hash) return;
    if (IS_FRAMED && !replace) this.#earlier.push(this.#hash);
    this.#hash = hash;
    const isNew = !replace && !IS_FRAMED;
    try {
      const depth = (history.state?.depth ?? 0) + (isNew ? 1 : 0);
      history[isNew ? "pushState" : "replaceState"]({ depth }, "", hash);
    } catch {
      // A frame without an address of its own has no history.
    }
  }

  back() {
    if (IS_FRAMED) return this.canGoBack && this.arrive(this.#earlier.pop() ?? "");
    return this.canGoBack && history.back();
  }
}
