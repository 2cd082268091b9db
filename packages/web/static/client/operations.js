/** The operations. One that writes a field of the table is a row in `ops` and in `OPERATIONS`. */

import { InvalidOperation } from "./errors.js";
import { overwrite } from "./register.js";
import { CUSTOM, CUSTOM_NAME, FIELDS } from "./rules.js";
import { check, dotOf } from "./values.js";

/** @import { State } from "./state.js" */
/** @import { Clock, Delta, Entry, Id, Kind, Params, Place, Value } from "./types.js" */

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
};

/**
 * @typedef {object} Row
 * @property {Kind} [creates] Each of its params is a field of the new entity.
 * @property {string} [writes] A field, whose value is the param of that name,
 * @property {boolean} [value] or else this.
 * @property {Kind} [names] The value, unless null, is the id of an entity of this kind.
 * @property {(state: State, params: Params, clock: Clock) => Delta} [perform]
 */

/** @type {Record<keyof typeof ops, Row>} */
export const OPERATIONS = {
  CreateSticker: { creates: "sticker" },
  CreateGroup: { creates: "group" },
  CreateAction: { creates: "action" },
  EditText: { writes: "text" },
  RenameGroup: { writes: "title" },
  SetColor: { writes: "color" },
  Move: { writes: "place" },
  SetGroup: { writes: "group", names: "group" },
  Delete: { writes: "deleted", value: true },
  Restore: { writes: "deleted", value: false },
  Assign: { writes: "assignee" },
  SetDone: { writes: "done" },
  Vote: { perform: vote },
  Unvote: { perform: unvote },
  SetField: { perform: setField },
};

const ROWS = new Map(Object.entries(OPERATIONS));

/** @type {(name: string) => typeof CUSTOM} */
export const fieldOf = (name) => FIELDS.get(name) ?? CUSTOM;

/**
 * An operation's delta. It changes nothing.
 * @param {State} state @param {Params} params @param {Clock} clock
 * @param {readonly Value[]} [replacing] the only values that a write supersedes
 * @returns {Delta}
 */
export function perform(state, params, clock, replacing) {
  const row = ROWS.get(params?.op);
  if (
    replacing != null &&
    !(Array.isArray(replacing) && replacing.every((v) => typeof v === "string"))
  ) {
    throw new InvalidOperation("replacing must be an array of texts, such as a sticker's variants");
  }
  if (row?.perform) return row.perform(state, params, clock);
  if (row?.creates) return create(row.creates, params, clock);
  if (!row?.writes) throw new InvalidOperation("params must be made by one of `ops`");
  const value = row.value ?? params[row.writes];
  if (row.names && value !== null) need(state, value, [row.names]);
  return write(state, params.id, row.writes, value, clock, replacing);
}

/**
 * The operation that gives a field this value.
 * @param {Id} id @param {string} field @param {Value} value
 * @returns {Params}
 */
export function writing(id, field, value) {
  for (const [op, row] of ROWS) {
    if (row.writes !== field) continue;
    if (row.value === undefined) return { op, id, [field]: value };
    if (row.value === value) return { op, id };
  }
  return ops.SetField(id, field, value);
}

/** @param {State} state @param {Id} id @param {readonly string[]} kinds */
function need(state, id, kinds) {
  const kind = state.entities.get(id)?.[0];
  if (kind && kinds.includes(kind)) return;
  const wanted = kinds.join(" or ");
  throw new InvalidOperation(
    kind ? `'${id}' is of kind ${kind}, not ${wanted}` : `this board has no ${wanted} '${id}'`,
  );
}

/** @type {(kind: Kind, params: Params, clock: Clock) => Delta} */
function create(kind, { op, ...values }, clock) {
  const id = dotOf(clock);
  const fields = Object.entries(values).map(([name, value]) => {
    check(name, fieldOf(name).shape, value);
    return [name, { [id]: overwrite([], value, clock) }];
  });
  return [{ [id]: [kind, clock.lamport] }, Object.fromEntries(fields), {}, {}];
}

/**
 * @param {State} state @param {Id} id @param {string} name @param {unknown} value
 * @param {Clock} clock @param {readonly Value[]} [replacing]
 * @returns {Delta}
 */
function write(state, id, name, value, clock, replacing) {
  const { kinds, shape, policy } = fieldOf(name);
  need(state, id, kinds);
  check(name, shape, value);
  const live = state.live(id, name);
  const seen = replacing && policy === "all variants" ? openedOn(live, replacing) : live;
  return [{}, { [name]: { [id]: overwrite(seen, value, clock) } }, {}, {}];
}

/**
 * The entries that an editor was opened on.
 * @param {Entry[]} live @param {readonly Value[]} variants
 */
function openedOn(live, variants) {
  // If a variant is gone, somebody may have settled the conflict by keeping another one. Their
  // choice reads like a text that the editor saw, but it is news all the same.
  const someGone = variants.some((text) => !live.some((entry) => entry[3] === text));
  return someGone ? [] : live.filter((entry) => variants.includes(entry[3]));
}

/** @type {NonNullable<Row["perform"]>} */
function setField(state, { id, field, value }, clock) {
  check("field", CUSTOM_NAME, field);
  return write(state, id, field, value, clock);
}

/** @type {NonNullable<Row["perform"]>} */
function vote(state, { target }, clock) {
  need(state, target, ["sticker", "group"]);
  return [{}, {}, { [dotOf(clock)]: target }, {}];
}

/** @type {NonNullable<Row["perform"]>} */
function unvote(state, { vote }, clock) {
  if (!state.votes.has(vote) && !state.tombstones.has(vote)) {
    throw new InvalidOperation(`this board has no vote '${vote}'`);
  }
  return [{}, {}, {}, { [vote]: [dotOf(clock)] }];
}
