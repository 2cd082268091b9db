/**
 * Splits an operation into its parts: what the rules see, and what a rejection gives back. There is
 * one part for a creation and one for each other write, with the most specific params for it.
 */

import { FIRST_RETRO } from "./first-types.js";
import { countOf } from "./fugue/value.js";
import { firstValues } from "./operation.js";
import { ops } from "./operations.js";
import { isRetroKind } from "./retro.js";
import { CUSTOM_PREFIX, DELETED } from "./schema.js";
import { including } from "./validity.js";

/** @import { Operation } from "./operation.js" */
/** @import { Schema } from "./schema.js" */
/** @import { Id, Params, Verb } from "./types.js" */
/** @import { Lookup } from "./validity.js" */
/** @typedef {{ verb: Verb, subject: Id, field: string | null, params: Params }} Part */

/** @type {Record<string, (values: any) => Params>} */
const CREATORS = {
  sticker: ({ text = "", place, color }) => ops.CreateSticker(text, place, color),
  group: ({ title = "", place }) => ops.CreateGroup(title, place),
  action: ({ text = "", assignee }) => ops.CreateAction(text, assignee),
};

/** @type {Record<string, (id: Id, value: any) => Params>} */
const WRITERS = {
  text: ops.EditText,
  title: ops.RenameGroup,
  color: ops.SetColor,
  place: ops.Move,
  group: ops.SetGroup,
  assignee: ops.Assign,
  done: ops.SetDone,
};

/**
 * @param {Operation} operation @param {Lookup} before
 * @param {boolean} whole makes a creation a `Create`, which holds all the fields of its kind
 * @returns {Part[]}
 */
export function partsOf(operation, before, whole = false) {
  const { dot, made, writes, voteFor, unvote, splice } = operation;
  if (splice) {
    const { id, field, run, removed } = splice;
    const params = ops.Splice(id, field, null, countOf(removed), run?.[4]);
    return [{ verb: "write", subject: id, field, params }];
  }
  if (voteFor) return [{ verb: "vote", subject: dot, field: null, params: ops.Vote(voteFor) }];
  if (unvote) return [{ verb: "vote", subject: unvote, field: null, params: ops.Unvote(unvote) }];
  const board = including(before, made ? { [dot]: [made, 1] } : {});
  const params = made ? creation(board.schema, made, firstValues(operation), whole) : null;
  const { op, ...named } = { ...params };
  const taken = op === "Create" ? params?.values : named;

  /** @type {Part[]} */
  const parts = params ? [{ verb: "create", subject: dot, field: null, params }] : [];
  for (const { id, field, value } of writes) {
    if (id === dot && Object.hasOwn(taken, field)) continue;
    const verb = field === DELETED ? "delete" : "write";
    parts.push({ verb, subject: id, field, params: writing(board, id, field, value) });
  }
  return parts;
}

/**
 * The values that these params cannot hold are separate writes.
 * @param {Schema} schema @param {string} kind @param {Record<string, any>} values
 * @param {boolean} whole
 */
function creation(schema, kind, values, whole) {
  if (!whole && isRetroKind(schema.kinds.get(kind))) return CREATORS[kind](values);
  const own = Object.entries(values).filter(([n]) => n !== DELETED && !n.startsWith(CUSTOM_PREFIX));
  return ops.Create(kind, Object.fromEntries(own));
}

/**
 * The operation that gives one field this value.
 * @param {Lookup} board @param {Id} id @param {string} field @param {any} value
 */
export function writing(board, id, field, value) {
  if (field === DELETED) return value ? ops.Delete(id) : ops.Restore(id);
  if (field.startsWith(CUSTOM_PREFIX)) return ops.SetField(id, field, value);
  const { kinds } = board.schema;
  // The kind is not known if the creation was refused, or went with a restored backup.
  const kind =
    kinds.get(board.kindName(id) ?? "") ?? [...kinds.values()].find((k) => k.fields.has(field));
  if (kind && isRetroKind(kind) && FIRST_RETRO.kinds.get(kind.name)?.fields.has(field)) {
    return WRITERS[field](id, value);
  }
  return field === kind?.place ? ops.Move(id, value) : ops.Write(id, { [field]: value });
}

/** One operation that does all of these. @param {Params[]} parts */
export function joined(parts) {
  const [first] = parts;
  if (parts.length === 1) return first;
  if (parts.some(({ op, id }) => op !== "Write" || id !== first.id)) return ops.Together(parts);
  return ops.Write(first.id, Object.assign({}, ...parts.map((part) => part.values)));
}

/**
 * Params that would do the operation again, under another dot.
 * @param {Operation} operation @param {Lookup} before
 */
export function paramsOf(operation, before) {
  const { dot, made, delta } = operation;
  const board = including(before, delta[0]);
  const writes = operation.writes.map(({ id, field, value }) => {
    const refers = board.schema.kinds.get(board.kindName(id) ?? "")?.references.includes(field);
    return {
      id: id === dot ? ops.NEW : id,
      field,
      value: refers && value === dot ? ops.NEW : value,
    };
  });
  const anew = made ? { ...operation, dot: ops.NEW, writes } : operation;
  const whole = needsCreate(board.schema, made ?? "");
  return joined(partsOf(anew, before, whole).map((part) => part.params));
}

/**
 * A named creation cannot give this kind some field, and neither can a write after it.
 * @param {Schema} schema @param {string} name
 */
function needsCreate(schema, name) {
  const kind = schema.kinds.get(name);
  if (!kind || !isRetroKind(kind)) return false;
  const { op, ...named } = CREATORS[name]({});
  return [...kind.fields].some(([field, { fixed, default: usual }]) => {
    return !Object.hasOwn(named, field) && (fixed || usual === undefined);
  });
}
