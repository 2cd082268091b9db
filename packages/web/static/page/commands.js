/** Does what the user asks, and says why when it cannot be done. */

import { DotboardError, ops, Refused } from "../dotboard.js";
import { h } from "./dom.js";
import { explain } from "./labels.js";
import { discard, watchEdit, watchedEdits } from "./unsaved-text.js";

/** @import { Board, Params, Value } from "../dotboard.js" */
/** @typedef {Parameters<Board["do"]>[1]} Options */

const TOAST_MS = 5000;

export const toasts = h("div", { class: "toasts", role: "status" });

/** How many commands await the server's answer. */
export let commandsWaiting = 0;

/** For a change that is the page's own, and so no event of the board's. */
export const redraw = () => dispatchEvent(new Event("redraw"));

/** Show a text for a few seconds. It moves nothing. @param {string} text */
export function toast(text) {
  const element = h("p", {}, text);
  toasts.replaceChildren(element);
  setTimeout(() => element.remove(), TOAST_MS);
}

/** Under an open dialog a toast would go unseen, so it shows there. @param {string} text */
export function say(text) {
  const inDialog = [...document.querySelectorAll("dialog[open] .problem")].at(-1);
  if (!inDialog) return toast(text);
  inDialog.replaceChildren(h("p", {}, text));
  inDialog.scrollIntoView({ block: "nearest" });
}

/** @param {Board} board @param {unknown} error */
function report(board, error) {
  if (!(error instanceof DotboardError)) throw error;
  say(explain(error, board.phase));
}

/** Whether `work` went through. @param {Board} board @param {() => unknown} work */
export function attempt(board, work) {
  const edited = [...watchedEdits()].filter(([id]) => board.view().entities.has(id));
  try {
    work();
    // That their own edit went to the trash by their own hand is no news to the user.
    for (const [id, entry] of edited) if (board.view().deleted.has(id)) discard(entry);
    return true;
  } catch (error) {
    report(board, error);
    return false;
  }
}

/** One operation, and so one step to undo. @type {(parts: Params[]) => Params} */
export const asOne = (parts) => (parts.length === 1 ? parts[0] : ops.Together(parts));

/** What the server would refuse is not queued, and throws. @param {Board} board @param {Params} params @param {Options} [options] */
export function doAllowed(board, params, options) {
  const refusal = board.whyNot(params);
  if (refusal) throw new Refused(refusal.reason, refusal.message);
  return board.do(params, options);
}

/** Whether it was done. @type {(board: Board, params: Params, options?: Options) => boolean} */
export const act = (board, params, options) =>
  attempt(board, () => doAllowed(board, params, options));

/**
 * Make an entity from what was typed, and watch it until it is on the board. Returns its id.
 * @param {Board} board @param {string} kind @param {Record<string, Value>} values
 * @param {{ anonymous?: boolean }} typed
 */
export function create(board, kind, values, { anonymous }) {
  let id = "";
  attempt(board, () => {
    id = doAllowed(board, ops.Create(kind, values), { anonymous }).id;
    watchEdit(id);
  });
  return id;
}

/**
 * Whether it went through. Nothing is asked offline: the answer would come at a surprising time.
 * @param {Board} board @param {() => Promise<unknown>} request
 */
export async function online(board, request) {
  try {
    if (!board.connected) throw new DotboardError("that needs a connection, and you are offline");
    await request();
    return true;
  } catch (error) {
    report(board, error);
    return false;
  }
}

/** `online`, for a request that changes the board, which is not saved meanwhile. @type {typeof online} */
export async function command(board, request) {
  commandsWaiting++;
  redraw();
  try {
    return await online(board, request);
  } finally {
    commandsWaiting--;
    redraw();
  }
}

/** @type {(board: Board, id: string) => unknown} */
export const makeCurrent = (board, id) => command(board, () => board.setCurrent(id));
