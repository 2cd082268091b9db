/**
 * Rebuilds a user's operations that a server has lost, from a client's copy of the board.
 *
 * That happens when a backup is restored. `old` is the copy that the server had confirmed before,
 * and `now` is what the server has now. A copy holds what stands, and not what was replaced, so an
 * operation comes back with just those of its writes that still count.
 *
 * Each operation keeps its dot. So ids stay as they were, others' work that names them still fits,
 * no actor ties together more than it did, and work applies once if two tabs both send it.
 */

import { latticeOf, RECOVERIES, recoveryOf } from "../crdt/fields/index.js";
import { Operation } from "../crdt/operation.js";
import { actorOf, append, bisect, compare, splitDot } from "../values.js";

/** @import { Doc } from "../crdt/doc.js" */
/** @import { Limit } from "../crdt/fields/index.js" */
/** @import { Delta, Id } from "../types.js" */

/**
 * The work of the actors in `own` that `old` holds and `now` lacks, for `inSendingOrder`.
 * @param {Doc} old @param {Doc} now @param {Iterable<string>} own
 * @param {Id[]} pending These operations are in the outbox still, and are left out.
 */
export function lostOperations(old, now, own, pending) {
  const limits = new Map([...own].map((actor) => [actor, Infinity]));
  /** @type {Limit} */
  const limit = (actor) => limits.get(actor) ?? 0;
  for (const [actor, counter] of pending.map(splitDot)) {
    limits.set(actor, Math.min(counter, limit(actor)));
  }
  const writes = [...RECOVERIES.values()].flatMap(({ lost }) => lost(old, now, limit));
  return [...writes, ...lostVotes(old, now, limit)].map((delta) => new Operation(delta));
}

/** @type {(doc: Doc, vote: Id) => boolean} */
export const hasHadVote = (doc, vote) => doc.votes.has(vote) || doc.tombstones.has(vote);

/** @param {Doc} old @param {Doc} now @param {Limit} limit @returns {Generator<Delta>} */
function* lostVotes(old, now, limit) {
  const isOurs = (/** @type {Id} */ dot) => splitDot(dot)[1] < limit(actorOf(dot));
  for (const [vote, target] of old.votes) {
    if (isOurs(vote) && !hasHadVote(now, vote)) yield [{}, {}, { [vote]: target }, {}];
  }
  for (const vote of now.votes.keys()) {
    const unvote = old.tombstones.get(vote)?.find(isOurs);
    if (unvote) yield [{}, {}, {}, { [vote]: [unvote] }];
  }
}

/**
 * Whether `doc` has a rebuilt operation's work, as when another tab has sent it first.
 * @param {Operation} operation @param {Doc} doc
 */
export function hasArrived({ dot, made, writes, voteFor, unvote }, doc) {
  if (made) return doc.entities.has(dot);
  if (voteFor) return hasHadVote(doc, dot);
  if (unvote) return !doc.votes.has(unvote);
  return writes.every((one) => recoveryOf(one).hasArrived(one, doc.cell(one.id, one.key)));
}

/**
 * Whether the server has a rebuilt operation, and the user may no longer read its entity.
 * @param {Operation} operation @param {Map<string, number>} answered each actor's last counter
 * @param {Doc} doc
 */
export function isOutOfSight({ dot, subjects, voteFor }, answered, doc) {
  const [actor, counter] = splitDot(dot);
  const isAbsent = subjects.concat(voteFor ?? []).some((id) => !doc.entities.has(id));
  return isAbsent && counter <= (answered.get(actor) ?? 0);
}

/**
 * The pending operations that the server does not have, by transaction.
 * @param {{ operation: Operation, flags: string[] }[]} rows @param {Map<string, number>} answered
 */
export function unanswered(rows, answered) {
  /** @type {Operation[][]} */
  const transactions = [[]];
  for (const { operation, flags } of rows) {
    const [actor, counter] = splitDot(operation.dot);
    if (counter > (answered.get(actor) ?? 0)) transactions.at(-1)?.push(operation);
    if (!flags.includes("more")) transactions.push([]);
  }
  return transactions.filter(({ length }) => length);
}

/** The actors of a board's writes, splices and unvotes. @param {Doc} doc */
export function writersIn(doc) {
  const cells = [...doc.cells.values()].flatMap((ofEntity) => [...ofEntity]);
  const writes = cells.flatMap(([key, cell]) => latticeOf(key).writers(cell));
  return new Set([...writes, ...[...doc.tombstones.values()].flat()].map(actorOf));
}

/**
 * Each operation after those that it names, and after its actor's earlier ones. Otherwise writes go
 * by their stamps, and what makes room goes before what needs room, as an unvote before a vote.
 * @param {Operation[]} operations @param {Doc} doc which gives the entities' kinds
 */
export function inSendingOrder(operations, doc) {
  const all = operations.map((operation) => {
    const [actor, counter] = splitDot(operation.dot);
    return { operation, actor, counter, rank: rankOf(operation) };
  });
  all.sort((left, right) => compare(left.actor, right.actor) || left.counter - right.counter);
  /** @type {Map<string, typeof all>} */
  const byActor = new Map();
  for (const one of all) append(byActor, one.actor, one);

  /** A character's id lies past its splice's dot. @param {(typeof all)[0]} one */
  const neededBy = ({ actor, counter, operation }) =>
    [/** @type {const} */ ([actor, counter - 1]), ...namedBy(operation, doc)].flatMap(
      ([writer, most]) => {
        const ofWriter = byActor.get(writer) ?? [];
        return ofWriter[bisect(ofWriter, (other) => other.counter > most) - 1] ?? [];
      },
    );

  const [ordered, seen] = [/** @type {Operation[]} */ ([]), new Set()];
  all.sort((left, right) => left.rank[0] - right.rank[0] || left.rank[1] - right.rank[1]);
  for (const start of all) {
    const path = seen.has(start) ? [] : [start];
    seen.add(start);
    for (let last = path.at(-1); last; last = path.at(-1)) {
      const needed = neededBy(last).find((one) => !seen.has(one));
      if (needed) {
        seen.add(needed);
        path.push(needed);
      } else {
        ordered.push(last.operation);
        path.pop();
      }
    }
  }
  return ordered;
}

/** @param {Operation} operation @param {Doc} doc */
function namedBy(operation, doc) {
  const { subjects, voteFor, writes } = operation;
  const targets = operation.references(doc).map(({ value }) => value);
  const ids = [...subjects, ...targets, ...(voteFor ? [voteFor] : [])];
  return [...ids.map(splitDot), ...writes.flatMap((write) => recoveryOf(write).needs(write))];
}

/** @param {Operation} operation */
function rankOf({ writes: [write], made, unvote, lamport }) {
  if (made) return [0, lamport];
  return write ? recoveryOf(write).rank(write) : [Number.MAX_SAFE_INTEGER, unvote ? 0 : 1];
}
