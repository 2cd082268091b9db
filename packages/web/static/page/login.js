/**
 * The link that opens the board. Its token leaves the address bar at once, so that a pasted address
 * or a shared screen gives nothing away. A tab keeps the link that opened it, and a tab that was
 * opened without one takes the strongest that this browser has joined by. Once the browser
 * has forgotten the board, so has every tab.
 */

import { Disconnected, Refused } from "../dotboard.js";
import { forgetEntries, recall, remember } from "./storage.js";
import {
  dropTabsLink,
  ensureLoginId,
  keepVisit,
  loginIdOf,
  rankOf,
  strongestOf,
  visitOf,
} from "./visited.js";

/** @import { Board, Role } from "../dotboard.js" */

export const byInvite = document.documentElement.dataset.login === "invite";

const PERSONAL = "#me?";
const path = location.pathname;
const TAB_KEY = `token ${path}`;
const ID_KEY = `login ${path}`;

let token = "";
let loginId = "";

export const currentToken = () => token;

/**
 * Take what the address says, or else what is remembered. A personal link holds its maker's token,
 * so nothing of it is used or stored unless `isOwn` agrees.
 * @param {(name: string, isSomebodyElse: boolean) => Promise<boolean>} isOwn
 * @returns {Promise<string | undefined>} the secret of a personal link, or of a restored visit
 */
export async function takeLink(isOwn) {
  const { given, secret, declined } = await readAddress(isOwn);
  const tabsId = recall("sessionStorage", ID_KEY);
  if (tabsId && tabsId !== loginIdOf(path)) forgetEntries("sessionStorage", path);
  // Where nothing can be stored, only the address can bring the user back after a reload.
  if (declined || (given && remember("sessionStorage", TAB_KEY, given))) {
    history.replaceState(null, "", location.href.split("#")[0]);
  }
  const visit = visitOf(path);
  token = given || recall("sessionStorage", TAB_KEY) || strongestOf(visit).token;
  if (byInvite && !token)
    throw new Disconnected(declined ? "not_own" : "unauthorized", "no invite");
  loginId = ensureLoginId(path);
  remember("sessionStorage", ID_KEY, loginId);
  return secret ?? (visit?.isRestored ? visit.secret : undefined);
}

/** @param {(name: string, isSomebodyElse: boolean) => Promise<boolean>} isOwn */
async function readAddress(isOwn) {
  if (!byInvite || !location.hash.startsWith(PERSONAL)) return { given: location.hash.slice(1) };
  const link = Object.fromEntries(new URLSearchParams(location.hash.slice(PERSONAL.length)));
  const visit = visitOf(path);
  const isSomebodyElse = visit !== undefined && visit.secret !== link.secret;
  const agreed = link.secret && (await isOwn(link.name ?? "", isSomebodyElse));
  return agreed ? { given: link.token, secret: link.secret } : { declined: true };
}

/** The role of a link that this browser holds, if it is stronger than this tab's. @param {Board} board */
export function strongerRole(board) {
  const { role, token: held } = strongestOf(visitOf(path));
  return held && held !== token && rankOf(role) < rankOf(board.role) ? role : "";
}

export function useStrongestLink() {
  dropTabsLink(path);
  location.reload();
}

/** Whether the board was removed from the list, or the storage was cleared, since this tab opened. */
export const isForgotten = () => loginId !== "" && loginId !== loginIdOf(path);

/** Whether the board was forgotten and then joined again, so that what is stored is not this tab's. */
export const isSuperseded = () => isForgotten() && loginIdOf(path) !== "";

/**
 * Hold these new links in place of the closed ones of the same roles.
 * @param {Partial<Record<Role, string>>} fresh
 */
export function replaceLinks(fresh) {
  const visit = visitOf(path);
  if (!visit) return;
  for (const [role, now] of Object.entries(fresh)) {
    const old = Object.hasOwn(visit.tokens, role) && visit.tokens[role];
    if (!old || !now) continue;
    visit.tokens[role] = now;
    if (old !== token) continue;
    token = now;
    remember("sessionStorage", TAB_KEY, now);
  }
  keepVisit(visit);
}

/** Drop a link that no longer works, if this browser has another. Returns whether it has. */
export function fallBack() {
  const visit = visitOf(path);
  const others = Object.entries(visit?.tokens ?? {}).filter(([, held]) => held !== token);
  if (!visit || !others.length) return false;
  dropTabsLink(path);
  return keepVisit({ ...visit, tokens: Object.fromEntries(others) });
}

/**
 * Put the board on the home page. A host's token is the host's to keep.
 * @param {Board} board @param {number} [createdMs]
 */
export function noteVisit(board, createdMs = visitOf(path)?.createdMs) {
  const { settings, schema, role, phase } = board;
  const tokens = { ...visitOf(path)?.tokens, ...(byInvite && token ? { [role]: token } : {}) };
  const openActions = [...board.view().actions.values()].filter(({ done }) => !done).length;
  const about = { title: settings.title, type: schema.name, role, phase, openActions };
  const secret = byInvite ? board.secret : undefined;
  keepVisit({ ...about, path, tokens, secret, createdMs, atMs: Date.now() });
}

/** @type {(ending: string) => string} */
export const linkWith = (ending) => location.origin + path + ending;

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
  // `Authorization` is left to the browser, which may need it for a proxy's own login.
  if (token) headers.set("Dotboard-Token", token);
  if (byInvite) headers.set("Dotboard-Secret", board.secret);
  const posting = json && { method: "POST", body: JSON.stringify(json) };
  // In this mode no redirect can carry the secret to another origin.
  const asked = fetch(linkWith(`/${route}`), { headers, mode: "same-origin", ...posting });
  const response = await asked.catch(() => {
    throw new Disconnected("unavailable", "the board cannot be reached");
  });
  if (response.ok) return response;
  const { reason, message } = await response.json().catch(() => ({}));
  throw new Refused(reason ?? "unavailable", message ?? `HTTP ${response.status}`);
}
