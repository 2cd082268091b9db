/** The boards that this browser has joined, with the links that it joined them by. */

import { forget, newActor } from "../dotboard.js";
import { forgetEntries, recall, recallKeys, remember } from "./storage.js";

/**
 * @typedef {object} Visit
 * @property {string} path
 * @property {string} title
 * @property {string} type The name of its schema.
 * @property {string} role
 * @property {string | null} phase
 * @property {number} openActions
 * @property {number} atMs
 * @property {Record<string, string>} tokens By the role that each gave.
 */

const START = "board ";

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

/** @type {(visit: Visit) => unknown} */
export const keepVisit = ({ path, ...visit }) =>
  remember("localStorage", START + path, JSON.stringify(visit));

/** @type {(path: string) => unknown} */
export const forgetVisit = (path) => remember("localStorage", START + path, "");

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
  forgetEntries("localStorage", path);
  forgetEntries("sessionStorage", path);
  await forget(path);
}

/** The latest first. One site may have several servers, each under a path. @param {string} prefix */
export function visitsUnder(prefix) {
  const visits = recallKeys("localStorage", START + prefix).flatMap(
    (key) => visitOf(key.slice(START.length)) ?? [],
  );
  return visits.sort((left, right) => right.atMs - left.atMs);
}
