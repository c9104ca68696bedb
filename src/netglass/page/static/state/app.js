// The page's state. Every change goes through `go`, and every part of the page watches what it shows.

import { ModelIndex } from "./model-index.js";
import { OwnData } from "./own-data.js";
import { problemOf } from "./sources.js";
import { keep, recall } from "./storage.js";
import { DEFAULT_VIEW, choicesOf, layoutOf, subjectOf, toHash } from "./view.js";

const DEFAULT_SETTINGS = {
  theme: "",
  textSize: "13",
  wheelZooms: false,
  legend: false,
  minimap: true,
  panelWidth: 360,
};

/** @typedef {{subject: object, overview: Overview, sheet: Sheet, layout: string}} Shown */

export class App {
  view = DEFAULT_VIEW;
  /** @type {Move} How the view was reached. */
  move = {};
  /** @type {Shown | null} */
  shown = null;
  /** @type {View | null} The view that the server is working on. */
  pending = null;
  /** @type {{problem: Problem, view: View} | null} Why the last view could not be shown. */
  failure = null;
  /** @type {CheckReport | null} */
  report = null;
  /** @type {Change[]} */
  changes = [];
  settings = recall("settings", DEFAULT_SETTINGS);
  data = new OwnData();
  /** @type {(() => void)[]} */
  #watchers = [];
  /** @type {WeakMap<Index, ModelIndex>} */
  #indexes = new WeakMap();
  /** @type {Map<string, string>} The revisions last noted, by the documents' numbers. */
  #asked = new Map();

  /**
   * @param {Source} source
   * @param {Status} status
   */
  constructor(source, status) {
    this.source = source;
    this.status = status;
  }

  /**
   * Call `render` now, and whenever one of the things that `inputs` lists is another.
   * @param {() => unknown[]} inputs
   * @param {() => unknown} render
   */
  watch(inputs, render) {
    /** @type {unknown[] | null} */
    let before = null;
    const check = () => {
      const now = inputs();
      if (before && now.every((each, at) => each === before?.[at])) return;
      before = now;
      render();
    };
    this.#watchers.push(check);
    check();
  }

  notify() {
    for (const check of this.#watchers) check();
  }

  /** @param {Partial<typeof DEFAULT_SETTINGS>} changes */
  configure(changes) {
    keep("settings", (this.settings = { ...this.settings, ...changes }));
    this.notify();
  }

  /** @param {OwnData} data */
  annotate(data) {
    this.data = data;
    this.notify();
  }

  /**
   * Ask about the model that is shown.
   * @template {keyof Answers} R
   * @param {R} route
   * @param {object} [request]
   */
  ask(route, request = {}) {
    return this.source.ask(route, { subject: this.shown?.subject, ...request });
  }

  async index() {
    const data = await this.ask("index");
    const index = this.#indexes.get(data) ?? new ModelIndex(data);
    this.#indexes.set(data, index);
    return index;
  }

  /**
   * The view that a model starts in.
   * @param {number | null} doc
   * @returns {View}
   */
  firstView(doc) {
    const dims = doc !== null && doc < this.status.given ? this.status.dims : {};
    const choices = this.source.isLive ? recall("choices", {}) : {};
    return { ...DEFAULT_VIEW, ...choices, doc, dims };
  }

  /**
   * The old view stays until the new one is ready, and if that fails.
   * @param {Partial<View>} changes
   * @param {Move} [move]
   * @returns {Promise<boolean>} Whether the view was reached.
   */
  async go(changes, move = {}) {
    const view = { ...(this.pending ?? this.view), ...changes };
    let shown = this.#reusable(view, move);
    if (!shown && view.doc !== null) {
      this.pending = view;
      this.notify();
      const outcome = await this.#fetch(view, move).catch((error) => problemOf(error));
      if (this.pending !== view) return false;
      if ("message" in outcome) return this.fail(outcome, view);
      shown = outcome;
    }
    Object.assign(this, { view, move, shown, pending: null, failure: null });
    if (this.source.isLive && !move.restore) keep("choices", choicesOf(view));
    this.#record(move.replace);
    this.notify();
    return true;
  }

  /**
   * Note the revisions of a view's files, and say whether they have changed since the last note.
   * @param {View} view
   */
  catchUp(view) {
    const key = `${view.doc} ${view.other}`;
    const asked = this.#asked.get(key);
    this.#asked.set(key, subjectOf({ ...view, edits: [] }, this.status).revisions.join());
    return asked !== undefined && asked !== this.#asked.get(key);
  }

  /** Stop waiting for a layout. */
  cancel() {
    this.pending = null;
    this.notify();
  }

  /**
   * @param {Problem} problem
   * @param {View} view
   */
  fail(problem, view = this.view) {
    Object.assign(this, { pending: null, failure: { problem, view } });
    this.notify();
    return false;
  }

  dismiss() {
    this.failure = null;
    this.notify();
  }

  /**
   * Do something for the user, and show why if it fails.
   * @param {() => unknown} action
   */
  async attempt(action) {
    try {
      await action();
    } catch (error) {
      this.fail(problemOf(error));
    }
  }

  /**
   * Note where the camera is, for links and for Back.
   * @param {Spot} at
   */
  rest(at) {
    this.view = { ...this.view, at };
    this.#record(true);
  }

  /**
   * What is shown, if it serves the view as it is.
   * @param {View} view
   * @param {Move} move
   */
  #reusable(view, { reveal, within }) {
    const { shown } = this;
    if (!shown || within !== undefined || shown.layout !== this.#layoutKey(view)) return null;
    const isIt = (/** @type {Box} */ box) => box.id === reveal && !box.value;
    const { boxes, frames } = shown.sheet;
    return reveal === undefined || boxes.some(isIt) || frames.some(isIt) ? shown : null;
  }

  /**
   * The view takes on the groups that the server opened.
   * @param {View} view
   * @param {Move} move
   * @returns {Promise<Shown>}
   */
  async #fetch(view, move) {
    const wanted = subjectOf(view, this.status);
    const before = this.shown?.subject;
    this.#asked.set(`${view.doc} ${view.other}`, wanted.revisions.join());
    const subject = before && JSON.stringify(before) === JSON.stringify(wanted) ? before : wanted;
    const [reveal, within] = [move.reveal, move.within].map((id) => (id === undefined ? [] : [id]));
    const [overview, sheet] = await Promise.all([
      this.source.ask("overview", { subject }),
      this.source.ask("sheet", { subject, ...layoutOf(view), reveal, within }),
    ]);
    view.open = sheet.open ?? [];
    view.shut = sheet.shut ?? [];
    view.inside = sheet.path.at(-1)?.id ?? "";
    return { subject, overview, sheet, layout: this.#layoutKey(view) };
  }

  /** @param {View} view */
  #layoutKey(view) {
    return JSON.stringify([subjectOf(view, this.status), layoutOf(view)]);
  }

  /** @param {boolean} [replace] */
  #record(replace) {
    const hash = toHash(this.view);
    if (hash === (location.hash || "#")) return;
    try {
      const depth = (history.state?.depth ?? 0) + (replace ? 0 : 1);
      history[replace ? "replaceState" : "pushState"]({ depth }, "", hash);
    } catch {
      // A frame without an address of its own has no history.
    }
  }
}
