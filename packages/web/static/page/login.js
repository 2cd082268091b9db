/**
 * The link that opens the board. Its token leaves the address bar at once, so that a pasted address
 * or a shared screen gives nothing away. A tab keeps the link that opened it, and a tab that was
 * opened without one takes the strongest that this browser has joined by.
 */

import { Disconnected, Refused } from "../dotboard.js";
import { recall, remember } from "./storage.js";
import { keepVisit, visitOf } from "./visited.js";

/** @import { Board } from "../dotboard.js" */

export const ROLES = /** @type {const} */ (["owner", "facilitator", "participant", "viewer"]);
export const byInvite = document.documentElement.dataset.login === "invite";

const PERSONAL = "#me?";
const path = location.pathname;
const TAB_KEY = `token ${path}`;

let token = "";

/** What the address says, or else what is remembered. A personal link has a `secret` and a `name`. */
export function takeLink() {
  const isPersonal = byInvite && location.hash.startsWith(PERSONAL);
  const personal = new URLSearchParams(isPersonal ? location.hash.slice(PERSONAL.length) : "");
  const given = isPersonal ? personal.get("token") : location.hash.slice(1);
  // Where nothing can be stored, only the address can bring the user back after a reload.
  if (given && remember("sessionStorage", TAB_KEY, given)) {
    history.replaceState(null, "", path + location.search);
  }
  const tokens = visitOf(path)?.tokens ?? {};
  const [strongest = ""] = ROLES.flatMap((role) => tokens[role] ?? []);
  token = given || recall("sessionStorage", TAB_KEY) || strongest;
  return { token, secret: personal.get("secret") ?? undefined, name: personal.get("name") ?? "" };
}

/** Drop a link that no longer works, if this browser has another. Returns whether it has. */
export function fallBack() {
  const visit = visitOf(path);
  const others = Object.entries(visit?.tokens ?? {}).filter(([, held]) => held !== token);
  if (!visit || !others.length) return false;
  remember("sessionStorage", TAB_KEY, "");
  return keepVisit({ ...visit, tokens: Object.fromEntries(others) });
}

/** Put the board on the home page. A host's token is the host's to keep. @param {Board} board */
export function noteVisit(board) {
  const { settings, schema, role, phase } = board;
  const tokens = { ...visitOf(path)?.tokens, ...(byInvite && token ? { [role]: token } : {}) };
  const openActions = [...board.view().actions.values()].filter(({ done }) => !done).length;
  const about = { title: settings.title, type: schema.name, role, phase, openActions };
  keepVisit({ ...about, path, tokens, atMs: Date.now() });
}

/** @type {(fragment: string) => string} */
export const linkWith = (fragment) => new URL(path + fragment, location.href).href;

/** A link that makes another device this same user. @param {Board} board */
export function personalLink({ secret }) {
  const name = recall("localStorage", "name");
  return linkWith(PERSONAL + new URLSearchParams({ token, secret, name }));
}

/**
 * Ask one of the board's HTTP routes, as this user.
 * @param {Board} board @param {string} route @param {object} [json] a body to post
 */
export async function request(board, route, json) {
  const headers = new Headers(json && { "Content-Type": "application/json" });
  if (token) headers.set("Authorization", `Bearer ${token}`);
  if (byInvite) headers.set("Dotboard-Secret", board.secret);
  const posting = json && { method: "POST", body: JSON.stringify(json) };
  // In this mode no redirect can carry the secret to another origin.
  const asked = fetch(`${path}/${route}`, { headers, mode: "same-origin", ...posting });
  const response = await asked.catch(() => {
    throw new Disconnected("unavailable", "the board cannot be reached");
  });
  if (response.ok) return response;
  const { reason, message } = await response.json().catch(() => ({}));
  throw new Refused(reason ?? "unavailable", message ?? `HTTP ${response.status}`);
}
