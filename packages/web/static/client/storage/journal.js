/**
 * Makes `localStorage` survive a browser that is killed.
 *
 * `localStorage` can be used without waiting, and all tabs share it, but Chromium may leave a write
 * in memory for minutes. So each write also goes to IndexedDB, which commits at once. Writes are
 * stamped, and `localStorage` holds the stamp of its last one. After a crash it is back at an
 * earlier stamp, and the later writes are done again. A removal is a write too, so what was removed
 * does not come back.
 *
 * A `localStorage` with no stamp has been cleared, as by a host at logout, and then the journal is
 * emptied too. But a crash also leaves none, if it comes before the very first stamp is on disk. So
 * while that stamp is young, each open tab keeps a *mark* in the journal. Only a mark whose tab has
 * gone without removing it shows such a crash.
 */

import { digestOf, newToken } from "../tokens.js";

/** @import { KeyValueStorage } from "../types.js" */

/**
 * @typedef {object} JournalEntry The last write to a key.
 * @property {string} key
 * @property {string | null} value Null for a removal.
 * @property {number} stamp Milliseconds since 1970, raised where needed so that stamps only grow.
 * @property {number} [prefixLength] It removes all keys whose start, of this length, has the digest
 *   `key`. So the journal does not name what was removed.
 * @property {boolean} [owed] A crash undid it, and there was no room to do it again.
 */

const VERSION = 1;
const DATABASE = "dotboard";
const WRITES = "writes";
const STAMP_KEY = `dotboard-journal ${VERSION} stamp`;
const SINCE_KEY = `dotboard-journal ${VERSION} since`; // when the first stamp was written
const MARK = `dotboard-journal ${VERSION} tab `;
const YOUNG_MS = 120_000;
const PATIENCE_MS = 10_000;
const KEEP_REMOVALS_MS = 24 * 3600_000; // long after `localStorage` has reached the disk

/** @type {Promise<KeyValueStorage> | undefined} */
let opening;

/** Null where none works: a browser may forbid it, and Node.js 25 has an empty stand-in. */
export function browserStorage() {
  try {
    return typeof localStorage.getItem === "function" ? localStorage : null;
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

/**
 * Remove all keys that begin with `prefix`, from the storage and from its journal if it has one.
 * @param {KeyValueStorage} storage @param {string} prefix
 */
export async function removeAll(storage, prefix) {
  if (storage instanceof Journal) await storage.removeAll(prefix);
  else for (const key of keysOf(storage)) if (key.startsWith(prefix)) storage.removeItem(key);
}

/** @type {(storage: KeyValueStorage) => string[]} */
export const keysOf = (storage) =>
  Array.from({ length: storage.length }, (_, at) => storage.key(at) ?? "");

class Journal {
  #storage;
  #database;
  /** The writes that wait for the transaction under way. @type {Map<string, JournalEntry>} */
  #waiting = new Map();
  #busy = false;
  #warned = false;
  #mark = MARK + newToken();
  /** Ends the time in which this tab keeps its mark. */
  #unmark = () => {};

  /** @param {Storage} storage @param {IDBDatabase} database */
  constructor(storage, database) {
    this.#storage = storage;
    this.#database = database;
    database.onversionchange = () => database.close(); // a newer client must not wait for this tab
    // A tab gets no event when it clears the storage itself, so it looks whenever the user leaves.
    for (const type of ["storage", "blur", "pagehide"]) {
      addEventListener(type, () => this.#stamp || this.#empty());
    }
    addEventListener("pagehide", () => this.#unmark());
    addEventListener("pageshow", ({ persisted }) => persisted && this.#markWhileYoung());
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

  /** Resolves when the removal is on disk. @param {string} prefix */
  async removeAll(prefix) {
    const removal = { key: digestOf(prefix), value: null, prefixLength: prefix.length };
    this.#removeByDigest(removal);
    for (const key of this.#waiting.keys()) if (key.startsWith(prefix)) this.#waiting.delete(key);
    const stamp = this.#nextStamp();
    await this.#write((store) => {
      store.delete(IDBKeyRange.bound(prefix, `${prefix}\uffff`));
      store.put({ ...removal, stamp });
    });
  }

  /** @param {Pick<JournalEntry, "key" | "prefixLength">} removal */
  #removeByDigest({ key: digest, prefixLength }) {
    for (const key of keysOf(this)) {
      if (digestOf(key.slice(0, prefixLength)) === digest) this.#storage.removeItem(key);
    }
  }

  /** It is one transaction, so no other tab's write falls between its reading and its writing. */
  async recover() {
    // A page on plain HTTP has no locks.
    const locks = (await navigator.locks?.query().catch(() => {}))?.held ?? [];
    await this.#transact((store) => {
      const request = store.getAll();
      request.onsuccess = () => {
        /** @type {JournalEntry[]} */
        const entries = request.result;
        const writes = entries.filter(({ key }) => !key.startsWith(MARK));
        const abandoned = entries.filter(
          ({ key }) => key.startsWith(MARK) && !locks.some(({ name }) => name === key),
        );
        for (const { key } of abandoned) store.delete(key);
        if (this.#stamp || abandoned.length) this.#reconcile(store, writes);
        else store.clear();
      };
    });
    this.#markWhileYoung();
    return this;
  }

  /** @param {IDBObjectStore} store @param {JournalEntry[]} writes */
  #reconcile(store, writes) {
    const reached = this.#stamp;
    // Removals come first, since they make room.
    writes.sort((left, right) => Number(left.value !== null) - Number(right.value !== null));
    for (const write of writes) {
      const { key, value, stamp, owed = false } = write;
      if (stamp > reached && write.prefixLength) {
        this.#removeByDigest(write);
      } else if (stamp > reached || owed) {
        const done = this.#apply(key, value);
        if (done === owed) store.put({ ...write, owed: !done });
      } else if (value !== this.getItem(key)) {
        store.put({ key, value: this.getItem(key), stamp }); // it was changed without the journal
      } else if (value === null && stamp < Date.now() - KEEP_REMOVALS_MS) {
        store.delete(key);
      }
    }
    const last = writes.reduce((latest, { stamp }) => Math.max(latest, stamp), reached);
    if (last > reached) this.#setStamp(last);
  }

  /** The storage has been cleared. */
  #empty() {
    this.#waiting.clear();
    this.#unmark();
    this.#write((store) => store.clear());
  }

  /** The tab holds a lock of the mark's name, by which other tabs know that it is still there. */
  #markWhileYoung() {
    const since = Number(this.getItem(SINCE_KEY));
    const leftMs = Math.min(since + YOUNG_MS - Date.now(), YOUNG_MS);
    if (leftMs <= 0) return;
    this.#unmark();
    this.#write((store) => store.put({ key: this.#mark, value: null, stamp: since }));
    const timer = setTimeout(() => this.#unmark(), leftMs);
    const unmarked = new Promise((resolve) => {
      this.#unmark = () => {
        this.#unmark = () => {};
        clearTimeout(timer);
        this.#write((store) => store.delete(this.#mark));
        resolve(undefined);
      };
    });
    navigator.locks?.request(this.#mark, () => unmarked).catch(() => {});
  }

  /** @param {number} stamp */
  #setStamp(stamp) {
    if (!this.#stamp) this.#apply(SINCE_KEY, String(Date.now()));
    this.#apply(STAMP_KEY, String(stamp));
  }

  #nextStamp() {
    const last = this.#stamp;
    if (!last) this.#empty();
    const stamp = Math.max(Date.now(), last + 1);
    this.#setStamp(stamp);
    if (!last) this.#markWhileYoung();
    return stamp;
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
    const stamp = this.#nextStamp();
    this.#waiting.set(key, { key, value, stamp });
    if (this.#busy) return;
    this.#busy = true;
    queueMicrotask(() => this.#commit());
  }

  async #commit() {
    while (this.#waiting.size) {
      const writes = [...this.#waiting.values()];
      this.#waiting.clear();
      await this.#write((store) => {
        for (const write of writes) store.put(write);
      });
    }
    this.#busy = false;
  }

  /** A failure is only logged. @param {(store: IDBObjectStore) => void} work */
  async #write(work) {
    try {
      await this.#transact((store) => {
        work(store);
        store.transaction.commit(); // so that it goes through even if the tab closes now
      });
    } catch (error) {
      if (!this.#warned) warn(error);
      this.#warned = true;
    }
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
