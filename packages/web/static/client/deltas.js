/** Deltas as they are on the wire: whether data is one, and what one is about. */

import { InvalidOperation } from "./errors.js";
import { actorFault, customNameFault, isId, isPair, SHAPES } from "./shapes.js";
import { isRecord } from "./values.js";

/** @import { Delta, Id } from "./types.js" */

const ANY_VALUE = { max_len: 100_000 };

/** @type {(value: any) => boolean} */
const isCount = (value) => Number.isSafeInteger(value) && value > 0;

/** @type {(value: any) => boolean} */
const isName = (value) => typeof value === "string" && /^[A-Za-z][\w-]{0,31}$/.test(value);

/** @type {(list: any, holds: (item: any) => boolean) => boolean} */
const isList = (list, holds) => Array.isArray(list) && [...list].every(holds);

/** @param {any} table @param {(value: any) => boolean} holds @param {typeof isName} isKey */
const isTable = (table, holds, isKey = isId) =>
  isRecord(table) && Object.entries(table).every(([key, value]) => isKey(key) && holds(value));

/** @type {(pair: any) => boolean} */
const isDot = (pair) => isPair(pair) && !actorFault(pair[0]) && isCount(pair[1]);

/** @type {(entry: any) => boolean} */
const isEntry = (entry) =>
  Array.isArray(entry) &&
  entry.length === 4 &&
  isCount(entry[0]) &&
  isDot(entry.slice(1, 3)) &&
  !SHAPES.plain(ANY_VALUE, entry[3]);

/** @type {(held: any) => boolean} */
const isRegister = (held) => isPair(held) && isList(held[0], isEntry) && isList(held[1], isDot);

/** @type {Record<string, (table: any) => boolean>} */
const TABLES = {
  entities: (table) => isTable(table, (is) => isPair(is) && isName(is[0]) && isCount(is[1])),
  fields: (table) =>
    isTable(
      table,
      (registers) => isTable(registers, isRegister),
      (name) => isName(name) || !customNameFault(name),
    ),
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

/** Each register of a delta, with its field and its entity. @param {Delta} delta */
export const registersOf = ([, fields]) =>
  Object.entries(fields).flatMap(([field, registers]) =>
    Object.entries(registers).map(([id, register]) => ({ field, id, register })),
  );
