/**
 * Makes `localStorage` survive a browser that is killed.
 *
 * `localStorage` can be used without waiting, and all tabs share it, but Chromium may leave a write
 * in memory for minutes. So each write also goes to IndexedDB, which commits at once. Writes are
 * stamped, and `localStorage` holds the stamp of its last one. After a crash it is back at an
 * earlier stamp, and the later writes are done again. A removal is a write too, so what was removed
 * does not come back.
 */

/** @import { KeyValueStorage } from "../types.js" */

/**
 * @typedef {object} JournalEntry The last write to a key.
 * @property {string} key
 * @property {string | null} value Null for a removal.
 * @property {number} stamp Milliseconds since 1970, raised where needed so that stamps only grow.
 * @property {boolean} [owed] A crash undid it, and there was no room to do it again.
 */

const VERSION = 1;
const DATABASE = "dotboard";
const WRITES = "writes";
const STAMP_KEY = `dotboard-journal ${VERSION} stamp`;
const PATIENCE_MS = 10_000;
const KEEP_REMOVALS_MS = 24 * 3600_000; // long after `localStorage` has reached the disk

/** @type {Promise<KeyValueStorage> | undefined} */
let opening;

/** Null where the browser has none, or forbids it. */
export function browserStorage() {
  try {
    return globalThis.localStorage ?? null;
  } catch {
    return null;
  }
}

/**
 * `localStorage` with its journal, once all that a crash undid is back. Where IndexedDB fails, it
 * is `localStorage` alone.
 * @returns {Promise<KeyValueStorage>}
 */
export function journaled() {
  opening ??= new Promise((resolve, reject) => {
    let late = false;
    const timer = setTimeout(() => {
      late = true;
      reject(new Error("it does not answer"));
    }, PATIENCE_MS);
    const request = indexedDB.open(DATABASE, VERSION);
    request.onupgradeneeded = () => request.result.createObjectStore(WRITES, { keyPath: "key" });
    request.onerror = () => reject(request.error);
    request.onsuccess = () => {
      clearTimeout(timer);
      if (late) request.result.close();
      else resolve(new Journal(localStorage, request.result).recover());
    };
  }).catch((error) => {
    warn(error);
    return localStorage;
  });
  return opening;
}

/** @param {unknown} error */
function warn(error) {
  console.warn(`dotboard: IndexedDB failed, so a crash may lose recent offline work: ${error}`);
}

class Journal {
  #storage;
  #database;
  /** The writes that wait for the transaction under way. @type {Map<string, JournalEntry>} */
  #waiting = new Map();
  #busy = false;
  #warned = false;

  /** @param {Storage} storage @param {IDBDatabase} database */
  constructor(storage, database) {
    this.#storage = storage;
    this.#database = database;
    database.onversionchange = () => database.close(); // a newer client must not wait for this tab
  }

  get length() {
    return this.#storage.length;
  }

  /** @param {number} at */
  key(at) {
    return this.#storage.key(at);
  }

  /** @param {string} key */
  getItem(key) {
    return this.#storage.getItem(key);
  }

  /** @param {string} key @param {string} value */
  setItem(key, value) {
    this.#storage.setItem(key, value);
    this.#record(key, value);
  }

  /** @param {string} key */
  removeItem(key) {
    this.#storage.removeItem(key);
    this.#record(key, null);
  }

  /** It is one transaction, so no other tab's write falls between its reading and its writing. */
  async recover() {
    await this.#transact((store) => {
      const request = store.getAll();
      request.onsuccess = () => this.#reconcile(store, request.result);
    });
    return this;
  }

  /** @param {IDBObjectStore} store @param {JournalEntry[]} writes */
  #reconcile(store, writes) {
    const reached = this.#stamp;
    // Removals come first, since they make room.
    writes.sort((left, right) => Number(left.value !== null) - Number(right.value !== null));
    for (const write of writes) {
      const { key, value, stamp, owed = false } = write;
      if (stamp > reached || owed) {
        const done = this.#apply(key, value);
        if (done === owed) store.put({ ...write, owed: !done });
      } else if (value !== this.getItem(key)) {
        store.put({ key, value: this.getItem(key), stamp }); // it was changed without the journal
      } else if (value === null && stamp < Date.now() - KEEP_REMOVALS_MS) {
        store.delete(key);
      }
    }
    const last = writes.reduce((latest, { stamp }) => Math.max(latest, stamp), reached);
    if (last > reached) this.#apply(STAMP_KEY, String(last));
  }

  get #stamp() {
    return Number(this.getItem(STAMP_KEY)) || 0;
  }

  /** Whether there was room. @param {string} key @param {string | null} value */
  #apply(key, value) {
    try {
      if (value === null) this.#storage.removeItem(key);
      else this.#storage.setItem(key, value);
      return true;
    } catch {
      return false;
    }
  }

  /** @param {string} key @param {string | null} value */
  #record(key, value) {
    const stamp = Math.max(Date.now(), this.#stamp + 1);
    this.#apply(STAMP_KEY, String(stamp));
    this.#waiting.set(key, { key, value, stamp });
    if (this.#busy) return;
    this.#busy = true;
    queueMicrotask(() => this.#commit());
  }

  async #commit() {
    while (this.#waiting.size) {
      const writes = [...this.#waiting.values()];
      this.#waiting.clear();
      try {
        await this.#transact((store) => {
          for (const write of writes) store.put(write);
          store.transaction.commit(); // so that it goes through even if the tab closes now
        });
      } catch (error) {
        if (!this.#warned) warn(error);
        this.#warned = true;
      }
    }
    this.#busy = false;
  }

  /** Resolves when the work is on disk. @param {(store: IDBObjectStore) => void} work */
  #transact(work) {
    return new Promise((resolve, reject) => {
      const transaction = this.#database.transaction(WRITES, "readwrite", { durability: "strict" });
      transaction.oncomplete = resolve;
      transaction.onabort = () => reject(transaction.error);
      work(transaction.objectStore(WRITES));
    });
  }
}

/** `localStorage` with the journal that makes it survive a crash. Null where there is none. */
export async function durableStorage() {
  return browserStorage() && globalThis.indexedDB ? journaled() : browserStorage();
}
