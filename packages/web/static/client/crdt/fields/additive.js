/**
 * The base of the types in which concurrent changes all count: a counter and a set.
 *
 * Each actor's entry in the register is its *share*: all that this actor has done to the field, and
 * which part of that the entry's own operation did. No write replaces another actor's entry, and the
 * field's value is the total of the shares. A server checks that a share differs from its actor's
 * last one by just the changes that it declares. So a client never builds on a share that may yet
 * be refused: it takes a new actor instead.
 */

import { LIMITS } from "../../limits.js";
import { formatNumber } from "../../values.js";
import { REGISTER } from "./register.js";

/** @import { Actor } from "../../types.js" */
/** @import { Fault } from "../checks.js" */
/** @import { Field } from "../schema.js" */
/** @import { Lattice } from "./index.js" */
/** @import { Entry, Register } from "./register.js" */

/**
 * @typedef {[op: string, argument: any]} Change Such as `["Increment", 1]`, in its stored form.
 * @typedef {object} Shares What such a type knows. `entries` are the valid shares of one field.
 * @property {string[]} operations The names of the operations that change it. It takes no `Write`.
 * @property {(shape: any) => any} argument The shape of what those operations are given.
 * @property {(field: Field, share: any) => Fault} check What is wrong with the form of a share.
 * @property {(field: Field, entries: Entry[]) => any} total The stored value that shows.
 * @property {(share: any) => Change[]} changes What the share's own operation did.
 * @property {(field: Field, stored: any) => Change[]} firstChanges What gives a new entity a value.
 * @property {(entries: Entry[], actor: Actor, changes: Change[]) => any} share The actor's share
 *   after one operation that makes these changes.
 * @property {(field: Field, before: Entry[], after: Entry[]) => Fault} checkTotal
 * @property {(entries: Entry[], changes: Change[]) => Change[]} inverses What takes back each of
 *   these changes that would have an effect.
 * @property {(share: any, last: Entry | undefined, isKnown: (dot: [string, number]) => boolean) =>
 *   any} rebased A share that a server has lost, as one operation on the last one that it has.
 * @property {(entries: Entry[], changes: Change[]) => string[]} [overrides] The actors whose work
 *   these changes would take out of the total.
 * @property {(share: any, pending: Entry[]) => any} [inheriting] The share, changed to have its
 *   effect even if the pending ones are refused.
 * @property {(share: any) => [actor: string, counter: number][]} [dots] The operations of other
 *   actors that the share names.
 */

/** @type {Lattice} */
export const ADDITIVE = {
  ...REGISTER,
  merges: ["latest"],
  read: (cell, field) => [field.toShown(field.shares?.total(field, sharesIn(cell, field)))],
};

/** @type {(cell: Register | undefined, field: Field) => Entry[]} */
export const sharesIn = (cell, field) =>
  cell?.[0].filter((entry) => !field.shares?.check(field, entry[3])) ?? [];

/** @type {(entries: Entry[], actor: string) => Entry | undefined} */
export const entryOf = (entries, actor) => entries.find((entry) => entry[1] === actor);

/**
 * Why the field has no room for this share.
 * @param {Field} field @param {Entry[]} entries @param {Entry} entry
 * @returns {Fault}
 */
export function roomFault(field, entries, entry) {
  const others = entries.filter(([, actor]) => actor !== entry[1]);
  if (others.length === entries.length && others.length >= LIMITS.MAX_SHARES) {
    const text = `takes changes from ${formatNumber(LIMITS.MAX_SHARES)} actors at most`;
    return { text, tooLarge: true };
  }
  return field.shares?.checkTotal(field, entries, [entry, ...others]);
}
