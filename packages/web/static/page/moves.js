/** Where cards stand, and the operations that move and group them. */

import { ops } from "../dotboard.js";
import { asOne } from "./commands.js";
import { formerGroupsOf, heirOf, isDiscussed, movingAll, retiring } from "./former-groups.js";
import { kindOf, kindsOf, offers, targetsOf } from "./kinds.js";
import { wordingsOf } from "./labels.js";

/** @import { Board, Entity, Id, Params, Place } from "../dotboard.js" */
/**
 * @typedef {{ column: string, group: Id | null, after?: Id, before?: Id }} Destination `column` may
 *   also be an entity that others stand in.
 */

/** @type {(board: Board, id: Id | null | undefined) => Entity | undefined} */
export const liveOne = (board, id) => board.view().entities.get(id ?? "");

/** @type {(board: Board, group: Entity) => number} */
const fewestIn = (board, group) => (wordingsOf(board, group).some(Boolean) ? 1 : 2);

/**
 * A group does not show without cards, nor with one card and no title. Such a group is left behind
 * when two people drop a card on the same one at once. But an empty group shows if its discussion
 * would otherwise show nowhere.
 * @param {Board} board @param {Entity} entity
 */
export function isHusk(board, entity) {
  const { length } = entity.members;
  if (!kindOf(board, entity).isGroup || length >= fewestIn(board, entity)) return false;
  return length > 0 || !isDiscussed(board, entity) || heirOf(board, entity) !== undefined;
}

/**
 * A card, and all whose discussion shows with it: a group's cards, and the groups that they were in.
 * @param {Board} board @param {Entity} entity @returns {Entity[]}
 */
export function partsOf(board, entity) {
  const cards = kindOf(board, entity).isGroup ? [entity, ...entity.members] : [entity];
  const holder = liveOne(board, entity.holder);
  const unseen = holder && isHusk(board, holder) ? [holder] : [];
  return [...cards, ...unseen, ...cards.flatMap((card) => formerGroupsOf(board, card))];
}

/** The card that an entity shows inside of. @param {Board} board @param {Entity} entity */
export function groupOf(board, entity) {
  const holder = liveOne(board, entity.holder);
  return holder && !isHusk(board, holder) ? holder : undefined;
}

/** What shows in a column, from the top. @param {Board} board @param {string} column */
export function cardsIn(board, column) {
  const all = board.view().children(column);
  if (![...kindsOf(board).values()].some(({ isGroup }) => isGroup)) return all;
  return all.flatMap((entity) => (isHusk(board, entity) ? entity.members : [entity]));
}

/** All columns' cards by falling votes. Equal totals share a rank. @param {Board} board */
export function ranking(board) {
  const cards = [...board.view().columns.keys()].flatMap((column) => cardsIn(board, column));
  cards.sort((left, right) => right.votes - left.votes);
  let rank = 0;
  return cards.map((entity, at) => {
    if (entity.votes !== cards[at - 1]?.votes) rank = at + 1;
    return { entity, rank };
  });
}

/** @type {(board: Board, entity: Entity) => boolean} */
export const canMove = (board, { id, kind, place }) =>
  place !== null &&
  offers(
    board,
    ops.Move(id, kindOf(board, { kind }).inColumns ? [board.settings.columns[0][0], "V"] : place),
  );

/**
 * The kind of group that this user can put a card in, if any.
 * @param {Board} board @param {Entity} entity
 */
export function groupKindFor(board, entity) {
  const { inside, fields } = kindOf(board, entity);
  const kinds = targetsOf(fields.get(inside)).flatMap((name) => kindsOf(board).get(name) ?? []);
  const kind = kinds.find(({ isGroup }) => isGroup);
  return kind && board.can(ops.Write(entity.id, { [inside]: null })) ? kind : undefined;
}

/** @type {(board: Board, entity: Entity, side: "after" | "before") => Destination} */
export function beside(board, entity, side) {
  if (entity.parent && !entity.holder)
    return { column: entity.parent, group: null, [side]: entity.id };
  const group = groupOf(board, entity)?.id ?? null;
  const neighbour = group ? entity.id : (entity.holder ?? entity.id);
  return { column: entity.column ?? "", group, [side]: neighbour };
}

/** @param {Board} board @param {Entity} entity @param {Destination} destination */
export function moving(board, entity, { column, group, after, before }) {
  const last = before ? undefined : liveOne(board, group)?.members.at(-1);
  const place = board.place(column, { after: after ?? last?.id, before });
  const parts = movingAll(board, [entity], place);
  if (group === entity.holder) return parts;
  const joining = ops.Write(entity.id, { [kindOf(board, entity).inside]: group });
  return [...parts, joining, ...tidying(board, entity, place)];
}

/** @type {(board: Board, cards: readonly Entity[]) => Params[]} */
const freeing = (board, cards) =>
  cards.map((one) => ops.Write(one.id, { [kindOf(board, one).inside]: null }));

/**
 * Dissolve the group that a card leaves, if it would no longer show.
 * @param {Board} board @param {Entity} leaver @param {Place} destination
 */
function tidying(board, leaver, destination) {
  const group = liveOne(board, leaver.holder);
  if (!group?.place || !kindOf(board, group).isGroup) return [];
  const rest = group.members.filter(({ id }) => id !== leaver.id);
  if (rest.length >= fewestIn(board, group)) return [];
  const parts = [
    ...freeing(board, rest),
    ...movingAll(board, rest, group.place),
    retiring(group, rest.length ? group.place : destination),
  ];
  return board.can(asOne(parts)) ? parts : [];
}

/** What Delete does. A group that has been discussed leaves its discussion with its cards. @param {Board} board @param {Entity} entity */
export function deleting(board, entity) {
  const place = kindOf(board, entity).isGroup && entity.members[0]?.place;
  if (!place || !isDiscussed(board, entity)) return ops.Delete(entity.id);
  return asOne([...freeing(board, entity.members), retiring(entity, place)]);
}

/**
 * What puts two cards together where the second stands. Either may be a group. It is empty if
 * they cannot be together.
 * @param {Board} board @param {Entity} entity @param {Entity} other
 * @returns {Params[]}
 */
export function joining(board, entity, other) {
  const target = liveOne(board, other.holder) ?? other;
  const [from, to] = [kindOf(board, entity), kindOf(board, target)];
  const comers = from.isGroup ? entity.members : [entity];
  const kind = comers[0] && groupKindFor(board, comers[0]);
  if (!kind || !target.place || [entity.id, entity.holder].includes(target.id)) return [];
  if (kind !== (to.isGroup ? to : groupKindFor(board, target))) return [];

  const id = to.isGroup ? target.id : ops.NEW;
  /** @type {(one: Entity) => Params} */
  const enter = (one) => ops.Write(one.id, { [kindOf(board, one).inside]: id });
  const [title] = from.isGroup ? wordingsOf(board, entity) : [""];
  const named = kind.headline ? { [kind.headline]: title } : {};
  const [column] = target.place;
  const parts = to.isGroup
    ? title && !wordingsOf(board, target)[0]
      ? [ops.Write(id, named)]
      : []
    : [ops.Create(kind.name, { ...named, [kind.place]: target.place }), enter(target)];
  const place = board.place(column, { after: (target.members.at(-1) ?? target).id });
  const left = from.isGroup ? [retiring(entity, place)] : tidying(board, entity, place);
  return [...parts, ...comers.map(enter), ...movingAll(board, comers, place), ...left];
}

/**
 * Where an arrow key takes a card. Past its group's first or last, it leaves the group.
 * @param {Board} board @param {Entity} entity @param {string} key
 * @returns {Destination | undefined}
 */
export function byArrow(board, entity, key) {
  const step = key === "ArrowUp" || key === "ArrowLeft" ? -1 : 1;
  if (key === "ArrowLeft" || key === "ArrowRight") {
    const columns = kindOf(board, entity).inColumns ? [...board.view().columns.keys()] : [];
    const column = columns[columns.indexOf(entity.column ?? "") + step];
    return column ? { column, group: null } : undefined;
  }
  const group = groupOf(board, entity);
  const siblings =
    entity.parent && !entity.holder ? board.view().children(entity.parent) : undefined;
  const row = siblings ?? group?.members ?? cardsIn(board, entity.column ?? "");
  const neighbour = row[row.findIndex(({ id }) => id === entity.id) + step] ?? group;
  return neighbour && beside(board, neighbour, step < 0 ? "before" : "after");
}
