/** Dots and values: how they are written, and how they compare. */

/** @import { Actor, Id } from "./types.js" */

/** @type {(actor: Actor) => Id} */
export const dotOf = ({ actor, counter }) => `${actor}:${counter}`;

/** @type {(dot: Id) => string} */
export const actorOf = (dot) => dot.slice(0, dot.indexOf(":"));

/** @type {(dot: Id) => [actor: string, counter: number]} */
export const splitDot = (dot) => [actorOf(dot), Number(dot.slice(dot.indexOf(":") + 1))];

/**
 * Orders numbers, or ASCII strings, as Python does.
 * @type {<T extends string | number>(left: T, right: T) => number}
 */
export const compare = (left, right) => (left < right ? -1 : left > right ? 1 : 0);

/** @type {(left: unknown, right: unknown) => boolean} */
export const same = (left, right) => JSON.stringify(left) === JSON.stringify(right);

/**
 * Whether two pieces of JSON data are equal, whatever the order of their keys. Unlike `same`, it
 * does not look into the parts that they share.
 * @param {any} left @param {any} right @returns {boolean}
 */
export function equal(left, right) {
  if (left === right) return true;
  if (!left || !right || typeof left !== "object" || typeof right !== "object") return false;
  const keys = Object.keys(left);
  return (
    Array.isArray(left) === Array.isArray(right) &&
    keys.length === Object.keys(right).length &&
    keys.every((key) => Object.hasOwn(right, key) && equal(left[key], right[key]))
  );
}

/** @type {<V>(left: readonly V[], right: readonly V[]) => boolean} */
export const sameItems = (left, right) =>
  left.length === right.length && left.every((item, at) => item === right[at]);

/**
 * Text that a board takes: without NUL, and with U+FFFD for each half of a cut emoji.
 * @param {string} text
 */
export function sanitize(text) {
  return text.replaceAll("\0", "").replace(/\p{Surrogate}/gu, "\ufffd");
}

/**
 * The text, mended and cut to at most this many code points.
 * @param {string} text @param {number} maxLen
 */
export function clip(text, maxLen) {
  return [...sanitize(text)].slice(0, maxLen).join("");
}

/** @type {(number: number) => string} */
export const formatNumber = (number) => number.toLocaleString("en");

/** Any value, as an error message shows it. @param {unknown} name */
export const quoted = (name) =>
  typeof name === "string" ? `'${name.slice(0, 64)}'` : `(${name === null ? null : typeof name})`;

/** Whether it is a plain object. @param {unknown} value @returns {value is Record<string, any>} */
export const isRecord = (value) => Object.prototype.toString.call(value) === "[object Object]";

/** A copy of JSON data, which its giver cannot change. @type {<T>(value: T) => T} */
export const copyOf = (value) => JSON.parse(JSON.stringify(value));

/** @type {<K, V>(lists: Map<K, V[]>, key: K, value: V) => void} */
export function append(lists, key, value) {
  if (!lists.get(key)?.push(value)) lists.set(key, [value]);
}

/** The size of a text in UTF-8. @type {(text: string) => number} */
export const byteLength = (text) => encoder.encode(text).length;

const encoder = new TextEncoder();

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
