/**
 * Makes a view of a layout's lists. That copies none of them: an array is made when it is first
 * read. Whatever is made from a list is remembered with it, so it is the same object in each view
 * that has the same list.
 */

import { compare, sameItems } from "../values.js";
import { NOWHERE, referrersName } from "./layout.js";
import { lazyMap, ReadOnlyMap } from "./read-only-map.js";
import { EMPTY } from "./sorted-map.js";

/** @import { View } from "../types.js" */
/** @import { Lists, Parts } from "./layout.js" */
/** @import { SortedMap } from "./sorted-map.js" */

/** @typedef {View<any>["columns"]} Columns */

/**
 * `make`, with each result kept for as long as its argument lives.
 * @template {object} From @template Made
 * @param {(from: From) => Made} make @returns {(from: From) => Made}
 */
export function remembered(make) {
  const made = new WeakMap();
  return (from) => {
    if (!made.has(from)) made.set(from, make(from));
    return made.get(from);
  };
}

/**
 * Gives the same copy of `items` each time. The copy is its caller's to sort or to change, and the
 * next call then gives a new one.
 * @type {(items: readonly any[]) => () => any[]}
 */
const copierOf = remembered((items) => {
  let copy = [...items];
  return () => {
    if (!sameItems(copy, items)) copy = [...items];
    return copy;
  };
});

/** @type {(list: SortedMap<any>) => ReadonlyMap<string, any>} */
export const mapOf = remembered((list) => new ReadOnlyMap(list));

/**
 * Like `mapOf`, in the order of `keyOf`. The items are sorted when they are first listed.
 * @param {(item: any) => string} keyOf
 * @returns {(table: SortedMap<any>) => ReadonlyMap<string, any>}
 */
export const mapOrderedBy = (keyOf) =>
  remembered((table) => {
    /** @type {any[] | undefined} */
    let sorted;
    const values = () => {
      sorted ??= table
        .values()
        .map((item) => [keyOf(item), item])
        .sort((left, right) => compare(left[0], right[0]))
        .map(([, item]) => item);
      return sorted;
    };
    return new ReadOnlyMap({
      size: table.size,
      has: (id) => table.has(id),
      get: (id) => table.get(id),
      keys: () => values().map(({ id }) => id),
      values,
    });
  });

/** @type {(lists: Lists) => Columns} */
const columnsOf = remembered((lists) =>
  lazyMap(lists.keys(), (id) => (lists.get(id) ?? EMPTY).values()),
);

/** @type {(columns: Columns) => any[]} */
const byFallingVotes = remembered((columns) =>
  [...columns.values()].flat().sort((left, right) => right.votes - left.votes),
);

/** The parts of a view that follow from its columns. @param {Columns} columns */
export const withColumns = (columns) => ({
  columns,
  ranked: () => copierOf(byFallingVotes(columns))(),
});

/**
 * The columns with these ids first, even if they are empty.
 * @param {readonly string[]} ids @param {Columns} columns @returns {Columns}
 */
export const startingWith = (ids, columns) =>
  lazyMap([...ids, ...columns.keys()], (id) => columns.get(id) ?? EMPTY.values());

/**
 * Keeps the entities of a column, whose list may hold them in a layer's own form.
 * @type {(column: SortedMap<any>) => { entities?: readonly any[] }}
 */
const entitiesOf = remembered(() => ({}));

/** @param {Parts} parts @returns {View<any>} */
export function viewOf({ schema, votes, tables, columns, children, referrers }) {
  const table = (/** @type {string} */ name) => tables.get(name) ?? EMPTY;
  return {
    entities: mapOf(table("entities")),
    deleted: mapOf(table("deleted")),
    votes: mapOf(votes),
    children(parent) {
      const column = parent && columns.get(parent);
      if (!column) return (children.get(parent ?? NOWHERE) ?? EMPTY).values();
      const listed = entitiesOf(column);
      listed.entities ??= Object.freeze(column.values().map(({ id }) => table("entities").get(id)));
      return listed.entities;
    },
    referring(id, kind) {
      if (kind != null) schema.needKind(kind);
      return copierOf((referrers.get(referrersName(id, kind)) ?? EMPTY).values())();
    },
    ...withColumns(columnsOf(columns)),
    ...schema.layer.maps(table),
  };
}
