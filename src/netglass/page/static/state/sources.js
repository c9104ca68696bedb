// Asking the server. An exported page has `exported.js` in its place.

import { download } from "../dom.js";
import { IS_WIDGET, askKernel } from "./kernel.js";

const MOST_KEPT = 32;
/** @type {(keyof Routes)[]} These answer the same whenever they are asked the same. */
const KEPT = [
  "comparison",
  "edits",
  "files",
  "findings",
  "item",
  "lineage",
  "matching",
  "operator",
  "overview",
  "sheet",
  "statistics",
  "targets",
  "tensor",
  "text",
  "trace",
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
export function serverSource() {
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
