/** Tells which cards may look different than at the last draw, so that the others cost nothing. */

import { inLocalTime, today } from "./dates.js";
import { watcher } from "./dom.js";
import { heirIdsOf } from "./former-groups.js";
import { entityOf, kindOf, kindsOf } from "./kinds.js";
import { knownNames } from "./names.js";

/** @import { Board, Entity, Id } from "../dotboard.js" */
/** @import { DrawContext } from "./draw-context.js" */

/** It changes whenever a card may have become overdue. @param {Board} board */
function clockOf(board) {
  const kinds = [...kindsOf(board).values()];
  const isExact = kinds.some(({ fields }) => fields.get("due")?.shape.type === "time");
  return isExact ? inLocalTime(new Date()) : today();
}

/**
 * A view keeps an entity's object until that entity changes, and lists its entities by id.
 * @param {readonly Entity[]} old @param {readonly Entity[]} now
 */
function* differing(old, now) {
  for (let left = 0, right = 0; left < old.length || right < now.length; ) {
    if (old[left] === now[right]) {
      left++;
      right++;
    } else if (!now[right] || old[left]?.id < now[right].id) yield old[left++];
    else yield now[right++];
  }
}

/** Call the result once for each draw. @param {Board} board */
export function staleness(board) {
  const changed = watcher();
  /** @type {Entity[]} */
  let before = [];

  /** @param {DrawContext} context @returns {(id: Id) => boolean} */
  return (context) => {
    const view = board.view();
    const old = before;
    before = [...view.entities.values()];
    const { rights, ownVotes } = context;
    const votes = [[...ownVotes], board.ballots === null];
    const heirs = heirIdsOf(board);
    if (changed(rights, votes, [...heirs], knownNames(board), clockOf(board))) return () => true;

    // A card tells of what stands in it and of what is said about it, at any depth.
    const above = new Set(differing(old, before));
    for (const entity of above) {
      const about = entity.values[kindOf(board, entity).anchor];
      for (const id of [entity.parent, entity.holder, about, heirs.get(entity.id)]) {
        const next = entityOf(board, /** @type {Id} */ (id));
        if (next) above.add(next);
      }
    }
    // It also quotes what it refers to, and its rules may follow its references and its place.
    const stale = new Set();
    for (const { id } of above) {
      for (const one of [{ id }, ...view.referring(id), ...view.children(id)]) stale.add(one.id);
    }
    return (id) => stale.has(id);
  };
}
