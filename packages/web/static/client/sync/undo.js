/**
 * Undo and redo. Each is a new operation, and never overwrites what another has done since.
 *
 * What one undo takes back is a *group* of steps. Most groups have one step. A larger one is taken
 * back last step first, in a transaction, so the board passes through states that it has had before.
 */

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

/** @typedef {{ steps: Step[], madeBy: "operation" | "transaction" | "undoStep" }} Group */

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
  /** @type {Record<Stack, Group[]>} */
  #stacks = { done: [], undone: [] };
  /** The steps of the open transaction. They are recorded if it commits. @type {Step[] | null} */
  #open = null;
  /** How many calls of `beginStep` have not ended. */
  #blocks = 0;
  /** The group that those have begun. @type {Group | null} */
  #growing = null;
  /** Their steps are removed at the next use, since a transaction has many at once. */
  #refused = new Set();

  /**
   * The user has done something new. The keystrokes of one word are one step.
   * @param {Step | null} step
   */
  record(step) {
    if (this.#open) {
      if (step) this.#open.push(step);
      return;
    }
    this.#removeRefused();
    this.#stacks.undone = [];
    if (step && !this.#joinLast(step)) this.#add({ steps: [step], madeBy: "operation" });
  }

  /** @param {Step} step */
  #joinLast({ standalone, writes: [write], private: isPrivate }) {
    const last = this.#joinable?.steps.at(-1);
    if (!(standalone && last?.standalone) || last.private !== isPrivate) return false;
    const [earlier] = last.writes;
    const memo =
      cellOf(earlier) === cellOf(write) && standalone.joinMemos(earlier.memo, write.memo);
    if (memo) earlier.memo = memo;
    return Boolean(memo);
  }

  get #joinable() {
    const last = this.#stacks.done.at(-1);
    return (this.#blocks ? last === this.#growing : last?.madeBy === "operation") ? last : null;
  }

  /** @param {Group} group */
  #add(group) {
    const growing = this.#blocks ? this.#joinable : null;
    if (growing) {
      this.#removeOverwritten(group);
      growing.steps.push(...group.steps);
      growing.madeBy = "undoStep";
      return;
    }
    this.#push(group, "done");
    if (!this.#blocks) return;
    this.#growing = group;
    if (group.madeBy === "operation") group.madeBy = "undoStep";
  }

  /** All that is recorded is one group, until every function that this gave has been called. */
  beginStep() {
    let hasEnded = false;
    this.#blocks++;
    return () => {
      if (!hasEnded && !--this.#blocks) this.#growing = null;
      hasEnded = true;
    };
  }

  beginTransaction() {
    this.#open = [];
  }

  /** An operation of the open transaction is taken back. The last comes first. @param {Id} dot */
  dropOpen(dot) {
    if (this.#open?.at(-1)?.dot === dot) this.#open.pop();
  }

  endTransaction() {
    const steps = this.#open;
    this.#open = null;
    if (!steps?.length) return;
    this.#removeRefused();
    this.#stacks.undone = [];
    this.#add({ steps, madeBy: "transaction" });
  }

  /**
   * The last group that can be taken back, its steps and the first operation; or why there is none.
   * @param {Stack} from @param {Doc} doc @param {Owns} owns
   * @param {(params: Params | undefined) => boolean} staysPrivate
   * @returns {{ group: Group, steps: Step[], params: Params } | Reversal}
   */
  next(from, doc, owns, staysPrivate) {
    this.#removeRefused();
    for (const group of [...this.#stacks[from]].reverse()) {
      const steps = toTakeBack(group);
      // Going on could publish a text that was withdrawn.
      if (steps.some((step) => step.private && !staysPrivate(reverse(step, doc, owns)[0]))) {
        return REVEALED;
      }
      if (steps.length > 1 && isBuiltOn(steps, doc, owns)) continue;
      for (const step of steps) {
        const [params] = reverse(step, doc, owns);
        if (params) return { group, steps, params };
      }
    }
    return NOTHING;
  }

  /**
   * `group` has been taken back by `steps`, which go onto the other stack.
   * @param {Stack} from @param {Group} group @param {Step[]} steps
   */
  takenBack(from, group, steps) {
    // The later groups can no longer be taken back, so they are dropped with this one.
    this.#stacks[from].splice(this.#stacks[from].indexOf(group));
    this.#growing = null;
    const madeBy = group.madeBy === "operation" ? "operation" : "transaction";
    if (steps.length) this.#push({ steps, madeBy }, from === "done" ? "undone" : "done");
  }

  /** A refused operation has nothing to take back. @param {Id} dot */
  forget(dot) {
    this.#refused.add(dot);
  }

  /** The actors that typed are no longer in use, and no other can take their work back. */
  forgetStandalone() {
    this.#remove(({ steps }) => steps.some((step) => step.standalone));
  }

  /** The votes were reset, so those that had been taken back must not be cast again. */
  forgetUnvotes() {
    this.#remove(({ steps }) => steps.some((step) => step.unvotedFor));
  }

  /** The user may no longer read these, and a step holds their earlier values. @param {Set<Id>} ids */
  forgetEntities(ids) {
    const isAboutThem = (/** @type {Step} */ { made, dot, votedFor, unvotedFor, writes }) =>
      [made && dot, votedFor, unvotedFor, ...writes.map(({ id }) => id)].some(
        (id) => id && ids.has(id),
      );
    if (ids.size) this.#remove(({ steps }) => steps.some(isAboutThem));
  }

  clear() {
    this.#remove(() => true);
  }

  /** @param {Group} group @param {Stack} onto */
  #push(group, onto) {
    this.#removeOverwritten(group);
    if (this.#stacks[onto].push(group) > LIMITS.MAX_STEPS) this.#stacks[onto].shift();
  }

  /**
   * Undoing this group puts others' values back under our name. Older ones must not see those as
   * ours to take.
   * @param {Group} group
   */
  #removeOverwritten({ steps }) {
    const theirs = steps.flatMap(({ writes }) => writes.filter(({ memo }) => memo.overAnother));
    if (!theirs.length) return;
    const [entities, cells] = [new Set(theirs.map(({ id }) => id)), new Set(theirs.map(cellOf))];
    const isObsolete = (/** @type {Step} */ { made, dot, writes }) =>
      (made && entities.has(dot)) || writes.some((old) => cells.has(cellOf(old)));
    this.#remove((old) => old !== this.#growing && old.steps.some(isObsolete));
  }

  #removeRefused() {
    if (!this.#refused.size) return;
    for (const group of Object.values(this.#stacks).flat()) {
      group.steps = group.steps.filter(({ dot }) => !this.#refused.has(dot));
    }
    this.#refused.clear();
    this.#remove(({ steps }) => !steps.length);
  }

  /** @param {(group: Group) => boolean} test */
  #remove(test) {
    const { done, undone } = this.#stacks;
    this.#stacks = {
      done: done.filter((group) => !test(group)),
      undone: undone.filter((group) => !test(group)),
    };
  }
}

/** `undo`, as the step that has taken `step` back. @param {Step} undo @param {Step} step */
export function asUndoOf(undo, step) {
  for (const write of undo.writes) {
    const undone = step.writes.find((other) => cellOf(other) === cellOf(write));
    if (undone) write.memo = write.lattice.asUndoOf?.(write.memo, undone.memo) ?? write.memo;
  }
  return { ...undo, what: step.what, private: step.private, signed: step.signed };
}

/**
 * The steps, last first. Of a drag's many writes to one field, only one is taken back.
 * @param {Group} group
 */
function toTakeBack(group) {
  if (group.madeBy !== "undoStep") return [...group.steps].reverse();
  /** @type {Step[]} */
  const steps = [];
  /** @type {Map<string, number>} */
  const lastAt = new Map();
  for (const step of group.steps) {
    const cells = step.writes.map(cellOf);
    const [at, ...others] = new Set(cells.map((cell) => lastAt.get(cell)));
    if (at !== undefined && !others.length && canAbsorb(steps[at], step)) {
      const writes = steps[at].writes.map((first, n) => {
        return { ...first, memo: { ...first.memo, after: step.writes[n].memo.after } };
      });
      steps[at] = { ...steps[at], writes };
    } else {
      for (const cell of cells) lastAt.set(cell, steps.length);
      steps.push(step);
    }
  }
  return steps.reverse();
}

/**
 * Whether both only replace the values of the same fields, and nobody wrote in between.
 * @param {Step} earlier @param {Step} later
 */
function canAbsorb(earlier, later) {
  return (
    !(earlier.made || later.made || later.standalone) &&
    earlier.private === later.private &&
    earlier.signed === later.signed &&
    same(earlier.writes.map(cellOf), later.writes.map(cellOf)) &&
    later.writes.every(({ memo }) => memo.after && !memo.overAnother)
  );
}

/**
 * Whether any part of these steps, which come last first, is no longer this client's.
 * @param {Step[]} steps @param {Doc} doc @param {Owns} owns
 */
function isBuiltOn(steps, doc, owns) {
  const [cells, shared] = [new Set(), new Set()];
  for (const { dot, made, writes, standalone } of steps) {
    for (const write of standalone ? [] : writes) {
      if (!cells.has(cellOf(write)) && !inverseOf(write, doc, owns)) return true;
      cells.add(cellOf(write));
      if (write.memo.overAnother) shared.add(write.id);
    }
    if (made && (shared.has(dot) || !isUntouched(dot, doc, owns))) return true;
  }
  return takesOthersAlong(steps, doc, owns);
}

/**
 * Whether trashing what these steps have made would take another user's work with it.
 * @param {Step[]} steps @param {Doc} doc @param {Owns} owns
 */
function takesOthersAlong(steps, doc, owns) {
  const made = steps.filter((step) => step.made).map(({ dot }) => dot);
  if (!made.length) return false;
  const movedBack = steps
    .flatMap(({ writes }) => writes)
    .filter(({ id, field }) => doc.kindOf(id)?.cascading.some(({ name }) => name === field));
  const taken = doc.tree.takenAlong(made, new Set(movedBack.map(({ id }) => id)));
  return !taken.every((id) => owns(id) && isUntouched(id, doc, owns));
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
export function reverse(step, doc, owns) {
  const { dot, made, writes, votedFor, unvotedFor } = step;
  if (unvotedFor) return doc.entities.has(unvotedFor) ? [coreOps.Vote(unvotedFor)] : [];
  if (votedFor) {
    const own = [...doc.votes].filter(([id, target]) => target === votedFor && owns(id));
    const votes = own.map(([id]) => id).sort();
    return votes.length
      ? [coreOps.Unvote(votes.includes(dot) ? dot : votes[votes.length - 1])]
      : [];
  }
  if (made && !canBeTrashed(step, doc, owns)) return [];

  const rounds = [made ? [coreOps.Delete(dot)] : []];
  for (const write of writes) {
    const inverse = inverseOf(write, doc, owns);
    if (!inverse) return [];
    for (const [at, parts] of inverse.entries()) {
      rounds[at] ??= [];
      rounds[at].push(...parts);
    }
  }
  return rounds.filter((parts) => parts.length).map(joinParams);
}

/**
 * What takes one write back, for each of a step's operations. Null if it is no longer ours.
 * @param {Remembered} write @param {Doc} doc @param {Owns} owns
 * @returns {Params[][] | null}
 */
function inverseOf(write, doc, owns) {
  const slot = slotOf(doc, write, owns);
  const { field } = slot;
  const values = field?.type.invert(slot, write.memo) ?? [];
  const targets = values.flatMap((value) => field?.idsIn(value) ?? []);
  if (!values.length || !targets.every((id) => doc.entities.has(id))) return null;
  return values.map((value) => writing(doc, { ...write, value }));
}

/**
 * Undoing a creation trashes the whole entity, so no other user may have written to it or in it.
 * @param {Step} step @param {Doc} doc @param {Owns} owns
 */
function canBeTrashed(step, doc, owns) {
  const id = step.dot;
  const isOwn = isUntouched(id, doc, owns) && doc.entities.has(id) && !doc.isDeleted(id);
  return isOwn && !takesOthersAlong([step], doc, owns);
}

/** @param {Id} id @param {Doc} doc @param {Owns} owns */
function isUntouched(id, doc, owns) {
  const cells = [...(doc.cells.get(id) ?? [])];
  return cells.flatMap(([key, cell]) => latticeOf(key).writers(cell)).every(owns);
}
