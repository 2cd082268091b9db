/**
 * One ordered table of a client's operations, from their making to the server's answer.
 *
 * | Stage    | The operation… |
 * |----------|----------------|
 * | open     | belongs to a transaction that has not ended. |
 * | unsaved  | is known to nothing outside this client, which has no store. |
 * | unsent   | is in the store, where another tab may find it, or was sent on a lost connection. |
 * | sent     | awaits its answer on this connection. |
 * | accepted | stays in the store until the stored copy of the board holds it. |
 * | refused  | is a rejection, until the user dismisses it. |
 *
 * The first four are *pending*. A command or a question is a row too, because it is answered after
 * all that was done before it. Such a row is never stored.
 *
 * The operations of a transaction are stored in one write, sent in one go and answered together.
 *
 * Keystrokes join the last operation until it is sent. If it is in the store, they do so only while
 * there is no connection, and it is stored as *growing*. No tab sends such an operation without
 * first taking that mark away, and no keystroke joins it after that. So a dot has one content.
 *
 * A *draft* is an operation that a user made while they were told that nobody would see it. It can
 * reach the server after the reveal, for example when it was typed offline. So each draft is marked
 * as it is sent, if a later draft changes the same entity or the entity is in the trash. The server
 * keeps the entity hidden until the last draft has come, and others get only the result.
 */

import { fieldDelta } from "../crdt/delta.js";
import { Operation } from "../crdt/operation.js";
import { OutboxFull, oversized } from "../errors.js";
import { LIMITS } from "../limits.js";
import { byteLength, copyOf, formatNumber } from "../values.js";

/** @import { Doc } from "../crdt/doc.js" */
/** @import { Standalone } from "../crdt/fields/index.js" */
/** @import { OutboxStore, StoredOperation } from "../storage/outbox-store.js" */
/** @import { Id, Rejection } from "../types.js" */

/**
 * @typedef {string | number} Key The dot of an operation or a command, or a question's id.
 * @typedef {"open" | "unsaved" | "unsent" | "sent" | "accepted" | "refused"} Stage
 * @typedef {"signed" | "before_reveal" | "undo" | "more" | "recovered"} Flag Says how an operation
 *   was made. Each is a key of the `op` message, except "recovered", which marks what recovery.js
 *   has rebuilt.
 * @typedef {object} Transaction
 * @property {Id[]} dots
 * @property {boolean} [foundNoRoom] The store could not take one of its rejections.
 * @typedef {object} OperationRow
 * @property {Stage} stage
 * @property {number} [bytes] Its size, once it has been sent.
 * @property {Operation} operation
 * @property {Transaction} [transaction] The one that it belongs to, if that has other operations.
 * @property {number} order Its place among the operations of all tabs.
 * @property {string} login The `login` of the tab that made it.
 * @property {boolean} isDraft
 * @property {Flag[]} flags
 * @property {string} version That of the board's type whose names it has: see translating.js.
 * @property {boolean} [mayBeForgotten] The board may have accepted it, and then forgotten it.
 * @property {boolean} [foundNoRoom] The store could not take it.
 * @property {Rejection} [rejection]
 * @typedef {object} RequestRow
 * @property {Stage} stage
 * @property {number} [bytes]
 * @property {undefined} [operation]
 * @property {object} message
 * @property {any[]} items What has come of the answer.
 * @property {(items: any[]) => void} resolve
 * @property {(why: Error) => void} reject
 */

/** @type {(row: OperationRow | RequestRow) => boolean} */
const isPending = ({ stage }) => stage !== "accepted" && stage !== "refused";

/** What the limits of a transaction count. The server may find more parts, as in a set. */
const NO_SIZE = { operations: 0, parts: 0, bytes: 0 };

export class Outbox {
  /** Whose operations these are. */
  user = "";
  /** The start of the digest of this tab's token, if it has one. */
  login = "";
  /** That of the board's type, under which new operations are made. */
  version = "";
  /**
   * The actors that the server takes for this user's, and whether each is known to sign.
   * @type {Map<string, boolean>}
   */
  actors = new Map();
  /** @type {Map<Key, OperationRow | RequestRow>} */
  #rows = new Map();
  /** How many operations are in each stage. */
  #counts = { open: 0, unsaved: 0, unsent: 0, sent: 0, accepted: 0, refused: 0 };
  /** The row that keystrokes may join. @type {OperationRow | undefined} */
  #growing;
  /** The rows of the transaction that is being made. @type {OperationRow[] | null} */
  open = null;
  /** Their size after none of them, after one, and so on. */
  #openSizes = [NO_SIZE];
  /** Null until it is needed again. @type {Rejection[] | null} */
  #rejections = null;
  #isOffline = true;
  #order = 0;
  /**
   * Finds the dependents of a refused write. It is made at a refusal, and kept for the next.
   * @type {Map<Standalone, (dot: Id) => Id[]>}
   */
  #dependents = new Map();
  #store;

  /** @param {OutboxStore | null} store */
  constructor(store) {
    this.#store = store;
  }

  // Reading

  /** @param {Key} key */
  has(key) {
    return this.#rows.has(key);
  }

  /** @param {Key} key */
  isRefused(key) {
    return this.#rows.get(key)?.stage === "refused";
  }

  get pendingCount() {
    const { open, unsaved, unsent, sent } = this.#counts;
    return open + unsaved + unsent + sent;
  }

  get pending() {
    return this.#operations.filter(isPending);
  }

  /** The pending operations that would be lost if the tab closed now. */
  get notInStore() {
    return this.pending.filter((row) => !this.#store || row.foundNoRoom);
  }

  /** Oldest first. */
  get rejections() {
    this.#rejections ??= this.#operations.flatMap(({ rejection }) => rejection ?? []);
    return this.#rejections;
  }

  /** The rows of the pending and of the refused operations. */
  get unaccepted() {
    return this.#operations.filter(({ stage }) => stage !== "accepted");
  }

  /** The row of a pending operation. @param {Key} key */
  find(key) {
    const row = this.#rows.get(key);
    return row?.operation && isPending(row) ? row : undefined;
  }

  get #operations() {
    return [...this.#rows.values()].filter((row) => row.operation !== undefined);
  }

  // Adding

  /**
   * Store and queue all of these, or none.
   * @param {Operation[]} operations @param {boolean} isDraft @param {Flag[]} flags
   */
  add(operations, isDraft, flags) {
    if (this.pendingCount + this.#counts.refused + operations.length > LIMITS.MAX_OUTBOX) {
      throw new OutboxFull(`the outbox holds ${LIMITS.MAX_OUTBOX} operations at most`);
    }
    const first = Math.max(Date.now(), this.#order + 1);
    /** @type {OperationRow[]} */
    const rows = operations.map((operation, at) => {
      const stage = this.#store ? "unsent" : "unsaved";
      const { login, version } = this;
      return { stage, operation, order: first + at, login, version, isDraft, flags };
    });
    if (this.open) {
      this.#addOpen(this.open, rows, flags.includes("undo"));
      return;
    }
    const mayGrow = operations[0].standalone && !flags.includes("undo");
    const growing = mayGrow && (this.#isOffline || !this.#store) ? rows.at(-1) : undefined;
    this.stopGrowing();
    try {
      for (const row of rows) this.#save(row, row === growing);
    } catch (error) {
      for (const { dot } of operations) this.#store?.remove(this.user, dot);
      throw error;
    }
    for (const row of rows) this.insert(row);
    this.#growing = growing;
  }

  begin() {
    this.stopGrowing();
    [this.open, this.#openSizes] = [[], [NO_SIZE]];
  }

  /**
   * An undo may be larger than what it takes back, so `commit` cuts it up if it must.
   * @param {OperationRow[]} open @param {OperationRow[]} rows @param {boolean} isUndo
   */
  #addOpen(open, rows, isUndo) {
    const sizes = [this.#openSizes[open.length]];
    for (const [at, row] of rows.entries()) sizes.push(plus(sizes[at], row));
    const fault = !isUndo && excess(sizes[rows.length]);
    if (fault) throw oversized(`a transaction may hold ${fault} at most`);
    for (const row of rows) this.insert(Object.assign(row, { stage: "open" }));
    open.push(...rows);
    this.#openSizes.push(...sizes.slice(1));
  }

  /** Remove the open rows after the first `kept`, and give them. @param {number} kept */
  takeBack(kept) {
    const gone = this.open?.splice(kept) ?? [];
    for (const row of gone) this.#unlist(row);
    this.#openSizes.length = kept + 1;
    return gone;
  }

  /** Store and queue the open rows. If the store has no room, this throws and they stay open. */
  commit() {
    const all = withinLimits(this.open ?? []);
    for (const rows of all.filter(({ length }) => length > 1)) {
      const transaction = { dots: rows.map(({ operation }) => operation.dot) };
      for (const row of rows) {
        row.transaction = transaction;
        if (row !== rows.at(-1)) row.flags = [...row.flags, "more"];
      }
    }
    try {
      for (const rows of all) this.#store?.put(this.user, ...rows.map((row) => storedOf(row)));
    } catch (error) {
      for (const [{ operation }] of all) {
        this.#store?.remove(this.user, operation.dot);
        this.#store?.removeTransaction(this.user, operation.dot);
      }
      throw error;
    }
    for (const row of all.flat()) this.#move(row, this.#store ? "unsent" : "unsaved");
    this.open = null;
  }

  /**
   * Store and queue what has been rebuilt, in place of any earlier row under its dot. What the
   * store has no room for is queued all the same, since the server is its only chance.
   * @param {Pick<OperationRow, "operation" | "isDraft" | "flags">} rebuilt
   */
  addRecovered(rebuilt) {
    const earlier = this.#rows.get(rebuilt.operation.dot);
    if (earlier?.operation) this.#release(earlier);
    const { login, version } = this;
    /** @type {OperationRow} */
    const row = { ...rebuilt, stage: "unsent", order: 0, login, version, mayBeForgotten: true };
    try {
      this.#save(row);
    } catch {
      row.foundNoRoom = true;
    }
    this.insert(row);
  }

  /**
   * Give rows their operations in today's names. Nothing may be in flight. The rejections are stored
   * first, and a stored row that finds no room keeps its old names, so no crash loses any work.
   * @param {Map<OperationRow, Operation | null>} news Null is for a row of which nothing is kept.
   * @param {OperationRow[]} leftOver the rejections for parts of the others
   * @param {(row: OperationRow) => void} refuse
   */
  translate(news, leftOver, refuse) {
    this.stopGrowing();
    const pending = [...news.keys()].filter(isPending);
    const transactions = new Set(pending.flatMap(({ transaction }) => transaction ?? []));
    for (const [row, operation] of news) {
      if (operation) Object.assign(row, { operation, version: this.version });
      else Object.assign(row, { transaction: undefined, flags: withoutMore(row.flags) });
    }
    this.#dependents.clear();
    this.#rejections = null;
    for (const row of leftOver) this.insert(row);
    for (const row of pending) if (!news.get(row) && this.find(row.operation.dot)) refuse(row);
    const alone = [...news.keys()].filter(
      (row) => news.get(row) && !(row.transaction && isPending(row)),
    );
    const mended = [...transactions].map((one) => ({ first: one.dots[0], rows: this.#mend(one) }));
    try {
      for (const row of [...leftOver, ...alone]) this.#save(row);
      for (const { first, rows } of mended) {
        if (rows.length) this.#store?.put(this.user, ...rows.map((row) => storedOf(row)));
        const hasMoved = rows.length < 2 || rows[0].operation.dot !== first;
        if (hasMoved) this.#store?.removeTransaction(this.user, first);
      }
    } catch {
      // They are translated again when they are next read.
    }
  }

  /** End a transaction at its last pending row. Gives its rows. @param {Transaction} transaction */
  #mend(transaction) {
    const rows = transaction.dots.flatMap((dot) => this.find(dot) ?? []);
    transaction.dots = rows.map(({ operation }) => operation.dot);
    for (const last of rows.slice(-1)) last.flags = withoutMore(last.flags);
    if (rows.length === 1) rows[0].transaction = undefined;
    return rows;
  }

  /** Move these rows before the other pending ones. @param {Operation[]} operations */
  putFirst(operations) {
    const refused = this.rejections.map(({ id }) => id);
    const rows = this.#rows;
    this.#rows = new Map();
    for (const key of [...refused, ...operations.map(({ dot }) => dot), ...rows.keys()]) {
      const row = rows.get(key);
      if (row) this.#rows.set(key, row);
    }
  }

  /** Add a row that needs no saving, since it comes from the store. @param {OperationRow} row */
  insert(row) {
    this.#rows.set(row.operation.dot, row);
    this.#counts[row.stage]++;
    if (row.rejection) this.#rejections = null;
    if (!isPending(row)) return;
    this.#order = Math.max(this.#order, row.order);
    this.#dependents.clear();
  }

  /**
   * Make a standalone write a part of the last operation, if that is growing and can take it.
   * @param {Operation} operation @param {boolean} isDraft
   */
  extendLast({ writes: [next], standalone }, isDraft) {
    const row = this.#growing;
    if (!row || row.isDraft !== isDraft) return null;
    const [earlier] = row.operation.writes;
    const isSameCell = earlier.id === next.id && earlier.key === next.key;
    const found = isSameCell && standalone?.extend(earlier, next);
    if (!found || this.#store?.isGrowing(this.user, earlier.dot) === false) return null;
    const operation = new Operation(fieldDelta(next.id, next.key, found.whole));
    this.#save({ ...row, operation }, true);
    row.operation = operation;
    this.#dependents.clear();
    return {
      operation,
      added: fieldDelta(next.id, next.key, found.added),
      counters: found.counters,
    };
  }

  /** No more keystrokes join the last operation, so any tab may send it. */
  stopGrowing() {
    const row = this.#growing;
    this.#growing = undefined;
    if (row && this.#store?.isGrowing(this.user, row.operation.dot)) this.#save(row);
  }

  /** Queue a command or a question. @type {(key: Key, message: object) => Promise<any[]>} */
  request(key, message) {
    return new Promise((resolve, reject) => {
      this.stopGrowing();
      this.#rows.set(key, {
        stage: "unsent",
        message: copyOf(message),
        items: [],
        resolve,
        reject,
      });
    });
  }

  // Sending

  /**
   * The next frame, if the window has room for one.
   * @param {() => Doc} doc with all that is pending
   * @param {(id: Id) => boolean} isThrownAway
   */
  takeFrame(doc, isThrownAway) {
    const messages = [];
    let [frameBytes, windowBytes, windowMessages] = [2, 0, 0];
    /** @type {Map<Id, Id> | undefined} */
    let lastDrafts;
    // The server answers no part of a transaction until it has all, so that may exceed the window.
    let more = false;
    for (const row of this.#rows.values()) {
      if (!isPending(row)) continue;
      const isFull = windowMessages >= LIMITS.WINDOW_MESSAGES || windowBytes >= LIMITS.WINDOW_BYTES;
      if ((isFull && !more) || row.stage === "open") break;
      more = row.operation ? row.flags.includes("more") : false;
      if (row.stage !== "sent") {
        const { operation } = row;
        let message = operation ? messageOf(row) : row.message;
        if (operation && row.isDraft) {
          lastDrafts ??= this.#lastDrafts();
          message = { ...message, ...draftMarks(operation, lastDrafts, doc(), isThrownAway) };
        }
        const text = JSON.stringify(message);
        row.bytes = byteLength(text) + 1;
        frameBytes += row.bytes;
        const fits = frameBytes <= LIMITS.MAX_FRAME_BYTES || !messages.length;
        if (!fits || messages.length === LIMITS.MAX_FRAME_MESSAGES) break;
        if (row === this.#growing) this.stopGrowing();
        this.#move(row, "sent");
        messages.push(text);
      }
      windowBytes += row.bytes ?? 0;
      windowMessages++;
    }
    return messages.length ? `[${messages.join(",")}]` : null;
  }

  /** The dot of each entity's last pending draft. */
  #lastDrafts() {
    const drafts = this.pending.filter((row) => row.isDraft).map((row) => row.operation);
    return new Map(drafts.flatMap(({ dot, subjects }) => subjects.map((id) => [id, dot])));
  }

  /** A new connection sends all again. The server gives a repeated dot its first answer. */
  rewind() {
    this.#isOffline = false;
    if (this.#store) this.stopGrowing();
    for (const row of this.#rows.values()) {
      if (row.stage === "sent") this.#move(row, "unsent");
      if (!row.operation) row.items = [];
    }
  }

  disconnected() {
    this.#isOffline = true;
  }

  // Answers

  /** @param {Key} key @param {unknown} item a part of the answer to a question */
  addItem(key, item) {
    const row = this.#rows.get(key);
    if (row && !row.operation) row.items.push(item);
  }

  /** End a command or a question. @param {Key} key @param {Error | null} error */
  settleRequest(key, error) {
    const row = this.#rows.get(key);
    if (!row || row.operation) return;
    this.#rows.delete(key);
    if (error) row.reject(error);
    else row.resolve(row.items);
  }

  /** @param {Error} why */
  abandonRequests(why) {
    for (const key of this.#rows.keys()) this.settleRequest(key, why);
  }

  /** @param {OperationRow} row */
  accept(row) {
    this.#move(row, "accepted");
  }

  /** The stored copy of the board now holds the accepted operations. */
  removeAccepted() {
    for (const row of this.#operations) if (row.stage === "accepted") this.#remove(row);
  }

  /**
   * The pending operations that the server will refuse, since it has refused this one. Those in a
   * transaction are left out, or else the rest of that would be sent without them.
   * @param {Operation} refused @param {boolean} takesAll None of them will stay pending.
   */
  dependentsOf({ dot, standalone }, takesAll) {
    if (!standalone) return [];
    if (!this.#dependents.has(standalone)) {
      const alike = this.pending.filter(({ operation }) => operation.standalone === standalone);
      this.#dependents.set(
        standalone,
        standalone.dependents(alike.map((row) => row.operation.writes[0])),
      );
    }
    const dots = this.#dependents.get(standalone)?.(dot) ?? [];
    if (!takesAll) this.#dependents.clear();
    return dots.flatMap((id) => this.find(id) ?? []).filter((row) => !row.transaction);
  }

  /**
   * Replace a row and its dependents by one rejection.
   * @param {OperationRow} row @param {OperationRow[]} dependents
   * @param {Operation} operation all of them as one @param {Rejection} rejection
   */
  refuse(row, dependents, operation, rejection) {
    /** @type {OperationRow} */
    const refused = { ...row, stage: "refused", operation, rejection };
    for (const one of [row, ...dependents]) this.#unlist(one);
    this.insert(refused);
    try {
      this.#save(refused);
      for (const one of dependents) this.#store?.remove(this.user, one.operation.dot);
    } catch {
      // With no room it stays stored as pending, and the server refuses it again next time.
      if (row.transaction) row.transaction.foundNoRoom = true;
    }
    if (row.transaction && !row.transaction.foundNoRoom && !row.flags.includes("more")) {
      this.#store?.removeTransaction(this.user, row.transaction.dots[0]);
    }
  }

  /** Gives whether it was a rejection. @param {Id} id */
  dismiss(id) {
    const row = this.#rows.get(id);
    if (!row?.operation || row.stage !== "refused") return false;
    this.#remove(row);
    return true;
  }

  /** @param {OperationRow | RequestRow} row @param {Stage} stage */
  #move(row, stage) {
    if (row.operation) {
      this.#counts[row.stage]--;
      this.#counts[stage]++;
    }
    row.stage = stage;
  }

  /** @param {OperationRow} row */
  #save(row, isGrowing = false) {
    this.#store?.put(this.user, storedOf(row, isGrowing));
  }

  /** @param {OperationRow} row */
  #remove(row) {
    this.#release(row);
    this.#store?.remove(this.user, row.operation.dot);
  }

  /** A stored transaction goes with the last of its rows. @param {OperationRow} row */
  #release(row) {
    const { transaction } = row;
    this.#unlist(row);
    const isListed = (/** @type {Id} */ dot) =>
      /** @type {OperationRow | undefined} */ (this.#rows.get(dot))?.transaction === transaction;
    if (transaction && !transaction.dots.some(isListed)) {
      this.#store?.removeTransaction(this.user, transaction.dots[0]);
    }
  }

  /** @param {OperationRow} row */
  #unlist(row) {
    this.#rows.delete(row.operation.dot);
    this.#counts[row.stage]--;
    if (row.rejection) this.#rejections = null;
    if (row === this.#growing) this.#growing = undefined;
  }
}

/** @param {Flag[]} flags */
const withoutMore = (flags) => flags.filter((flag) => flag !== "more");

/** @param {OperationRow} row @returns {StoredOperation} */
function storedOf(row, isGrowing = false) {
  const { operation, order, isDraft, flags, login, rejection } = row;
  const { dot: id, delta } = operation;
  const refusal = rejection && { reason: rejection.reason, message: rejection.message };
  const [growing, version] = [isGrowing || undefined, row.version || undefined];
  return { id, order, delta, private: isDraft, flags, login, version, refusal, growing };
}

/** @param {typeof NO_SIZE} size @param {OperationRow} row */
function plus({ operations, parts, bytes }, { operation: { dot, made, writes, delta } }) {
  const more = Number(Boolean(made)) + writes.filter(({ id }) => id !== dot).length || 1;
  const moreBytes = byteLength(JSON.stringify(delta));
  return { operations: operations + 1, parts: parts + more, bytes: bytes + moreBytes };
}

/** The limit of a transaction that this exceeds, if any. @param {typeof NO_SIZE} size */
function excess({ operations, parts, bytes }) {
  const counts = /** @type {const} */ ([
    ["operations", operations, LIMITS.MAX_TRANSACTION_OPERATIONS],
    ["parts", parts, LIMITS.MAX_TRANSACTION_PARTS],
    ["bytes", bytes, LIMITS.MAX_TRANSACTION_BYTES],
  ]);
  const found = counts.find(([, count, most]) => count > most);
  return found && `${formatNumber(found[2])} ${found[0]}`;
}

/** @param {OperationRow[]} rows */
function withinLimits(rows) {
  /** @type {OperationRow[][]} */
  const transactions = [];
  let size = NO_SIZE;
  for (const row of rows) {
    size = plus(size, row);
    if (!transactions.length || excess(size)) {
      transactions.push([]);
      size = plus(NO_SIZE, row);
    }
    transactions.at(-1)?.push(row);
  }
  return transactions;
}

/** @param {OperationRow} row @returns {object} */
function messageOf({ operation: { dot, delta }, flags, version }) {
  const sent = flags.filter((flag) => flag !== "recovered");
  const marks = Object.fromEntries(sent.map((flag) => [flag, true]));
  return { type: "op", dot, delta, ...marks, version: version || undefined };
}

/**
 * What to add to a draft's message.
 * @param {Operation} draft @param {Map<Id, Id>} lastDrafts @param {Doc} doc
 * @param {(id: Id) => boolean} isThrownAway
 */
function draftMarks({ dot, subjects, writes }, lastDrafts, doc, isThrownAway) {
  // What is in the trash counts as unfinished, since the server may refuse the delete.
  const isUnfinished = (/** @type {Id} */ id) => lastDrafts.get(id) !== dot || isThrownAway(id);
  const finished = subjects.filter((id) => !isUnfinished(id)).sort();
  if (finished.length === subjects.length) return {};
  const isWithdrawn = writes.some((write) => {
    const { id, field, key, lattice } = write;
    const [known, cell] = [doc.kindOf(id)?.field(field), doc.cell(id, key)];
    const type = known?.type ?? lattice;
    return isUnfinished(id) && type.isWithdrawn?.(write, cell, isThrownAway(id), known);
  });
  const draft = isWithdrawn ? "withdrawn" : "unfinished";
  return finished.length ? { draft, finished } : { draft };
}
