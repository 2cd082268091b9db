/**
 * Contributions: the changes to one counter or set, each under its own dot.
 *
 * A payload has a register's form, `[entries, []]`, but no entry replaces another. An entry's value
 * is a whole number, which is added to the total, or an array of *item changes*.
 *
 * An item change is `[adds, item, removes]`. An add's id is its dot and its position, as in
 * "ann:7/0". `removes` lists the ids of the adds that the change takes out. A removal counts only
 * against an add whose lamport is not above its own.
 *
 * A cell keeps every dot, and no item that is out of the set. It never changes, and shares most of
 * the cell before it. So a change costs about the same however many came before.
 */

import { same } from "../../values.js";
import { EMPTY } from "../sorted-map.js";
import { byFallingStamp, outranks, REGISTER } from "./register.js";

/** @import { Id } from "../../types.js" */
/** @import { Fault } from "../checks.js" */
/** @import { Field } from "../schema.js" */
/** @import { SortedMap } from "../sorted-map.js" */
/** @import { Lattice } from "./index.js" */
/** @import { Entry, Register } from "./register.js" */

/**
 * @typedef {[adds: boolean, item: any, removes: string[]]} ItemChange
 * @typedef {object} Contributions A cell.
 * @property {SortedMap<Entry>} entries By dot.
 * @property {SortedMap<number>} removed For each add that a change names, its greatest lamport.
 * @property {bigint} total The sum of the numbers.
 * @property {ReadonlyMap<string, any>} standing The item of each add that nothing has removed.
 */

/**
 * @typedef {[op: "Add" | "Remove" | "Increment", argument: any]} Change In its stored form.
 * @typedef {Contributions | undefined} Cell
 * @typedef {object} Additive What a counter or a set knows. A contribution's value has the
 *   same stored form as the field's whole value.
 * @property {string[]} operations The names of the operations that change it. It takes no `Write`.
 * @property {(shape: any) => any} argument The shape of what those operations are given.
 * @property {(field: Field, cell: Cell) => any} total The stored value that shows.
 * @property {(field: Field, cell: Cell, changes: Change[], isPrivate: boolean) => any} contribution
 *   The value of a contribution that makes these changes. It may be a draft if `isPrivate`.
 * @property {(value: any) => Change[]} changes What a valid contribution does.
 * @property {(cell: Cell, value: any) => any} [completed] A contribution whose removals also name
 *   the items that they leave out, if those are in the cell.
 * @property {(field: Field, cell: Cell, value: any) => Fault} checkRoom Why the field has no room
 *   for a contribution that `contribution` has made.
 */

/** @type {Contributions} */
const NO_CONTRIBUTIONS = { entries: EMPTY, removed: EMPTY, total: 0n, standing: new Map() };

/** @type {(value: any) => ItemChange[]} */
const itemChanges = (value) => (Array.isArray(value) && Array.isArray(value[0]) ? value : []);

/** @type {(add: string) => Id} */
export const dotOfAdd = (add) => add.split("/")[0];

/** @type {(value: any) => string[]} */
const removedBy = (value) => itemChanges(value).flatMap(([, , removes]) => removes);

/** @type {(value: any) => Id[]} */
export const dotsRemovedBy = (value) => removedBy(value).map(dotOfAdd);

/** Whether all that an entry did was to add items which have been removed since. @param {any} value */
export function isSpent(value) {
  const changes = itemChanges(value);
  return changes.length > 0 && changes.every(([adds, , removes]) => !adds && !removes.length);
}

/** The items that a value adds, by the adds' ids. @type {(dot: Id, value: any) => [string, any][]} */
export const addsIn = (dot, value) =>
  itemChanges(value).flatMap(([adds, item], at) => (adds ? [[`${dot}/${at}`, item]] : []));

/** @type {(entry?: Entry) => bigint} */
const numberIn = (entry) => (typeof entry?.[3] === "number" ? BigInt(entry[3]) : 0n);

/** What a counter and a set have in common. Each adds `invert`. @type {Omit<Lattice, "invert">} */
export const CONTRIBUTIONS = {
  prefix: "+",
  merges: ["latest"],
  isPayload: REGISTER.isPayload,
  join: (cell, [entries]) => absorb(cell ?? NO_CONTRIBUTIONS, entries),
  encode: (/** @type {Contributions} */ { entries }) => [
    [...entries.values()].sort(byFallingStamp),
    [],
  ],
  lamport: REGISTER.lamport,
  dots: REGISTER.dots,
  writers: (/** @type {Contributions} */ { entries } = NO_CONTRIBUTIONS) =>
    entries.keys().filter((dot) => !isSpent(entries.get(dot)?.[3])),
  addsItems: (value) => itemChanges(value).some(([adds]) => adds),
  replaced: (_, value) => dotsRemovedBy(value),
  read: (cell, field) => [field.toShown(field.additive?.total(field, cell))],
  write: (_, value, { actor, counter, lamport }) => [[[lamport, actor, counter, value]], []],
  readWrite: (payload) => REGISTER.readWrite(payload, true),
};

/**
 * The cell with more entries, or null if nothing is new.
 * @param {Contributions} cell @param {Register[0]} news
 * @returns {Contributions | null}
 */
function absorb(cell, news) {
  let { entries, removed, total } = cell;
  const standing = new Map(cell.standing);
  const touched = new Map(news.map((entry) => [`${entry[1]}:${entry[2]}`, entry]));
  for (const [lamport, , , value] of news) {
    for (const add of removedBy(value)) {
      removed = removed.with(add, Math.max(lamport, removed.get(add) ?? 0));
      const [dot, held] = [dotOfAdd(add), standing.has(add) && entries.get(dotOfAdd(add))];
      if (held && !touched.has(dot)) touched.set(dot, held);
    }
  }
  for (const [dot, given] of touched) {
    const held = entries.get(dot);
    const [rival, offered] = [held && compacted(held, removed), compacted(given, removed)];
    const entry = !rival || outranks(offered, rival) ? offered : rival;
    if (same(entry, held)) continue;
    entries = entries.with(dot, entry);
    total += numberIn(entry) - numberIn(held);
    for (const [add] of addsIn(dot, held?.[3])) standing.delete(add);
    for (const [add, item] of addsIn(dot, entry[3])) standing.set(add, item);
  }
  return entries === cell.entries ? null : { entries, removed, total, standing };
}

/**
 * An add that is removed or erased becomes a removal, and a removal loses its item.
 * @param {Entry} entry @param {SortedMap<number>} removed
 * @returns {Entry}
 */
function compacted(entry, removed) {
  const [lamport, actor, counter, value] = entry;
  const changes = itemChanges(value).map(([adds, item, removes], at) =>
    adds && item !== null && (removed.get(`${actor}:${counter}/${at}`) ?? 0) < lamport
      ? [true, item, removes]
      : [false, null, removes],
  );
  return changes.length ? [lamport, actor, counter, changes] : entry;
}
