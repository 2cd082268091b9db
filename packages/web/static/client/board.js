/** A connected board: what an application holds. Its verbs are those of Python's `Board`. */

import { caretOf } from "./anchors.js";
import { Disconnected } from "./errors.js";
import { LIMITS } from "./limits.js";
import { ops } from "./operations.js";
import { ReadableBoard } from "./readable.js";
import { State } from "./state.js";
import { digestOf, newToken } from "./tokens.js";
import { clip, presenceText } from "./values.js";

/** @import { Session } from "./session.js" */
/** @import * as T from "./types.js" */

/**
 * Operations show at once. Whatever is awaited needs the server, and waits through an outage.
 * @template [Item=T.Item] what stands in a column
 * @extends {ReadableBoard<Item>}
 */
export class Board extends ReadableBoard {
  #session;
  #core;

  /** Made by `connect`. @param {Session} session */
  constructor(session) {
    super(session);
    this.#session = session;
    this.#core = session.core;
  }

  // Operations

  /**
   * Show it at once and queue it. If the server refuses it, it turns into a rejection.
   * @param {T.Doable} params @param {T.DoOptions} [options]
   */
  do(params, options) {
    return this.#edit(() => this.#core.do(params, options ?? {}));
  }

  /** Take back this client's last operation that nobody has built on, if there is one. */
  undo() {
    return this.#edit(() => this.#core.takeBack("done"));
  }

  redo() {
    return this.#edit(() => this.#core.takeBack("undone"));
  }

  /** @param {T.Rejection} rejection */
  dismiss(rejection) {
    this.#edit(() => this.#core.dismiss(rejection.id));
  }

  /** Tell the others, unless the board hides its authors. @param {T.Id | null} id */
  setEditing(id) {
    this.#core.editing = id;
    this.#session.dispatch();
  }

  /**
   * Show the others a caret or a selection, as `person.carets`. Null takes it away.
   * @param {T.Anchor | null} start @param {T.Anchor | null} [end]
   */
  setCaret(start, end = null) {
    this.#core.caret = caretOf(start, end);
    this.#session.dispatch();
  }

  /** Share up to 1 kB of JSON, which the others read as `person.data`. @param {unknown} data */
  setPresence(data) {
    this.#core.shared = presenceText(data);
    this.#session.dispatch();
  }

  /** What is unanswered stays in the outbox, for the next `connect`. */
  close() {
    this.#session.close();
  }

  // Questions

  /** Wait until all that was done is answered, and all that the server had is here. */
  async synced() {
    await this.#ask({ type: "sync" });
  }

  /** @type {(query: string, options?: { limit?: number, neighbours?: number }) => Promise<T.Hit[]>} */
  search(query, { limit, neighbours } = {}) {
    const clipped = clip(query, LIMITS.MAX_QUERY_LEN);
    return this.#ask({ type: "search", query: clipped, limit, neighbours });
  }

  /** Groups of similar loose items. `do` an `operation` to accept one. @returns {Promise<T.Suggestion[]>} */
  async suggestGroups() {
    return (await this.#ask({ type: "suggest_groups" })).map(({ title, members, ...holder }) => {
      const moves = members.map((/** @type {T.Id} */ id) =>
        ops.Write(id, { [holder.field]: ops.NEW }),
      );
      return {
        title,
        members,
        operation: ops.Together([ops.Create(holder.kind, holder.values), ...moves]),
      };
    });
  }

  /** For the owner: those who have signed in or have been granted a role. @returns {Promise<T.Member[]>} */
  members() {
    return this.#ask({ type: "members" });
  }

  /**
   * Each value that an entity's field has had, oldest first. With no `field`, those of all its fields.
   * @param {T.Id} id @param {string} [field]
   */
  async history(id, field) {
    /** @type {T.Revision[]} */
    const found = [];
    for (;;) {
      const after = found.at(-1)?.seq;
      /** @type {T.Revision[]} */
      const page = await this.#ask({ type: "history", entity: id, field, after });
      found.push(...page);
      const length = page.reduce((sum, { value }) => sum + `${value}`.length, 0);
      if (page.length < LIMITS.MAX_REVISIONS && length < LIMITS.MAX_HISTORY_LEN) return found;
    }
  }

  /**
   * The board as this user could see it when its log was this long.
   * @param {number} seq
   * @returns {Promise<T.View<Item>>}
   */
  async viewAt(seq) {
    const pages = await this.#ask({ type: "state_at", seq });
    return new State(this.#core.schema, pages).view();
  }

  // Commands. Each applies once, and rejects with `Refused` if it is not this user's to give.

  /** @param {T.Phase} phase */
  setPhase(phase) {
    return this.#command({ name: "set_phase", phase });
  }

  /** @param {number} seconds */
  startTimer(seconds) {
    return this.#command({ name: "start_timer", seconds });
  }

  stopTimer() {
    return this.#command({ name: "stop_timer" });
  }

  pauseTimer() {
    return this.#command({ name: "pause_timer" });
  }

  /** @param {T.Id | null} id */
  setCurrent(id) {
    return this.#command({ name: "set_current", entity: id });
  }

  /** Put this user among the `members`, where the owner finds them while they are away. */
  signIn() {
    return this.#command({ name: "sign_in" });
  }

  resetVotes() {
    return this.#command({ name: "reset_votes" });
  }

  /** Only empty columns can be left out. @param {Partial<Omit<T.Settings, "mode">>} settings */
  configure(settings) {
    return this.#command({ ...settings, name: "configure" });
  }

  /** @param {string} user @param {T.Role} role */
  grant(user, role) {
    return this.#command({ name: "grant", user, role });
  }

  /** Shut a user out, until they are granted a role. @param {string} user */
  revoke(user) {
    return this.#command({ name: "grant", user, role: null });
  }

  /** A new token for this role. With `renew`, it replaces the others. @param {T.Role} role */
  async invite(role, { renew = false } = {}) {
    const token = newToken();
    await this.#command({ name: "add_invite", role, digest: digestOf(token), replace: renew });
    return token;
  }

  /** @param {T.Role} role */
  revokeInvites(role) {
    return this.#command({ name: "revoke_invites", role });
  }

  /** Remove the board from the server, with its log and its index. */
  delete() {
    return this.#command({ name: "delete_board" });
  }

  /**
   * A board that the server has disconnected still takes work, but a closed one does not.
   * @template Result
   * @param {() => Result} work
   */
  #edit(work) {
    if (this.#session.closed) throw new Disconnected("closed", "the board has been closed");
    this.#session.dispatch();
    return work();
  }

  /** @param {object} question */
  #ask(question) {
    const { ended } = this.#session;
    return ended ? Promise.reject(ended) : this.#edit(() => this.#core.ask(question));
  }

  /** @param {object} command */
  async #command(command) {
    if (this.#session.ended) throw this.#session.ended;
    await this.#edit(() => this.#core.command(command));
  }
}
