/** A modal dialog. It stands apart from the wall, so no redraw touches what is typed in it. */

import { iconButton } from "./controls.js";
import { h, keepingFocus } from "./dom.js";

/** @import { PageBoard as Board } from "./board.js" */
/** @import { Child } from "./dom.js" */

/** @param {string} title @param {...Child} content */
export function openSheet(title, ...content) {
  /** @type {HTMLDialogElement} */
  const dialog = h(
    "dialog",
    { "aria-labelledby": "sheet-title", close: () => dialog.remove() },
    h(
      "header",
      {},
      h("h2", { id: "sheet-title" }, title),
      iconButton("close", "Close", () => dialog.close()),
    ),
    h("div", { class: "problem", role: "alert" }),
    ...content,
  );
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/**
 * Draw now, and after each of the board's events until the dialog closes.
 * @param {HTMLDialogElement} dialog @param {Board} board @param {() => void} draw
 */
export function follow(dialog, board, draw) {
  draw();
  dialog.addEventListener(
    "close",
    board.subscribe(() => keepingFocus(draw)),
  );
}
