/** What there is to say of an entity beside its text: its other fields, and what refers to it. */

import { avatar, icon } from "./controls.js";
import { h } from "./dom.js";
import { kindOf, spoken } from "./kinds.js";
import { counted, labelOf, plural } from "./labels.js";
import { describe, viewFor } from "./widgets.js";

/** @import { Board, Entity } from "../dotboard.js" */
/** @typedef {{ look: string, text: string, value?: unknown, draw?: () => HTMLElement }} Badge */

/**
 * An entity's fields that are set, except those that a card shows in another way.
 * @param {Board} board @param {Entity} entity @returns {Badge[]}
 */
export function badgesOf(board, entity) {
  const kind = kindOf(board, entity);
  const { headline, place, color, inside, anchor, notes } = kind;
  const elsewhere = [headline, place, color, inside, anchor, ...notes, kind.hasTick && "done"];
  const badges = Object.entries(entity.values).flatMap(([name, value]) => {
    if (elsewhere.includes(name) || value === null || value === "" || value === false) return [];
    if (value === true)
      return [{ look: name === "blocked" ? "alarm" : "flag", text: labelOf(name) }];
    if (name === "assignee" && kind.hasAssignee) return [{ look: "person", text: String(value) }];
    const text = describe(board, kind.fields.get(name), value);
    if (text === null) return [];
    const view = viewFor(kind.fields.get(name));
    if (!view) return [{ look: "value", text: `${labelOf(name)}: ${text}` }];
    return [value]
      .flat()
      .map((one) => ({ look: "value", text, value: one, draw: () => view(board, one) }));
  });
  const carried = entity.id.startsWith("carried:") && board.phase !== board.schema.phases[0];
  return carried ? [...badges, { look: "value", text: "From last time" }] : badges;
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
  const parts = kindOf(board, entity).isGroup ? [entity, ...entity.members] : [entity];
  return parts
    .flatMap(({ id }) => board.view().referring(id))
    .filter((one) => one.holder !== entity.id || kindOf(board, one).anchor);
}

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
  for (const { isReaction, noun, place } of referrers.map((one) => kindOf(board, one))) {
    if (!isReaction && !place) counts.set(noun, (counts.get(noun) ?? 0) + 1);
  }
  const notes = kindOf(board, entity).notes.filter((name) => entity.values[name]);
  return [
    ...notes.map((name) => ({ look: "notes", text: `Has ${spoken(name)}` })),
    ...[...counts].map(([noun, count]) =>
      noun === "comment"
        ? { look: "comments", text: String(count) }
        : { look: "count", text: counted(count, noun) },
    ),
    ...[...reactionsAmong(board, referrers)].map(([emoji, { length }]) => ({
      look: "count",
      text: `${emoji} ${length}`,
    })),
  ];
}

/** @param {Badge} badge */
export function chip({ look, text, draw }) {
  if (draw) return draw();
  const attributes = { class: "chip", "data-look": look };
  if (look === "notes" || look === "comments") {
    const label = look === "notes" ? text : counted(Number(text), "comment");
    const named = { ...attributes, role: "img", "aria-label": label, title: label };
    return h("span", named, icon(look), look === "comments" && text);
  }
  const sign = look === "alarm" ? "alert" : look === "lock" && look;
  const picture = look === "person" ? avatar(text) : sign && icon(sign);
  return h("span", attributes, picture, h("bdi", {}, text));
}
