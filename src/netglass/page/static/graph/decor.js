// What the selection, a trace, findings and the reader's own data add to a sheet.

import { figure } from "../format.js";
import { selection } from "../state/actions.js";
import { RULE_COLOURS } from "../state/own-data.js";
import { search } from "../state/query.js";

/** @import { App } from "../state/app.js" */
/** @import { ModelIndex } from "../state/model-index.js" */

/**
 * @typedef {object} Colouring What needs the whole model's index.
 * @property {Set<string>[]} traces The items that each trace reaches.
 * @property {Map<string, string>} tints A class for each item's id.
 * @property {Legend | null} legend
 */

const SIGNS = { error: "!", warning: "?", added: "+", removed: "−", changed: "Δ" };
const [HEAT_STEPS, HEAT_FACTOR] = [5, 4];

/** @type {Colouring} */
export const NO_COLOURING = { traces: [], tints: new Map(), legend: null };

/** @param {string} color */
export const ownKey = (color) => /^data:(.*)/s.exec(color)?.[1];

/**
 * @param {App} app
 * @param {Sheet} sheet
 * @returns {Promise<Colouring>}
 */
export async function colouringOf(app, sheet) {
  const { view, data } = app;
  const [ways, key] = [view.trace.split(" ").filter(Boolean), ownKey(view.color)];
  if (!ways.length && key === undefined && !data.rules.length) return NO_COLOURING;
  const index = await app.index();
  const around = (/** @type {Iterable<number>} */ leaves) =>
    new Set(index.totals([...leaves].map((leaf) => [leaf, 1])).keys());
  const traces = ways.map((way) => {
    const { value } = view.pick ?? {};
    if (!value) return around(index.reach(selection(view), way));
    const reached = index.reach(way === "up" ? [value[0]] : index.readers(value), way);
    return around([...reached, ...index.leaves([value[0]])]);
  });
  const { tints, legend } = heatOf(app, index, sheet, key);
  for (const { query, color } of data.rules) {
    const tint = `tint-${Math.abs(color) % RULE_COLOURS}`;
    for (const { pick } of search(index.entries, query)) if (pick.item) tints.set(pick.item, tint);
  }
  return { traces, tints, legend };
}

/**
 * @param {App} app
 * @param {ModelIndex} index
 * @param {Sheet} sheet
 * @param {string | undefined} key
 */
function heatOf({ data }, index, sheet, key) {
  /** @type {Map<string, string>} */
  const tints = new Map();
  if (key === undefined) return { tints, legend: null };
  const figures = [...data.nodes].map(([id, held]) => [index.numbers.get(id) ?? 0, held.get(key)]);
  const usable = /** @type {[number, number][]} */ (figures.filter(([, x]) => Number.isFinite(x)));
  const totals = index.totals(usable);
  const shown = sheet.boxes.flatMap(({ id }) => totals.get(id) ?? []).sort((a, b) => a - b);
  const [least = 0, largest = least] = [shown[0], shown.at(-1)];
  // Costs span orders of magnitude. Figures with a sign get even steps.
  const bound = (/** @type {number} */ below) =>
    least < 0 ? largest - ((largest - least) * below) / HEAT_STEPS : largest / HEAT_FACTOR ** below;
  const bounds = Array.from({ length: HEAT_STEPS }, (_, below) => bound(below)).reverse();
  for (const { id } of sheet.boxes) {
    const total = totals.get(id);
    if (total !== undefined) tints.set(id, `heat-${bounds.findIndex((each) => total <= each) + 1}`);
  }
  return { tints, legend: { title: key, steps: bounds.map(figure) } };
}

/**
 * The worst finding at or within each item.
 * @param {Finding[]} findings
 */
function faultsOf(findings) {
  /** @type {Map<string, string>} */
  const faults = new Map();
  for (const severity of ["warning", "error"]) {
    for (const { items, groups } of findings.filter((each) => each.severity === severity)) {
      for (const id of [...items, ...groups]) faults.set(id, severity);
    }
  }
  return faults;
}

/**
 * @param {App} app
 * @param {Sheet} sheet
 * @param {Colouring} colouring
 * @param {Picked | null} hovered
 * @returns {Decor}
 */
export function decorOf({ view, report, data }, sheet, { traces, tints }, hovered) {
  const picked = new Set(selection(view));
  const values = [view.pick?.value, hovered?.value].filter((each) => each !== undefined);
  const isShown = (/** @type {ValueId | undefined} */ value) =>
    values.some(([maker, name]) => maker === value?.[0] && name === value[1]);
  const isStrong = (/** @type {Edge} */ edge) =>
    picked.has(edge.from) || picked.has(edge.to) || isShown(edge.value);
  const near = new Set(sheet.edges.filter(isStrong).flatMap((edge) => [edge.from, edge.to]));
  for (const stub of sheet.stubs)
    if (stub.some((id) => picked.has(id))) stub.forEach((id) => near.add(id));
  const faults = faultsOf(report?.findings ?? []);
  const frames = new Set(sheet.frames);
  const overlaid = new Map(
    [...data.overlays.values()].flatMap((names, at) =>
      names.map((name) => /** @type {const} */ ([name, `overlay tint-${at % RULE_COLOURS}`])),
    ),
  );
  return {
    sheet: traces.length ? "tracing" : "",
    box: (box) =>
      [
        picked.has(box.id) || isShown(box.value) ? "picked" : near.has(box.id) && "near",
        hovered?.item === box.id && "hovered",
        traces.some((trace) => trace.has(box.value?.[0] ?? box.id)) && "traced",
        !frames.has(box) && tints.get(box.id),
        !frames.has(box) && faults.get(box.id),
      ]
        .filter(Boolean)
        .join(" "),
    badge: (box) => SIGNS[/** @type {keyof SIGNS} */ (box.change ?? faults.get(box.id))] ?? "",
    edge: (edge) =>
      [
        isStrong(edge) && "strong",
        traces.some((trace) => trace.has(edge.value[0]) && trace.has(edge.to)) && "traced",
        overlaid.get(edge.value[1]),
      ]
        .filter(Boolean)
        .join(" "),
  };
}
