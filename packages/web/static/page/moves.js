/** Moving and grouping, as the operations that they take. Each is one step to undo. */

import { ops } from "../dotboard.js";

/** @import { PageBoard as Board } from "./board.js" */
/** @import { Id, Item } from "../client/types.js" */
/** @typedef {{ column: string, group: Id | null, after?: Id, before?: Id }} Destination */

/** @type {(item: Item) => Id | null} */
export const groupOf = (item) => (item.kind === "sticker" ? item.group : null);

/** @type {(board: Board, item: Item) => boolean} */
export const canMove = (board, item) => board.can(ops.Move(item.id, item.place));

/** @type {(board: Board, item: Item) => boolean} */
export const canGroup = (board, item) => board.can(ops.SetGroup(item.id, null));

/** @type {(item: Item, side: "after" | "before") => Destination} */
export const beside = (item, side) => ({
  column: item.column,
  group: groupOf(item),
  [side]: item.id,
});

/** @param {Board} board @param {Item} item @param {Destination} destination */
export function moveTo(board, item, { column, group, after, before }) {
  const last = group && !before ? board.view().groups.get(group)?.stickers.at(-1) : undefined;
  const place = board.place(column, { after: after ?? last?.id, before });
  board.together(() => {
    if (group !== groupOf(item)) board.perform(ops.SetGroup(item.id, group));
    board.perform(ops.Move(item.id, place));
  });
}

/**
 * Make a group where `first` stands, of it and `second`.
 * @param {Board} board @param {Item} first @param {Item} [second]
 */
export function makeGroup(board, first, second) {
  const { column } = first;
  board.together(() => {
    const place = board.place(column, { after: groupOf(first) ?? first.id });
    const group = board.perform(ops.CreateGroup("", place)).id;
    board.perform(ops.SetGroup(first.id, group));
    if (second) moveTo(board, second, { column, group });
  });
}

/**
 * Where an arrow key takes an item. Past its group's first or last, a sticker leaves the group.
 * @param {Board} board @param {Item} item @param {string} key
 * @returns {Destination | undefined}
 */
export function byArrow(board, item, key) {
  const view = board.view();
  const step = key === "ArrowUp" || key === "ArrowLeft" ? -1 : 1;
  if (key === "ArrowLeft" || key === "ArrowRight") {
    const columns = [...view.columns.keys()];
    const column = columns[columns.indexOf(item.column) + step];
    return column ? { column, group: null } : undefined;
  }
  const group = view.groups.get(groupOf(item) ?? "");
  const row = group?.stickers ?? view.columns.get(item.column) ?? [];
  const neighbour = row[row.findIndex(({ id }) => id === item.id) + step] ?? group;
  return neighbour && beside(neighbour, step < 0 ? "before" : "after");
}

/** @param {Board} board @param {Id | undefined} id */
export function itemOf(board, id = "") {
  const view = board.view();
  return view.stickers.get(id) ?? view.groups.get(id);
}
