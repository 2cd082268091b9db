/** What a client's write replaces, beyond what its operation and `replacing` say. */

import { checkLimits } from "../crdt/delta.js";

/** @import { Doc } from "../crdt/doc.js" */
/** @import { Operation } from "../crdt/operation.js" */
/** @import { Id } from "../types.js" */
/** @import { Outbox } from "./outbox.js" */

/**
 * Make an operation's writes also replace this client's earlier ones.
 *
 * A client changes its actor often, and must not get into a conflict with itself by that. A write
 * also takes over all that a pending write replaced, since that one may yet be refused.
 * @param {Operation} operation which is changed @param {Doc} doc @param {Outbox} outbox
 * @param {ReadonlySet<string>} own the actors of this client's earlier writes
 */
export function withOwnReplaced(operation, doc, outbox, own) {
  for (const { id, key, lattice, payload } of operation.writes) {
    const pending = (/** @type {Id} */ dot) => outbox.find(dot)?.operation.delta[1][key]?.[id];
    lattice.supersedeOwn?.(payload, doc.cell(id, key), own, pending);
  }
  checkLimits(operation.delta);
  return operation;
}
