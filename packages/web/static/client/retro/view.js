/** Stickers, groups and actions: the forms in which a view also shows the retro's three kinds. */

import { CUSTOM_PREFIX } from "../crdt/schema.js";
import { byAge, mapById, withColumns } from "../crdt/view.js";
import { RETRO_KINDS } from "./kinds.js";

/** @import { Layer } from "../crdt/schema.js" */
/** @import { Entity } from "../types.js" */

/** @type {WeakMap<Entity, object>} */
const projections = new WeakMap();

/** @type {Layer["view"]} */
export function retroView(view) {
  const [live, deleted] = [[...view.entities.values()], [...view.deleted.values()]];
  const ofKind = (/** @type {string} */ name) => live.filter(({ kind }) => kind === name);
  const columns = new Map([...view.columns].map(([id, items]) => [id, items.map(project)]));
  return {
    ...view,
    ...withColumns(columns),
    stickers: mapById(ofKind("sticker").map(project)),
    groups: mapById(ofKind("group").map(project)),
    actions: mapById(ofKind("action").sort(byAge).map(project)),
    trash: mapById(deleted.filter(hasRetroKind).map(project)),
  };
}

/** @type {(entity: Entity) => boolean} */
const hasRetroKind = ({ kind }) => Object.hasOwn(RETRO_KINDS, kind);

/**
 * A sticker, a group or an action; or the entity itself, if it is none of those.
 * @type {(entity: Entity) => any}
 */
function project(entity) {
  if (!hasRetroKind(entity)) return entity;
  if (!projections.has(entity)) projections.set(entity, Object.freeze(retroForm(entity)));
  return projections.get(entity);
}

/** @param {Entity} entity */
function retroForm(entity) {
  const { kind, id, values, variants, column, holder, votes, place, members, created } = entity;
  const { text, title, color, assignee, done } = values;
  const fields = new Map(Object.entries(values).filter(([name]) => name.startsWith(CUSTOM_PREFIX)));
  const common = { kind, id, fields, variants: kind === "group" ? variants.title : variants.text };
  if (kind === "action") return { ...common, text, assignee, done, created };
  if (kind === "sticker") return { ...common, text, color, column, group: holder, votes, place };
  const stickers = members.filter((member) => member.kind === "sticker").map(project);
  return { ...common, title, column, stickers, votes, place };
}
