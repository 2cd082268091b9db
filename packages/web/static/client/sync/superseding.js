/** What a client's write replaces, beyond what its operation and `replacing` say. */

import { checkLimits } from "../crdt/delta.js";
import { entryOf, sharesIn } from "../crdt/fields/index.js";
import { LIMITS } from "../limits.js";

/** @import { Doc } from "../crdt/doc.js" */
/** @import { Entry } from "../crdt/fields/register.js" */
/** @import { Operation } from "../crdt/operation.js" */
/** @import { Id } from "../types.js" */
/** @import { Outbox } from "./outbox.js" */

/** @type {(entry: Entry, outbox: Outbox) => boolean} */
const isPending = ([, actor, counter], outbox) => Boolean(outbox.find(`${actor}:${counter}`));

/**
 * Whether this actor has a share that the operation should not build on.
 *
 * A pending share may yet be refused, and its changes would then come back inside the next one. And
 * a share goes out whole with each change, so a long one gives way to a new actor's.
 * @param {Operation} operation @param {string} actor @param {Doc} doc @param {Outbox} outbox
 */
export function needsNewActor(operation, actor, doc, outbox) {
  return operation.writes.some((write) => {
    const field = operation.fieldOf(doc, write);
    const last = field?.shares && entryOf(sharesIn(doc.cell(write.id, write.key), field), actor);
    return last && (isPending(last, outbox) || last[3].length > LIMITS.MAX_RESENT_ROWS);
  });
}

/**
 * Make an operation's writes also replace this client's earlier ones.
 *
 * A client changes its actor often, and must not get into a conflict with itself by that. A write
 * also takes over all that a pending write replaced, since that one may yet be refused.
 * @param {Operation} operation which is changed @param {Doc} doc @param {Outbox} outbox
 * @param {ReadonlySet<string>} own the actors of this client's earlier writes
 */
export function withOwnReplaced(operation, doc, outbox, own) {
  for (const write of operation.writes) {
    const { id, key, lattice, payload } = write;
    const field = operation.fieldOf(doc, write);
    if (field?.shares) {
      const pending = sharesIn(doc.cell(id, key), field).filter((one) => isPending(one, outbox));
      write.value = payload[0][0][3] =
        field.shares.inheriting?.(write.value, pending) ?? write.value;
      continue;
    }
    const pending = (/** @type {Id} */ dot) => outbox.find(dot)?.operation.delta[1][key]?.[id];
    lattice.supersedeOwn?.(payload, doc.cell(id, key), own, pending);
  }
  checkLimits(operation.delta);
  return operation;
}
