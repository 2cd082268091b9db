/** Drives the core: keeps a socket up, saves, and hands the core's news to the listeners. */

import { Core } from "./core.js";
import { Disconnected } from "./errors.js";
import { Scout } from "./scout.js";
import { digestOf, newToken } from "./tokens.js";

/** @import { Outbox } from "./outbox.js" */
/** @import { BoardEvent, Options, SocketClass } from "./types.js" */

const OPEN = 1; // a WebSocket's `readyState`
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
  /** Outside a browser there is no scout. @type {Scout | null} */
  #scout;
  /** Why the last connection ended, if the connection itself showed that. @type {string | null} */
  #cause = null;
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
   * @param {Pick<Options, "token" | "name" | "secret" | "presence"> & { Socket: SocketClass }} options
   * @param {Outbox | null} outbox
   */
  constructor(url, { token, name, secret, presence, Socket }, outbox) {
    this.url = url;
    this.#token = token;
    this.#Socket = Socket;
    /** It holds the token of the last dial. @type {import("./core.js").Login} */
    this.login = { name, secret: outbox?.secret ?? secret ?? newToken() };
    if (presence === false) this.login.presence = false;
    this.core = new Core(outbox);
    this.#scout = globalThis.location ? new Scout(url) : null;
    this.#scout?.look(); // to learn, while the server is likely there, whether HTTP reaches it
    this.#on("online", () => this.#socket || this.#asking || this.#dial());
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
      if (this.#socket?.readyState === OPEN) this.#after("ready", 1000, giveUp);
      else this.#end(new Disconnected("unavailable", `the board cannot be reached: ${this.#why}`));
    };
    if (Number.isFinite(timeoutMs)) this.#after("ready", timeoutMs, giveUp);
    return new Promise((resolve, reject) => {
      const finish = (/** @type {Disconnected | void} */ why) => {
        this.listeners.delete(listener);
        this.#cancel("ready");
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
    if (socket?.readyState === OPEN) {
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
    if (typeof this.#token === "function") this.#askAndOpen(this.#token);
    else this.#open(this.#token);
  }

  /** A function that fails or hangs counts as a failed connection. @param {Function} ask */
  async #askAndOpen(ask) {
    const asking = (async () => ask())();
    this.#asking = asking;
    this.#after("silence", PATIENCE_MS, () => this.#drop("the token function does not answer"));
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
    const { outbox } = this.core;
    try {
      const copy = outbox?.copy(digestOf(token));
      if (!copy) return;
      const core = new Core(outbox);
      core.load(copy);
      core.news = [];
      [this.core, this.#copyFor] = [core, copy.login];
      if (core.standing.resume) this.#onCopy();
    } catch {} // a damaged copy: the server has a good one
  }

  /** @param {string | undefined} token */
  #open(token) {
    this.login.token = token;
    if (token && !this.core.standing.resume) this.#loadCopy(token);
    /** @type {WebSocket} */
    const socket = new this.#Socket(this.url);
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
    if (this.ended || this.#socket || this.#asking) return;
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
      // Only now is a new token known to be this same user's.
      this.#copyFor = this.login.token ? digestOf(this.login.token) : null;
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
    this.#socket = this.#asking = null;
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
