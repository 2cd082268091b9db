/** Finds a doc's entities by keys that are worked out from them, and follows the doc's changes. */

/** @import { Id } from "../types.js" */

/** @type {ReadonlySet<Id>} */
const NONE = new Set();

export class EntityIndex {
  /** @type {Map<string, Set<Id>>} */
  #ids = new Map();
  /** @type {Map<Id, readonly string[]>} */
  #keys = new Map();
  #takeChanged;
  #keysOf;

  /**
   * @param {() => Iterable<Id>} takeChanged gives the entities whose keys may have changed since
   *   its last call
   * @param {(id: Id) => readonly string[]} keysOf
   */
  constructor(takeChanged, keysOf) {
    this.#takeChanged = takeChanged;
    this.#keysOf = keysOf;
  }

  /** The entities that have this key, until the doc changes. @param {string} key */
  get(key) {
    for (const id of this.#takeChanged()) this.#update(id);
    return this.#ids.get(key) ?? NONE;
  }

  /** @param {Id} id */
  #update(id) {
    const [before, now] = [this.#keys.get(id) ?? [], this.#keysOf(id)];
    for (const key of before) {
      if (now.includes(key)) continue;
      const ids = this.#ids.get(key);
      ids?.delete(id);
      if (!ids?.size) this.#ids.delete(key);
    }
    for (const key of now) this.#ids.set(key, (this.#ids.get(key) ?? new Set()).add(id));
    if (now.length) this.#keys.set(id, now);
    else this.#keys.delete(id);
  }
}
