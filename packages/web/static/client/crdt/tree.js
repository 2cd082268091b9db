/**
 * What each entity depends on, and where that puts it.
 *
 * An entity *needs* the entity that it stands in, and the target of each cascading reference. It is
 * in the trash while something that it needs is deleted or missing, directly or through other
 * entities. It also depends on the holder that it is inside of, but only for its column: without
 * the holder it stands loose.
 *
 * Concurrent moves can make a cycle of parents. The entity of the cycle with the least id then
 * stands in nothing, and the others stay below it. Nothing here recurses.
 */

import { LIMITS } from "../limits.js";
import { append, sameItems } from "../values.js";
import { isId } from "./checks.js";

/** @import { Id } from "../types.js" */
/** @import { Doc } from "./doc.js" */
/** @import { Kind } from "./schema.js" */

/**
 * @typedef {object} Link What an entity's own fields say of where it belongs.
 * @property {Kind} kind
 * @property {boolean} isDeleted
 * @property {string | null} column
 * @property {Id | null} parent
 * @property {Id | null} holder
 * @property {(Id | null)[]} needs The target of each of the kind's `cascading` fields.
 * @typedef {object} Position Where an entity is, given all that it depends on.
 * @property {Id | null} parent The entity that it stands in, which may be a holder.
 * @property {Id | null} holder
 * @property {string | null} column
 * @property {boolean} isDeleted
 * @typedef {Map<Id, Link | null>} Links
 */

export class Tree {
  #doc;
  #takeChanged;
  /** Null for an entity that has gone, until the positions are worked out. @type {Links} */
  #links = new Map();
  /** @type {Map<Id, Set<Id>>} */
  #dependents = new Map();
  /** Their links have changed since the positions were worked out. @type {Set<Id>} */
  #unsettled = new Set();
  /** @type {Map<Id, Position>} */
  #positions = new Map();
  /** @type {{ moved: Set<Id> }[]} */
  #watchers = [];

  /** @param {Doc} doc */
  constructor(doc) {
    this.#doc = doc;
    this.#takeChanged = doc.watch("entities");
  }

  /**
   * Gives a function that tells which entities have changed since its last call, in their own data
   * or in their position. Its first call tells of all.
   * @returns {() => Set<Id>}
   */
  watch() {
    const [takeChanged, watcher] = [this.#doc.watch("entities"), { moved: new Set() }];
    this.#watchers.push(watcher);
    return () => {
      this.#settle();
      const { moved } = watcher;
      watcher.moved = new Set();
      for (const id of takeChanged()) moved.add(id);
      return moved;
    };
  }

  /** Nothing, if the entity has not arrived or cannot be shown. @param {Id} id */
  position(id) {
    this.#settle();
    return this.#positions.get(id);
  }

  /** What an entity stands in, and what it cascades from. @param {Id} id */
  needs(id) {
    return (linkOf(this.#doc, id)?.needs ?? []).filter((target) => target !== null);
  }

  /** These entities, and all that depend on them, directly or not. @param {Iterable<Id>} ids */
  withDependents(ids) {
    this.#index();
    const all = new Set(ids);
    for (const id of all)
      for (const dependent of this.#dependents.get(id) ?? []) all.add(dependent);
    return all;
  }

  /**
   * What deleting these entities would take into the trash, once `leaving` has moved out.
   * @param {Id[]} ids @param {Set<Id>} leaving
   */
  takenAlong(ids, leaving) {
    this.#settle();
    const all = new Set(ids);
    for (const target of all) {
      for (const id of this.#dependents.get(target) ?? []) {
        const stays = leaving.has(id) || this.#positions.get(id)?.isDeleted;
        if (!stays && this.#links.get(id)?.needs.includes(target)) all.add(id);
      }
    }
    return [...all].slice(ids.length);
  }

  // Trying a change

  /**
   * The positions of the entities in `after`, and of all that they would take along.
   * @param {Doc} after has some entities as an operation would leave them
   */
  outcome(after) {
    this.#settle();
    const links = linksIn(after);
    const relinked = [...links.keys()].filter((id) => !alike(links.get(id), this.#links.get(id)));
    for (const id of this.withDependents(relinked)) {
      if (!links.has(id)) links.set(id, this.#links.get(id) ?? null);
    }
    return this.#resolve(links);
  }

  /**
   * What is wrong with the parents that `after` gives its entities, even in the trash.
   * @param {Doc} after @returns {"cycle" | "too deep" | undefined}
   */
  nestingFault(after) {
    this.#index();
    const links = linksIn(after);
    const parentOf = (/** @type {Id} */ id) => (links.get(id) ?? this.#links.get(id))?.parent;
    /** @type {Map<number, Id[]>} */
    const levels = new Map();
    for (const id of links.keys()) {
      let parent = parentOf(id);
      if (!parent || parent === this.#links.get(id)?.parent) continue;
      const above = new Set();
      while (parent && !above.has(parent) && above.size <= LIMITS.MAX_TREE_DEPTH) {
        above.add(parent);
        parent = parentOf(parent);
      }
      if (above.has(id)) return "cycle";
      append(levels, above.size, id);
    }
    /** @type {Id[]} */
    let level = [];
    for (let depth = 1; depth <= LIMITS.MAX_TREE_DEPTH + 1; depth++) {
      const below = level.flatMap((top) =>
        [...(this.#dependents.get(top) ?? [])].filter((id) => parentOf(id) === top),
      );
      level = [...below, ...(levels.get(depth) ?? [])];
    }
    return level.length ? "too deep" : undefined;
  }

  // Following changes

  /** Read the links of the entities that have changed. */
  #index() {
    for (const id of this.#takeChanged()) {
      const [before, now] = [this.#links.get(id), linkOf(this.#doc, id)];
      if (alike(before, now)) continue;
      this.#links.set(id, now);
      this.#unsettled.add(id);
      for (const target of targetsOf(before)) {
        const dependents = this.#dependents.get(target);
        dependents?.delete(id);
        if (!dependents?.size) this.#dependents.delete(target);
      }
      for (const target of targetsOf(now)) {
        this.#dependents.set(target, (this.#dependents.get(target) ?? new Set()).add(id));
      }
    }
  }

  #settle() {
    this.#index();
    if (!this.#unsettled.size) return;
    /** @type {Links} */
    const links = new Map();
    for (const id of this.withDependents(this.#unsettled)) {
      links.set(id, this.#links.get(id) ?? null);
      if (links.get(id)) continue;
      this.#links.delete(id);
      this.#positions.delete(id);
    }
    this.#unsettled.clear();
    for (const [id, now] of this.#resolve(links)) {
      const before = this.#positions.get(id);
      if (before && sameItems(Object.values(before), Object.values(now))) continue;
      this.#positions.set(id, now);
      for (const { moved } of this.#watchers) moved.add(id);
    }
  }

  // Working out positions

  /** The positions for these links. That of every other entity must still hold. @param {Links} links */
  #resolve(links) {
    const linkTo = (/** @type {Id} */ id) => (links.has(id) ? links : this.#links).get(id);
    /** @type {[Map<Id, Id>, Set<Id>, Map<Id, Id[]>]} */
    const [parents, trash, neededBy] = [new Map(), new Set(), new Map()];
    for (const [id, link] of links) {
      if (!link) continue;
      if (link.isDeleted) trash.add(id);
      for (const [at, { name, targets }] of link.kind.cascading.entries()) {
        const target = link.needs[at];
        if (!target) continue;
        const exists = targets?.includes(linkTo(target)?.kind.name ?? "");
        if (exists && name === link.kind.place) parents.set(id, target);
        if (exists && links.has(target)) append(neededBy, target, id);
        else if (!exists || this.#positions.get(target)?.isDeleted) trash.add(id);
      }
    }
    for (const id of trash) for (const dependent of neededBy.get(id) ?? []) trash.add(dependent);

    for (const [id, link] of links) {
      const holder = link?.holder && linkTo(link.holder);
      if (!link?.holder || !holder || !link.kind.inside?.targets?.includes(holder.kind.name))
        continue;
      const isGone = links.has(link.holder)
        ? trash.has(link.holder)
        : this.#positions.get(link.holder)?.isDeleted;
      if (!isGone && (holder.column || !link.column)) parents.set(id, link.holder);
    }

    const columns = inherited(parents, (id) => (links.get(id) ?? this.#positions.get(id))?.column);
    /** @type {Map<Id, Position>} */
    const found = new Map();
    for (const [id, link] of links) {
      if (!link) continue;
      const parent = parents.get(id) ?? null;
      const column = (columns.has(id) ? columns.get(id) : link.column) ?? null;
      found.set(id, { parent, holder: link.holder && parent, column, isDeleted: trash.has(id) });
    }
    return found;
  }
}

/**
 * The column at the top of each entity's chain of parents. It breaks each cycle in `parents`.
 * @param {Map<Id, Id>} parents @param {(top: Id) => string | null | undefined} columnOf
 */
function inherited(parents, columnOf) {
  /** @type {Map<Id, string | null | undefined>} */
  const columns = new Map();
  for (let top of parents.keys()) {
    /** @type {Set<Id>} */
    const path = new Set();
    while (parents.has(top) && !columns.has(top) && !path.has(top)) {
      path.add(top);
      top = /** @type {Id} */ (parents.get(top));
    }
    if (path.has(top)) parents.delete([...path].slice([...path].indexOf(top)).sort()[0]);
    const column = path.has(top) ? null : columns.has(top) ? columns.get(top) : columnOf(top);
    for (const id of path) columns.set(id, column);
  }
  return columns;
}

/** Null if the entity has not arrived, or cannot be shown. @type {(doc: Doc, id: Id) => Link | null} */
function linkOf(doc, id) {
  const reading = doc.read(id);
  if (!reading) return null;
  const { kind, values, place } = reading;
  const parent = place && kind.parentKinds && isId(place[0]) ? place[0] : null;
  return {
    kind,
    isDeleted: doc.isDeleted(id),
    column: place && !parent ? place[0] : null,
    parent,
    holder: kind.inside ? values[kind.inside.name] : null,
    needs: kind.cascading.map((field) => field.idsIn(values[field.name])[0] ?? null),
  };
}

/** @type {(doc: Doc) => Links} */
const linksIn = (doc) => new Map([...doc.entities.keys()].map((id) => [id, linkOf(doc, id)]));

/** @type {(link?: Link | null) => Id[]} */
const targetsOf = (link) => (link ? [...link.needs, link.holder].filter((id) => id !== null) : []);

/** @type {(left?: Link | null, right?: Link | null) => boolean} */
const alike = (left, right) =>
  left && right
    ? left.kind === right.kind &&
      left.isDeleted === right.isDeleted &&
      left.column === right.column &&
      left.holder === right.holder &&
      sameItems(left.needs, right.needs)
    : !left && !right;
