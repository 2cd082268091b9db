/** Entities that refer to more than one card, as an arrow does. */

import { ops } from "../dotboard.js";
import { isRequired, targetsOf } from "./kinds.js";

/** @import { Board, Entity, Id, Value } from "../dotboard.js" */
/** @import { Kind } from "./kinds.js" */

/** The references that an entity cannot do without. @param {Kind} kind */
const endsOf = ({ fields }) =>
  [...fields].filter(([, field]) => isRequired(field) && targetsOf(field).length);

/**
 * The reference that goes without saying, where an entity is listed under a card.
 * @param {Kind} kind @param {Entity} entity @param {Id} [under]
 */
export const nearEndOf = (kind, { values }, under) =>
  kind.anchor && (endsOf(kind).find(([name]) => values[name] === under)?.[0] ?? kind.anchor);

/**
 * Whether the user could make it with another card at one of the ends that are theirs to choose.
 * @param {Board} board @param {Kind} kind @param {Record<string, Value>} sample
 * @param {Record<string, Value>} given
 */
export function hasFreeEnd(board, kind, sample, given) {
  const open = endsOf(kind).filter(([name]) => !Object.hasOwn(given, name));
  return open.some(([name, field]) =>
    [...board.view().entities.values()].some(
      (card) =>
        targetsOf(field).includes(card.kind) &&
        board.can(ops.Create(kind.name, { ...sample, [name]: card.id })),
    ),
  );
}
