/** The box at the foot of a column. Its draft outlives a change of phase, a reload and its tab. */

import { mend } from "../client/values.js";
import { ops } from "../dotboard.js";
import { attempt } from "./act.js";
import { form, paint, swatches, textBox } from "./controls.js";
import { h, setAttribute, show } from "./dom.js";
import { Draft } from "./drafts.js";
import { columnTitle } from "./words.js";

/** @import { PageBoard as Board } from "./board.js" */

/** @param {Board} board @param {string} column @param {string} color */
export function composer(board, column, color) {
  const box = textBox({ placeholder: "Add a sticker…" });
  const draft = new Draft(`column ${column}`);
  box.value = draft.found?.text ?? "";
  color = draft.found?.color ?? color;
  const keep = () => draft.keep(box.value ? { text: box.value, color } : null);
  box.addEventListener("input", keep);
  const colors = swatches(color, (chosen) => {
    color = chosen;
    paint(element, color);
    keep();
  });
  const submit = h("button", { class: "primary small" }, "Add");
  const element = form("composer", add, box, h("div", { class: "extras" }, colors, submit));
  // Safari gives a pressed button no focus, and the extras would fold away before the click.
  element.addEventListener("mousedown", (event) => event.target === box || event.preventDefault());
  paint(element, color);

  function add() {
    const text = mend(box.value).trim();
    const create = () => board.perform(ops.CreateSticker(text, board.place(column), color));
    if (text && attempt(create)) {
      box.value = "";
      keep();
    }
    box.focus();
    requestAnimationFrame(() => element.scrollIntoView({ block: "nearest" }));
  }

  function draw() {
    setAttribute(box, "aria-label", `Add a sticker to ${columnTitle(board.settings, column)}`);
    const allowed = board.can(ops.CreateSticker("", [column, "V"]));
    // A facilitator may always add one, but past grouping the box would only be in the way.
    const timely = [null, "collect", "group"].includes(board.phase);
    show(element, (allowed && timely) || box.value);
  }

  return { element, box, draw };
}
