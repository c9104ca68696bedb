// Work that the user waits for: it shows its progress, and Cancel stops it on the server too.

/** @typedef {{label: string, share?: number}} Progress */
/** @typedef {{signal: AbortSignal, report: (progress: Progress) => void}} Task */

/** @param {unknown} error */
export const isCancelled = (error) => error instanceof DOMException && error.name === "AbortError";

export class Tasks {
  /** @type {Map<Task, Progress>} */
  #running = new Map();
  #controller = new AbortController();
  /** Whether all that is queued succeeds. */
  #queue = Promise.resolve(true);

  /** @param {() => void} changed */
  constructor(changed) {
    this.changed = changed;
  }

  /** @returns {Progress | undefined} That of the oldest. */
  get progress() {
    return [...this.#running.values()][0];
  }

  get signal() {
    return this.#controller.signal;
  }

  /**
   * @template T
   * @param {string} label
   * @param {(task: Task) => Promise<T>} work
   */
  async run(label, work) {
    /** @type {Task} */
    const task = {
      signal: this.signal,
      report: (progress) => {
        this.#running.set(task, progress);
        this.changed();
      },
    };
    task.report({ label });
    try {
      return await work(task);
    } finally {
      this.#running.delete(task);
      this.changed();
    }
  }

  /**
   * For work that depends on which model is open. It starts when the work before it is done, and
   * not at all if that fails, since it was meant for the result.
   * @template T
   * @param {string} label
   * @param {(task: Task) => Promise<T>} work
   */
  queue(label, work) {
    const before = this.#queue;
    const done = this.run(label, async (task) => {
      if (!(await before)) throw new DOMException("", "AbortError");
      task.signal.throwIfAborted();
      return work(task);
    });
    const end = (/** @type {boolean} */ hasSucceeded) => {
      if (this.#queue === after) this.#queue = Promise.resolve(true);
      return hasSucceeded;
    };
    /** @type {Promise<boolean>} */
    const after = done.then(
      () => end(true),
      () => end(false),
    );
    this.#queue = after;
    return done;
  }

  cancel() {
    this.#controller.abort();
    this.#controller = new AbortController();
  }
}
