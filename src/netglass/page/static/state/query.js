// The language of searches: words that must all fit, "exact", /regex/ and key=value.

/** @import { Entry } from "./model-index.js" */

const TERM = /(?:([\w.]+)=)?(?:"([^"]*)"?|\/(.+?)\/(?=\s|$)|(\S*))/g;
const SHAPE_OR_DTYPE = /^(-?\d+(,-?\d+)+|u?int\d+|b?float\d+)$/;
const PARTLY_MATCHED = ["", "name", "type", "weight", "layer"];
const KEY_ALIASES = new Map(Object.entries({ dtype: "type", shape: "type", id: "name" }));

/** @type {WeakMap<Entry, Row[]>} */
const known = new WeakMap();

/** @param {Entry} entry */
function fieldsOf(entry) {
  const lower = (/** @type {Row} */ [key, text]) =>
    /** @type {Row} */ ([key.toLowerCase(), text.toLowerCase()]);
  const fields = known.get(entry) ?? [lower(["name", entry.name]), ...entry.fields.map(lower)];
  known.set(entry, fields);
  return fields;
}

/**
 * A list or a shape as bare items, so that it may be written as the edges show it.
 * @param {string} text
 */
const bare = (text) => text.replace(/×|(?<=\d)x(?=\d)/g, ",").replace(/[\s[\]"]/g, "");

/**
 * Whether a type has some sizes in a row, which may be names: `batch×384`, or `batchx384`.
 * @param {string} type
 * @param {string} sizes
 */
function hasSizes(type, sizes) {
  const joined = (/** @type {string} */ text) =>
    `x${text.replace(/[\s()]/g, "").replace(/[×,[\]]/g, "x")}x`;
  return type.includes("[") && joined(type).includes(joined(sizes.replace(/^\[|\]$/g, "")));
}

/**
 * @param {string} text In lower case.
 * @param {boolean} isWhole
 * @returns {(value: string) => boolean}
 */
function wordTest(text, isWhole) {
  if (isWhole && text) return (value) => bare(value) === bare(text);
  if (!SHAPE_OR_DTYPE.test(bare(text))) {
    const mayBeShape = /.[×x,]./.test(text);
    return (value) => value.includes(text) || (mayBeShape && hasSizes(value, text));
  }
  const token = new RegExp(`(?<![a-z\\d-])${bare(text)}(?!\\d)`);
  return (value) => token.test(value.replaceAll(", ", ","));
}

/**
 * @param {RegExpExecArray} term
 * @returns {(field: Row) => boolean}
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
  return ([field, value]) => (!wanted || field === wanted || field === given) && fits(value);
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
