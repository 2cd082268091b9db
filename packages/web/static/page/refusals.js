/** Refused operations, gathered so that all that was done to one card is one notice. */

import { ops } from "../dotboard.js";
import { asOne } from "./commands.js";
import { entityOf, kindOf, kindsOf } from "./kinds.js";

/** @import { Board, Id, Params, Rejection } from "../dotboard.js" */
/**
 * @typedef {object} Loss
 * @property {Rejection[]} rejections The first has the real reason. The others only followed it.
 * @property {string} noun What was not saved.
 * @property {string} text What was typed, as it last stood.
 * @property {Params | null} again What does it all again.
 * @property {boolean} withdrawn Its maker had deleted it already.
 */

/** @type {(params: Params) => Params[]} */
const partsOf = (params) => (params.op === "Together" ? params.parts : [params]);

/** @type {(params: Params) => boolean} */
const creates = ({ op }) => op.startsWith("Create");

/** @param {Board} board @returns {Map<Id, Loss>} */
export function lossesOf(board) {
  /** @type {Map<Id, Rejection[]>} */
  const bySubject = new Map();
  const unborn = new Set();
  for (const rejection of board.rejections) {
    const parts = partsOf(rejection.params);
    if (parts.some(creates)) unborn.add(rejection.id);
    const named = parts.flatMap((part) => [part.id, part.target, part.group]);
    const subject =
      [rejection.id, ...named].find((id) => unborn.has(id)) ?? parts[0].id ?? rejection.id;
    bySubject.set(subject, [...(bySubject.get(subject) ?? []), rejection]);
  }
  return new Map([...bySubject].map(([id, rejections]) => [id, lossOf(board, id, rejections)]));
}

/** @param {Board} board @param {Id} id @param {Rejection[]} rejections @returns {Loss} */
function lossOf(board, id, rejections) {
  const parts = rejections.flatMap(({ params }) => partsOf(params));
  const creation = parts.find(creates);
  const entity = entityOf(board, id);
  const kind = creation
    ? kindsOf(board).get(creation.kind ?? creation.op.slice("Create".length).toLowerCase())
    : entity && kindOf(board, entity);

  /** @type {Record<string, any>} */
  const values = {};
  for (const { op, id: subject = id, values: given, field, value, ...named } of parts) {
    if (subject !== id && subject !== ops.NEW) continue;
    if (op === "Splice") values[field] = (values[field] ?? "") + named.insert;
    else Object.assign(values, given ?? (field ? { [field]: value } : named));
  }
  const fields = [...(kind?.fields ?? [])].filter(([, { shape }]) => shape.type === "text");
  const names = kind ? fields.map(([name]) => name) : ["text", "title", "notes", "description"];
  const text = names
    .map((name) => values[name])
    .filter(Boolean)
    .join("\n");

  // A vote is an operation by itself, and a splice has no position once it is refused.
  const writes = parts.filter(({ op }) => !["Vote", "Unvote", "Splice"].includes(op));
  /** @type {(part: Params) => Params} */
  const anew = (part) => ({
    ...part,
    ...(part.id === id && { id: ops.NEW }),
    ...(part.group === id && { group: ops.NEW }),
  });
  const [first] = parts;
  const alone = first.op === "Splice" ? null : first;
  return {
    rejections,
    noun: creation
      ? (kind?.noun ?? "card")
      : first.op === "Vote"
        ? "vote"
        : text
          ? "text"
          : "change",
    text,
    again: writes.length ? asOne(creation ? writes.map(anew) : writes) : alone,
    withdrawn:
      Boolean(creation) &&
      parts
        .filter(({ op }) => op === "Delete" || op === "Restore")
        .filter((part) => part.id === id)
        .at(-1)?.op === "Delete",
  };
}
