/**
 * Drafts: the pending operations that a user made while they were told that nobody would see them.
 *
 * A draft can reach the server after the reveal, for example when it was typed offline. So each one
 * is marked as it is sent, if a later draft changes the same entity or the entity is in the trash.
 * The server keeps the entity hidden until the last draft has come, and others get only the result,
 * as they would have at the reveal.
 */

import { registersOf } from "./deltas.js";
import { LIMITS } from "./limits.js";
import { compare, writerOf } from "./values.js";

/** @import { Operation, TextEdit } from "./operation.js" */
/** @import { State } from "./state.js" */
/** @import { Delta, Id } from "./types.js" */

export class Drafts {
  /** @type {Map<Id, Operation>} */
  #drafts = new Map();
  /** The last draft of each entity. @type {Map<Id, Id>} */
  #last = new Map();

  /** @param {Id} dot */
  has(dot) {
    return this.#drafts.has(dot);
  }

  /** @param {Operation} draft */
  add(draft) {
    this.#drafts.set(draft.dot, draft);
    for (const subject of draft.subjects) this.#last.set(subject, draft.dot);
  }

  /** @param {Id} dot */
  remove(dot) {
    for (const subject of this.#drafts.get(dot)?.subjects ?? []) {
      if (this.#last.get(subject) === dot) this.#last.delete(subject);
    }
    this.#drafts.delete(dot);
  }

  /**
   * What to add to a pending operation's message. `state` holds all that is pending.
   * @param {Id} dot @param {State} state
   */
  marks(dot, state) {
    const { subjects = [], writes = [], splice } = this.#drafts.get(dot) ?? {};
    // What is in the trash counts as unfinished, since the server may refuse the delete.
    const isUnshown = (/** @type {Id} */ id) =>
      (this.#last.get(id) ?? dot) !== dot || state.isDeleted(id);
    const finished = subjects.filter((id) => !isUnshown(id)).sort();
    if (finished.length === subjects.length) return {};
    const withdrawn = splice
      ? isErased(splice, state)
      : writes.some((w) => isUnshown(w.id) && isWithdrawn(dot, w, state));
    const draft = withdrawn ? "withdrawn" : "unfinished";
    return finished.length ? { draft, finished } : { draft };
  }
}

/**
 * Whether a write held typed text, and that has been replaced or is in the trash.
 * @param {Id} dot @param {{ id: Id, field: string }} write @param {State} state
 */
function isWithdrawn(dot, { id, field }, state) {
  const type = state.kindOf(id)?.field(field)?.shape.type;
  if (type !== "text" && type !== "plain") return false;
  return state.isDeleted(id) || !state.live(id, field).map(writerOf).includes(dot);
}

/**
 * Whether any character that a splice typed has been removed, or is in the trash.
 * @param {TextEdit} edit @param {State} state
 */
function isErased({ id, field, run }, state) {
  if (!run) return false;
  const spans = state.text(id, field).within([run[0], run[1], run[2]]);
  return state.isDeleted(id) || spans.some((span) => !span.text);
}

/**
 * Make a draft also cover what earlier drafts covered, since the server may refuse those.
 * @param {Delta} delta which is changed @param {State} state
 */
export function makeSelfSufficient(delta, state) {
  for (const { id, field, register } of registersOf(delta)) {
    const [[entry], covered] = register;
    const named = new Set([entry[1], ...covered.map(([actor]) => actor)]);
    const traces = state.registers.get(id)?.get(field)?.[1] ?? [];
    register[1] = [...covered, ...traces.filter(([actor]) => !named.has(actor))]
      .slice(0, LIMITS.MAX_SUPERSEDES)
      .sort((left, right) => compare(left[0], right[0]));
  }
}
