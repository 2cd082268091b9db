/**
 * The retro's three kinds in forms of their own, in which a view also shows them. A schema of any
 * name gets these for a kind that has the retro's name and fields.
 */

import { FIRST_RETRO } from "./first-types.js";
import { CUSTOM_PREFIX } from "./schema.js";

/** @import { Kind, Schema } from "./schema.js" */
/** @import { Entity } from "./types.js" */

/** @type {WeakMap<Entity, object>} */
const projections = new WeakMap();

/** @param {Kind | undefined} kind */
export function isRetroKind(kind) {
  const usual = kind && FIRST_RETRO.kinds.get(kind.name);
  if (!usual) return false;
  return [...usual.fields].every(([name, { shape, merge = "latest", default: value }]) => {
    const field = kind.fields.get(name);
    const alike = field?.shape.type === shape.type && (field.merge ?? "latest") === merge;
    return alike && [undefined, value].includes(field.default);
  });
}

/**
 * A sticker, a group or an action; or the entity itself, if it is none of those.
 * @param {Entity} entity @param {Schema} schema
 * @returns {any}
 */
export function project(entity, schema) {
  if (!projections.has(entity)) {
    const isRetro = isRetroKind(schema.kinds.get(entity.kind));
    projections.set(entity, isRetro ? Object.freeze(retroForm(entity, schema)) : entity);
  }
  return projections.get(entity);
}

/** @param {Entity} entity @param {Schema} schema */
function retroForm(entity, schema) {
  const { kind, id, values, variants, column, holder, votes, place, members, created } = entity;
  const { text, title, color, assignee, done } = values;
  const fields = new Map(Object.entries(values).filter(([name]) => name.startsWith(CUSTOM_PREFIX)));
  const common = { kind, id, fields, variants: kind === "group" ? variants.title : variants.text };
  if (kind === "action") return { ...common, text, assignee, done, created };
  if (kind === "sticker") return { ...common, text, color, column, group: holder, votes, place };
  const stickers = members
    .map((member) => project(member, schema))
    .filter((item, at) => item.kind === "sticker" && item !== members[at]);
  return { ...common, title, column, stickers, votes, place };
}
