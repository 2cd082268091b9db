/**
 * One JSON text for each value, the same in JavaScript and in Python, as RFC 8785 defines it.
 *
 * A state holds no floats and no objects, because the two languages print them differently. It holds
 * this text in their place. Each double has just one text, so equal bits give equal digests.
 */

import { isRecord } from "../values.js";

export const MAX_DEPTH = 32;

/**
 * Undefined for what is not JSON, or has more than `depth` levels of nesting.
 * @param {unknown} value
 * @returns {string | undefined}
 */
export function canonical(value, depth = MAX_DEPTH) {
  const isText = typeof value === "string" && !/\p{Surrogate}/u.test(value);
  if (isText || value === null || typeof value === "boolean" || Number.isFinite(value)) {
    return JSON.stringify(value);
  }
  if (depth && Array.isArray(value)) {
    const items = Array.from(value, (item) => canonical(item, depth - 1));
    return items.every(Boolean) ? `[${items}]` : undefined;
  }
  if (!(depth && isRecord(value))) return undefined;
  const members = Object.keys(value)
    .sort()
    .map((key) => [canonical(key), canonical(value[key], depth - 1)]);
  return members.flat().every(Boolean) ? `{${members.map((pair) => pair.join(":"))}}` : undefined;
}

/** @param {unknown} text */
export function isCanonical(text) {
  try {
    return typeof text === "string" && canonical(JSON.parse(text)) === text;
  } catch {
    return false;
  }
}

/** The value of a canonical text. Views share it, so it is frozen. @param {string} text */
export const parsed = (text) => JSON.parse(text, (_, value) => Object.freeze(value));
