// The language of searches: words that must all fit, "exact", /regex/ and key=value.

/** @import { Entry } from "./model-index.js" */

/** @typedef {[key: string, value: string][]} Fields */

const TERM = /(?:([\w.]+)=)?(?:"([^"]*)"?|\/(.+?)\/(?=\s|$)|(\S*))/g;
const SHAPE_OR_DTYPE = /^(-?\d+(,-?\d+)+|u?int\d+|b?float\d+)$/;
const PARTLY_MATCHED = ["", "name", "type", "weight"];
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
 * A list or a shape as bare items, so that it may be written as the edges show it.
 * @param {string} text
 */
const bare = (text) => text.replace(/×|(?<=\d)x(?=\d)/g, ",").replace(/[\s[\]"]/g, "");

/**
 * @param {string} text In lower case.
 * @param {boolean} isWhole
 * @returns {(value: string) => boolean}
 */
function wordTest(text, isWhole) {
  if (isWhole && text) return (value) => bare(value) === bare(text);
  if (!SHAPE_OR_DTYPE.test(bare(text))) return (value) => value.includes(text);
  const token = new RegExp(`(?<![a-z\\d-])${bare(text)}(?!\\d)`);
  return (value) => token.test(value.replaceAll(", ", ","));
}

/**
 * @param {RegExpExecArray} term
 * @returns {(field: Fields[0]) => boolean}
 */
function fieldTest([, key = "", exact, pattern, word]) {
  const given = key.toLowerCase();
  const wanted = KEY_ALIASES.get(given) ?? given;
  let fits = wordTest((word ?? `/${pattern}/`).toLowerCase(), !PARTLY_MATCHED.includes(wanted));
  if (exact !== undefined) fits = (value) => value === exact.toLowerCase();
  try {
    // `/encoder/layer.0/` is likelier a scope than a pattern.
    const regex = pattern !== undefined && !/^[\w./-]*$/.test(pattern) && new RegExp(pattern, "i");
    if (regex) fits = (value) => regex.test(value);
  } catch {
    // What is no pattern is looked for as it is.
  }
  return ([field, value = ""]) => (!wanted || field === wanted || field === given) && fits(value);
}

/**
 * The entries that fit, those that are called just so first.
 * @param {Entry[]} entries
 * @param {string} query
 */
export function search(entries, query) {
  const tests = [...query.matchAll(TERM)].filter(([text]) => text).map(fieldTest);
  const plain = query.trim().toLowerCase();
  const unquoted = plain.replaceAll('"', "");
  /** @type {Entry[][]} */
  const ranks = [[], [], [], []];
  for (const entry of plain ? entries : []) {
    const [name, note] = [entry.name.toLowerCase(), entry.note.toLowerCase()];
    // A name may be pasted whole, whatever signs it has.
    if (name !== plain && !tests.every((test) => fieldsOf(entry).some(test))) continue;
    ranks[[name === unquoted, note === unquoted, name.includes(unquoted), true].indexOf(true)].push(
      entry,
    );
  }
  return ranks.flat();
}
