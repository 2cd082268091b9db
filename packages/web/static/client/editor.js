/** What a client does to its board, online or not: operations, undo, and the outbox's contents. */

import { Drafts, makeSelfSufficient } from "./drafts.js";
import { InvalidOperation, OutboxFull } from "./errors.js";
import { LocalBoard } from "./local.js";
import { perform } from "./operations.js";
import { judge } from "./permissions.js";
import { DEFAULT_SETTINGS, LIMITS } from "./rules.js";
import { Sender } from "./sender.js";
import { newActor } from "./tokens.js";
import { NOTHING, REVEALED, reverse, Steps, stepOf } from "./undo.js";
import { actorOf, dotOf } from "./values.js";
import { isDeleted } from "./view.js";

/** @import { Outbox, Queued } from "./outbox.js" */
/** @import { BoardEvent, Change, Delta, Id, Params, Refusal, Rejection } from "./types.js" */
/** @import { Reversal, Standing, Value } from "./types.js" */
/** @import { Step } from "./undo.js" */

/** A dot names its actor, so votes have one of their own. Commands must leave no gap in theirs. */
function newVoices() {
  const voice = () => ({ actor: newActor(), counter: 1 });
  return { write: voice(), vote: voice(), command: voice() };
}

export class Editor {
  /** @type {Standing} */
  standing = {
    user: null,
    role: "viewer",
    settings: DEFAULT_SETTINGS,
    phase: null,
    timerEndsMs: null,
    actors: [],
    resume: null,
  };
  local = new LocalBoard();
  sender = new Sender();
  drafts = new Drafts();
  voices = newVoices();
  /** @type {Map<Id, Rejection>} */
  rejections = new Map();
  /** Accepted operations that are still in the outbox. @type {Set<Id>} */
  accepted = new Set();
  /** @type {BoardEvent[]} */
  news = [];
  /** @type {Set<string>} */
  #own = new Set();
  #steps = new Steps();
  /** @type {{ id?: Id } | null} */
  #gesture = null;
  #order = 0;

  /** @param {Outbox | null} outbox */
  constructor(outbox) {
    this.outbox = outbox;
    this.recallActors();
  }

  get user() {
    return this.standing.user ?? "";
  }

  owns = (/** @type {Id} */ id) => this.#own.has(actorOf(id));

  recallActors() {
    const speaking = Object.values(this.voices).map((voice) => voice.actor);
    const waiting = [...this.local.pending.keys()].map(actorOf);
    this.#own = new Set([...this.standing.actors, ...speaking, ...waiting]);
  }

  /** After a restored backup forgot whose an actor was, another user can have taken it. */
  giveUp(/** @type {string} */ actor) {
    if (Object.values(this.voices).some((voice) => voice.actor === actor)) {
      this.voices = newVoices();
    }
    this.recallActors();
  }

  /** Whether it is this user's, and nobody else can see it. */
  isPrivate = (/** @type {Id} */ id) => {
    const { local, drafts, standing } = this;
    if (standing.phase === "collect") {
      return this.owns(id) && local.state.entities.get(id)?.[0] === "sticker";
    }
    if (!drafts.has(id) && !standing.withheld?.includes(id)) return false;
    return [...local.pending].every(([dot, { params }]) => drafts.has(dot) || params.id !== id);
  };

  /** Whether nobody else will see it, as far as this client knows. @param {Params} params */
  #isDraft({ op, id }) {
    const beforeReveal = this.standing.phase === "collect";
    if (!id || !this.isPrivate(id)) return beforeReveal && op === "CreateSticker";
    return beforeReveal || op === "Delete" || (isDeleted(this.local.state, id) && op !== "Restore");
  }

  /** Why the rules, as this client knows them, forbid it now. @param {Params} params */
  objection(params) {
    const { state } = this.local;
    try {
      const delta = perform(state, params, this.#clock(params));
      return judge(params, delta, { ...this.standing, state, owns: this.owns });
    } catch (error) {
      if (error instanceof InvalidOperation)
        return { reason: "invalid_shape", message: error.message };
      throw error;
    }
  }

  /** @param {Params} params @param {readonly Value[]} [replacing] */
  do(params, replacing) {
    this.#checkRoom(1);
    const { state } = this.local;
    const own = structuredClone(params); // the caller may go on to change an array of it
    const clock = this.#clock(own);
    const delta = perform(state, own, clock, replacing);
    const [id, draft] = [dotOf(clock), this.#isDraft(own)];
    const step = stepOf(id, delta, state, this.owns);
    const change = this.#submit(id, own, delta, draft);
    this.#voiceOf(own).counter++;
    if (step)
      this.#record({ ...step, private: draft || this.standing.phase === "collect" }, "done");
    this.#steps.undone = [];
    return change;
  }

  /**
   * @template Result
   * @param {() => Result} work
   */
  together(work) {
    const outer = this.#gesture;
    this.#gesture ??= {};
    try {
      return work();
    } finally {
      this.#gesture = outer;
    }
  }

  /** @param {"done" | "undone"} from @returns {Reversal} */
  preview(from) {
    const next = this.#nextBack(from);
    if (!("step" in next)) return next;
    const [params] = next.back;
    return { params, ...(this.objection(params) ?? { reason: null, message: next.step.what }) };
  }

  /**
   * The last step that can be taken back, and how; or why there is none.
   * @param {"done" | "undone"} from
   * @returns {{ step: Step, back: Params[] } | Reversal}
   */
  #nextBack(from) {
    const steps = this.#steps[from];
    for (let at = steps.length - 1; at >= 0; at--) {
      const back = reverse(steps[at], this.local.state, this.owns);
      const staysPrivate = this.standing.phase === "collect" || (back[0] && this.#isDraft(back[0]));
      // Going on could publish a text that was withdrawn.
      if (steps[at].private && !staysPrivate) return REVEALED;
      if (back.length) return { step: steps[at], back };
    }
    return NOTHING;
  }

  /** @param {"done" | "undone"} from */
  takeBack(from) {
    return this.together(() => {
      let change = null;
      let next = this.#nextBack(from);
      const gesture = "step" in next && next.step.gesture;
      while ("step" in next && next.step.gesture === gesture) {
        const passed = this.#steps[from].slice(this.#steps[from].indexOf(next.step));
        change = this.#reverse(next.step, next.back, from === "done" ? "undone" : "done");
        this.#steps[from] = this.#steps[from].filter((step) => !passed.includes(step));
        next = this.#nextBack(from);
      }
      return change;
    });
  }

  /** @param {Id} id */
  dismiss(id) {
    if (!this.rejections.delete(id)) return;
    this.outbox?.remove(this.user, id);
    this.#tellPending();
  }

  /** Take up what other tabs, open or closed, have left in the outbox. */
  adopt() {
    if (!this.outbox) return;
    const stored = this.outbox.operations(this.user);
    const ids = new Set(stored.map(({ id }) => id));
    for (const id of this.rejections.keys()) if (!ids.has(id)) this.dismiss(id);
    for (const queued of stored) {
      const { id, params, refusal } = queued;
      if (this.local.pending.has(id) || this.accepted.has(id) || this.rejections.has(id)) continue;
      if (refusal) this.#reject({ id, params, ...refusal });
      else this.#queue(queued);
    }
    this.recallActors();
  }

  /**
   * An accepted operation's delta has come already, as everybody's does.
   * @param {Queued} queued @param {Refusal | null} refusal
   */
  answered(queued, refusal) {
    const { id, params } = queued;
    this.drafts.remove(id);
    if (refusal) {
      this.#steps.forget(id);
      this.changed(this.local.withdraw(queued));
      this.#reject({ id, params, ...refusal });
      try {
        this.outbox?.put(this.user, { ...queued, refusal });
      } catch {
        // With no room it stays stored as pending, and the server refuses it again next time.
      }
    } else {
      this.local.pending.delete(id);
      this.accepted.add(id);
    }
    this.#tellPending();
  }

  /** @param {Set<Id>} ids */
  changed(ids) {
    if (ids.size) this.news.push({ kind: "change", value: ids });
  }

  /** @param {number} operations */
  #checkRoom(operations) {
    if (this.local.pending.size + this.rejections.size + operations > LIMITS.MAX_OUTBOX) {
      throw new OutboxFull(`the outbox holds ${LIMITS.MAX_OUTBOX} operations at most`);
    }
  }

  /**
   * A register holds one live text for each actor, so each further variant needs an actor of its
   * own. All are written on the same state, and the first gets the greatest stamp.
   * @param {Step} step @param {Params[]} back @param {"done" | "undone"} onto
   */
  #reverse(step, back, onto) {
    this.#checkRoom(back.length);
    const [{ state }, first, draft] = [this.local, this.#clock(back[0]), this.#isDraft(back[0])];
    const clocks = back.map((_, n) => ({
      ...(n ? { actor: newActor(), counter: 1 } : first),
      lamport: first.lamport + back.length - 1 - n,
    }));
    const deltas = back.map((params, n) => perform(state, params, clocks[n]));
    const taken = stepOf(dotOf(first), deltas[0], state, this.owns);
    const change = this.#submit(dotOf(first), back[0], deltas[0], draft);
    this.#voiceOf(back[0]).counter++;
    const { before: after, what } = step;
    if (taken) this.#record({ ...taken, after, what, private: step.private }, onto);
    for (let n = 1; n < back.length; n++) {
      this.#own.add(clocks[n].actor);
      this.#submit(dotOf(clocks[n]), back[n], deltas[n], draft);
    }
    return change;
  }

  /** @param {Step} step @param {"done" | "undone"} onto */
  #record(step, onto) {
    if (this.#gesture) this.#gesture.id ??= step.dot;
    this.#steps.push({ ...step, gesture: this.#gesture?.id ?? step.dot }, onto);
  }

  /**
   * @param {Id} id @param {Params} params @param {Delta} delta @param {boolean} draft
   * @returns {Change}
   */
  #submit(id, params, delta, draft) {
    if (draft) makeSelfSufficient(delta, this.local.state);
    const order = Math.max(Date.now(), this.#order + 1);
    const queued = { id, order, params, delta, private: draft };
    this.outbox?.put(this.user, queued); // first, so that a failure changes nothing
    this.#queue(queued);
    return { id, delta };
  }

  /** @param {Queued} queued */
  #queue(queued) {
    this.#order = Math.max(this.#order, queued.order);
    // An outbox of release 0.1 does not mark drafts. Before the reveal, any write may be one.
    const unmarked = this.standing.phase === "collect" && Object.keys(queued.delta[1]).length > 0;
    if (queued.private ?? unmarked) this.drafts.add(queued.id, queued.delta);
    this.sender.add(queued.id, { type: "op", dot: queued.id, delta: queued.delta });
    this.changed(this.local.propose(queued));
    this.#tellPending();
  }

  /** @param {Rejection} rejection */
  #reject(rejection) {
    this.rejections.set(rejection.id, rejection);
    this.news.push({ kind: "rejection", value: rejection });
  }

  #tellPending() {
    this.news.push({ kind: "pending", value: this.local.pending.size });
  }

  /** @param {Params} params */
  #voiceOf(params) {
    return params?.op === "Vote" || params?.op === "Unvote" ? this.voices.vote : this.voices.write;
  }

  /** @param {Params} params */
  #clock(params) {
    return { ...this.#voiceOf(params), lamport: this.local.state.lamport + 1 };
  }
}
