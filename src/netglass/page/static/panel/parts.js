// The pieces that panels are made of.

import { button, fill, html } from "../dom.js";
import { whole } from "../format.js";
import { sealed } from "../refill.js";
import { locate, locateValue } from "../state/actions.js";
import { problemOf } from "../state/sources.js";
import { NOTHING_PICKED } from "../state/view.js";

/** @import { Children } from "../dom.js" */
/** @typedef {{app: import("../state/app.js").App, stage: import("../graph/stage.js").Stage}} Context */

const FIRST_ITEMS = 24;

/** @type {Map<string, number>} How far the user has lengthened a list, by its name and size. */
const lengthened = new Map();

/**
 * @param {string} title
 * @param {Children} note
 */
export function heading(title, note) {
  return html("header", {}, html("h2", {}, title), html("p", { class: "muted" }, note));
}

/**
 * Nothing if there is no content.
 * @param {string} title
 * @param {...Children} content
 */
export function section(title, ...content) {
  const isEmpty = !content.flat(3).some(Boolean);
  return !isEmpty && html("section", { "aria-label": title }, html("h3", {}, title), ...content);
}

/** @typedef {[label: Children, value: Children]} Pair */

/** @param {Pair} pair */
const cells = ([label, value]) =>
  html("div", { "data-key": `${label}` }, html("dt", {}, label), html("dd", {}, value));

/** @param {Pair[]} pairs */
export const rows = (pairs) =>
  pairs.length > 0 && html("dl", {}, shortList(`${pairs[0][0]}`, pairs, cells));

/** @param {string} layer Of a weight whose name doesn't tell it. */
export const layerNote = (layer) => !!layer && html("small", { class: "layer" }, layer);

/** @param {Pair[]} pairs */
export const figures = (pairs) => html("dl", { class: "figures" }, pairs.map(cells));

/**
 * The first few items, and a button that shows more.
 * @template T
 * @param {string} name By which it stays as long when it is made again.
 * @param {T[]} items
 * @param {(item: T) => HTMLElement} render
 * @returns {HTMLElement[]}
 */
export function shortList(name, items, render, most = FIRST_ITEMS) {
  const key = `${name} ${items.length}`;
  /** @type {(start: number) => HTMLElement[]} */
  const from = (start) => {
    const end = lengthened.get(key) ?? most;
    if (items.length <= end + 2) return items.slice(start).map(render);
    const showMore = (/** @type {Event} */ { target }) => {
      lengthened.set(key, 11 * end);
      const added = from(end);
      /** @type {Element} */ (target).closest(".more")?.replaceWith(...added);
      added[0].querySelector("button")?.focus();
    };
    const more = button(`${whole(items.length - end)} more`, showMore, { class: "link" });
    return [...items.slice(start, end).map(render), html("div", { class: "more" }, more)];
  };
  return from(0);
}

/**
 * A name that leads somewhere. While the pointer is on it, the graph shows where.
 * @param {Context} context
 * @param {string} label
 * @param {Picked} target
 */
export function jump({ app, stage }, label, target) {
  const follow = () => {
    if (target.item !== undefined) return locate(app, target.item);
    if (target.value) return locateValue(app, target.value);
    return app.go({ ...NOTHING_PICKED, pick: target });
  };
  const [enter, leave] = [() => stage.hover(target), () => stage.hover(null)];
  // A long name breaks after a slash or a dot.
  const parts = label.split(/(?<=[/.])/).flatMap((part) => [part, html("wbr")]);
  return button(parts, follow, { class: "link", onmouseenter: enter, onmouseleave: leave });
}

/**
 * @param {Context} context
 * @param {Link[]} links
 */
export function nodeList(context, links) {
  const entry = (/** @type {Link} */ { id, title }) =>
    html("li", {}, jump(context, title, { item: id }), id !== title && html("small", {}, id));
  return links.length > 0 && html("ul", { class: "list" }, shortList(links[0].id, links, entry));
}

/**
 * A link only if it leads to the web. Anything else stays text.
 * @param {string} address
 * @param {string} label
 */
export function webLink(address, label = address) {
  const props = { href: address, target: "_blank", rel: "noopener noreferrer" };
  return /^https?:\/\/\S+$/i.test(address) ? html("a", props, label) : label;
}

/** @param {Problem} problem */
export function problemNote({ message, where, detail, help }) {
  return html(
    "div",
    { class: "problem" },
    html("strong", {}, message),
    [where, detail].map((text) => text && html("code", {}, text)),
    help && html("p", {}, help),
  );
}

/** @param {Offer[]} offers */
export const offerButtons = (offers) =>
  offers.length > 0 &&
  html(
    "div",
    { class: "actions" },
    offers.map(([label, run]) => button(label, () => run())),
  );

/**
 * An element that fills itself when its content comes, or says why it did not.
 * @param {unknown} key While it is the same, the element stays as it is.
 * @param {Promise<Children>} content
 */
export function awaited(key, content) {
  const element = html("div", { "aria-busy": true }, html("p", { class: "muted" }, "Reading…"));
  content
    .catch((error) => problemNote(problemOf(error)))
    .then((children) => fill(element, children).removeAttribute("aria-busy"));
  return sealed(key, element);
}
