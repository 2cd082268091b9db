/** The names of users, whom a field knows only by their ids. */

import { redraw } from "./commands.js";

/** @import { Board } from "../dotboard.js" */

/** The names that the server has given for users who are away. @type {Map<string, string>} */
const absentNames = new Map();

/** The names of the users who have been asked about. @type {(board: Board) => string[]} */
export const knownNames = (board) => [...absentNames.keys()].map((user) => userName(board, user));

/** The id stands for the name until that has come. @param {Board} board @param {string} user */
export function userName(board, user) {
  const present = board.people.find((person) => person.user === user)?.name;
  if (present) absentNames.set(user, present);
  if (!absentNames.has(user)) {
    absentNames.set(user, user);
    board.nameOf(user).then(
      (name) => {
        absentNames.set(user, name ?? user);
        redraw();
      },
      () => absentNames.delete(user),
    );
  }
  return absentNames.get(user) ?? user;
}
