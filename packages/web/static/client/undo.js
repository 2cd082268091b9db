/** Undo and redo. Each is a new operation, and never overwrites what another has done since. */

import { LIMITS } from "./limits.js";
import { ops } from "./operations.js";
import { joined, writing } from "./parts.js";
import { shownValues } from "./reader.js";
import { DELETED } from "./schema.js";
import { continued, following, reversal } from "./text-undo.js";
import { same, writerOf } from "./values.js";

/** @import { Operation } from "./operation.js" */
/** @import { State } from "./state.js" */
/** @import { Retyped, Typed } from "./text-undo.js" */
/** @import { Id, Params, Reversal } from "./types.js" */
/** @typedef {(id: Id) => boolean} Owns */

/** @type {Reversal} */
export const NOTHING = Object.freeze({
  params: null,
  reason: "nothing",
  message: "there is no step left that is still yours to take back",
});

/** @type {Reversal} */
export const REVEALED = Object.freeze({
  params: null,
  reason: "revealed",
  message: "that was done in private, and cannot be changed back now",
});

/**
 * @typedef {object} Rewrite One field of an entity that was there before the step.
 * @property {Id} id
 * @property {string} field
 * @property {any[]} before The value that showed, and then the other variants of a conflict.
 * @property {any[]} after
 * @property {boolean} overAnother It replaced another user's value.
 */

/**
 * @typedef {object} Step One of this client's operations, as what it changed from and to.
 * @property {Id} dot
 * @property {string} what Its name for people. An undo has the name of the step that it takes back.
 * @property {Rewrite[]} rewrites
 * @property {Typed} [typed]
 * @property {boolean} [made]
 * @property {Id} [votedFor]
 * @property {Id} [unvotedFor]
 * @property {boolean} [private] It came before the reveal, or changed what nobody else could see.
 */

/** @type {(rewrite: Rewrite) => string} */
const keyOf = ({ id, field }) => `${id} ${field}`;

/**
 * The step of an operation that is about to be joined to `state`.
 * @param {Operation} operation @param {State} state @param {Owns} owns
 * @returns {Step | null}
 */
export function stepOf(operation, state, owns) {
  const { dot, made, writes, voteFor, unvote } = operation;
  if (voteFor) return { dot, what: "the vote", rewrites: [], votedFor: voteFor };
  if (unvote) {
    const unvotedFor = state.votes.get(unvote);
    return unvotedFor ? { dot, what: "taking the vote back", rewrites: [], unvotedFor } : null;
  }
  const rewrites = writes
    .filter(({ id }) => id !== dot)
    .map(({ id, field, value }) => {
      const known = state.kindOf(id)?.field(field);
      const before = known ? shownValues(state.live(id, field), known) : [];
      return { id, field, before, after: [value], overAnother: !allOwn(state, id, field, owns) };
    });
  return { dot, what: nameOf(operation), made: Boolean(made), rewrites };
}

/** @param {Operation} operation */
function nameOf({ made, writes }) {
  const fields = [...new Set(writes.map(({ field }) => field))];
  if (made) return `the new ${made}`;
  if (!same(fields, [DELETED])) return `the change of ${fields.join(" and ")}`;
  return writes[0].value ? "the move to the trash" : "the return from the trash";
}

/**
 * `taken` as the undo of `step`, whose variants it has all brought back.
 * @param {Step} taken @param {Step} step
 * @returns {Step}
 */
export function reversing(taken, step) {
  const restored = new Map(step.rewrites.map((old) => [keyOf(old), old.before]));
  const rewrites = taken.rewrites.map((r) => ({ ...r, after: restored.get(keyOf(r)) ?? r.after }));
  return { ...taken, what: step.what, rewrites, private: step.private };
}

/**
 * The operations that take a step back: one, and one more for each further variant. There are none
 * if any part of the step is no longer this client's to take back.
 * @param {Step} step @param {State} state @param {Owns} owns
 * @returns {Params[]}
 */
export function reverse({ dot, made, rewrites, votedFor, unvotedFor, typed }, state, owns) {
  if (typed && !state.entities.has(typed.id)) return []; // its creation was refused
  if (typed) return reversal(typed, state.text(typed.id, typed.field));
  if (unvotedFor) return state.entities.has(unvotedFor) ? [ops.Vote(unvotedFor)] : [];
  if (votedFor) {
    const own = [...state.votes].filter(([id, target]) => target === votedFor && owns(id));
    const votes = own.map(([id]) => id).sort();
    return votes.length ? [ops.Unvote(votes.includes(dot) ? dot : votes[votes.length - 1])] : [];
  }
  if (!rewrites.every((rewrite) => canBeRewritten(rewrite, state, owns))) return [];
  if (made && !canBeTrashed(dot, state, owns)) return [];

  const rounds = [made ? [ops.Delete(dot)] : []];
  for (const { id, field, before } of rewrites) {
    for (const [at, value] of before.entries()) {
      rounds[at] ??= [];
      rounds[at].push(writing(state, id, field, value));
    }
  }
  return rounds.map(joined);
}

/** @param {Rewrite} rewrite @param {State} state @param {Owns} owns */
function canBeRewritten({ id, field, before, after }, state, owns) {
  const kind = state.kindOf(id);
  if (!kind || !before.length || !allOwn(state, id, field, owns)) return false;
  const wasRefused = (/** @type {Id | null} */ target) => target && !state.entities.has(target);
  if (kind.references.includes(field) && before.some(wasRefused)) return false;
  const now = state.live(id, field).map((entry) => entry[3]);
  return same(now, after);
}

/**
 * Undoing a creation trashes the whole entity, so every field of it must be untouched.
 * @param {Id} id @param {State} state @param {Owns} owns
 */
function canBeTrashed(id, state, owns) {
  const fields = [...(state.registers.get(id)?.keys() ?? [])];
  const typists = [...(state.texts.get(id)?.values() ?? [])].flatMap((text) => text.writers);
  const untouched =
    fields.every((field) => allOwn(state, id, field, owns)) &&
    typists.every((actor) => owns(`${actor}:1`));
  return untouched && state.entities.has(id) && !state.isDeleted(id);
}

/** @param {State} state @param {Id} id @param {string} field @param {Owns} owns */
function allOwn(state, id, field, owns) {
  return state.live(id, field).map(writerOf).every(owns);
}

export class Steps {
  /** @type {Step[]} */
  done = [];
  /** @type {Step[]} */
  undone = [];

  /** @param {Step} step @param {"done" | "undone"} onto */
  push(step, onto) {
    // Undoing this step puts others' values back under our name. Older steps must not see those as
    // ours to take.
    const theirs = step.rewrites.filter(({ overAnother }) => overAnother);
    const [entities, keys] = [new Set(theirs.map(({ id }) => id)), new Set(theirs.map(keyOf))];
    if (theirs.length) {
      this.#remove(
        ({ made, dot, rewrites }) =>
          (made && entities.has(dot)) || rewrites.some((old) => keys.has(keyOf(old))),
      );
    }
    if (this[onto].push(step) > LIMITS.MAX_STEPS) this[onto].shift();
  }

  /**
   * The keystrokes of one word are one step. Gives whether this one has joined the last step.
   * @param {Step} step @param {Params} params
   */
  continueTyping({ typed, private: isPrivate }, params) {
    const last = this.done.at(-1);
    if (!(typed && last?.typed) || last.private !== isPrivate) return false;
    const both = continued(last.typed, typed, params);
    if (both) last.typed = both;
    return Boolean(both);
  }

  get typing() {
    return [...this.done, ...this.undone].flatMap((step) => step.typed ?? []);
  }

  /** An undo or a redo has typed these characters again. @param {Retyped[]} pairs */
  follow(pairs) {
    for (const step of [...this.done, ...this.undone]) step.typed &&= following(step.typed, pairs);
  }

  /** A refused operation has nothing to take back. @param {Id} dot */
  forget(dot) {
    this.#remove((step) => step.dot === dot);
  }

  /** @param {(step: Step) => boolean} doomed */
  #remove(doomed) {
    this.done = this.done.filter((step) => !doomed(step));
    this.undone = this.undone.filter((step) => !doomed(step));
  }
}
