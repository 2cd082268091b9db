/** A board's state, which deltas join into in place. It is always compact. */

import { registersOf, textsOf } from "./deltas.js";
import { LiveText } from "./fugue/live.js";
import { TEXT_PREFIX } from "./fugue/value.js";
import { absorb, EMPTY } from "./register.js";
import { DELETED } from "./schema.js";
import { append, compare, same } from "./values.js";
import { materialize } from "./view.js";

/** @import { Schema } from "./schema.js" */
/** @import { Birth, Characters, Delta, Id, Register } from "./types.js" */

export class State {
  /** @type {Map<Id, Birth>} */
  entities = new Map();
  /**
   * By entity, then by field. An inner map is replaced and never changed, so copies can share it.
   * @type {Map<Id, ReadonlyMap<string, Register>>}
   */
  registers = new Map();
  /** By entity, then by field. They change in place. @type {Map<Id, Map<string, LiveText>>} */
  texts = new Map();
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
    const twin = new State(schema);
    twin.entities = new Map(this.entities);
    twin.registers = new Map(this.registers);
    for (const [id, texts] of this.texts) {
      for (const [field, text] of texts) twin.#splice(id, field, text.value());
    }
    twin.votes = new Map(this.votes);
    twin.tombstones = new Map(this.tombstones);
    twin.lamport = this.lamport;
    return twin;
  }

  /** A state of just these entities, without their shared texts. @param {Iterable<Id>} ids */
  part(ids) {
    const part = new State(this.schema);
    for (const id of ids) {
      const [birth, registers] = [this.entities.get(id), this.registers.get(id)];
      if (birth) part.entities.set(id, birth);
      if (registers) part.registers.set(id, registers);
    }
    return part;
  }

  /** It is the same object until the state changes. */
  view() {
    return this.derived(materialize);
  }

  /**
   * `work(this)`, which is remembered until the state changes.
   * @template Result
   * @param {(state: State) => Result} work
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

  /** @param {Id} id */
  isDeleted(id) {
    return this.live(id, DELETED).find((entry) => typeof entry[3] === "boolean")?.[3] === true;
  }

  /**
   * The clock for an operation that follows all that has come in.
   * @param {string} actor @param {number} counter
   */
  clock(actor, counter) {
    // At its ceiling the lamport stays put: a write still replaces what it saw.
    return { actor, counter, lamport: Math.min(this.lamport + 1, Number.MAX_SAFE_INTEGER) };
  }

  /** A field's live entries, the winner first. @param {Id} id @param {string} field */
  live(id, field) {
    return (this.registers.get(id)?.get(field) ?? EMPTY)[0];
  }

  /** A field that merges by characters. @param {Id} id @param {string} field */
  text(id, field) {
    return this.texts.get(id)?.get(field) ?? new LiveText();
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
    for (const { id, field, register } of registersOf(delta)) {
      if (this.#write(id, field, register)) changed.add(id);
    }
    for (const { id, field, text } of textsOf(delta)) {
      if (this.#splice(id, field, text)) changed.add(id);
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

  /** @param {Id} id @param {string} field @param {Register} written */
  #write(id, field, written) {
    this.lamport = Math.max(this.lamport, written[0][0]?.[0] ?? 0);
    const registers = this.registers.get(id);
    const held = registers?.get(field);
    const joined = absorb(held ?? EMPTY, written);
    if (held && same(held, joined)) return false;
    this.registers.set(id, new Map(registers).set(field, joined));
    return true;
  }

  /** @param {Id} id @param {string} field @param {Characters} delta */
  #splice(id, field, delta) {
    const text = this.text(id, field);
    this.texts.set(id, (this.texts.get(id) ?? new Map()).set(field, text));
    return text.join(delta);
  }

  /** @returns {Delta} */
  toJSON() {
    /** @type {Map<string, [Id, Register | Characters][]>} */
    const byField = new Map();
    for (const [id, registers] of this.registers) {
      for (const [field, register] of registers) append(byField, field, [id, register]);
    }
    for (const [id, texts] of this.texts) {
      for (const [field, text] of texts) append(byField, TEXT_PREFIX + field, [id, text.value()]);
    }
    const plain = Object.fromEntries;
    const fields = plain([...byField].map(([field, registers]) => [field, plain(registers)]));
    return [plain(this.entities), fields, plain(this.votes), plain(this.tombstones)];
  }
}
