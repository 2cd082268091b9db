/** The countdown that all see, and the facilitator's dialog for it. */

import { command, say } from "./commands.js";
import { button, field, form, icon } from "./controls.js";
import { openDialog } from "./dialog.js";
import { h, setAttribute, setText, show } from "./dom.js";

/** @import { Board } from "../dotboard.js" */

const MINUTES = [1, 2, 3, 5, 10, 15];
const MAX_HOURS = 24;

/** Null with no timer. @type {(board: Board) => number | null} */
const leftMsOf = (board) =>
  board.timerEndsMs === null ? board.timerPausedMs : board.timerEndsMs - board.nowMs();

/** @param {Board} board @returns {import("./dom.js").Part} */
export function timer(board) {
  const [label, time] = [h("span"), h("span")];
  const opener = button("plain clock", () => openTimer(board), icon("timer"), label);
  const clock = h("p", { class: "plain clock", role: "timer" }, icon("timer"), time);
  const element = h("div", { class: "timer" }, opener, clock);
  let [tick, running] = [0, false];

  function draw() {
    const runs = board.canCommand("start_timer");
    const [leftMs, paused] = [leftMsOf(board), board.timerPausedMs !== null];
    const over = leftMs !== null && leftMs <= 0;
    if (running && over) say("Time is up.");
    running = leftMs !== null && !over && !paused;
    const left =
      leftMs === null ? "" : over ? "Time is up" : spell(leftMs) + (paused ? " paused" : "");
    setText(time, left);
    setText(label, left || "Timer");
    setAttribute(opener, "aria-label", left ? `Timer: ${left}` : null);
    setAttribute(element, "data-state", running ? "running" : over && "over");
    show(opener, runs);
    show(clock, !runs);
    show(element, leftMs !== null || (runs && board.settings.mode !== "kanban"));
    clearTimeout(tick);
    if (leftMs && running) tick = setTimeout(draw, (leftMs % 1000) + 1);
  }

  return { element, draw };
}

/** @param {number} ms */
function spell(ms) {
  const seconds = Math.ceil(ms / 1000);
  return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
}

/** @param {Board} board */
function openTimer(board) {
  /** @type {(order: () => Promise<void>) => () => unknown} */
  const give = (order) => async () => (await command(board, order)) && dialog.close();
  /** @type {(ms: () => number) => () => unknown} */
  const start = (ms) => () => {
    const seconds = Math.ceil(ms() / 1000);
    if (seconds > MAX_HOURS * 3600) return say(`A timer can run for ${MAX_HOURS} hours at most.`);
    return give(() => board.startTimer(Math.max(seconds, 1)))();
  };
  const left = () => Math.max(leftMsOf(board) ?? 0, 0);
  const presets = MINUTES.map((minutes) =>
    button(
      "plain",
      start(() => minutes * 60_000),
      `${minutes} min`,
    ),
  );
  const length = h("input", { type: "number", min: 0.05, step: "any", required: true });
  const other = form(
    "link",
    start(() => Math.round(length.valueAsNumber * 60_000)),
    field("Another length, in minutes", length),
    h("button", { class: "plain" }, "Start"),
  );
  const hold =
    board.timerPausedMs === null
      ? left() > 0 &&
        button(
          "primary",
          give(() => board.pauseTimer()),
          "Pause",
        )
      : button("primary", start(left), "Resume");
  const stop = button(
    "danger",
    give(() => board.stopTimer()),
    "Stop the timer",
  );
  const longer = button(
    "plain",
    start(() => left() + 60_000),
    "Add a minute",
  );
  const dialog = openDialog(
    "Timer",
    h("div", { class: "stack" }, h("div", { class: "presets" }, ...presets), other),
    leftMsOf(board) !== null && h("footer", {}, stop, longer, hold),
  );
}
