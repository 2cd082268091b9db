/** The bar of phases: where the retro is, what to do now, the votes left and the timer. */

import { LEADERS } from "../client/permissions.js";
import { online } from "./act.js";
import { button, icon } from "./controls.js";
import { fill, h, setAttribute, setText, show, watcher } from "./dom.js";
import { openSheet } from "./sheet.js";
import { timer } from "./timer.js";
import { capital, counted, HINTS } from "./words.js";

/** @import { Phase } from "../dotboard.js" */
/** @import { PageBoard as Board } from "./board.js" */

const MAX_DOTS = 10;

/** @param {Board} board @returns {import("./dom.js").Part} */
export function phaseBar(board) {
  const { phases } = board.schema;
  const following = () => board.phase && phases[phases.indexOf(board.phase) + 1];
  const steps = phases.map((phase, at) => {
    const name = h("span", { class: "name" }, capital(phase));
    return button("step", () => go(board, phase), h("b", {}, String(at + 1)), name);
  });
  const list = h("ol", { class: "steps" }, ...steps.map((step) => h("li", {}, step)));
  const hint = h("p", { class: "hint", role: "status" });
  const nextLabel = h("span");
  const next = button("primary", () => go(board, following()), nextLabel, icon("next"));
  const [votes, clock] = [votesLeft(board), timer(board)];
  const element = h(
    "nav",
    { class: "phases", "aria-label": "Phases", tabindex: -1 },
    list,
    hint,
    h("div", { class: "controls" }, votes.element, clock.element, next),
  );

  function draw() {
    const [{ phase }, leads, after] = [board, LEADERS.includes(board.role), following()];
    steps.forEach((step, at) => {
      setAttribute(step, "aria-current", phases[at] === phase && "step");
      setAttribute(step, "disabled", !leads || (at === 0 && phase !== "collect"));
    });
    show(list, phase);
    const open = "An open board: everyone sees each change as it is made.";
    const watching = board.role === "viewer" && "You are watching this board.";
    setText(hint, watching || (phase ? (HINTS[phase] ?? "") : open));
    setText(nextLabel, phase === "collect" ? "Reveal" : `Next: ${capital(after ?? "")}`);
    show(next, leads && after);
    votes.draw();
    clock.draw();
  }

  return { element, draw };
}

/** @param {Board} board @param {Phase | null} phase */
function go(board, phase) {
  if (!phase || phase === board.phase) return;
  const set = () => online(board, () => board.setPhase(phase));
  if (board.phase !== "collect") return set();
  const reveal = async () => (await set()) && dialog.close();
  const dialog = openSheet(
    "Reveal all stickers?",
    h("p", {}, "Everyone will see what the others wrote. They cannot be hidden again."),
    h(
      "footer",
      {},
      button("plain", () => dialog.close(), "Not yet"),
      button("primary", reveal, "Reveal stickers"),
    ),
  );
}

/** @param {Board} board @returns {import("./dom.js").Part} */
function votesLeft(board) {
  const changed = watcher();
  const element = h("p", { class: "budget", role: "status" });
  function draw() {
    const [left, limit] = [board.votesLeft, board.settings.vote_limit];
    show(element, board.role !== "viewer" && [null, "vote"].includes(board.phase));
    if (!changed(left, limit)) return;
    const length = limit <= MAX_DOTS ? limit : 0;
    const dots = Array.from({ length }, (_, at) => h("i", { class: at >= left && "spent" }));
    fill(element, h("span", { class: "dots" }, ...dots), `${counted(left, "vote")} left`);
  }
  return { element, draw };
}
