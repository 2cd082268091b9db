/**
 * All of this user's words that are neither on the board nor in a box on the page: those that the
 * server refused, those whose box has closed or gone, and those that went to the trash with a card.
 */

import { ops } from "../dotboard.js";
import { act, attempt } from "./commands.js";
import { addDetails, CARD_DIALOGS, openDetails } from "./details.js";
import { reopenEditor } from "./editor.js";
import { entityOf, kindOf, kindsOf, offers, spoken } from "./kinds.js";
import { excerpt, explain, nameOf, wordingsOf } from "./labels.js";
import { lossesOf, retry } from "./refusals.js";
import { openSettings } from "./settings.js";
import { discard, store, strandedTexts, watchedEdits, wordsOf } from "./unsaved-text.js";

/** @import { Board, Entity, Id } from "../dotboard.js" */
/** @import { Loss } from "./refusals.js" */
/** @import { Entry } from "./unsaved-text.js" */
/**
 * @typedef {object} Unsaved
 * @property {string} title
 * @property {string} why
 * @property {string} text
 * @property {[label: string, action: () => unknown]} [remedy]
 * @property {() => void} dismiss
 */

/** It also forgets what needs no notice any more. @param {Board} board @returns {Map<string, Unsaved>} */
export function unsavedList(board) {
  const [list, losses] = [new Map(), lossesOf(board)];
  for (const [id, loss] of losses) {
    if (loss.works.length) list.set(`refused ${id}`, refused(board, id, loss));
    else if (!board.pending) dismiss(board, id, loss);
  }
  for (const [id, entry] of watchedEdits()) {
    if (losses.has(id) || board.unsent.has(id)) continue;
    const entity = board.view().deleted.get(id);
    if (entity) list.set(entry.key, trashed(board, entity, entry));
    else if (board.connected) discard(entry);
  }
  for (const entry of strandedTexts()) {
    const text = wordsOf(entry.typed);
    list.set(entry.key, { ...stranded(board, entry), text, dismiss: () => discard(entry) });
  }
  return list;
}

/** @type {(board: Board, entity: Entity) => string} */
const quoted = (board, entity) => `“${nameOf(board, entity, excerpt)}”`;

/** @param {Board} board @param {Id} id @param {Loss} loss */
function dismiss(board, id, { rejections }) {
  for (const rejection of rejections) board.dismiss(rejection);
  if (!board.unsent.has(id)) discard(watchedEdits().get(id));
}

/** @param {Board} board @param {Id} id @param {Loss} loss @returns {Unsaved} */
function refused(board, id, loss) {
  const [first] = loss.rejections;
  const entity = entityOf(board, first.params.target ?? id);
  const about = entity ? ` ${loss.noun === "vote" ? "for" : "to"} ${quoted(board, entity)}` : "";
  function again() {
    if (!attempt(board, () => retry(board, loss))) return;
    dismiss(board, id, loss);
    reopenEditor(board, addDetails);
  }
  return {
    title: `Your ${loss.noun}${about} was not saved.`,
    why: explain(first),
    text: loss.text,
    remedy: ["Try again", again],
    dismiss: () => dismiss(board, id, loss),
  };
}

/** @param {Board} board @param {Entity} entity @param {Entry} entry @returns {Unsaved} */
function trashed(board, entity, entry) {
  const [{ noun, notes }, cause] = [kindOf(board, entity), deletedWith(board, entity)];
  const texts = [...wordingsOf(board, entity), ...notes.map((name) => entity.values[name])];
  const what = entity.cascaded ? quoted(board, cause) : `the ${noun} that you edited`;
  return {
    title: `Someone deleted ${what}.`,
    why: `Your ${entity.cascaded ? noun : "edit"} is in the trash with it.`,
    text: texts.filter(Boolean).join("\n"),
    remedy: restoring(board, cause),
    dismiss: () => discard(entry),
  };
}

/** What took an entity into the trash, or else the entity. @param {Board} board @param {Entity} entity */
function deletedWith(board, entity) {
  const above = new Set([entity]);
  for (const one of above) {
    if (!one.cascaded) return one;
    for (const id of [one.place?.[0], one.values[kindOf(board, one).anchor]]) {
      const next = board.view().deleted.get(String(id));
      if (next) above.add(next);
    }
  }
  return entity;
}

/** @type {(board: Board, entity: Entity) => Unsaved["remedy"]} */
const restoring = (board, { id, cascaded }) =>
  !cascaded && offers(board, ops.Restore(id))
    ? ["Restore", () => act(board, ops.Restore(id))]
    : undefined;

/**
 * The name of its box says what a text is, and how to get back to it.
 * @param {Board} board @param {Entry} entry @returns {Omit<Unsaved, "text" | "dismiss">}
 */
function stranded(board, { key, name, typed }) {
  const [what, ...rest] = name.split(" ");
  /** @type {(open: () => unknown, box?: string) => () => void} */
  const resume =
    (open, box = name) =>
    () => {
      store(box, typed, key); // its box may have a newer text
      open();
    };

  if (what === "settings") {
    const may = board.canCommand("configure");
    return {
      title: "Your changes to the settings are not saved yet.",
      why: may ? "" : "You can no longer change the settings.",
      remedy: may ? ["Continue", resume(() => openSettings(board))] : undefined,
    };
  }
  if (what === "field") {
    return { title: "Your text was not saved.", why: `The field “${spoken(rest[0])}” is gone.` };
  }
  const kind = kindsOf(board).get(what === "column" ? "sticker" : what);
  const noun = what === "edit" ? what : (kind?.noun ?? "text");
  const title = `Your ${noun} was not saved.`;
  if (what === "edit" || rest[0] === "on") {
    const id = rest[rest.length - 1];
    const entity = entityOf(board, id);
    if (!entity) return { title, why: "The card that it was about is no longer on the board." };
    if (board.view().deleted.has(id)) {
      const why = `${quoted(board, entity)} is in the trash.`;
      return { title, why, remedy: restoring(board, deletedWith(board, entity)) };
    }
    const open = what === "edit" ? CARD_DIALOGS.edit : openDetails;
    return {
      title: `Your ${noun} is not saved yet.`,
      why: `It is about ${quoted(board, entity)}.`,
      remedy: ["Continue", resume(() => open(board, id))],
    };
  }
  const [column, heading] = board.settings.columns[0];
  if (!kind?.inColumns || !rest.length || board.view().columns.has(rest[0])) {
    return { title, why: "The box that you typed it in has closed." };
  }
  const moved = resume(() => {}, `${what} ${column}`);
  return { title, why: "Its column was removed.", remedy: [`Continue in ${heading}`, moved] };
}
