// Numbers and names for people, as the command line writes them.

/**
 * @param {number} number
 * @param {number} step
 * @param {string[]} units
 */
function scaled(number, step, units) {
  let power = 0;
  for (; number >= 999.5 && power < units.length - 1; power++) number /= step;
  return `${power ? number.toPrecision(3) : number} ${units[power]}`.trim();
}

/** @param {number} size */
export const bytes = (size) => scaled(size, 1024, ["B", "KiB", "MiB", "GiB", "TiB", "PiB"]);

/**
 * Not with `toLocaleString`, whose first call would delay the first picture.
 * @param {number} number
 */
export const whole = (number) => number.toFixed().replace(/\B(?=(\d{3})+$)/g, ",");

/** @param {number} number */
export const count = (number) =>
  number < 10_000 ? whole(number) : scaled(number, 1000, ["", "k", "M", "G", "T", "P"]);

/** @param {number} number */
export const figure = (number) =>
  Math.abs(number) >= 1e12
    ? number.toExponential(3)
    : Number.isInteger(number)
      ? whole(number)
      : String(Number(number.toPrecision(4)));

/**
 * @param {number} number
 * @param {string} noun
 */
export const plural = (number, noun) => `${whole(number)} ${noun}${number === 1 ? "" : "s"}`;

/**
 * In the middle, since names differ at both ends.
 * @param {string} text
 * @param {number} longest
 */
export function shortened(text, longest) {
  const half = Math.floor((longest - 1) / 2);
  return text.length <= longest ? text : `${text.slice(0, half)}…${text.slice(-half)}`;
}

/**
 * Numbers in texts count as numbers, so that `layer.2` comes before `layer.10`.
 * @template T
 * @param {T[]} rows
 * @param {(row: T) => string | number} key
 * @param {number} sign
 */
export function sortedBy(rows, key, sign) {
  const { compare } = new Intl.Collator("en", { numeric: true });
  const order = (/** @type {string | number} */ a, /** @type {string | number} */ b) =>
    typeof a === "number" ? a - Number(b) : compare(a, `${b}`);
  return rows.toSorted((a, b) => sign * order(key(a), key(b)));
}
