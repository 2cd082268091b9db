/** Counts the entities that a schema's limits are about, once for each state of the board. */

import { read, whereabouts } from "./reader.js";
import { append } from "./values.js";

/** @import { Operation } from "./operation.js" */
/** @import { State } from "./state.js" */
/** @import { Id, LimitData } from "./types.js" */

const PER_USER = "user";

/**
 * The limits that count an entity. `key` names the limit, and the values that it counts apart.
 * @param {State} state @param {Id} id
 */
function bucketsOf(state, id) {
  const reading = state.isDeleted(id) ? null : read(state, id);
  if (!reading) return [];
  const { column } = whereabouts(state, reading);
  return state.schema.limits.flatMap((limit, at) => {
    if (limit.kind !== reading.kind.name || (limit.column && limit.column !== column)) return [];
    const values = (limit.per ?? []).map((name) => name !== PER_USER && reading.values[name]);
    return [{ limit, key: JSON.stringify([at, ...values]) }];
  });
}

/** @param {State} state */
function census(state) {
  /** @type {Record<"buckets" | "claims", Map<string, Id[]>>} */
  const { buckets, claims } = { buckets: new Map(), claims: new Map() };
  for (const [id, [kind]] of state.entities) {
    if (!state.schema.countedKinds.has(kind)) continue;
    const claim = read(state, id)?.claim;
    if (claim) append(claims, claim, id);
    for (const { key } of bucketsOf(state, id)) append(buckets, key, id);
  }
  return { buckets, claims };
}

/**
 * A limit whose count the operation would raise and leave too high.
 * @param {Operation} operation @param {State} state @param {(id: Id) => string} authorOf
 * @returns {LimitData | undefined}
 */
export function exceeded({ subjects, delta }, state, authorOf) {
  const { buckets, claims } = state.derived(census);
  // A holder gives its members their column.
  const affected = [...new Set(subjects.flatMap((id) => [id, ...(claims.get(id) ?? [])]))].sort();
  const after = state.part(affected);
  after.join(delta);
  after.join(state.part(affected.flatMap((id) => read(after, id)?.claim ?? [])).toJSON());

  /** @type {Map<string, { limit: LimitData, key: string, author: string | null, more: number }>} */
  const growth = new Map();
  for (const id of affected) {
    for (const [board, change] of /** @type {const} */ ([
      [state, -1],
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
