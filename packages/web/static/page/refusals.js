/** Refused operations, gathered so that all that was done to one card is one notice, and one retry. */

import { ops } from "../dotboard.js";
import { asOne, doAllowed } from "./commands.js";
import { entityOf, kindOf, kindsOf } from "./kinds.js";
import { editorOf, store, watchedEdits } from "./unsaved-text.js";

/** @import { Board, Id, Params, Rejection } from "../dotboard.js" */
/** @import { Kind } from "./kinds.js" */
/**
 * @typedef {{ id: Id, parts: Params[] }} Work All that was done to one entity.
 * @typedef {object} Loss
 * @property {Rejection[]} rejections The first has the real reason. The others only followed it.
 * @property {Work[]} works That of the card comes first, and then that of its comments and the like.
 * @property {string} noun What was not saved.
 * @property {string} text What was typed, as it last stood.
 */

/** @type {(params: Params) => Params[]} */
const partsOf = (params) => (params.op === "Together" ? params.parts : [params]);

/** @type {(params: Params) => boolean} */
const creates = ({ op }) => op.startsWith("Create");

/** @type {(params: Params) => boolean} */
const isVote = ({ op }) => op === "Vote" || op === "Unvote";

/** @type {(value: any) => unknown[]} */
const leavesOf = (value) =>
  value && typeof value === "object" ? Object.values(value).flatMap(leavesOf) : [value];

/** What a part writes, by field. @type {(part: Params) => Record<string, any>} */
const valuesIn = ({ op, id, values, field, value, insert, item, ...named }) =>
  values ?? (field ? { [field]: insert ?? item ?? value } : named);

/** Whether its maker had deleted it already. @type {(work: Work) => boolean} */
const isWithdrawn = ({ id, parts }) =>
  parts.some(creates) &&
  parts.filter((part) => part.id === id && ["Delete", "Restore"].includes(part.op)).at(-1)?.op ===
    "Delete";

/** A loss with no `works` had been withdrawn. @param {Board} board @returns {Map<Id, Loss>} */
export function lossesOf(board) {
  /** @type {Map<Id, Work & { rejections: Rejection[], first: Id }>} */
  const works = new Map();
  /** The entities whose creation was refused, oldest first. @type {Id[]} */
  const unborn = [];
  for (const rejection of board.rejections) {
    const [parts, leaves] = [partsOf(rejection.params), new Set(leavesOf(rejection.params))];
    if (parts.some(creates)) unborn.push(rejection.id);
    const needed = unborn.filter((id) => id === rejection.id || leaves.has(id));
    const id = needed.at(-1) ?? parts[0].id ?? rejection.id;
    if (!works.has(id)) works.set(id, { id, parts: [], rejections: [], first: id });
    works.get(id)?.parts.push(...parts);
    works.get(id)?.rejections.push(rejection);
    // New entities that refer to each other can only come back together.
    const firsts = new Set(needed.map((one) => works.get(one)?.first));
    if (firsts.size < 2) continue;
    const linked = [...works.values()].filter(({ first }) => firsts.has(first));
    for (const one of linked) one.first = linked[0].id;
  }
  const firsts = [...works.values()].filter(({ id, first }) => id === first);
  return new Map(
    firsts.map((first) => {
      const all = [...works.values()].filter((one) => one.first === first.id);
      const kept = all.filter((one) => !isWithdrawn(one));
      const texts = kept.flatMap((one) => Object.values(textsOf(board, one)));
      const text = texts.filter(Boolean).join("\n");
      const change = isVote(first.parts[0]) ? "vote" : "change";
      const made = kept[0]?.parts.some(creates) && (kindIn(board, kept[0])?.noun ?? "card");
      const rejections = all.flatMap((one) => one.rejections);
      return [first.id, { rejections, works: kept, noun: made || change, text }];
    }),
  );
}

/** The board's type may no longer have it. @type {(board: Board, work: Work) => Kind | undefined} */
function kindIn(board, { id, parts }) {
  const [creation, entity] = [parts.find(creates), entityOf(board, id)];
  if (!creation) return entity && kindOf(board, entity);
  return kindsOf(board).get(creation.kind ?? creation.op.slice("Create".length).toLowerCase());
}

/** What was typed in each field, also in one that the type has since lost. @param {Board} board @param {Work} work */
function textsOf(board, work) {
  const fields = kindIn(board, work)?.fields;
  /** @type {Record<string, string>} */
  const texts = {};
  for (const part of work.parts) {
    if (isVote(part) || ![work.id, ops.NEW, undefined].includes(part.id)) continue;
    for (const [name, value] of Object.entries(valuesIn(part))) {
      const { shape = { type: "text" } } = fields?.get(name) ?? {};
      const { type } = "shape" in shape ? shape.shape : shape;
      if (part.op === "Remove" || !["text", "plain"].includes(type)) continue;
      const before = part.op === "Splice" || part.op === "Add" ? texts[name] : "";
      const words = [before, ...(fields?.has(name) ? [value].flat() : [value])];
      texts[name] = words.filter((one) => one && typeof one === "string").join("\n");
    }
  }
  return texts;
}

/**
 * Do it all again, as one step. It throws if any part cannot be done, and then does nothing.
 * @param {Board} board @param {Loss} loss
 */
export function retry(board, { works, rejections }) {
  const anonymous = !rejections.every(({ signed }) => signed);
  /** What stands for each refused entity now. @type {Map<unknown, Id>} */
  const ids = new Map();
  /** @type {(params: Params) => Params} */
  const renamed = (params) => JSON.parse(JSON.stringify(params), (_, one) => ids.get(one) ?? one);
  const [first] = works;
  const was = watchedEdits().get(first.id)?.typed.was ?? {};
  const clashes = clashesOf(board, first, was);

  board.transaction(() => {
    if (isVote(first.parts[0])) doAllowed(board, first.parts[0], { anonymous });
    for (const { id, parts } of works) {
      // One operation, so that no wording shows which its writer had already replaced.
      const writes = parts
        .filter((part) => !isVote(part) && part.op !== "Splice")
        .flatMap((part) => (part.id === id ? withoutFields(part, Object.keys(clashes)) : part));
      if (parts.some(creates)) ids.set(id, ops.NEW);
      const options = { anonymous, replacing: was };
      const change = writes.length ? doAllowed(board, renamed(asOne(writes)), options) : null;
      if (change && ids.has(id)) ids.set(id, change.id);
      // A refused passage has lost its position, so it goes to the end.
      for (const splice of parts.filter(({ op, insert }) => op === "Splice" && insert)) {
        const { id, field, insert } = renamed(splice);
        const text = String(entityOf(board, id)?.values[field] ?? "");
        const passage = text && !text.endsWith("\n") ? `\n${insert}` : insert;
        doAllowed(board, ops.Splice(id, field, [...text].length, 0, passage), { anonymous });
      }
    }
  });
  if (!Object.keys(clashes).length) return;
  const begunOn = Object.keys(clashes).map((name) => [name, [was[name]?.[0] ?? null]]);
  const text = Object.values(clashes).join("\n");
  const typed = { text, values: clashes, was: Object.fromEntries(begunOn) };
  store(editorOf(first.id), { ...typed, open: true, signed: !anonymous });
}

/**
 * The refused texts that would overwrite a newer wording, in a field that cannot hold both. They
 * go back to the editor, which shows both.
 * @param {Board} board @param {Work} work @param {Record<string, readonly unknown[]>} was
 */
function clashesOf(board, work, was) {
  const [entity, fields] = [entityOf(board, work.id), kindIn(board, work)?.fields];
  const clashing = Object.entries(textsOf(board, work)).filter(([name, text]) => {
    const now = entity?.values[name];
    const isNewer = now && typeof now === "string" && now !== text && !was[name]?.includes(now);
    return isNewer && (fields?.get(name)?.merge ?? "latest") === "latest";
  });
  return Object.fromEntries(clashing);
}

/** @type {(part: Params, names: string[]) => Params[]} */
function withoutFields(part, names) {
  const all = Object.entries(valuesIn(part));
  const others = all.filter(([name]) => !names.includes(name));
  if (others.length === all.length) return [part];
  return others.length ? [ops.Write(part.id, Object.fromEntries(others))] : [];
}
