/**
 * A board's live state, which deltas join into in place, and how its entities read. It is always
 * compact. Any state can be read: a kind, a field or a value that the schema does not take is
 * passed over, and so is an entity that lacks a field with no default.
 */

import { append, compare, sameItems } from "../values.js";
import { customNameFault } from "./checks.js";
import { payloadsOf } from "./delta.js";
import { EntityIndex } from "./entity-index.js";
import { latticeOf } from "./fields/index.js";
import { Layout } from "./layout.js";
import { DELETED, DELETED_FIELD } from "./schema.js";
import { Tree } from "./tree.js";
import { viewOf } from "./view.js";

/** @import { Actor, Creation, Delta, Id, Place, View } from "../types.js" */
/** @import { Parts } from "./layout.js" */
/** @import { Field, Kind, Schema } from "./schema.js" */

/**
 * @typedef {object} Reading What an entity's own cells say.
 * @property {Kind} kind
 * @property {Creation} creation
 * @property {Record<string, any>} values
 * @property {Record<string, readonly any[]>} variants
 * @property {Place | null} place
 */

/** @typedef {"entities" | "votes"} Watched */

/** By an entity's map of cells, which a write replaces. @type {WeakMap<object, Reading>} */
const readings = new WeakMap();

export class Doc {
  /** @type {Map<Id, Creation>} */
  entities = new Map();
  /**
   * By entity, then by a field's key. An inner map is replaced at each write, so copies can share
   * it.
   * @type {Map<Id, ReadonlyMap<string, unknown>>}
   */
  cells = new Map();
  /** The target of each standing vote. @type {Map<Id, Id>} */
  votes = new Map();
  /** The unvotes of each vote that was taken back. @type {Map<Id, Id[]>} */
  tombstones = new Map();
  lamport = 0;
  /** It rises whenever the state changes. */
  version = 0;
  /** For each watcher, what has changed since it last asked. @type {Record<Watched, { changed: Set<Id> }[]>} */
  #watchers = { entities: [], votes: [] };
  /** What follows the doc's changes, by the function that made it. @type {Map<unknown, any>} */
  #followers = new Map();
  /** @type {{ view: View<any>, parts: Parts, version: number } | undefined} */
  #last;

  /** @param {Schema} schema by which it is read @param {Iterable<Delta>} deltas */
  constructor(schema, deltas = []) {
    this.schema = schema;
    for (const delta of deltas) this.join(delta);
  }

  copy(schema = this.schema) {
    const copy = new Doc(schema);
    copy.reset(this);
    copy.schema = schema;
    return copy;
  }

  /**
   * Make entities and votes what they are in another doc, and take its schema and its lamport. That
   * takes back whatever only this doc had joined to them.
   * @param {Doc} base
   * @param {Iterable<Id>} [ids] of entities and of votes. By default it is all of them.
   */
  reset(base, ids = new Set([...this.#ids(), ...base.#ids()])) {
    for (const id of ids) {
      if (copyEntry(base.entities, this.entities, id)) this.#touch("entities", id);
      if (copyEntry(base.cells, this.cells, id)) this.#touch("entities", id);
      this.#unshareCells(id);
      if (copyEntry(base.votes, this.votes, id)) this.#touch("votes", id);
      copyEntry(base.tombstones, this.tombstones, id);
    }
    if (this.schema !== base.schema)
      for (const id of this.entities.keys()) this.#touch("entities", id);
    this.schema = base.schema;
    this.lamport = base.lamport;
    this.version++;
  }

  /** Know nothing of these entities and votes any more. The lamport stays. @param {Iterable<Id>} ids */
  discard(ids) {
    this.reset(Object.assign(new Doc(this.schema), { lamport: this.lamport }), ids);
  }

  /** Take copies of an entity's cells that change in place. @param {Id} id */
  #unshareCells(id) {
    for (const [key, cell] of this.cells.get(id) ?? []) {
      const { joinsInPlace, join, encode } = latticeOf(key);
      if (!joinsInPlace) continue;
      const own = join(undefined, encode(cell));
      this.cells.set(id, new Map(this.cells.get(id)).set(key, own));
    }
  }

  *#ids() {
    for (const table of [this.entities, this.cells, this.votes, this.tombstones])
      yield* table.keys();
  }

  /**
   * A cheap copy of just these entities, without the cells that change in place.
   * @param {Iterable<Id>} ids
   */
  part(ids, schema = this.schema) {
    const part = new Doc(schema);
    for (const id of ids) {
      const [creation, cells] = [this.entities.get(id), this.cells.get(id)];
      if (creation) part.entities.set(id, creation);
      if (!cells) continue;
      const shared = [...cells].filter(([key]) => !latticeOf(key).joinsInPlace);
      part.cells.set(id, shared.length === cells.size ? cells : new Map(shared));
    }
    return part;
  }

  // Following changes

  /**
   * Gives a function that tells which entities, or which votes, have changed since its last call.
   * Its first call tells of all.
   * @param {Watched} what @returns {() => Iterable<Id>}
   */
  watch(what) {
    const watcher = { changed: new Set(this[what].keys()) };
    this.#watchers[what].push(watcher);
    return () => {
      const { changed } = watcher;
      if (!changed.size) return [];
      watcher.changed = new Set();
      return changed;
    };
  }

  /** @param {Watched} what @param {Id} id */
  #touch(what, id) {
    for (const { changed } of this.#watchers[what]) changed.add(id);
    this.version++;
  }

  /**
   * `make(this)`, which is made at the first call and then kept. It should `watch` the doc.
   * @template Follower
   * @param {(doc: Doc) => Follower} make
   * @returns {Follower}
   */
  follower(make) {
    if (!this.#followers.has(make)) this.#followers.set(make, make(this));
    return this.#followers.get(make);
  }

  /** What the entities depend on, and where that puts them. */
  get tree() {
    return this.follower(growTree);
  }

  // Reading

  /** It is the same object until something that it shows changes. */
  view() {
    const [last, { version }] = [this.#last, this];
    if (last?.version === version) return last.view;
    const parts = this.layout();
    const isSame = last && sameItems(Object.values(last.parts), Object.values(parts));
    this.#last = { view: isSame ? last.view : viewOf(parts), parts, version };
    return this.#last.view;
  }

  /** The sorted lists of the entities. */
  layout() {
    return this.follower(layOut).parts();
  }

  /** All that have this entity among their `targetsOf`. @param {Id} id */
  referrersOf(id) {
    return this.follower(indexTargets).get(id);
  }

  /** The name of an entity's kind. @param {Id} id */
  kindName(id) {
    return this.entities.get(id)?.[0];
  }

  /** Nothing, if the entity has not arrived or the schema lacks its kind. @param {Id} id */
  kindOf(id) {
    return this.schema.kinds.get(this.kindName(id) ?? "");
  }

  /** @param {Id} id @param {string} key @returns {any} */
  cell(id, key) {
    return this.cells.get(id)?.get(key);
  }

  /** Whether the entity itself is deleted. @param {Id} id @returns {boolean} */
  isDeleted(id) {
    return this.cell(id, DELETED) !== undefined && this.#shown(id, DELETED_FIELD)[0];
  }

  /** All that an entity refers to, concurrent values included. @param {Id} id @returns {Id[]} */
  targetsOf(id) {
    const references = this.kindOf(id)?.references ?? [];
    return references.flatMap((field) =>
      (field.type.values?.(this.cell(id, field.key)) ?? []).flatMap((value) => field.idsIn(value)),
    );
  }

  /**
   * The same object until the entity is written to. It may be in the trash.
   * @param {Id} id
   * @returns {Reading | null} null if it has not arrived, or cannot be shown
   */
  read(id) {
    const [kind, creation, cells] = [this.kindOf(id), this.entities.get(id), this.cells.get(id)];
    if (!kind || !creation) return null;
    const last = readings.get(cells ?? creation);
    if (last?.kind === kind && last.creation === creation) return last;

    /** @type {Reading} */
    const reading = { kind, creation, values: {}, variants: {}, place: null };
    const { values, variants } = reading;
    for (const [name, field] of kind.fields) {
      const shown = this.#shown(id, field);
      if (!shown.length) return null;
      values[name] = shown[0];
      if (field.merge === "variants") variants[name] = shown;
    }
    for (const name of [...(cells?.keys() ?? [])].filter((key) => !customNameFault(key)).sort()) {
      const [value] = this.#shown(id, /** @type {Field} */ (kind.field(name)));
      if (value !== null) values[name] = value;
    }
    Object.freeze(values);
    Object.freeze(variants);
    if (kind.place) reading.place = values[kind.place];
    readings.set(cells ?? creation, reading);
    return reading;
  }

  /** @param {Id} id @param {Field} field */
  #shown(id, field) {
    return field.type.read(this.cell(id, field.key), field);
  }

  // Joining

  /**
   * The clock for an operation that follows all that has come in.
   * @param {Actor} actor
   */
  clock({ actor, counter }) {
    // At its ceiling the lamport stays put: a write still replaces what it saw.
    return { actor, counter, lamport: Math.min(this.lamport + 1, Number.MAX_SAFE_INTEGER) };
  }

  /**
   * @param {Delta} delta
   * @returns {Set<Id>} the entities whose data or votes it changed
   */
  join(delta) {
    const [entities, , votes, tombstones] = delta;
    const changed = new Set();
    for (const [id, entity] of Object.entries(entities)) {
      const held = this.entities.get(id);
      this.lamport = Math.max(this.lamport, entity[1]);
      if (held && (compare(entity[0], held[0]) || entity[1] - held[1]) <= 0) continue;
      this.entities.set(id, entity);
      this.#touch("entities", id);
      changed.add(id);
    }
    for (const { id, key, payload } of payloadsOf(delta)) {
      if (this.#joinCell(id, key, payload)) changed.add(id);
    }
    for (const [vote, unvotes] of Object.entries(tombstones)) {
      const known = this.tombstones.get(vote) ?? [];
      const all = [...new Set([...known, ...unvotes])].sort();
      this.tombstones.set(vote, all);
      if (all.length > known.length) this.#touch("votes", vote);
      if (this.votes.has(vote)) changed.add(this.votes.get(vote));
      this.votes.delete(vote);
    }
    for (const [vote, target] of Object.entries(votes)) {
      const held = this.votes.get(vote);
      if (this.tombstones.has(vote) || (held && held >= target)) continue;
      this.votes.set(vote, target);
      this.#touch("votes", vote);
      changed.add(target).add(held ?? target);
    }
    return changed;
  }

  /** @param {Id} id @param {string} key @param {unknown} payload */
  #joinCell(id, key, payload) {
    const [lattice, cells] = [latticeOf(key), this.cells.get(id)];
    this.lamport = Math.max(this.lamport, lattice.lamport(payload));
    const joined = lattice.join(cells?.get(key), payload);
    if (!joined) return false;
    this.cells.set(id, new Map(cells).set(key, joined));
    this.#touch("entities", id);
    return true;
  }

  /** @returns {Delta} */
  toJSON() {
    /** @type {Map<string, [Id, unknown][]>} */
    const byKey = new Map();
    for (const [id, cells] of this.cells) {
      for (const [key, cell] of cells) append(byKey, key, [id, latticeOf(key).encode(cell)]);
    }
    const plain = Object.fromEntries;
    const fields = plain([...byKey].map(([key, payloads]) => [key, plain(payloads)]));
    return [plain(this.entities), fields, plain(this.votes), plain(this.tombstones)];
  }
}

/** @param {Doc} doc */
const layOut = (doc) => new Layout(doc);

/** @param {Doc} doc */
const indexTargets = (doc) => new EntityIndex(doc.watch("entities"), (id) => doc.targetsOf(id));

/** @param {Doc} doc */
const growTree = (doc) => new Tree(doc);

/**
 * Make one map's entry what it is in another. Gives whether that changed it.
 * @template Value
 * @param {Map<Id, Value>} from @param {Map<Id, Value>} to @param {Id} id
 */
function copyEntry(from, to, id) {
  const [before, now] = [to.get(id), from.get(id)];
  if (now === undefined) to.delete(id);
  else to.set(id, now);
  return before !== now;
}
