/** Rebuilds the splices that a server has lost. */

import { newActor } from "../../tokens.js";
import { compare } from "../../values.js";
import { inOperations } from "../fugue/splices.js";
import { coalesced, FOR_GOOD, forGood, inOrder, RIGHT, stands } from "../fugue/value.js";
import { SHARED_TEXT, textIn } from "./shared-text.js";

/** @import { Characters, Delta, Hook, Range, Removal, Run } from "../../types.js" */
/** @import { LiveText } from "../fugue/live.js" */
/** @import { Ids } from "../fugue/value.js" */
/** @import { Limit, Recovery } from "./index.js" */
/** @import { TextEdit } from "./shared-text.js" */

const PLACEHOLDER = " ";

/** @type {Recovery} */
export const SHARED_TEXT_RECOVERY = {
  lost(old, now, limit) {
    const texts = [...old.cells].flatMap(([id, cells]) =>
      [...cells.keys()].filter((key) => key[0] === SHARED_TEXT.prefix).map((key) => [key, id]),
    );
    texts.sort((left, right) => compare(left[0], right[0]) || compare(left[1], right[1]));
    return texts.flatMap(([key, id]) => {
      const [before, after] = [old, now].map((doc) => textIn(doc, id, key.slice(1)));
      const splices = [...lostSplices(before, after, limit)];
      return splices.map((one) => /** @type {Delta} */ ([{}, { [key]: { [id]: one } }, {}, {}]));
    });
  },
  hasArrived({ value }, /** @type {LiveText | undefined} */ text) {
    const { run, kept } = /** @type {TextEdit} */ (value);
    return (run ? [run] : kept).every((ids) => text && !missing(text, rangeOf(ids)).length);
  },
  needs({ value }) {
    const { run, removals } = /** @type {TextEdit} */ (value);
    const removed = coalesced(removals.filter(stands));
    /** @type {[string, number][]} */
    const lasts = removed.map(([actor, first, length]) => [actor, first + length - 1]);
    return run ? [...lasts, [run[3][0], run[3][1]]] : lasts;
  },
  // A removal makes room for typing.
  rank: ({ value }) => [1, value.removals.some(stands) ? 0 : 1],
};

/** @type {(ids: Ids) => Range} */
const rangeOf = ([actor, counter, length]) => [actor, counter, length];

/** @type {(span: { actor: string, counter: number, length: number }) => Range} */
const idsOf = ({ actor, counter, length }) => [actor, counter, length];

/** The spans of these ids that have arrived. @param {LiveText} text @param {Ids[]} ranges */
const arrived = (text, ranges) =>
  coalesced(ranges)
    .flatMap((range) => text.within(range))
    .filter((span) => span.hook);

/** @type {(text: LiveText, ranges: Ids[]) => Range[]} */
const showing = (text, ranges) =>
  coalesced(
    arrived(text, ranges)
      .filter((span) => span.text)
      .map(idsOf),
  );

/** The parts of a range that have not arrived. @param {LiveText} text @param {Range} range */
function missing(text, range) {
  const [actor, first, length] = range;
  /** @type {Range[]} */
  const gaps = [];
  let at = first;
  for (const span of [...arrived(text, [range]), { counter: first + length, length: 0 }]) {
    if (span.counter > at) gaps.push([actor, at, span.counter - at]);
    at = span.counter + span.length;
  }
  return gaps;
}

/**
 * A copy does not tell under which dot a removal was made, so removals get a new actor. Nor does it
 * hold the removed characters, on which others may hang. Those come back as placeholders, which are
 * removed for good at once.
 * @param {LiveText} old @param {LiveText} now @param {Limit} limit
 * @returns {Generator<Characters>}
 */
function* lostSplices(old, now, limit) {
  const [, removals, marks, kept] = old.value();
  /** @type {Removal[][]} */
  const batches = [];
  for (const [actor, counter, length, hook, text] of lostRuns(old, now, limit)) {
    /** @type {Run} */
    const run = [actor, counter, length, hook, text || PLACEHOLDER.repeat(length)];
    yield* inOperations({ actor, counter }, { run, removals: [], kept: [] }).payloads.values();
    if (!text) batches.push([forGood([actor, counter, length])]);
  }
  const own = removals.filter((removal) => limit(removal[4]));

  const marksNow = new Map(now.value()[2]);
  for (const [actor, counter] of marks) {
    if (counter <= (marksNow.get(actor) ?? 0) || counter >= limit(actor)) continue;
    // Only what is out of sight on the server, and shows in the copy, is to come back.
    const undone = own.filter((removal) => removal[4] === actor && !stands(removal));
    const hidden = arrived(now, undone).filter((span) => !span.text);
    const reviving = arrived(now, showing(old, hidden.map(idsOf)))
      .filter((span) => span.levelOf(actor) % 2 && !span.levelOf(FOR_GOOD))
      .map((span) => span.raisedBy(actor));
    if (!reviving.length) continue;
    const [first] = inOperations(
      { actor, counter },
      { removals: inOrder(reviving), kept },
    ).payloads;
    yield first[1];
  }

  const removed = showing(now, own.filter(stands));
  if (!removed.length && !batches.length) return;
  const remover = { actor: newActor(), counter: 1 };
  if (removed.length) batches.unshift(now.removing(remover.actor, removed));
  for (const batch of batches) {
    const { payloads, counter } = inOperations(remover, { removals: batch, kept: [] });
    remover.counter = counter;
    yield* payloads.values();
  }
}

/**
 * The characters that `now` lacks, in runs that either show whole, or have no text at all.
 * @param {LiveText} old @param {LiveText} now @param {Limit} limit
 */
function lostRuns(old, now, limit) {
  /** @type {Run[]} */
  const runs = [];
  for (const [actor, first, length, firstHook] of old.value()[0]) {
    const end = Math.min(first + length, limit(actor));
    for (const gap of end > first ? missing(now, [actor, first, end - first]) : []) {
      for (const { counter, length: size, text } of old.within(gap)) {
        const last = counter > gap[1] ? runs.at(-1) : undefined;
        /** @type {Hook} */
        const hook = counter === first ? firstHook : [actor, counter - 1, RIGHT];
        if (last && !last[4] === !text) [last[2], last[4]] = [last[2] + size, last[4] + text];
        else runs.push([actor, counter, size, hook, text]);
      }
    }
  }
  return runs;
}
