/** Dots and values: how they compare, and whether one has a shape of the field table. */

import { InvalidOperation } from "./errors.js";

/** @import { Clock, Id } from "./types.js" */
/** @typedef {{ type: string } & Record<string, any>} Shape */

/** @type {(clock: Clock) => Id} */
export const dotOf = ({ actor, counter }) => `${actor}:${counter}`;

/** @type {(dot: Id) => string} */
export const actorOf = (dot) => dot.slice(0, dot.indexOf(":"));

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

/** Mended, and at most this many code points. @param {string} text @param {number} maxLen */
export function clip(text, maxLen) {
  return [...mend(text)].slice(0, maxLen).join("");
}

/** @param {string} name @param {Shape} shape @param {unknown} value */
export function check(name, shape, value) {
  const found = fault(shape, value);
  if (found) throw new InvalidOperation(`${name} ${found}`);
}

/** @type {(shape: Shape, value: unknown) => string | undefined} */
const fault = (shape, value) => FAULTS[shape.type](shape, value);

/** @type {Record<string, typeof fault>} */
const FAULTS = {
  Text({ max_len }, value) {
    if (typeof value !== "string") return "must be a string";
    if (value.length > max_len && [...value].length > max_len) {
      return `must be at most ${max_len.toLocaleString("en")} characters`;
    }
    return mend(value) === value ? undefined : "must not hold a NUL or a lone surrogate";
  },
  Matching({ pattern, meaning }, value) {
    const matches = typeof value === "string" && new RegExp(`^(?:${pattern})$`).test(value);
    return matches ? undefined : `must be ${meaning}`;
  },
  Flag: (_, value) => (typeof value === "boolean" ? undefined : "must be true or false"),
  Nullable: ({ shape }, value) => (value === null ? undefined : fault(shape, value)),
  Pair({ first, second }, value) {
    if (!Array.isArray(value) || value.length !== 2) {
      return `must be an array of ${first.meaning} and ${second.meaning}`;
    }
    return fault(first, value[0]) ?? fault(second, value[1]);
  },
  Plain({ text, max_items }, value) {
    const items = Array.isArray(value) ? [...value] : [value];
    if (items.length > max_items) return `must have at most ${max_items} items`;
    return items.map((item) => scalarFault(text, item)).find(Boolean);
  },
};

/** @type {typeof fault} */
function scalarFault(text, value) {
  if (typeof value === "string") return fault(text, value);
  if (value === null || typeof value === "boolean" || Number.isSafeInteger(value)) return;
  return "must be null, a boolean, an integer below 2^53, a string, or a flat array of these";
}
