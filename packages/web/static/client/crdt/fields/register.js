/**
 * The multi-value register, on which most field types are built: the writes to one field of one
 * entity. An entry is live unless `covered` reaches its counter, or its actor has a later entry.
 */

import { LIMITS } from "../../limits.js";
import { compare, same } from "../../values.js";
import { isCount, isDot, isItemChange, isList, isPair, plainFault } from "../checks.js";

/** @import { Clock, Id } from "../../types.js" */
/** @import { Field } from "../schema.js" */
/** @import { Lattice } from "./index.js" */

/**
 * @typedef {[lamport: number, actor: string, counter: number, value: any]} Entry
 * @typedef {[entries: Entry[], covered: [actor: string, counter: number][]]} Register
 * @typedef {object} Rewrite What undo remembers of a write.
 * @property {any[]} before The value that showed, and then the other variants of a conflict.
 * @property {any[]} after
 * @property {boolean} overAnother It replaced another user's value.
 */

const MAX_VALUE_LEN = 100_000;

/** @type {Register} */
const EMPTY = [[], []];

/** @type {(entry: Entry) => Id} */
const writerOf = ([, actor, counter]) => `${actor}:${counter}`;

/** @type {(left: [string, number], right: [string, number]) => number} */
const byActor = (left, right) => compare(left[0], right[0]);

/** @type {(left: Entry, right: Entry) => number} */
export const byFallingStamp = (left, right) =>
  right[0] - left[0] || compare(right[1], left[1]) || right[2] - left[2];

/** @type {(cell?: Register) => Id[]} */
const writers = ([entries] = EMPTY) => entries.map(writerOf);

/** All the concurrent values, valid or not, the winner first. @type {(cell?: Register) => any[]} */
const liveValues = ([entries] = EMPTY) => entries.map((entry) => entry[3]);

/** @type {Lattice} */
export const REGISTER = {
  prefix: "",
  merges: ["latest", "variants"],
  isPayload: (held) => isPair(held) && isList(held[0], isEntry) && isList(held[1], isDot),
  join(cell, payload) {
    const joined = absorb(cell ?? EMPTY, payload);
    return cell && same(cell, joined) ? null : joined;
  },
  encode: (cell) => cell,
  lamport: ([entries]) => entries[0]?.[0] ?? 0,
  dots: (/** @type {Register} */ held) => [
    ...writers(held),
    ...held[1].map((dot) => dot.join(":")),
  ],
  writers,
  replaced: writers,
  read: (cell, field) => storedValues(cell, field).map((value) => field.toShown(value)),
  values: liveValues,
  write: overwrite,
  supersedeOnly,
  supersedeOwn,
  readWrite(/** @type {Register} */ [entries, covered], isNew) {
    if (entries.length !== 1 || covered.length > (isNew ? 0 : LIMITS.MAX_SUPERSEDES)) return null;
    const [[lamport, actor, , value]] = entries;
    if (covered.some(([other]) => other === actor)) return null;
    return { dot: writerOf(entries[0]), lamport, value };
  },
  /** @returns {Rewrite} */
  remember: ({ cell, field, owns }, value) => ({
    before: field ? storedValues(cell, field) : [],
    after: [value],
    overAnother: !writers(cell).every(owns),
  }),
  asUndoOf: (memo, undone) => ({ ...memo, after: undone.before }),
  invert({ cell, owns }, /** @type {Rewrite} */ { before, after }) {
    return writers(cell).every(owns) && same(liveValues(cell), after) ? before : [];
  },
};

/** `isWithdrawn` for a register that holds a user's words. @type {Lattice["isWithdrawn"]} */
export const isReplaced = ({ dot }, cell, isDeleted) => isDeleted || !writers(cell).includes(dot);

/** @type {(entry: any) => boolean} */
const isEntry = (entry) =>
  Array.isArray(entry) &&
  entry.length === 4 &&
  isCount(entry[0]) &&
  isDot(entry.slice(1, 3)) &&
  (!plainFault(MAX_VALUE_LEN, entry[3]) || isItemChanges(entry[3]));

/** Whether it has the form of the changes to a set. @type {(value: any) => boolean} */
const isItemChanges = (value) =>
  isList(value, (change) => isItemChange(change) && !plainFault(MAX_VALUE_LEN, change[1])) &&
  value.length <= LIMITS.MAX_CHANGES;

/** @param {Register | undefined} cell @param {Field} field */
function storedValues(cell, field) {
  const values = liveValues(cell).filter((value) => !field.check(value));
  if (!values.length) return field.default === undefined ? [] : [field.storedDefault];
  if (field.merge !== "variants" || values.length === 1) return [values[0]];
  return [...new Map(values.map((value) => [JSON.stringify(value), value])).values()];
}

/**
 * The payload of a write, which supersedes what other actors have written to the cell.
 * @param {Register | undefined} cell @param {unknown} value @param {Clock} clock
 * @returns {Register}
 */
function overwrite(cell, value, { actor, counter, lamport }) {
  const [seen] = cell ?? EMPTY;
  const others = seen.filter((entry) => entry[1] !== actor).slice(0, LIMITS.MAX_SUPERSEDES);
  /** @type {Register[1]} */
  const covered = others.map(([, writer, written]) => [writer, written]);
  return [[[lamport, actor, counter, value]], covered.sort(byActor)];
}

/**
 * Make a write supersede only the variants that an editor was opened on. Otherwise it would also
 * replace a text that arrived while the user was typing, and that the user never saw.
 * @param {Register} payload which is changed @param {readonly unknown[]} openedOn
 * @param {Register} [cell]
 */
function supersedeOnly(payload, openedOn, [entries] = EMPTY) {
  const seen = entries.filter((entry) => openedOn.some((value) => same(value, entry[3])));
  // If a variant is gone, somebody may have settled the conflict by keeping another one. Their
  // choice reads like a text that the editor saw, but it is new to them all the same.
  const allStand = openedOn.every((value) => seen.some((entry) => same(value, entry[3])));
  payload[1] = payload[1].filter(
    (dot) => allStand && seen.some((entry) => same(dot, entry.slice(1, 3))),
  );
}

/**
 * @param {Register} payload which is changed @param {Register | undefined} cell
 * @param {ReadonlySet<string>} own @param {(dot: Id) => Register | undefined} pending
 */
function supersedeOwn(payload, cell, own, pending) {
  const [[[, actor]], named] = payload;
  const [entries] = cell ?? EMPTY;
  const covered = new Map(named);
  const replaced = entries.filter(([, writer]) => own.has(writer) || covered.has(writer));
  for (const [, writer, counter] of replaced) covered.set(writer, counter);
  for (const [writer, counter] of replaced.flatMap((old) => pending(writerOf(old))?.[1] ?? [])) {
    covered.set(writer, Math.max(counter, covered.get(writer) ?? 0));
  }
  covered.delete(actor);
  payload[1] = [...covered].slice(0, LIMITS.MAX_SUPERSEDES).sort(byActor);
}

/**
 * The join, compacted: each writer leaves its live entry, or else its counter in `covered`.
 * So a register that comes from here holds only live entries, the winner first.
 * @param {Register} held @param {Register} delta
 * @returns {Register}
 */
function absorb(held, delta) {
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
export function outranks(entry, rival) {
  const order = entry[2] - rival[2] || entry[0] - rival[0];
  return (order || compare(fingerprint(entry[3]), fingerprint(rival[3]))) > 0;
}

/** An ASCII form that orders any two values. @param {unknown} value */
function fingerprint(value) {
  const spell = (/** @type {string} */ unit) => unit.charCodeAt(0).toString(16).padStart(4, "0");
  return JSON.stringify(value).replace(/[^ -~]/g, (unit) => `\\u${spell(unit)}`);
}
