/**
 * Which actor each of a client's operations takes.
 *
 * A dot names its actor, and everybody sees dots. So two operations share an actor only if it does
 * no harm to know that one person made both:
 *
 * | Purpose | Its operations |
 * |---|---|
 * | "signed" | The writes and creations that carry their user's name. |
 * | `Writing` | The unsigned writes to one entity, or the splices of one text. |
 * | "single" | A vote, an unvote, an unsigned creation, or an unsigned change of several entities. |
 * | "signed_single" | A signed operation that `needsOwnActor`. An unsigned one is "single". |
 * | "command" | Commands. They are not kept in the outbox, and must leave no gap in it. |
 */

import { newActor } from "../tokens.js";

/** @import { Operation } from "../crdt/operation.js" */
/** @import { Schema } from "../crdt/schema.js" */
/** @import { Actor, Id, Phase } from "../types.js" */

/**
 * @typedef {object} Writing The purpose of an actor that serves one entity, for as long as nothing
 *   here changes.
 * @property {Id} id
 * @property {Phase | null} phase
 * @property {boolean} isHidden
 * @property {string} [text] The field, if the actor types in a shared text.
 * @property {boolean} [signed]
 * @typedef {"signed" | "single" | "signed_single" | "command" | Writing} Purpose
 */

/** @type {(purpose: Purpose) => boolean} */
export const isSigning = (purpose) =>
  typeof purpose === "string" ? purpose.startsWith("signed") : Boolean(purpose.signed);

/**
 * Whether it adds to a set, or creates an entity that an older one may come to need.
 *
 * A removal may name an add that the server has yet to get, so nobody may guess an add's dot. And
 * a restored server must get a list before the older card that has been moved into it, although it
 * takes each actor's operations only in order.
 * @param {Operation} operation @param {Schema} schema
 */
export function needsOwnActor({ dot, made, writes }, schema) {
  if (made && schema.hasMovableNeeds) return true;
  return writes.some(({ id, value, lattice }) => id !== dot && lattice.addsItems?.(value));
}

/**
 * One actor is drawn ahead, and goes to the next purpose that needs one. So an operation that is
 * only tried out uses up nothing.
 */
export class ActorIds {
  /** The actors that have had a purpose in this run. @type {Set<string>} */
  used = new Set();
  #spare = newActor();
  /** By purpose, as JSON. @type {Map<string, Actor>} */
  #next = new Map();

  /** The actor and the counter of the next operation for this purpose. @param {Purpose} purpose */
  peek(purpose) {
    return { ...(this.#next.get(JSON.stringify(purpose)) ?? { actor: this.#spare, counter: 1 }) };
  }

  /** @param {Purpose} purpose */
  advance(purpose, counters = 1) {
    const { actor, counter } = this.peek(purpose);
    if (actor === this.#spare) {
      this.used.add(actor);
      this.#spare = newActor();
    }
    if (purpose === "single" || purpose === "signed_single") return;
    this.#next.set(JSON.stringify(purpose), { actor, counter: counter + counters });
  }

  /** From now on, each purpose has a new actor. */
  startAgain() {
    this.#next.clear();
  }
}
