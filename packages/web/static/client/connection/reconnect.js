/**
 * When to connect again, and what to tell the console while that fails. This is the client's one
 * backoff: the waits double, and a connection that lasts starts them anew.
 *
 * A failed WebSocket tells a page nothing of why, so a probe asks over HTTP whether the server is
 * there. Firefox also delays each new WebSocket after a failure, by up to a minute, so it is best
 * not to open one in vain.
 */

import { Timers } from "./timers.js";

const FIRST_RETRY_MS = 100;
const LAST_RETRY_MS = 3000;
const STEADY_AFTER_MS = 1000; // a connection that ends sooner counts as one more failure
const WARN_AFTER_MS = 10_000;
const WARN_AGAIN_MS = 300_000;
const PROBE_TIMEOUT_MS = 5000;
const MAX_SKIPPED = 20;

export class Reconnector {
  #url;
  #dial;
  #timers = new Timers();
  #retryMs = FIRST_RETRY_MS;
  /** Why the last connection ended, if the connection itself showed that. @type {string | null} */
  #cause = null;
  /** Outside a browser there is no probe. @type {Probe | null} */
  #probe;
  /** Stands for the retry that is due, if one is. @type {object | null} */
  #retry = null;

  /** @param {string} url @param {() => void} dial */
  constructor(url, dial) {
    this.#url = url;
    this.#dial = dial;
    this.#probe = globalThis.location ? new Probe(url) : null;
    // This learns, while the server is likely there, whether HTTP reaches it.
    this.#probe?.isWorthDialling();
  }

  /** Why there is no connection. */
  get why() {
    return this.#cause ?? this.#probe?.finding ?? "the WebSocket does not open, or is closed";
  }

  /** Dial at once, in place of any retry that is due. */
  dialNow() {
    this.#retry = null;
    this.#timers.cancel("dial");
    this.#dial();
  }

  connected() {
    this.#timers.start("steady", STEADY_AFTER_MS, () => {
      this.#retryMs = FIRST_RETRY_MS;
      this.#timers.cancel("warn");
    });
  }

  /**
   * A connection has ended, or could not be made.
   * @param {string | null} cause @param {boolean} warnAtOnce unless this outage is known already
   */
  failed(cause, warnAtOnce = false) {
    this.#cause = cause;
    this.#timers.cancel("steady");
    if (warnAtOnce && !this.#timers.has("warn")) this.#warn();
    if (!this.#timers.has("warn")) this.#timers.start("warn", WARN_AFTER_MS, () => this.#warn());
    const retry = {};
    this.#retry = retry;
    const spread = 0.5 + Math.random() / 2; // so that a crowd does not come back at once
    this.#timers.start("dial", this.#retryMs * spread, async () => {
      const isWorthIt = !this.#probe || (await this.#probe.isWorthDialling());
      if (this.#retry !== retry) return;
      if (isWorthIt) this.dialNow();
      else this.failed(null);
    });
    this.#retryMs = Math.min(this.#retryMs * 2, LAST_RETRY_MS);
  }

  stop() {
    this.#retry = null;
    this.#timers.cancelAll();
  }

  #warn() {
    console.warn(`dotboard: no connection to ${this.#url}, and still trying: ${this.why}`);
    this.#timers.start("warn", WARN_AGAIN_MS, () => this.#warn());
  }
}

class Probe {
  /** What the last answer says of why a WebSocket fails. @type {string | null} */
  finding = null;
  #address;
  /** A host's policy or proxy may let only WebSockets through. Then silence here means nothing. */
  #everAnswered = false;
  #skipped = 0;

  /** @param {string} url the board's WebSocket */
  constructor(url) {
    // Every server serves this file, to a page of any origin.
    this.#address = new URL("../static/dotboard.js", url.replace("ws", "http"));
  }

  /** Whether a WebSocket is worth a try. Now and then it is, whatever HTTP says. */
  async isWorthDialling() {
    const answered = await this.#ask();
    this.#everAnswered ||= answered;
    const worthIt = answered || !this.#everAnswered || this.#skipped >= MAX_SKIPPED;
    this.#skipped = worthIt ? 0 : this.#skipped + 1;
    return worthIt;
  }

  async #ask() {
    try {
      const response = await fetch(this.#address, {
        method: "HEAD",
        cache: "no-store",
        redirect: "manual",
        signal: AbortSignal.timeout(PROBE_TIMEOUT_MS),
      });
      this.finding = findingOf(response);
      return response.status < 500;
    } catch {
      this.finding =
        "the server does not answer: check the network, the address and its certificate";
      return false;
    }
  }
}

/** @param {Response} response */
function findingOf({ type, ok, status }) {
  if (type === "opaqueredirect") return "the server redirects, which a WebSocket does not follow";
  if (!ok) return `the server answers HTTP ${status}`;
  return (
    "the server answers HTTP but not the WebSocket: check that this page is among its `origins`, " +
    "and that a proxy passes on the upgrade and the Host header"
  );
}
