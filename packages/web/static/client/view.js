/** Lays a state out as a view. Every collection is sorted, so no order of arrival shows. */

import { InvalidOperation } from "./errors.js";
import { FIRST_OPEN, FIRST_RETRO } from "./first-types.js";
import { read, whereabouts } from "./reader.js";
import { project } from "./retro.js";
import { actorOf, append, compare } from "./values.js";

/** @import { Reading } from "./reader.js" */
/** @import { Schema } from "./schema.js" */
/** @import { State } from "./state.js" */
/** @import { Entity, Id, View } from "./types.js" */

/** So that an entity that has not changed is the same object. @type {WeakMap<Reading, Entity>} */
const lastShown = new WeakMap();

/** @type {(left: Entity, right: Entity) => number} */
const byAge = ({ created: left, id }, { created: right, id: other }) =>
  left[0] - right[0] || compare(left[1], right[1]) || compare(id, other);

/** A member that has no place of its own goes by its age. @param {Entity} entity */
const sortKey = ({ place, created }) => place?.[1] ?? String(created[0]).padStart(16, "0");

/** @type {(left: Entity, right: Entity) => number} */
const byPlace = (left, right) =>
  compare(sortKey(left), sortKey(right)) || compare(left.id, right.id);

/** @type {<T extends { id: Id }>(entities: T[]) => Map<Id, T>} */
const byId = (entities) => new Map(entities.map((entity) => [entity.id, entity]));

/** @type {<T>(pairs: Iterable<[string, T]>) => [string, T][]} */
const byKey = (pairs) => [...pairs].sort((left, right) => compare(left[0], right[0]));

/**
 * @param {State} state
 * @returns {View<any>}
 */
export function materialize(state) {
  const { schema } = state;
  const { live, deleted, shelves } = layOut(state);
  /** @type {(entities: Entity[], kind?: string) => Map<Id, any>} */
  const projected = (entities, kind) =>
    byId(
      entities
        .filter((entity) => (kind ?? entity.kind) === entity.kind)
        .filter((entity) => project(entity, schema) !== entity)
        .map((entity) => project(entity, schema)),
    );
  const columns = byKey(shelves).map(([id, items]) => {
    return /** @type {const} */ ([id, items.sort(byPlace).map((item) => project(item, schema))]);
  });
  /** @type {Map<Id, Entity[]> | undefined} */
  let referrers;
  return {
    ...withColumns(new Map(columns)),
    entities: byId(live),
    deleted: byId(deleted),
    stickers: projected(live, "sticker"),
    groups: projected(live, "group"),
    actions: projected(live.filter(({ kind }) => kind === "action").sort(byAge)),
    trash: projected(deleted),
    votes: new Map(byKey(state.votes)),
    referring(id, kind) {
      if (kind != null) checkKind(schema, kind);
      referrers ??= byTarget(live, schema);
      return (referrers.get(id) ?? []).filter((entity) => (kind ?? entity.kind) === entity.kind);
    },
  };
}

/** @param {Schema} schema @param {string} kind */
function checkKind(schema, kind) {
  // Release 0.1's types only stand in for the board's own, which may have more kinds.
  if (schema.kinds.has(kind) || schema === FIRST_RETRO || schema === FIRST_OPEN) return;
  const known = [...schema.kinds.keys()].join(", ");
  throw new InvalidOperation(`this board has no kind '${kind}': take one of ${known}`);
}

/** The parts of a view that follow from its columns. @param {View<any>["columns"]} columns */
export function withColumns(columns) {
  const ranked = () => [...columns.values()].flat().sort((left, right) => right.votes - left.votes);
  return { columns, ranked };
}

/** @param {State} state */
function layOut(state) {
  /** @type {Map<Id, number>} */
  const tally = new Map();
  for (const target of state.votes.values()) tally.set(target, (tally.get(target) ?? 0) + 1);
  /** By a column's id, or a holder's. Only a holder's has a colon. @type {Map<string, Entity[]>} */
  const shelves = new Map();
  /** @type {Record<"live" | "deleted", Entity[]>} */
  const { live, deleted } = { live: [], deleted: [] };

  const ids = [...state.entities.keys()];
  const isInside = (/** @type {Id} */ id) => state.kindOf(id)?.inside;
  // What is inside something comes first, since a holder shows its members.
  for (const id of [...ids.filter(isInside), ...ids.filter((id) => !isInside(id))]) {
    const reading = read(state, id);
    if (!reading) continue;
    const members = shelves.get(id)?.sort(byPlace) ?? [];
    shelves.delete(id);
    const votes = members.reduce((sum, member) => sum + member.votes, tally.get(id) ?? 0);
    const texts = reading.kind.texts.map((name) => [
      name,
      String(state.texts.get(id)?.get(name) ?? ""),
    ]);
    const entity = entityOf(id, reading, texts, { ...whereabouts(state, reading), votes, members });
    const [shelf, isDeleted] = [entity.holder ?? entity.column, state.isDeleted(id)];
    (isDeleted ? deleted : live).push(entity);
    if (shelf && !isDeleted) append(shelves, shelf, entity);
  }
  for (const entities of [live, deleted])
    entities.sort((left, right) => compare(left.id, right.id));
  return { live, deleted, shelves };
}

/**
 * @param {Id} id @param {Reading} reading
 * @param {string[][]} texts the name and the value of each field that merges by characters
 * @param {Pick<Entity, "column" | "holder" | "votes" | "members">} now what other entities decide
 * @returns {Entity}
 */
function entityOf(id, reading, texts, now) {
  const last = lastShown.get(reading);
  const unchanged =
    last?.id === id &&
    texts.every(([name, text]) => last.values[name] === text) &&
    last.column === now.column &&
    last.holder === now.holder &&
    last.votes === now.votes &&
    last.members.length === now.members.length &&
    last.members.every((member, at) => member === now.members[at]);
  if (unchanged) return last;
  const { kind, birth, variants, place } = reading;
  const typed = texts.filter(([, text]) => text);
  const values = typed.length
    ? Object.freeze({ ...reading.values, ...Object.fromEntries(typed) })
    : reading.values;
  const created = /** @type {const} */ ([birth[1], actorOf(id)]);
  const entity = Object.freeze({ id, kind: kind.name, values, variants, place, created, ...now });
  lastShown.set(reading, entity);
  return entity;
}

/** @param {Entity[]} entities @param {Schema} schema */
function byTarget(entities, schema) {
  /** @type {Map<Id, Entity[]>} */
  const referrers = new Map();
  for (const entity of [...entities].sort(byAge)) {
    const targets = schema.kinds.get(entity.kind)?.references.map((name) => entity.values[name]);
    for (const target of new Set(targets)) if (target) append(referrers, target, entity);
  }
  return referrers;
}
