/**
 * Asks over HTTP whether a board's server is there. A failed WebSocket tells a page nothing of why.
 * Firefox also delays each new one after a failure, by up to a minute, so it is best not to open
 * one in vain.
 */

const PATIENCE_MS = 5000;
const MAX_HELD_BACK = 20;

export class Scout {
  /** What the last answer says of why a WebSocket fails. @type {string | null} */
  finding = null;
  #address;
  /** A host's policy or proxy may let only WebSockets through. Then silence here means nothing. */
  #everAnswered = false;
  #heldBack = 0;

  /** @param {string} url the board's WebSocket */
  constructor(url) {
    // Every server serves this file, to a page of any origin.
    this.#address = new URL("../static/dotboard.js", url.replace("ws", "http"));
  }

  /** Whether a WebSocket is worth a try. Now and then it is, whatever HTTP says. */
  async look() {
    const answered = await this.#ask();
    this.#everAnswered ||= answered;
    const worthIt = answered || !this.#everAnswered || this.#heldBack >= MAX_HELD_BACK;
    this.#heldBack = worthIt ? 0 : this.#heldBack + 1;
    return worthIt;
  }

  async #ask() {
    try {
      const response = await fetch(this.#address, {
        method: "HEAD",
        cache: "no-store",
        redirect: "manual",
        signal: AbortSignal.timeout(PATIENCE_MS),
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
