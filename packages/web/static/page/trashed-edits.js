/**
 * Edits that went to the trash with their card. The server accepts an edit to a card that somebody
 * else has just deleted, so there is no rejection to tell its writer.
 */

import { recall, remember, scope } from "./storage.js";

/** @import { Board, Id } from "../dotboard.js" */

const key = () => `edited ${scope()}`;

/** The entities whose edits are not known to be in sight yet. */
const watched = () => recall("localStorage", key()).split(" ").filter(Boolean);

/** @type {(id: Id) => unknown} */
export const watchEdit = (id) => remember("localStorage", key(), [...watched(), id].join(" "));

/** @param {(id: Id) => boolean} goes */
export function unwatch(goes) {
  const kept = watched().filter((id) => !goes(id));
  if (kept.length < watched().length) remember("localStorage", key(), kept.join(" "));
}

/** What this user puts in the trash by `work` is no news to them. @param {Board} board @param {() => unknown} work */
export function overlookOwnDeletions(board, work) {
  const live = watched().filter((id) => board.view().entities.has(id));
  work();
  unwatch((id) => live.includes(id) && board.view().deleted.has(id));
}

/** @param {Board} board */
export function editsInTheTrash(board) {
  const { deleted, entities } = board.view();
  if (board.connected) unwatch((id) => entities.has(id) && !board.unsent.has(id));
  return [...new Set(watched())].flatMap((id) => deleted.get(id) ?? []);
}
