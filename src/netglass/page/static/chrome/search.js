// The search box and its list of results.

import { button, byId, checkbox, dress, fill, html, icon } from "../dom.js";
import { plural, whole } from "../format.js";
import { clamp } from "../graph/camera.js";
import { refill } from "../refill.js";
import { locate, locateValue, pickAll } from "../state/actions.js";
import { entriesOf } from "../state/model-index.js";
import { search } from "../state/query.js";
import { NOTHING_PICKED } from "../state/view.js";

/** @import { Entry } from "../state/model-index.js" */

const MOST_LISTED = 200;
const STEPS = new Map(Object.entries({ ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10 }));
const HINT = 'Conv 64x56 · "exact" · /regex.*/ · perm=0,2,1';

export class Search {
  #kinds = new Set(["node", "value", "weight"]);
  /** @type {Entry[]} */
  #found = [];
  #active = 0;
  /** @type {Promise<unknown>} */
  #searching = Promise.resolve();
  #input = html("input", {
    type: "search",
    role: "combobox",
    placeholder: "Search",
    spellcheck: "false",
  });
  #list = html("ul", { id: "results", role: "listbox", "aria-label": "Results", tabindex: -1 });
  #footer = html("footer");
  #popup = html("div", { class: "results", hidden: true, tabindex: -1 });

  /** @param {import("../panel/parts.js").Context} context */
  constructor({ app, stage }) {
    this.app = app;
    this.stage = stage;
    const toggles = Object.entries({ node: "Nodes", value: "Values", weight: "Weights" }).map(
      ([kind, label]) =>
        checkbox(label, true, (isOn) => {
          this.#kinds[isOn ? "add" : "delete"](kind);
          this.#run();
        }),
    );
    dress(this.#input, {
      "aria-label": "Search",
      "aria-controls": "results",
      oninput: () => this.#run(),
      onfocus: () => this.#run(),
      onkeydown: (event) => this.#press(event),
    });
    fill(this.#popup, html("header", {}, toggles), this.#list, this.#footer);
    const element = fill(
      byId("search"),
      icon("search"),
      this.#input,
      html("kbd", {}, "/"),
      this.#popup,
    );
    dress(element, {
      onfocusout: (event) => element.contains(event.relatedTarget) || this.#setOpen(false),
      onkeydown: (event) => {
        if (event.key !== "Escape") return;
        event.stopPropagation();
        event.preventDefault();
        this.#close();
      },
    });
    app.watch(
      () => [!app.shown],
      () => (element.hidden = !app.shown),
    );
  }

  focus() {
    this.#input.focus();
    this.#input.select();
  }

  /** @param {boolean} isOpen */
  #setOpen(isOpen) {
    this.#popup.hidden = !isOpen;
    this.#input.ariaExpanded = String(isOpen);
  }

  #close() {
    this.stage.canvas.element.focus();
    this.#setOpen(false);
  }

  #run() {
    this.#setOpen(true);
    this.#searching = this.app.attempt(async () => {
      const query = this.#input.value;
      const [index, weights] = await Promise.all([this.app.index(), this.app.ask("weights", {})]);
      if (query !== this.#input.value) return;
      const entries = [...index.entries, ...entriesOf(weights)];
      this.#found = search(
        entries.filter(({ kind }) => this.#kinds.has(kind)),
        query,
      );
      this.#render(query);
    });
  }

  /** @param {string} query */
  #render(query) {
    const { app } = this;
    const option = (/** @type {Entry} */ entry, /** @type {number} */ at) =>
      html(
        "li",
        { id: `result-${at}`, role: "option", onclick: () => this.#take(entry) },
        html("span", {}, entry.name),
        html("small", {}, entry.kind === "node" ? entry.note : `${entry.kind} · ${entry.note}`),
      );
    const nodes = this.#found.flatMap(({ kind, pick }) => (kind === "node" && pick.item) || []);
    const colour = () => {
      const rule = { query, color: app.data.rules.length };
      app.annotate(app.data.with({ rules: [...app.data.rules, rule] }));
      this.#close();
    };
    const total = plural(this.#found.length, "result");
    const tally =
      this.#found.length > MOST_LISTED ? `The first ${whole(MOST_LISTED)} of ${total}` : total;
    const select = () => pickAll(app, nodes).then(() => this.#close());
    fill(this.#list, this.#found.slice(0, MOST_LISTED).map(option));
    refill(
      this.#footer,
      html("span", { class: "muted" }, query.trim() ? tally : HINT),
      nodes.length > 0 && [button("Select these", select), button("Colour these", colour)],
    );
    this.#activate(0);
  }

  /** @param {number} at */
  #activate(at) {
    const options = [...this.#list.children];
    this.#active = clamp(at, 0, options.length - 1);
    options.forEach((each, number) => (each.ariaSelected = String(number === this.#active)));
    options[this.#active]?.scrollIntoView({ block: "nearest" });
    dress(this.#input, { "aria-activedescendant": options[this.#active]?.id });
  }

  /** @param {KeyboardEvent} event */
  async #press(event) {
    const step = STEPS.get(event.key);
    if (!step && event.key !== "Enter") return;
    event.preventDefault();
    await this.#searching;
    if (step) this.#activate(this.#active + step);
    else if (this.#found.length) this.#take(this.#found[this.#active]);
  }

  /** @param {Entry} entry */
  async #take({ pick: { item, value, tensor } }) {
    const { app } = this;
    this.#close(); // At once, since the user may be typing elsewhere by the time it is shown.
    if (tensor)
      await app.go({ ...NOTHING_PICKED, pick: { tensor }, tab: "graph" }, { reveal: item });
    else if (value) await locateValue(app, value);
    else if (item !== undefined) await locate(app, item);
  }
}
