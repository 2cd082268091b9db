/** The facilitator's dialog of a board's settings. */

import { LIMITS } from "../client/limits.js";
import { mend } from "../client/values.js";
import { online } from "./act.js";
import { button, field, form } from "./controls.js";
import { h } from "./dom.js";
import { openSheet } from "./sheet.js";

/** @import { PageBoard as Board } from "./board.js" */

/** @param {Board} board */
export function openSettings(board) {
  const { settings } = board;
  const title = h("input", { value: settings.title, maxlength: LIMITS.MAX_NAME_LEN, dir: "auto" });
  const range = { min: 0, max: LIMITS.MAX_VOTE_LIMIT, required: true };
  const votes = h("input", { type: "number", value: settings.vote_limit, ...range });

  /** @param {() => Promise<void>} command */
  const finish = async (command) => (await online(board, command)) && dialog.close();
  const read = () => ({ title: mend(title.value), vote_limit: votes.valueAsNumber });
  const begunWith = new Map(Object.entries(read()));

  /** Only what was changed here is sent, so what another changed meanwhile stands. */
  function save() {
    const changes = Object.entries(read()).filter(([key, value]) => value !== begunWith.get(key));
    if (changes.length) finish(() => board.configure(Object.fromEntries(changes)));
    else dialog.close();
  }

  const reset = button("danger", () => {
    if (reset.dataset.sure) finish(() => board.resetVotes());
    reset.dataset.sure = "yes";
    reset.textContent = "Really reset all votes?";
  });
  reset.append("Reset votes");

  const footer = h("footer", {}, reset, h("button", { class: "primary" }, "Save"));
  const dialog = openSheet(
    "Settings",
    form("stack", save, field("Title", title), field("Votes for each person", votes), footer),
  );
}
