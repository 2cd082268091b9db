/** A board's state, which deltas join into in place. It is always compact. */

import { absorb, EMPTY } from "./register.js";
import { compare, same } from "./values.js";

/** @import { Delta, Id, Kind, Register } from "./types.js" */

export class State {
  /** @type {Map<Id, [Kind, number]>} */
  entities = new Map();
  /**
   * By entity, then by field. An inner map is replaced and never changed, so copies can share it.
   * @type {Map<Id, ReadonlyMap<string, Register>>}
   */
  registers = new Map();
  /** The target of each standing vote. @type {Map<Id, Id>} */
  votes = new Map();
  /** The unvotes of each vote that was taken back. @type {Map<Id, Id[]>} */
  tombstones = new Map();
  lamport = 0;

  /** @param {Iterable<Delta>} deltas */
  constructor(deltas = []) {
    for (const delta of deltas) this.join(delta);
  }

  copy() {
    const twin = new State();
    twin.entities = new Map(this.entities);
    twin.registers = new Map(this.registers);
    twin.votes = new Map(this.votes);
    twin.tombstones = new Map(this.tombstones);
    twin.lamport = this.lamport;
    return twin;
  }

  /** A field's live entries, the winner first. @param {Id} id @param {string} field */
  live(id, field) {
    return (this.registers.get(id)?.get(field) ?? EMPTY)[0];
  }

  /**
   * @param {Delta} delta
   * @returns {Set<Id>} the entities whose data or votes it changed
   */
  join([entities, fields, votes, tombstones]) {
    const changed = new Set();
    for (const [id, entity] of Object.entries(entities)) {
      const held = this.entities.get(id);
      this.lamport = Math.max(this.lamport, entity[1]);
      if (held && (compare(entity[0], held[0]) || entity[1] - held[1]) <= 0) continue;
      this.entities.set(id, entity);
      changed.add(id);
    }
    for (const [field, registers] of Object.entries(fields)) {
      for (const [id, written] of Object.entries(registers)) {
        if (this.#write(id, field, written)) changed.add(id);
      }
    }
    for (const [vote, unvotes] of Object.entries(tombstones)) {
      const known = this.tombstones.get(vote) ?? [];
      this.tombstones.set(vote, [...new Set([...known, ...unvotes])].sort());
      if (this.votes.has(vote)) changed.add(this.votes.get(vote));
      this.votes.delete(vote);
    }
    for (const [vote, target] of Object.entries(votes)) {
      const held = this.votes.get(vote);
      if (this.tombstones.has(vote) || (held && held >= target)) continue;
      this.votes.set(vote, target);
      changed.add(target).add(held ?? target);
    }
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

  /** @returns {Delta} */
  toJSON() {
    /** @type {Delta[1]} */
    const fields = Object.create(null);
    for (const [id, registers] of this.registers) {
      for (const [field, register] of registers) {
        fields[field] ??= {};
        fields[field][id] = register;
      }
    }
    const plain = Object.fromEntries;
    return [plain(this.entities), fields, plain(this.votes), plain(this.tombstones)];
  }
}
