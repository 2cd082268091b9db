/** Drives the core: keeps a socket up, saves, and hands the core's news to the listeners. */

import { Core } from "./core.js";
import { Disconnected } from "./errors.js";
import { Scout } from "./scout.js";
import { digestOf, newToken } from "./tokens.js";

/** @import { Outbox } from "./outbox.js" */
/** @import { BoardEvent } from "./types.js" */

const FIRST_RETRY_MS = 100;
const LAST_RETRY_MS = 3000;
const PATIENCE_MS = 15_000; // a page sees no pings, so it asks a quiet server whether it is there
const STEADY_AFTER_MS = 1000; // a connection that ends sooner counts as one more failure
const WARN_AFTER_MS = 10_000;
const WARN_AGAIN_MS = 300_000;
const SAVE_AFTER_MS = 500;
const ADOPT_AFTER_MS = 1500; // by then a tab that is online has sent its own work

export class Session {
  /** @type {Disconnected | null} */
  ended = null;
  closed = false;
  /** @type {Set<(event: BoardEvent) => void>} */
  listeners = new Set();
  /** @type {WebSocket | null} */
  #socket = null;
  /** @type {Map<string, ReturnType<typeof setTimeout>>} */
  #timers = new Map();
  #stop = new AbortController();
  #retryMs = FIRST_RETRY_MS;
  /** Outside a browser there is none. @type {Scout | null} */
  #scout;
  /** Why the last connection ended, if the connection itself showed that. @type {string | null} */
  #cause = null;
  /** Which login the stored copy is shown to. A cookie can't be checked here, so it gets none. */
  #copyFor;

  /**
   * @param {string} url @param {{ token?: string, name?: string }} login
   * @param {Outbox | null} outbox
   */
  constructor(url, login, outbox) {
    this.url = url;
    this.login = { ...login, secret: outbox?.secret ?? newToken() };
    this.core = new Core(outbox);
    this.#copyFor = login.token ? digestOf(login.token) : null;
    try {
      const copy = this.#copyFor && outbox?.copy(this.#copyFor);
      if (copy) this.core.load(copy);
    } catch {
      this.core = new Core(outbox); // a damaged copy: the server has a good one
    }
    this.core.news = [];
    this.#scout = globalThis.location ? new Scout(url) : null;
    this.#scout?.look(); // to learn, while the server is likely there, whether HTTP reaches it
    this.#on("online", () => this.#socket || this.#dial());
    this.#on("offline", () => this.#drop());
    this.#on("pagehide", () => this.#save());
    this.#on("storage", ({ key }) => outbox?.holds(key) && this.#adoptSoon());
    this.#dial();
  }

  /** Wait until there is a board to show. @param {number} timeoutMs */
  ready(timeoutMs) {
    if (this.core.standing.resume) return Promise.resolve();
    const giveUp = () => {
      // A snapshot that is on its way is not hurried.
      if (this.#socket?.readyState === WebSocket.OPEN) this.#after("ready", 1000, giveUp);
      else this.#end(new Disconnected("unavailable", `the board cannot be reached: ${this.#why}`));
    };
    if (Number.isFinite(timeoutMs)) this.#after("ready", timeoutMs, giveUp);
    return new Promise((resolve, reject) => {
      const listener = (/** @type {BoardEvent} */ event) => {
        if (event.kind !== "connection" && event.kind !== "ended") return;
        this.listeners.delete(listener);
        this.#cancel("ready");
        if (event.kind === "ended") reject(event.value);
        else resolve(undefined);
      };
      this.listeners.add(listener);
    });
  }

  /** Call this after anything is done to the core. */
  dispatch() {
    queueMicrotask(() => this.#flush());
  }

  close() {
    this.#flush();
    this.closed = true;
    this.#end(new Disconnected("closed", "the board has been closed"));
  }

  #flush() {
    const socket = this.#socket;
    if (socket?.readyState === WebSocket.OPEN) {
      for (const frame of this.core.outgoing()) socket.send(frame);
    }
    for (const event of this.core.news.splice(0)) {
      // Each in a microtask of its own, so that a listener that throws stops nothing else.
      for (const listener of this.listeners) {
        queueMicrotask(() => this.listeners.has(listener) && listener(event));
      }
    }
  }

  #dial() {
    this.#cancel("dial");
    const socket = new WebSocket(this.url);
    this.#socket = socket;
    socket.onopen = () => {
      socket.send(this.core.hello(this.login));
      this.#flush();
    };
    socket.onmessage = ({ data }) => this.#receive(data);
    socket.onclose = socket.onerror = () => this.#drop();
    this.#after("silence", PATIENCE_MS, () => this.#drop("the server is silent"));
  }

  async #redial() {
    const worthIt = !this.#scout || (await this.#scout.look());
    if (this.ended || this.#socket) return;
    if (worthIt) this.#dial();
    else this.#drop();
  }

  /** @param {string} frame */
  #receive(frame) {
    this.#after("silence", PATIENCE_MS, () => {
      this.#socket?.send(this.core.probe());
      this.#after("silence", PATIENCE_MS, () => this.#drop("the server is silent"));
    });
    const wasConnected = this.core.connected;
    try {
      this.core.receive(frame);
    } catch (error) {
      // A parser's message quotes the frame, which may hold somebody's text.
      const detail = error instanceof SyntaxError ? "it is not JSON" : error;
      const first = !this.#timers.has("warn");
      this.#drop(`a message from the server cannot be read (${detail})`);
      if (first) this.#warn();
      return;
    }
    if (this.core.connected && !wasConnected) {
      this.#after("steady", STEADY_AFTER_MS, () => {
        this.#retryMs = FIRST_RETRY_MS;
        this.#cancel("warn");
      });
    }
    if (!this.#timers.has("save")) this.#after("save", SAVE_AFTER_MS, () => this.#save());
    const { closing } = this.core;
    if (closing) this.#drop(`the server says: ${closing.message} (${closing.reason})`);
    this.#flush();
  }

  /** @param {string | null} cause */
  #drop(cause = null) {
    const { closing } = this.core;
    if (closing && !closing.retry) {
      this.#copyFor = null; // whoever is turned away keeps their own work, but not the board
      this.#end(new Disconnected(closing.reason, closing.message));
      return;
    }
    this.#cause = cause;
    if (!this.#timers.has("warn")) this.#after("warn", WARN_AFTER_MS, () => this.#warn());
    this.#hangUp();
    const spread = 0.5 + Math.random() / 2; // so that a crowd does not come back at once
    this.#after("dial", this.#retryMs * spread, () => this.#redial());
    this.#retryMs = Math.min(this.#retryMs * 2, LAST_RETRY_MS);
    this.#flush();
  }

  get #why() {
    return this.#cause ?? this.#scout?.finding ?? "the WebSocket does not open, or is closed";
  }

  #warn() {
    console.warn(`dotboard: no connection to ${this.url}, and still trying: ${this.#why}`);
    this.#after("warn", WARN_AGAIN_MS, () => this.#warn());
  }

  #hangUp() {
    const socket = this.#socket;
    if (socket) {
      socket.onopen = socket.onmessage = socket.onclose = null;
      socket.onerror = () => {};
      socket.close();
    }
    this.#socket = null;
    this.#cancel("silence");
    this.#cancel("steady");
    this.core.disconnected();
  }

  /** @param {Disconnected} why */
  #end(why) {
    if (this.ended) return;
    this.ended = why;
    this.#hangUp();
    this.#save();
    this.#stop.abort();
    for (const name of this.#timers.keys()) this.#cancel(name);
    this.core.abandon(why);
    this.core.news.push({ kind: "ended", value: why });
    this.#flush();
  }

  #save() {
    if (this.core.standing.resume) this.core.save(this.#copyFor);
  }

  #adoptSoon() {
    if (this.#timers.has("adopt")) return;
    this.#after("adopt", this.core.connected ? ADOPT_AFTER_MS : 0, () => {
      if (this.core.standing.resume) this.core.adopt();
      this.#flush();
    });
  }

  /** @param {string} name @param {number} delayMs @param {() => void} work */
  #after(name, delayMs, work) {
    this.#cancel(name);
    const run = () => {
      this.#timers.delete(name);
      work();
    };
    this.#timers.set(name, setTimeout(run, delayMs));
  }

  /** @param {string} name */
  #cancel(name) {
    clearTimeout(this.#timers.get(name));
    this.#timers.delete(name);
  }

  /** @param {string} type @param {(event: any) => unknown} listener */
  #on(type, listener) {
    globalThis.addEventListener?.(type, listener, { signal: this.#stop.signal });
  }
}
