/** A modal dialog. It stands apart from the wall, so no redraw touches what is typed in it. */

import { redraw } from "./commands.js";
import { button, iconButton } from "./controls.js";
import { h, keepingFocus } from "./dom.js";
import { entityOf } from "./kinds.js";

/** @import { Board, Id } from "../dotboard.js" */
/** @import { Child } from "./dom.js" */

let opened = 0;

/** @param {string} title @param {...Child} content */
export function openDialog(title, ...content) {
  const id = `sheet-${++opened}`;
  /** @type {HTMLDialogElement} */
  const dialog = h(
    "dialog",
    { "aria-labelledby": id, close: () => dialog.remove() },
    h(
      "header",
      {},
      h("h2", { id, dir: "auto" }, title),
      iconButton("close", "Close", () => dialog.close()),
    ),
    h("div", { class: "problem", role: "alert" }),
    ...content,
  );
  document.body.append(dialog);
  dialog.showModal();
  // The notices offer whatever is typed and has no box open.
  dialog.addEventListener("close", redraw);
  redraw();
  return dialog;
}

/**
 * Ask before what cannot be taken back. The dialog closes once `work` says that it went through.
 * @param {string} question @param {string} consequence @param {string} yes
 * @param {() => boolean | Promise<boolean>} work
 * @param {Child} [choices] controls that `work` reads
 */
export function confirm(question, consequence, yes, work, choices) {
  const agree = async () => (await work()) && dialog.close();
  const no = button("plain", () => dialog.close(), "Cancel");
  const footer = h("footer", {}, no, button("primary", agree, yes));
  const dialog = openDialog(question, h("p", {}, consequence), choices, footer);
  dialog.classList.add("narrow");
  return dialog;
}

/**
 * Draw now, and after each of the board's events until the dialog closes.
 * @param {HTMLDialogElement} dialog @param {Board} board @param {() => void} draw
 */
export function follow(dialog, board, draw) {
  draw();
  const again = () => keepingFocus(draw);
  addEventListener("redraw", again);
  dialog.addEventListener("close", board.subscribe(again));
  dialog.addEventListener("close", () => removeEventListener("redraw", again));
}

/**
 * Close a card's dialog when the card has gone, as when its user may no longer read it.
 * @param {HTMLDialogElement} dialog @param {Board} board @param {Id} id
 */
export function closeWith(dialog, board, id) {
  follow(dialog, board, () => entityOf(board, id) || dialog.close());
}
