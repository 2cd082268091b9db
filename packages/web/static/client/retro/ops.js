/** The retro's named operations. Each is a short way to say a `Create` or a `Write`. */

import { createEntity, writeField } from "../crdt/ops.js";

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

/** The operation that creates each kind. @type {Record<string, (values: any) => Params>} */
const CREATORS = {
  sticker: ({ text = "", place, color }) => retroOps.CreateSticker(text, place, color),
  group: ({ title = "", place }) => retroOps.CreateGroup(title, place),
  action: ({ text = "", assignee }) => retroOps.CreateAction(text, assignee),
};

/**
 * Each operation that writes, with its field and the kinds that it is for.
 * @type {[string, string, string[]][]}
 */
const WRITERS = [
  ["EditText", "text", ["sticker", "action"]],
  ["RenameGroup", "title", ["group"]],
  ["SetColor", "color", ["sticker"]],
  ["SetGroup", "group", ["sticker"]],
  ["Assign", "assignee", ["action"]],
  ["SetDone", "done", ["action"]],
];

/** A param has the name of the field that it sets. @type {Map<string, Performer>} */
export const RETRO_PERFORMERS = new Map();
for (const [kind, create] of Object.entries(CREATORS)) {
  RETRO_PERFORMERS.set(create({}).op, (board, { op, ...values }, clock) =>
    createEntity(board, kind, values, clock),
  );
}
for (const [op, field, kinds] of WRITERS) {
  RETRO_PERFORMERS.set(op, (board, params, clock) =>
    writeField(board, params.id, field, params[field], clock, kinds),
  );
}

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
  const row = WRITERS.find(([, written, kinds]) => written === field && kinds.includes(name));
  return row && { op: row[0], id, [field]: value };
}
