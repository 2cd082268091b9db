/** A board as one client knows it: what shows, what is its user's own, and what they may do. */

import { subjectsOf } from "./deltas.js";
import { Drafts } from "./drafts.js";
import { InvalidOperation, Unfit } from "./errors.js";
import { FIRST_OPEN, FIRST_RETRO } from "./first-types.js";
import { LocalBoard } from "./local.js";
import { readOperation } from "./operation.js";
import { perform } from "./performing.js";
import { ARCHIVED, judge } from "./permissions.js";
import { Schema } from "./schema.js";
import { secrecyOf, targetsOf } from "./secrecy.js";
import { newActor } from "./tokens.js";
import { actorOf } from "./values.js";

/** @import { Operation } from "./operation.js" */
/** @import { Doable, Id, Refusal, Settings, Standing } from "./types.js" */

/** @type {Settings} */
const NO_SETTINGS = {
  title: "",
  mode: "retro",
  columns: [],
  vote_limit: 0,
  show_authors: false,
  fields: [],
};

const voice = () => ({ actor: newActor(), counter: 1 });

/**
 * A dot names its actor, so votes get an actor of their own to keep them anonymous. So do commands,
 * which must leave no gap in the counters of the actor that writes.
 * @returns {Record<string, ReturnType<typeof voice>>}
 */
function newVoices() {
  return { write: voice(), vote: voice(), command: voice() };
}

/** Release 0.1 stored and sent no schema. @param {Standing} standing */
export function schemaOf({ schema, settings }) {
  if (schema) return new Schema(schema);
  return settings.mode === "open" ? FIRST_OPEN : FIRST_RETRO;
}

/** The part of the client core that only reads. */
export class Standpoint {
  /** @type {Standing} */
  standing = {
    user: null,
    role: "viewer",
    settings: NO_SETTINGS,
    phase: null,
    timerEndsMs: null,
    timerPausedMs: null,
    current: null,
    archived: false,
    actors: [],
    resume: null,
  };
  local = new LocalBoard(FIRST_RETRO);
  drafts = new Drafts();
  voices = newVoices();
  /** This user's actors. @type {Set<string>} */
  own = new Set();

  constructor() {
    this.recallActors();
  }

  get user() {
    return this.standing.user ?? "";
  }

  get schema() {
    return this.local.confirmed.schema;
  }

  /**
   * A text gets its actor when it is typed in. Until then, `can` tries a splice with the actor that
   * writes.
   * @param {Doable} [params]
   */
  voiceOf(params) {
    if (!params || typeof params === "function") return this.voices.write;
    const { op, id, field } = params;
    if (op === "Splice" && typeof id === "string" && typeof field === "string") {
      return this.voices[this.#voiceName(id, field)] ?? this.voices.write;
    }
    return op === "Vote" || op === "Unvote" ? this.voices.vote : this.voices.write;
  }

  /** The voice to type with. @param {Id} id @param {string} field */
  voiceIn(id, field) {
    const name = this.#voiceName(id, field);
    this.voices[name] ??= voice();
    return this.voices[name];
  }

  /**
   * A caret shows who typed a splice, and must not tell who wrote anything else. So each text has
   * an actor, and gets a new one when the phase changes or its entity is no longer private.
   * @param {Id} id @param {string} field
   */
  #voiceName(id, field) {
    return JSON.stringify([id, field, this.standing.phase, this.isPrivate(id)]);
  }

  /** @param {Doable} [params] */
  clock(params) {
    const { actor, counter } = this.voiceOf(params);
    return this.local.state.clock(actor, counter);
  }

  // What is the user's own

  owns = (/** @type {Id} */ id) => this.own.has(actorOf(id));

  recallActors() {
    const speaking = Object.values(this.voices).map((voice) => voice.actor);
    const waiting = [...this.local.pending.keys()].map(actorOf);
    this.own = new Set([...this.standing.actors, ...speaking, ...waiting]);
  }

  /** After a restored backup forgot whose an actor was, another user can have taken it. */
  giveUp(/** @type {string} */ actor) {
    if (Object.values(this.voices).some((voice) => voice.actor === actor)) {
      this.voices = newVoices();
    }
    this.recallActors();
  }

  // What is private

  get isBeforeReveal() {
    return this.schema.isBeforeReveal(this.standing.phase);
  }

  /** Whether it is this user's, and nobody else can see it. */
  isPrivate = (/** @type {Id} */ id) => {
    if (!this.isBeforeReveal) return this.#isListed(id) && !this.#isBeingPublished(id);
    return this.#isListed(id) || (this.owns(id) && Boolean(this.local.state.kindOf(id)?.private));
  };

  /** @param {Id} id */
  #isListed(id) {
    return this.drafts.has(id) || Boolean(this.standing.withheld?.includes(id));
  }

  /**
   * A pending operation that is no draft shows its entities, and what refers to them.
   * @param {Id} id
   */
  #isBeingPublished(id) {
    const { state, pending } = this.local;
    const reached = new Set([id]);
    for (const last of reached) {
      const targets = state.isDeleted(last) ? [] : targetsOf(state, last);
      for (const target of targets) if (this.#isListed(target)) reached.add(target);
    }
    for (const [dot, { delta }] of pending) {
      if (!this.drafts.has(dot) && [...subjectsOf(delta)].some((s) => reached.has(s))) return true;
    }
    return false;
  }

  /**
   * Whether nobody else will see it, as far as this client knows. One that also changes something
   * public counts. The server refuses such a mix, but after a missed reveal it may not be one.
   * @param {Operation} operation
   */
  isDraft(operation) {
    const { state } = this.local;
    if (!this.schema.privatePhase) return false;
    const secrecy = secrecyOf(operation, state, this.standing.phase, this.isPrivate);
    if (!secrecy.has(true)) return false;
    if (this.isBeforeReveal) return true;
    const { subjects, delta } = operation;
    const after = state.part(subjects);
    after.join(delta);
    const holdsBack = (/** @type {Id} */ id) => !subjects.includes(id) && this.isPrivate(id);
    const hidden = secrecy.has(false) ? subjects.filter(this.isPrivate) : subjects;
    return hidden.every((id) => after.isDeleted(id) || targetsOf(after, id).some(holdsBack));
  }

  // What the rules allow

  /**
   * Why the rules, as this client knows them, forbid it now.
   * @param {Doable} params @param {unknown} [argument]
   * @returns {Refusal | null}
   */
  objection(params, argument) {
    const { state } = this.local;
    try {
      const operation = readOperation(perform(state, params, this.clock(params), { argument }));
      if (this.standing.archived) return ARCHIVED;
      const seat = { ...this.standing, state, owns: this.owns, isHidden: this.isPrivate };
      return judge(operation, seat);
    } catch (error) {
      if (!(error instanceof InvalidOperation)) throw error;
      return error instanceof Unfit
        ? error.refusal
        : { reason: "invalid_shape", message: error.message };
    }
  }
}
