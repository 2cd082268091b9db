/**
 * A set, in which an add beats a concurrent remove.
 *
 * Its stored value is an array of the item changes of contributions.js. A whole set is one add of
 * each item. An item is null where it has been erased, and a removal may leave its item out.
 */

import { append, compare, formatNumber } from "../../values.js";
import { isItemChange, isList } from "../checks.js";
import { addsIn, CONTRIBUTIONS, dotOfAdd } from "./contributions.js";

/** @import { Field } from "../schema.js" */
/** @import { FieldType } from "./index.js" */
/** @import { Additive, Cell, Change, ItemChange } from "./contributions.js" */

/** An add replaces the adds of its item past this many, so that one removal can name them all. */
const KEPT_ADDS = 16;
/** A longer list is refused by its length alone, without a look at its items. */
const MAX_GIVEN = 10_000;

/** @type {(field?: Field) => Field} */
const itemOf = (field) => /** @type {Field} */ (field?.argument);

/** An item may be an array, so a map cannot have it as its key. @type {(item: any) => string} */
const keyOf = (item) => JSON.stringify(item);

/** @type {(changes: ItemChange[]) => any[]} */
const addedBy = (changes) =>
  changes.filter(([adds, item]) => adds && item !== null).map((c) => c[1]);

/** @type {(shape: any, count: number) => { text: string, tooLarge: true } | undefined} */
const tooMany = ({ max_items = 100 }, count) =>
  count > max_items
    ? {
        text: `must have at most ${formatNumber(max_items)} items, not ${formatNumber(count)}`,
        tooLarge: true,
      }
    : undefined;

/** @type {Additive} */
const ADDITIVE = {
  operations: ["Add", "Remove"],
  argument: ({ shape }) => shape,
  total(field, cell) {
    const items = [...(cell?.standing.values() ?? [])];
    return whole(
      field,
      items.filter((item) => !itemOf(field).check(item)),
    );
  },
  /**
   * Of several changes to one item, the last counts. A removal does not repeat words that may have
   * been withdrawn before anybody else saw them.
   */
  contribution(field, cell, changes, isPrivate) {
    const [standing, isSilent] = [addsByItem(cell), isPrivate && itemOf(field).type.isWithdrawn];
    const last = new Map(changes.map((change) => [keyOf(change[1]), change]));
    return [...last].map(([key, [op, item]]) => {
      const adds = standing.get(key) ?? [];
      return op === "Add"
        ? [true, item, adds.slice(KEPT_ADDS)]
        : [false, isSilent ? null : item, adds];
    });
  },
  changes: (/** @type {ItemChange[]} */ value) =>
    value.map(([adds, item]) => [adds ? "Add" : "Remove", item]),
  completed(cell, /** @type {ItemChange[]} */ value) {
    if (!isList(value, isItemChange)) return value;
    return value.map(([adds, item, removes]) => {
      const add = item === null && !adds && removes.find((one) => cell?.standing.has(one));
      return [adds, add ? cell?.standing.get(add) : item, removes];
    });
  },
  /** Replicas without a server can leave a set too large. It may then shrink. */
  checkRoom({ shape }, cell, /** @type {ItemChange[]} */ value) {
    const removed = new Set(value.flatMap(([, , removes]) => removes));
    const left = [...(cell?.standing ?? [])].flatMap(([add, item]) =>
      removed.has(add) ? [] : [item],
    );
    const count = new Set([...left, ...addedBy(value)].map(keyOf)).size;
    return count > addsByItem(cell).size ? tooMany(shape, count) : undefined;
  },
};

/** @type {FieldType} */
export const SET_OF = {
  ...CONTRIBUTIONS,
  name: "set",
  impliedDefault: [],
  additive: ADDITIVE,
  check(shape, /** @type {ItemChange[]} */ value, field) {
    if (Array.isArray(value) && value.length > MAX_GIVEN) return tooMany(shape, value.length);
    if (!isList(value, isItemChange))
      return { text: "must be a list of items, with no null among them" };
    const wrong = value.map(([, item]) => item !== null && itemOf(field).check(item)).find(Boolean);
    const count = value.filter(([adds]) => adds).length;
    return (
      tooMany(shape, count) ??
      (wrong ? { ...wrong, text: `has an item that ${wrong.text}` } : undefined)
    );
  },
  toStored(_, given, field) {
    if (!(Array.isArray(given) || given instanceof Set)) return undefined;
    const all = [...given];
    if (all.length > MAX_GIVEN) return all;
    const items = all.map((item) => itemOf(field).toStored(item));
    if (items.includes(null)) return undefined;
    const isValid = !items.some((item) => itemOf(field).check(item));
    return isValid ? whole(field, items) : items.map((item) => [true, item, []]);
  },
  /** A creation's items may be in any order, as they are once `NEW` has become an id. */
  toShown: (_, stored, field) =>
    Object.freeze(whole(field, addedBy(stored)).map(([, item]) => itemOf(field).toShown(item))),
  targets: ({ shape }) => (shape.type === "ref" ? [shape.kinds].flat() : null),
  values: (/** @type {Cell} */ cell) => [...new Set(cell?.standing.values())],
  /** It takes the items that a view shows too. The stored value may be invalid. */
  ids: (value) =>
    (isList(value, isItemChange) ? addedBy(value) : [value].flat()).filter(
      (item) => typeof item === "string",
    ),
  retargeted: (/** @type {ItemChange[]} */ value, old, id) =>
    isList(value, isItemChange)
      ? value.map(([adds, item, removes]) => [adds, item === old ? id : item, removes])
      : value,
  isWithdrawn: ({ dot, value }, cell, isDeleted, field) =>
    Boolean(itemOf(field).type.isWithdrawn) &&
    (isDeleted || addsIn(dot, value).some(([add]) => !cell?.standing.has(add))),
  /** The memo has the changes that take back each of the write's changes that has an effect. */
  remember({ cell, owns }, /** @type {ItemChange[]} */ value) {
    const standing = addsByItem(cell);
    /** @type {Change[]} */
    const back = [];
    const removed = [];
    for (const [adds, item, removes] of value) {
      if (adds && !standing.has(keyOf(item))) back.push(["Remove", item]);
      const there = adds ? [] : removes.filter((add) => cell?.standing.has(add));
      if (there.length) back.push(["Add", cell.standing.get(there[0])]);
      removed.push(...there);
    }
    return { back, overAnother: !removed.map(dotOfAdd).every(owns) };
  },
  /** Others' changes to other items do not stand in the way. */
  invert({ cell, field, owns }, /** @type {{ back: Change[] }} */ { back }) {
    const standing = addsByItem(cell);
    const isAsLeft = back.every(([op, item]) => {
      const adds = standing.get(keyOf(item));
      return op === "Add" ? !adds : adds?.map(dotOfAdd).every(owns);
    });
    if (!(field && isAsLeft)) return [];
    const value = ADDITIVE.contribution(field, cell, back, false);
    return ADDITIVE.checkRoom(field, cell, value) ? [] : [value];
  },
};

/** For the key of each item of the set, its adds that stand, in order. @param {Cell} cell */
function addsByItem(cell) {
  /** @type {Map<string, string[]>} */
  const adds = new Map();
  for (const add of [...(cell?.standing.keys() ?? [])].sort()) {
    append(adds, keyOf(cell?.standing.get(add)), add);
  }
  return adds;
}

/** One add of each of these valid items, in order. @param {Field} field @param {any[]} items */
function whole(field, items) {
  const { sortKey = (item) => item } = itemOf(field).type;
  return [...new Map(items.map((item) => [keyOf(item), item])).values()]
    .sort((left, right) => inOrder(sortKey(left), sortKey(right)))
    .map((item) => [true, item, []]);
}

/**
 * As Python orders them: numbers by size, strings by code point, and arrays part by part.
 * @type {(left: any, right: any) => number}
 */
function inOrder(left, right) {
  if (typeof left === "string") return inOrder(codePointsOf(left), codePointsOf(right));
  if (!Array.isArray(left)) return compare(left, right);
  for (let at = 0; at < Math.min(left.length, right.length); at++) {
    const order = inOrder(left[at], right[at]);
    if (order) return order;
  }
  return left.length - right.length;
}

/** @type {(text: string) => unknown[]} */
const codePointsOf = (text) => Array.from(text, (one) => one.codePointAt(0));
