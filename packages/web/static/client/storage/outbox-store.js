/**
 * What a client keeps in the browser's storage, for one board.
 *
 * Each operation has a key of its own, under its user and its dot, so tabs never overwrite each
 * other's work. Any tab may send any of them: the server gives a resent dot its first answer.
 * A pending transaction has one key for all its operations, so no crash and no tab finds half of it.
 * The copy of the board is only a cache, and gives way when an operation needs its room.
 * The version is read again at each use, since a newer client in another tab may have raised it.
 * Opening an older store raises its version, so that a tab of an older release leaves it alone.
 * A store whose `user` key has gone is *forgotten*, and nothing is written to it any more.
 */

import { checkDelta } from "../crdt/delta.js";
import { Operation } from "../crdt/operation.js";
import { Disconnected, OutboxError, OutboxFull } from "../errors.js";
import { migrateCopy, migrateOperation } from "../migrations.js";
import { newToken } from "../tokens.js";
import { keysOf, removeAll } from "./journal.js";

/** @import { Flag } from "../sync/outbox.js" */
/** @import { Delta, Id, KeyValueStorage, Metadata, Refusal } from "../types.js" */

/**
 * @typedef {object} StoredOperation
 * @property {Id} id
 * @property {number} order
 * @property {Delta} delta
 * @property {boolean | null} private Whether it is a draft. Null if that is not known.
 * @property {Flag[] | null} flags Null if they are not known.
 * @property {string} login
 * @property {string} [version] That of the board's type whose names the delta has.
 * @property {Refusal} [refusal]
 * @property {boolean} [growing] Its tab may still add keystrokes to it.
 * @typedef {object} Copy The board as the server last confirmed it.
 * @property {string} login
 * @property {Metadata} standing The stored name of the client's `metadata`.
 * @property {[actor: string, name: string][]} authors
 * @property {[actor: string, signed: boolean][]} actors The user's.
 * @property {Delta} state
 * @property {boolean} [isPartial] It may lack some of the board. Such a copy is never written.
 */

const VERSION = 3;
const ROOT = "dotboard ";
const USER = " user";
const COPY = " copy";
const TRANSACTION = " transaction";

/** Remove all that is stored for a board. @param {KeyValueStorage} storage @param {string} url */
export const removeStore = (storage, url) => removeAll(storage, `${ROOT}${url} `);

export const forgotten = () =>
  new Disconnected("forgotten", "what this browser had stored of the board has been removed");

export class OutboxStore {
  #wasForgotten = false;
  #storage;
  #prefix;

  /**
   * @param {KeyValueStorage} storage @param {string} url
   * @param {string} [given] a secret to take on
   */
  constructor(storage, url, given) {
    this.#storage = storage;
    this.#prefix = ROOT + url;
    this.#checkVersion();
    const held = this.#read(this.#prefix + USER)?.secret;
    /** With an invite, this is who the user is. @type {string} */
    this.secret = given ?? (typeof held === "string" ? held : newToken());
    if (given && given !== held) this.putCopy(null); // the copy is the former user's
    this.#write(this.#prefix + USER, { version: VERSION, secret: this.secret });
  }

  get isForgotten() {
    this.#wasForgotten ||= this.#storage.getItem(this.#prefix + USER) === null;
    return this.#wasForgotten;
  }

  /** Remove what this tab has written before it heard that another had removed the store. */
  sweep() {
    const isBegunAgain = this.#storage.getItem(this.#prefix + USER) !== null;
    if (!isBegunAgain) removeAll(this.#storage, `${this.#prefix} `);
  }

  /**
   * Another tab may have removed the store, and begun a new one before this tab could look.
   * @param {StorageEvent} event
   */
  notice({ key, newValue }) {
    this.#wasForgotten ||= key === this.#prefix + USER && newValue === null;
  }

  /** Whether a storage event's key is that of an operation here. @param {string | null} key */
  holds(key) {
    return key?.startsWith(`${this.#prefix} op `) ?? false;
  }

  /**
   * The transactions of every tab, in the order in which they were made. Most are one operation.
   * @param {string} user
   * @returns {StoredOperation[][]}
   */
  transactions(user) {
    if (this.#isNewer()) return [];
    const keys = keysOf(this.#storage).filter((key) => key.startsWith(this.#keyOf(user, "")));
    const found = keys
      .map((key) => this.#read(key))
      .map((held) => (Array.isArray(held) ? held : [migrateOperation(held)]))
      .filter((all) => all.length && all.every(isWhole));
    // A transaction's rejections count only once they have all been stored, and it is removed.
    const pending = new Set(found.flatMap((all) => (all[1] ? all.map(({ id }) => id) : [])));
    return found
      .filter(([first, second]) => second || !pending.has(first.id))
      .sort(([left], [right]) => left.order - right.order);
  }

  /** Store one operation, or those of a transaction. @param {string} user @param {StoredOperation[]} all */
  put(user, ...all) {
    if (this.isForgotten) throw forgotten();
    this.#checkVersion();
    const key = this.#keyOf(user, all[0].id);
    if (all.length > 1) this.#write(key + TRANSACTION, all);
    else this.#write(key, all[0]);
  }

  /** @param {string} user @param {Id} first the dot of its first operation */
  removeTransaction(user, first) {
    this.remove(user, first + TRANSACTION);
  }

  /** Nothing, if it has gone or is damaged. @param {string} user @param {Id} id */
  operation(user, id) {
    return [migrateOperation(this.#read(this.#keyOf(user, id)))].find(isWhole);
  }

  /** False once another tab has taken the operation up. @param {string} user @param {Id} id */
  isGrowing(user, id) {
    return this.#read(this.#keyOf(user, id))?.growing === true;
  }

  /** @param {string} user @param {Id} id */
  remove(user, id) {
    if (!this.#isNewer()) this.#remove(this.#keyOf(user, id));
  }

  /** The board as it was last seen, unless that was under another login. @param {string} login */
  copy(login) {
    const copy = this.#read(this.#prefix + COPY);
    return copy?.login === login ? migrateCopy(copy) : null;
  }

  /** @param {Omit<Copy, "state"> & { state: string } | null} copy Its state is JSON already. */
  putCopy(copy) {
    if (this.#isNewer()) return;
    this.#remove(this.#prefix + COPY);
    if (!copy || this.isForgotten) return;
    const { state, ...rest } = copy;
    this.#fits(this.#prefix + COPY, `{"state":${state},${JSON.stringify(rest).slice(1)}`);
  }

  #isNewer(prefix = this.#prefix) {
    return this.#read(prefix + USER)?.version > VERSION;
  }

  #checkVersion() {
    if (!this.#isNewer()) return;
    const { version } = this.#read(this.#prefix + USER);
    throw new OutboxError(
      `the outbox is of version ${version}, and this client reads ${VERSION}: reload, or upgrade it`,
    );
  }

  /** @param {string} user @param {Id} id */
  #keyOf(user, id) {
    return `${this.#prefix} op ${JSON.stringify(user)} ${id}`;
  }

  /** The journal notes each removal, and must not name a forgotten board. @param {string} key */
  #remove(key) {
    if (this.#storage.getItem(key) !== null) this.#storage.removeItem(key);
  }

  /** @param {string} key */
  #read(key) {
    try {
      return JSON.parse(this.#storage.getItem(key) ?? "null");
    } catch {
      return null; // left as it is, for whoever can make sense of it
    }
  }

  /** @param {string} key @param {object} value */
  #write(key, value) {
    const text = JSON.stringify(value);
    if (this.#fits(key, text)) return;
    for (const other of keysOf(this.#storage)) {
      const isCopy = other.startsWith(ROOT) && other.endsWith(COPY);
      if (isCopy && !this.#isNewer(other.slice(0, -COPY.length))) this.#storage.removeItem(other);
    }
    if (!this.#fits(key, text)) throw new OutboxFull("the browser's storage is full");
  }

  /** @param {string} key @param {string} text */
  #fits(key, text) {
    try {
      this.#storage.setItem(key, text);
      return true;
    } catch {
      return false;
    }
  }
}

/** One damaged entry must not keep the others from being sent. @param {any} held */
function isWhole(held) {
  try {
    return new Operation(checkDelta(held.delta)).dot === held.id;
  } catch {
    return false;
  }
}
