/** What every card needs to know, worked out once for a draw. */

import { ops } from "../dotboard.js";
import { kindOf, kindsOf, offers } from "./kinds.js";

/** @import { Board, Entity, Id } from "../dotboard.js" */
/**
 * @typedef {object} DrawContext
 * @property {ReadonlySet<Id>} mine
 * @property {ReadonlySet<Id>} unsent Empty while online, where it would only flicker.
 * @property {Map<Id, Id[]>} ownVotes By target, the last first.
 * @property {Map<Id, string>} editors Who else is editing what.
 * @property {string} rights It changes whenever what this user may do can have changed everywhere.
 * @property {(entity: Entity) => string} rightsOn What it gives changes whenever what this user may
 *   do to the entity can have changed, except by a change to the entity itself.
 * @property {Id} [under] The card in whose dialog this one is listed.
 * @property {boolean} voting
 * @property {boolean} ranked The cards are one list, by their votes.
 * @property {boolean} discussing One card is being discussed, and all follow.
 * @property {boolean} quiet A retro's discussion has not begun, so its cards do not offer comments.
 */

/** @param {Board} board */
export function isRanked(board) {
  const hasCards = [...kindsOf(board).values()].some(({ place }) => place);
  return hasCards && (board.phase === "discuss" || board.phase === "actions");
}

/** Whether this user may vote now, even if their votes are spent. @param {Board} board */
export function isVoting(board) {
  if (![...kindsOf(board).values()].some(({ votable }) => votable)) return false;
  for (const entity of board.view().entities.values()) {
    if (kindOf(board, entity).votable) return offers(board, ops.Vote(entity.id));
  }
  return false;
}

/** @param {Board} board @returns {DrawContext} */
export function drawContextOf(board) {
  const { mine, phase, role, archived, settings, schema } = board;
  const ownVotes = new Map();
  for (const [vote, target] of board.view().votes) {
    if (mine.has(vote)) ownVotes.set(target, [vote, ...(ownVotes.get(target) ?? [])]);
  }
  const others = board.people.filter(({ user }) => user !== board.user);
  const [ranked, voting] = [isRanked(board), isVoting(board)];
  const rights = [role, phase, archived, voting, versionOf(schema), versionOf(settings)].join();
  const followed = (schema.allow ?? [])
    .flatMap(({ when = {}, listed_in = "" }) => [...Object.keys(when), listed_in])
    .flatMap((path) => path.split(".").slice(0, -1));
  const { entities, deleted } = board.view();
  /** @param {unknown} reference an id, or a place */
  function versionAt(reference) {
    const id = String([reference].flat()[0]);
    return versionOf((entities.get(id) ?? deleted.get(id))?.values ?? schema);
  }
  return {
    mine,
    ownVotes,
    unsent: board.connected ? new Set() : board.unsent,
    editors: new Map(others.flatMap((one) => one.editing.map((id) => [id, one.name || "Someone"]))),
    rights,
    rightsOn: ({ values }) => [rights, ...followed.map((name) => versionAt(values[name]))].join(),
    voting,
    ranked,
    discussing: ranked && phase === "discuss",
    quiet: settings.mode === "retro" && !ranked,
  };
}

/** @type {WeakMap<object, number>} */
const versions = new WeakMap();
let lastVersion = 0;

/** A board gives the same object until its value changes. @param {object} value */
function versionOf(value) {
  if (!versions.has(value)) versions.set(value, ++lastVersion);
  return versions.get(value);
}
