/** Rebuilds the operations that a server has lost, from a client's copy of the board. */

import { latticeOf } from "../crdt/fields/index.js";
import { actorOf } from "../values.js";

/** @import { Doc } from "../crdt/doc.js" */

/** The actors of a board's writes, splices and unvotes. @param {Doc} doc */
export function writersIn(doc) {
  const cells = [...doc.cells.values()].flatMap((ofEntity) => [...ofEntity]);
  const writes = cells.flatMap(([key, cell]) => latticeOf(key).writers(cell));
  return new Set([...writes, ...[...doc.tombstones.values()].flat()].map(actorOf));
}
