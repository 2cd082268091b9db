/** The `Map` that a view hands out. It reads from a source that never changes, and copies nothing. */

/**
 * @template Value
 * @typedef {object} Source
 * @property {number} size
 * @property {(key: string) => boolean} has
 * @property {(key: string) => Value | undefined} get
 * @property {() => readonly string[]} keys
 * @property {() => readonly Value[]} values
 */

/**
 * `structuredClone` and `postMessage` pass over a subclass's methods, and would silently give an
 * empty map. They cannot clone this function, so they throw an error that quotes it.
 */
const UNCLONABLE = () => "a view's map must be copied first, with new Map(map)";

/**
 * @template Value
 * @extends {Map<string, Value>}
 */
export class ReadOnlyMap extends Map {
  #source;

  /** @param {Source<Value>} source */
  constructor(source) {
    super();
    super.set("", /** @type {any} */ (UNCLONABLE));
    this.#source = source;
  }

  get size() {
    return this.#source.size;
  }

  /** @param {string} key */
  has(key) {
    return this.#source.has(key);
  }

  /** @param {string} key */
  get(key) {
    return this.#source.get(key);
  }

  keys() {
    return this.#source.keys().values();
  }

  values() {
    return this.#source.values().values();
  }

  /** @returns {MapIterator<[string, Value]>} */
  *entries() {
    const [keys, values] = [this.#source.keys(), this.#source.values()];
    for (let at = 0; at < keys.length; at++) yield [keys[at], values[at]];
  }

  [Symbol.iterator]() {
    return this.entries();
  }

  /** @param {(value: Value, key: string, map: this) => void} visit @param {unknown} [self] */
  forEach(visit, self) {
    for (const [key, value] of this) visit.call(self, value, key, this);
  }

  set() {
    return refuse();
  }

  delete() {
    return refuse();
  }

  clear() {
    refuse();
  }
}

/** @returns {never} */
function refuse() {
  throw new TypeError("a view's map is read-only: change a copy, made with new Map(map)");
}

/**
 * A map with these keys, in this order. A value is worked out only when it is asked for.
 * @template Value
 * @param {Iterable<string>} keys @param {(key: string) => Value} read
 */
export function lazyMap(keys, read) {
  const known = new Set(keys);
  return new ReadOnlyMap({
    size: known.size,
    has: (key) => known.has(key),
    get: (key) => (known.has(key) ? read(key) : undefined),
    keys: () => [...known],
    values: () => [...known].map(read),
  });
}
