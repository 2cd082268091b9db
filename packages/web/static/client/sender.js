/** A client's messages that await an answer, in order. All are sent again on a new connection. */

import { LIMITS } from "./limits.js";

/** @typedef {string | number} Key The dot of an operation or a command, or a question's id. */

const encoder = new TextEncoder();

export class Sender {
  /** @type {Map<Key, object>} */
  #unsent = new Map();
  /** @type {Map<Key, { message: object, bytes: number }>} */
  #inFlight = new Map();
  #bytesInFlight = 0;
  /** The last message that was added, unless a server may have it. @type {Key | null} */
  neverSent = null;

  /** @param {Key} key @param {object} message */
  add(key, message) {
    this.#unsent.set(key, JSON.parse(JSON.stringify(message))); // the caller may change its own
    this.neverSent = key;
  }

  /** @param {Key} key */
  settle(key) {
    this.#bytesInFlight -= this.#inFlight.get(key)?.bytes ?? 0;
    this.#inFlight.delete(key);
    this.#unsent.delete(key);
  }

  rewind() {
    const sent = new Map([...this.#inFlight].map(([key, { message }]) => [key, message]));
    this.#unsent = new Map([...sent, ...this.#unsent]);
    this.#inFlight.clear();
    this.#bytesInFlight = 0;
  }

  /**
   * The next frame, if the window has room for one.
   * @param {(key: Key) => object} extra gives the keys that a message has only now
   */
  take(extra) {
    const messages = [];
    let frameBytes = 2;
    for (const [key, message] of this.#unsent) {
      const text = JSON.stringify({ ...message, ...extra(key) });
      const bytes = encoder.encode(text).length + 1;
      frameBytes += bytes;
      const fits = frameBytes <= LIMITS.MAX_FRAME_BYTES || !messages.length;
      if (!fits || messages.length === LIMITS.MAX_FRAME_MESSAGES || this.#windowIsFull()) break;
      this.#unsent.delete(key);
      if (key === this.neverSent) this.neverSent = null;
      this.#inFlight.set(key, { message, bytes });
      this.#bytesInFlight += bytes;
      messages.push(text);
    }
    return messages.length ? `[${messages.join(",")}]` : null;
  }

  #windowIsFull() {
    return (
      this.#inFlight.size >= LIMITS.WINDOW_MESSAGES || this.#bytesInFlight >= LIMITS.WINDOW_BYTES
    );
  }
}
