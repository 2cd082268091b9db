/** The retro's three kinds, and which types of board have them. */

/** @import { Schema } from "../crdt/schema.js" */
/** @import { FieldData, KindData, SchemaData } from "../types.js" */

/** @type {(max_len: number) => FieldData} */
const text = (max_len) => ({ shape: { type: "text", max_len }, merge: "variants", default: "" });

/** @type {FieldData} */
const place = { shape: { type: "place" } };

/** @type {Record<string, KindData>} */
export const RETRO_KINDS = {
  sticker: {
    fields: {
      text: text(20_000),
      place,
      color: { shape: { type: "color" }, default: "yellow" },
      group: { shape: { type: "ref", kinds: ["group"] }, default: null },
    },
    votable: true,
    inside: "group",
  },
  group: { fields: { title: text(200), place }, votable: true },
  action: {
    fields: {
      text: text(20_000),
      assignee: { shape: { type: "text", max_len: 100 }, default: null },
      done: { shape: { type: "flag" }, default: false },
    },
  },
};

/** A type with just those kinds, and no phases or rules. @type {SchemaData} */
export const BARE_RETRO = {
  version: 1,
  name: "retro",
  kinds: RETRO_KINDS,
  phases: [],
  allow: null,
  limits: [],
};

/**
 * Whether a type has all three kinds with their fields. It may have more.
 * @param {Schema} schema
 */
export function isRetro(schema) {
  return Object.entries(RETRO_KINDS).every(([kind, { fields }]) =>
    Object.entries(fields).every(([name, usual]) => {
      const field = schema.kinds.get(kind)?.fields.get(name);
      const isAlike =
        field?.shape.type === usual.shape.type && field.merge === (usual.merge ?? "latest");
      return isAlike && [undefined, usual.default].includes(field.default);
    }),
  );
}
