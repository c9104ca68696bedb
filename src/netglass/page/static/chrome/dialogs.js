// Dialogs and popups. The browser gives them their focus rules, and closes them on Esc.

import { button, fill, html, iconButton } from "../dom.js";

/** @import { Children, Props } from "../dom.js" */

/**
 * @param {string} title
 * @param {...Children} content
 */
export function openDialog(title, ...content) {
  const close = iconButton("close", "Close", () => dialog.close());
  const dialog = html("dialog", { "aria-label": title }, html("h2", {}, title), ...content, close);
  dialog.addEventListener("close", () => dialog.remove());
  dialog.addEventListener("mousedown", ({ target, offsetX: x, offsetY: y }) => {
    const isOutside = x < 0 || y < 0 || x > dialog.offsetWidth || y > dialog.offsetHeight;
    if (target === dialog && isOutside) dialog.close();
  });
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/**
 * A form that is sent by its button or by Enter, and never leaves the page.
 * @param {string} verb
 * @param {(text: string) => unknown} submit It is given the text of the first field.
 * @param {...Children} fields
 */
export function form(verb, submit, ...fields) {
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    submit(/** @type {Element} */ (event.target).querySelector("input")?.value ?? "");
  };
  return html("form", { onsubmit }, ...fields, html("button", { class: "primary" }, verb));
}

/**
 * @typedef {object} Question
 * @property {string} label
 * @property {string} [text] What holds now. If nothing is changed, there is no edit.
 * @property {string} [draft] A start for the answer.
 * @property {string} [hint]
 * @property {string[]} [choices] Suggestions.
 */

let listsMade = 0;

/** @param {Question} question */
export function field({ label, text, draft, hint, choices = [] }) {
  const list = choices.length > 0 && `choices-${++listsMade}`;
  const input = html("input", { "aria-label": label, spellcheck: "false", list });
  input.value = text ?? draft ?? "";
  const options = choices.map((value) => html("option", { value }));
  const parts = [html("span", {}, label), input, hint && html("small", {}, hint)];
  return {
    input,
    element: html("label", {}, parts, list && html("datalist", { id: list }, options)),
  };
}

/**
 * A button with a popup, whose content is made when it opens.
 * @param {Children} label
 * @param {Props} props
 * @param {(popup: HTMLElement) => Children} content
 */
export function menu(label, props, content) {
  const popup = html("div", { popover: true, class: "menu" });
  const opener = button(label, () => {}, { class: "quiet", ...props });
  opener.popoverTargetElement = popup;
  popup.addEventListener("beforetoggle", ({ newState }) => {
    if (newState !== "open") return;
    const { left, right, bottom } = opener.getBoundingClientRect();
    const side =
      left < innerWidth / 2 ? { left: `${left}px` } : { right: `${innerWidth - right}px` };
    Object.assign(fill(popup, content(popup)).style, { top: `${bottom + 4}px`, ...side });
  });
  const step = (/** @type {KeyboardEvent} */ event) => {
    const by = new Map(Object.entries({ ArrowDown: 1, ArrowUp: -1 })).get(event.key);
    if (!by || !popup.matches(":popover-open") || event.target instanceof HTMLSelectElement) return;
    const stops = /** @type {HTMLElement[]} */ ([
      ...popup.querySelectorAll("button, input, select"),
    ]);
    const at = stops.findIndex((each) => each === document.activeElement);
    stops.at((at + by) % stops.length)?.focus();
    event.preventDefault();
  };
  return html("div", { onkeydown: step }, opener, popup);
}

/** @param {string} text */
export function toast(text) {
  document.querySelector(".toast")?.remove();
  const element = html("div", { class: "toast", role: "status" }, text);
  document.body.append(element);
  setTimeout(() => element.remove(), 2500);
}

/**
 * Where the clipboard is out of reach, as in some frames, the text is shown to be copied by hand.
 * @param {string} text
 * @param {string} what
 */
export async function copy(text, what) {
  try {
    await navigator.clipboard.writeText(text);
    toast(`Copied ${what}`);
  } catch {
    const area = Object.assign(html("textarea", { readonly: true, "aria-label": what }), {
      value: text,
    });
    openDialog(`Copy ${what}`, area);
    area.select();
  }
}
