// Where answers come from: the server, or the data inside an exported page.

import { download } from "../dom.js";
import { IS_WIDGET, askKernel } from "./kernel.js";

const MOST_KEPT = 32;
/** @type {(keyof Routes)[]} These answer the same whenever they are asked the same. */
const KEPT = [
  "comparison",
  "edits",
  "files",
  "findings",
  "index",
  "item",
  "operator",
  "overview",
  "sheet",
  "statistics",
  "targets",
  "tensor",
  "text",
  "weights",
  "window",
];

export class ProblemError extends Error {
  /** @param {Problem} problem */
  constructor(problem) {
    super(problem.message);
    this.problem = problem;
  }
}

export const STOPPED = { message: "the viewer has stopped", help: "run `netglass view` again" };

/**
 * @param {unknown} error
 * @returns {Problem}
 */
export function problemOf(error) {
  if (error instanceof ProblemError) return error.problem;
  return { message: error instanceof Error ? error.message : String(error) };
}

/**
 * Not with `fetch`, which can't tell how much is sent. Hanging up stops the server's work.
 * @param {string} address
 * @param {string | Blob} body
 * @param {AbortSignal} [signal]
 * @param {(bytes: number) => void} [sent]
 * @returns {Promise<any>}
 */
function postOverHttp(address, body, signal, sent) {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const request = Object.assign(new XMLHttpRequest(), { responseType: "json" });
    const abort = () => request.abort();
    signal?.addEventListener("abort", abort);
    if (sent) request.upload.addEventListener("progress", ({ loaded }) => sent(loaded));
    request.addEventListener("loadend", () => {
      signal?.removeEventListener("abort", abort);
      if (signal?.aborted) reject(signal.reason);
      else resolve(request.response ?? { error: STOPPED });
    });
    request.open("POST", address);
    request.send(body);
  });
}

/** @type {typeof postOverHttp} */
export const post = async (address, body, signal, sent) => {
  const { data, error } = IS_WIDGET
    ? JSON.parse(await (await askKernel(address, new Blob([body]), signal, sent)).text())
    : await postOverHttp(address, body, signal, sent);
  if (error) throw new ProblemError(error);
  return data;
};

/**
 * Hand the browser a file that the server has written.
 * @param {string} address
 * @param {AbortSignal} signal
 */
export async function downloadOffer(address, signal) {
  if (!IS_WIDGET) return download(address);
  const file = await askKernel(address, new Blob(), signal);
  download(file, file.name);
}

/** @returns {Source} */
function serverSource() {
  /** @type {Map<string, Promise<any>>} */
  const kept = new Map();
  return {
    isLive: true,
    ask(route, request, signal) {
      const body = JSON.stringify(request);
      const key = `${route} ${body}`;
      const answer = kept.get(key) ?? post(`api/${route}`, body, signal);
      kept.delete(key);
      if (KEPT.includes(route)) kept.set(key, answer);
      if (kept.size > MOST_KEPT) kept.delete([...kept.keys()][0]);
      answer.catch(() => kept.delete(key));
      return answer;
    },
  };
}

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
 * @param {string} text
 * @returns {Promise<Source>}
 */
async function embeddedSource(text) {
  const content = await unpack(text);
  if (content.theme === "dark") document.documentElement.dataset.defaultTheme = "dark";
  const [sheet, item] = [finder(content.sheets), finder(content.items)];
  const [tensor, operator] = [finder(content.tensors), finder(content.operators)];
  const [[, first]] = content.sheets;
  const onFirst = new Set([...first.boxes, ...first.frames].map((box) => box.id));
  const holderOf = (/** @type {string} */ id) =>
    (!onFirst.has(id) && item(id)?.path.at(-1)?.id) || "";
  /** @type {{[R in keyof Routes]?: (request: Routes[R]["request"]) => Routes[R]["answer"] | null | undefined}} */
  const routes = {
    status: () => statusOf(content),
    files: () => ({ identity: location.pathname, missing: [], members: [], member: "" }),
    overview: () => content.overview,
    index: () => content.index,
    weights: () => content.weights,
    comparison: () => content.comparison,
    sheet: ({ layout: { inside, reveal } }) => sheet(reveal ? holderOf(reveal) : inside) ?? first,
    item: (request) => item(request.id),
    tensor: (request) => tensor(request.tensor),
    operator: (request) => operator(request.operator),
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

export async function openSource() {
  const embedded = document.getElementById("model")?.textContent;
  return embedded ? embeddedSource(embedded) : serverSource();
}
