/**
 * The engine's operations. Each has a row in `coreOps`, which makes its params, and a performer.
 */

import { InvalidOperation, unknownTarget, wrongKind } from "../errors.js";
import { dotOf, isRecord } from "../values.js";
import { customNameFault } from "./checks.js";
import { checkWriteCount, fieldDelta, payloadsOf } from "./delta.js";
import { FIELD_OPS, typeWith } from "./fields/index.js";
import {
  checkCreation,
  checkValue,
  DELETED,
  fieldOf,
  including,
  needEntity,
  needField,
  refuseFor,
} from "./schema.js";

/** @import { Clock, Delta, Id, Params, Place, Value } from "../types.js" */
/** @import { Doc } from "./doc.js" */
/** @import { Change } from "./fields/contributions.js" */
/** @import { Field, Kind, Lookup } from "./schema.js" */

/**
 * @typedef {Lookup & Pick<Doc, "cell" | "votes" | "tombstones">} Target What a performer may read.
 * @typedef {(board: Target, params: Params, clock: Clock) => Delta} Performer
 */

/** Stands for the id of the entity that this same operation creates. */
export const NEW = "new";

export const coreOps = {
  /** @type {(kind: string, values: Readonly<Record<string, Value>>) => Params} */
  Create: (kind, values) => ({ op: "Create", kind, values }),
  /** @type {(id: Id, values: Readonly<Record<string, Value>>) => Params} */
  Write: (id, values) => ({ op: "Write", id, values }),
  /** @type {(id: Id, place: Place) => Params} */
  Move: (id, place) => ({ op: "Move", id, place }),
  /** @type {(id: Id, field: string, value: Value) => Params} */
  SetField: (id, field, value) => ({ op: "SetField", id, field, value }),
  /** @type {(id: Id) => Params} */
  Delete: (id) => ({ op: "Delete", id }),
  /** @type {(id: Id) => Params} */
  Restore: (id) => ({ op: "Restore", id }),
  /** @type {(target: Id) => Params} */
  Vote: (target) => ({ op: "Vote", target }),
  /** @type {(vote: Id) => Params} */
  Unvote: (vote) => ({ op: "Unvote", vote }),
  /** @type {(parts: readonly Params[]) => Params} */
  Together: (parts) => ({ op: "Together", parts }),
  /** @type {(id: Id, field: string, item: Value) => Params} */
  Add: (id, field, item) => ({ op: "Add", id, field, item }),
  /** @type {(id: Id, field: string, item: Value) => Params} */
  Remove: (id, field, item) => ({ op: "Remove", id, field, item }),
  /** @type {(id: Id, field: string, by?: number) => Params} */
  Increment: (id, field, by = 1) => ({ op: "Increment", id, field, by }),
  ...FIELD_OPS,
};

/** Those that no field type brings along. @type {Record<string, Performer>} */
const PERFORMERS = {
  Create: create,
  Write: write,
  Move: move,
  SetField: setField,
  Delete: (board, { id }, clock) => writeField(board, id, DELETED, true, clock),
  Restore: (board, { id }, clock) => writeField(board, id, DELETED, false, clock),
  Vote: vote,
  Unvote: unvote,
  Together: together,
  Add: change,
  Remove: change,
  Increment: change,
};

/** The delta of one of `ops`. It changes nothing. @type {Performer} */
export function deltaOf(board, params, clock) {
  const op = params?.op;
  const performer = Object.hasOwn(PERFORMERS, op)
    ? PERFORMERS[op]
    : board.schema.layer.performers.get(op);
  if (performer) return performer(board, params, clock);
  const type = typeWith(op);
  if (!type?.mutators) throw new InvalidOperation("params must be made by one of `ops`");
  const id = resolved(params.id, clock);
  const field = needField(board, id, params.field, type);
  return fieldDelta(
    id,
    field.key,
    type.mutators[op](board.cell(id, field.key), field, params, clock),
  );
}

/** @type {(id: any, clock: Clock) => any} */
const resolved = (id, clock) => (id === NEW ? dotOf(clock) : id);

/**
 * What is written for a program's value. An unknown field is refused later.
 * @param {Kind} kind @param {string} name @param {any} given @param {Clock} clock
 */
function stored(kind, name, given, clock, isNew = false) {
  const field = kind.fields.get(name);
  if (!field) return given;
  if (field.additive && !isNew) {
    const [where, ways] = [`${kind.name} ${name}`, field.additive.operations.join(" or ")];
    throw new InvalidOperation(`${where} cannot be written whole: change it with ${ways}`);
  }
  return field.retargeted(field.toStored(given), NEW, dotOf(clock));
}

/** @param {unknown} values */
function checkValues(values) {
  if (isRecord(values)) return values;
  throw new InvalidOperation("values must be an object that maps fields to values");
}

/** A new entity may refer to itself. @type {Performer} */
function create(board, { kind, values }, clock) {
  const withIt = including(board, { [dotOf(clock)]: [kind, clock.lamport] });
  return createEntity(withIt, kind, checkValues(values), clock);
}

/** @type {(board: Lookup, kind: string, values: Record<string, unknown>, clock: Clock) => Delta} */
export function createEntity(board, kind, given, clock) {
  const known = board.schema.needKind(kind);
  const values = Object.fromEntries(
    Object.entries(given).map(([name, value]) => [name, stored(known, name, value, clock, true)]),
  );
  const checked = checkCreation(board, kind, values);
  const id = dotOf(clock);
  const fields = Object.entries(values).map(([name, value]) => {
    const { key, type } = /** @type {Field} */ (checked.field(name));
    return [key, { [id]: type.write?.(undefined, value, clock) }];
  });
  return [{ [id]: [kind, clock.lamport] }, Object.fromEntries(fields), {}, {}];
}

/**
 * Write a field of an entity of one of these kinds, or of any kind that has the field.
 * @param {Target} board @param {Id} named @param {string} field @param {unknown} given
 * @param {Clock} clock @param {string[]} [kinds]
 * @returns {Delta}
 */
export function writeField(board, named, field, given, clock, kinds) {
  const id = resolved(named, clock);
  const kind = needEntity(board, id, kinds);
  const value = stored(kind, field, given, clock);
  const { key, type } = checkValue(board, kind, field, value);
  return fieldDelta(id, key, type.write?.(board.cell(id, key), value, clock));
}

/** @type {Performer} */
function move(board, { id, place }, clock) {
  const kind = needEntity(board, resolved(id, clock));
  if (!kind.place) throw wrongKind(`'${id}' is of kind ${kind.name}, which has no place`);
  return writeField(board, id, kind.place, place, clock);
}

/** @type {Performer} */
function setField(board, { id, field, value }, clock) {
  const fault = customNameFault(field);
  if (fault) throw new InvalidOperation(`field ${fault.text}`);
  return writeField(board, id, field, value, clock);
}

/** @type {Performer} */
function write(board, { id, values }, clock) {
  const fields = Object.entries(checkValues(values)).flatMap(([field, value]) =>
    Object.entries(writeField(board, id, field, value, clock)[1]),
  );
  if (!fields.length) throw new InvalidOperation("a Write needs at least one field");
  return [{}, Object.fromEntries(fields), {}, {}];
}

/** @type {Performer} */
function change(board, params, clock) {
  const { id, field, changes } = readChange(board, params, clock);
  return fieldDelta(id, field.key, writeContribution(board, id, field, changes, clock));
}

/**
 * The entity, the field and the checked change that the params ask for.
 * @param {Lookup} board @param {Params} params @param {Clock} clock
 * @returns {{ id: Id, field: Field, changes: Change[] }}
 */
function readChange(board, { op, id: named, field: name, item, by }, clock) {
  const id = resolved(named, clock);
  const kind = needEntity(board, id);
  const [field, where] = [fieldOf(board, kind, name), `${kind.name} ${name}`];
  const { additive, argument } = field;
  if (!(argument && additive?.operations.includes(op))) {
    const plain = field.merge === "characters" ? "Splice" : "Write";
    const taken = additive?.operations.join(" or ") ?? plain;
    throw new InvalidOperation(`${where} takes ${taken}, not ${op}`);
  }
  // A removal reads back so once its item has gone.
  if (op === "Remove" && item === null) return { id, field, changes: [[op, null]] };
  const given = argument.toStored(op === "Increment" ? by : item);
  const value = argument.retargeted(given, NEW, dotOf(clock));
  const fault = argument.check(value);
  refuseFor(fault, `${where}: what ${op} is given`);
  return { id, field, changes: [/** @type {Change} */ ([op, value])] };
}

/**
 * The write of the contribution that makes these changes.
 * @param {Target} board @param {Id} id @param {Field} field @param {Change[]} changes
 * @param {Clock} clock
 */
function writeContribution(board, id, field, changes, clock) {
  const [kind, cell] = [needEntity(board, id), board.cell(id, field.key)];
  const mayBeDraft = board.schema.privatePhase !== null;
  const value = field.additive?.contribution(field, cell, changes, mayBeDraft);
  checkValue(board, kind, field.name, value, id === dotOf(clock));
  refuseFor(field.additive?.checkRoom(field, cell, value), `${kind.name} ${field.name}`);
  return field.type.write?.(cell, value, clock);
}

/** @param {unknown} parts @returns {Generator<Params>} */
function* flattened(parts) {
  if (!Array.isArray(parts) || !parts.length) {
    throw new InvalidOperation("Together takes an array of one or more operations");
  }
  for (const part of parts) yield* part?.op === "Together" ? flattened(part.parts) : [part];
}

/**
 * Each part runs on the result of those before it, and the last write to a field wins. The changes
 * to one counter or set all count.
 * @type {Performer}
 */
function together(board, { parts }, clock) {
  /** @type {Delta[0]} */
  const made = {};
  /** @type {Map<string, Delta[1][string]>} */
  const fields = new Map();
  // All the writes share one dot, so each must supersede what was there before any of them.
  const { votes, tombstones } = board;
  const soFar = { ...including(board, made), votes, tombstones, cell: board.cell.bind(board) };
  /** By entity and field. @type {Map<string, ReturnType<typeof readChange>>} */
  const changed = new Map();
  for (const part of flattened(parts)) {
    if (PERFORMERS[part?.op] === change) {
      const found = readChange(soFar, part, clock);
      const cell = `${found.id} ${found.field.key}`;
      if (!changed.get(cell)?.changes.push(...found.changes)) changed.set(cell, found);
      continue;
    }
    const delta = deltaOf(soFar, part, clock);
    if (Object.keys({ ...delta[2], ...delta[3] }).length) {
      throw new InvalidOperation("a vote cannot be part of Together: it has an actor of its own");
    }
    if (typeWith(part.op)?.standalone) {
      throw new InvalidOperation(
        `a ${part.op.toLowerCase()} cannot be part of Together: it has an actor of its own`,
      );
    }
    if (made[dotOf(clock)] && delta[0][dotOf(clock)]) {
      throw new InvalidOperation("Together may create one entity at most");
    }
    Object.assign(made, delta[0]);
    for (const { key, id, payload } of payloadsOf(delta)) {
      fields.set(key, Object.assign(fields.get(key) ?? {}, { [id]: payload }));
    }
  }
  checkWriteCount([...changed.values()].flatMap(({ changes }) => changes).length);
  for (const { id, field, changes } of changed.values()) {
    const table = fields.get(field.key) ?? {};
    // The creation may have given it a value.
    const first = table[id] ? (field.additive?.changes(table[id][0][0][3]) ?? []) : [];
    table[id] = writeContribution(soFar, id, field, [...first, ...changes], clock);
    fields.set(field.key, table);
  }
  return [made, Object.fromEntries(fields), {}, {}];
}

/** @type {Performer} */
function vote(board, { target }, clock) {
  needEntity(board, target, board.schema.votable);
  return [{}, {}, { [dotOf(clock)]: target }, {}];
}

/** @type {Performer} */
function unvote(board, { vote }, clock) {
  if (!board.votes.has(vote) && !board.tombstones.has(vote)) throw unknownTarget("vote", vote);
  return [{}, {}, {}, { [vote]: [dotOf(clock)] }];
}
