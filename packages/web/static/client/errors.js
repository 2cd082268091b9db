/** What the client throws. */

import { quoted } from "./values.js";

export class DotboardError extends Error {
  name = this.constructor.name;
}

/** Bad params, an unknown id or the wrong kind. Nothing was changed. */
export class InvalidOperation extends DotboardError {}

/** An `InvalidOperation` that a server would refuse for another reason than its shape. */
export class Unacceptable extends InvalidOperation {
  name = "InvalidOperation";

  /** @param {string} message @param {string} reason @param {string} [told] the server's words */
  constructor(message, reason, told = message) {
    super(message);
    this.refusal = { reason, message: told };
  }
}

/** The outbox, or the browser's storage, has no room. Nothing was changed. */
export class OutboxFull extends DotboardError {}

/** The stored outbox is of a newer version. It was left as it is. */
export class OutboxError extends DotboardError {}

/** The server refused a command or a question. */
export class Refused extends DotboardError {
  /** @param {string} reason @param {string} message */
  constructor(reason, message) {
    super(message);
    this.reason = reason;
  }
}

/** The board cannot be reached, or has ended the connection for good. */
export class Disconnected extends DotboardError {
  /**
   * If closing the board has lost work: those operations, oldest first.
   * @type {import("./types.js").Params[]}
   */
  lost = [];

  /** @param {string} reason @param {string} message */
  constructor(reason, message) {
    super(message);
    this.reason = reason;
  }
}

// A server gives the same message for an entity that is hidden and for one that does not exist.
const UNKNOWN = "the target is not on this board, or this user may not see it";

/** @type {(what: string, id: unknown, where?: string) => InvalidOperation} */
export const unknownTarget = (what, id, where = "") =>
  new Unacceptable(
    `${where}this board has no ${what} ${quoted(id)}`,
    "unknown_target",
    where + UNKNOWN,
  );

/** @type {(message: string) => InvalidOperation} */
export const wrongKind = (message) => new Unacceptable(message, "unknown_target");

/** @type {(message: string) => InvalidOperation} */
export const oversized = (message) => new Unacceptable(message, "too_large");
