// An exported page answers from its own data what the server's routes would.

import { sortedBy } from "../format.js";
import { ItemTree } from "./item-tree.js";
import { ProblemError } from "./sources.js";

/** @typedef {{[R in keyof Routes]?: (request: Routes[R]["request"]) => Routes[R]["answer"] | null | undefined}} Answers */

/**
 * A large page holds its data compressed.
 * @param {string} text
 * @returns {Promise<Export>}
 */
async function unpack(text) {
  const content = JSON.parse(text);
  if (typeof content !== "string") return content;
  const packed = new Blob([Uint8Array.from(atob(content), (char) => char.charCodeAt(0))]);
  return new Response(packed.stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

/**
 * @template Key, Found
 * @param {[Key, Found][]} pairs
 */
function finder(pairs) {
  const found = new Map(pairs.map(([key, value]) => [JSON.stringify(key), value]));
  return (/** @type {Key} */ key) => found.get(JSON.stringify(key));
}

/**
 * An exported comparison has two versions, though its data is of both at once.
 * @param {Export} content
 * @returns {Status}
 */
function statusOf({ version, comparison, overview: { name } }) {
  const ids = /** @type {VersionId[]} */ (comparison ? [0, 1] : [0]);
  return {
    release: version,
    given: ids.length,
    dims: {},
    documents: ids.map((latest) => ({ name, member: "", latest })),
    versions: ids.map((base) => ({ document: base, base, edits: 0, previous: null })),
    largestUpload: 0,
    activity: "",
  };
}

/**
 * @param {Export} content
 * @param {Query} query
 * @param {string[]} kinds
 */
function fitting({ entries }, { text, terms }, kinds) {
  const tests = terms.map(({ keys, pattern }) => {
    const regex = new RegExp(pattern, "i");
    return (/** @type {Row} */ [key, value]) =>
      (!keys.length || keys.includes(key)) && regex.test(value);
  });
  const fits = (/** @type {Export["entries"][0]} */ [{ kind, name }, fields]) =>
    kinds.includes(kind) && (name.toLowerCase() === text || tests.every((x) => fields.some(x)));
  return entries.filter(fits).map(([result]) => result);
}

/**
 * @param {Export} content
 * @param {Routes["search"]["request"]} request
 * @returns {Results}
 */
function search(content, { query, kinds, most }) {
  const [found, text] = [fitting(content, query, kinds), query.text.replaceAll('"', "")];
  const rank = (/** @type {Result} */ each) => {
    const [name, note] = [each.name.toLowerCase(), each.note.toLowerCase()];
    return [name === text, note === text, name.includes(text), true].indexOf(true);
  };
  const first = sortedBy(found, rank, 1).slice(0, most);
  return { first, total: found.length, hasNodes: found.some(({ kind }) => kind === "node") };
}

/**
 * @param {Export} content
 * @param {Routes["weights"]["request"]} request
 * @returns {Weights}
 */
function weights(content, { query, constants: wanted, order, sign, span }) {
  const constants = content.constants === null ? null : (wanted ?? content.constants);
  const names = new Set(fitting(content, query, ["weight"]).map(({ name }) => name));
  const rows = content.weights.filter(
    ({ name, role }) => names.has(name) && (constants || role !== "Constant"),
  );
  const sum = (/** @type {"bytes" | "values"} */ key) => rows.reduce((all, x) => all + x[key], 0);
  return {
    rows: (order ? sortedBy(rows, (each) => each[order], sign) : rows).slice(...span),
    ...{ count: rows.length, values: sum("values"), bytes: sum("bytes"), constants },
  };
}

/**
 * The leaves along the flow from some, and those too.
 * @param {Export["flows"]} flows
 * @param {string[]} leaves
 * @param {string} way
 */
function reach(flows, leaves, way) {
  const [near, far] = way === "up" ? [1, 0] : [0, 1];
  const [next, reached] = [Map.groupBy(flows, (flow) => flow[near]), new Set(leaves)];
  for (const id of reached) next.get(id)?.forEach((flow) => reached.add(flow[far]));
  return [...reached];
}

/**
 * @param {Export} content
 * @returns {Answers}
 */
function wholeModelAnswers(content) {
  const { flows } = content;
  const items = new Map(content.items);
  const parents = content.items.map(
    ([id, { path }]) => /** @type {Row} */ ([id, path.at(-1)?.id ?? ""]),
  );
  const tree = new ItemTree({ parents, unnamed: [] });
  const holding = (/** @type {string[]} */ ids, /** @type {string[]} */ among) => {
    const found = tree.withGroups(ids);
    return among.filter((id) => found.has(id));
  };
  /** @type {(id: string) => string[]} */
  const leavesOf = (id) => items.get(id)?.members?.flatMap((each) => leavesOf(each.id)) ?? [id];
  const matches = (/** @type {{query: Query}} */ { query }) =>
    fitting(content, query, ["node"]).map(({ item }) => item);
  return {
    search: (request) => search(content, request),
    weights: (request) => weights(content, request),
    matches,
    matching: (request) => holding(matches(request), request.among),
    lineage: () => ({ parents, unnamed: [] }),
    trace({ ids, value, way, among }) {
      if (!value) return holding(reach(flows, ids.flatMap(leavesOf), way), among);
      const [producer, name] = value;
      const own = flows.filter((flow) => way === "up" || flow[0] !== producer || flow[2] === name);
      return holding(reach(own, [producer], way), among);
    },
  };
}

/**
 * @param {string} text
 * @returns {Promise<Source>}
 */
export async function exportedSource(text) {
  const content = await unpack(text);
  if (content.theme === "dark") document.documentElement.dataset.defaultTheme = "dark";
  const [sheet, item] = [finder(content.sheets), finder(content.items)];
  const [tensor, operator] = [finder(content.tensors), finder(content.operators)];
  const [[, first]] = content.sheets;
  const onFirst = new Set([...first.boxes, ...first.frames].map((box) => box.id));
  const holderOf = (/** @type {string} */ id) =>
    (!onFirst.has(id) && item(id)?.path.at(-1)?.id) || "";
  /** @type {Answers} */
  const routes = {
    status: () => statusOf(content),
    files: () => ({ identity: location.pathname, missing: [], members: [], member: "" }),
    overview: () => content.overview,
    comparison: () => content.comparison,
    sheet: ({ layout: { inside, reveal } }) => sheet(reveal ? holderOf(reveal) : inside) ?? first,
    item: (request) => item(request.id),
    tensor: (request) => tensor(request.tensor),
    operator: (request) => operator(request.operator),
    ...wholeModelAnswers(content),
  };
  return {
    isLive: false,
    notes: /** @type {Source["notes"]} */ (content.notes ?? undefined),
    async ask(route, request) {
      const answer = routes[route]?.(request);
      if (!answer) throw new ProblemError({ message: "that is not in this file" });
      return answer;
    },
  };
}
