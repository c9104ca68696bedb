// The language of searches: words that must all fit, "exact", /regex/ and key=value.
// Each term becomes a pattern that means the same to JavaScript and to Python.

const TERM = /(?:([\w.]+)=)?(?:"([^"]*)"?|\/(.+?)\/(?=\s|$)|(\S*))/g;
const SHAPE_OR_DTYPE = /^(-?\d+(,-?\d+)+|u?int\d+|b?float\d+)$/;
const PARTLY_MATCHED = ["", "name", "type", "weight", "layer"];
const KEY_ALIASES = new Map(Object.entries({ dtype: "type", shape: "type", id: "name" }));

/** @param {string} text */
const literal = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

/**
 * A list or a shape as bare items, so that it may be written as the edges show it.
 * @param {string} text
 */
const bare = (text) => text.replace(/×|(?<=\d)x(?=\d)/g, ",").replace(/[\s[\]"]/g, "");

/**
 * The text with any of some signs around each character, and its separators in any spelling.
 * @param {string} text
 * @param {string} signs
 */
function loosely(text, signs) {
  const parts = [...text].map((char) => (char === "," ? "[,×x]" : literal(char)));
  return ["", ...parts, ""].join(`[${signs}]*`);
}

/**
 * @param {string} text In lower case.
 * @param {boolean} isWhole
 */
function wordPattern(text, isWhole) {
  if (isWhole && text) return `^${loosely(bare(text), '\\s\\[\\]"')}$`;
  if (SHAPE_OR_DTYPE.test(bare(text)))
    return `(?<![a-z\\d-])${bare(text).replaceAll(",", ", ?")}(?!\\d)`;
  if (!/.[×x,]./.test(text)) return literal(text);
  // It may be some sizes in a row, with names among them: `batch×384`, or `batchx384`.
  const sizes = text.replace(/^\[|\]$|[()]/g, "").replace(/[×x]/g, ",");
  return `${literal(text)}|[\\[,]${loosely(sizes, "\\s()")}[\\],]`;
}

/** @param {string} text What stood between two slashes. */
function isPattern(text) {
  try {
    RegExp(text);
  } catch {
    return false;
  }
  // `/encoder/layer.0/` is likelier a scope than a pattern.
  return !/^[\w./-]*$/.test(text);
}

/**
 * @param {RegExpExecArray} term
 * @returns {Term}
 */
function termOf([, key = "", exact, pattern, word]) {
  const given = key.toLowerCase();
  const wanted = KEY_ALIASES.get(given) ?? given;
  const keys = given ? [given, wanted] : [];
  if (exact !== undefined) return { keys, pattern: `^${literal(exact)}$` };
  if (pattern !== undefined && isPattern(pattern)) return { keys, pattern, isTyped: true };
  const text = (word ?? `/${pattern}/`).toLowerCase();
  return { keys, pattern: wordPattern(text, !PARTLY_MATCHED.includes(wanted)) };
}

/**
 * @param {string} typed
 * @returns {Query}
 */
export function queryOf(typed) {
  const terms = [...typed.matchAll(TERM)].filter(([text]) => text).map(termOf);
  return { text: typed.trim().toLowerCase(), terms };
}
