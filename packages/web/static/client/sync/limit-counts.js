/** Counts the entities that a board's limits are about, and follows the board's changes. */

import { EntityIndex } from "../crdt/entity-index.js";

/** @import { Doc } from "../crdt/doc.js" */
/** @import { Operation } from "../crdt/operation.js" */
/** @import { Position } from "../crdt/tree.js" */
/** @import { Id, LimitData } from "../types.js" */

/** @typedef {Omit<LimitData, "n"> & { n?: number }} Limit Without `n`, the settings have it. */

const PER_USER = "user";

/**
 * The limits that count an entity. `key` names the limit, and the values that it counts apart.
 *
 * A limit for each target of a cascading reference goes on counting what that target has taken into
 * the trash. A restore must not find that the limit was passed meanwhile.
 *
 * What stands in a column is counted whether or not the settings limit that column, so that they can
 * change without a recount.
 * @param {Doc} doc @param {Id} id @param {Position} [position]
 * @returns {{ limit: Limit, at: number, key: string }[]}
 */
function bucketsOf(doc, id, position) {
  const isCounted = doc.schema.countedKinds.has(doc.kindName(id) ?? "") && !doc.isDeleted(id);
  const reading = isCounted && doc.read(id);
  if (!reading || !position) return [];
  return doc.schema.counted.flatMap((counted, at) => {
    if (!(counted.n !== undefined || position.column)) return [];
    const limit = counted.n !== undefined ? counted : { ...counted, column: position.column ?? "" };
    const { kind, column, per = [] } = limit;
    if (kind !== reading.kind.name || (column && column !== position.column)) return [];
    if (position.isDeleted && reading.kind.cascading.some(({ name }) => !per.includes(name))) {
      return [];
    }
    const values = per.map((name) => name !== PER_USER && reading.values[name]);
    return values.includes(null)
      ? []
      : [{ limit, at, key: JSON.stringify([at, column, ...values]) }];
  });
}

/** @param {Doc} doc */
const indexBuckets = (doc) =>
  new EntityIndex(doc.tree.watch(), (id) =>
    bucketsOf(doc, id, doc.tree.position(id)).map(({ key }) => key),
  );

/**
 * The first limit whose count the operation would raise and leave too high.
 * @param {Operation} operation @param {Doc} doc @param {(id: Id) => string} authorOf
 * @param {ReadonlyMap<string | undefined, number>} [byColumn] The limits in the settings.
 * @returns {Limit | undefined}
 */
export function exceededLimit({ subjects, delta }, doc, authorOf, byColumn = new Map()) {
  const after = doc.part(subjects);
  after.join(delta);

  /** @type {Map<string, { limit: Limit, at: number, key: string, author: string | null, more: number }>} */
  const growth = new Map();
  for (const [id, position] of doc.tree.outcome(after)) {
    for (const [buckets, change] of /** @type {const} */ ([
      [bucketsOf(doc, id, doc.tree.position(id)), -1],
      [bucketsOf(after.entities.has(id) ? after : doc, id, position), 1],
    ])) {
      for (const { limit, at, key } of buckets) {
        const author = limit.per?.includes(PER_USER) ? authorOf(id) : null;
        const more = (growth.get(key + author)?.more ?? 0) + change;
        growth.set(key + author, { limit, at, key, author, more });
      }
    }
  }
  const exceeded = [...growth.values()].filter(({ limit, key, author, more }) => {
    const n = limit.n ?? byColumn.get(limit.column);
    if (more <= 0 || n === undefined) return false;
    const counted = doc.follower(indexBuckets).get(key);
    if (counted.size + more <= n) return false;
    return !author || [...counted].filter((id) => authorOf(id) === author).length + more > n;
  });
  return exceeded.sort((left, right) => left.at - right.at)[0]?.limit;
}
