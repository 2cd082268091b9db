/** The bar that stays in sight: where the board is, the votes left, the timer, and the next step. */

import { command } from "./commands.js";
import { button, icon } from "./controls.js";
import { confirm } from "./dialog.js";
import { arrange, h, pool, setAttribute, setText, show } from "./dom.js";
import { isBeforeReveal, labelOf, secretsOf } from "./labels.js";
import { mayStartNext, openNext } from "./next-board.js";
import { suggester } from "./suggestions.js";
import { timer } from "./timer.js";
import { votesLeft } from "./votes.js";

/** @import { Board, Phase } from "../dotboard.js" */

/** @param {Board} board @returns {import("./dom.js").Part} */
export function phaseBar(board) {
  const following = () => board.schema.phases[board.schema.phases.indexOf(board.phase ?? "") + 1];
  const steps = pool((phase) => {
    const number = h("b");
    const step = button(
      "step",
      () => go(board, phase),
      number,
      h("span", { class: "name" }, labelOf(phase)),
    );
    return { element: h("li", {}, step), step, number };
  });
  const list = h("ol", { class: "steps" });
  const nextLabel = h("span");
  const onward = () => (following() ? go(board, following()) : openNext(board));
  const next = button("primary", onward, nextLabel, icon("next"));
  const [votes, clock] = [votesLeft(board), timer(board)];
  const suggest = suggester(board, () => board.phase === null);
  const controls = h(
    "div",
    { class: "controls", tabindex: -1 },
    votes.element,
    suggest.element,
    clock.element,
    next,
  );
  const element = h(
    "nav",
    { class: "phases", "aria-label": "Phases", tabindex: -1 },
    list,
    controls,
  );

  function draw() {
    const [{ phase }, runs, after] = [board, board.canCommand("set_phase"), following()];
    const revealed = secretsOf(board) !== "" && !isBeforeReveal(board);
    const items = board.schema.phases.map((name, at) => {
      const { element, step, number } = steps.get(name);
      setText(number, String(at + 1));
      setAttribute(step, "aria-current", name === phase && "step");
      setAttribute(step, "disabled", !runs || (at === 0 && revealed));
      return element;
    });
    arrange(list, items);
    steps.sweep();
    setText(
      nextLabel,
      !after ? "Next board" : isBeforeReveal(board) ? "Reveal" : `Next: ${labelOf(after)}`,
    );
    show(list, phase);
    show(next, phase && (after ? runs : mayStartNext(board)));
    for (const part of [votes, suggest, clock]) part.draw();
    show(
      controls,
      [...controls.children].some((one) => !one.hasAttribute("hidden")),
    );
    show(element, phase || !controls.hidden);
  }

  return { element, draw };
}

/** @param {Board} board @param {Phase} phase */
function go(board, phase) {
  if (phase === board.phase) return;
  const set = () =>
    command(board, async () => {
      await board.setPhase(phase);
      if (board.timerEndsMs !== null || board.timerPausedMs !== null) await board.stopTimer();
    });
  if (!isBeforeReveal(board)) return set();
  const consequence = "Everyone will see what the others wrote. It cannot be hidden again.";
  confirm(`Reveal all ${secretsOf(board)}?`, consequence, `Reveal ${secretsOf(board)}`, set);
}
