/** Dots and values: how they are spelled, and how they compare. */

import { InvalidOperation } from "./errors.js";
import { LIMITS } from "./limits.js";

/** @import { Clock, Entry, Id } from "./types.js" */

/** @type {(clock: Clock) => Id} */
export const dotOf = ({ actor, counter }) => `${actor}:${counter}`;

/** @type {(entry: Entry) => Id} */
export const writerOf = ([, actor, counter]) => `${actor}:${counter}`;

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

/** An ASCII form that orders any two values. @param {unknown} value */
export function fingerprint(value) {
  const spell = (/** @type {string} */ unit) => unit.charCodeAt(0).toString(16).padStart(4, "0");
  return JSON.stringify(value).replace(/[^ -~]/g, (unit) => `\\u${spell(unit)}`);
}

/**
 * Text that a board takes: without NUL, and with U+FFFD for each half of a cut emoji.
 * @param {string} text
 */
export function mend(text) {
  return text.replaceAll("\0", "").replace(/\p{Surrogate}/gu, "\ufffd");
}

/**
 * The text, mended and cut to at most this many code points.
 * @param {string} text @param {number} maxLen
 */
export function clip(text, maxLen) {
  return [...mend(text)].slice(0, maxLen).join("");
}

/** @type {(number: number) => string} */
export const spelled = (number) => number.toLocaleString("en");

/** Any value, as an error message shows it. @param {unknown} name */
export const quoted = (name) =>
  typeof name === "string" ? `'${name.slice(0, 64)}'` : `(${name === null ? null : typeof name})`;

/** Whether it is a plain object. @param {unknown} value @returns {value is Record<string, any>} */
export const isRecord = (value) => Object.prototype.toString.call(value) === "[object Object]";

/** A copy of JSON data, which its giver cannot change. @type {<T>(value: T) => T} */
export const copyOf = (value) => JSON.parse(JSON.stringify(value));

/** What `setPresence` sends. @param {unknown} data */
export function presenceText(data) {
  let text;
  try {
    text = JSON.stringify(data ?? null);
  } catch {}
  if (text === undefined) throw new InvalidOperation("what is shared must be JSON");
  if (new TextEncoder().encode(text).length > LIMITS.MAX_PRESENCE_BYTES) {
    throw new InvalidOperation(`what is shared may be ${LIMITS.MAX_PRESENCE_BYTES} bytes at most`);
  }
  return text === "null" ? null : text;
}

/** @type {<K, V>(lists: Map<K, V[]>, key: K, value: V) => void} */
export function append(lists, key, value) {
  if (!lists.get(key)?.push(value)) lists.set(key, [value]);
}
