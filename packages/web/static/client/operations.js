/** The operations. Each is a row in `ops`, which makes its params, and one in `OPERATIONS`. */

import { registersOf, textDelta, textsOf } from "./deltas.js";
import { InvalidOperation } from "./errors.js";
import { coalesced, lengthOf, rangeOf } from "./fugue/value.js";
import { overwrite } from "./register.js";
import { DELETED } from "./schema.js";
import { customNameFault, SHAPES } from "./shapes.js";
import {
  checkCreation,
  checkPosition,
  checkValue,
  including,
  need,
  oversized,
  textField,
  unknownTarget,
  wrongKind,
} from "./validity.js";
import { dotOf, isRecord, spelled } from "./values.js";

/** @import { State } from "./state.js" */
/** @import { Clock, Delta, Id, Params, Place, Run, Value } from "./types.js" */
/** @import { Lookup } from "./validity.js" */
/**
 * @typedef {Lookup & Pick<State, "live" | "text" | "votes" | "tombstones">} Board
 * @typedef {(board: Board, params: Params, clock: Clock) => Delta} Performer
 */

/** Makes the params that `board.do` and `board.can` take. Names and order are Python's. */
export const ops = {
  /** @type {(text: string, place: Place, color?: string) => Params} */
  CreateSticker: (text, place, color = "yellow") => ({ op: "CreateSticker", text, place, color }),
  /** @type {(title: string, place: Place) => Params} */
  CreateGroup: (title, place) => ({ op: "CreateGroup", title, place }),
  /** @type {(text: string, assignee?: string | null) => Params} */
  CreateAction: (text, assignee = null) => ({ op: "CreateAction", text, assignee }),
  /** @type {(id: Id, text: string) => Params} */
  EditText: (id, text) => ({ op: "EditText", id, text }),
  /** @type {(id: Id, title: string) => Params} */
  RenameGroup: (id, title) => ({ op: "RenameGroup", id, title }),
  /** @type {(id: Id, color: string) => Params} */
  SetColor: (id, color) => ({ op: "SetColor", id, color }),
  /** @type {(id: Id, place: Place) => Params} */
  Move: (id, place) => ({ op: "Move", id, place }),
  /** @type {(id: Id, group: Id | null) => Params} */
  SetGroup: (id, group) => ({ op: "SetGroup", id, group }),
  /** @type {(id: Id) => Params} */
  Delete: (id) => ({ op: "Delete", id }),
  /** @type {(id: Id) => Params} */
  Restore: (id) => ({ op: "Restore", id }),
  /** @type {(id: Id, assignee: string | null) => Params} */
  Assign: (id, assignee) => ({ op: "Assign", id, assignee }),
  /** @type {(id: Id, done: boolean) => Params} */
  SetDone: (id, done) => ({ op: "SetDone", id, done }),
  /** @type {(target: Id) => Params} */
  Vote: (target) => ({ op: "Vote", target }),
  /** @type {(vote: Id) => Params} */
  Unvote: (vote) => ({ op: "Unvote", vote }),
  /** @type {(id: Id, field: string, value: Value) => Params} */
  SetField: (id, field, value) => ({ op: "SetField", id, field, value }),
  /** @type {(kind: string, values: Readonly<Record<string, Value>>) => Params} */
  Create: (kind, values) => ({ op: "Create", kind, values }),
  /** @type {(id: Id, values: Readonly<Record<string, Value>>) => Params} */
  Write: (id, values) => ({ op: "Write", id, values }),
  /** @type {(parts: readonly Params[]) => Params} */
  Together: (parts) => ({ op: "Together", parts }),
  /**
   * Positions count code points. A rejection's `start` is null: the text has moved on since.
   * @type {(id: Id, field: string, start: number | null, remove?: number, insert?: string) => Params}
   */
  Splice: (id, field, start, remove = 0, insert = "") => ({
    op: "Splice",
    id,
    field,
    start,
    remove,
    insert,
  }),
  /** Stands for the id of the entity that this same operation creates. */
  NEW: "new",
};

/** Each of its params is a field of the new entity. @type {(kind: string) => Performer} */
const creates =
  (kind) =>
  (board, { op, ...values }, clock) =>
    make(board, kind, values, clock);

/**
 * The value is the param of the field's name.
 * @type {(field: string, ...kinds: string[]) => Performer}
 */
const writes =
  (field, ...kinds) =>
  (board, params, clock) =>
    put(board, params.id, field, params[field], clock, kinds);

/** @type {Record<Exclude<keyof typeof ops, "NEW">, Performer>} */
export const OPERATIONS = {
  CreateSticker: creates("sticker"),
  CreateGroup: creates("group"),
  CreateAction: creates("action"),
  EditText: writes("text", "sticker", "action"),
  RenameGroup: writes("title", "group"),
  SetColor: writes("color", "sticker"),
  Move: move,
  SetGroup: writes("group", "sticker"),
  Delete: (board, { id }, clock) => put(board, id, DELETED, true, clock),
  Restore: (board, { id }, clock) => put(board, id, DELETED, false, clock),
  Assign: writes("assignee", "action"),
  SetDone: writes("done", "action"),
  Vote: vote,
  Unvote: unvote,
  SetField: setField,
  Create: create,
  Write: write,
  Together: together,
  Splice: splice,
};

const PERFORMERS = new Map(Object.entries(OPERATIONS));

/** The delta of one of `ops`. It changes nothing. @type {Performer} */
export function deltaOf(board, params, clock) {
  const performer = PERFORMERS.get(params?.op);
  if (!performer) throw new InvalidOperation("params must be made by one of `ops`");
  return performer(board, params, clock);
}

/** @type {(id: any, clock: Clock) => any} */
const resolved = (id, clock) => (id === ops.NEW ? dotOf(clock) : id);

/** @param {unknown} values */
function checkValues(values) {
  if (isRecord(values)) return values;
  throw new InvalidOperation("values must be an object that maps fields to values");
}

/** A new entity may refer to itself. @type {Performer} */
function create(board, { kind, values }, clock) {
  const references = board.schema.kinds.get(kind)?.references ?? [];
  const own = Object.entries(checkValues(values)).map(([name, value]) => {
    return [name, references.includes(name) ? resolved(value, clock) : value];
  });
  const withIt = including(board, { [dotOf(clock)]: [kind, clock.lamport] });
  const toItself = references.some((name) => values[name] === ops.NEW);
  return make(toItself ? withIt : board, kind, Object.fromEntries(own), clock);
}

/** @type {(board: Lookup, kind: string, values: Record<string, unknown>, clock: Clock) => Delta} */
function make(board, kind, values, clock) {
  checkCreation(board, kind, values);
  const id = dotOf(clock);
  const fields = Object.entries(values).map(([name, value]) => [
    name,
    { [id]: overwrite([], value, clock) },
  ]);
  return [{ [id]: [kind, clock.lamport] }, Object.fromEntries(fields), {}, {}];
}

/**
 * Write a field of an entity of one of these kinds, or of any kind that has the field.
 * @param {Board} board @param {Id} named @param {string} field @param {unknown} given
 * @param {Clock} clock @param {string[]} [kinds]
 * @returns {Delta}
 */
function put(board, named, field, given, clock, kinds) {
  const id = resolved(named, clock);
  const kind = need(board, id, kinds);
  const value = kind.references.includes(field) ? resolved(given, clock) : given;
  checkValue(board, kind, field, value);
  return [{}, { [field]: { [id]: overwrite(board.live(id, field), value, clock) } }, {}, {}];
}

/** @type {Performer} */
function move(board, { id, place }, clock) {
  const kind = need(board, resolved(id, clock));
  if (!kind.place) throw wrongKind(`'${id}' is of kind ${kind.name}, which has no place`);
  return put(board, id, kind.place, place, clock);
}

/** @type {Performer} */
function setField(board, { id, field, value }, clock) {
  const fault = customNameFault(field);
  if (fault) throw new InvalidOperation(`field ${fault.text}`);
  return put(board, id, field, value, clock);
}

/** @type {Performer} */
function write(board, { id, values }, clock) {
  const fields = Object.entries(checkValues(values)).flatMap(([field, value]) =>
    Object.entries(put(board, id, field, value, clock)[1]),
  );
  if (!fields.length) throw new InvalidOperation("a Write needs at least one field");
  return [{}, Object.fromEntries(fields), {}, {}];
}

/**
 * Each part runs on the result of those before it, and the last write to a field wins.
 * @type {Performer}
 */
function together(board, { parts }, clock) {
  if (!Array.isArray(parts) || !parts.length) {
    throw new InvalidOperation("Together takes an array of one or more operations");
  }
  /** @type {Delta[0]} */
  const made = {};
  /** @type {Map<string, Delta[1][string]>} */
  const fields = new Map();
  // All the writes share one dot, so each must supersede what was there before any of them.
  const { votes, tombstones } = board;
  const [live, text] = [board.live.bind(board), board.text.bind(board)];
  const soFar = { ...including(board, made), votes, tombstones, live, text };
  for (const part of parts) {
    const delta = deltaOf(soFar, part, clock);
    if (Object.keys({ ...delta[2], ...delta[3] }).length) {
      throw new InvalidOperation("a vote cannot be part of Together: it has an actor of its own");
    }
    if (textsOf(delta).length) {
      throw new InvalidOperation("a splice cannot be part of Together: it has an actor of its own");
    }
    if (made[dotOf(clock)] && delta[0][dotOf(clock)]) {
      throw new InvalidOperation("Together may create one entity at most");
    }
    Object.assign(made, delta[0]);
    for (const { field, id, register } of registersOf(delta)) {
      fields.set(field, Object.assign(fields.get(field) ?? {}, { [id]: register }));
    }
  }
  return [made, Object.fromEntries(fields), {}, {}];
}

/** The new characters take one counter each, from the clock's on. @type {Performer} */
function splice(board, { id, field, start, remove, insert }, { actor, counter }) {
  const maxLen = textField(board, id, field);
  const { tree } = board.text(id, field);
  checkPosition("start", start, tree.size);
  checkPosition("remove", remove, tree.size - start);
  const fault = SHAPES.text({ max_len: Infinity }, insert);
  if (fault) throw new InvalidOperation(`what is inserted in ${field} ${fault.text}`);
  const length = lengthOf(insert);
  // Concurrent splices can leave a text too long. One that does not lengthen it still passes.
  if (length > remove && tree.size - remove + length > maxLen) {
    const [most, found] = [maxLen, tree.size - remove + length].map(spelled);
    throw oversized(`${field} must be at most ${most} characters, not ${found}`);
  }
  if (!Number.isSafeInteger(counter + (length - 1))) {
    throw new InvalidOperation(`actor '${actor}' has too few counters left: take another`);
  }
  const removed = coalesced(tree.stretches(start, remove).map(rangeOf));
  if (!insert) return textDelta(id, field, [[], removed, [[actor, counter]]]);
  /** @type {Run} */
  const run = [actor, counter, length, tree.hookAt(start), insert];
  return textDelta(id, field, [[run], removed, []]);
}

/** @type {Performer} */
function vote(board, { target }, clock) {
  need(board, target, board.schema.votable);
  return [{}, {}, { [dotOf(clock)]: target }, {}];
}

/** @type {Performer} */
function unvote(board, { vote }, clock) {
  if (!board.votes.has(vote) && !board.tombstones.has(vote)) throw unknownTarget("vote", vote);
  return [{}, {}, {}, { [vote]: [dotOf(clock)] }];
}
