/** What the page remembers beside the outbox. A browser may forbid storage, and then it forgets. */

import { durableStorage } from "../dotboard.js";

/** @typedef {"localStorage" | "sessionStorage"} Where */

// The version is in the key, so another version's entries are neither read nor written.
const PREFIX = "dotboard-page 1 ";

/** @type {Awaited<ReturnType<typeof durableStorage>>} */
let durable = null;
let stopped = false;

/** From now on, what is remembered in `localStorage` also survives a crash. */
export async function openStorage() {
  durable = await durableStorage();
}

/** From now on this tab stores nothing, so it cannot put back what the browser has forgotten. */
export function stopRemembering() {
  stopped = true;
}

export const isDurable = () => durable !== null;

/** The part of a key that names this board and this user. */
export const scope = () => `${location.pathname} ${document.body.dataset.user}`;

/** @param {Where} where */
const shelfOf = (where) => (where === "localStorage" && durable) || globalThis[where];

/** @param {Where} where @param {string} key */
export function recall(where, key) {
  try {
    return shelfOf(where).getItem(PREFIX + key) ?? "";
  } catch {
    return "";
  }
}

/** Whether it was stored. An empty value forgets the key. @type {(where: Where, key: string, value: string) => boolean} */
export function remember(where, key, value) {
  if (stopped && value) return false;
  try {
    if (value) shelfOf(where).setItem(PREFIX + key, value);
    else shelfOf(where).removeItem(PREFIX + key);
    return true;
  } catch {
    return false;
  }
}

/** The keys that begin with `start`. @param {Where} where @param {string} start */
export function recallKeys(where, start) {
  try {
    const keys = Object.keys(globalThis[where]).filter((key) => key.startsWith(PREFIX + start));
    return keys.map((key) => key.slice(PREFIX.length));
  } catch {
    return [];
  }
}

/** Remove every entry about a board. Each has the board's path in its key. @param {Where} where @param {string} path */
export function forgetEntries(where, path) {
  for (const key of recallKeys(where, "")) {
    if (key.split(" ").includes(path)) remember(where, key, "");
  }
}
