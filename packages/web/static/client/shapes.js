/** The shapes of values. A fault never quotes the value, which may be private. */

import { COLOR_NAMES } from "./colors.js";
import { LIMITS } from "./limits.js";
import { mend, spelled } from "./values.js";

/** @import { Shape } from "./types.js" */
/** @typedef {{ text: string, tooLarge?: boolean } | undefined} Fault */

/** @type {(holds: boolean, meaning: string) => Fault} */
const unless = (holds, meaning) => (holds ? undefined : { text: `must be ${meaning}` });

/** @type {(pattern: RegExp, meaning: string) => (value: unknown) => Fault} */
const matching = (pattern, meaning) => (value) =>
  unless(typeof value === "string" && pattern.test(value), meaning);

export const actorFault = matching(/^[\w-]{1,32}$/, "1 to 32 of A-Z a-z 0-9 _ -");
export const columnFault = matching(/^[\w-]{1,32}$/, "a column id (1 to 32 of A-Z a-z 0-9 _ -)");
export const customNameFault = matching(
  /^x\.[\w.-]{1,62}$/,
  "'x.' and then 1 to 62 of A-Z a-z 0-9 _ . -",
);
const keyFault = matching(
  /^[0-9A-Za-z]{0,1023}[1-9A-Za-z]$/,
  "an order key (1 to 1,024 of 0-9 A-Z a-z, not ending in 0)",
);
const hexFault = matching(/^#[0-9a-fA-F]{6}$/, "a lower-case CSS colour name or #rrggbb");

/** @param {unknown} value */
export function isId(value) {
  const found = typeof value === "string" && /^[\w-]{1,32}:([1-9]\d{0,15})$/.exec(value);
  return found ? Number.isSafeInteger(Number(found[1])) : false;
}

/** @param {unknown} value @returns {value is [any, any]} */
export const isPair = (value) => Array.isArray(value) && value.length === 2;

/** @type {(maxLen: number, value: unknown) => Fault} */
function textFault(maxLen, value) {
  if (typeof value !== "string") return { text: `must be a string, not ${typeof value}` };
  // A code point is one or two units, so only a length in between needs counting.
  if (value.length > maxLen && (value.length > 2 * maxLen || [...value].length > maxLen)) {
    return { text: `must be at most ${spelled(maxLen)} characters`, tooLarge: true };
  }
  return mend(value) === value ? undefined : { text: "must not hold a NUL or a lone surrogate" };
}

/** @type {(maxLen: number, value: unknown) => Fault} */
function scalarFault(maxLen, value) {
  if (typeof value === "string") return textFault(maxLen, value);
  return unless(
    value === null || typeof value === "boolean" || Number.isSafeInteger(value),
    "null, a boolean, an integer below 2^53, a string, or a flat array of these",
  );
}

/** @type {Record<Shape["type"], (shape: any, value: any) => Fault>} */
export const SHAPES = {
  text: ({ max_len }, value) => textFault(max_len, value),
  integer({ min, max }, value) {
    if (Number.isSafeInteger(value) && min <= value && value <= max) return undefined;
    return { text: `must be an integer from ${spelled(min)} to ${spelled(max)}` };
  },
  flag: (_, value) => unless(typeof value === "boolean", "true or false"),
  choice({ options }, value) {
    if (options.includes(value)) return undefined;
    return { text: `must be one of ${options.join(", ").slice(0, 200)}` };
  },
  color: (_, value) => (COLOR_NAMES.has(value) ? undefined : hexFault(value)),
  place: (_, value) =>
    unless(isPair(value), "an array of a column id and an order key, such as `place` gives") ??
    columnFault(value[0]) ??
    keyFault(value[1]),
  point: (_, value) =>
    unless(
      isPair(value) && [...value].every(Number.isSafeInteger),
      "an array of two integers, each below 2^53 in size",
    ),
  ref: (_, value) => unless(isId(value), "an id such as 'ann:7'"),
  plain({ max_len }, value) {
    if (!Array.isArray(value)) return scalarFault(max_len, value);
    if (value.length > LIMITS.MAX_ITEMS) {
      return { text: `must have at most ${LIMITS.MAX_ITEMS} items`, tooLarge: true };
    }
    return Array.from(value, (item) => scalarFault(max_len, item)).find(Boolean);
  },
};
