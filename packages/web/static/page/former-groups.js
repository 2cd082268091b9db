/**
 * A group is not deleted when it is merged or dissolved. That would take its notes and comments into
 * the trash, also those that are still on their way, and copies would have the wrong author. It is
 * emptied, and placed right behind some of its cards, its *heirs*. The page shows its discussion with
 * the first heir, and moves it along with the last.
 */

import { ops } from "../dotboard.js";
import { kindOf, kindsOf } from "./kinds.js";

/** @import { Board, Entity, Id, Place } from "../dotboard.js" */

/** No other key is made in this way. @type {(place: Place) => Place} */
const behind = ([column, key]) => [column, `${key}1`];

/** @type {WeakMap<object, Map<Entity, Entity[]>>} */
const known = new WeakMap();

/** The heirs of each emptied group. @param {Board} board @returns {Map<Entity, Entity[]>} */
function heirsByGroup(board) {
  const view = board.view();
  const found = known.get(view) ?? new Map();
  if (known.has(view)) return found;
  known.set(view, found);
  const hasGroups = [...kindsOf(board).values()].some(({ isGroup }) => isGroup);
  const placed = hasGroups ? [...view.entities.values()].filter(({ place }) => place) : [];
  const cards = placed.filter((one) => !kindOf(board, one).isGroup);
  for (const group of placed) {
    if (!kindOf(board, group).isGroup || group.members.length || !isDiscussed(board, group))
      continue;
    const heirs = cards.filter(({ place }) => place && `${behind(place)}` === `${group.place}`);
    if (heirs.length) found.set(group, heirs);
  }
  return found;
}

/** Whether it has notes, or anything but its own cards refers to it. @param {Board} board @param {Entity} group */
export const isDiscussed = (board, { id, kind, values }) =>
  kindOf(board, { kind }).notes.some((name) => values[name]) ||
  board
    .view()
    .referring(id)
    .some(({ holder }) => holder !== id);

/** @type {(board: Board, group: Entity) => Entity | undefined} */
export const heirOf = (board, { id }) =>
  [...heirsByGroup(board)].find(([group]) => group.id === id)?.[1][0];

/** The id of each emptied group, and that of the card which shows its discussion. @param {Board} board */
export const heirIdsOf = (board) =>
  new Map([...heirsByGroup(board)].map(([group, [first]]) => [group.id, first.id]));

/** The emptied groups whose discussion shows with a card. @type {(board: Board, card: Entity) => Entity[]} */
export const formerGroupsOf = (board, { id }) =>
  [...heirsByGroup(board)].flatMap(([group, [first]]) => (first.id === id ? [group] : []));

/**
 * The operations that move cards to a place, with the emptied groups that have no other heirs.
 * @param {Board} board @param {readonly Entity[]} cards @param {Place} place
 */
export function movingAll(board, cards, place) {
  /** @type {Id[]} */
  const ids = cards.map(({ id }) => id);
  const following = [...heirsByGroup(board)].filter(([, heirs]) =>
    heirs.every(({ id }) => ids.includes(id)),
  );
  return [
    ...ids.map((id) => ops.Move(id, place)),
    ...following.map(([group]) => ops.Move(group.id, behind(place))),
  ];
}

/**
 * The operation that takes a group off the board, once its cards have left it.
 * @param {Entity} group @param {Place} place where its heirs stand
 */
export const retiring = (group, place) => ops.Move(group.id, behind(place));
