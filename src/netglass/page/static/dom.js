// Making elements. Text only ever becomes text nodes, so nothing from a model can be markup.

/** @typedef {Node | string | number | false | null | undefined} Child */
/** @typedef {Child | (Child | (Child | Child[])[])[]} Children */
/** @typedef {Record<string, string | number | boolean | null | undefined | ((event: any) => unknown)>} Props */

const ICONS = {
  logo: "M7 2a5 5 0 1 0 0 10A5 5 0 0 0 7 2zm3.6 8.6L14.5 14.5M5 8.5 7 5l2 3.5",
  search: "M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9zm3.3 7.8L14 14",
  down: "m4.5 6.5 3.5 3.5 3.5-3.5",
  back: "M13 8H3m4-4L3 8l4 4",
  close: "m4 4 8 8m0-8-8 8",
  plus: "M8 3v10M3 8h10",
  minus: "M3 8h10",
  fit: "M2.5 6V2.5H6m4 0h3.5V6m0 4v3.5H10m-4 0H2.5V10",
  sliders: "M2 5h7m3 0h2M9 3v4M2 11h2m3 0h7M7 9v4",
  help: "M5.8 6a2.3 2.3 0 1 1 3.4 2C8.4 8.5 8 9 8 10m0 2.5v.1",
  upstream: "M8 13V3M4 7l4-4 4 4",
  downstream: "M8 3v10M4 9l4 4 4-4",
  download: "M8 2v8M5 7l3 3 3-3M3 13.5h10",
  upload: "M8 11V3M5 6l3-3 3 3M2.5 10.5v3h11v-3",
  undo: "M6 3 3 6l3 3M3 6h6.5a3.5 3.5 0 0 1 0 7H7",
  redo: "m10 3 3 3-3 3m3-3H6.5a3.5 3.5 0 0 0 0 7H9",
  edit: "m3 13 .7-3 7-7L13 5.3l-7 7z",
};

/**
 * Spell out what would be invisible, or would reorder the text around it.
 * @param {string} text
 */
export function visible(text) {
  return text.replace(/(?![\n\t\r\u200c\u200d])[\p{Cc}\p{Cf}\p{Cs}]/gu, (char) => {
    const code = char.codePointAt(0) ?? 0;
    const isByte = code < 0x100 || (code >= 0xdc80 && code <= 0xdcff);
    const digits = (isByte ? code & 0xff : code).toString(16);
    return isByte ? `\\x${digits.padStart(2, "0")}` : `\\u${digits.padStart(4, "0")}`;
  });
}

/**
 * Replace an element's children.
 * @template {Element} E
 * @param {E} element
 * @param {...Children} children
 */
export function fill(element, ...children) {
  const all = document.createDocumentFragment();
  for (const child of children.flat(3)) {
    if (child instanceof Node) all.append(child);
    else if (child || child === 0) all.append(visible(String(child)));
  }
  element.replaceChildren(all);
  return element;
}

/** @type {WeakMap<EventTarget, Record<string, (event: Event) => unknown>>} By the event's type. */
const listeners = new WeakMap();

/** @param {Event} event */
const dispatch = (event) =>
  event.currentTarget && listeners.get(event.currentTarget)?.[event.type]?.(event);

/**
 * @param {Element} element
 * @param {Record<string, (event: Event) => unknown>} byType These and no others.
 */
function listen(element, byType) {
  listeners.set(element, byType);
  for (const type of Object.keys(byType)) element.addEventListener(type, dispatch);
}

/**
 * @param {Element} element
 * @param {Element} other
 */
export const takeListeners = (element, other) => listen(element, listeners.get(other) ?? {});

/**
 * @template {Element} E
 * @param {E} element
 * @param {Props} props A function is a listener: `{ onclick }`.
 */
export function dress(element, props) {
  for (const [name, value] of Object.entries(props)) {
    if (typeof value === "function")
      listen(element, { ...listeners.get(element), [name.slice(2)]: value });
    else if (name.startsWith("aria-") && value != null) element.setAttribute(name, String(value));
    else if (value === false || value == null) element.removeAttribute(name);
    else element.setAttribute(name, value === true ? "" : visible(String(value)));
  }
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag
 * @param {Props} [props]
 * @param {...Children} children
 */
export function html(tag, props = {}, ...children) {
  return fill(dress(document.createElement(tag), props), ...children);
}

/**
 * @template {keyof SVGElementTagNameMap} T
 * @param {T} tag
 * @param {Props} [props]
 * @param {...Children} children
 */
export function svg(tag, props = {}, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  return fill(dress(element, props), ...children);
}

/** @param {keyof typeof ICONS} name */
export function icon(name) {
  const props = { class: "icon", viewBox: "0 0 16 16", "aria-hidden": true };
  return svg("svg", props, svg("path", { d: ICONS[name] }));
}

/**
 * @param {Children} label
 * @param {(event: MouseEvent) => unknown} onclick
 * @param {Props} [props]
 */
export function button(label, onclick, props = {}) {
  return html("button", { type: "button", onclick, ...props }, label);
}

/**
 * @param {keyof typeof ICONS} name
 * @param {string} label
 * @param {(event: MouseEvent) => unknown} onclick
 */
export function iconButton(name, label, onclick) {
  return button(icon(name), onclick, { class: "quiet", title: label, "aria-label": label });
}

/**
 * @param {string} label
 * @param {boolean} checked
 * @param {(checked: boolean) => unknown} change
 */
export function checkbox(label, checked, change) {
  const onchange = (/** @type {{target: HTMLInputElement}} */ { target }) => change(target.checked);
  const input = html("input", { type: "checkbox", checked, onchange });
  return html("label", { class: "check", "data-key": label }, input, label);
}

/**
 * @param {string} label
 * @param {[value: string, text: string][]} options
 * @param {string} chosen
 * @param {(value: string) => unknown} change
 */
export function choice(label, options, chosen, change) {
  const onchange = (/** @type {{target: HTMLSelectElement}} */ { target }) =>
    change(options[target.selectedIndex][0]);
  const select = html(
    "select",
    { "aria-label": label, onchange },
    options.map(([value, text]) => html("option", { value, selected: value === chosen }, text)),
  );
  return html("label", { class: "field", "data-key": label }, html("span", {}, label), select);
}

/**
 * @param {string} label
 * @param {Props} props
 * @param {(text: string) => unknown} change
 */
export function textField(label, props, change) {
  const onchange = (/** @type {{target: HTMLInputElement}} */ { target }) =>
    target.reportValidity() && change(target.value);
  const input = html("input", { spellcheck: "false", "aria-label": label, onchange, ...props });
  return html("label", { class: "field", "data-key": label }, html("span", {}, label), input);
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * Hand a file to the browser.
 * @param {Blob | string} content Its content, or its address.
 * @param {string} [name]
 */
export function download(content, name = "") {
  const href = typeof content === "string" ? content : URL.createObjectURL(content);
  html("a", { href, download: name }).click();
  if (content !== href) setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/**
 * @param {Props} [props]
 * @returns {Promise<File[]>} It stays pending if the user cancels.
 */
export function chooseFiles(props = {}) {
  const input = html("input", { type: "file", ...props });
  return new Promise((resolve) => {
    input.addEventListener("change", () => resolve([...(input.files ?? [])]));
    input.click();
  });
}
