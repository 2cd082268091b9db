/** What the page calls things. */

/** @import { RetroEntity, Phase, Refusal } from "../client/types.js" */

/** @type {Record<Phase, string>} */
export const HINTS = {
  collect: "Write down what is on your mind. Nobody else sees your stickers until the reveal.",
  group: "Drag a sticker onto another to group those that belong together.",
  vote: "Spend your votes on what matters most. Nobody sees who voted for what.",
  discuss: "Talk it through from the top, and note the actions as they come up.",
  actions: "Agree on what happens next, and who will see to it.",
};

/** @type {Record<string, string | undefined>} */
const REASONS = {
  wrong_phase: "The retro's phase does not allow that now.",
  vote_limit: "You have no votes left. Take one back to spend it elsewhere.",
  unknown_target: "What it applies to is not on the board.",
  unauthorized: "This link or login does not open the board. Ask the facilitator for an invite.",
  unknown_board: "There is no board at this address.",
  wrong_user: "You are now signed in as someone else. Reload the page.",
};

/** @type {(word: string) => string} */
export const capital = (word) => word.charAt(0).toUpperCase() + word.slice(1);

/** @type {(count: number, noun: string) => string} */
export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** @param {Partial<Refusal>} refusal or an error */
export function explain({ reason = "", message = "something went wrong" }) {
  return REASONS[reason] ?? `${capital(message)}.`;
}

/** @type {(entity: RetroEntity) => string} */
export const textOf = (entity) =>
  entity.variants[0] || (entity.kind === "group" ? "Untitled group" : "(empty)");

/** Enough of an entity's text to tell its buttons from another's. @param {RetroEntity} entity */
export function excerpt(entity) {
  const chars = [...textOf(entity).slice(0, 130)];
  return chars.length > 60 ? `${chars.slice(0, 60).join("")}…` : chars.join("");
}

/** @type {(settings: { columns: [string, string][] }, id: string) => string} */
export const columnTitle = ({ columns }, id) => columns.find(([known]) => known === id)?.[1] ?? id;
