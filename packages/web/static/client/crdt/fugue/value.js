/**
 * A text as a value: `[runs, removals, marks, kept]`, in the one form that docs/spec/text.md
 * defines. Lengths and offsets count code points.
 */

import { compare, same } from "../../values.js";

/** @import { Characters, Hook, Kept, Range, Removal, Run, Stretch } from "../../types.js" */

export const LEFT = 0;
export const RIGHT = 1;
/** Hangs on the start of the text, which is no character. @type {Hook} */
export const START = ["", 0, RIGHT];
/** The remover of characters that can never come back. Its level is always 1. */
export const FOR_GOOD = "";

/** @typedef {[actor: string, counter: number, length: number, ...any]} Ids Begins with a range. */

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

/** How many ids these hold. @type {(ranges: Ids[]) => number} */
export const countOf = (ranges) => ranges.reduce((sum, range) => sum + range[2], 0);

/** The same ids, as the fewest sorted ranges. @param {Ids[]} ranges */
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

/** @type {(before: Ids, after: Ids) => boolean} */
const goesOn = (before, after) => before[0] === after[0] && before[1] + before[2] === after[1];

/** @type {(removal: Removal) => boolean} */
export const stands = (removal) => removal[3] % 2 === 1;

/** @type {(range: Range) => Removal} */
export const forGood = (range) => [...range, 1, FOR_GOOD];

/**
 * Removals that do not overlap, as the fewest, sorted by remover and then by id.
 * @param {Removal[]} removals
 */
export function inOrder(removals) {
  /** @type {Removal[]} */
  const joined = [];
  for (const one of [...removals].sort((a, b) => compare(a[4], b[4]) || byId(a, b))) {
    const last = joined.at(-1);
    if (last && goesOn(last, one) && last[3] === one[3] && last[4] === one[4]) last[2] += one[2];
    else joined.push([...one]);
  }
  return joined;
}

/** Kept characters that do not overlap, as the fewest stretches. @param {Kept[]} kept */
export function glued(kept) {
  /** @type {Kept[]} */
  const joined = [];
  for (const one of [...kept].sort(byId)) {
    const last = joined.at(-1);
    if (last && goesOn(last, one)) [last[2], last[3]] = [last[2] + one[2], last[3] + one[3]];
    else joined.push([...one]);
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
export function formFault([runs, removals, marks, kept]) {
  if (!(runs.length || removals.length || marks.length)) return "a text must not be empty";
  const isApart = (/** @type {Run} */ run, /** @type {number} */ at) => {
    const order = at ? byId(run, [runs[at - 1][0], runs[at - 1][1] + runs[at - 1][2]]) : 1;
    return order > 0 || (order === 0 && !follows(run[3], run[0], run[1]));
  };
  if (!runs.every(isApart))
    return "a text's runs must be sorted, apart, and as long as they can be";
  const comesNext = (/** @type {Removal} */ one, /** @type {number} */ at) => {
    if (!at) return true;
    const [actor, counter, length, level, remover] = removals[at - 1];
    const order = compare(one[4], remover) || byId(one, [actor, counter + length]);
    return order > 0 || (order === 0 && one[3] !== level);
  };
  if (!removals.every(comesNext)) {
    return "a text's removals must be sorted, apart, and as long as they can be";
  }
  if (removals.some((one) => one[4] === FOR_GOOD && one[3] !== 1)) {
    return "a removal that has no remover must have level 1";
  }
  if (marks.some(([actor], at) => at && marks[at - 1][0] >= actor)) {
    return "a text must list each actor's mark once, in order";
  }
  const removed = coalesced(removals);
  let [at, standing] = [0, 0];
  for (const [, counter, length, , , isRemoved] of pieces(runs, removed)) {
    if (!isRemoved) standing += length;
    if (counter + length < runs[at][1] + runs[at][2]) continue;
    if (standing !== lengthOf(runs[at++][4])) {
      return "a run must hold just those of its characters that have not been removed";
    }
    standing = 0;
  }
  return kept.length ? keptFault(kept, removed) : null;
}

/** @param {Kept[]} kept @param {Range[]} removed */
function keptFault(kept, removed) {
  if (kept.some((one) => one[2] !== lengthOf(one[3]))) {
    return "a kept stretch must hold one character for each of its ids";
  }
  const ranges = kept.map((one) => one.slice(0, 3));
  if (!same(ranges, coalesced(kept))) {
    return "a text's kept stretches must be sorted, apart, and as long as they can be";
  }
  const isNamed = same(coalesced([...removed, ...kept]), removed);
  return isNamed ? null : "a text may keep only characters that a removal names";
}
