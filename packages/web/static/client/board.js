/** A connected board: what an application holds. Its verbs are those of Python's `Board`. */

import { download, upload } from "./connection/files.js";
import { anchorAt, caretOf, locate } from "./crdt/anchors.js";
import { isList, isPair } from "./crdt/checks.js";
import { Doc } from "./crdt/doc.js";
import { findPlace } from "./crdt/order.js";
import { LEADERS } from "./crdt/schema.js";
import { Disconnected, InvalidOperation } from "./errors.js";
import { LIMITS } from "./limits.js";
import { ops } from "./retro/layer.js";
import { columnEdits } from "./sync/columns.js";
import { readingRoles } from "./sync/rules.js";
import { digestOf, newActor, newToken } from "./tokens.js";
import { callWithoutAwait } from "./transaction.js";
import { actorOf, byteLength, clip, same, sameItems } from "./values.js";

/** @import { Connection } from "./connection/connection.js" */
/** @import { Client } from "./sync/client.js" */
/** @import { Command } from "./sync/policy.js" */
/** @import * as T from "./types.js" */

/** @type {<V>(left: Set<V>, right: Set<V>) => boolean} */
const sameMembers = (left, right) =>
  left.size === right.size && [...left].every((v) => right.has(v));

/** For `bindText`, which reads the ids of characters. @type {WeakMap<object, Client>} */
export const clients = new WeakMap();

/**
 * Operations show at once. Whatever is awaited needs the server, and waits through an outage.
 * What a board reads as is the same object until it changes, as React's stores require.
 * @template [Item=T.Item] what stands in a column
 */
export class Board {
  #connection;
  #client;
  /** What each getter gave last. @type {Map<string, any>} */
  #given = new Map();

  /** Made by `connect`. @param {Connection} connection */
  constructor(connection) {
    this.#connection = connection;
    this.#client = connection.client;
    clients.set(this, connection.client);
  }

  // What the board is now

  /**
   * The confirmed board with this client's pending operations. Empty columns are listed.
   * @returns {T.View<Item>}
   */
  view() {
    return this.#client.view();
  }

  get settings() {
    return this.#client.metadata.settings;
  }

  /** The board's type: its kinds, fields, phases, rules and limits. */
  get schema() {
    return this.#client.confirmed.schema.data;
  }

  /** Null if the board's type has no phases. */
  get phase() {
    return this.#client.metadata.phase;
  }

  /** By the server's clock, in milliseconds since 1970. */
  get timerEndsMs() {
    return this.#client.metadata.timerEndsMs;
  }

  /** The time that is left on a paused timer. `timerEndsMs` is null meanwhile. */
  get timerPausedMs() {
    return this.#client.metadata.timerPausedMs;
  }

  /** The time by the server's clock, which is right even if this device's is wrong. */
  nowMs() {
    return Date.now() + this.#client.skewMs;
  }

  /** The entity that a facilitator has asked everybody to look at. */
  get current() {
    return this.#client.metadata.current;
  }

  /** The host has made the board read-only. */
  get archived() {
    return this.#client.metadata.archived;
  }

  /** How many votes stand in all, while a secret ballot hides the others'. Otherwise null. */
  get ballots() {
    return this.#client.ballots;
  }

  /** How many people those votes are from. Null when `ballots` is. */
  get voters() {
    return this.#client.voters;
  }

  /** How far into the board's log this client has been told. */
  get seq() {
    return this.#client.metadata.resume?.[0] ?? 0;
  }

  get connected() {
    return this.#client.connected;
  }

  get people() {
    return this.#client.people;
  }

  /** The name of whoever made this entity, where the board shows authors. @param {T.Id} id */
  author(id) {
    return this.#client.authors.get(actorOf(id)) ?? null;
  }

  /**
   * @param {(event: T.BoardEvent) => void} listener
   * @returns {() => void} what unsubscribes it
   */
  subscribe(listener) {
    this.#connection.listeners.add(listener);
    return () => {
      this.#connection.listeners.delete(listener);
    };
  }

  // This user

  get user() {
    return this.#client.outbox.user;
  }

  /** With an invite, this is who the user is. Whoever has it can act as them. */
  get secret() {
    return this.#connection.login.secret;
  }

  get role() {
    return this.#client.metadata.role;
  }

  /** All roles of the board: the four that every board has, and then those of its type. */
  get roles() {
    return this.#client.doc.schema.roles;
  }

  /** Whether a role is the owner's or a facilitator's. @param {T.Role} [role] by default this user's */
  leads(role = this.role) {
    return LEADERS.includes(role);
  }

  /** Whether no rule lets a role change anything. @param {T.Role} [role] by default this user's */
  isReadOnly(role = this.role) {
    return this.#client.doc.schema.isReadOnly(role);
  }

  /**
   * The roles in which anybody may read an entity, by the rules of its own kind. Its author, or the
   * users whom it lists, may be able to read it too.
   * @param {T.Id} id
   */
  readingRoles(id) {
    return readingRoles(this.#client.doc, id);
  }

  /** The entities that this user made, and their standing votes. */
  get mine() {
    const { entities, votes } = this.#client.doc;
    const ids = [...entities.keys(), ...votes.keys()].filter(this.#client.owns);
    return this.#stable("mine", new Set(ids), sameMembers);
  }

  /** The entities of this user's that nobody else can see yet. */
  get private() {
    const ids = [...this.#client.doc.entities.keys()].filter(this.#client.isHidden);
    return this.#stable("private", new Set(ids), sameMembers);
  }

  get votesLeft() {
    return this.#client.policy.votesLeft;
  }

  /** How many operations await the server's answer. */
  get pending() {
    return this.#client.outbox.pendingCount;
  }

  /** The entities that those operations make or write to. */
  get unsent() {
    const ids = this.#client.outbox.pending.flatMap(({ operation }) => operation.subjects);
    return this.#stable("unsent", new Set(ids), sameMembers);
  }

  /** Refused operations, oldest first. Each stays until it is dismissed. */
  get rejections() {
    return this.#stable("rejections", this.#client.outbox.rejections, sameItems);
  }

  // What an operation needs, and what it would do

  /**
   * A place at the end of a column or an entity, or right beside one of its items.
   * @param {string} parent @param {{ after?: T.Id, before?: T.Id }} [beside]
   */
  place(parent, beside = {}) {
    // The key's last digits come from a name that is never used, so they tie it to nobody.
    return findPlace(
      this.#client.doc,
      parent,
      beside,
      `${newActor()}:1`,
      this.#client.continuesRun,
    );
  }

  /**
   * A position in a text that merges by characters. It stays after the same character.
   * @param {T.Id} id @param {string} field @param {number} position in code points
   */
  anchor(id, field, position) {
    return anchorAt(this.#client.doc, id, field, position);
  }

  /** Where an anchor is now. Null if its character is not here. @param {T.Anchor} anchor */
  locate(anchor) {
    return locate(this.#client.doc, anchor);
  }

  /**
   * Whether the rules and the limits allow it now. A host's hooks are not asked.
   * @param {T.Doable} params @param {Pick<T.DoOptions, "argument">} [options]
   */
  can(params, options) {
    return !this.whyNot(params, options);
  }

  /**
   * The refusal for which `can` says no, or null.
   * @param {T.Doable} params @param {Pick<T.DoOptions, "argument">} [options]
   */
  whyNot(params, options) {
    return this.#client.whyNot(params, options?.argument);
  }

  /**
   * Whether this user may give a command now, such as "set_phase".
   * @param {Command["name"]} name @param {Omit<Command, "name">} [options] of a grant or an invite
   */
  canCommand(name, options) {
    return !this.archived && this.#client.policy.mayGive({ ...options, name });
  }

  /** What `undo` would take back, or why it would do nothing. */
  nextUndo() {
    return this.#stable("nextUndo", this.#client.preview("done"), same);
  }

  nextRedo() {
    return this.#stable("nextRedo", this.#client.preview("undone"), same);
  }

  // Operations

  /**
   * Show it at once and queue it. If the server refuses it, it turns into a rejection.
   * @param {T.Doable} params @param {T.DoOptions} [options]
   */
  do(params, options) {
    return this.#edit(() => this.#client.do(params, options ?? {}));
  }

  /**
   * The operations that `work` does are accepted or refused together, and are one step for undo. An
   * exception takes them all back. `work` must not be async.
   * @template Result
   * @param {() => Result} work
   * @returns {Result} what `work` returns
   */
  transaction(work) {
    return this.#edit(() => this.#client.transaction(() => callWithoutAwait(work)));
  }

  /**
   * All that this client does until `work` has returned, or its promise has settled, is one step
   * for undo.
   * @template Result
   * @param {() => Result} work
   * @returns {Result} what `work` returns
   */
  undoStep(work) {
    const end = this.beginUndoStep();
    let result;
    try {
      result = work();
      return result instanceof Promise ? /** @type {Result} */ (result.finally(end)) : result;
    } finally {
      if (!(result instanceof Promise)) end();
    }
  }

  /**
   * All that this client does from now on is one step for undo, as for a drag.
   * @returns {() => void} what ends the step
   */
  beginUndoStep() {
    return this.#client.beginUndoStep();
  }

  /** Take back this client's last step that nobody has built on, if there is one. */
  undo() {
    return this.#edit(() => this.#client.takeBack("done"));
  }

  redo() {
    return this.#edit(() => this.#client.takeBack("undone"));
  }

  /** @param {T.Rejection} rejection */
  dismiss(rejection) {
    this.#edit(() => this.#client.dismiss(rejection.id));
  }

  /** Tell the others, unless the board hides its authors. @param {T.Id | null} id */
  setEditing(id) {
    this.#client.presence.entity = id;
    this.#connection.dispatch();
  }

  /**
   * Show the others a caret or a selection, as `person.carets`. Null takes it away.
   * @param {T.Anchor | null} start @param {T.Anchor | null} [end]
   */
  setCaret(start, end = null) {
    this.#client.presence.caret = caretOf(start, end);
    this.#connection.dispatch();
  }

  /** Share up to 1 kB of JSON, which the others read as `person.data`. @param {unknown} data */
  setPresence(data) {
    this.#client.presence.data = presenceText(data);
    this.#connection.dispatch();
  }

  /**
   * What is unanswered stays in the outbox, for the next `connect`. If there is no outbox to keep
   * it, this closes the board and throws `Disconnected`, whose `lost` has those operations.
   */
  close() {
    this.#connection.close();
  }

  // Questions

  /** Wait until all that was done is answered, and all that the server had is here. */
  async synced() {
    await this.#ask({ type: "sync" });
  }

  /**
   * @type {(query: string, options?: { limit?: number, neighbours?: number }) => Promise<T.Hit[]>}
   */
  search(query, { limit, neighbours } = {}) {
    const clipped = clip(query, LIMITS.MAX_QUERY_LEN);
    return this.#ask({ type: "search", query: clipped, limit, neighbours });
  }

  /**
   * Groups of similar loose items. `do` an `operation` to accept one.
   * @returns {Promise<T.Suggestion[]>}
   */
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

  /**
   * For the owner: those who have signed in or have been granted a role.
   * @returns {Promise<T.Member[]>}
   */
  async members() {
    const members = await this.#ask({ type: "members" });
    return members.map(({ invited_as, ...member }) => ({ ...member, invitedAs: invited_as }));
  }

  /**
   * The name of one of the `members` or the `people`, such as a user in a field. Otherwise null.
   * @param {string} user
   * @returns {Promise<string | null>}
   */
  async nameOf(user) {
    const present = this.people.find((person) => person.user === user);
    return present?.name || ((await this.#ask({ type: "name_of", user }))[0] ?? null);
  }

  /**
   * Each value that an entity's field has had, oldest first. With no `field`, those of all its
   * fields.
   * @param {T.Id} id @param {string} [field]
   */
  async history(id, field) {
    /** @type {T.Revision[]} */
    const found = [];
    for (;;) {
      const after = found.at(-1)?.seq;
      /** @type {T.Revision[]} */
      const page = await this.#ask({ type: "history", entity: id, field, after });
      const kind = this.#client.doc.kindOf(id);
      for (const revision of page) {
        const known = kind?.fields.get(revision.field);
        found.push(known ? { ...revision, value: known.toShownIfValid(revision.value) } : revision);
      }
      const length = page.reduce((sum, { value }) => sum + JSON.stringify(value).length, 0);
      if (page.length < LIMITS.MAX_REVISIONS && length < LIMITS.MAX_HISTORY_LEN) return found;
    }
  }

  /**
   * The latest changes that this user may see, of some entities or of all, newest first. For the
   * next page, pass the last `seq` as `before`. Changes that share a `seq` come together, so a page
   * may be longer than `limit`. A shorter page is the last, unless its values are very long.
   * @param {{ entity?: T.Id | T.Id[], before?: number, limit?: number }} [options]
   * @returns {Promise<T.Activity[]>}
   */
  async activity({ entity, before, limit = 50 } = {}) {
    const named = Array.isArray(entity) ? { entities: entity } : { entity };
    /** @type {T.Activity[]} */
    const found = await this.#ask({ type: "activity", ...named, before, limit });
    return found.map((change) => {
      const fields = this.#client.confirmed.schema.kinds.get(change.kind)?.fields;
      const shown = (/** @type {T.Activity["after"]} */ values) =>
        Object.fromEntries(
          Object.entries(values).map(([name, value]) => {
            const field = fields?.get(name);
            return [name, field ? field.toShownIfValid(value) : value];
          }),
        );
      return { ...change, before: shown(change.before), after: shown(change.after) };
    });
  }

  /**
   * The board as this user could see it at a time, or when its log was `at` entries long.
   * @param {number | Date} at
   * @returns {Promise<T.View<Item>>}
   */
  async viewAt(at) {
    const pages = await this.#ask({ type: "state_at", ...momentOf(at) });
    return new Doc(this.#client.confirmed.schema, pages).view();
  }

  // Files

  /**
   * Store a file on the server. Write the result to a file field within a day.
   * @param {Blob | ArrayBuffer | ArrayBufferView} data @param {{ name?: string }} [options]
   */
  async upload(data, options = {}) {
    if (typeof options !== "object") {
      throw new InvalidOperation("upload takes the name in an object: upload(data, { name })");
    }
    await this.synced();
    return upload(this.#connection, this.schema, data, options.name);
  }

  /** The bytes of a file field's value, as a Blob. @param {T.FileInfo} file */
  async download(file) {
    // The write that holds the file must come first.
    if (this.pending || !this.connected) await this.synced();
    return download(this.#connection, file);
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

  /**
   * Only empty columns can be left out. Only the difference from `was` is sent, so that others'
   * changes to the columns stay.
   * `column_limits` changes only the columns that it names, and null takes a limit away.
   * @param {Partial<Omit<T.Settings, "mode" | "column_limits">> & {
   *   column_limits?: Record<string, number | null> | [id: string, limit: number | null][],
   * }} settings
   * @param {{ was?: T.Columns }} [options] `was` is the columns that a form was opened on.
   */
  async configure({ columns, ...settings }, { was = this.settings.columns } = {}) {
    // The server says what is wrong with any other columns.
    const changes = areColumns(columns) ? { edit_columns: columnEdits(was, columns) } : { columns };
    await this.#command({ ...settings, ...changes, name: "configure" });
  }

  /** @param {string} user @param {T.Role} role */
  grant(user, role) {
    return this.#command({ name: "grant", user, role });
  }

  /**
   * Shut a user out, until they are granted a role. Their link then admits nobody new.
   * @param {string} user
   * @returns {Promise<Partial<Record<T.Role, string>>>} a fresh token for each role that is left
   *   without an open invite
   */
  async revoke(user) {
    await this.#command({ name: "grant", user, role: null });
    const roles = user === this.user ? [] : await this.#ask({ type: "closed_roles" });
    const tokens = roles.map(async (role) => [role, await this.invite(role)]);
    return Object.fromEntries(await Promise.all(tokens));
  }

  /**
   * A new token for this role. With `renew`, the role's other tokens admit only this user, and the
   * users in `keep`.
   * @param {T.Role} role @param {{ renew?: boolean, keep?: readonly string[] }} [options]
   */
  async invite(role, { renew = false, keep = [] } = {}) {
    if (keep.length && !renew) {
      throw new InvalidOperation("keep names those who stay in at a renewal, so it needs `renew`");
    }
    const token = newToken();
    const digest = digestOf(token);
    await this.#command({ name: "add_invite", role, digest, replace: renew, keep });
    return token;
  }

  /** @param {T.Role} role */
  revokeInvites(role) {
    return this.#command({ name: "revoke_invites", role });
  }

  /**
   * Make the board's content what it was at a time, or when its log was `at` entries long. It is for
   * the owner. To bring one entity out of the trash, do `ops.Restore`.
   * @param {{ at: number | Date }} moment
   */
  async restore(moment) {
    await this.#command({ name: "restore_board", ...momentOf(moment?.at) });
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
    if (this.#connection.closed) throw new Disconnected("closed", "the board has been closed");
    this.#connection.dispatch();
    return work();
  }

  /** @param {object} question */
  #ask(question) {
    const { ended } = this.#connection;
    return ended ? Promise.reject(ended) : this.#edit(() => this.#client.ask(question));
  }

  /** @param {object} command */
  async #command(command) {
    if (this.#connection.ended) throw this.#connection.ended;
    await this.#edit(() => this.#client.command(command));
  }

  /**
   * What was given under this name before, if that equals `now`.
   * @template Value
   * @param {string} name @param {Value} now @param {(last: Value, now: Value) => boolean} equal
   * @returns {Value}
   */
  #stable(name, now, equal) {
    if (!this.#given.has(name) || !equal(this.#given.get(name), now)) this.#given.set(name, now);
    return this.#given.get(name);
  }
}

/** Whether it is some pairs with distinct ids. @param {any} columns @returns {columns is T.Columns} */
function areColumns(columns) {
  return isList(columns, isPair) && columns.length > 0 && new Map(columns).size === columns.length;
}

/** A point of the board's past, as the wire names it. @param {unknown} at */
function momentOf(at) {
  if (at instanceof Date && !Number.isNaN(at.getTime())) return { at_ms: Math.max(+at, 0) };
  if (typeof at === "number" && Number.isSafeInteger(at) && at >= 0) return { seq: at };
  throw new InvalidOperation("at must be a sequence number or a Date");
}

/** What `setPresence` sends. @param {unknown} data */
function presenceText(data) {
  let text;
  try {
    text = JSON.stringify(data ?? null);
  } catch {}
  if (text === undefined) throw new InvalidOperation("what is shared must be JSON");
  if (byteLength(text) > LIMITS.MAX_PRESENCE_BYTES) {
    throw new InvalidOperation(`what is shared may be ${LIMITS.MAX_PRESENCE_BYTES} bytes at most`);
  }
  return text === "null" ? null : text;
}
