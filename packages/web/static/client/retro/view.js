/** Stickers, groups and actions: the forms in which a view also shows the retro's three kinds. */

import { ageKey } from "../crdt/layout.js";
import { CUSTOM_PREFIX } from "../crdt/schema.js";
import { mapOf, mapOrderedBy, remembered } from "../crdt/view.js";
import { RETRO_KINDS } from "./kinds.js";

/** @import { Layer } from "../crdt/schema.js" */
/** @import { Entity } from "../types.js" */

const mapByAge = mapOrderedBy(ageKey);

/** @type {Layer["maps"]} */
export const retroMaps = (table) => ({
  stickers: mapOf(table("sticker")),
  groups: mapOf(table("group")),
  actions: mapByAge(table("action")),
  trash: mapOf(table("trash")),
});

/** @type {Layer["tableOf"]} */
export function retroTableOf(entity, isDeleted) {
  if (!hasRetroKind(entity)) return undefined;
  return isDeleted ? "trash" : entity.kind;
}

/**
 * A sticker, a group or an action; or the entity itself, if it is none of those.
 * @type {Layer["item"]}
 */
export const retroItem = (entity) => (hasRetroKind(entity) ? frozenForm(entity) : entity);

/** @type {(entity: Entity) => boolean} */
const hasRetroKind = ({ kind }) => Object.hasOwn(RETRO_KINDS, kind);

/** @type {(entity: Entity) => object} */
const frozenForm = remembered((entity) => Object.freeze(retroForm(entity)));

/** @param {Entity} entity */
function retroForm(entity) {
  const { kind, id, values, variants, column, holder, votes, place, members, created } = entity;
  const { text, title, color, assignee, done } = values;
  const fields = new Map(Object.entries(values).filter(([name]) => name.startsWith(CUSTOM_PREFIX)));
  if (kind === "action") {
    return { kind, id, fields, variants: variants.text, text, assignee, done, created };
  }
  if (kind === "sticker") {
    const group = holder;
    return { kind, id, fields, variants: variants.text, text, color, column, group, votes, place };
  }
  const stickers = members.filter((member) => member.kind === "sticker").map(retroItem);
  return { kind, id, fields, variants: variants.title, title, column, stickers, votes, place };
}
