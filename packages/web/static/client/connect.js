/** Opens a board. */

import { Board } from "./board.js";
import { Connection } from "./connection/connection.js";
import { Disconnected } from "./errors.js";
import { LIMITS } from "./limits.js";
import { browserStorage, journaled } from "./storage/journal.js";
import { OutboxStore, removeStore } from "./storage/outbox-store.js";
import { clip } from "./values.js";

/** @import { Item, KeyValueStorage, Options } from "./types.js" */

/**
 * Resolves at once if this browser has the board, even offline; otherwise with the first snapshot.
 * @template [InColumn=Item] what stands in a column: `Entity`, on a board that is not of stickers
 * @param {string | URL} url `…/boards/ID`, perhaps relative. An invite link will do.
 * @param {Options} [options]
 * @returns {Promise<Board<InColumn>>}
 */
export async function connect(url, options = {}) {
  const { outbox: given = browserStorage(), timeoutMs = 10_000, secret, presence } = options;
  if (secret !== undefined && !/^[!-~]{16,200}$/.test(secret)) {
    throw new Disconnected("unauthorized", "a secret is 16 to 200 ASCII characters with no space");
  }
  const address = parseAddress(url);
  const Socket = options.WebSocket ?? globalThis.WebSocket;
  if (typeof Socket !== "function") {
    const message = "there is no WebSocket class: pass one, such as that of `ws`, as `WebSocket`";
    throw new Disconnected("unavailable", message);
  }
  const token = options.token || address.token;
  const name = options.name ? clip(options.name, LIMITS.MAX_NAME_LEN) : undefined;
  const storage = needsJournal(given) ? await journaled() : given;
  if (!storage && options.outbox === undefined && globalThis.document) {
    console.warn("dotboard: this browser forbids storage, so unsent work is lost with its tab");
  }
  const store = storage && new OutboxStore(storage, address.url, secret);
  const connection = new Connection(address.url, { token, name, secret, presence, Socket }, store);
  await connection.ready(timeoutMs);
  return new Board(connection);
}

/**
 * Remove all that is stored for a board: the user's secret, the copy, and any unsent work. Wherever
 * the board is open, it ends with the reason "forgotten".
 * @param {string | URL} url as for `connect` @param {Pick<Options, "outbox">} [options]
 */
export async function forget(url, { outbox: given = browserStorage() } = {}) {
  const address = parseAddress(url);
  const storage = needsJournal(given) ? await journaled() : given;
  const removing = storage && removeStore(storage, address.url);
  // Other tabs get a storage event.
  for (const connection of Connection.live) connection.dispatch();
  await removing;
}

/** @param {KeyValueStorage | null} storage */
const needsJournal = (storage) => storage && storage === browserStorage() && globalThis.indexedDB;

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
