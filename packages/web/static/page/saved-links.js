/**
 * A copy of this browser's links, in a cookie that the server sets. Safari deletes all that a script
 * has stored after seven days without a visit, but spares such a cookie.
 *
 * A logout also empties `localStorage`, and must not be undone. So the script sets a cookie of its
 * own as a marker, which Safari deletes and a logout does not. The links are brought back only when
 * the marker has gone. Otherwise the server's cookie is made to follow `localStorage`.
 */

import { HOME } from "./controls.js";
import { byInvite } from "./login.js";
import { recall, remember } from "./storage.js";
import { BOARDS, keepVisit, strongestOf, visitOf, visits } from "./visited.js";

// A page also sees the cookies of the host's other ports, and of the folders above its own.
const MARKER = `dotboard-stored-${location.port}=${HOME}`;
const MARKER_AGE_S = 400 * 24 * 3600; // longer than the server's cookie lasts
const MAX_BYTES = 2800; // which is within the server's limit once it is encoded
const MAX_TITLE_LEN = 40;
const PATIENCE_MS = 5000;

/** @type {(method: string, headers?: HeadersInit) => Promise<Response>} */
const ask = (method, headers) =>
  fetch(`${HOME}saved/links`, {
    method,
    headers,
    mode: "same-origin",
    keepalive: true,
    signal: AbortSignal.timeout(PATIENCE_MS),
  });

const isMarked = () => document.cookie.split("; ").includes(MARKER);

function mark() {
  // biome-ignore lint/suspicious/noDocumentCookie: a page on plain HTTP has no cookieStore
  document.cookie = `${MARKER}; path=${HOME}; max-age=${MARKER_AGE_S}; samesite=strict`;
}

/** Bring the links back if the browser has deleted its storage. Call this before any is read. */
export async function restoreLinks() {
  if (!byInvite) return;
  try {
    if (!isMarked()) {
      const response = await ask("POST");
      if (!response.ok) return;
      saved = await response.text();
      if (saved) restore(saved);
      mark();
    }
    saveLinks();
  } catch {} // Without the marker nothing is saved over the cookie, and the next visit tries again.
}

/** @param {string} text */
function restore(text) {
  const binary = atob(text.replaceAll("-", "+").replaceAll("_", "/"));
  const bytes = Uint8Array.from(binary, (char) => char.charCodeAt(0));
  const [version, name, ...rows] = JSON.parse(new TextDecoder().decode(bytes));
  if (version !== 1) return;
  if (!recall("localStorage", "name")) remember("localStorage", "name", name);
  for (const [id, role, token, secret, title, type, createdMs] of rows) {
    const [path, tokens] = [BOARDS + id, { [role]: token }];
    const about = { title, type, role, createdMs, phase: null, openActions: 0, atMs: createdMs };
    // A visit that 0.2 stored has no secret.
    const user = secret ? { secret, isRestored: true } : {};
    if (!visitOf(path)) keepVisit({ ...about, ...user, path, tokens });
  }
}

/** As many boards as fit, the owned ones first. It is empty if there is no board. */
function encodedLinks() {
  const rows = visits().flatMap((visit) => {
    const { path, secret, title, type, createdMs = visit.atMs } = visit;
    const { role, token } = strongestOf(visit);
    const short = [...title].slice(0, MAX_TITLE_LEN).join("");
    return token ? [[path.slice(BOARDS.length), role, token, secret, short, type, createdMs]] : [];
  });
  rows.sort((left, right) => Number(right[1] === "owner") - Number(left[1] === "owner"));
  const name = recall("localStorage", "name");
  let bytes = new Uint8Array();
  for (let count = 1; count <= rows.length; count++) {
    const more = new TextEncoder().encode(JSON.stringify([1, name, ...rows.slice(0, count)]));
    if (more.length > MAX_BYTES) break;
    bytes = more;
  }
  const base64 = btoa(String.fromCharCode(...bytes));
  return base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

let saving = Promise.resolve();
/** What this tab saved last, unless another tab may have saved since. @type {string | undefined} */
let saved;

// A tab gets no event when it clears the storage itself, so it also looks when the user leaves.
for (const type of ["visits", "pagehide"]) addEventListener(type, saveLinks);
addEventListener("storage", ({ key }) => {
  saved = undefined;
  if (key === null) saveLinks(); // it was cleared
});

/** Make the cookie hold what is stored now. The requests go one by one, so that the last stands. */
export function saveLinks() {
  saving = saving
    .then(async () => {
      const links = encodedLinks();
      if (!byInvite || links === saved || !isMarked()) return;
      mark();
      const response = await (links ? ask("PUT", { "Dotboard-Links": links }) : ask("DELETE"));
      saved = response.ok ? links : undefined;
    })
    .catch(() => {
      saved = undefined; // the next change or visit tries again
    });
  return saving;
}
