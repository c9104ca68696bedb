// What the browser keeps between visits. In a sandboxed frame it keeps nothing, which is no error.

/**
 * @template {object} T
 * @param {string} key
 * @param {T} defaults
 * @returns {T}
 */
export function recall(key, defaults) {
  try {
    return { ...defaults, ...JSON.parse(localStorage.getItem(`netglass.${key}`) ?? "{}") };
  } catch {
    return defaults;
  }
}

/**
 * @param {string} key
 * @param {object} value
 */
export function keep(key, value) {
  try {
    localStorage.setItem(`netglass.${key}`, JSON.stringify(value));
  } catch {
    // See above.
  }
}
