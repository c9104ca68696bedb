// What the selection, a trace, findings and the user's own data add to a sheet.

import { figure } from "../format.js";
import { HEAT_SCALE, SIGNS, TINTS } from "../generated/shared.js";
import { selection } from "../state/actions.js";
import { queryOf } from "../state/query.js";
import { SNR } from "../state/running.js";
import { PLACEMENT, placementColouring } from "./placement.js";
import { snrColouring } from "./snr.js";

/** @import { App } from "../state/app.js" */

/**
 * @typedef {object} Colouring What depends on more than the sheet.
 * @property {Set<string>[]} traces The items that each trace reaches.
 * @property {Set<string>} consumers Of the weight that is selected.
 * @property {Set<string>} holders The groups around what is selected.
 * @property {Map<string, string>} tints A class for each item's id.
 * @property {Map<string, string>} ruled The same, by the user's rules.
 * @property {Legend | null} legend
 * @property {import("./legend.js").Swatch[]} [swatches]
 */

/** @type {Record<string, string>} */
const BADGES = { error: "!", warning: "?", ...SIGNS };

/** @type {Map<string, (app: App) => Promise<Pick<Colouring, "tints" | "legend" | "swatches">>>} */
const SCHEMES = new Map(Object.entries({ [SNR]: snrColouring, [PLACEMENT]: placementColouring }));

/** @type {Colouring} */
export const NO_COLOURING = {
  traces: [],
  consumers: new Set(),
  holders: new Set(),
  tints: new Map(),
  ruled: new Map(),
  legend: null,
};

/** @param {number} number */
export const tintOf = (number) => `tint-${Math.abs(number) % TINTS}`;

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
  const { tensor } = view.pick ?? {};
  const described = tensor && (await app.ask("tensor", { tensor }).catch(() => null));
  const consumers = new Set(described?.consumers.map(({ id }) => id));
  const drawn = new Set([...sheet.boxes, ...sheet.frames].map(({ id }) => id));
  const unseen = [...selection(view), ...consumers].filter((id) => !drawn.has(id));
  const scheme = SCHEMES.get(view.color);
  const isPlain = !ways.length && key === undefined && !scheme && !data.rules.length;
  if (isPlain && !unseen.length) return tensor ? { ...NO_COLOURING, consumers } : NO_COLOURING;
  const values = [...sheet.edges, ...sheet.boxes].flatMap((each) => each.value?.[0] ?? []);
  const among = [...new Set([...drawn, ...values])];
  const start = { ids: selection(view), value: view.pick?.value ?? null };
  const trace = async (/** @type {string} */ way) =>
    new Set(await app.ask("trace", { ...start, way, among }));
  const [traces, tree, ruled, colours] = await Promise.all([
    Promise.all(ways.map(trace)),
    app.treeOf(unseen),
    ruledTints(app, among),
    scheme ? scheme(app) : heatOf(app, sheet, key),
  ]);
  return { traces, consumers, holders: tree.withGroups(unseen), ruled, ...colours };
}

/**
 * @param {App} app
 * @param {string[]} among
 */
async function ruledTints(app, among) {
  /** @type {Map<string, string>} */
  const tints = new Map();
  for (const { query, color } of app.data.rules.filter((rule) => rule.query.trim())) {
    const found = await app.ask("matching", { query: queryOf(query), among });
    for (const id of found) tints.set(id, tintOf(color));
  }
  return tints;
}

/**
 * @param {App} app
 * @param {Sheet} sheet
 * @param {string | undefined} key
 */
async function heatOf(app, sheet, key) {
  const { data, view, catalog } = app;
  /** @type {Map<string, string>} */
  const tints = new Map();
  if (key === undefined) return { tints, legend: null };
  const nodes = data.nodesOf(view.model);
  const totals = (await app.treeOf(nodes.keys())).sums(nodes, key);
  if (!totals.size) return { tints, legend: null };
  const shown = sheet.boxes.flatMap(({ id }) => totals.get(id) ?? []).sort((a, b) => a - b);
  const [least = 0, largest = least] = [shown[0], shown.at(-1)];
  // The scale is for costs. Figures with a sign get even steps.
  const bounds = HEAT_SCALE.map((divisor, at, { length }) =>
    least < 0 ? largest - ((largest - least) * (length - 1 - at)) / length : largest / divisor,
  );
  for (const { id } of sheet.boxes) {
    const total = totals.get(id);
    if (total !== undefined) tints.set(id, `heat-${bounds.findIndex((each) => total <= each) + 1}`);
  }
  const [then, now] = [data.model, view.model].map((id) => id !== null && catalog.version(id).base);
  const title = data.model === null || then === now ? key : `${key}, of an earlier export`;
  return { tints, legend: { title, steps: bounds.map(figure) } };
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
export function decorOf({ view, report, data }, sheet, colouring, hovered) {
  const { traces, consumers, holders, tints, ruled } = colouring;
  const picked = new Set(selection(view));
  const values = [view.pick?.value, hovered?.value].filter((each) => each !== undefined);
  const isShown = (/** @type {ValueId | undefined} */ value) =>
    values.some(([producer, name]) => producer === value?.[0] && name === value[1]);
  const isStrong = (/** @type {Edge} */ edge) =>
    picked.has(edge.source) || picked.has(edge.target) || isShown(edge.value);
  const near = new Set(sheet.edges.filter(isStrong).flatMap((edge) => [edge.source, edge.target]));
  for (const stub of sheet.stubs)
    if (stub.some((id) => picked.has(id))) stub.forEach((id) => near.add(id));
  const faults = faultsOf(report?.findings ?? []);
  const frames = new Set(sheet.frames);
  const overlaid = new Map(
    [...data.overlays.values()].flatMap((names, at) =>
      names.map((name) => /** @type {const} */ ([name, `overlay ${tintOf(at)}`])),
    ),
  );
  const isTraced = (/** @type {Edge} */ edge) =>
    traces.some((trace) => trace.has(edge.value[0]) && trace.has(edge.target));
  const traced = new Set(sheet.edges.filter(isTraced).map((edge) => edge.source));
  return {
    label: ([, , , source]) => (traced.has(source) ? "traced" : ""),
    sheet: traces.length ? "tracing" : "",
    box: (box) =>
      [
        picked.has(box.id) || consumers.has(box.id) || isShown(box.value)
          ? "picked"
          : near.has(box.id) && "near",
        !frames.has(box) && holders.has(box.id) && "holding",
        hovered?.item === box.id && "hovered",
        traces.some((trace) => trace.has(box.value?.[0] ?? box.id)) && "traced",
        !frames.has(box) && tints.get(box.id),
        !frames.has(box) && ruled.get(box.id),
        !frames.has(box) && faults.get(box.id),
      ]
        .filter(Boolean)
        .join(" "),
    badge: (box) => BADGES[box.change ?? faults.get(box.id) ?? ""] ?? "",
    edge: (edge) =>
      [isStrong(edge) && "strong", isTraced(edge) && "traced", overlaid.get(edge.value[1])]
        .filter(Boolean)
        .join(" "),
  };
}
