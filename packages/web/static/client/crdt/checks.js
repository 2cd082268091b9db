/**
 * Checks of names, ids and plain values, which need no board and no schema. A fault never quotes
 * the value, which may be private.
 */

import { LIMITS } from "../limits.js";
import { formatNumber, sanitize } from "../values.js";

/** @typedef {{ text: string, tooLarge?: boolean } | undefined} Fault */

/** @type {(holds: boolean, meaning: string) => Fault} */
export const unless = (holds, meaning) => (holds ? undefined : { text: `must be ${meaning}` });

/** @type {(pattern: RegExp, meaning: string) => (value: unknown) => Fault} */
export const matching = (pattern, meaning) => (value) =>
  unless(typeof value === "string" && pattern.test(value), meaning);

export const actorFault = matching(/^[\w-]{1,32}$/, "1 to 32 of A-Z a-z 0-9 _ -");

export const columnFault = matching(/^[\w-]{1,32}$/, "a column id (1 to 32 of A-Z a-z 0-9 _ -)");

export const customNameFault = matching(
  /^x\.[\w.-]{1,62}$/,
  "'x.' and then 1 to 62 of A-Z a-z 0-9 _ . -",
);

/** @param {unknown} value */
export function isId(value) {
  const found = typeof value === "string" && /^[\w-]{1,32}:([1-9]\d{0,15})$/.exec(value);
  return found ? Number.isSafeInteger(Number(found[1])) : false;
}

/** Whether it is the ISO 8601 text of a day in the years 1 to 9999. @param {unknown} value */
export const isDay = (value) =>
  typeof value === "string" &&
  /^(?!0000)\d{4}-\d\d-\d\d$/.test(value) &&
  new Date(value).toJSON()?.slice(0, 10) === value;

/** @type {(pattern: RegExp, value: unknown) => boolean} */
export const matches = (pattern, value) => typeof value === "string" && pattern.test(value);

/** @type {(id: unknown) => boolean} */
export const isFileId = (id) => matches(/^[0-9a-f]{32}$/, id);

/** @type {(name: unknown) => boolean} */
export const isFileName = (name) => matches(/^[ -~\x80-\ud7ff\ue000-\u{10ffff}]{0,255}$/u, name);

/** @param {unknown} value @returns {value is [any, any]} */
export const isPair = (value) => Array.isArray(value) && value.length === 2;

/** @type {(value: any) => boolean} */
export const isCount = (value) => Number.isSafeInteger(value) && value > 0;

/** @type {(value: any) => boolean} */
export const isName = (value) => typeof value === "string" && /^[A-Za-z][\w-]{0,31}$/.test(value);

/** @type {(list: any, holds: (item: any) => boolean) => boolean} */
export const isList = (list, holds) => Array.isArray(list) && [...list].every(holds);

/** @type {(pair: any) => boolean} */
export const isDot = (pair) => isPair(pair) && !actorFault(pair[0]) && isCount(pair[1]);

/** @type {(id: any) => boolean} */
const isAddId = (id) => typeof id === "string" && isId(/^(.+)\/\d{1,3}$/.exec(id)?.[1]);

/** `[adds, item, removes]`, whatever the item. @type {(change: any) => boolean} */
export const isItemChange = (change) =>
  Array.isArray(change) &&
  change.length === 3 &&
  typeof change[0] === "boolean" &&
  isList(change[2], isAddId);

/** @type {(maxLen: number, value: unknown) => Fault} */
export function textFault(maxLen, value) {
  if (typeof value !== "string") return { text: `must be a string, not ${typeof value}` };
  // A code point is one or two units, so only a length in between needs counting.
  if (value.length > maxLen && (value.length > 2 * maxLen || [...value].length > maxLen)) {
    return { text: `must be at most ${formatNumber(maxLen)} characters`, tooLarge: true };
  }
  return sanitize(value) === value
    ? undefined
    : { text: "must not hold a NUL or a lone surrogate" };
}

/** @type {(maxLen: number, value: unknown) => Fault} */
function scalarFault(maxLen, value) {
  if (typeof value === "string") return textFault(maxLen, value);
  return unless(
    value === null || typeof value === "boolean" || Number.isSafeInteger(value),
    "null, a boolean, an integer below 2^53, a string, or a flat array of these",
  );
}

/** A scalar, or a flat array of scalars. @type {(maxLen: number, value: unknown) => Fault} */
export function plainFault(maxLen, value) {
  if (!Array.isArray(value)) return scalarFault(maxLen, value);
  if (value.length > LIMITS.MAX_ITEMS) {
    return { text: `must have at most ${LIMITS.MAX_ITEMS} items`, tooLarge: true };
  }
  return Array.from(value, (item) => scalarFault(maxLen, item)).find(Boolean);
}
