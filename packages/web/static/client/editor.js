/** What a client does to its board, online or not: operations, undo, and the outbox's contents. */

import { makeSelfSufficient } from "./drafts.js";
import { OutboxFull } from "./errors.js";
import { LIMITS } from "./limits.js";
import { checkLimits, readOperation } from "./operation.js";
import { paramsOf } from "./parts.js";
import { perform } from "./performing.js";
import { Sender } from "./sender.js";
import { Standpoint } from "./standpoint.js";
import { newActor } from "./tokens.js";
import { NOTHING, REVEALED, reverse, reversing, Steps, stepOf } from "./undo.js";
import { copyOf, dotOf } from "./values.js";

/** @import { Outbox, Queued } from "./outbox.js" */
/** @import { BoardEvent, Change, Delta, Doable, DoOptions, Id, Params } from "./types.js" */
/** @import { Refusal, Rejection, Reversal } from "./types.js" */
/** @import { Step } from "./undo.js" */

/** The part of the client core that changes the board, and needs no connection. */
export class Editor extends Standpoint {
  sender = new Sender();
  /** @type {Map<Id, Rejection>} */
  rejections = new Map();
  /** Accepted operations that are still in the outbox. @type {Set<Id>} */
  accepted = new Set();
  /** @type {BoardEvent[]} */
  news = [];
  /** Of the entities whose creation was refused. @type {Map<Id, string>} */
  #refusedKinds = new Map();
  #steps = new Steps();
  /** @type {{ id?: Id } | null} */
  #gesture = null;
  #order = 0;

  /** @param {Outbox | null} outbox */
  constructor(outbox) {
    super();
    this.outbox = outbox;
  }

  /** @param {Doable} params @param {DoOptions} [options] */
  do(params, options) {
    this.#checkRoom(1);
    const { state } = this.local;
    const operation = readOperation(perform(state, params, this.clock(params), options));
    const draft = this.isDraft(operation);
    const step = stepOf(operation, state, this.owns);
    const change = this.#submit(operation.dot, this.#sendable(operation.delta, draft), draft);
    this.voiceOf(params).counter++;
    if (step) this.#record({ ...step, private: draft || this.isBeforeReveal }, "done");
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
      // Going on could publish a text that was withdrawn.
      if (steps[at].private && !this.#staysPrivate(back)) return REVEALED;
      if (back.length) return { step: steps[at], back };
    }
    return NOTHING;
  }

  /** @param {Params[]} back */
  #staysPrivate([params]) {
    if (this.isBeforeReveal || !params) return this.isBeforeReveal;
    return this.isDraft(readOperation(perform(this.local.state, params, this.clock(params))));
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
      const { id, delta, refusal } = queued;
      if (this.local.pending.has(id) || this.accepted.has(id) || this.rejections.has(id)) continue;
      if (refusal) this.#reject(delta, refusal);
      else if (this.standing.role !== "viewer") {
        // A tab that was opened by a viewer's link would only get the other tabs' work refused.
        this.#queue(queued);
        this.local.doubted.add(id);
      }
    }
    this.recallActors();
  }

  /**
   * An accepted operation's delta has come already, as everybody's does.
   * @param {Queued} queued @param {Refusal | null} refusal
   */
  answered(queued, refusal) {
    const { id, delta } = queued;
    this.drafts.remove(id);
    if (refusal) {
      this.#steps.forget(id);
      this.changed(this.local.withdraw(queued));
      this.#reject(delta, refusal);
      try {
        this.outbox?.put(this.user, { ...queued, refusal });
      } catch {
        // With no room it stays stored as pending, and the server refuses it again next time.
      }
    } else {
      this.changed(this.local.accept(queued));
      this.accepted.add(id);
    }
    this.#tellPending();
  }

  /** Undo would bring back what the board has forgotten. */
  forgetSteps() {
    this.#steps = new Steps();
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
    const [{ state }, first] = [this.local, this.clock(back[0])];
    const clocks = back.map((_, n) => ({
      ...(n ? { actor: newActor(), counter: 1 } : first),
      lamport: first.lamport + back.length - 1 - n,
    }));
    const deltas = back.map((params, n) => perform(state, params, clocks[n]));
    const operation = readOperation(deltas[0]);
    const draft = this.isDraft(operation);
    for (const delta of deltas) this.#sendable(delta, draft);
    const taken = stepOf(operation, state, this.owns);
    const change = this.#submit(operation.dot, deltas[0], draft);
    this.voiceOf(back[0]).counter++;
    if (taken) this.#record(reversing(taken, step), onto);
    for (let n = 1; n < back.length; n++) {
      this.own.add(clocks[n].actor);
      this.#submit(dotOf(clocks[n]), deltas[n], draft);
    }
    return change;
  }

  /** @param {Step} step @param {"done" | "undone"} onto */
  #record(step, onto) {
    if (this.#gesture) this.#gesture.id ??= step.dot;
    this.#steps.push({ ...step, gesture: this.#gesture?.id ?? step.dot }, onto);
  }

  /** @param {Delta} delta which is changed @param {boolean} draft */
  #sendable(delta, draft) {
    if (!draft) return delta;
    makeSelfSufficient(delta, this.local.state);
    return checkLimits(delta);
  }

  /**
   * @param {Id} id @param {Delta} delta @param {boolean} draft
   * @returns {Change}
   */
  #submit(id, delta, draft) {
    const order = Math.max(Date.now(), this.#order + 1);
    const queued = { id, order, delta, private: draft };
    this.outbox?.put(this.user, queued); // first, so that a failure changes nothing
    this.#queue(queued);
    return { id, delta };
  }

  /** @param {Queued} queued */
  #queue(queued) {
    const { id, order, delta } = queued;
    this.#order = Math.max(this.#order, order);
    const operation = readOperation(delta);
    // An outbox of release 0.1 does not mark its drafts.
    if (queued.private ?? this.isDraft(operation)) this.drafts.add(operation);
    this.sender.add(id, { type: "op", dot: id, delta });
    this.changed(this.local.propose(queued));
    this.#tellPending();
  }

  /** @param {Delta} delta @param {Refusal} refusal */
  #reject(delta, refusal) {
    const operation = readOperation(delta);
    const { dot: id, made } = operation;
    if (made) this.#refusedKinds.set(id, made);
    const kindName = (/** @type {Id} */ entity) =>
      this.local.confirmed.kindName(entity) ?? this.#refusedKinds.get(entity);
    const params = copyOf(paramsOf(operation, { schema: this.schema, kindName }));
    const rejection = { id, params, ...refusal };
    this.rejections.set(id, rejection);
    this.news.push({ kind: "rejection", value: rejection });
  }

  #tellPending() {
    this.news.push({ kind: "pending", value: this.local.pending.size });
  }
}
