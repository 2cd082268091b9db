/**
 * The multi-value register: the writes to one field of one entity, as `[entries, covered]`.
 * An entry is live unless `covered` reaches its counter, or its actor has a later entry.
 */

import { LIMITS } from "./limits.js";
import { compare, fingerprint } from "./values.js";

/** @import { Clock, Entry, Register } from "./types.js" */

/** @type {Register} */
export const EMPTY = [[], []];

/** @type {(left: [string, number], right: [string, number]) => number} */
const byActor = (left, right) => compare(left[0], right[0]);

/** @type {(left: Entry, right: Entry) => number} */
const byFallingStamp = (left, right) =>
  right[0] - left[0] || compare(right[1], left[1]) || right[2] - left[2];

/**
 * The delta of a write, which supersedes those of `seen` that other actors wrote.
 * @param {Entry[]} seen @param {unknown} value @param {Clock} clock
 * @returns {Register}
 */
export function overwrite(seen, value, { actor, counter, lamport }) {
  const others = seen.filter((entry) => entry[1] !== actor).slice(0, LIMITS.MAX_SUPERSEDES);
  /** @type {Register[1]} */
  const covered = others.map(([, writer, written]) => [writer, written]);
  return [[[lamport, actor, counter, value]], covered.sort(byActor)];
}

/**
 * The join, compacted: each writer leaves its live entry, or else its counter in `covered`.
 * So a register that comes from here holds only live entries, the winner first.
 * @param {Register} held @param {Register} delta
 * @returns {Register}
 */
export function absorb(held, delta) {
  const covered = new Map(held[1]);
  for (const [actor, counter] of delta[1]) {
    covered.set(actor, Math.max(counter, covered.get(actor) ?? 0));
  }
  /** @type {Map<string, Entry>} */
  const latest = new Map();
  for (const entry of [...held[0], ...delta[0]]) {
    const [, actor, counter] = entry;
    const rival = latest.get(actor);
    if (counter > (covered.get(actor) ?? 0) && (!rival || outranks(entry, rival))) {
      latest.set(actor, entry);
    }
  }
  return [
    [...latest.values()].sort(byFallingStamp),
    [...covered].filter(([actor]) => !latest.has(actor)).sort(byActor),
  ];
}

/**
 * The later of two entries of one actor. Two payloads under one dot are a caller's fault.
 * @param {Entry} entry @param {Entry} rival
 */
function outranks(entry, rival) {
  const order = entry[2] - rival[2] || entry[0] - rival[0];
  return (order || compare(fingerprint(entry[3]), fingerprint(rival[3]))) > 0;
}
