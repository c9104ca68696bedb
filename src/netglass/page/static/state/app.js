// The page's state. Every change goes through `go`, and every part of the page watches what it shows.

import { Catalog } from "./catalog.js";
import { Desk } from "./desk.js";
import { ItemTree } from "./item-tree.js";
import { problemOf } from "./sources.js";
import { betweenVisits } from "./storage.js";
import { Tasks, isCancelled } from "./tasks.js";
import { Trail } from "./trail.js";
import { DEFAULT_VIEW, choicesOf, fromHash, layoutOf, subjectOf, toHash } from "./view.js";

/** @import { OwnData } from "./own-data.js" */

const DEFAULT_SETTINGS = {
  theme: "",
  textSize: "13",
  wheelZooms: false,
  legend: false,
  minimap: true,
  panelWidth: 360,
};

/** @typedef {{subject: Subject, overview: Overview, files: Files[], sheet: Sheet, layout: string}} Shown */

/** @param {View} view */
const layoutKey = (view) => JSON.stringify([subjectOf(view), layoutOf(view)]);

export class App {
  view = DEFAULT_VIEW;
  /** @type {Move} How the view was reached. */
  move = {};
  /** @type {Shown | null} */
  shown = null;
  /** @type {View | null} The view that the server is working on. */
  pending = null;
  /** @type {Failure | null} Why the last thing could not be done. The next move ends it. */
  failure = null;
  /** @type {Failure | null} Why a newer export is not shown. It lasts as long as the models do. */
  setback = null;
  /** @type {Remark | null} It lasts until the user turns to something else. */
  remark = null;
  /** @type {CheckReport | null} */
  report = null;
  /** @type {Change[]} */
  changes = [];
  /** What the server says that it is doing. */
  activity = "";
  settings = betweenVisits.recall("settings", DEFAULT_SETTINGS);
  tasks = new Tasks(() => this.notify());
  trail = new Trail((hash) => this.restore(hash));
  /** @type {(() => void)[]} */
  #watchers = [];

  /**
   * @param {Source} source
   * @param {Status} status
   */
  constructor(source, status) {
    this.source = source;
    this.catalog = new Catalog(status);
    this.desk = new Desk(source.notes?.data);
  }

  /** The view as the user has asked for it, though it may not be shown yet. */
  get wanted() {
    return this.pending ?? this.view;
  }

  get isBusy() {
    return !!(this.pending ?? this.tasks.progress);
  }

  /** The number of the document that is shown, or -1. */
  get document() {
    return this.view.model === null ? -1 : this.catalog.version(this.view.model).document;
  }

  get data() {
    return this.desk.dataOf(this.document);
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

  /** @param {Partial<Pick<App, "pending" | "failure" | "setback" | "remark" | "report" | "changes">>} changes */
  update(changes) {
    Object.assign(this, changes);
    this.notify();
  }

  /** @param {Partial<typeof DEFAULT_SETTINGS>} changes */
  configure(changes) {
    betweenVisits.keep("settings", (this.settings = { ...this.settings, ...changes }));
    this.notify();
  }

  /** @param {OwnData} data */
  annotate(data) {
    const isKept = this.desk.keepData(this.document, data) || !this.source.isLive;
    this.update(isKept ? {} : { remark: { text: "This data will not outlast a reload." } });
  }

  /**
   * Ask about what is shown.
   * @template {SubjectRoute} R
   * @param {R} route
   * @param {Omit<Routes[R]["request"], "subject">} request
   * @param {AbortSignal} [signal]
   */
  ask(route, request, signal) {
    const whole = /** @type {Routes[R]["request"]} */ ({
      subject: this.shown?.subject,
      ...request,
    });
    return this.source.ask(route, whole, signal);
  }

  /**
   * Where some items lie in the model that is shown.
   * @param {Iterable<string>} named
   */
  async treeOf(named) {
    const ids = [...named];
    const lineage = ids.length ? await this.ask("lineage", { ids }) : { parents: [], unnamed: [] };
    return new ItemTree(lineage);
  }

  /** Learn of new documents and versions. They are only ever added, so a late answer is known. */
  async refresh() {
    const status = await this.source.ask("status", {});
    if (status.versions.length > this.catalog.status.versions.length)
      this.catalog = new Catalog(status);
    this.activity = status.activity;
    this.notify();
  }

  /**
   * The view that a model starts in.
   * @param {VersionId | null} model
   * @returns {View}
   */
  firstView(model) {
    const { given, dims } = this.catalog.status;
    const isGiven = model !== null && this.catalog.version(model).document < given;
    const { isLive, notes } = this.source;
    const choices = isLive ? betweenVisits.recall("choices", {}) : { color: notes?.color ?? "" };
    return { ...DEFAULT_VIEW, ...choices, model, dims: isGiven ? dims : {} };
  }

  /**
   * Show the view in an address, or else the models that the viewer was started with.
   * @param {string} hash
   */
  restore(hash) {
    const { given, documents, versions } = this.catalog.status;
    const linked = fromHash(hash);
    const [model = null, other = null] = documents.slice(0, given).map(({ latest }) => latest);
    const isLinked = linked.model !== null && subjectOf(linked).models.every((id) => versions[id]);
    const view = isLinked ? this.catalog.upToDate(linked) : { ...this.firstView(model), other };
    return this.go(view, { replace: true, restore: true });
  }

  /**
   * The old view stays until the new one is ready, and if that fails, the page says why.
   * @param {Partial<View>} changes
   * @param {Move} [move]
   * @returns {Promise<boolean>} False if it failed or was cancelled.
   */
  go(changes, move) {
    const view = { ...this.wanted, ...changes };
    return this.attempt(() => this.reach(view, move), view);
  }

  /**
   * As `go`, but it throws. A later move takes over its changes.
   * @param {Partial<View>} changes
   * @param {Move} [move]
   */
  async reach(changes, move = {}) {
    const view = { ...this.wanted, ...changes };
    let shown = this.#reusable(view, move);
    if (!shown && view.model !== null) {
      this.update({ pending: view });
      try {
        shown = await this.#fetch(view, move);
      } catch (error) {
        if (this.pending !== view) return;
        this.update({ pending: null });
        throw error;
      }
      if (this.pending !== view) return;
    }
    const isAnother = view.model !== this.view.model || view.other !== this.view.other;
    const hasPicked = view.pick !== this.view.pick && !this.remark?.findings?.length;
    if (isAnother || hasPicked || view.tab !== this.view.tab) this.remark = null;
    Object.assign(this, { view, move, shown }, isAnother && { setback: null });
    if (this.source.isLive && !move.restore) betweenVisits.keep("choices", choicesOf(view));
    if (isAnother) this.desk.keepVersion("left", this.document, view.model ?? undefined);
    this.trail.record(toHash(view), move.replace);
    this.update({ pending: null, failure: null });
  }

  /**
   * Do something for the user, and show why if it fails.
   * @param {() => unknown} action
   * @param {View} [view] The one that it leads to.
   */
  async attempt(action, view) {
    try {
      await action();
      return true;
    } catch (error) {
      if (isCancelled(error)) return false;
      this.update({ failure: { problem: problemOf(error), view: view ?? this.view } });
      return false;
    }
  }

  /**
   * As `attempt`, but once the work that was queued before it is done.
   * @param {string} label
   * @param {(task: import("./tasks.js").Task) => Promise<unknown>} work
   * @param {View} [view]
   */
  attemptInTurn(label, work, view) {
    return this.attempt(() => this.tasks.queue(label, work), view);
  }

  /**
   * Note what needs no new sheet, such as where the camera is, for links and for Back.
   * @param {Partial<Pick<View, "at" | "controls">>} changes
   */
  note(changes) {
    this.view = { ...this.view, ...changes };
    if (this.pending && changes.controls) this.pending.controls = changes.controls;
    this.trail.record(toHash(this.view), true);
  }

  /**
   * What is shown, if it serves the view as it is.
   * @param {View} view
   * @param {Move} move
   */
  #reusable(view, { reveal, within }) {
    const { shown } = this;
    if (!shown || within !== undefined || shown.layout !== layoutKey(view)) return null;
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
  async #fetch(view, { reveal, within }) {
    const [wanted, before] = [subjectOf(view), this.shown?.subject];
    const subject = before && JSON.stringify(before) === JSON.stringify(wanted) ? before : wanted;
    const [{ source }, { signal }] = [this, this.tasks];
    const [overview, sheet, ...files] = await Promise.all([
      source.ask("overview", { subject }, signal),
      source.ask("sheet", { subject, layout: { ...layoutOf(view), reveal, within } }, signal),
      ...subject.models.map((model) => source.ask("files", { model }, signal)),
    ]);
    view.open = sheet.open ?? [];
    view.shut = sheet.shut ?? [];
    view.inside = sheet.path.at(-1)?.id ?? "";
    return { subject, overview, files, sheet, layout: layoutKey(view) };
  }
}
