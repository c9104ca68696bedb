// The language of searches: words that must all fit, "exact", /regex/ and key=value.

/** @import { Entry } from "./model-index.js" */

/** @typedef {[key: string, value: string][]} Fields */

const TERM = /(?:([\w.]+)=)?(?:"([^"]*)"?|\/(.+?)\/(?=\s|$)|(\S*))/g;
const KEY_ALIASES = new Map(Object.entries({ dtype: "type", shape: "type", id: "name" }));

/** @type {WeakMap<Entry, Fields>} */
const known = new WeakMap();

/** @param {Entry} entry */
function fieldsOf(entry) {
  const lines = () => `name=${entry.name}\n${entry.words}`.toLowerCase().split("\n");
  const split = (/** @type {string} */ line) => line.split(/=(.*)/s, 2);
  const fields = known.get(entry) ?? /** @type {Fields} */ (lines().filter(Boolean).map(split));
  known.set(entry, fields);
  return fields;
}

/**
 * @param {RegExpExecArray} term
 * @returns {(value: string) => boolean}
 */
function valueTest([, , exact, pattern, word]) {
  if (exact !== undefined) return (value) => value === exact.toLowerCase();
  const text = (word ?? `/${pattern}/`).toLowerCase();
  // A shape may be written as the edges show it, and a list without its spaces.
  const sizes = text.replace(/×|(?<=\d)x(?=\d)/g, ",");
  const holds = (/** @type {string} */ value) =>
    value.includes(text) || (sizes.includes(",") && value.replaceAll(" ", "").includes(sizes));
  // `/encoder/layer.0/` is likelier a scope than a pattern.
  if (pattern === undefined || /^[\w./-]*$/.test(pattern)) return holds;
  try {
    const regex = new RegExp(pattern, "i");
    return (value) => regex.test(value);
  } catch {
    return holds;
  }
}

/**
 * The entries that fit, those that are called just so first.
 * @param {Entry[]} entries
 * @param {string} query
 */
export function search(entries, query) {
  const terms = [...query.matchAll(TERM)].filter(([text]) => text);
  const tests = terms.map((term) => {
    const [given, fits] = [term[1]?.toLowerCase(), valueTest(term)];
    const wanted = KEY_ALIASES.get(given) ?? given;
    return (/** @type {Fields[0]} */ [key, value = ""]) =>
      (!wanted || key === wanted || key === given) && fits(value);
  });
  const plain = query.trim().toLowerCase().replaceAll('"', "");
  /** @type {Entry[][]} */
  const ranks = [[], [], [], []];
  for (const entry of entries) {
    const [name, note] = [entry.name.toLowerCase(), entry.note.toLowerCase()];
    if (name.includes(plain) || tests.every((test) => fieldsOf(entry).some(test))) {
      const isExact = terms.some((term) => term[2] !== undefined);
      if (isExact && !tests.every((test) => fieldsOf(entry).some(test))) continue;
      ranks[[name === plain, note === plain, name.includes(plain), true].indexOf(true)].push(entry);
    }
  }
  return plain ? ranks.flat() : [];
}
