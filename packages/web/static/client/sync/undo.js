/** Undo and redo. Each is a new operation, and never overwrites what another has done since. */

import { latticeOf } from "../crdt/fields/index.js";
import { joinParams, writing } from "../crdt/operation.js";
import { coreOps } from "../crdt/ops.js";
import { DELETED } from "../crdt/schema.js";
import { LIMITS } from "../limits.js";
import { same } from "../values.js";

/** @import { Doc } from "../crdt/doc.js" */
/** @import { Slot, Standalone } from "../crdt/fields/index.js" */
/** @import { Operation, Write } from "../crdt/operation.js" */
/** @import { Id, Params, Reversal } from "../types.js" */
/** @import { Purpose } from "./actor-ids.js" */

/**
 * @typedef {(id: Id) => boolean} Owns
 * @typedef {"done" | "undone"} Stack
 * @typedef {Write & { memo: any }} Remembered A write to an entity that was there before the step,
 *   with what its field type needs to invert it.
 */

/**
 * @typedef {object} Step One of this client's operations, as undo knows it.
 * @property {Id} dot
 * @property {string} what Its name for people. An undo has the name of the step that it takes back.
 * @property {Remembered[]} writes
 * @property {Standalone} [standalone]
 * @property {Purpose} [purpose] That of a standalone step's actor, which also sends its undo.
 * @property {boolean} [made]
 * @property {Id} [votedFor]
 * @property {Id} [unvotedFor]
 * @property {boolean} [private] It came before the reveal, or changed what nobody else could see.
 * @property {boolean} [signed] It and all values that it replaced were signed. Otherwise its undo is
 *   not signed.
 */

/** @type {Reversal} */
const NOTHING = Object.freeze({
  params: null,
  reason: "nothing",
  message: "there is no step left that is still yours to take back",
});

/** @type {Reversal} */
const REVEALED = Object.freeze({
  params: null,
  reason: "revealed",
  message: "that was done in private, and cannot be changed back now",
});

/** @type {(write: Write) => string} */
const cellOf = ({ id, key }) => `${id} ${key}`;

/** @type {(doc: Doc, write: Write, owns: Owns) => Slot} */
const slotOf = (doc, { id, field, key }, owns) => ({
  cell: doc.cell(id, key),
  field: doc.kindOf(id)?.field(field),
  owns,
});

export class UndoManager {
  /** @type {Record<Stack, Step[]>} */
  #stacks = { done: [], undone: [] };

  /**
   * The user has done something new. The keystrokes of one word are one step.
   * @param {Step | null} step
   */
  record(step) {
    this.#stacks.undone = [];
    if (step && !this.#joinLast(step)) this.#push(step, "done");
  }

  /** @param {Step} step */
  #joinLast({ standalone, writes: [write], private: isPrivate }) {
    const last = this.#stacks.done.at(-1);
    if (!(standalone && last?.standalone) || last.private !== isPrivate) return false;
    const [earlier] = last.writes;
    const memo =
      cellOf(earlier) === cellOf(write) && standalone.joinMemos(earlier.memo, write.memo);
    if (memo) earlier.memo = memo;
    return Boolean(memo);
  }

  /**
   * The last step that can be taken back, and how; or why there is none.
   * @param {Stack} from @param {Doc} doc @param {Owns} owns
   * @param {(params: Params | undefined) => boolean} staysPrivate
   * @returns {{ step: Step, back: Params[] } | Reversal}
   */
  next(from, doc, owns, staysPrivate) {
    for (const step of [...this.#stacks[from]].reverse()) {
      const back = reverse(step, doc, owns);
      // Going on could publish a text that was withdrawn.
      if (step.private && !staysPrivate(back[0])) return REVEALED;
      if (back.length) return { step, back };
    }
    return NOTHING;
  }

  /**
   * `step` has been taken back by `undo`, which goes onto the other stack.
   * @param {Stack} from @param {Step} step @param {Step | null} undo
   */
  takenBack(from, step, undo) {
    // The later steps can no longer be taken back, so they are dropped with this one.
    this.#stacks[from].splice(this.#stacks[from].indexOf(step));
    if (!undo) return;
    for (const write of undo.writes) {
      const undone = step.writes.find((other) => cellOf(other) === cellOf(write));
      if (undone) write.memo = write.lattice.asUndoOf?.(write.memo, undone.memo) ?? write.memo;
    }
    this.#push(
      { ...undo, what: step.what, private: step.private, signed: step.signed },
      from === "done" ? "undone" : "done",
    );
  }

  /** A refused operation has nothing to take back. @param {Id} dot */
  forget(dot) {
    this.#remove((step) => step.dot === dot);
  }

  /** The actors that typed are no longer in use, and no other can take their work back. */
  forgetStandalone() {
    this.#remove((step) => Boolean(step.standalone));
  }

  clear() {
    this.#remove(() => true);
  }

  /** @param {Step} step @param {Stack} onto */
  #push(step, onto) {
    // Undoing this step puts others' values back under our name. Older steps must not see those as
    // ours to take.
    const theirs = step.writes.filter(({ memo }) => memo.overAnother);
    const [entities, cells] = [new Set(theirs.map(({ id }) => id)), new Set(theirs.map(cellOf))];
    if (theirs.length) {
      this.#remove(
        ({ made, dot, writes }) =>
          (made && entities.has(dot)) || writes.some((old) => cells.has(cellOf(old))),
      );
    }
    if (this.#stacks[onto].push(step) > LIMITS.MAX_STEPS) this.#stacks[onto].shift();
  }

  /** @param {(step: Step) => boolean} test */
  #remove(test) {
    const { done, undone } = this.#stacks;
    this.#stacks = {
      done: done.filter((step) => !test(step)),
      undone: undone.filter((step) => !test(step)),
    };
  }
}

/**
 * The step of an operation that is about to be joined to `doc`, and is not standalone.
 * @param {Operation} operation @param {Doc} doc @param {Owns} owns
 * @returns {Step | null}
 */
export function stepOf(operation, doc, owns) {
  const { dot, made, voteFor, unvote } = operation;
  if (voteFor) return { dot, what: "the vote", writes: [], votedFor: voteFor };
  if (unvote) {
    const unvotedFor = doc.votes.get(unvote);
    return unvotedFor ? { dot, what: "taking the vote back", writes: [], unvotedFor } : null;
  }
  const writes = operation.writes
    .filter(({ id }) => id !== dot)
    .map((write) => {
      const slot = slotOf(doc, write, owns);
      return { ...write, memo: (slot.field?.type ?? write.lattice).remember?.(slot, write.value) };
    });
  return { dot, what: nameOf(operation), made: Boolean(made), writes };
}

/**
 * The step of a standalone write.
 * @type {(dot: Id, write: Write, memo: any, purpose: Purpose) => Step}
 */
export function standaloneStep(dot, write, memo, purpose) {
  const { standalone } = write.lattice;
  return {
    dot,
    what: `the ${standalone?.noun} in ${write.field}`,
    writes: [{ ...write, memo }],
    standalone,
    purpose,
  };
}

/** @param {Operation} operation */
function nameOf({ made, writes }) {
  const fields = [...new Set(writes.map(({ field }) => field))];
  if (made) return `the new ${made}`;
  if (!same(fields, [DELETED])) return `the change of ${fields.join(" and ")}`;
  return writes[0].value ? "the move to the trash" : "the return from the trash";
}

/**
 * The operations that take a step back: one, and one more for each further variant. There are none
 * if any part of the step is no longer this client's to take back.
 * @param {Step} step @param {Doc} doc @param {Owns} owns
 * @returns {Params[]}
 */
export function reverse({ dot, made, writes, votedFor, unvotedFor }, doc, owns) {
  if (unvotedFor) return doc.entities.has(unvotedFor) ? [coreOps.Vote(unvotedFor)] : [];
  if (votedFor) {
    const own = [...doc.votes].filter(([id, target]) => target === votedFor && owns(id));
    const votes = own.map(([id]) => id).sort();
    return votes.length
      ? [coreOps.Unvote(votes.includes(dot) ? dot : votes[votes.length - 1])]
      : [];
  }
  if (made && !canBeTrashed(dot, doc, owns)) return [];

  const rounds = [made ? [coreOps.Delete(dot)] : []];
  for (const write of writes) {
    const slot = slotOf(doc, write, owns);
    const { field } = slot;
    const values = field?.type.invert(slot, write.memo) ?? [];
    const targets = values.flatMap((value) => field?.idsIn(value) ?? []);
    if (!values.length || !targets.every((id) => doc.entities.has(id))) return [];
    for (const [at, value] of values.entries()) {
      rounds[at] ??= [];
      rounds[at].push(...writing(doc, { ...write, value }));
    }
  }
  return rounds.filter((parts) => parts.length).map(joinParams);
}

/**
 * Undoing a creation trashes the whole entity, so every field of it must be untouched.
 * @param {Id} id @param {Doc} doc @param {Owns} owns
 */
function canBeTrashed(id, doc, owns) {
  const writers = [...(doc.cells.get(id) ?? [])].flatMap(([key, cell]) =>
    latticeOf(key).writers(cell),
  );
  return writers.every(owns) && doc.entities.has(id) && !doc.isDeleted(id);
}
