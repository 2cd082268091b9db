/** Where cards stand, and the operations that move and group them. */

import { ops } from "../dotboard.js";
import { asOne } from "./commands.js";
import { kindOf, kindsOf, offers, targetsOf } from "./kinds.js";
import { wordingsOf } from "./labels.js";

/** @import { Board, Entity, Id, Params } from "../dotboard.js" */
/**
 * @typedef {{ column: string, group: Id | null, after?: Id, before?: Id }} Destination `column` may
 *   also be an entity that others stand in.
 */

/** @type {(board: Board, id: Id | null | undefined) => Entity | undefined} */
export const liveOne = (board, id) => board.view().entities.get(id ?? "");

/**
 * A group does not show without cards, nor with one card and no title. Such a group is left behind
 * when two people drop a card on the same one at once.
 * @param {Board} board @param {Entity} entity
 */
export function isHusk(board, entity, members = entity.members.length) {
  const fewest = wordingsOf(board, entity).some(Boolean) ? 1 : 2;
  return kindOf(board, entity).isGroup && members < fewest;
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
  const parts = [ops.Move(entity.id, place)];
  if (group === entity.holder) return parts;
  const joining = ops.Write(entity.id, { [kindOf(board, entity).inside]: group });
  return [...parts, joining, ...tidying(board, entity)];
}

/** Dissolve the group that a card leaves, if it would no longer show. @param {Board} board @param {Entity} leaver */
function tidying(board, leaver) {
  const group = liveOne(board, leaver.holder);
  if (!group?.place || !isHusk(board, group, group.members.length - 1)) return [];
  const { place } = group;
  const freed = group.members
    .filter(({ id }) => id !== leaver.id)
    .flatMap((one) => [
      ops.Write(one.id, { [kindOf(board, one).inside]: null }),
      ops.Move(one.id, place),
    ]);
  const parts = [...freed, ops.Delete(group.id)];
  return board.can(asOne(parts)) ? parts : [];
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
  for (const one of comers) parts.push(enter(one), ops.Move(one.id, place));
  return [...parts, ...(from.isGroup ? [ops.Delete(entity.id)] : tidying(board, entity))];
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
