/**
 * A delta read back as one operation: a vote, an unvote, a standalone write such as a splice, or
 * some writes and at most one creation, all under one dot and one stamp.
 *
 * An operation's parts are what the rules see, and what a rejection gives back. There is one part
 * for a creation and one for each other write, with the most specific params for it.
 */

import { InvalidOperation } from "../errors.js";
import { compare } from "../values.js";
import { payloadsOf, subjectsOf } from "./delta.js";
import { coreOps, NEW } from "./ops.js";
import {
  CUSTOM_PREFIX,
  checkCreation,
  checkValue,
  DELETED,
  Field,
  including,
  needEntity,
} from "./schema.js";

/** @import { Delta, Id, Params, Verb } from "../types.js" */
/** @import { Doc } from "./doc.js" */
/** @import { Lattice, Stamped, Standalone } from "./fields/index.js" */
/** @import { Kind, Lookup, Schema } from "./schema.js" */

/**
 * @typedef {{ id: Id, field: string, key: string, lattice: Lattice, payload: any } & Stamped} Write
 * @typedef {{ verb: Verb, subject: Id, field: string | null, params: Params }} Part
 */

/** @param {unknown} holds @returns {asserts holds} */
function insist(holds) {
  if (!holds) throw new InvalidOperation("the delta is not that of one operation");
}

export class Operation {
  /** @type {Id} */
  dot;
  /** It is 1 for a vote, an unvote or a standalone write, which have no stamp. */
  lamport = 1;
  /** By entity, and then by field. @type {Write[]} */
  writes = [];
  /** The kind of the entity that it creates, whose id is `dot`. @type {string | undefined} */
  made;
  /** @type {Id | undefined} */
  voteFor;
  /** @type {Id | undefined} */
  unvote;
  /** Set if its one write is of a standalone type. @type {Standalone | undefined} */
  standalone;

  /** @param {Delta} delta */
  constructor(delta) {
    const [creations, fields, votes, tombstones] = delta.map((table) => Object.entries(table));
    this.delta = delta;
    /** The entities that it creates or writes to. */
    this.subjects = [...subjectsOf(delta)];
    if (votes.length || tombstones.length) {
      insist(!this.subjects.length && votes.length + tombstones.length === 1);
      insist(votes.length || tombstones[0][1].length === 1);
      if (votes.length) [[this.dot, this.voteFor]] = votes;
      else [[this.unvote, [this.dot]]] = tombstones;
      return;
    }
    for (const held of payloadsOf(delta)) {
      const write = held.lattice.readWrite(held.payload, Object.hasOwn(delta[0], held.id));
      insist(write);
      this.writes.push({ ...held, ...write });
      this.standalone ??= held.lattice.standalone;
    }
    insist(
      !this.standalone || (!creations.length && fields.length === 1 && this.writes.length === 1),
    );
    const stamps = [...creations.map(([dot, [, lamport]]) => ({ dot, lamport })), ...this.writes];
    insist(stamps.length);
    [this.dot, this.lamport] = [stamps[0].dot, stamps[0].lamport];
    insist(stamps.every(({ dot, lamport }) => dot === this.dot && lamport === this.lamport));
    this.writes.sort(
      (left, right) => compare(left.id, right.id) || compare(left.field, right.field),
    );
    this.made = creations[0]?.[1][0];
  }

  /** Throw unless the operations of `ops` could have made these writes. @param {Lookup} before */
  check(before) {
    const { dot, made, writes, delta } = this;
    const board = including(before, delta[0]);
    if (made) checkCreation(board, made, valuesOf(dot, writes));
    for (const { id, field, value } of writes) {
      if (!(made && id === dot)) checkValue(board, needEntity(board, id), field, value);
    }
    for (const write of writes.filter(
      (one) => one.key !== (this.fieldOf(before, one) ?? one).key,
    )) {
      const where = `${board.kindName(write.id)} ${write.field}`;
      throw new InvalidOperation(`${where} is written in the form of another type`);
    }
  }

  /** @param {Lookup} before @param {Write} write */
  fieldOf(before, { id, field }) {
    return before.schema.kinds.get(before.kindName(id) ?? this.made ?? "")?.fields.get(field);
  }

  /** Each entity that it gives a reference, with the target as `value`. @param {Lookup} before */
  references(before) {
    return this.writes.flatMap((write) => {
      const targets = this.fieldOf(before, write)?.idsIn(write.value) ?? [];
      return targets.map((value) => ({ id: write.id, value }));
    });
  }

  /** @param {Lookup} before @returns {Part[]} */
  parts(before) {
    const { dot, voteFor, unvote } = this;
    if (voteFor)
      return [{ verb: "vote", subject: dot, field: null, params: coreOps.Vote(voteFor) }];
    if (unvote)
      return [{ verb: "vote", subject: unvote, field: null, params: coreOps.Unvote(unvote) }];
    return this.#split(before, dot, this.writes, false);
  }

  /** A copy whose parts also name the items that its removals leave out. @param {Doc} doc */
  completed(doc) {
    const writes = this.writes.map((write) => {
      const field = doc.kindOf(write.id)?.fields.get(write.field);
      // A rejection may be of a dropped field, whose name another field has taken since.
      const completed = field?.additive?.completed;
      if (!(completed && Array.isArray(write.value) && field.key === write.key)) return write;
      return { ...write, value: completed(doc.cell(write.id, write.key), write.value) };
    });
    return Object.assign(new Operation(this.delta), { writes });
  }

  /** Params that would do the operation again, under another dot. @param {Lookup} known */
  params(known) {
    const { dot, made, delta } = this;
    const { schema } = known;
    /** If an entity is gone, as when its creation was refused, its fields tell its kind. */
    const likelyKind = (/** @type {Id} */ id) => {
      const names = Object.keys(valuesOf(id, this.writes));
      return [...schema.kinds.values()].find((kind) => names.every((n) => kind.field(n)))?.name;
    };
    /** @type {Lookup} */
    const before = { schema, kindName: (id) => known.kindName(id) ?? likelyKind(id) };
    if (!made) return joinParams(this.parts(before).map((part) => part.params));
    const board = including(before, delta[0]);
    const writes = this.writes.map((write) => {
      const { id, field, value } = write;
      const known = board.schema.kinds.get(board.kindName(id) ?? "")?.fields.get(field);
      const retargeted = known ? known.retargeted(value, dot, NEW) : value;
      return { ...write, id: id === dot ? NEW : id, value: retargeted };
    });
    return joinParams(this.#split(before, NEW, writes, true).map((part) => part.params));
  }

  /**
   * @param {Lookup} before @param {Id} newId what to call the entity that it creates
   * @param {Write[]} writes @param {boolean} toRepeat
   */
  #split(before, newId, writes, toRepeat) {
    const board = including(before, this.made ? { [newId]: [this.made, 1] } : {});
    /** @type {Part[]} */
    const parts = [];
    let taken = {};
    if (this.made) {
      const values = valuesOf(newId, writes);
      const params = creating(board.schema, this.made, values, toRepeat);
      const { op, ...named } = params;
      taken = op === "Create" ? params.values : named;
      parts.push({ verb: "create", subject: newId, field: null, params });
    }
    for (const write of writes) {
      const { id, field } = write;
      if (id === newId && Object.hasOwn(taken, field)) continue;
      const verb = field === DELETED ? "delete" : "write";
      for (const params of writing(board, write)) parts.push({ verb, subject: id, field, params });
    }
    return parts;
  }
}

/** @type {(entity: Id, writes: Write[]) => Record<string, any>} */
const valuesOf = (entity, writes) =>
  Object.fromEntries(writes.filter(({ id }) => id === entity).map((w) => [w.field, w.value]));

/**
 * The values that these params cannot hold are separate writes.
 * @param {Schema} schema @param {string} name @param {Record<string, any>} values
 * @param {boolean} toRepeat
 */
function creating(schema, name, values, toRepeat) {
  const kind = schema.kinds.get(name);
  const own = Object.entries(values).filter(([n]) => n !== DELETED && !n.startsWith(CUSTOM_PREFIX));
  const named = kind && schema.layer.creation(kind, values, toRepeat);
  return (
    named ?? coreOps.Create(name, Object.fromEntries(own.map(([n, v]) => [n, shown(kind, n, v)])))
  );
}

/** The params of each change in a write. @param {Lookup} board @param {Write} write */
export function writing(board, write) {
  const known = board.schema.kinds.get(board.kindName(write.id) ?? "")?.fields.get(write.field);
  const isDropped = write.key !== write.field && !write.lattice.standalone && !known?.additive;
  const field = isDropped ? standIn(write.field, write.value) : known;
  if (!field?.additive || !isValid(field, write.value)) return [writingWhole(board, write)];
  return field.additive
    .changes(write.value)
    .map(([op, stored]) => coreOps[op](write.id, field.name, field.argument?.toShown(stored)));
}

/**
 * For a counter or a set that an upgrade has dropped, so that a rejection can give its changes.
 * @param {string} name @param {unknown} value
 */
function standIn(name, value) {
  const items = { type: "plain", max_len: 100_000 };
  const set = /** @type {any} */ ({ type: "set", shape: items, max_items: 1000 });
  return new Field(name, { shape: Array.isArray(value) ? set : { type: "counter" } });
}

/** Params that are to be done again name the new entity as `NEW`, which is no id. */
const isValid = (/** @type {Field} */ field, /** @type {any} */ stored) =>
  !field.check(field.retargeted(stored, NEW, `${NEW}:1`));

/** The most specific params that make this write. @param {Lookup} board @param {Write} write */
function writingWhole(board, write) {
  const { id, field, value, lattice } = write;
  if (lattice.paramsOf) return lattice.paramsOf(write);
  if (field === DELETED) return value ? coreOps.Delete(id) : coreOps.Restore(id);
  if (field.startsWith(CUSTOM_PREFIX)) return coreOps.SetField(id, field, value);
  const { kinds, layer } = board.schema;
  const kind = kinds.get(board.kindName(id) ?? "");
  const named = kind && layer.writing(kind, id, field, value);
  if (named) return named;
  if (field === kind?.place) return coreOps.Move(id, value);
  return coreOps.Write(id, { [field]: shown(kind, field, value) });
}

/** @param {Kind | undefined} kind @param {string} name @param {any} stored */
function shown(kind, name, stored) {
  const known = kind?.fields.get(name);
  const field = Array.isArray(stored?.[0]) && !known?.additive ? standIn(name, stored) : known;
  return field?.type.toShown && isValid(field, stored) ? field.toShown(stored) : stored;
}

/** One operation that does all of these. @param {Params[]} parts */
export function joinParams(parts) {
  const [first] = parts;
  if (parts.length === 1) return first;
  if (parts.some(({ op, id }) => op !== "Write" || id !== first.id)) return coreOps.Together(parts);
  return coreOps.Write(first.id, Object.assign({}, ...parts.map((part) => part.values)));
}
