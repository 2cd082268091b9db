/** The client's side of docs/spec/protocol.md, as a state machine with no socket and no timer. */

import { expand } from "./compact.js";
import { Editor } from "./editor.js";
import { Refused } from "./errors.js";
import { LIMITS } from "./limits.js";
import { schemaOf } from "./standpoint.js";
import { digestOf } from "./tokens.js";
import { actorOf, dotOf, same } from "./values.js";

/** @import { Copy } from "./outbox.js" */
/** @import { Key } from "./sender.js" */
/** @import { Delta, Id, Person, Refusal, SchemaData, Standing } from "./types.js" */
/**
 * @typedef {{ token?: string, secret: string, name?: string, presence?: false }} Login
 * @typedef {{ items: any[], resolve: (items: any[]) => void, reject: (why: Error) => void }} Waiter
 */

const LOGIN_LEN = 8;

/** What another client shares is text that nobody has checked. @param {any} attendee */
function personOf({ data = "null", carets = [], ...person }) {
  person.carets = carets.map((/** @type {any} */ [id, field, ...ends]) =>
    ends.map((/** @type {Id | null} */ after) => [id, field, after]),
  );
  try {
    return { ...person, data: JSON.parse(data) };
  } catch {
    return { ...person, data: null };
  }
}

export class Core extends Editor {
  /** Whether the server has welcomed this client, and the client has caught up. */
  connected = false;
  /** @type {readonly Person[]} */
  people = [];
  /** Each actor's name, where the board shows authors. @type {Map<string, string>} */
  authors = new Map();
  /**
   * The `closing` message, if this connection has had one.
   * @type {Refusal & { retry: boolean } | null}
   */
  closing = null;
  /** @type {Id | null} */
  editing = null;
  /** What `setPresence` was given, as JSON. @type {string | null} */
  shared = null;
  /** What `setCaret` was given, as it is on the wire. @type {unknown[] | null} */
  caret = null;
  /** How many votes stand in all, while a secret ballot hides them. @type {number | null} */
  ballots = null;
  /** How far the server's clock is ahead of this one. */
  skewMs = 0;
  /** What this connection was last told of this user's presence, by type. @type {Map<string, any>} */
  #told = new Map();
  /** @type {{ snapshot: boolean, history_lost: boolean, [more: string]: any } | null} */
  #welcome = null;
  /** @type {Delta[]} */
  #staged = [];
  /** @type {Map<Key, Waiter>} */
  #waiters = new Map();
  #questions = 0;
  /** The token of a ping that is not answered yet. @type {string | null} */
  #ping = null;

  /** @param {Copy} copy */
  load({ login, standing, authors, state }) {
    this.login = login.slice(0, LOGIN_LEN);
    this.local.adopt(schemaOf(standing));
    this.local.replace([state]);
    this.standing = { ...this.standing, ...standing }; // an older copy lacks some keys
    this.authors = new Map(authors);
    this.adopt();
  }

  /**
   * An accepted operation leaves the outbox only now, so that a stored copy never lacks it.
   * @param {string | null} login null to store no copy
   */
  save(login) {
    const { standing, outbox } = this;
    const keeps = outbox && login && standing.resume;
    const authors = [...this.authors];
    outbox?.keep(keeps ? { login, standing, authors, state: this.local.confirmed.toJSON() } : null);
    for (const id of this.accepted) outbox?.remove(this.user, id);
    this.accepted.clear();
  }

  // Asking

  /**
   * A command is sent again until it is answered, and the server applies it once.
   * @param {object} command
   */
  command(command) {
    const dot = dotOf({ ...this.voices.command, lamport: 1 });
    this.voices.command.counter++;
    return this.#request(dot, { type: "command", dot, command });
  }

  /** A question is answered after all that was done before it. @param {object} question */
  ask(question) {
    const id = ++this.#questions;
    return this.#request(id, { ...question, id });
  }

  /** A frame that the server answers, and that nobody waits for. */
  probe() {
    return JSON.stringify([{ type: "sync", id: ++this.#questions }]);
  }

  /** @param {Error} why */
  abandon(why) {
    for (const waiter of this.#waiters.values()) waiter.reject(why);
    this.#waiters.clear();
  }

  /** @type {(key: Key, message: object) => Promise<any[]>} */
  #request(key, message) {
    this.sender.add(key, message);
    return new Promise((resolve, reject) => this.#waiters.set(key, { items: [], resolve, reject }));
  }

  // The connection

  /** A connection has opened: this is its first frame. @param {Login} login */
  hello(login) {
    const { user, resume, schema } = this.standing;
    this.login = login.token ? digestOf(login.token).slice(0, LOGIN_LEN) : "";
    this.closing = null;
    this.sender.rewind();
    const hello = { type: "hello", version: LIMITS.PROTOCOL_VERSION, reads: LIMITS.READS_SCHEMAS };
    // A copy with no schema is one of release 0.1, and may lack what that release could not read.
    return JSON.stringify([{ ...hello, ...login, user, resume, snapshot: !schema, compact: true }]);
  }

  *outgoing() {
    const token = this.#ping;
    this.#ping = null;
    // The answer needs a frame of its own, which passes any queue in the server.
    if (token) yield JSON.stringify([{ type: "pong", token }]);
    const marks = (/** @type {Key} */ key) => this.drafts.marks(String(key), this.local.state);
    for (let frame = this.sender.take(marks); frame; frame = this.sender.take(marks)) yield frame;
    for (const [type, key, value] of /** @type {const} */ ([
      ["editing", "entity", this.editing],
      ["share", "data", this.shared],
      ["caret", "caret", this.caret],
    ])) {
      if (same(value, this.#told.get(type) ?? null)) continue;
      this.#told.set(type, value);
      yield JSON.stringify([{ type, [key]: value }]);
    }
  }

  disconnected() {
    this.#welcome = this.#ping = null;
    this.#told.clear();
    this.#staged = [];
    for (const waiter of this.#waiters.values()) waiter.items = [];
    if (!this.connected) return;
    this.connected = false;
    this.people = [];
    this.news.push({ kind: "connection", value: false });
  }

  /** Types that a later server has added are passed over. @param {string} frame */
  receive(frame) {
    for (const message of JSON.parse(frame).map(expand))
      this.#handlers.get(message.type)?.(message);
  }

  /** @type {Record<string, (message: any) => unknown>} */
  #on = {
    delta: ({ delta }) => this.#staged.push(delta),
    cursor: ({ resume }) => this.#advance(resume),
    ack: ({ dot }) => this.#settle(dot, null),
    done: ({ id }) => this.#settle(id, null),
    refused: ({ dot, id, reason, message }) => this.#settle(dot ?? id, { reason, message }),
    item: ({ id, item }) => this.#waiters.get(id)?.items.push(item),
    welcome: (message) => {
      this.#welcome = message;
      this.skewMs = message.now_ms - Date.now();
      const { standing } = this;
      standing.user = message.user;
      standing.withheld = [];
      // With a tail, the server names only the actors and the authors that are new.
      if (message.snapshot) {
        const speaking = message.history_lost ? [] : Object.values(this.voices);
        standing.actors = standing.actors.filter((old) => speaking.some((v) => v.actor === old));
        this.authors.clear();
      }
      this.#learnActors(message.actors);
      this.recallActors();
      this.#countBallots(null);
    },
    actor: ({ actor }) => this.#learnActors([actor]),
    ballot: ({ cast }) => this.#countBallots(cast),
    authors: ({ names }) => {
      for (const [actor, name] of Object.entries(names)) this.authors.set(actor, name);
    },
    privacy: (message) => {
      const ids = new Set(message.ids);
      const others = this.standing.withheld?.filter((id) => !ids.has(id)) ?? [];
      this.standing.withheld = message.private ? [...others, ...ids] : others;
      this.changed(ids);
    },
    schema: ({ schema }) => this.#retype(schema),
    status: ({ settings, phase, timer_ends_ms, archived = false, ...more }) => {
      const { timer_paused_ms = null, current = null } = more;
      this.#restate("settings", "settings", settings);
      this.#restate("phase", "phase", phase);
      if (timer_paused_ms !== this.standing.timerPausedMs) {
        Object.assign(this.standing, {
          timerPausedMs: timer_paused_ms,
          timerEndsMs: timer_ends_ms,
        });
        this.news.push({ kind: "timer", value: timer_ends_ms });
      }
      this.#restate("timerEndsMs", "timer", timer_ends_ms);
      this.#restate("current", "current", current);
      this.#restate("archived", "archived", archived);
      if (!settings.secret_ballot) this.#countBallots(null);
      if (!settings.show_authors) this.authors.clear();
    },
    role: ({ role }) => this.#restate("role", "role", role),
    presence: (message) => {
      const people = message.people.map(personOf);
      if (!same(people, this.people)) this.people = people;
      this.news.push({ kind: "presence", value: this.people });
    },
    ping: ({ token }) => {
      this.#ping = token;
    },
    closing: (message) => {
      this.closing = message;
    },
  };
  #handlers = new Map(Object.entries(this.#on));

  /** @param {string[]} actors */
  #learnActors(actors) {
    this.standing.actors = [...new Set([...this.standing.actors, ...actors])];
    for (const actor of actors) this.own.add(actor);
  }

  /** @param {number | null} cast */
  #countBallots(cast) {
    if (cast !== this.ballots) this.news.push({ kind: "ballot", value: cast });
    this.ballots = cast;
  }

  /** @param {keyof Standing} key @param {any} kind @param {any} value */
  #restate(key, kind, value) {
    if (same(this.standing[key], value)) return;
    Object.assign(this.standing, { [key]: value });
    this.news.push({ kind, value });
  }

  /** @param {SchemaData | undefined} data a server of release 0.1 sends none */
  #retype(data) {
    const schema = schemaOf({ ...this.standing, schema: data });
    this.standing.schema = data;
    if (same(schema.data, this.schema.data)) return;
    this.local.adopt(schema);
    this.news.push({ kind: "schema", value: schema.data });
  }

  /**
   * Deltas are joined only when their cursor comes, so the state always matches the resume token.
   * @param {Standing["resume"]} resume
   */
  #advance(resume) {
    const [deltas, welcome] = [this.#staged, this.#welcome];
    [this.#staged, this.#welcome] = [[], null];
    if (welcome?.history_lost) {
      this.news.push({ kind: "history_lost", value: this.local.view(this.standing.settings) });
    }
    if (welcome?.forgotten) this.forgetSteps();
    if (welcome) this.#retype(welcome.schema);
    if (welcome?.snapshot) this.changed(this.local.replace(deltas));
    else this.changed(new Set(deltas.flatMap((delta) => [...this.local.confirm(delta)])));
    this.standing.resume = resume;
    if (!welcome) return;
    this.adopt();
    this.connected = true;
    this.news.push({ kind: "connection", value: true });
  }

  /** @param {Key} key @param {Refusal | null} refusal */
  #settle(key, refusal) {
    this.sender.settle(key);
    const waiter = this.#waiters.get(key);
    this.#waiters.delete(key);
    if (refusal) waiter?.reject(new Refused(refusal.reason, refusal.message));
    else waiter?.resolve(waiter.items);
    if (typeof key !== "string") return;

    const queued = this.local.pending.get(key);
    if (queued) this.answered(queued, refusal);
    if (refusal && !this.standing.actors.includes(actorOf(key))) this.giveUp(actorOf(key));
  }
}
