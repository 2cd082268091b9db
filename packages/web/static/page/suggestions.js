/** The groups that the server suggests. Accepting one is one operation, and one step to undo. */

import { act, online } from "./commands.js";
import { button, icon } from "./controls.js";
import { follow, openDialog } from "./dialog.js";
import { fill, h, setText, show } from "./dom.js";
import { isInSeason, kindOf } from "./kinds.js";
import { capital, excerpt, isBeforeReveal } from "./labels.js";
import { groupKindFor, liveOne } from "./moves.js";

/** @import { Board, Suggestion } from "../dotboard.js" */

/** Whether it is the time to group, and there is something to group. @param {Board} board */
function mayGroup(board) {
  if (!Object.values(board.schema.kinds).some(({ inside }) => inside)) return false;
  const entities = [...board.view().entities.values()];
  const loose = entities.filter((one) => !one.holder && kindOf(board, one).inside);
  const kind = loose.length > 1 && !isBeforeReveal(board) && groupKindFor(board, loose[0]);
  return Boolean(kind && isInSeason(board, kind));
}

/** @param {Board} board @param {() => boolean} belongsHere @returns {import("./dom.js").Part} */
export function suggester(board, belongsHere) {
  const element = button(
    "plain small",
    () => openSuggestions(board),
    icon("spark"),
    "Suggest groups",
  );
  return { element, draw: () => show(element, belongsHere() && mayGroup(board)) };
}

/** @param {Board} board */
async function openSuggestions(board) {
  const status = h("p", { class: "muted", role: "status" }, "Looking for cards that are alike…");
  const list = h("ul", { class: "rows" });
  const dialog = openDialog("Suggested groups", h("div", { tabindex: -1 }, status, list));
  /** @type {Suggestion[]} */
  let found = [];
  const answered = await online(board, async () => {
    found = await board.suggestGroups();
  });
  if (!answered || !dialog.open) return setText(status, "");

  const rows = found.map(({ title, members, operation }) => {
    const name = capital(title) || "These are alike";
    const accept = button("plain", () => act(board, operation), "Group");
    accept.setAttribute("aria-label", `Group: ${name}`);
    const texts = members
      .flatMap((id) => liveOne(board, id) ?? [])
      .map((one) => excerpt(board, one));
    const alike = h(
      "ul",
      { class: "alike" },
      ...texts.map((text) => h("li", { dir: "auto" }, text)),
    );
    return h(
      "li",
      {},
      h("div", { class: "grow" }, h("strong", { dir: "auto" }, name), alike),
      accept,
    );
  });
  fill(list, ...rows);
  // A suggestion is out of date once anybody has grouped or deleted one of its cards.
  follow(dialog, board, () => {
    found.forEach(({ members }, at) => {
      show(
        rows[at],
        members.every((id) => liveOne(board, id)?.holder === null),
      );
    });
    const none = found.length
      ? "There are no more suggestions."
      : "No cards are alike enough to suggest a group.";
    setText(
      status,
      rows.some((row) => !row.hidden) ? "These cards seem to belong together." : none,
    );
  });
}
