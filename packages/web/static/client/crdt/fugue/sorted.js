/** A list that is sorted by a number. It lies in blocks, so that an insertion moves few items. */

const MAX_BLOCK_LEN = 256;

/**
 * The index of the first item that `isPast` holds for. It must hold for all the later ones.
 * @template Item
 * @param {Item[]} items @param {(item: Item) => boolean} isPast
 */
export function bisect(items, isPast) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (isPast(items[middle])) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** @template Item */
export class Sorted {
  /** No block is empty. @type {Item[][]} */
  #blocks = [];
  #key;

  /** @param {(item: Item) => number} key */
  constructor(key) {
    this.#key = key;
  }

  get last() {
    return this.#blocks.at(-1)?.at(-1);
  }

  all() {
    return this.#blocks.flat();
  }

  /** @param {Item} item */
  add(item) {
    const [number, at] = this.#from(this.#key(item));
    const block = this.#blocks[number];
    if (!block) this.#blocks.push([item]);
    else if (block.length < MAX_BLOCK_LEN) block.splice(at, 0, item);
    else {
      this.#blocks.splice(number + 1, 0, block.splice(MAX_BLOCK_LEN / 2));
      this.add(item);
    }
  }

  /** The last item whose key is less than this. @param {number} key @returns {Item | undefined} */
  below(key) {
    const [number, at] = this.#from(key);
    return this.#blocks[number]?.[at - 1];
  }

  /** The items whose keys are at least `from`, and less than `to`. */
  *between(/** @type {number} */ from, /** @type {number} */ to) {
    for (let [number, at] = this.#from(from); number < this.#blocks.length; number++, at = 0) {
      for (const block = this.#blocks[number]; at < block.length; at++) {
        if (this.#key(block[at]) >= to) return;
        yield block[at];
      }
    }
  }

  /** Remove those items, and give them. @param {number} from @param {number} to */
  take(from, to) {
    const taken = [...this.between(from, to)];
    let [number, at] = this.#from(from);
    for (let left = taken.length; left; at = 0) {
      left -= this.#blocks[number].splice(at, left).length;
      if (this.#blocks[number].length) number++;
      else this.#blocks.splice(number, 1);
    }
    return taken;
  }

  /** The block and the index right after the last item with a lesser key. @param {number} key */
  #from(key) {
    const isPast = (/** @type {Item} */ item) => this.#key(item) >= key;
    const number = Math.max(bisect(this.#blocks, (block) => isPast(block[0])) - 1, 0);
    return [number, bisect(this.#blocks[number] ?? [], isPast)];
  }
}
