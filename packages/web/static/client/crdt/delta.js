/** Deltas as they are on the wire: whether some data is a delta, and what a delta holds. */

import { InvalidOperation, oversized } from "../errors.js";
import { LIMITS } from "../limits.js";
import { byteLength, formatNumber, isRecord } from "../values.js";
import { customNameFault, isCount, isId, isList, isName, isPair } from "./checks.js";
import { latticeOf } from "./fields/index.js";

/** @import { Delta, Id } from "../types.js" */

/** @type {(table: any, holds: (value: any) => boolean) => boolean} */
const isTable = (table, holds) =>
  isRecord(table) && Object.entries(table).every(([key, value]) => isId(key) && holds(value));

/** @param {[key: string, table: unknown]} field */
function isField([key, table]) {
  const { prefix, isPayload } = latticeOf(key);
  return (isName(key.slice(prefix.length)) || !customNameFault(key)) && isTable(table, isPayload);
}

/** @type {Record<string, (table: any) => boolean>} */
const TABLES = {
  entities: (table) => isTable(table, (is) => isPair(is) && isName(is[0]) && isCount(is[1])),
  fields: (table) => isRecord(table) && Object.entries(table).every(isField),
  votes: (table) => isTable(table, isId),
  tombstones: (table) => isTable(table, (unvotes) => isList(unvotes, isId)),
};

/**
 * Check the structure of what an application gives. That needs no board and no schema.
 * @param {unknown} delta
 * @returns {Delta}
 */
export function checkDelta(delta) {
  if (!Array.isArray(delta) || delta.length !== 4) {
    throw new InvalidOperation("a delta must be [entities, fields, votes, tombstones]");
  }
  for (const [at, [name, isSound]] of Object.entries(TABLES).entries()) {
    if (!isSound(delta[at])) throw new InvalidOperation(`the delta's ${name} are malformed`);
  }
  return /** @type {Delta} */ (delta);
}

/** The entities that a delta creates or writes to. @type {(delta: Delta) => Set<Id>} */
export const subjectsOf = ([entities, fields]) =>
  new Set([entities, ...Object.values(fields)].flatMap(Object.keys));

/** What a delta holds for each field of each entity. @param {Delta} delta */
export function payloadsOf([, fields]) {
  const found = [];
  for (const [key, table] of Object.entries(fields)) {
    const lattice = latticeOf(key);
    const field = key.slice(lattice.prefix.length);
    for (const [id, payload] of Object.entries(table))
      found.push({ id, field, key, lattice, payload });
  }
  return found;
}

/** @type {(id: Id, key: string, payload: unknown) => Delta} */
export const fieldDelta = (id, key, payload) => [{}, { [key]: { [id]: payload } }, {}, {}];

/** The dots that a delta shows to be used. @param {Delta} delta */
export function dotsIn(delta) {
  const [entities, , votes, tombstones] = delta;
  const dots = [...Object.keys(entities), ...Object.keys(votes)];
  for (const [vote, unvotes] of Object.entries(tombstones)) dots.push(vote, ...unvotes);
  for (const { lattice, payload } of payloadsOf(delta)) {
    for (const dot of lattice.dots(payload)) dots.push(dot);
  }
  return dots;
}

/** @param {number} writes */
export function checkWriteCount(writes) {
  if (writes <= LIMITS.MAX_WRITES) return;
  const most = LIMITS.MAX_WRITES;
  throw oversized(`an operation may hold ${most} writes at most, not ${formatNumber(writes)}`);
}

/** The delta, unless it is too large to be sent as one operation. @param {Delta} delta */
export function checkLimits(delta) {
  const { MAX_DELTA_BYTES } = LIMITS;
  checkWriteCount(payloadsOf(delta).length);
  const text = JSON.stringify(delta);
  if (text.length * 3 <= MAX_DELTA_BYTES) return delta; // a unit is three bytes at most
  const bytes = byteLength(text);
  if (bytes <= MAX_DELTA_BYTES) return delta;
  const most = formatNumber(MAX_DELTA_BYTES);
  throw oversized(`an operation may be ${most} bytes at most, not ${formatNumber(bytes)}`);
}
