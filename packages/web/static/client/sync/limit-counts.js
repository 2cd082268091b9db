/** Counts the entities that a schema's limits are about, and follows the board's changes. */

import { EntityIndex } from "../crdt/entity-index.js";

/** @import { Doc } from "../crdt/doc.js" */
/** @import { Operation } from "../crdt/operation.js" */
/** @import { Position } from "../crdt/tree.js" */
/** @import { Id, LimitData } from "../types.js" */

const PER_USER = "user";

/**
 * The limits that count an entity. `key` names the limit, and the values that it counts apart.
 *
 * A limit for each target of a cascading reference goes on counting what that target has taken into
 * the trash. A restore must not find that the limit was passed meanwhile.
 * @param {Doc} doc @param {Id} id @param {Position} [position]
 */
function bucketsOf(doc, id, position) {
  const isCounted = doc.schema.countedKinds.has(doc.kindName(id) ?? "") && !doc.isDeleted(id);
  const reading = isCounted && doc.read(id);
  if (!reading || !position) return [];
  return doc.schema.limits.flatMap((limit, at) => {
    const { kind, column, per = [] } = limit;
    if (kind !== reading.kind.name || (column && column !== position.column)) return [];
    if (position.isDeleted && reading.kind.cascading.some(({ name }) => !per.includes(name))) {
      return [];
    }
    const values = per.map((name) => name !== PER_USER && reading.values[name]);
    return values.includes(null) ? [] : [{ limit, key: JSON.stringify([at, ...values]) }];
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
 * @returns {LimitData | undefined}
 */
export function exceededLimit({ subjects, delta }, doc, authorOf) {
  const after = doc.part(subjects);
  after.join(delta);

  /** @type {Map<string, { limit: LimitData, key: string, author: string | null, more: number }>} */
  const growth = new Map();
  for (const [id, position] of doc.tree.outcome(after)) {
    for (const [buckets, change] of /** @type {const} */ ([
      [bucketsOf(doc, id, doc.tree.position(id)), -1],
      [bucketsOf(after.entities.has(id) ? after : doc, id, position), 1],
    ])) {
      for (const { limit, key } of buckets) {
        const author = limit.per?.includes(PER_USER) ? authorOf(id) : null;
        const more = (growth.get(key + author)?.more ?? 0) + change;
        growth.set(key + author, { limit, key, author, more });
      }
    }
  }
  const exceeded = [...growth.values()].filter(({ limit, key, author, more }) => {
    if (more <= 0) return false;
    const counted = doc.follower(indexBuckets).get(key);
    if (counted.size + more <= limit.n) return false;
    return !author || [...counted].filter((id) => authorOf(id) === author).length + more > limit.n;
  });
  return doc.schema.limits.find((limit) => exceeded.some((one) => one.limit === limit));
}
