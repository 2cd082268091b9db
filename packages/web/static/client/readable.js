/** The half of a connected board that only reads. */

import { anchorAt, locate } from "./anchors.js";
import { subjectsOf } from "./deltas.js";
import { findPlace } from "./order.js";
import { votesCast } from "./permissions.js";
import { actorOf, dotOf, same } from "./values.js";

/** @import { Session } from "./session.js" */
/** @import * as T from "./types.js" */

/** @type {<V>(left: Set<V>, right: Set<V>) => boolean} */
const sameMembers = (left, right) =>
  left.size === right.size && [...left].every((v) => right.has(v));

/** @type {<V>(left: V[], right: V[]) => boolean} */
const sameItems = (left, right) =>
  left.length === right.length && left.every((item, at) => item === right[at]);

/** For `bindText`, which reads the ids of characters. @type {WeakMap<object, Session["core"]>} */
export const cores = new WeakMap();

/**
 * What a board reads as is the same object until it changes, as React's stores require.
 * @template [Item=T.Item] what stands in a column
 */
export class ReadableBoard {
  #session;
  #core;
  /** What each getter gave last. @type {Map<string, any>} */
  #given = new Map();

  /** @param {Session} session */
  constructor(session) {
    this.#session = session;
    this.#core = session.core;
    cores.set(this, session.core);
  }

  // What the board is now

  /**
   * The confirmed board with this client's pending operations. Empty columns are listed.
   * @returns {T.View<Item>}
   */
  view() {
    return this.#core.local.view(this.settings);
  }

  get settings() {
    return this.#core.standing.settings;
  }

  /** The board's type: its kinds, fields, phases, rules and limits. */
  get schema() {
    return this.#core.schema.data;
  }

  /** Null if the board's type has no phases. */
  get phase() {
    return this.#core.standing.phase;
  }

  /** By the server's clock, in milliseconds since 1970. */
  get timerEndsMs() {
    return this.#core.standing.timerEndsMs;
  }

  /** The time that is left on a paused timer. `timerEndsMs` is null meanwhile. */
  get timerPausedMs() {
    return this.#core.standing.timerPausedMs;
  }

  /** The time by the server's clock, which is right even if this device's is wrong. */
  nowMs() {
    return Date.now() + this.#core.skewMs;
  }

  /** The entity that a facilitator has asked everybody to look at. */
  get current() {
    return this.#core.standing.current;
  }

  /** The host has made the board read-only. */
  get archived() {
    return this.#core.standing.archived;
  }

  /** How many votes stand in all, while a secret ballot hides the others'. Otherwise null. */
  get ballots() {
    return this.#core.ballots;
  }

  /** How far into the board's log this client has been told. */
  get seq() {
    return this.#core.standing.resume?.[0] ?? 0;
  }

  get connected() {
    return this.#core.connected;
  }

  get people() {
    return this.#core.people;
  }

  /** The name of whoever made this entity, where the board shows authors. @param {T.Id} id */
  author(id) {
    return this.#core.authors.get(actorOf(id)) ?? null;
  }

  /**
   * @param {(event: T.BoardEvent) => void} listener
   * @returns {() => void} what unsubscribes it
   */
  subscribe(listener) {
    this.#session.listeners.add(listener);
    return () => {
      this.#session.listeners.delete(listener);
    };
  }

  // This user

  get user() {
    return this.#core.user;
  }

  /** With an invite, this is who the user is. Whoever has it can act as them. */
  get secret() {
    return this.#session.login.secret;
  }

  get role() {
    return this.#core.standing.role;
  }

  /** The entities that this user made, and their standing votes. */
  get mine() {
    const { entities, votes } = this.#core.local.state;
    const ids = [...entities.keys(), ...votes.keys()].filter(this.#core.owns);
    return this.#steady("mine", new Set(ids), sameMembers);
  }

  /** The entities of this user's that nobody else can see yet. */
  get private() {
    const ids = [...this.#core.local.state.entities.keys()].filter(this.#core.isPrivate);
    return this.#steady("private", new Set(ids), sameMembers);
  }

  get votesLeft() {
    const { local, owns } = this.#core;
    return Math.max(this.settings.vote_limit - votesCast({ state: local.state, owns }), 0);
  }

  /** How many operations await the server's answer. */
  get pending() {
    return this.#core.local.pending.size;
  }

  /** The entities that those operations make or write to. */
  get unsent() {
    const ids = [...this.#core.local.pending.values()].flatMap(({ delta }) => [
      ...subjectsOf(delta),
    ]);
    return this.#steady("unsent", new Set(ids), sameMembers);
  }

  /** Refused operations, oldest first. Each stays until it is dismissed. */
  get rejections() {
    return this.#steady("rejections", [...this.#core.rejections.values()], sameItems);
  }

  // What an operation needs, and what it would do

  /**
   * A place at the end of `column`, or right after or before one of its items.
   * @param {string} column @param {{ after?: T.Id, before?: T.Id }} [beside]
   */
  place(column, beside = {}) {
    const dot = dotOf(this.#core.clock());
    return findPlace(this.view(), column, beside, dot);
  }

  /**
   * A position in a text that merges by characters. It stays after the same character.
   * @param {T.Id} id @param {string} field @param {number} position in code points
   */
  anchor(id, field, position) {
    return anchorAt(this.#core.local.state, id, field, position);
  }

  /** Where an anchor is now. Null if its character is not here. @param {T.Anchor} anchor */
  locate(anchor) {
    return locate(this.#core.local.state, anchor);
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
    return this.#core.objection(params, options?.argument);
  }

  /** What `undo` would take back, or why it would do nothing. */
  nextUndo() {
    return this.#steady("nextUndo", this.#core.preview("done"), same);
  }

  nextRedo() {
    return this.#steady("nextRedo", this.#core.preview("undone"), same);
  }

  /**
   * What was given under this name before, if that equals `now`.
   * @template Value
   * @param {string} name @param {Value} now @param {(last: Value, now: Value) => boolean} equal
   * @returns {Value}
   */
  #steady(name, now, equal) {
    if (!this.#given.has(name) || !equal(this.#given.get(name), now)) this.#given.set(name, now);
    return this.#given.get(name);
  }
}
