/** The boards that this browser has joined, with the links that it joined them by. */

import { forget, newActor } from "../dotboard.js";
import { HOME } from "./controls.js";
import { removeWorker } from "./offline.js";
import { forgetEntries, recall, recallKeys, remember } from "./storage.js";

/**
 * @typedef {object} Visit
 * @property {string} path
 * @property {string} title
 * @property {string} type The name of its schema.
 * @property {string} role
 * @property {string | null} phase
 * @property {number} openActions
 * @property {number} atMs The time of the last visit.
 * @property {number} [createdMs] The time at which the board was made.
 * @property {Record<string, string>} tokens By the role that each gave.
 * @property {string} [secret] Who the user is on it, where links give the roles.
 * @property {boolean} [isRestored] It came from the cookie, so the client does not have the secret.
 */

export const BOARDS = `${HOME}boards/`;
const START = "board ";

/** From the strongest to the weakest. A type's own roles stand where the participant does. */
const RANKS = new Map([
  ["owner", 0],
  ["facilitator", 1],
  ["viewer", 3],
]);

/** @type {(role: string) => number} */
export const rankOf = (role) => RANKS.get(role) ?? 2;

/** The strongest link that a visit holds, and the role that it gives. @param {Visit} [visit] */
export function strongestOf(visit) {
  const links = Object.entries(visit?.tokens ?? {}).sort(([a], [b]) => rankOf(a) - rankOf(b));
  if (!visit || !links.length) return { role: visit?.role ?? "", token: "" };
  const [[role, token]] = links;
  // The owner may have given the user another role since that link was first used.
  return { role: visit.tokens[visit.role] === token ? visit.role : role, token };
}

/** Make this tab open a board by the strongest link from now on. @type {(path: string) => unknown} */
export const dropTabsLink = (path) => remember("sessionStorage", `token ${path}`, "");

/** @param {string} path @returns {Visit | undefined} */
export function visitOf(path) {
  try {
    const visit = JSON.parse(recall("localStorage", START + path));
    const texts = [visit.title, visit.type, visit.role];
    const whole = texts.every((text) => typeof text === "string") && Number.isFinite(visit.atMs);
    return whole ? { ...visit, tokens: { ...visit.tokens }, path } : undefined;
  } catch {
    return undefined;
  }
}

/** Store a visit, or with no text remove it, and tell this tab. @param {string} path */
function storeVisit(path, text = "") {
  const stored = remember("localStorage", START + path, text);
  dispatchEvent(new Event("visits"));
  return stored;
}

/** @type {(visit: Visit) => boolean} */
export const keepVisit = ({ path, ...visit }) => storeVisit(path, JSON.stringify(visit));

/** @type {(path: string) => unknown} */
export const forgetVisit = (path) => storeVisit(path);

/**
 * A random id that lasts until the browser forgets the board. A tab keeps a copy, and by comparing
 * the two it can tell that it must forget its own link too. Empty if there is none.
 * @type {(path: string) => string}
 */
export const loginIdOf = (path) => recall("localStorage", `login ${path}`);

/** The board's login id, which is made now if there is none. @param {string} path */
export function ensureLoginId(path) {
  if (!loginIdOf(path)) remember("localStorage", `login ${path}`, newActor());
  return loginIdOf(path);
}

/** Remove all that this browser holds of a board: its links, its user, its copy and unsent work. @param {string} path */
export async function forgetBoard(path) {
  remember("localStorage", `login ${path}`, ""); // first, so that open tabs stop storing
  forgetVisit(path);
  forgetEntries("localStorage", path);
  forgetEntries("sessionStorage", path);
  await Promise.all([forget(path), removeWorker(path)]);
}

/** This server's boards, the last visited first. One site may have several servers. */
export function visits() {
  const found = recallKeys("localStorage", START + BOARDS).flatMap(
    (key) => visitOf(key.slice(START.length)) ?? [],
  );
  return found.sort((left, right) => right.atMs - left.atMs);
}
