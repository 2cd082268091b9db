/** Undo and redo. Each is a new operation, and never overwrites what another has done since. */

import { fieldOf, ops, writing } from "./operations.js";
import { LIMITS } from "./rules.js";
import { same } from "./values.js";
import { isDeleted } from "./view.js";

/** @import { State } from "./state.js" */
/** @import { Delta, Id, Params, Reversal } from "./types.js" */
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
 * @typedef {object} Step One of this client's operations, as what it changed from and to.
 * @property {Id} dot
 * @property {Id} subject
 * @property {string | null} field Null for a vote, whose values say if it stands.
 * @property {any[]} before The value that showed, and then the other variants of a conflict.
 * @property {any[]} after
 * @property {string} what Its name for people. An undo keeps that of the step it takes back.
 * @property {boolean} [made]
 * @property {boolean} [overAnother] It replaced another user's value.
 * @property {boolean} [private] It came before the reveal, or changed what nobody else could see.
 * @property {Id} [gesture] Steps that share one are taken back together.
 */

/**
 * The step of one operation's delta, which is about to be joined to `state`.
 * @param {Id} dot @param {Delta} delta @param {State} state @param {Owns} owns
 * @returns {Step | null}
 */
export function stepOf(dot, [entities, fields, votes, tombstones], state, owns) {
  if (entities[dot]) {
    const what = `the new ${entities[dot][0]}`;
    return {
      dot,
      subject: dot,
      field: "deleted",
      before: [true],
      after: [false],
      what,
      made: true,
    };
  }
  if (votes[dot]) {
    return {
      dot,
      subject: votes[dot],
      field: null,
      before: [false],
      after: [true],
      what: "the vote",
    };
  }
  const [vote] = Object.keys(tombstones);
  if (vote) {
    const subject = state.votes.get(vote);
    const what = "taking the vote back";
    return subject ? { dot, subject, field: null, before: [true], after: [false], what } : null;
  }
  const [[field, registers]] = Object.entries(fields);
  const [[subject, [[written]]]] = Object.entries(registers);
  const { policy, default: fallback } = fieldOf(field);
  const [winner = fallback, ...others] = new Set(
    state.live(subject, field).map((entry) => entry[3]),
  );
  const before = policy === "all variants" ? [winner, ...others] : [winner];
  let what = `the change of ${field}`;
  if (field === "deleted")
    what = written[3] ? "the move to the trash" : "the return from the trash";
  const overAnother = !allOwn(state, subject, field, owns);
  return { dot, subject, field, before, after: [written[3]], what, overAnother };
}

/**
 * The operations that take a step back: one, or one for each variant that comes back. There are
 * none if the step is no longer this client's to take back.
 * @param {Step} step @param {State} state @param {Owns} owns
 * @returns {Params[]}
 */
export function reverse({ dot, subject, field, before, after, made }, state, owns) {
  if (!state.entities.has(subject)) return [];
  if (field === null) {
    if (before[0]) return [ops.Vote(subject)];
    const own = [...state.votes].filter(([id, target]) => target === subject && owns(id));
    const votes = own.map(([id]) => id).sort();
    return votes.length ? [ops.Unvote(votes.includes(dot) ? dot : votes[votes.length - 1])] : [];
  }
  // Taking back a making trashes the whole entity, so every field of it must be untouched.
  const names = made ? [...(state.registers.get(subject)?.keys() ?? [])] : [field];
  if (!names.every((name) => allOwn(state, subject, name, owns))) return [];
  if (made) return isDeleted(state, subject) ? [] : [ops.Delete(subject)];
  const values = state.live(subject, field).map((entry) => entry[3]);
  return same(values, after) ? before.map((value) => writing(subject, field, value)) : [];
}

/** @param {State} state @param {Id} id @param {string} field @param {Owns} owns */
function allOwn(state, id, field, owns) {
  return state.live(id, field).every(([, actor, counter]) => owns(`${actor}:${counter}`));
}

export class Steps {
  /** @type {Step[]} */
  done = [];
  /** @type {Step[]} */
  undone = [];

  /** @param {Step} step @param {"done" | "undone"} onto */
  push(step, onto) {
    // Undoing this step puts their value back under our name. Older steps must not see it as ours.
    if (step.overAnother) {
      this.#remove((old) => old.subject === step.subject && (old.made || old.field === step.field));
    }
    if (this[onto].push(step) > LIMITS.MAX_STEPS) this[onto].shift();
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
