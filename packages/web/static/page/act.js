/** Does what the user asks, and says why when it cannot be done. */

import { DotboardError } from "../dotboard.js";
import { h } from "./dom.js";
import { explain } from "./words.js";

/** @import { Params } from "../dotboard.js" */
/** @import { PageBoard as Board } from "./board.js" */

const TOAST_MS = 5000;

export const toasts = h("div", { class: "toasts", role: "status" });

/** Under an open dialog a toast would go unseen, so it shows there. @param {string} text */
export function say(text) {
  const inDialog = document.querySelector("dialog[open] .problem");
  const toast = h("p", {}, text);
  (inDialog ?? toasts).replaceChildren(toast);
  if (!inDialog) setTimeout(() => toast.remove(), TOAST_MS);
}

/** @param {unknown} error */
export function report(error) {
  if (!(error instanceof DotboardError)) throw error;
  say(explain(error));
}

/** Whether `work` went through. @param {() => unknown} work */
export function attempt(work) {
  try {
    work();
    return true;
  } catch (error) {
    report(error);
    return false;
  }
}

/** @type {(board: Board, params: Params) => boolean} */
export const act = (board, params) => attempt(() => board.perform(params));

/**
 * Whether it went through. A command is not queued offline: it would fire at a surprising time.
 * @param {Board} board @param {() => Promise<unknown>} request
 */
export async function online(board, request) {
  try {
    if (!board.connected) throw new DotboardError("that needs a connection, and you are offline");
    await request();
    return true;
  } catch (error) {
    report(error);
    return false;
  }
}
