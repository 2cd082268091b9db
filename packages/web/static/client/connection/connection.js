/**
 * The client's I/O: it keeps a socket up, saves, and hands the client's events to the listeners.
 */

import { Disconnected } from "../errors.js";
import { forgotten } from "../storage/outbox-store.js";
import { Client } from "../sync/client.js";
import { digestOf, newToken } from "../tokens.js";
import { Reconnector } from "./reconnect.js";
import { Timers } from "./timers.js";

/** @import { OutboxStore } from "../storage/outbox-store.js" */
/** @import { Login } from "../sync/client.js" */
/** @import { BoardEvent, Options, SocketClass } from "../types.js" */

const OPEN = 1; // a WebSocket's `readyState`
const SILENCE_MS = 15_000; // a page sees no pings, so it asks a quiet server whether it is there
const SAVE_AFTER_MS = 500;
const SAVE_AT_LAST_MS = 60_000;
const LOAD_AFTER_MS = 1500; // by then a tab that is online has sent its own work

export class Connection {
  /** Those that have not ended. @type {Set<Connection>} */
  static live = new Set();
  /** @type {Disconnected | null} */
  ended = null;
  closed = false;
  /** @type {Set<(event: BoardEvent) => void>} */
  listeners = new Set();
  /** @type {WebSocket | null} */
  #socket = null;
  #timers = new Timers();
  #stop = new AbortController();
  #reconnector;
  #store;
  /**
   * Which login the stored copy is shown to. A cookie cannot be checked here, so a login by cookie
   * gets no copy.
   * @type {string | null}
   */
  #copyFor = null;
  #token;
  #Socket;
  /** The call of the token function that a dial waits for. @type {Promise<unknown> | null} */
  #asking = null;
  /** Tells `ready` that there is a board to show. */
  #onCopy = () => {};

  /**
   * @param {string} url
   * @param {Pick<Options, "token" | "name" | "secret" | "presence"> & { Socket: SocketClass }}
   *   options
   * @param {OutboxStore | null} store
   */
  constructor(url, { token, name, secret, presence, Socket }, store) {
    this.url = url;
    this.#token = token;
    this.#Socket = Socket;
    /** It holds the token of the last dial. @type {Login} */
    this.login = { name, secret: store?.secret ?? secret ?? newToken() };
    if (presence === false) this.login.presence = false;
    this.#store = store;
    this.client = new Client(store);
    this.#reconnector = new Reconnector(url, () => this.#dial());
    this.#on("online", () => this.#socket || this.#asking || this.#reconnector.dialNow());
    this.#on("offline", () => this.#drop());
    this.#on("pagehide", () => this.#save());
    // Storing a large copy would make a drag stutter, so it waits for a pause.
    this.#on(
      "pointermove",
      ({ buttons }) => buttons && this.#timers.has("save") && this.#saveSoon(),
    );
    this.#on("blur", () => {
      this.#timers.cancel("focus");
      this.client.outbox.stopGrowing();
    });
    // A tab that crashed may have left an operation growing. Any other has stopped by then.
    this.#on("focus", () =>
      this.#timers.start("focus", LOAD_AFTER_MS, () => this.#loadOutbox(true)),
    );
    this.#on("pageshow", () => this.#flush());
    this.#on("storage", (event) => {
      store?.notice(event);
      if (store?.holds(event.key)) this.#loadOutboxSoon();
      this.#flush();
    });
    this.#dial();
    Connection.live.add(this);
  }

  /** Wait until there is a board to show. @param {number} timeoutMs */
  ready(timeoutMs) {
    if (this.client.metadata.resume) return Promise.resolve();
    const giveUp = () => {
      // A snapshot that is on its way is not hurried.
      if (this.#socket?.readyState === OPEN) this.#timers.start("ready", 1000, giveUp);
      else
        this.#end(
          new Disconnected("unavailable", `the board cannot be reached: ${this.#reconnector.why}`),
        );
    };
    if (Number.isFinite(timeoutMs)) this.#timers.start("ready", timeoutMs, giveUp);
    return new Promise((resolve, reject) => {
      const finish = (/** @type {Disconnected | void} */ why) => {
        this.listeners.delete(listener);
        this.#timers.cancel("ready");
        if (why) reject(why);
        else resolve(undefined);
      };
      const listener = (/** @type {BoardEvent} */ event) => {
        if (event.kind === "connection") finish();
        if (event.kind === "ended") finish(event.value);
      };
      this.#onCopy = finish;
      this.listeners.add(listener);
    });
  }

  /** The token for an HTTP request. That of the last dial may have expired. */
  async freshToken() {
    return typeof this.#token === "function" ? this.#token() : this.#token;
  }

  /** Call this after anything is done to the client. */
  dispatch() {
    queueMicrotask(() => this.#flush());
  }

  /** The board is closed even if this throws. */
  close() {
    if (this.closed) return;
    this.#flush();
    this.closed = true;
    this.#end(new Disconnected("closed", "the board has been closed"));
    const lost = this.client.notInStore();
    if (!lost.length) return;
    const message = `operations that the server has not accepted are lost (${lost.length})`;
    const advice = "await `synced()` before closing, or give an `outbox`";
    throw Object.assign(new Disconnected("work_lost", `${message}: ${advice}`), { lost });
  }

  #flush() {
    if (!this.ended && this.#store?.isForgotten) {
      this.#end(forgotten());
      this.#store.sweep();
    }
    const socket = this.#socket;
    if (socket?.readyState === OPEN) {
      for (const frame of this.client.outgoing()) socket.send(frame);
    }
    for (const event of this.client.events.splice(0)) {
      // Each in a microtask of its own, so that a listener that throws stops nothing else.
      for (const listener of this.listeners) {
        queueMicrotask(() => this.listeners.has(listener) && listener(event));
      }
    }
  }

  #dial() {
    if (typeof this.#token === "function") this.#askAndOpen(this.#token);
    else this.#open(this.#token);
  }

  /** A function that fails or hangs counts as a failed connection. @param {Function} ask */
  async #askAndOpen(ask) {
    const asking = (async () => ask())();
    this.#asking = asking;
    this.#timers.start("silence", SILENCE_MS, () =>
      this.#drop("the token function does not answer"),
    );
    let cause = "the token function failed";
    try {
      const token = await asking;
      if (this.#asking !== asking) return;
      if (typeof (token ?? "") !== "string") {
        this.#drop(`the token function must give a string, not ${typeof token}`);
        return;
      }
      cause = "the WebSocket cannot be made";
      this.#open(token || undefined);
      this.#asking = null;
    } catch (error) {
      // The error's message is left out, since it may quote a token.
      const name = error instanceof Error ? error.name : typeof error;
      if (this.#asking === asking) this.#drop(`${cause} (${name})`);
    }
  }

  /** Show the stored copy, if it was kept under this same token. @param {string} token */
  #loadCopy(token) {
    try {
      const copy = this.#store?.copy(digestOf(token));
      if (!copy) return;
      [this.client, this.#copyFor] = [new Client(this.#store, copy), copy.login];
      if (this.client.metadata.resume) this.#onCopy();
    } catch {} // a damaged copy: the server has a good one
  }

  /** @param {string | undefined} token */
  #open(token) {
    this.login.token = token;
    if (token && !this.client.metadata.resume) this.#loadCopy(token);
    /** @type {WebSocket} */
    const socket = new this.#Socket(this.url);
    this.#socket = socket;
    socket.onopen = () => {
      socket.send(this.client.hello(this.login));
      this.#flush();
    };
    socket.onmessage = ({ data }) => this.#receive(data);
    socket.onclose = socket.onerror = () => this.#drop();
    this.#timers.start("silence", SILENCE_MS, () => this.#drop("the server is silent"));
  }

  /** @param {string} frame */
  #receive(frame) {
    this.#timers.start("silence", SILENCE_MS, () => {
      this.#socket?.send(this.client.heartbeat());
      this.#timers.start("silence", SILENCE_MS, () => this.#drop("the server is silent"));
    });
    const { connected: wasConnected, people } = this.client;
    const { resume } = this.client.metadata;
    try {
      this.client.receive(frame);
    } catch (error) {
      // A parser's message quotes the frame, which may hold somebody's text.
      const detail = error instanceof SyntaxError ? "it is not JSON" : error;
      this.#drop(`a message from the server cannot be read (${detail})`, true);
      return;
    }
    if (this.client.connected && !wasConnected) {
      // Only now is a new token known to be this same user's.
      this.#copyFor = this.login.token ? digestOf(this.login.token) : null;
      this.#reconnector.connected();
    }
    // Cursors may move all day, and they are no part of the copy.
    const isPresence =
      wasConnected && this.client.people !== people && this.client.metadata.resume === resume;
    if (!isPresence && !this.#timers.has("save")) this.#saveSoon();
    const { closing } = this.client;
    if (closing) this.#drop(`the server says: ${closing.message} (${closing.reason})`);
    this.#flush();
  }

  /** @param {string | null} cause @param {boolean} warnAtOnce */
  #drop(cause = null, warnAtOnce = false) {
    const { closing } = this.client;
    if (closing && !closing.retry) {
      this.#copyFor = null; // whoever is turned away keeps their own work, but not the board
      this.#end(new Disconnected(closing.reason, closing.message));
      return;
    }
    this.#closeSocket();
    this.#reconnector.failed(cause, warnAtOnce);
    this.#flush();
  }

  #closeSocket() {
    const socket = this.#socket;
    if (socket) {
      socket.onopen = socket.onmessage = socket.onclose = null;
      socket.onerror = () => {};
      socket.close();
    }
    this.#socket = this.#asking = null;
    this.#timers.cancel("silence");
    this.client.disconnected();
  }

  /** @param {Disconnected} why */
  #end(why) {
    if (this.ended) return;
    this.ended = why;
    Connection.live.delete(this);
    this.#closeSocket();
    this.#save();
    this.#stop.abort();
    this.#timers.cancelAll();
    this.#reconnector.stop();
    this.client.outbox.abandonRequests(why);
    this.client.events.push({ kind: "ended", value: why });
    this.#flush();
  }

  /** Storing the copy takes longer on a larger board, so it is done less often there. */
  #saveSoon() {
    const delayMs = Math.max(SAVE_AFTER_MS, Math.min(this.client.confirmed.entities.size, 5000));
    this.#timers.start("save", delayMs, () => this.#save());
    if (this.#timers.has("save at last")) return;
    this.#timers.start("save at last", SAVE_AT_LAST_MS, () => this.#save());
  }

  #save() {
    for (const timer of ["save", "save at last"]) this.#timers.cancel(timer);
    this.client.outbox.stopGrowing();
    if (this.client.metadata.resume) this.client.save(this.#copyFor);
  }

  #loadOutboxSoon() {
    if (this.#timers.has("load")) return;
    this.#timers.start("load", this.client.connected ? LOAD_AFTER_MS : 0, () => this.#loadOutbox());
  }

  /** @param {boolean} [isUserHere] */
  #loadOutbox(isUserHere) {
    if (this.client.metadata.resume) this.client.loadOutbox(isUserHere);
    this.#flush();
  }

  /** @param {string} type @param {(event: any) => unknown} listener */
  #on(type, listener) {
    globalThis.addEventListener?.(type, listener, { signal: this.#stop.signal });
  }
}
