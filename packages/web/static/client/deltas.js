/**
 * Deltas as they are on the wire: whether some data is a delta, and which entities a delta is
 * about.
 */

import { InvalidOperation } from "./errors.js";
import { isText, START, TEXT_PREFIX } from "./fugue/value.js";
import { actorFault, customNameFault, isId, isPair, SHAPES } from "./shapes.js";
import { isRecord, mend, same } from "./values.js";

/** @import { Characters, Delta, Id, Register } from "./types.js" */

const ANY_VALUE = { max_len: 100_000 };

/** @type {(value: any) => boolean} */
const isCount = (value) => Number.isSafeInteger(value) && value > 0;

/** @type {(value: any) => boolean} */
export const isName = (value) => typeof value === "string" && /^[A-Za-z][\w-]{0,31}$/.test(value);

/** @type {(list: any, holds: (item: any) => boolean) => boolean} */
const isList = (list, holds) => Array.isArray(list) && [...list].every(holds);

/** @type {(table: any, holds: (value: any) => boolean) => boolean} */
const isTable = (table, holds) =>
  isRecord(table) && Object.entries(table).every(([key, value]) => isId(key) && holds(value));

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

/** @type {(list: any, length: number) => boolean} */
const startsWithDot = (list, length) =>
  Array.isArray(list) && list.length === length && isDot(list.slice(0, 2));

/** @type {(range: any, length?: number) => boolean} */
const isRange = (range, length = 3) =>
  startsWithDot(range, length) && isCount(range[2]) && isCount(range[1] + (range[2] - 1));

/** @type {(run: any) => boolean} */
const isRun = (run) =>
  isRange(run, 5) &&
  (startsWithDot(run[3], 3) ? [0, 1].includes(run[3][2]) : same(run[3], START)) &&
  typeof run[4] === "string" &&
  mend(run[4]) === run[4];

/** @type {(held: any) => boolean} */
const isCharacters = (held) =>
  Array.isArray(held) &&
  held.length === 3 &&
  [isRun, isRange, isDot].every((holds, at) => isList(held[at], (item) => holds(item)));

/** @type {(field: [name: string, table: unknown]) => boolean} */
const isField = ([name, table]) =>
  isText(name)
    ? isName(name.slice(1)) && isTable(table, isCharacters)
    : (isName(name) || !customNameFault(name)) && isTable(table, isRegister);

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

/** Each register of a delta, with its field and its entity. @param {Delta} delta */
export const registersOf = ([, fields]) =>
  Object.entries(fields).flatMap(([field, registers]) =>
    Object.entries(isText(field) ? {} : registers).map(([id, register]) => {
      return { field, id, register: /** @type {Register} */ (register) };
    }),
  );

/**
 * Each text of a delta that merges by characters, with its field and its entity.
 * @param {Delta} delta
 */
export const textsOf = ([, fields]) =>
  Object.entries(fields).flatMap(([key, texts]) =>
    Object.entries(isText(key) ? texts : {}).map(([id, text]) => {
      return { field: key.slice(1), id, text: /** @type {Characters} */ (text) };
    }),
  );

/** @type {(id: Id, field: string, text: Characters) => Delta} */
export const textDelta = (id, field, text) => [
  {},
  { [TEXT_PREFIX + field]: { [id]: text } },
  {},
  {},
];
