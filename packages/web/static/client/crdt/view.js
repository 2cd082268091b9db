/** Lays a state out as a view. Every collection is sorted, so no order of arrival shows. */

import { actorOf, append, compare } from "../values.js";

/** @import { Entity, Id, View } from "../types.js" */
/** @import { Doc, Reading } from "./doc.js" */
/** @import { Schema } from "./schema.js" */

/** So that an entity that has not changed is the same object. @type {WeakMap<Reading, Entity>} */
const lastShown = new WeakMap();

/** @type {(left: Entity, right: Entity) => number} */
export const byAge = ({ created: left, id }, { created: right, id: other }) =>
  left[0] - right[0] || compare(left[1], right[1]) || compare(id, other);

/** A member that has no place of its own goes by its age. @param {Entity} entity */
const sortKey = ({ place, created }) => place?.[1] ?? String(created[0]).padStart(16, "0");

/** @type {(left: Entity, right: Entity) => number} */
const byPlace = (left, right) =>
  compare(sortKey(left), sortKey(right)) || compare(left.id, right.id);

/** @type {<T extends { id: Id }>(entities: T[]) => Map<Id, T>} */
export const mapById = (entities) => new Map(entities.map((entity) => [entity.id, entity]));

/** @type {<T>(pairs: Iterable<[string, T]>) => [string, T][]} */
const byKey = (pairs) => [...pairs].sort((left, right) => compare(left[0], right[0]));

/**
 * @param {Doc} doc
 * @returns {View<any>}
 */
export function materialize(doc) {
  const { schema } = doc;
  const { live, deleted, contents } = layOut(doc);
  for (const items of contents.values()) items.sort(byPlace);
  /** @type {Map<Id, Entity[]> | undefined} */
  let referrers;
  return schema.layer.view({
    ...withColumns(new Map(byKey(contents))),
    entities: mapById(live),
    deleted: mapById(deleted),
    votes: new Map(byKey(doc.votes)),
    referring(id, kind) {
      if (kind != null) schema.needKind(kind);
      referrers ??= byTarget(live, schema);
      return (referrers.get(id) ?? []).filter((entity) => (kind ?? entity.kind) === entity.kind);
    },
  });
}

/** The parts of a view that follow from its columns. @param {View<any>["columns"]} columns */
export function withColumns(columns) {
  const ranked = () => [...columns.values()].flat().sort((left, right) => right.votes - left.votes);
  return { columns, ranked };
}

/** @param {Doc} doc */
function layOut(doc) {
  /** @type {Map<Id, number>} */
  const tally = new Map();
  for (const target of doc.votes.values()) tally.set(target, (tally.get(target) ?? 0) + 1);
  /** By a column's id, or a holder's. Only a holder's has a colon. @type {Map<string, Entity[]>} */
  const contents = new Map();
  /** @type {Record<"live" | "deleted", Entity[]>} */
  const { live, deleted } = { live: [], deleted: [] };

  const ids = [...doc.entities.keys()];
  const isInside = (/** @type {Id} */ id) => doc.kindOf(id)?.inside;
  // What is inside something comes first, since a holder shows its members.
  for (const id of [...ids.filter(isInside), ...ids.filter((id) => !isInside(id))]) {
    const reading = doc.read(id);
    if (!reading) continue;
    const members = contents.get(id)?.sort(byPlace) ?? [];
    contents.delete(id);
    const votes = members.reduce((sum, member) => sum + member.votes, tally.get(id) ?? 0);
    const entity = entityOf(id, reading, { ...doc.locationOf(reading), votes, members });
    const [parent, isDeleted] = [entity.holder ?? entity.column, doc.isDeleted(id)];
    (isDeleted ? deleted : live).push(entity);
    if (parent && !isDeleted) append(contents, parent, entity);
  }
  for (const entities of [live, deleted])
    entities.sort((left, right) => compare(left.id, right.id));
  return { live, deleted, contents };
}

/**
 * @param {Id} id @param {Reading} reading
 * @param {Pick<Entity, "column" | "holder" | "votes" | "members">} now what other entities decide
 * @returns {Entity}
 */
function entityOf(id, reading, now) {
  const last = lastShown.get(reading);
  const unchanged =
    last?.id === id &&
    last.column === now.column &&
    last.holder === now.holder &&
    last.votes === now.votes &&
    last.members.length === now.members.length &&
    last.members.every((member, at) => member === now.members[at]);
  if (unchanged) return last;
  const { kind, creation, values, variants, place } = reading;
  const created = /** @type {const} */ ([creation[1], actorOf(id)]);
  const entity = Object.freeze({ id, kind: kind.name, values, variants, place, created, ...now });
  lastShown.set(reading, entity);
  return entity;
}

/** @param {Entity[]} entities @param {Schema} schema */
function byTarget(entities, schema) {
  /** @type {Map<Id, Entity[]>} */
  const referrers = new Map();
  for (const entity of [...entities].sort(byAge)) {
    const targets = schema.kinds
      .get(entity.kind)
      ?.references.map(({ name }) => entity.values[name]);
    for (const target of new Set(targets)) if (target) append(referrers, target, entity);
  }
  return referrers;
}
