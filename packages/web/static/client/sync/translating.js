/**
 * Gives a client's unanswered operations the names of the board's type as it is now.
 *
 * The server takes only operations in today's names. An operation keeps its dot, so it still applies
 * once. What the new type has no place for is *left over*, and goes back to the user as a rejection.
 */

import { payloadsOf } from "../crdt/delta.js";
import { Operation } from "../crdt/operation.js";
import { Translation, versionOf } from "../crdt/translation.js";
import { splitDot } from "../values.js";
import { fieldsThatDecide } from "./exposure.js";

/** @import { Doc } from "../crdt/doc.js" */
/** @import { Schema } from "../crdt/schema.js" */
/** @import { Delta, Id, Refusal, Step } from "../types.js" */
/** @import { OperationRow } from "./outbox.js" */

/**
 * @typedef {ReturnType<typeof payloadsOf>[number]} Cell
 * @typedef {object} Translated
 * @property {Delta | null} kept Null if nothing is kept.
 * @property {Delta | null} bare `kept` without the old defaults that a creation has been given, if
 *   it can do without any. It cannot do without one that decides who reads the entity.
 * @property {Delta | null} leftOver It has the old names and values.
 */

/** @type {Refusal} */
export const DROPPED = {
  reason: "dropped",
  message: "the board's type has changed, and has no place for this any more",
};

/**
 * What becomes of each row of another version than today's.
 * @param {OperationRow[]} rows @param {Step[]} known @param {Step[]} today @param {Doc} now
 * @param {Doc} old the last copy, which tells the kinds of the entities that have gone since
 */
export function translatedRows(rows, known, today, now, old) {
  /** @type {Map<OperationRow, Translated>} */
  const results = new Map();
  const [made, gone, unsent] = [new Map(), new Map(), new Set()];
  for (const row of rows) {
    const { dot, delta, made: kind } = row.operation;
    if (row.version === versionOf(today)) {
      made.set(dot, kind);
      continue;
    }
    const translation = Translation.between(row.version, known, today);
    const kindOf = (/** @type {Id} */ id) => {
      const name = now.kindName(id) ?? made.get(id);
      return name && translation
        ? translation.formerKind(name)
        : (gone.get(id) ?? old.kindName(id));
    };
    const result = translation
      ? translated(delta, translation, now.schema, kindOf, unsent, row.isDraft)
      : { kept: null, bare: null, leftOver: delta };
    gone.set(dot, kind);
    made.set(dot, result.kept?.[0][dot]?.[0]);
    if (!result.kept) unsent.add(dot);
    results.set(row, result);
  }
  return results;
}

/**
 * @param {Delta} delta @param {Translation} translation @param {Schema} schema
 * @param {(id: Id) => string | undefined} kindOf
 * @param {Set<Id>} unsent The server will never get these dots, so no write may replace them.
 * @param {boolean} [isDraft] A draft keeps a rewording that no longer fits. The server refuses
 *   that, and so knows not to show the wording before it.
 * @returns {Translated}
 */
export function translated(delta, translation, schema, kindOf, unsent, isDraft = false) {
  const state = translation.state(delta, kindOf);
  const nameOf = (/** @type {{ id: Id, field: string }} */ { id, field }) => `${id} ${field}`;
  const cells = new Map(payloadsOf(state).map((cell) => [nameOf(cell), cell]));
  /** @type {(kind: string, cell: Cell | undefined) => boolean} */
  const fits = (kind, cell) => {
    const field = cell && schema.kinds.get(kind)?.field(cell.field);
    if (!field || cell.lattice.standalone) return Boolean(field);
    const value = cell.payload[0][0][3];
    const rewords = !delta[0][cell.id] && field.shape.type === "text" && typeof value === "string";
    return (isDraft && rewords) || !field.check(value);
  };

  /** @type {[Cell[], Cell[]]} */
  const [given, leftOver] = [[], []];
  for (const old of payloadsOf(delta)) {
    const kind = delta[0][old.id]?.[0] ?? kindOf(old.id);
    const names = kind ? translation.field(kind, old.field) : { kind: "", field: old.field };
    const cell = names ? cells.get(nameOf({ id: old.id, field: names.field })) : undefined;
    if (names && cell && (!kind || fits(names.kind, cell))) given.push(cell);
    else leftOver.push(old);
  }
  const isKnown = (/** @type {[Id, Delta[0][Id]]} */ [, [kind]]) => schema.kinds.has(kind);
  const born = Object.fromEntries(Object.entries(state[0]).filter(isKnown));
  const unborn = Object.fromEntries(Object.entries(delta[0]).filter(([id]) => !born[id]));
  const defaults = [...cells.values()].filter(
    (cell) => born[cell.id] && fits(born[cell.id][0], cell) && !given.includes(cell),
  );
  const deciding = defaults.length ? fieldsThatDecide(schema) : new Set();
  const needed = defaults.filter(({ id, field }) => deciding.has(`${born[id][0]} ${field}`));
  const kept = (/** @type {Cell[]} */ some) => partOf([born, {}, delta[2], delta[3]], some, unsent);
  return {
    kept: kept([...given, ...defaults]),
    bare: defaults.length > needed.length ? kept([...given, ...needed]) : null,
    leftOver: partOf([unborn, {}, {}, {}], leftOver, new Set()),
  };
}

/** @type {(delta: Delta, cells: Cell[], unsent: Set<Id>) => Delta | null} */
function partOf([entities, , votes, tombstones], cells, unsent) {
  const fields = new Map();
  for (const { id, key, lattice, payload } of cells) {
    const isSent = (/** @type {unknown[]} */ dot) => !unsent.has(dot.join(":"));
    const held = lattice.standalone ? payload : [payload[0], payload[1].filter(isSent)];
    fields.set(key, Object.assign(fields.get(key) ?? {}, { [id]: held }));
  }
  /** @type {Delta} */
  const part = [entities, Object.fromEntries(fields), votes, tombstones];
  return part.some((table) => Object.keys(table).length) ? part : null;
}

/**
 * What is left over of an operation, as one of its own. Every tab gives it the same dot.
 * @param {Id} whole the operation's dot @param {Delta} leftOver @param {string} version
 */
export function leftOverOperation(whole, leftOver, version) {
  const [writer, counter] = splitDot(whole);
  const actor = `${version}_${writer}`.slice(0, 32);
  const [dot, birth] = [`${actor}:${counter}`, leftOver[0][whole]];
  const cells = payloadsOf(leftOver).map((cell) => {
    const [[[lamport, , , value]]] = cell.payload;
    const payload = [[[lamport, actor, counter, value]], []];
    return { ...cell, id: birth && cell.id === whole ? dot : cell.id, payload };
  });
  const delta = partOf([birth ? { [dot]: birth } : {}, {}, {}, {}], cells, new Set());
  return new Operation(/** @type {Delta} */ (delta));
}
