/**
 * A client's splices as operations: cut to fit a frame, extended by keystrokes, refused together.
 */

import { LIMITS } from "../../limits.js";
import { append, compare, splitDot } from "../../values.js";
import { LiveText } from "./live.js";
import { bisect } from "./sorted.js";
import {
  byId,
  coalesced,
  cut,
  follows,
  forGood,
  glued,
  inOrder,
  LEFT,
  lengthOf,
  points,
  RIGHT,
  START,
  stands,
} from "./value.js";

/** @import { Actor, Characters, Hook, Id, Kept, Range, Removal, Run } from "../../types.js" */
/** @import { Standalone } from "../fields/index.js" */
/** @import { TextEdit } from "../fields/shared-text.js" */

const STAND_IN = ":"; // no actor has this name

/**
 * Operations that remove, then bring back, and then insert, by dot, from the actor's counter on.
 * With them come the counter of the first typed character, and the next free counter.
 * @param {Actor} writer @param {TextEdit} edit
 */
export function inOperations({ actor, counter }, { run, removals, kept }) {
  const batches = inBatches(removals, kept);
  let [along] = (run && batches.pop()) || [[]];
  /** @type {Map<Id, Characters>} */
  const payloads = new Map();
  for (const [batch, back] of batches) {
    payloads.set(`${actor}:${counter}`, [[], inOrder(batch), [[actor, counter++]], glued(back)]);
  }
  const [first, all] = [counter, points(run?.[4] ?? "")];
  for (let at = 0, hook = run?.[3]; hook && at < all.length; at += LIMITS.MAX_INSERTED) {
    const length = Math.min(LIMITS.MAX_INSERTED, all.length - at);
    /** @type {Run} */
    const part = [actor, counter, length, hook, cut(all, at, at + length)];
    payloads.set(`${actor}:${counter}`, [[part], along, [], []]);
    counter += length;
    [hook, along] = [[actor, counter - 1, RIGHT], []];
  }
  return { payloads, first, counter };
}

/**
 * The removals of each operation, and what it brings back. There is one batch at least.
 * The removals that stand come first, since they make room.
 * @param {Removal[]} removals @param {Kept[]} kept
 */
function inBatches(removals, kept) {
  /** @type {[Removal[], Kept[]][]} */
  const batches = [[[], []]];
  const characters = kept.map((stretch) => points(stretch[3]));
  let room = LIMITS.MAX_INSERTED;
  for (const removal of [...removals.filter(stands), ...removals.filter((one) => !stands(one))]) {
    const [actor, first, length, level, remover] = removal;
    for (let at = first, size = 0; at < first + length; at += size) {
      if (batches.at(-1)?.[0].length === LIMITS.MAX_RANGES || !room) {
        batches.push([[], []]);
        room = LIMITS.MAX_INSERTED;
      }
      const [batch, back] = batches[batches.length - 1];
      size = Math.min(first + length - at, stands(removal) ? Infinity : room);
      batch.push([actor, at, size, level, remover]);
      if (stands(removal)) continue;
      const holder = bisect(kept, (one) => byId(one, [actor, at]) > 0) - 1;
      const offset = at - kept[holder][1];
      back.push([actor, at, size, cut(characters[holder], offset, offset + size)]);
      room -= size;
    }
  }
  return batches;
}

/**
 * One operation for both, if the second splice goes on typing where the first ends, or both only
 * remove. With it come the part of it that is new, and how many counters that takes.
 * @type {Standalone["extend"]}
 */
export function extended(earlier, next) {
  /** @type {TextEdit[]} */
  const [before, { run, removals }] = [earlier.value, next.value];
  if (before.run && run && !removals.length) {
    const [actor, counter, length, hook, text] = before.run;
    const goesOn = !byId(run, [actor, counter + length]) && follows(run[3], actor, run[1]);
    if (!goesOn || length + run[2] > LIMITS.MAX_GROWN) return null;
    const whole = [
      [[actor, counter, length + run[2], hook, text + run[4]]],
      before.removals,
      [],
      [],
    ];
    return { whole, added: next.payload, counters: run[2] };
  }
  const [mark, all] = [splitDot(earlier.dot), [...before.removals, ...removals]];
  const onlyRemove = !(before.run || before.kept.length || run) && removals[0]?.[4] === mark[0];
  if (!onlyRemove || all.length > LIMITS.MAX_GROWN_RANGES) return null;
  return { whole: [[], inOrder(all), [mark], []], added: [[], removals, [], []], counters: 0 };
}

/**
 * Finds the pending splices that hang on, remove or bring back the characters of a refused one.
 * @type {Standalone["dependents"]}
 */
export function dependents(pending) {
  /** @type {Map<Id, Id[]>} */
  const direct = new Map();
  /** @type {Run[]} */
  const runs = pending.flatMap(({ value }) => (value.run ? [value.run] : [])).sort(byId);
  for (const { dot, value } of pending) {
    const [{ run }, removed] = [value, coalesced(value.removals)];
    /** @type {Range[]} */
    const needed = run ? [[run[3][0], run[3][1], 1], ...removed] : removed;
    for (const [actor, counter, length] of needed) {
      const first = bisect(runs, (one) => byId([one[0], one[1] + one[2]], [actor, counter]) > 0);
      const end = bisect(runs, (one) => byId(one, [actor, counter + length]) >= 0);
      for (const one of runs.slice(first, end)) append(direct, `${one[0]}:${one[1]}`, dot);
    }
  }

  return (dot) => {
    const found = new Set([dot]);
    for (const needed of found) {
      for (const other of direct.get(needed) ?? []) found.add(other);
      direct.delete(needed);
    }
    return [...found].slice(1);
  };
}

/**
 * Refused splices of one text, as one for a rejection to show. No server is sent it.
 * It inserts what they would have brought back and what is left of their typing. It removes the
 * other characters that they removed.
 * @type {(dot: Id, splices: Characters[], accepted: LiveText) => Characters}
 */
export function joinRefused(dot, splices, accepted) {
  const own = new LiveText(splices);
  const [runs, removals, , kept] = own.value();

  // The passages read in the order of their places, each hung on a stand-in for its neighbour.
  const where = (/** @type {Hook} */ [actor, counter]) =>
    actor ? (accepted.position([actor, counter, LEFT]) ?? Infinity) : -1;
  const hooks = [...new Map(runs.map((run) => [String(run[3]), run[3]])).values()];
  const outside = hooks
    .filter(([actor, counter]) => !own.find(actor, counter)?.hook)
    .sort((left, right) => compare(where(left), where(right)) || left[2] - right[2]);
  const numbers = new Map(outside.map((hook, at) => [String(hook), at + 1]));
  /** @type {Run[]} */
  const alone = runs.map(([actor, counter, length, hook, characters]) => {
    const number = numbers.get(String(hook));
    return [actor, counter, length, number ? [STAND_IN, number, LEFT] : hook, characters];
  });
  /** @type {Range} */
  const standIns = [STAND_IN, 1, outside.length + 1];
  const scaffold = new LiveText([[[[...standIns, START, ""]], [forGood(standIns)], [], []]]);
  scaffold.join([alone, removals, [], kept]);

  const others = coalesced(removals)
    .flatMap((range) => own.within(range))
    .filter((span) => !span.hook);
  const isLacking = (/** @type {Range} */ range) =>
    accepted.within(range).reduce((sum, span) => sum + span.size, 0) < range[2];
  const back = glued(
    others.filter((span) => span.text).map((s) => [s.actor, s.counter, s.length, s.text]),
  ).filter(([actor, counter, length]) => isLacking([actor, counter, length]));
  const typed = accepted.inReadingOrder(back) + scaffold;

  // The typed text takes the ids from the dot on, so none of those may count as removed.
  const [typist, first] = splitDot(dot);
  const taken = new Set(own.within([typist, first, lengthOf(typed)]));
  const gone = coalesced(removals.filter(stands))
    .flatMap((range) => own.within(range))
    .filter((span) => !(span.hook || taken.has(span)));
  const removed = coalesced(gone.map((s) => [s.actor, s.counter, s.length])).map(forGood);
  if (!typed) return [[], removed, [[typist, first]], []];
  return [[[typist, first, lengthOf(typed), START, typed]], removed, [], []];
}
