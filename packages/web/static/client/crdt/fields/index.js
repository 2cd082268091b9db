/**
 * The field types, and the one interface through which the rest of the client uses them.
 *
 * To add a type, write its file, list it in `FIELD_TYPES`, and add its shape to `Shape` in
 * types.js. Most types start from `REGISTER`, and only add a `name` and a `check`. A type that
 * merges in a way of its own has its own `prefix`, lists its operations in `FIELD_OPS`, and has an
 * entry in `RECOVERIES`.
 *
 * A *cell* is what a `Doc` holds for one field of one entity, and is undefined until the first
 * write. A *payload* is a cell, or a change to one, as JSON in a delta.
 */

import { CHOICE } from "./choice.js";
import { COLOR } from "./color.js";
import { COUNTER } from "./counter.js";
import { DATE } from "./date.js";
import { FILE } from "./file.js";
import { FLAG } from "./flag.js";
import { INTEGER } from "./integer.js";
import { JSON_VALUE } from "./json.js";
import { NUMBER } from "./number.js";
import { PLACE } from "./place.js";
import { PLAIN } from "./plain.js";
import { POINT } from "./point.js";
import { REF } from "./ref.js";
import { REGISTER } from "./register.js";
import { CONTRIBUTIONS_RECOVERY, REGISTER_RECOVERY } from "./register-recovery.js";
import { SET_OF } from "./set-of.js";
import { SHARED_TEXT, Splice } from "./shared-text.js";
import { SHARED_TEXT_RECOVERY } from "./shared-text-recovery.js";
import { TEXT } from "./text.js";
import { TIME } from "./time.js";
import { USER } from "./user.js";

/** @import { Actor, Clock, Delta, FieldData, Id, Params } from "../../types.js" */
/** @import { Fault } from "../checks.js" */
/** @import { Doc } from "../doc.js" */
/** @import { Write } from "../operation.js" */
/** @import { Field } from "../schema.js" */
/** @import { Additive } from "./contributions.js" */

/**
 * @typedef {object} Lattice How cells merge, read and are undone.
 * @property {string} prefix In a delta, this stands before the field's name.
 * @property {string[]} merges The values that a field's `merge` may have.
 * @property {(payload: any) => boolean} isPayload Whether any data has a payload's structure.
 * @property {(payload: any) => string | null} [formFault] Why a payload is not in canonical form.
 * @property {(cell: any, payload: any) => any} join The joined cell, or null if nothing was new.
 * @property {boolean} [joinsInPlace] `join` changes the cell, so two docs cannot share one.
 * @property {(cell: any) => any} encode The payload that holds all of a cell.
 * @property {(payload: any) => number} lamport The greatest stamp in a payload, or 0.
 * @property {(payload: any) => Id[]} dots The dots that a payload shows to be used.
 * @property {(cell: any) => Id[]} writers A dot of each actor whose work is in the cell.
 * @property {(value: any) => boolean} [addsItems] Whether a write adds what a removal can name.
 * @property {(cell: any, value: any) => Id[]} [replaced] The same, of the work that a write replaces.
 * @property {(cell: any, field: Field) => any[]} read The value that shows, and then its other
 *   variants. It is empty if a required value is missing.
 * @property {(cell: any) => any[]} [values] All the values that would be sent, shown or not.
 * @property {(cell: any, value: any, clock: Clock) => any} [write] The payload that sets a value.
 * @property {(payload: any, openedOn: readonly unknown[], cell: any) => void} [supersedeOnly]
 *   Changes such a payload so that it replaces only these variants.
 * @property {(payload: any, cell: any, own: ReadonlySet<string>, pending: (dot: Id) => any) => void}
 *   [supersedeOwn] Changes such a payload so that it also replaces the writes of these actors, and
 *   all that the pending writes which it replaces did. `pending` gives such a write's payload.
 * @property {(payload: any, isNew: boolean) => Stamped | null} readWrite Reads a payload as one
 *   operation's write, if it is one. `isNew` says that the operation also creates the entity.
 * @property {(slot: Slot, value: any) => any} [remember] What `invert` will need, to undo a write
 *   that is about to be joined. This *memo* has `overAnother` if the write replaces another's work.
 * @property {(memo: any, undone: any) => any} [asUndoOf] The memo of the first operation of an
 *   undo, made to stand for all of them.
 * @property {(slot: Slot, memo: any) => any[]} invert The values to write, each in an operation of
 *   its own, to undo that write. It is empty if the write can no longer be undone.
 * @property {Record<string, Mutator>} [mutators] The type's own operations, by their name in `ops`.
 * @property {string} [notMutable] What to say of a field that is given those but has another type.
 * @property {(write: Write) => Params} [paramsOf] A write as one of those operations.
 * @property {(write: Write, cell: any, isDeleted: boolean, field?: Field) => boolean} [isWithdrawn]
 *   Whether a write held a user's words that no longer show.
 * @property {Standalone} [standalone]
 */

/**
 * @typedef {object} ValueType Which values a field takes.
 * @property {string} name The shape's `type` in a schema.
 * @property {(shape: any, value: any, field?: Field) => Fault} check Why this stored value may not
 *   be written.
 * @property {(shape: any, value: any, field: Field) => any} [toStored] The form in which a state
 *   holds a program's value. A wrong value must give one that `check` refuses, such as undefined.
 * @property {(shape: any, stored: any, field: Field) => any} [toShown] What a program sees for a
 *   valid value.
 * @property {(text: string) => any} [fromText] The stored value that a text spells, if any.
 * @property {(stored: any) => any} [sortKey] Where it stands among a set's items, if not as it is.
 * @property {any} [blank] The stored value that stands for no words, if that is not "".
 * @property {any} [impliedDefault] The default of a field that is given none.
 * @property {(shape: any) => string[] | null} [targets] The kinds that the value may refer to.
 * @property {(value: any) => Id[]} [ids] The ids that it refers to, if it is not just one id.
 * @property {(value: any, old: Id, id: Id) => any} [retargeted] Such a value with `id` for `old`.
 * @property {Additive} [additive] For a type in which concurrent changes all count.
 * @property {(shape: any) => boolean} [cascades] Whether an entity is in the trash while the entity
 *   that its value refers to is.
 * @property {boolean} [isPlace] The value says where the entity stands, in a column or an entity.
 */

/**
 * @typedef {Lattice & ValueType} FieldType
 * @typedef {{ dot: Id, lamport: number, value: any }} Stamped
 * @typedef {{ cell: any, field: Field | undefined, owns: (id: Id) => boolean }} Slot One field of
 *   one entity, as one user sees it.
 * @typedef {(cell: any, field: Field, params: Params, clock: Clock) => any} Mutator Gives a
 *   payload.
 */

/**
 * @typedef {object} Standalone For a type whose every write is a whole operation, under an actor
 *   that writes to that one cell only. Such a write has no stamp, and may take several counters.
 * @property {string} noun What people call such a write, as in "the typing in notes".
 * @property {(write: Write, cell: any, params: Params, actor: Actor) => Plan} plan
 * @property {(memo: any, cell: any, actor: Actor) => Plan} planUndo For the actor of the step.
 * @property {(params: Params) => Params} sample A write that can always be performed, and that the
 *   rules treat as they do this one.
 * @property {(last: any, next: any) => any} joinMemos One memo, if two writes are one undo step.
 * @property {(earlier: Write, next: Write) => { whole: any, added: any, counters: number } | null}
 *   extend One payload for both writes, the part of it that is new, and the counters that it takes.
 * @property {(pending: Write[]) => (dot: Id) => Id[]} dependents Finds the pending writes that the
 *   server will refuse once it has refused this one.
 * @property {(dot: Id, payloads: any[], confirmed: any) => any} joinRefused One payload that shows
 *   the user all of these. No server is sent it.
 */

/**
 * @typedef {object} Plan A standalone write, cut into operations that each fit a frame.
 * @property {Map<Id, any>} payloads By dot.
 * @property {number} counter The actor's next free counter.
 * @property {any} memo What `invert` will need, or null if there is nothing to undo.
 */

/**
 * @typedef {(actor: string) => number} Limit A client rebuilds an actor's counters below this
 *   limit. It is 0 for others' actors.
 * @typedef {object} Recovery How writes are rebuilt after a server has lost them.
 * @property {(old: Doc, now: Doc, limit: Limit) => Delta[]} lost The operations that `old` holds
 *   and `now` lacks.
 * @property {(write: Write, cell: any) => boolean} hasArrived
 * @property {(write: Write) => [actor: string, counter: number][]} needs What must be sent first.
 * @property {(write: Write) => number[]} rank Two numbers that order the other writes.
 */

/** @type {FieldType[]} */
export const FIELD_TYPES = [
  CHOICE,
  COLOR,
  COUNTER,
  DATE,
  FILE,
  FLAG,
  INTEGER,
  JSON_VALUE,
  NUMBER,
  PLACE,
  PLAIN,
  POINT,
  REF,
  SET_OF,
  SHARED_TEXT,
  TEXT,
  TIME,
  USER,
];

/** The rows of `ops` that make the params of the types' own operations. */
export const FIELD_OPS = { Splice };

/** @param {FieldData} field */
export function fieldTypeOf({ shape, merge = "latest" }) {
  return FIELD_TYPES.find(({ name, merges }) => name === shape?.type && merges.includes(merge));
}

const BY_PREFIX = new Map(FIELD_TYPES.map((type) => [type.prefix, type]));

/**
 * A field's key in a delta says how it merges, so a delta can be joined without a schema.
 * @type {(key: string) => Lattice}
 */
export const latticeOf = (key) => (key && BY_PREFIX.get(key[0])) || REGISTER;

/** By prefix. Contributions come back with the registers, since an operation may write both. */
export const RECOVERIES = new Map([
  [REGISTER.prefix, REGISTER_RECOVERY],
  [SHARED_TEXT.prefix, SHARED_TEXT_RECOVERY],
]);

/** @type {(write: Write) => Recovery} */
export const recoveryOf = ({ lattice }) => RECOVERIES.get(lattice.prefix) ?? CONTRIBUTIONS_RECOVERY;

const BY_OP = new Map(
  FIELD_TYPES.flatMap((type) => Object.keys(type.mutators ?? {}).map((op) => [op, type])),
);

/** The type that has this operation of its own. @type {(op: string) => FieldType | undefined} */
export const typeWith = (op) => BY_OP.get(op);
