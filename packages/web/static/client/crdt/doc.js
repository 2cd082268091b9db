/**
 * A board's live state, which deltas join into in place, and how its entities read. It is always
 * compact. Any state can be read: a kind, a field or a value that the schema does not take is
 * passed over, and so is an entity that lacks a field with no default.
 */

import { append, compare } from "../values.js";
import { customNameFault } from "./checks.js";
import { payloadsOf } from "./delta.js";
import { latticeOf } from "./fields/index.js";
import { DELETED, DELETED_FIELD } from "./schema.js";
import { materialize } from "./view.js";

/** @import { Actor, Creation, Delta, Id, Place } from "../types.js" */
/** @import { Field, Kind, Schema } from "./schema.js" */

/**
 * @typedef {object} Reading What an entity's own cells say.
 * @property {Kind} kind
 * @property {Creation} creation
 * @property {Record<string, any>} values
 * @property {Record<string, readonly any[]>} variants
 * @property {Place | null} place
 * @property {Id | null} claim What it says that it is inside of, whether or not that shows.
 */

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
  /** What has been worked out since the last change. @type {Map<unknown, any>} */
  #derived = new Map();

  /** @param {Schema} schema by which it is read @param {Iterable<Delta>} deltas */
  constructor(schema, deltas = []) {
    this.schema = schema;
    for (const delta of deltas) this.join(delta);
  }

  copy(schema = this.schema) {
    const copy = this.part(new Set([...this.entities.keys(), ...this.cells.keys()]), schema);
    for (const [id, cells] of this.cells) {
      for (const [key, cell] of cells) {
        const { joinsInPlace, encode } = latticeOf(key);
        if (joinsInPlace) copy.#joinCell(id, key, encode(cell));
      }
    }
    copy.votes = new Map(this.votes);
    copy.tombstones = new Map(this.tombstones);
    copy.lamport = this.lamport;
    return copy;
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

  // Reading

  /** It is the same object until the state changes. */
  view() {
    return this.derived(materialize);
  }

  /**
   * `work(this)`, which is remembered until the state changes.
   * @template Result
   * @param {(state: Doc) => Result} work
   * @returns {Result}
   */
  derived(work) {
    if (!this.#derived.has(work)) this.#derived.set(work, work(this));
    return this.#derived.get(work);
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

  /** @param {Id} id @returns {boolean} */
  isDeleted(id) {
    return this.cell(id, DELETED) !== undefined && this.#shown(id, DELETED_FIELD)[0];
  }

  /** All that an entity refers to, concurrent values included. @param {Id} id @returns {Id[]} */
  targetsOf(id) {
    const references = this.kindOf(id)?.references ?? [];
    return references
      .flatMap(({ key, type }) => type.values?.(this.cell(id, key)) ?? [])
      .filter(Boolean);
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
    const reading = { kind, creation, values: {}, variants: {}, place: null, claim: null };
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
    if (kind.inside) reading.claim = values[kind.inside.name];
    readings.set(cells ?? creation, reading);
    return reading;
  }

  /** @param {Id} id @param {Field} field */
  #shown(id, field) {
    return field.type.read(this.cell(id, field.key), field);
  }

  /**
   * Where an entity shows. A holder gives it its column, unless the holder is deleted or missing.
   * @param {Reading} reading
   * @returns {{ column: string | null, holder: Id | null }}
   */
  locationOf({ kind, place, claim }) {
    const found = claim && !this.isDeleted(claim) ? this.read(claim) : null;
    if (found && kind.inside?.targets?.includes(found.kind.name) && (found.place || !place)) {
      return { column: found.place?.[0] ?? null, holder: claim };
    }
    return { column: place?.[0] ?? null, holder: null };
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
      changed.add(id);
    }
    for (const { id, key, payload } of payloadsOf(delta)) {
      if (this.#joinCell(id, key, payload)) changed.add(id);
    }
    for (const [vote, unvotes] of Object.entries(tombstones)) {
      const known = this.tombstones.get(vote) ?? [];
      const all = [...new Set([...known, ...unvotes])].sort();
      this.tombstones.set(vote, all);
      if (all.length > known.length) this.#derived.clear();
      if (this.votes.has(vote)) changed.add(this.votes.get(vote));
      this.votes.delete(vote);
    }
    for (const [vote, target] of Object.entries(votes)) {
      const held = this.votes.get(vote);
      if (this.tombstones.has(vote) || (held && held >= target)) continue;
      this.votes.set(vote, target);
      changed.add(target).add(held ?? target);
    }
    if (changed.size) this.#derived.clear();
    return changed;
  }

  /** @param {Id} id @param {string} key @param {unknown} payload */
  #joinCell(id, key, payload) {
    const [lattice, cells] = [latticeOf(key), this.cells.get(id)];
    this.lamport = Math.max(this.lamport, lattice.lamport(payload));
    const joined = lattice.join(cells?.get(key), payload);
    if (joined) this.cells.set(id, new Map(cells).set(key, joined));
    return Boolean(joined);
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
