// What the browser keeps. In a sandboxed frame it keeps nothing, so the page does while it lasts.

/** @type {Map<string, object>} */
const refused = new Map();

/** @param {() => Storage} storage Even naming it may throw. */
const storeIn = (storage) => ({
  /**
   * @template {object} T
   * @param {string} key
   * @param {T} defaults
   * @returns {T}
   */
  recall(key, defaults) {
    try {
      return { ...defaults, ...JSON.parse(storage().getItem(`netglass.${key}`) ?? "{}") };
    } catch {
      return { ...defaults, ...refused.get(key) };
    }
  },

  /**
   * @param {string} key
   * @param {object} value
   * @returns {boolean} Whether there was room.
   */
  keep(key, value) {
    try {
      storage().removeItem(`netglass.${key}`);
      storage().setItem(`netglass.${key}`, JSON.stringify(value));
      return true;
    } catch {
      refused.set(key, value);
      return false;
    }
  },
});

export const betweenVisits = storeIn(() => localStorage);

export const betweenReloads = storeIn(() => sessionStorage);
