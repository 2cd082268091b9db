/** What a schema lets an operation create and write. */

import { InvalidOperation, Unfit } from "./errors.js";
import { faultOf } from "./schema.js";
import { quoted, spelled } from "./values.js";

/** @import { Kind, Schema } from "./schema.js" */
/** @import { Delta, Id } from "./types.js" */
/** @typedef {{ schema: Schema, kindName: (id: Id) => string | undefined }} Lookup */

// A server gives the same message for an entity that is hidden and for one that does not exist.
const UNKNOWN = "this board has nothing that the operation can apply to";

/** @type {(what: string, id: unknown, where?: string) => InvalidOperation} */
export const unknownTarget = (what, id, where = "") =>
  new Unfit(`${where}this board has no ${what} ${quoted(id)}`, "unknown_target", where + UNKNOWN);

/** @type {(message: string) => InvalidOperation} */
export const wrongKind = (message) => new Unfit(message, "unknown_target");

/** @type {(message: string) => InvalidOperation} */
export const oversized = (message) => new Unfit(message, "too_large");

/**
 * The kind of `id`. An entity in the trash will do.
 * @param {Lookup} board @param {Id} id
 * @param {readonly string[]} [kinds] those that it may be; by default, any of the schema's
 * @param {string} [where] how a message begins
 */
export function need(board, id, kinds, where = "") {
  const { schema } = board;
  const wanted = kinds ?? [...schema.kinds.keys()];
  const either = () => wanted.join(" or ") || "such kind";
  const name = board.kindName(id);
  if (!name) throw unknownTarget(kinds ? either() : "entity", id, where);
  if (!wanted.includes(name))
    throw wrongKind(`${where}'${id}' is of kind ${name}, not ${either()}`);
  const kind = schema.kinds.get(name);
  if (kind) return kind;
  throw new InvalidOperation(`'${id}' is of kind ${name}, which this board's type does not have`);
}

/** @param {Lookup} board @param {string} kindName @param {Record<string, unknown>} values */
export function checkCreation(board, kindName, values) {
  const kind = board.schema.kinds.get(kindName);
  if (!kind) {
    const known = [...board.schema.kinds.keys()].join(", ");
    throw new InvalidOperation(`this board has no kind ${quoted(kindName)}: take one of ${known}`);
  }
  for (const [name, value] of Object.entries(values)) checkValue(board, kind, name, value, true);
  for (const [name, field] of kind.fields) {
    if (field.default === undefined && !Object.hasOwn(values, name)) {
      throw new InvalidOperation(`${kindName} ${name} must be given, since it has no default`);
    }
  }
}

/** @param {Lookup} board @param {Kind} kind @param {string} name @param {any} value */
export function checkValue(board, kind, name, value, isNew = false) {
  const [field, where] = [fieldOf(board, kind, name, isNew), `${kind.name} ${name}`];
  if (field.merge === "characters") {
    throw new InvalidOperation(`${where} merges by characters: change it with a Splice`);
  }
  if (field.fixed && !isNew) {
    throw new InvalidOperation(`${where} is fixed, and cannot be written again`);
  }
  const fault = faultOf(field, value);
  if (fault?.tooLarge) throw oversized(`${where} ${fault.text}`);
  if (fault) throw new InvalidOperation(`${where} ${fault.text}`);
  if (field.shape.type === "ref" && value) need(board, value, kind.targets(name), `${where}: `);
}

/** @param {Lookup} board @param {Kind} kind @param {string} name */
function fieldOf(board, kind, name, isNew = false) {
  const field = kind.field(name);
  if (field) return field;
  const known = [...kind.fields.keys()].join(", ");
  const message = `kind ${kind.name} has no field ${quoted(name)}: it has ${known}`;
  const elsewhere = [...board.schema.kinds.values()].some((other) => other.field(name));
  throw elsewhere && !isNew ? wrongKind(message) : new InvalidOperation(message);
}

/**
 * The greatest length of an entity's field, which must be one that merges by characters.
 * @param {Lookup} board @param {Id} id @param {string} name
 */
export function textField(board, id, name) {
  const kind = need(board, id);
  const { merge, shape } = fieldOf(board, kind, name);
  if (merge === "characters" && shape.type === "text") return shape.max_len;
  throw new InvalidOperation(`${kind.name} ${name} does not merge by characters: write it whole`);
}

/** @param {string} what @param {any} position @param {number} most */
export function checkPosition(what, position, most) {
  if (Number.isInteger(position) && position >= 0 && position <= most) return;
  throw new InvalidOperation(`${what} must be an integer from 0 to ${spelled(most)} in this text`);
}

/**
 * The board with the entity that an operation makes.
 * @type {(board: Lookup, made: Delta[0]) => Lookup}
 */
export const including = (board, made) => ({
  schema: board.schema,
  kindName: (id) => (Object.hasOwn(made, id) ? made[id][0] : board.kindName(id)),
});
