// Where answers come from: the server, or the data inside an exported page.

const MOST_KEPT = 32;
const NEVER_KEPT = ["status", "uploaded", "example", "reopen", "npy", "picture", "model_file"];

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
 * @param {string} address
 * @param {BodyInit} body
 */
export async function post(address, body) {
  const response = await fetch(address, { method: "POST", body }).catch(() => null);
  if (!response?.ok) throw new ProblemError(STOPPED);
  const { data, error } = await response.json();
  if (error) throw new ProblemError(error);
  return data;
}

/** @returns {Source} */
function serverSource() {
  /** @type {Map<string, Promise<any>>} */
  const kept = new Map();
  return {
    isLive: true,
    ask(route, request = {}) {
      const body = JSON.stringify(request);
      const key = `${route} ${body}`;
      const answer = kept.get(key) ?? post(`api/${route}`, body);
      kept.delete(key);
      if (!NEVER_KEPT.includes(route)) kept.set(key, answer);
      if (kept.size > MOST_KEPT) kept.delete([...kept.keys()][0]);
      answer.catch(() => kept.delete(key));
      return answer;
    },
  };
}

/**
 * A large page holds its data compressed.
 * @param {string} text
 */
async function unpack(text) {
  const content = JSON.parse(text);
  if (typeof content !== "string") return content;
  const packed = new Blob([Uint8Array.from(atob(content), (char) => char.charCodeAt(0))]);
  return new Response(packed.stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

/**
 * @param {string} text
 * @returns {Promise<Source>}
 */
async function embeddedSource(text) {
  const content = await unpack(text);
  if (content.theme === "dark") document.documentElement.dataset.defaultTheme = "dark";
  const finder = (/** @type {[unknown, any][]} */ pairs) => {
    const found = new Map(pairs.map(([key, value]) => [JSON.stringify(key), value]));
    return (/** @type {unknown} */ key) => found.get(JSON.stringify(key));
  };
  const { sheets, items, tensors, operators } = content;
  const [sheet, item, tensor, operator] = [sheets, items, tensors, operators].map(finder);
  /** @type {Sheet} */
  const first = sheet("");
  const onFirst = new Set([...first.boxes, ...first.frames].map((box) => box.id));
  const holderOf = (/** @type {string} */ id) => (onFirst.has(id) ? "" : item(id)?.path.at(-1)?.id);
  const documents = [{ name: content.overview.name, revision: 0 }];
  /** @type {Record<string, (request: any) => unknown>} */
  const routes = {
    status: () => ({
      version: content.version,
      given: content.comparison ? 2 : 1,
      dims: {},
      documents,
      largestUpload: 0,
    }),
    sheet: ({ inside, reveal }) => sheet(reveal.length ? holderOf(reveal[0]) : inside) ?? first,
    item: (request) => item(request.id),
    tensor: (request) => tensor(request.tensor),
    operator: (request) => operator(request.operator),
  };
  return {
    isLive: false,
    async ask(route, request = {}) {
      const answer = routes[route] ? routes[route](request) : content[route];
      if (answer === undefined) throw new ProblemError({ message: "that is not in this file" });
      return answer;
    },
  };
}

export async function openSource() {
  const embedded = document.getElementById("model")?.textContent;
  return embedded ? embeddedSource(embedded) : serverSource();
}
