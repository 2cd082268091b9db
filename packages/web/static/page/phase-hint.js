/** The line under the phases: what to do now, how far the others are, and "I'm done". */

import { redraw } from "./commands.js";
import { button, icon } from "./controls.js";
import { h, setAttribute, setText, show } from "./dom.js";
import { isRanked } from "./draw-context.js";
import { counted, HINTS, isBeforeReveal, secretsOf } from "./labels.js";
import { shareAs } from "./sharing.js";
import { recall, remember, scope } from "./storage.js";
import { suggester } from "./suggestions.js";

/** @import { Board, Person } from "../dotboard.js" */

/** What another client shares can be anything. @type {(board: Board, person: Person) => boolean} */
export const isDone = (board, { data }) =>
  board.phase !== null && Object(data).done === board.phase;

/** @param {Board} board */
function hintFor(board) {
  if (board.isReadOnly()) return "You are watching this board.";
  if (board.settings.mode === "retro") return HINTS.get(board.phase) ?? "";
  return isBeforeReveal(board) ? `Nobody else sees your ${secretsOf(board)} until the reveal.` : "";
}

/** In a secret ballot, this is all that anybody sees of the others' votes. @param {Board} board */
function turnoutOf({ phase, ballots, voters }) {
  if (phase === null || ballots === null || voters === null) return "";
  const people = voters === 1 ? "1 person has" : `${voters} people have`;
  return `${people} voted · ${counted(ballots, "vote")} cast`;
}

/** @param {Board} board @returns {import("./dom.js").Part} */
export function phaseHint(board) {
  const key = `done ${scope()}`;
  let doneIn = "";
  /** @param {string} phase */
  function share(phase) {
    doneIn = phase;
    remember("sessionStorage", key, phase);
    shareAs(board, "done", phase || null);
    redraw();
  }
  share(recall("sessionStorage", key));

  const hint = h("p", { class: "hint", role: "status" });
  const tally = h("p", { class: "tally", role: "status" });
  const suggest = suggester(board, () => board.phase !== null);
  const done = button(
    "plain small",
    () => share(doneIn ? "" : (board.phase ?? "")),
    icon("check"),
    "I'm done",
  );
  const tools = h("div", { class: "progress" }, tally, suggest.element, done);
  const element = h(
    "section",
    { class: "guide", "aria-label": "What to do", tabindex: -1 },
    hint,
    tools,
  );

  function draw() {
    if (doneIn && doneIn !== board.phase) share("");
    const working = board.phase !== null && !isRanked(board) && !board.archived;
    const workers = board.people.filter(({ role }) => !board.isReadOnly(role));
    const ready = workers.filter((person) => isDone(board, person)).length;
    const count =
      working && board.leads() && workers.length > 1 && `${ready} of ${workers.length} done`;
    setText(hint, hintFor(board));
    setText(tally, [turnoutOf(board), count].filter(Boolean).join(" · "));
    setAttribute(done, "aria-pressed", String(doneIn !== ""));
    show(done, working && !board.isReadOnly());
    suggest.draw();
    show(element, hint.textContent || tally.textContent || !done.hidden || !suggest.element.hidden);
  }

  return { element, draw };
}
