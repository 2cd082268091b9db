/**
 * This user's cursor and drag, for the others to see, and theirs.
 *
 * The server passes on whatever is shared, with the user's name. So nothing is shared where a
 * cursor could tell who made an anonymous shape, or that somebody is at work out of sight. That is
 * decided by the board and its page, and not by what the cursor is over, since a cursor that
 * vanished at a secret would point at it.
 */

import { isBeforeReveal } from "../labels.js";
import { shareAs } from "../sharing.js";
import { unsavedTexts } from "../unsaved-text.js";
import { MIN_SIZE } from "./scene.js";

/** @import { Board, Person } from "../../dotboard.js" */
/** @import { Point } from "./geometry.js" */
/** @import { Drag, Scene } from "./scene.js" */
/** @typedef {{ person: Person, at: Point | null, drag: Drag | null }} Peer */

const INTERVAL_MS = 50;
/** Presence holds 1 kB. The shapes whose ids do not fit are seen to move when they are dropped. */
const MAX_IDS_LEN = 700;

/** @param {Board} board @param {Scene} scene */
function mayShare(board, { items, page }) {
  if (!board.settings.show_authors || isBeforeReveal(board)) return false;
  if (board.schema.allow?.some(({ verb }) => verb === "read")) return false;
  if (unsavedTexts().some(({ typed }) => typed.signed === false)) return false;
  for (const item of items.values()) {
    item.isSigned ||= board.author(item.id) !== null;
    if (!item.isSigned) return false;
  }
  return !page || board.author(page) !== null;
}

/** @param {Drag} drag */
function toShared({ ids, box }) {
  let length = 0;
  const end = ids.findIndex((id) => {
    length += id.length + '"",'.length;
    return length > MAX_IDS_LEN;
  });
  return {
    ids: end < 0 ? ids : ids.slice(0, end),
    box: [box.x, box.y, box.w, box.h].map(Math.round),
  };
}

/**
 * Gives a function to call when anything may have changed. It shares at most 20 times a second.
 * @param {Board} board
 * @param {() => { scene: Scene, pointer: Point | null, drag: Drag | null }} read
 */
export function sharer(board, read) {
  let [due, told] = [false, "null"];
  function tell() {
    due = false;
    const { scene, pointer, drag } = read();
    const isShared = (pointer || drag) && mayShare(board, scene);
    const now = { page: scene.page, at: pointer?.map(Math.round), drag: drag && toShared(drag) };
    const canvas = isShared ? now : null;
    if (JSON.stringify(canvas) === told) return;
    told = JSON.stringify(canvas);
    shareAs(board, "canvas", canvas);
  }
  return () => {
    if (!due) setTimeout(tell, INTERVAL_MS);
    due = true;
  };
}

/** @type {(value: unknown, length: number) => boolean} */
const areNumbers = (value, length) =>
  Array.isArray(value) && value.length === length && value.every(Number.isSafeInteger);

/**
 * The others who are on this page. What another client shares can be anything.
 * @param {Board} board @param {string} page @returns {Peer[]}
 */
export function peersOn(board, page) {
  return board.people.flatMap((person) => {
    const shared = Object(Object(person.data).canvas);
    if (person.user === board.user || shared.page !== page) return [];
    const { ids, box } = Object(shared.drag);
    const drags = Array.isArray(ids) && areNumbers(box, 4) && !board.isReadOnly(person.role);
    const [x, y, w, h] = drags ? box : [];
    const size = { w: Math.max(w, MIN_SIZE), h: Math.max(h, MIN_SIZE) };
    const drag = drags ? { ids, box: { x, y, ...size } } : null;
    return [{ person, at: areNumbers(shared.at, 2) ? shared.at : null, drag }];
  });
}
