// What the user has set up for each document. It outlasts a reload, and never passes to another.

import { OwnData } from "./own-data.js";
import { betweenReloads } from "./storage.js";

// The path has the viewer's token, and so tells apart the viewers on one port.
const KEY = `desk.${location.pathname}`;

export class Desk {
  /** @type {Map<number, OwnData>} */
  #data = new Map();
  #versions = betweenReloads.recall(KEY, {
    /** @type {Record<number, VersionId>} By document, the one that was shown last. */
    left: {},
    /** @type {Record<number, VersionId>} By version, the one that was undone to reach it. */
    undone: {},
  });

  /** @param {object} [exported] The data of an exported page. */
  constructor(exported = {}) {
    this.exported = exported;
  }

  /** @param {number} document */
  dataOf(document) {
    const stored = () => betweenReloads.recall(`${KEY}.${document}`, this.exported);
    const data = this.#data.get(document) ?? OwnData.restored(stored());
    this.#data.set(document, data);
    return data;
  }

  /**
   * @param {number} document
   * @param {OwnData} data
   * @returns {boolean} Whether it will outlast a reload.
   */
  keepData(document, data) {
    this.#data.set(document, data);
    return betweenReloads.keep(`${KEY}.${document}`, data);
  }

  /**
   * @param {"left" | "undone"} kind
   * @param {number} key
   * @returns {VersionId | undefined}
   */
  version(kind, key) {
    return this.#versions[kind][key];
  }

  /**
   * @param {"left" | "undone"} kind
   * @param {number} key
   * @param {VersionId | undefined} version
   */
  keepVersion(kind, key, version) {
    if (version === undefined) delete this.#versions[kind][key];
    else this.#versions[kind][key] = version;
    betweenReloads.keep(KEY, this.#versions);
  }
}
