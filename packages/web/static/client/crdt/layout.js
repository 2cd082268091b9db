/**
 * Keeps a doc's entities in the sorted lists that a view is made of. After a change, it lays out
 * again only the entities that changed, with those that they moved and their holders.
 *
 * `listingsOf` says which lists an entity is in. Each list is immutable, and stays the same object
 * until something in it changes. So does an entity. The tests hold all this to a plain rebuild.
 */

import { actorOf, equal } from "../values.js";
import { EMPTY } from "./sorted-map.js";

/** @import { Entity, Id } from "../types.js" */
/** @import { Doc } from "./doc.js" */
/** @import { Schema } from "./schema.js" */
/** @import { SortedMap } from "./sorted-map.js" */

/**
 * @typedef {SortedMap<SortedMap<any>>} Lists By name. None is empty.
 * @typedef {object} Parts All that a view is made of.
 * @property {Schema} schema
 * @property {SortedMap<Id>} votes Each standing vote's target.
 * @property {Lists} tables "entities", "deleted" and the layer's own, each in the order of the ids.
 * @property {Lists} columns By a column's id, in the order of the places.
 * @property {Lists} children By a parent's id or `NOWHERE`, in the order of the places.
 * @property {Lists} referrers By `referrersName`, oldest first.
 * @typedef {"tables" | "columns" | "children" | "referrers"} Family
 * @typedef {[family: Family, name: string, key: string, item: unknown]} Listing
 * @typedef {{ entity: Entity, isDeleted: boolean, schema: Schema }} Shown
 */

/** Stands for the parent of what could have a place, and is in no column and no entity. */
export const NOWHERE = "";

/** A lamport as a string that sorts as the number does. @param {number} lamport */
const padded = (lamport) => String(lamport).padStart(16, "0");

/**
 * A member that has no place of its own goes by its age. A space sorts before all else in a key.
 * @param {Entity} entity
 */
export const placeKey = ({ place, created, id }) => `${place?.[1] ?? padded(created[0])} ${id}`;

/** @param {Pick<Entity, "created" | "id">} entity */
export const ageKey = ({ created: [lamport, actor], id }) => `${padded(lamport)} ${actor} ${id}`;

/** Names the list of what refers to an entity. @param {Id} target @param {string | null} [kind] */
export const referrersName = (target, kind) => (kind == null ? target : `${target} ${kind}`);

export class Layout {
  #doc;
  #takeChanged;
  #takeChangedVotes;
  /** @type {Parts} */
  #parts;
  /** @type {Map<Id, Shown>} */
  #shown = new Map();
  /** How many standing votes each entity has of its own. @type {Map<Id, number>} */
  #tally = new Map();

  /** @param {Doc} doc */
  constructor(doc) {
    this.#doc = doc;
    this.#takeChanged = doc.tree.watch();
    this.#takeChangedVotes = doc.watch("votes");
    const lists = { tables: EMPTY, columns: EMPTY, children: EMPTY, referrers: EMPTY };
    this.#parts = { schema: doc.schema, votes: EMPTY, ...lists };
  }

  /** The lists as they are now. Later changes leave them alone. @returns {Parts} */
  parts() {
    const queue = this.#takeChanged();
    for (const vote of this.#takeChangedVotes()) this.#recount(vote, queue);
    this.#parts.schema = this.#doc.schema;
    for (const id of queue) {
      // A holder shows its members, so it goes to the end of the queue, even if it has had its turn.
      for (const holder of this.#show(id)) {
        queue.delete(holder);
        queue.add(holder);
      }
    }
    return { ...this.#parts };
  }

  /** @param {Id} vote @param {Set<Id>} queue gets the entities whose votes this changes */
  #recount(vote, queue) {
    const { votes } = this.#parts;
    const [before, now] = [votes.get(vote), this.#doc.votes.get(vote)];
    if (before === now) return;
    this.#parts.votes = now ? votes.with(vote, now) : votes.without(vote);
    if (before) this.#tally.set(before, (this.#tally.get(before) ?? 0) - 1);
    if (now) this.#tally.set(now, (this.#tally.get(now) ?? 0) + 1);
    for (const target of [before, now]) if (target) queue.add(target);
  }

  /**
   * Read an entity again, and list it where it now belongs.
   * @param {Id} id @returns {Id[]} the holders whose members may have changed
   */
  #show(id) {
    const { schema } = this.#doc;
    const before = this.#shown.get(id);
    const entity = this.#read(id, before?.entity);
    const now = entity && { entity, isDeleted: entity.cascaded || this.#doc.isDeleted(id), schema };
    const isSame =
      before?.entity === now?.entity &&
      before?.isDeleted === now?.isDeleted &&
      before?.schema === now?.schema;
    if (isSame) return [];
    if (now) this.#shown.set(id, now);
    else this.#shown.delete(id);

    const listings = now ? listingsOf(now) : [];
    for (const [family, name, key] of before ? listingsOf(before) : []) {
      const stays = listings.some((one) => one[0] === family && one[1] === name && one[2] === key);
      if (!stays) this.#update(family, name, (list) => list.without(key));
    }
    for (const [family, name, key, item] of listings) {
      this.#update(family, name, (list) => list.with(key, item));
    }
    return [before?.entity.holder, entity?.holder].filter((holder) => typeof holder === "string");
  }

  /**
   * @param {Id} id @param {Entity} [last] which is given again if it still holds
   * @returns {Entity | undefined} nothing if it has not arrived, or cannot be shown
   */
  #read(id, last) {
    const [reading, position] = [this.#doc.read(id), this.#doc.tree.position(id)];
    if (!reading || !position) return undefined;
    const { kind, creation, values, variants, place } = reading;
    const { column, parent, holder, isDeleted } = position;
    const cascaded = isDeleted && !this.#doc.isDeleted(id);
    const isHolder = this.#doc.schema.holderKinds.has(kind.name);
    /** @type {readonly Entity[]} */
    const members = ((isHolder && this.#parts.children.get(id)) || EMPTY).values();
    const votes = members.reduce((sum, member) => sum + member.votes, this.#tally.get(id) ?? 0);
    const created = /** @type {const} */ ([creation[1], actorOf(id)]);
    const own = { id, kind: kind.name, values, variants, place, created };
    const entity = Object.assign(own, { column, parent, holder, cascaded, votes, members });
    return last?.members === members && equal(last, entity) ? last : Object.freeze(entity);
  }

  /** @param {Family} family @param {string} name @param {(list: SortedMap<any>) => SortedMap<any>} change */
  #update(family, name, change) {
    const lists = this.#parts[family];
    const list = change(lists.get(name) ?? EMPTY);
    this.#parts[family] = list.size ? lists.with(name, list) : lists.without(name);
  }
}

/** Each list that an entity is in, with its key there and the form that it has there. @param {Shown} shown */
function listingsOf({ entity, isDeleted, schema }) {
  const { id, kind, column, parent, values } = entity;
  const item = schema.layer.item(entity);
  /** @type {Listing[]} */
  const listings = [["tables", isDeleted ? "deleted" : "entities", id, entity]];
  const table = schema.layer.tableOf(entity, isDeleted);
  if (table) listings.push(["tables", table, id, item]);
  if (isDeleted) return listings;

  const { place, references } = schema.needKind(kind);
  if (column && !parent) listings.push(["columns", column, placeKey(entity), item]);
  else if (parent || place)
    listings.push(["children", parent ?? NOWHERE, placeKey(entity), entity]);
  for (const target of references.flatMap((field) => field.idsIn(values[field.name]))) {
    for (const list of [referrersName(target), referrersName(target, kind)]) {
      listings.push(["referrers", list, ageKey(entity), entity]);
    }
  }
  return listings;
}
