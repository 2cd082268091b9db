/**
 * A client's splices as operations: cut to fit a frame, extended by keystrokes, refused together.
 */

import { LIMITS } from "../../limits.js";
import { append, compare, splitDot } from "../../values.js";
import { LiveText } from "./live.js";
import { bisect } from "./sorted.js";
import { byId, coalesced, cut, follows, LEFT, lengthOf, points, RIGHT, START } from "./value.js";

/** @import { Actor, Characters, Hook, Id, Range, Run } from "../../types.js" */
/** @import { Standalone } from "../fields/index.js" */
/** @import { TextEdit } from "../fields/shared-text.js" */

const STAND_IN = ":"; // no actor has this name

/**
 * Operations that remove and then insert, by dot, from the actor's counter on. With them come the
 * counter of each insertion's first character, and the next free counter.
 * @param {Actor} writer
 * @param {Range[]} removed @param {[Hook, string][]} insertions
 */
export function inOperations({ actor, counter }, removed, insertions) {
  const { MAX_RANGES, MAX_INSERTED } = LIMITS;
  const count = Math.ceil(removed.length / MAX_RANGES) || 1;
  const batches = Array.from({ length: count }, (_, at) =>
    removed.slice(at * MAX_RANGES, (at + 1) * MAX_RANGES),
  );
  let along = (insertions.length && batches.pop()) || [];
  /** @type {Map<Id, Characters>} */
  const payloads = new Map();
  for (const batch of batches) {
    payloads.set(`${actor}:${counter}`, [[], batch, [[actor, counter++]]]);
  }
  const firsts = [];
  for (let [hook, text] of insertions) {
    firsts.push(counter);
    for (let at = 0, all = points(text); at < all.length; at += MAX_INSERTED) {
      const length = Math.min(MAX_INSERTED, all.length - at);
      /** @type {Run} */
      const run = [actor, counter, length, hook, cut(all, at, at + length)];
      payloads.set(`${actor}:${counter}`, [[run], along, []]);
      counter += length;
      [hook, along] = [[actor, counter - 1, RIGHT], []];
    }
  }
  return { payloads, firsts, counter };
}

/**
 * One operation for both, if the second splice only goes on with the run that the first inserts.
 * @type {(before: TextEdit, next: TextEdit) => Characters | null}
 */
export function extended(before, { run, removed }) {
  if (!(run && before.run)) return null;
  const [actor, counter, length, hook, text] = before.run;
  const goesOn = !byId(run, [actor, counter + length]) && follows(run[3], actor, run[1]);
  if (!goesOn || removed.length || length + run[2] > LIMITS.MAX_GROWN) return null;
  return [[[actor, counter, length + run[2], hook, text + run[4]]], before.removed, []];
}

/**
 * Finds the pending splices that hang on, or remove, the characters of a refused one.
 * @type {Standalone["dependents"]}
 */
export function dependents(pending) {
  /** @type {Map<Id, Id[]>} */
  const direct = new Map();
  /** @type {Run[]} */
  const runs = pending.flatMap(({ value }) => (value.run ? [value.run] : [])).sort(byId);
  for (const { dot, value } of pending) {
    const { run, removed } = value;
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
 * It inserts what is left of all that they typed, and removes what they removed of the rest.
 * @type {(dot: Id, splices: Characters[], accepted: LiveText) => Characters}
 */
export function joinRefused(dot, splices, accepted) {
  const own = new LiveText(splices);
  const [runs, removed] = own.value();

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
  const scaffold = new LiveText([[[[...standIns, START, ""]], [standIns], []]]);
  scaffold.join([alone, removed, []]);
  const typed = String(scaffold);

  const spans = removed.flatMap((range) => own.within(range)).filter((span) => !span.hook);
  // The typed text takes the ids from the dot on, so none of those may count as removed.
  const [typist, first] = splitDot(dot);
  const end = first + lengthOf(typed);
  const apart = spans.filter((s) => s.actor !== typist || s.counter < first || s.counter >= end);
  const others = coalesced(apart.map(({ actor, counter, length }) => [actor, counter, length]));
  if (!typed) return [[], others, [splitDot(dot)]];
  return [[[...splitDot(dot), lengthOf(typed), START, typed]], others, []];
}
