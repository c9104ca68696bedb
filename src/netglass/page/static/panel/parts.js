// The pieces that panels are made of.

import { button, fill, html } from "../dom.js";
import { whole } from "../format.js";
import { locate, locateValue } from "../state/actions.js";
import { problemOf } from "../state/sources.js";
import { NOTHING_PICKED } from "../state/view.js";

/** @import { Children } from "../dom.js" */
/** @typedef {{app: import("../state/app.js").App, stage: import("../graph/stage.js").Stage}} Context */

const FIRST_ITEMS = 24;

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
const cells = ([label, value]) => html("div", {}, html("dt", {}, label), html("dd", {}, value));

/** @param {Pair[]} pairs */
export const rows = (pairs) => pairs.length > 0 && html("dl", {}, shortList(pairs, cells));

/** @param {Pair[]} pairs */
export const figures = (pairs) => html("dl", { class: "figures" }, pairs.map(cells));

/**
 * The first few items, and a button that shows more.
 * @template T
 * @param {T[]} items
 * @param {(item: T) => HTMLElement} render
 * @returns {HTMLElement[]}
 */
export function shortList(items, render, most = FIRST_ITEMS) {
  if (items.length <= most + 2) return items.map(render);
  const showMore = () => {
    const added = shortList(items.slice(most), render, 10 * most);
    more.replaceWith(...added);
    added[0].querySelector("button")?.focus();
  };
  const label = `${whole(items.length - most)} more`;
  const more = html("div", { class: "more" }, button(label, showMore, { class: "link" }));
  return [...items.slice(0, most).map(render), more];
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
  return links.length > 0 && html("ul", { class: "list" }, shortList(links, entry));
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

/**
 * An element that fills itself when its content comes, or says why it did not.
 * @param {Promise<Children>} content
 */
export function awaited(content) {
  const element = html("div", { "aria-busy": true }, html("p", { class: "muted" }, "Reading…"));
  content
    .catch((error) => problemNote(problemOf(error)))
    .then((children) => fill(element, children).removeAttribute("aria-busy"));
  return element;
}
