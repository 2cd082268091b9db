/**
 * A text as a value: `[runs, removed, marks]`, in the one form that docs/spec/text.md defines.
 * Lengths and offsets count code points.
 */

import { compare, same } from "../../values.js";

/** @import { Characters, Hook, Range, Run, Stretch } from "../../types.js" */

export const LEFT = 0;
export const RIGHT = 1;
/** Hangs on the start of the text, which is no character. @type {Hook} */
export const START = ["", 0, RIGHT];

/** Something whose indexes are code points. @type {(text: string) => string | string[]} */
export const points = (text) => (/[\ud800-\udbff]/.test(text) ? [...text] : text);

/** @type {(text: string) => number} */
export const lengthOf = (text) => points(text).length;

/**
 * @param {string | string[]} text as `points` gives it @param {number} from @param {number} [to]
 */
export function cut(text, from, to) {
  const part = text.slice(from, to);
  return typeof part === "string" ? part : part.join("");
}

/** @type {(left: [string, number, ...any], right: [string, number, ...any]) => number} */
export const byId = (left, right) => compare(left[0], right[0]) || left[1] - right[1];

/** Whether it hangs to the right of the id before this one. */
export const follows = (
  /** @type {Hook | null} */ hook,
  /** @type {string} */ actor,
  /** @type {number} */ counter,
) => hook !== null && hook[0] === actor && hook[1] === counter - 1 && hook[2] === RIGHT;

/** @type {(stretch: Stretch) => Range} */
export const rangeOf = ([actor, counter, text]) => [actor, counter, lengthOf(text)];

/** How many ids these hold. @type {(ranges: Range[]) => number} */
export const countOf = (ranges) => ranges.reduce((sum, range) => sum + range[2], 0);

/** The same ids, as the fewest sorted ranges. @param {Range[]} ranges */
export function coalesced(ranges) {
  /** @type {Range[]} */
  const joined = [];
  for (const [actor, counter, length] of [...ranges].sort(byId)) {
    const last = joined.at(-1);
    if (last?.[0] === actor && counter <= last[1] + last[2]) {
      last[2] = Math.max(last[2], counter - last[1] + length);
    } else joined.push([actor, counter, length]);
  }
  return joined;
}

/**
 * The runs, cut so that each is removed either whole or not at all.
 * @param {Run[]} runs @param {Range[]} removed
 * @returns {Generator<[...Run, isRemoved: boolean]>}
 */
export function* pieces(runs, removed) {
  let at = 0;
  for (let [actor, counter, length, hook, text] of runs) {
    const [end, characters] = [counter + length, points(text)];
    for (let taken = 0; counter < end; hook = [actor, counter - 1, RIGHT]) {
      const isPast = (/** @type {Range} */ [owner, first, count]) =>
        byId([owner, first + count], [actor, counter]) <= 0;
      while (at < removed.length && isPast(removed[at])) at++;
      const [, first, count] = removed[at]?.[0] === actor ? removed[at] : [actor, end, 0];
      const isRemoved = first <= counter;
      const size = Math.min(isRemoved ? first + count : first, end) - counter;
      const kept = isRemoved ? "" : cut(characters, taken, taken + size);
      yield [actor, counter, size, hook, kept, isRemoved];
      if (!isRemoved) taken += size;
      counter += size;
    }
  }
}

/**
 * Why a text whose parts have the right types is not in its canonical form.
 * @param {Characters} text
 */
export function formFault([runs, removed, marks]) {
  if (!(runs.length || removed.length || marks.length)) return "a text must not be empty";
  const isApart = (/** @type {Run} */ run, /** @type {number} */ at) => {
    const order = at ? byId(run, [runs[at - 1][0], runs[at - 1][1] + runs[at - 1][2]]) : 1;
    return order > 0 || (order === 0 && !follows(run[3], run[0], run[1]));
  };
  if (!runs.every(isApart))
    return "a text's runs must be sorted, apart, and as long as they can be";
  if (!same(removed, coalesced(removed))) {
    return "a text's removed ranges must be sorted, apart, and as long as they can be";
  }
  if (marks.some(([actor], at) => at && marks[at - 1][0] >= actor)) {
    return "a text must list each actor's mark once, in order";
  }
  let [at, standing] = [0, 0];
  for (const [, counter, length, , , isRemoved] of pieces(runs, removed)) {
    if (!isRemoved) standing += length;
    if (counter + length < runs[at][1] + runs[at][2]) continue;
    if (standing !== lengthOf(runs[at++][4])) {
      return "a run must hold just those of its characters that have not been removed";
    }
    standing = 0;
  }
  return null;
}
