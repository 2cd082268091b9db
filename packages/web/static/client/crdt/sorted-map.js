/**
 * An immutable map from strings, in the order of its keys. It is a B-tree, so a change copies one
 * path of small pages and shares all the others with the map before.
 */

import { bisect } from "../values.js";

const MAX_PAGE_LEN = 32;

/**
 * @typedef {object} Page Only the root can be empty. Pages that have shrunk are not joined.
 * @property {boolean} isLeaf
 * @property {string[]} keys Of a leaf's values, or the least key under each of a branch's pages.
 * @property {any[]} items A leaf's values, or a branch's pages.
 * @property {number} size How many values are under it.
 */

/** @template Value which is never undefined */
export class SortedMap {
  #root;
  /** @type {readonly Value[] | undefined} */
  #values;

  /** @param {Page} root */
  constructor(root = pageOf(true, [], [])) {
    this.#root = root;
  }

  get size() {
    return this.#root.size;
  }

  /** @param {string} key @returns {Value | undefined} */
  get(key) {
    if (typeof key !== "string") return undefined;
    let page = this.#root;
    while (!page.isLeaf) page = page.items[slotOf(page, key)];
    const slot = slotOf(page, key);
    return page.keys[slot] === key ? page.items[slot] : undefined;
  }

  /** @param {string} key */
  has(key) {
    return this.get(key) !== undefined;
  }

  /** The value with this many before it. @param {number} index @returns {Value | undefined} */
  at(index) {
    if (index < 0 || index >= this.size) return undefined;
    let [page, rest] = [this.#root, index];
    while (!page.isLeaf) {
      let slot = 0;
      while (rest >= page.items[slot].size) rest -= page.items[slot++].size;
      page = page.items[slot];
    }
    return page.items[rest];
  }

  /** How many keys are before this one, which must be in the map. @param {string} key */
  indexOf(key) {
    let [page, index] = [this.#root, 0];
    while (!page.isLeaf) {
      const slot = slotOf(page, key);
      index += sizeOf(page.items.slice(0, slot));
      page = page.items[slot];
    }
    return index + slotOf(page, key);
  }

  /** @returns {readonly string[]} */
  keys() {
    return flatten(this.#root, "keys");
  }

  /** The array is made at the first call, and is the same object at each later one. */
  values() {
    this.#values ??= this.size ? flatten(this.#root, "items") : Object.freeze([]);
    return this.#values;
  }

  /**
   * This same map, if it has that value already.
   * @param {string} key @param {Value} value @returns {SortedMap<Value>}
   */
  with(key, value) {
    const pages = put(this.#root, key, value);
    if (pages[0] === this.#root) return this;
    return new SortedMap(pages.length === 1 ? pages[0] : branchOf(pages));
  }

  /** This same map, if it lacks the key. @param {string} key @returns {SortedMap<Value>} */
  without(key) {
    return this.has(key) ? new SortedMap(drop(this.#root, key)[0]) : this;
  }
}

/** @type {SortedMap<any>} */
export const EMPTY = new SortedMap();

/** @param {boolean} isLeaf @param {string[]} keys @param {any[]} items @returns {Page} */
function pageOf(isLeaf, keys, items, size = isLeaf ? items.length : sizeOf(items)) {
  return { isLeaf, keys, items, size };
}

/** @param {Page[]} pages */
function branchOf(pages) {
  return pageOf(false, pages.map(leastKey), pages);
}

/** @param {Page} page */
function leastKey(page) {
  return page.keys[0];
}

/** @param {Page[]} pages */
function sizeOf(pages) {
  return pages.reduce((sum, page) => sum + page.size, 0);
}

/** The last slot whose key is not above this one, or else the first. @param {Page} page @param {string} key */
function slotOf({ keys }, key) {
  return Math.max(bisect(keys, (other) => other > key) - 1, 0);
}

/** @param {Page} page @param {"keys" | "items"} part @returns {any[]} */
function flatten(page, part) {
  if (page.isLeaf) return page[part].slice();
  const parts = page.items.map((child) => (child.isLeaf ? child[part] : flatten(child, part)));
  return [].concat(...parts); // many times faster than `flat`
}

/**
 * The one or two pages that take this page's place.
 * @param {Page} page @param {string} key @param {unknown} value @returns {Page[]}
 */
function put(page, key, value) {
  const { isLeaf, keys, items } = page;
  const slot = slotOf(page, key);
  if (!isLeaf) {
    const pages = put(items[slot], key, value);
    return pages[0] === items[slot] ? [page] : withPages(page, slot, pages);
  }
  if (keys[slot] === key) {
    return [items[slot] === value ? page : pageOf(true, keys, spliced(items, slot, 1, [value]))];
  }
  const at = keys[slot] < key ? slot + 1 : slot;
  return fitted(pageOf(true, spliced(keys, at, 0, [key]), spliced(items, at, 0, [value])));
}

/**
 * The page without a key that it has, or no page if that was its last.
 * @param {Page} page @param {string} key @returns {Page[]}
 */
function drop(page, key) {
  const { isLeaf, keys, items } = page;
  const slot = slotOf(page, key);
  if (!isLeaf) return withPages(page, slot, drop(items[slot], key));
  return fitted(pageOf(true, spliced(keys, slot, 1, []), spliced(items, slot, 1, [])));
}

/** A branch with `pages` in place of one of its own. @param {Page} branch @param {number} slot @param {Page[]} pages */
function withPages({ keys, items, size }, slot, pages) {
  const [newKeys, newSize] = [pages.map(leastKey), size - items[slot].size + sizeOf(pages)];
  return fitted(
    pageOf(false, spliced(keys, slot, 1, newKeys), spliced(items, slot, 1, pages), newSize),
  );
}

/** No page for an empty one, and two for one that is too long. @param {Page} page */
function fitted(page) {
  const { isLeaf, keys, items } = page;
  if (keys.length <= MAX_PAGE_LEN) return keys.length ? [page] : [];
  const half = MAX_PAGE_LEN / 2;
  return [
    pageOf(isLeaf, keys.slice(0, half), items.slice(0, half)),
    pageOf(isLeaf, keys.slice(half), items.slice(half)),
  ];
}

/** @template Item @param {Item[]} items @param {number} at @param {number} removed @param {Item[]} added */
function spliced(items, at, removed, added) {
  const copy = items.slice();
  if (removed === 1 && added.length === 1) copy[at] = added[0];
  else copy.splice(at, removed, ...added);
  return copy;
}
