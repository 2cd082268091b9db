/** Opens a board. */

import { Board } from "./board.js";
import { Disconnected } from "./errors.js";
import { journaled, localShelf } from "./journal.js";
import { Outbox } from "./outbox.js";
import { LIMITS } from "./rules.js";
import { Session } from "./session.js";
import { clip } from "./values.js";

/**
 * @typedef {object} Options
 * @property {string} [token] An invite, or whatever the host's `authenticate` reads.
 * @property {string} [name] What the others see, where invites give the roles.
 * @property {import("./journal.js").Shelf | null} [outbox] Where the outbox is kept:
 *   `localStorage` by default, which gets a journal in IndexedDB. With null, nothing is kept.
 * @property {number} [timeoutMs] How long to try for a board that is not in the outbox.
 */

/**
 * Resolves at once if this browser has the board, even offline; otherwise with the first snapshot.
 * @param {string | URL} url `…/boards/ID`, perhaps relative. An invite link will do.
 * @param {Options} [options]
 */
export async function connect(url, options = {}) {
  return new Board(await openSession(url, options));
}

/** @param {string | URL} url @param {Options} options */
export async function openSession(url, options) {
  const { outbox: given = localShelf(), timeoutMs = 10_000 } = options;
  const address = parseAddress(url);
  const token = options.token || address.token;
  const name = options.name ? clip(options.name, LIMITS.MAX_NAME_LEN) : undefined;
  const journals = given && given === localShelf() && globalThis.indexedDB;
  const shelf = journals ? await journaled() : given;
  const outbox = shelf && new Outbox(shelf, address.url);
  const session = new Session(address.url, { token, name }, outbox);
  await session.ready(timeoutMs);
  return session;
}

/** @param {string | URL} url */
function parseAddress(url) {
  try {
    const { protocol, host, pathname, hash } = new URL(url, globalThis.location?.href);
    const path = pathname.replace(/\/$/, "");
    if (/^(http|ws)s?:$/.test(protocol) && /\/boards\/[^/]+$/.test(path)) {
      const scheme = protocol.replace("http", "ws");
      return { url: `${scheme}//${host}${path}`, token: hash.slice(1) || undefined };
    }
  } catch {} // its message would quote the URL, which may hold a token
  throw new Disconnected("invalid_url", "a board's URL is https://HOST/boards/ID");
}
