/** The retro's named operations. Each is a short way to say a `Create` or a `Write`. */

import { coreOps, createEntity, writeField } from "../crdt/ops.js";
import { RETRO_KINDS } from "./kinds.js";

/** @import { Performer } from "../crdt/ops.js" */
/** @import { Layer } from "../crdt/schema.js" */
/** @import { Id, Params, Place } from "../types.js" */

export const retroOps = {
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
  /** @type {(id: Id, group: Id | null) => Params} */
  SetGroup: (id, group) => ({ op: "SetGroup", id, group }),
  /** @type {(id: Id, assignee: string | null) => Params} */
  Assign: (id, assignee) => ({ op: "Assign", id, assignee }),
  /** @type {(id: Id, done: boolean) => Params} */
  SetDone: (id, done) => ({ op: "SetDone", id, done }),
};

/** Each of its params is a field of the new entity. @type {(kind: string) => Performer} */
const creates =
  (kind) =>
  (board, { op, ...values }, clock) =>
    createEntity(board, kind, values, clock);

/**
 * The value is the param of the field's name.
 * @type {(field: string, ...kinds: string[]) => Performer}
 */
const writes =
  (field, ...kinds) =>
  (board, params, clock) =>
    writeField(board, params.id, field, params[field], clock, kinds);

/** @type {Record<keyof typeof retroOps, Performer>} */
export const RETRO_PERFORMERS = {
  CreateSticker: creates("sticker"),
  CreateGroup: creates("group"),
  CreateAction: creates("action"),
  EditText: writes("text", "sticker", "action"),
  RenameGroup: writes("title", "group"),
  SetColor: writes("color", "sticker"),
  SetGroup: writes("group", "sticker"),
  Assign: writes("assignee", "action"),
  SetDone: writes("done", "action"),
};

/** @type {Record<string, (values: any) => Params>} */
const CREATORS = {
  sticker: ({ text = "", place, color }) => retroOps.CreateSticker(text, place, color),
  group: ({ title = "", place }) => retroOps.CreateGroup(title, place),
  action: ({ text = "", assignee }) => retroOps.CreateAction(text, assignee),
};

/** @type {Record<string, (id: Id, value: any) => Params>} */
const WRITERS = {
  text: retroOps.EditText,
  title: retroOps.RenameGroup,
  color: retroOps.SetColor,
  place: coreOps.Move,
  group: retroOps.SetGroup,
  assignee: retroOps.Assign,
  done: retroOps.SetDone,
};

/** @type {Layer["creation"]} */
export function namedCreation({ name, fields }, values, toRepeat) {
  if (!Object.hasOwn(CREATORS, name)) return undefined;
  const params = CREATORS[name](values);
  const { op, ...named } = params;
  // No later write can give a value to a fixed field, or to a required one.
  const lacksAField = [...fields.values()].some(
    (field) => !Object.hasOwn(named, field.name) && (field.fixed || field.default === undefined),
  );
  return toRepeat && lacksAField ? undefined : params;
}

/** @type {Layer["writing"]} */
export function namedWrite({ name }, id, field, value) {
  const isUsual =
    Object.hasOwn(RETRO_KINDS, name) && Object.hasOwn(RETRO_KINDS[name].fields, field);
  return isUsual ? WRITERS[field](id, value) : undefined;
}
