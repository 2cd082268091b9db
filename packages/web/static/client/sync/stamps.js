/**
 * The lamport of a new operation. Hidden work raises no stamp of other work.
 *
 * With one clock for everything, a person's private stickers would be numbered 1, 2, 3, and their
 * next public write would tell how many they had made. So a draft follows only the entities that it
 * is about. Any other operation also follows the *public lamport*, which is the same for everybody
 * who has seen the same board.
 */

import { payloadsOf } from "../crdt/delta.js";

/** @import { Doc } from "../crdt/doc.js" */
/** @import { Operation } from "../crdt/operation.js" */
/** @import { Delta, Id } from "../types.js" */

/** @type {(numbers: number[]) => number} */
const greatest = (numbers) => numbers.reduce((most, number) => Math.max(most, number), 0);

/**
 * The lamport that an operation should have, whichever it has now.
 * @param {Operation} operation @param {Doc} doc @param {(id: Id) => boolean} isHidden
 * @param {number} atLeast 0 for a draft, and the public lamport for any other operation
 */
export function lamportFor(operation, doc, isHidden, atLeast) {
  const referred = operation.references(doc).map(({ value }) => value);
  const targets = referred.filter((id) => doc.entities.has(id));
  // What refers to one entity is listed by birth, as comments are, so a new one must come last.
  const referrers = targets.filter(isHidden).flatMap((id) => [...doc.referrersOf(id)]);
  const followed = [...targets, ...referrers];
  const births = followed.map((id) => doc.entities.get(id)?.[1] ?? 0);
  const stamps = publicLamport(doc.part(operation.subjects).toJSON());
  return Math.min(greatest([atLeast, stamps, ...births]) + 1, Number.MAX_SAFE_INTEGER);
}

/**
 * The greatest lamport in a state or a delta, among the entities that everybody can see.
 * @param {Delta} delta @param {(id: Id) => boolean} isHidden
 */
export function publicLamport(delta, isHidden = () => false) {
  const births = Object.entries(delta[0]).filter(([id]) => !isHidden(id));
  const writes = payloadsOf(delta).filter(({ id }) => !isHidden(id));
  return greatest([
    ...births.map(([, [, lamport]]) => lamport),
    ...writes.map(({ lattice, payload }) => lattice.lamport(payload)),
  ]);
}
