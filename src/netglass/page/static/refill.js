// Bringing a part of the page up to date without taking anything from the user's hands.
// An element that is still wanted stays, with its focus, its caret and a click that has begun.
// So a listener must reach its element through the event, and never keep the one it was made with.

import { dress, fill, takeListeners } from "./dom.js";

/** @import { Children } from "./dom.js" */

const FOCUSABLE = "button, input, select, summary, a, [tabindex]";

/** @type {WeakSet<EventTarget>} The fields with text that has not been committed. */
const halfTyped = new WeakSet();
addEventListener("input", ({ target }) => target && halfTyped.add(target), true);
addEventListener("change", ({ target }) => target && halfTyped.delete(target), true);

/**
 * An element that looks after its own content. It stays as it is while its key does.
 * @template {Element} E
 * @param {unknown} key
 * @param {E} element
 */
export const sealed = (key, element) =>
  dress(element, { "data-sealed": true, "data-key": JSON.stringify(key) });

/**
 * Nodes with the same key stand for the same thing.
 * @param {Node} node
 */
function keyOf(node) {
  if (!(node instanceof Element)) return "";
  const isKnownByText = node.matches("button, summary, a");
  const otherwise = isKnownByText ? node.textContent : node.classList[0];
  return `${node.tagName} ${node.getAttribute("data-key") ?? node.ariaLabel ?? otherwise}`;
}

/**
 * @param {Element} old
 * @param {Element} fresh
 */
function patchChildren(old, fresh) {
  const spare = Map.groupBy([...old.childNodes].reverse(), keyOf);
  const pairs = [...fresh.childNodes].map((node) => ({
    node,
    kept: spare.get(keyOf(node))?.pop(),
  }));
  for (const node of [...spare.values()].flat()) node.remove();
  let next = old.firstChild;
  for (const { node, kept } of pairs) {
    if (kept instanceof Element && node instanceof Element) patch(kept, node);
    else if (kept && kept.nodeValue !== node.nodeValue) kept.nodeValue = node.nodeValue;
    if (kept && kept === next) next = next.nextSibling;
    else old.insertBefore(kept ?? node, next);
  }
}

/**
 * @param {Element} old
 * @param {Element} fresh
 */
function patch(old, fresh) {
  if (fresh.hasAttribute("data-sealed")) return;
  takeListeners(old, fresh);
  if (old === document.activeElement && halfTyped.has(old)) return;
  const value = fresh instanceof HTMLSelectElement ? fresh.value : fresh.getAttribute("value");
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const text = fresh.getAttribute(name);
    if (text === old.getAttribute(name) || name === "open") continue;
    if (text === null) old.removeAttribute(name);
    // The page's policy lets a style be set only through the object.
    else if (name === "style") /** @type {HTMLElement} */ (old).style.cssText = text;
    else old.setAttribute(name, text);
  }
  patchChildren(old, fresh);
  if (old instanceof HTMLInputElement) old.checked = fresh.hasAttribute("checked");
  const isField = old instanceof HTMLInputElement || old instanceof HTMLSelectElement;
  if (isField && value !== null && old.value !== value) old.value = value;
}

/**
 * Make an element's children like these. If the focused control goes, its like gets the focus.
 * @param {HTMLElement} element
 * @param {...Children} children
 */
export function refill(element, ...children) {
  const focused = element.contains(document.activeElement) && document.activeElement;
  patchChildren(element, fill(document.createElement("div"), ...children));
  if (!focused || focused === document.activeElement) return;
  const controls = /** @type {HTMLElement[]} */ ([...element.querySelectorAll(FOCUSABLE)]);
  (controls.find((each) => keyOf(each) === keyOf(focused)) ?? element).focus();
}
