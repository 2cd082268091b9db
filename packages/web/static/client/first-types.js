/**
 * The two board types of release 0.1, which stored and sent no schema. They stand in until a server
 * sends one. They record what 0.1 was, so they never change: today's types come from the server.
 */

import { Schema } from "./schema.js";

/** @import { FieldData, KindData } from "./types.js" */

/** @type {(max_len: number) => FieldData} */
const text = (max_len) => ({ shape: { type: "text", max_len }, merge: "variants", default: "" });
/** @type {FieldData} */
const place = { shape: { type: "place" } };

/** @type {Record<string, KindData>} */
const kinds = {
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

const [writing, grouping, acting] = [["collect", "group"], ["group"], ["discuss", "actions"]];
const authors = { kinds: ["sticker"], phases: writing, own: true };

export const FIRST_RETRO = new Schema({
  version: 1,
  name: "retro",
  kinds: { ...kinds, sticker: { ...kinds.sticker, private: true } },
  phases: ["collect", "group", "vote", "discuss", "actions"],
  allow: [
    { verb: "create", kinds: ["sticker"], phases: writing },
    { verb: "write", fields: ["text", "color", "place", "x.*"], ...authors },
    { verb: "write", kinds: ["sticker"], fields: ["place", "group"], phases: grouping },
    { verb: "delete", ...authors },
    { verb: "vote", kinds: ["sticker", "group"], phases: ["vote"] },
    .../** @type {const} */ (["create", "write", "delete"]).flatMap((verb) => [
      { verb, kinds: ["group"], phases: grouping },
      { verb, kinds: ["action"], phases: acting },
    ]),
  ],
  limits: [],
});

export const FIRST_OPEN = new Schema({
  version: 1,
  name: "open",
  kinds,
  phases: [],
  allow: null,
  limits: [],
});
