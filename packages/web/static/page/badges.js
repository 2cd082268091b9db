/** What there is to say of an entity beside its text: its other fields, and what refers to it. */

import { progressOf } from "./checklist.js";
import { avatar, hueOf, icon, paint } from "./controls.js";
import { isPast } from "./dates.js";
import { h } from "./dom.js";
import { isImage } from "./files.js";
import { kindOf, spoken } from "./kinds.js";
import { counted, labelOf, plural } from "./labels.js";
import { nearEndOf } from "./links.js";
import { partsOf } from "./moves.js";
import { userName } from "./names.js";
import { describe, viewFor } from "./widgets.js";

/** @import { Board, Entity, FileInfo } from "../dotboard.js" */
/** @typedef {{ look: string, text: string, label?: string, value?: unknown, isCustom?: boolean, draw?: () => HTMLElement }} Badge */

const CUSTOM_ON_FACE = 2;

/**
 * An entity's fields that are set, except those that a card shows in another way.
 * @param {Board} board @param {Entity} entity
 * @param {string} [under] The card that it is listed under. An arrow then names its other end.
 * @returns {Badge[]}
 */
export function badgesOf(board, entity, under) {
  const kind = kindOf(board, entity);
  const { headline, place, color, inside, notes } = kind;
  const anchor = nearEndOf(kind, entity, under);
  const elsewhere = [headline, place, color, inside, anchor, ...notes, kind.hasTick && "done"];
  /** @type {(field: [string, Entity["values"][string]]) => Badge[]} */
  const ofField = ([name, value]) => {
    if (elsewhere.includes(name) || value === null || value === "" || value === false) return [];
    if (value === true)
      return [{ look: name === "blocked" ? "alarm" : "flag", text: labelOf(name) }];
    if (name === "assignee" && kind.hasAssignee)
      return assigneesOf(entity).map((text) => ({ look: "person", text }));
    if (kind.labels.includes(name))
      return [value].flat().map((one) => ({ look: "label", text: String(one) }));
    if (kind.people.includes(name)) {
      const names = [value].flat().map((user) => userName(board, String(user)));
      return names.map((text) => ({ look: "person", text, label: `${labelOf(name)}: ${text}` }));
    }
    const text = describe(board, kind.fields.get(name), value);
    if (text === null) return [];
    if (name === "due" && ["date", "time"].includes(kind.fields.get(name)?.shape.type ?? "")) {
      const isLate = isPast(String(value)) && !isFinished(board, entity);
      return [
        isLate
          ? { look: "late", text: `Overdue: ${text}` }
          : { look: "date", text, label: `Due ${text}` },
      ];
    }
    const view = viewFor(kind.fields.get(name));
    if (!view)
      return [
        { look: "value", text: `${labelOf(name)}: ${text}`, isCustom: !kind.fields.has(name) },
      ];
    return [value]
      .flat()
      .map((one) => ({ look: "value", text, value: one, draw: () => view(board, one) }));
  };
  const badges = Object.entries(entity.values).flatMap(ofField);
  const carried = entity.id.startsWith("carried:") && board.phase !== board.schema.phases[0];
  return carried ? [...badges, { look: "value", text: "From last time" }] : badges;
}

/** Commas divide the names of several people. @param {Entity} entity */
export const assigneesOf = ({ values }) =>
  String(values.assignee ?? "")
    .split(",")
    .map((name) => name.trim())
    .filter(Boolean);

/**
 * A card's face has room for a few custom fields, and an import can bring dozens.
 * @param {readonly Badge[]} badges @returns {Badge[]}
 */
export function briefly(badges) {
  const surplus = badges.filter(({ isCustom }) => isCustom).slice(CUSTOM_ON_FACE);
  if (surplus.length < 2) return [...badges];
  const label = surplus.map(({ text }) => text).join("\n");
  const rest = { look: "count", text: `+${surplus.length}`, label };
  return [...badges.filter((one) => !surplus.includes(one)), rest];
}

/** It is ticked off, here or in the tool that it came from, or in the last of several columns. @param {Board} board @param {Entity} entity */
function isFinished({ settings: { columns } }, { values, column }) {
  const isDone = values.done === true || String(values["x.done"]) === "true";
  return isDone || (columns.length > 1 && column === columns.at(-1)?.[0]);
}

/** The first image that is attached to an entity. @param {Board} board @param {Entity} entity */
export function coverOf(board, entity) {
  const files = referrersOf(board, entity).flatMap((one) => {
    const { isAttachment, file } = kindOf(board, one);
    return isAttachment ? [/** @type {FileInfo} */ (one.values[file])] : [];
  });
  return files.find(isImage);
}

/**
 * The mark on what only some may read. It names the roles that may, beside the leaders.
 * @param {Board} board @param {Entity} entity @returns {Badge[]}
 */
export function readersBadgeOf(board, { id }) {
  const readers = board.readingRoles(id);
  if (readers.length === board.roles.length) return [];
  const named = readers.filter((role) => !board.leads(role));
  const text = named.map((role) => plural(spoken(role))).join(", ");
  return [{ look: "lock", text: text ? `For ${text}` : "Restricted" }];
}

/**
 * What refers to an entity or to its cards, oldest first.
 * @param {Board} board @param {Entity} entity
 */
export function referrersOf(board, entity) {
  return partsOf(board, entity)
    .flatMap(({ id }) => board.view().referring(id))
    .filter((one) => one.holder !== entity.id || kindOf(board, one).anchor);
}

/** The shared texts of an entity and of its parts that are not empty. @param {Board} board @param {Entity} entity */
export const notesOf = (board, entity) =>
  partsOf(board, entity).flatMap((part) =>
    kindOf(board, part).notes.flatMap((name) => (part.values[name] ? [{ part, name }] : [])),
  );

/** The active reactions, by emoji. @param {Board} board @param {readonly Entity[]} referrers */
export function reactionsAmong(board, referrers) {
  /** @type {Map<string, Entity[]>} */
  const reactions = new Map();
  for (const one of referrers) {
    if (!kindOf(board, one).isReaction || !one.values.active) continue;
    const emoji = String(one.values.emoji);
    reactions.set(emoji, [...(reactions.get(emoji) ?? []), one]);
  }
  return reactions;
}

/**
 * How much has been said about an entity.
 * @param {Board} board @param {Entity} entity @returns {Badge[]}
 */
export function detailBadgesOf(board, entity) {
  const referrers = referrersOf(board, entity);
  /** @type {Map<string, number>} */
  const counts = new Map();
  const attached = referrers.filter((one) => kindOf(board, one).isAttachment);
  const { done, total } = progressOf(board, entity);
  const progress = { text: `${done}/${total}`, label: `${done} of ${total} done` };
  for (const { isReaction, noun, place, ends } of referrers.map((one) => kindOf(board, one))) {
    if (!isReaction && !place && !ends.length) counts.set(noun, (counts.get(noun) ?? 0) + 1);
  }
  const notes = [...new Set(notesOf(board, entity).map(({ name }) => name))];
  return [
    ...notes.map((name) => ({ look: "notes", text: "", label: `Has ${spoken(name)}` })),
    ...(total ? [{ look: done === total ? "complete" : "progress", ...progress }] : []),
    ...[...counts].map(([noun, count]) => {
      const isFile = attached.some((one) => kindOf(board, one).noun === noun);
      const [look, label] = [
        isFile ? "files" : noun === "comment" && "comments",
        counted(count, noun),
      ];
      return look ? { look, text: String(count), label } : { look: "count", text: label };
    }),
    ...[...reactionsAmong(board, referrers)].map(([emoji, { length }]) => ({
      look: "count",
      text: `${emoji} ${length}`,
    })),
  ];
}

/** @type {Record<string, Parameters<typeof icon>[0] | undefined>} */
const SIGNS = {
  ...{ notes: "notes", comments: "comments", files: "clip", alarm: "alert", lock: "lock" },
  ...{ date: "date", late: "date", progress: "check", complete: "check" },
};

/** A badge's `label` says in full what its picture and its text stand for. @param {Badge} badge */
export function chip({ look, text, label, draw }) {
  if (draw) return draw();
  const named = label ? { role: "img", "aria-label": label, title: label } : {};
  const sign = SIGNS[look];
  const picture = look === "person" ? avatar(text) : sign && icon(sign);
  const attributes = { class: "chip", "data-look": look, ...named };
  const element = h("span", attributes, picture, text && h("bdi", {}, text));
  return look === "label" ? paint(element, hueOf(text)) : element;
}
