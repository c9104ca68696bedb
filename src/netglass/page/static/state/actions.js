// The moves that the user makes, whether by pointer, key, menu or link.

import { NOTHING_OPENED, NOTHING_PICKED } from "./view.js";

/** @import { App } from "./app.js" */

/**
 * Select a node or a group, and bring it into view.
 * @param {App} app
 * @param {string} item
 * @param {Move} [move]
 */
export function locate(app, item, move = {}) {
  return app.go({ pick: { item }, also: [], tab: "graph" }, { reveal: item, ...move });
}

/**
 * Select a value, and bring the node that makes it into view.
 * @param {App} app
 * @param {ValueId} value
 */
export function locateValue(app, value) {
  return app.go({ ...NOTHING_PICKED, pick: { value }, tab: "graph" }, { reveal: value[0] });
}

/**
 * @param {App} app
 * @param {Box} box
 * @param {Move} [move]
 */
export function pickBox(app, box, move = {}) {
  return app.go({ pick: box.value ? { value: box.value } : { item: box.id }, also: [] }, move);
}

/**
 * The ids of all that is selected.
 * @param {View} view
 */
export function selection({ pick, also }) {
  return pick?.item === undefined ? [] : [pick.item, ...also];
}

/**
 * Whether a selection goes by places in the file, which in another version hold other nodes.
 * @param {App} app
 * @param {Pick<View, "pick" | "also">} view
 */
export async function isByPlace(app, { pick, also }) {
  const id = pick?.item ?? pick?.value?.[0];
  return id !== undefined && (await app.treeOf([id, ...also])).unnamed.length > 0;
}

/**
 * Add an item to the selection, or take it out.
 * @param {App} app
 * @param {string} id
 */
export function togglePicked(app, id) {
  const before = selection(app.view);
  return pickAll(app, before.includes(id) ? before.filter((x) => x !== id) : [id, ...before]);
}

/**
 * @param {App} app
 * @param {string[]} ids
 */
export function pickAll(app, [item, ...also]) {
  return app.go({ pick: item === undefined ? null : { item }, also, trace: "" }, { replace: true });
}

/**
 * @param {App} app
 * @param {string} id
 */
export function isOpen(app, id) {
  return app.shown?.sheet.frames.some((frame) => frame.id === id) ?? false;
}

/**
 * Open a group in place, or close it. An exported page can only step into it.
 * @param {App} app
 * @param {string} id
 */
export function toggleGroup(app, id) {
  if (!app.source.isLive) return enterGroup(app, id);
  const others = (/** @type {string[]} */ ids) => ids.filter((each) => each !== id);
  const [open, shut] = [others(app.view.open), others(app.view.shut)];
  (isOpen(app, id) ? shut : open).push(id);
  return app.go({ open, shut, pick: { item: id }, also: [] }, { anchor: id, reveal: id });
}

/**
 * @param {App} app
 * @param {string} id
 */
export function enterGroup(app, id) {
  return app.go({ ...NOTHING_PICKED, inside: id, tab: "graph" });
}

/**
 * Out of the entered group, or from a function back to the main graph.
 * @param {App} app
 */
export function stepOut(app) {
  const { inside, body } = app.view;
  if (!inside) return body === "graph" ? null : showBody(app, "graph");
  const outer = app.shown?.sheet.path.at(-2)?.id ?? "";
  return app.go({ inside: outer, pick: { item: inside }, also: [] }, { reveal: inside });
}

/**
 * Undo one level of whatever the user went into.
 * @param {App} app
 */
export function leave(app) {
  const { pick, trace, open } = app.view;
  if (app.isBusy) return app.tasks.cancel();
  if (trace) return app.go({ trace: "" }, { replace: true });
  const parent = app.shown?.sheet.boxes.find((box) => box.id === pick?.item)?.parent;
  const group = [pick?.item, parent].find((id) => id && open.includes(id) && isOpen(app, id));
  if (group) return toggleGroup(app, group);
  return pick ? app.go(NOTHING_PICKED, { replace: true }) : stepOut(app);
}

/**
 * @param {App} app
 * @param {string} body
 */
export function showBody(app, body) {
  return app.go({ ...NOTHING_PICKED, ...NOTHING_OPENED, body, tab: "graph" });
}

/**
 * @param {App} app
 * @param {"overview" | "all" | "none" | "flat"} how
 */
export function regroup(app, how) {
  // A model that is small enough to be shown whole has groups only on request.
  const grouping = { overview: "auto", all: app.view.grouping, none: "scopes", flat: "flat" }[how];
  const start = how === "flat" ? "overview" : how;
  const isStillFlat = how === "all" && grouping === "flat";
  return app.go({ ...NOTHING_OPENED, start, grouping: isStillFlat ? "auto" : grouping });
}

/**
 * Tracing one way adds to the other, and a second call ends it.
 * @param {App} app
 * @param {"up" | "down"} way
 */
export function toggleTrace(app, way) {
  const ways = app.view.trace.split(" ").filter(Boolean);
  const after = ways.includes(way) ? ways.filter((each) => each !== way) : [...ways, way];
  return app.go({ trace: after.join(" ") }, { replace: true });
}
