/** The boards that this browser has joined, with the links that it joined them by. */

import { recall, recallKeys, remember } from "./storage.js";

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

/** The latest first. One site may have several servers, each under a path. @param {string} prefix */
export function visitsUnder(prefix) {
  const visits = recallKeys(START + prefix).flatMap(
    (key) => visitOf(key.slice(START.length)) ?? [],
  );
  return visits.sort((left, right) => right.atMs - left.atMs);
}
