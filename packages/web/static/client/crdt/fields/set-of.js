/**
 * A set, in which an add beats a concurrent remove.
 *
 * A share is an array of rows. The first is `[since]`: the counter of the actor's share before this
 * one, or 0. Each other row is one of these:
 *
 * | Row | Means |
 * |---|---|
 * | `[item, counter, true]` | The actor's last change of the item was to add it, under this counter. |
 * | `[item, counter, false]` | Its last change of the item was to remove it. |
 * | `[item, counter, adder]` | It has removed what the actor `adder` added, up to this counter. |
 *
 * An item is in the set while an add of it stands that nobody has removed. The share's own changes
 * are its rows of the first two sorts whose counters are above `since`. An erased item is null.
 */

import { LIMITS } from "../../limits.js";
import { compare, formatNumber } from "../../values.js";
import { actorFault, unless } from "../checks.js";
import { ADDITIVE, entryOf } from "./additive.js";

/** @import { Field } from "../schema.js" */
/** @import { Shares } from "./additive.js" */
/** @import { FieldType } from "./index.js" */
/** @import { Entry } from "./register.js" */

/** @typedef {[item: any, counter: number, by: boolean | string]} Row */

const MAX_ROWS_IN_ALL = 20_000;

/** @type {(field: Field) => Field} */
const itemOf = (field) => /** @type {Field} */ (field.argument);

/** @type {(share: any) => Row[]} */
const rowsOf = (share) => share.slice(1);

/** @type {(row: Row) => boolean} */
const isRemoval = (row) => typeof row[2] === "string";

/** @type {(share: any) => Row[]} */
const changedIn = (share) => rowsOf(share).filter((row) => !isRemoval(row) && row[1] > share[0][0]);

/** @type {(value: any) => boolean} */
const isCounter = (value) => Number.isSafeInteger(value) && value >= 0;

/** @type {(item: any, actor: unknown) => string} */
const keyOf = (item, actor) => `${actor} ${item}`;

/** @type {(shape: any, count: number) => { text: string, tooLarge: true } | undefined} */
const tooMany = ({ max_items = 100 }, count) =>
  count > max_items
    ? {
        text: `must have at most ${formatNumber(max_items)} items, not ${formatNumber(count)}`,
        tooLarge: true,
      }
    : undefined;

/** @type {Shares} */
const SHARES = {
  operations: ["Add", "Remove"],
  argument: ({ shape }) => shape,
  check(field, share) {
    if (share?.length > LIMITS.MAX_ROWS) {
      return { text: "has had too many changes from this actor: take another", tooLarge: true };
    }
    const [head] = Array.isArray(share) ? share : [];
    const hasHead = Array.isArray(head) && head.length === 1 && isCounter(head[0]);
    const isValid = hasHead && rowsOf(share).every((row) => isRow(field, row));
    return unless(isValid, "changed with Add or Remove");
  },
  total: (field, entries) => sorted(field, standingIn(entries).keys()),
  changes: (share) => changedIn(share).map(([item, , by]) => [by ? "Add" : "Remove", item]),
  firstChanges: (field, items) => sorted(field, items).map((item) => ["Add", item]),
  /** Of several changes to one item, the last counts. */
  share(entries, { actor, counter }, changes) {
    const [last, standing] = [entryOf(entries, actor), standingIn(entries)];
    const isAdded = new Map(changes.map(([op, item]) => [item, op === "Add"]));
    const rows = rowsOf(last?.[3] ?? []).filter((row) => isRemoval(row) || !isAdded.has(row[0]));
    /** @type {Row[]} */
    const removals = [];
    for (const [item, added] of isAdded) {
      rows.push([item, counter, added]);
      for (const [adder, addedAt] of (!added && standing.get(item)) || []) {
        if (adder !== actor) removals.push([item, addedAt, adder]);
      }
    }
    return [[last?.[2] ?? 0], ...withRemovals(rows, removals)];
  },
  /** Replicas without a server can leave a set too large. It may then shrink. */
  checkTotal({ shape }, before, after) {
    if (after.reduce((sum, entry) => sum + entry[3].length, 0) > MAX_ROWS_IN_ALL) {
      const text = `keeps ${formatNumber(MAX_ROWS_IN_ALL)} records of changes at most`;
      return { text, tooLarge: true };
    }
    const count = standingIn(after).size;
    return count > standingIn(before).size ? tooMany(shape, count) : undefined;
  },
  inverses(entries, changes) {
    const standing = standingIn(entries);
    return changes
      .filter(([op, item]) => (op === "Add") !== standing.has(item))
      .map(([op, item]) => [op === "Add" ? "Remove" : "Add", item]);
  },
  overrides(entries, changes) {
    const standing = standingIn(entries);
    const removed = changes.filter(([op]) => op === "Remove");
    return removed.flatMap(([, item]) => [...(standing.get(item)?.keys() ?? [])]);
  },
  /** A remove also takes over what the pending removes of its item took out. */
  inheriting(share, pending) {
    const removed = new Set(changedIn(share).flatMap(([item, , added]) => (added ? [] : [item])));
    const removals = pending.flatMap(([, actor, , earlier]) =>
      rowsOf(earlier)
        .filter(([item, , by]) => removed.has(item) && by !== true)
        .map(([item, at, by]) => /** @type {Row} */ ([item, at, by || actor])),
    );
    return [share[0], ...withRemovals(rowsOf(share), removals)];
  },
  /** A server would refuse the removal of an add that it has not got back. */
  rebased(share, last, isKnown) {
    const rows = rowsOf(share).filter(([, at, by]) => typeof by !== "string" || isKnown([by, at]));
    return [[last?.[2] ?? 0], ...withRemovals(rows, rowsOf(last?.[3] ?? []).filter(isRemoval))];
  },
  dots: (share) =>
    rowsOf(share).flatMap(([, at, by]) => (typeof by === "string" ? [[by, at]] : [])),
};

/** @type {FieldType} */
export const SET_OF = {
  ...ADDITIVE,
  name: "set",
  impliedDefault: [],
  shares: SHARES,
  check(shape, items, field) {
    if (!Array.isArray(items)) return { text: "must be a list of items" };
    const wrong = items.map((item) => field?.argument?.check(item)).find(Boolean);
    return tooMany(shape, items.length) ?? (wrong && { text: `has an item that ${wrong.text}` });
  },
  toStored: (_, items, field) =>
    Array.isArray(items) || items instanceof Set
      ? [...items].map((item) => itemOf(field).toStored(item))
      : undefined,
  toShown: (_, items, field) =>
    Object.freeze(items.map((/** @type {any} */ item) => itemOf(field).toShown(item))),
  targets: ({ shape }) => (shape.type === "ref" ? [shape.kinds].flat() : null),
  values: (cell) => cell?.[0].flatMap((/** @type {Entry} */ entry) => itemsIn(entry[3])) ?? [],
  ids: itemsIn,
  retargeted(value, old, id) {
    if (!Array.isArray(value)) return value;
    const replaced = (/** @type {any} */ item) => (item === old ? id : item);
    if (!Array.isArray(value[0])) return value.map(replaced);
    return value.map((row) => (row?.length === 3 ? [replaced(row[0]), row[1], row[2]] : row));
  },
};

/** The strings among the items of a set or a share, which may be invalid. @param {any} value */
function itemsIn(value) {
  if (!Array.isArray(value)) return [];
  const items = Array.isArray(value[0]) ? rowsOf(value).map((row) => row?.[0]) : value;
  return [...new Set(items.filter((item) => typeof item === "string"))];
}

/** @param {Field} field @param {any} row */
function isRow(field, row) {
  if (!Array.isArray(row) || row.length !== 3) return false;
  const [item, counter, by] = row;
  const isItem = item === null || !itemOf(field).check(item);
  return isItem && isCounter(counter) && (typeof by === "boolean" || !actorFault(by));
}

/** Numbers by size, and strings by code point. @param {Field} field @param {Iterable<any>} items */
function sorted(field, items) {
  const keyed = [...new Set(items)].map((item) => {
    const shown = itemOf(field).toShown(item);
    const digits = (/** @type {string} */ one) => `${one.codePointAt(0)}`.padStart(7, "0");
    return [typeof shown === "string" ? [...shown].map(digits).join("") : shown, item];
  });
  return keyed.sort((left, right) => compare(left[0], right[0])).map(([, item]) => item);
}

/**
 * The rows, with one removal for each item and adder: the one that reaches furthest.
 * @param {Row[]} rows @param {Row[]} removals
 */
function withRemovals(rows, removals) {
  const joined = [...rows];
  const positions = new Map(
    rows.flatMap((row, at) => (isRemoval(row) ? [[keyOf(row[0], row[2]), at]] : [])),
  );
  for (const row of removals) {
    const at = positions.get(keyOf(row[0], row[2])) ?? joined.length;
    positions.set(keyOf(row[0], row[2]), at);
    if (at === joined.length || row[1] > joined[at][1]) joined[at] = row;
  }
  return joined;
}

/** Each item of the set, with the actors and counters of the adds that stand. @param {Entry[]} entries */
function standingIn(entries) {
  /** @type {Map<string, number>} */
  const removed = new Map();
  for (const [item, counter, by] of entries
    .flatMap((entry) => rowsOf(entry[3]))
    .filter(isRemoval)) {
    if (item !== null)
      removed.set(keyOf(item, by), Math.max(counter, removed.get(keyOf(item, by)) ?? 0));
  }
  /** @type {Map<any, Map<string, number>>} */
  const standing = new Map();
  for (const [, actor, , share] of entries) {
    for (const [item, counter, by] of rowsOf(share)) {
      if (by === true && item !== null && counter > (removed.get(keyOf(item, actor)) ?? 0)) {
        standing.set(item, (standing.get(item) ?? new Map()).set(actor, counter));
      }
    }
  }
  return standing;
}
