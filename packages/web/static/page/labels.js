/** What the page calls things. */

import { heirOf } from "./former-groups.js";
import { kindOf, kindsOf, spoken } from "./kinds.js";

/** @import { Board, Entity, FileInfo } from "../dotboard.js" */

/** For a retro's phases. @type {Map<string | null, string>} */
export const HINTS = new Map([
  ["collect", "Write down what is on your mind. Nobody else sees your stickers until the reveal."],
  ["group", "Drag a sticker onto another to group those that belong together."],
  ["vote", "Spend your votes on what matters most. Nobody sees who voted for what."],
  ["discuss", "Talk it through from the top, and note the actions as they come up."],
  ["actions", "Agree on what happens next, and who will see to it."],
]);

/** @type {Record<string, string | undefined>} */
const REASONS = {
  vote_limit: "You have no votes left. Take one back to spend it elsewhere.",
  unauthorized: "This link or login does not open the board. Ask the facilitator for an invite.",
  not_own: "That link is somebody's personal link. Ask the facilitator for an invite of your own.",
  forgotten: "This browser has forgotten the board. Use its link, or log in, to come back.",
  revoked: "Your access to this board has ended. Ask its owner for a new link.",
  board_deleted: "The owner has deleted this board.",
  unknown_board: "There is no board at this address.",
  wrong_user: "You are now signed in as someone else. Reload the page.",
};

/** @type {(word: string) => string} */
export const capital = (word) => word.charAt(0).toUpperCase() + word.slice(1);

/** A name from a schema, as a label. @type {(name: string) => string} */
export const labelOf = (name) => capital(spoken(name));

/** @type {(noun: string) => string} */
export const withArticle = (noun) => `${/^[aeiou]/i.test(noun) ? "an" : "a"} ${noun}`;

/** @type {(noun: string) => string} */
export const plural = (noun) =>
  /(s|x|ch|sh)$/.test(noun) ? `${noun}es` : `${noun.replace(/([^aeiou])y$/, "$1ie")}s`;

/** @type {(count: number, noun: string) => string} */
export const counted = (count, noun) => `${count} ${count === 1 ? noun : plural(noun)}`;

/**
 * @param {{ reason?: string, message?: string }} refusal or an error
 * @param {string | null} [phase] The board's phase at the time of the refusal, if that is known.
 */
export function explain({ reason = "", message = "something went wrong" }, phase) {
  if (reason === "wrong_phase") {
    return `The ${phase ? labelOf(phase) : "board's"} phase does not allow that.`;
  }
  return REASONS[reason] ?? capital(message).replace(/[.!?]?$/, (end) => end || ".");
}

/** Its headline, and then each version that was written at the same time. @param {Board} board @param {Entity} entity */
export function wordingsOf(board, entity) {
  const { headline } = kindOf(board, entity);
  const wordings = entity.variants[headline] ?? [entity.values[headline]];
  return wordings.map((text) => String(text ?? ""));
}

/** @param {Board} board @param {Entity} entity */
export function textOf(board, entity) {
  const { headline, noun, isGroup, isAttachment, file } = kindOf(board, entity);
  if (isAttachment) return /** @type {FileInfo} */ (entity.values[file]).name || capital(noun);
  if (!headline) return capital(noun);
  return wordingsOf(board, entity)[0] || (isGroup ? `Untitled ${noun}` : "(empty)");
}

/** Enough of an entity's text to tell its buttons from another's. @param {Board} board @param {Entity} entity */
export const excerpt = (board, entity) => clipped(textOf(board, entity));

/** @param {string} text */
export function clipped(text) {
  const chars = [...text.slice(0, 130)];
  return chars.length > 60 ? `${chars.slice(0, 60).join("")}…` : chars.join("");
}

/** What was hidden or in the trash can show in a column that is gone. @type {(board: Board, id: string | null) => string} */
export const columnTitle = ({ settings }, id) =>
  settings.columns.find(([known]) => known === id)?.[1] ?? "A removed column";

/**
 * What to call it away from the wall, where an untitled group goes by its first card.
 * @param {Board} board @param {Entity} entity @param {typeof textOf} words in full, or an excerpt
 */
export function nameOf(board, entity, words) {
  const untitled = kindOf(board, entity).isGroup && !wordingsOf(board, entity).some(Boolean);
  const [first = untitled && heirOf(board, entity), ...others] = entity.members;
  if (!untitled || !first) return words(board, entity);
  return words(board, first) + (others.length ? ` (+${others.length} more)` : "");
}

/** What only its author sees in the first phase, such as "stickers". Empty if there is none. @param {Board} board */
export function secretsOf(board) {
  const kinds = [...kindsOf(board).values()].filter((kind) => kind.private);
  return kinds.map(({ noun }) => plural(noun)).join(" and ");
}

/** @type {(board: Board) => boolean} */
export const isBeforeReveal = (board) =>
  board.phase === board.schema.phases[0] && secretsOf(board) !== "";
