// The search box and its list of results.

import { button, byId, checkbox, dress, fill, html, icon } from "../dom.js";
import { plural, whole } from "../format.js";
import { clamp } from "../graph/camera.js";
import { refill } from "../refill.js";
import { locate, locateValue, pickAll } from "../state/actions.js";
import { queryOf } from "../state/query.js";
import { problemOf } from "../state/sources.js";
import { NOTHING_PICKED } from "../state/view.js";

const MOST_LISTED = 200;
const STEPS = new Map(Object.entries({ ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10 }));
const HINT = 'Conv 64x56 · "exact" · /regex.*/ · perm=0,2,1';

export class Search {
  #kinds = new Set(["node", "value", "weight"]);
  /** @type {Result[]} */
  #found = [];
  #latest = 0;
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

  /** One search runs at a time, and of those that wait only the last. */
  #run() {
    const [ticket, typed] = [++this.#latest, this.#input.value];
    this.#setOpen(true);
    if (!typed.trim()) return this.#tell(HINT);
    this.#tell("Searching…", this.#found);
    const request = { query: queryOf(typed), kinds: [...this.#kinds], most: MOST_LISTED };
    this.#searching = this.#searching.then(async () => {
      try {
        const results = ticket === this.#latest && (await this.app.ask("search", request));
        if (results && ticket === this.#latest) this.#render(typed, results);
      } catch (error) {
        const { message, help } = problemOf(error);
        if (ticket === this.#latest) this.#tell(help ? `${message}: ${help}` : message);
      }
    });
  }

  /**
   * @param {string} text
   * @param {Result[]} found
   * @param {HTMLElement[]} actions
   */
  #tell(text, found = [], actions = []) {
    const option = (/** @type {Result} */ result, /** @type {number} */ at) =>
      html(
        "li",
        { id: `result-${at}`, role: "option", onclick: () => this.#take(result) },
        html("span", {}, result.name),
        html("small", {}, result.kind === "node" ? result.note : `${result.kind} · ${result.note}`),
      );
    if (found !== this.#found) fill(this.#list, (this.#found = found).map(option));
    refill(this.#footer, html("span", { class: "muted" }, text), actions);
    this.#activate(0);
  }

  /**
   * @param {string} query
   * @param {Results} results
   */
  #render(query, { first, total, hasNodes }) {
    const { app } = this;
    const colour = () => {
      const rule = { query, color: app.data.rules.length };
      app.annotate(app.data.with({ rules: [...app.data.rules, rule] }));
      this.#close();
    };
    const select = async () => {
      await pickAll(app, await app.ask("matches", { query: queryOf(query) }));
      this.#close();
    };
    const part = total > first.length ? `The first ${whole(first.length)} of ` : "";
    const actions = [
      button("Select these", () => app.attempt(select)),
      button("Colour these", colour),
    ];
    this.#tell(part + plural(total, "result"), first, hasNodes ? actions : []);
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

  /** @param {Result} result */
  #take({ kind, name, item }) {
    const { app } = this;
    this.#close(); // At once, since the user may be typing elsewhere by the time it is shown.
    if (kind === "node") return locate(app, item);
    if (kind === "value") return locateValue(app, [item, name]);
    /** @type {Picked} */
    const pick = { tensor: ["named", name] };
    return app.go({ ...NOTHING_PICKED, pick, tab: "graph" }, { reveal: item || undefined });
  }
}
