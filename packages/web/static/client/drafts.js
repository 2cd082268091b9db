/**
 * Drafts: the pending operations that a user made while they were told that nobody would see them.
 *
 * A draft can reach the server after the reveal, for example when it was typed offline. So each one
 * that a later draft goes on from is marked as it is sent. The server keeps the sticker hidden until
 * the last draft has come, and others get only the result, as they would have at the reveal.
 */

import { fieldOf } from "./operations.js";
import { LIMITS } from "./rules.js";
import { compare, dotOf } from "./values.js";
import { isDeleted } from "./view.js";

/** @import { State } from "./state.js" */
/** @import { Delta, Id } from "./types.js" */

export class Drafts {
  /** @type {Map<Id, { subject: Id, delta: Delta }>} */
  #drafts = new Map();
  /** The last draft of each entity. @type {Map<Id, Id>} */
  #last = new Map();

  /** @param {Id} dot */
  has(dot) {
    return this.#drafts.has(dot);
  }

  /** @param {Id} dot @param {Delta} delta */
  add(dot, delta) {
    const [subject] = Object.values(delta[1]).flatMap(Object.keys);
    this.#drafts.set(dot, { subject, delta });
    this.#last.set(subject, dot);
  }

  /** @param {Id} dot */
  remove(dot) {
    const subject = this.#drafts.get(dot)?.subject ?? "";
    if (this.#last.get(subject) === dot) this.#last.delete(subject);
    this.#drafts.delete(dot);
  }

  /**
   * What to tell the server of a pending operation. `state` holds all that is pending.
   * @param {Id} dot @param {State} state
   */
  mark(dot, state) {
    const draft = this.#drafts.get(dot);
    if (!draft || (this.#last.get(draft.subject) ?? dot) === dot) return undefined;
    const { subject, delta } = draft;
    const stands = (/** @type {string} */ name) =>
      !isDeleted(state, subject) &&
      state.live(subject, name).some(([lamport, actor, counter]) => {
        return dotOf({ actor, counter, lamport }) === dot;
      });
    const typed = Object.keys(delta[1]).filter((name) =>
      /Text|Plain/.test(fieldOf(name).shape.type),
    );
    return typed.every(stands) ? "unfinished" : "withdrawn";
  }
}

/**
 * Make a draft also cover what earlier drafts covered, since the server may refuse those.
 * @param {Delta} delta which is changed @param {State} state
 */
export function makeSelfSufficient(delta, state) {
  for (const [name, registers] of Object.entries(delta[1])) {
    for (const [id, written] of Object.entries(registers)) {
      const named = new Set([written[0][0][1], ...written[1].map(([actor]) => actor)]);
      const traces = state.registers.get(id)?.get(name)?.[1] ?? [];
      written[1] = [...written[1], ...traces.filter(([actor]) => !named.has(actor))]
        .slice(0, LIMITS.MAX_SUPERSEDES)
        .sort((left, right) => compare(left[0], right[0]));
    }
  }
}
