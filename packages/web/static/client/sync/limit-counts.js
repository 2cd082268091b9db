/** Counts the entities that a schema's limits are about, and follows the board's changes. */

import { EntityIndex } from "../crdt/entity-index.js";

/** @import { Doc } from "../crdt/doc.js" */
/** @import { Operation } from "../crdt/operation.js" */
/** @import { Id, LimitData } from "../types.js" */

const PER_USER = "user";

/**
 * The limits that count an entity. `key` names the limit, and the values that it counts apart.
 * @param {Doc} doc @param {Id} id
 */
function bucketsOf(doc, id) {
  const reading = doc.isDeleted(id) ? null : doc.read(id);
  if (!reading) return [];
  const { column } = doc.locationOf(reading);
  return doc.schema.limits.flatMap((limit, at) => {
    if (limit.kind !== reading.kind.name || (limit.column && limit.column !== column)) return [];
    const values = (limit.per ?? []).map((name) => name !== PER_USER && reading.values[name]);
    return values.includes(null) ? [] : [{ limit, key: JSON.stringify([at, ...values]) }];
  });
}

/** @param {Doc} doc */
function indexBuckets(doc) {
  const takeChanged = doc.watch("entities");
  const isCounted = (/** @type {Id} */ id) => doc.schema.countedKinds.has(doc.kindName(id) ?? "");
  return new EntityIndex(
    () => doc.withDependents(takeChanged()),
    (id) => (isCounted(id) ? bucketsOf(doc, id).map(({ key }) => key) : []),
  );
}

/**
 * A limit whose count the operation would raise and leave too high.
 * @param {Operation} operation @param {Doc} doc @param {(id: Id) => string} authorOf
 * @returns {LimitData | undefined}
 */
export function exceededLimit({ subjects, delta }, doc, authorOf) {
  // A holder gives its members their column.
  const affected = [...doc.withDependents(subjects)].sort();
  const after = doc.part(affected);
  after.join(delta);
  after.join(doc.part(affected.flatMap((id) => after.read(id)?.claim ?? [])).toJSON());

  /** @type {Map<string, { limit: LimitData, key: string, author: string | null, more: number }>} */
  const growth = new Map();
  for (const id of affected) {
    for (const [board, change] of /** @type {const} */ ([
      [doc, -1],
      [after, 1],
    ])) {
      for (const { limit, key } of bucketsOf(board, id)) {
        const author = limit.per?.includes(PER_USER) ? authorOf(id) : null;
        const more = (growth.get(key + author)?.more ?? 0) + change;
        growth.set(key + author, { limit, key, author, more });
      }
    }
  }
  return [...growth.values()].find(({ limit, key, author, more }) => {
    if (more <= 0) return false;
    const counted = doc.follower(indexBuckets).get(key);
    if (counted.size + more <= limit.n) return false;
    return !author || [...counted].filter((id) => authorOf(id) === author).length + more > limit.n;
  })?.limit;
}
