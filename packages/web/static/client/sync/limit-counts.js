/** Counts the entities that a schema's limits are about, once for each version of the board. */

import { append } from "../values.js";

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
function countAll(doc) {
  /** @type {Record<"buckets" | "claims", Map<string, Id[]>>} */
  const { buckets, claims } = { buckets: new Map(), claims: new Map() };
  for (const [id, [kind]] of doc.entities) {
    if (!doc.schema.countedKinds.has(kind)) continue;
    const claim = doc.read(id)?.claim;
    if (claim) append(claims, claim, id);
    for (const { key } of bucketsOf(doc, id)) append(buckets, key, id);
  }
  return { buckets, claims };
}

/**
 * A limit whose count the operation would raise and leave too high.
 * @param {Operation} operation @param {Doc} doc @param {(id: Id) => string} authorOf
 * @returns {LimitData | undefined}
 */
export function exceededLimit({ subjects, delta }, doc, authorOf) {
  const { buckets, claims } = doc.derived(countAll);
  // A holder gives its members their column.
  const affected = [...new Set(subjects.flatMap((id) => [id, ...(claims.get(id) ?? [])]))].sort();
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
    const counted = (buckets.get(key) ?? []).filter((id) => !author || authorOf(id) === author);
    return more > 0 && counted.length + more > limit.n;
  })?.limit;
}
