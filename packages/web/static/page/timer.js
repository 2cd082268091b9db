/** The countdown that all see, and the facilitator's dialog for it. */

import { LEADERS } from "../client/permissions.js";
import { online, say } from "./act.js";
import { button, icon } from "./controls.js";
import { h, setAttribute, setText, show } from "./dom.js";
import { openSheet } from "./sheet.js";

/** @import { PageBoard as Board } from "./board.js" */

const MINUTES = [1, 2, 3, 5, 10, 15];

/** @param {Board} board @returns {import("./dom.js").Part} */
export function timer(board) {
  const [label, time] = [h("span"), h("span")];
  const opener = button("plain clock", () => openTimer(board), icon("timer"), label);
  const clock = h("p", { class: "plain clock", role: "timer" }, icon("timer"), time);
  const element = h("div", { class: "timer" }, opener, clock);
  let [tick, running] = [0, false];

  function draw() {
    const leads = LEADERS.includes(board.role);
    const leftMs = board.timerLeftMs;
    const over = leftMs !== null && leftMs <= 0;
    if (running && over) say("Time is up.");
    running = leftMs !== null && !over;
    const left = leftMs === null ? "" : over ? "Time is up" : spell(leftMs);
    setText(time, left);
    setText(label, left || "Timer");
    setAttribute(opener, "aria-label", left ? `Timer: ${left}` : null);
    setAttribute(element, "data-state", running ? "running" : over && "over");
    show(opener, leads);
    show(clock, !leads);
    show(element, leads || leftMs !== null);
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
  /** @type {(command: () => Promise<void>) => () => unknown} */
  const give = (command) => async () => (await online(board, command)) && dialog.close();
  const starts = MINUTES.map((minutes) => {
    const start = give(() => board.startTimer(minutes * 60));
    return button("plain", start, `${minutes} min`);
  });
  const stop = give(() => board.stopTimer());
  const dialog = openSheet(
    "Timer",
    h("div", { class: "presets" }, ...starts),
    board.timerEndsMs !== null && h("footer", {}, button("danger", stop, "Stop the timer")),
  );
}
