/**
 * The actor ids under which one client writes, and all those that are its user's.
 *
 * A dot names its actor, so work that must not be tied together gets actors of its own. Votes have
 * one, to stay anonymous. So do commands, which must leave no gap in the writing actor's counters.
 */

import { newActor } from "../tokens.js";
import { actorOf } from "../values.js";

/** @import { Actor, Id } from "../types.js" */

export class ActorIds {
  /** Those that this client writes under, by purpose. @type {Map<string, Actor>} */
  #active = new Map();
  /** @type {Set<string>} */
  #own = new Set();

  constructor() {
    this.renew();
  }

  /** Whether this user made the entity, the vote or the write. @param {Id} id */
  owns(id) {
    return this.#own.has(actorOf(id));
  }

  /** @param {string} actor */
  isActive(actor) {
    return [...this.#active.values()].some((one) => one.actor === actor);
  }

  /** The actor for this purpose, which is made at its first use. @param {string} purpose */
  for(purpose) {
    const actor = this.#active.get(purpose) ?? this.fresh();
    this.#active.set(purpose, actor);
    return actor;
  }

  /** An actor for a single operation. @returns {Actor} */
  fresh() {
    const actor = newActor();
    this.#own.add(actor);
    return { actor, counter: 1 };
  }

  /** Write under new actors from now on. */
  renew() {
    this.#active.clear();
    for (const purpose of ["write", "vote", "command"]) this.for(purpose);
  }

  /** @param {Iterable<string>} actors more of this user's */
  add(actors) {
    for (const actor of actors) this.#own.add(actor);
  }

  /** @param {Iterable<string>} actors all of this user's, beside the active ones */
  reset(actors) {
    this.#own = new Set([...actors, ...[...this.#active.values()].map((one) => one.actor)]);
  }
}
