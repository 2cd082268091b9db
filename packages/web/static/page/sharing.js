/** What the page tells the others through presence. Each of its parts has a key of its own. */

/** @import { Board } from "../dotboard.js" */

/** @type {Map<string, unknown>} */
const shared = new Map();

/** @param {Board} board @param {string} key @param {unknown} value null takes it back */
export function shareAs(board, key, value) {
  if (value === null) shared.delete(key);
  else shared.set(key, value);
  board.setPresence(shared.size ? Object.fromEntries(shared) : null);
}
