/**
 * Reads a delta back as one operation: a vote, an unvote, a splice, or some writes and at most one
 * creation, all under one dot and one stamp.
 */

import { registersOf, subjectsOf, textsOf } from "./deltas.js";
import { InvalidOperation } from "./errors.js";
import { LIMITS } from "./limits.js";
import { checkCreation, checkValue, including, need, oversized } from "./validity.js";
import { actorOf, compare, spelled, writerOf } from "./values.js";

/** @import { Delta, Id, Range, Run } from "./types.js" */
/** @import { Lookup } from "./validity.js" */
/**
 * @typedef {{ id: Id, field: string, value: any }} FieldWrite
 * @typedef {{ id: Id, field: string, run?: Run, removed: Range[] }} TextEdit
 * @typedef {object} Operation
 * @property {Id} dot
 * @property {number} lamport 1 for a vote, an unvote or a splice, which have no stamp.
 * @property {Delta} delta
 * @property {FieldWrite[]} writes By entity, and then by field.
 * @property {Id[]} subjects The entities that it creates or writes to.
 * @property {string} [made] The kind of the entity that it creates, whose id is `dot`.
 * @property {Id} [voteFor]
 * @property {Id} [unvote]
 * @property {TextEdit} [splice]
 */

const encoder = new TextEncoder();

/** @param {boolean} holds */
function insist(holds) {
  if (!holds) throw new InvalidOperation("the delta is not that of one operation");
}

/**
 * @param {Delta} delta
 * @returns {Operation}
 */
export function readOperation(delta) {
  const [births, , votes, tombstones] = delta.map((table) => Object.entries(table));
  const subjects = [...subjectsOf(delta)];
  if (votes.length || tombstones.length) {
    insist(!subjects.length && votes.length + tombstones.length === 1);
    const common = { lamport: 1, delta, writes: [], subjects };
    if (votes.length) return { ...common, dot: votes[0][0], voteFor: votes[0][1] };
    const [[unvote, dots]] = tombstones;
    insist(dots.length === 1);
    return { ...common, dot: dots[0], unvote };
  }

  const texts = textsOf(delta);
  if (texts.length) {
    const [
      {
        id,
        field,
        text: [runs, removed, marks],
      },
    ] = texts;
    const [dots, tables] = [[...runs, ...marks], Object.keys(delta[1])];
    insist(!births.length && tables.length === 1 && texts.length === 1 && dots.length === 1);
    const [dot, splice] = [dots[0].slice(0, 2).join(":"), { id, field, run: runs[0], removed }];
    return { dot, lamport: 1, delta, writes: [], subjects, splice };
  }

  const stamps = births.map(([id, [, lamport]]) => ({ dot: id, lamport }));
  const writes = registersOf(delta).map(({ id, field, register: [entries, covered] }) => {
    insist(entries.length === 1 && covered.length <= (delta[0][id] ? 0 : LIMITS.MAX_SUPERSEDES));
    const dot = writerOf(entries[0]);
    insist(covered.every(([actor]) => actor !== actorOf(dot)));
    stamps.push({ dot, lamport: entries[0][0] });
    return { id, field, value: entries[0][3] };
  });
  const [stamp] = stamps;
  insist(
    stamp && stamps.every(({ dot, lamport }) => dot === stamp.dot && lamport === stamp.lamport),
  );
  writes.sort((left, right) => compare(left.id, right.id) || compare(left.field, right.field));
  return { ...stamp, delta, writes, subjects, made: births[0]?.[1][0] };
}

/** The values that an operation gives the entity that it creates. @param {Operation} operation */
export function firstValues({ dot, writes }) {
  return Object.fromEntries(writes.filter(({ id }) => id === dot).map((w) => [w.field, w.value]));
}

/**
 * Throw unless the operations of `ops` could have made these writes on this board.
 * @param {Operation} operation @param {Lookup} before
 */
export function checkWrites(operation, before) {
  const { dot, made, writes, delta } = operation;
  const board = including(before, delta[0]);
  if (made) checkCreation(board, made, firstValues(operation));
  for (const { id, field, value } of writes) {
    if (!(made && id === dot)) checkValue(board, need(board, id), field, value);
  }
}

/** The delta, unless it is too large to be sent as one operation. @param {Delta} delta */
export function checkLimits(delta) {
  const { MAX_WRITES, MAX_DELTA_BYTES } = LIMITS;
  const writes = registersOf(delta).length;
  if (writes > MAX_WRITES) {
    throw oversized(`an operation may hold ${MAX_WRITES} writes at most, not ${spelled(writes)}`);
  }
  const text = JSON.stringify(delta);
  if (text.length * 3 <= MAX_DELTA_BYTES) return delta; // a unit is three bytes at most
  const bytes = encoder.encode(text).length;
  if (bytes <= MAX_DELTA_BYTES) return delta;
  const most = spelled(MAX_DELTA_BYTES);
  throw oversized(`an operation may be ${most} bytes at most, not ${spelled(bytes)}`);
}
