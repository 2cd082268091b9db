/** A client's operations from their making to the server's answer, and those that it refused. */

import { textsOf } from "./deltas.js";
import { OutboxFull } from "./errors.js";
import { LIMITS } from "./limits.js";
import { readOperation } from "./operation.js";
import { paramsOf } from "./parts.js";
import { Sender } from "./sender.js";
import { asOne, Dependents, grown } from "./splices.js";
import { Standpoint } from "./standpoint.js";
import { Steps } from "./undo.js";
import { copyOf } from "./values.js";

/** @import { Operation } from "./operation.js" */
/** @import { Outbox, Queued } from "./outbox.js" */
/** @import { BoardEvent, Change, Delta, Id, Refusal, Rejection } from "./types.js" */

/** The part of the client core that keeps the outbox. */
export class Backlog extends Standpoint {
  steps = new Steps();
  sender = new Sender();
  /** @type {Map<Id, Rejection>} */
  rejections = new Map();
  /** Accepted operations that are still in the outbox. @type {Set<Id>} */
  accepted = new Set();
  /** @type {BoardEvent[]} */
  news = [];
  /** The kind of each entity whose creation was refused. @type {Map<Id, string>} */
  #refusedKinds = new Map();
  /**
   * Which pending splices depend on which. It is made at a refusal, and kept for the next.
   * @type {Dependents | null}
   */
  #dependents = null;
  #order = 0;
  /** The start of the digest of this tab's token, if it has one. */
  login = "";

  /** @param {Outbox | null} outbox */
  constructor(outbox) {
    super();
    this.outbox = outbox;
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
      else if (this.standing.role !== "viewer" || queued.login === this.login) {
        // A tab that was opened by a viewer's link would only get the other links' work refused.
        this.#queue(queued);
        this.local.doubted.add(id);
      }
    }
    this.recallActors();
  }

  /**
   * The server has sent an accepted operation's delta before its answer.
   * @param {Queued} queued @param {Refusal | null} refusal
   */
  answered(queued, refusal) {
    const { id } = queued;
    this.drafts.remove(id);
    if (refusal) this.#refused(queued, refusal);
    else {
      this.changed(this.local.accept(queued));
      this.accepted.add(id);
    }
    this.#tellPending();
  }

  /**
   * The splices that need a refused one will be refused too, so they share its rejection.
   * @param {Queued} queued @param {Refusal} refusal
   */
  #refused(queued, refusal) {
    const { pending, confirmed } = this.local;
    const isSplice = textsOf(queued.delta).length > 0;
    if (isSplice) this.#dependents ??= new Dependents(pending.values());
    const others = (this.#dependents?.of(queued.id) ?? []).flatMap((id) => pending.get(id) ?? []);
    for (const other of others) {
      this.sender.settle(other.id);
      this.drafts.remove(other.id);
      this.steps.forget(other.id);
      this.local.withdraw(other);
    }
    this.steps.forget(queued.id);
    this.changed(this.local.withdraw(queued));
    const deltas = [queued, ...others].map((one) => one.delta);
    const delta = isSplice ? asOne(queued.id, deltas, confirmed) : queued.delta;
    this.#reject(delta, refusal);
    try {
      this.outbox?.put(this.user, { ...queued, delta, refusal });
      for (const { id } of others) this.outbox?.remove(this.user, id);
    } catch {
      // With no room it stays stored as pending, and the server refuses it again next time.
    }
  }

  /** Undo would bring back what the board has forgotten. */
  forgetSteps() {
    this.steps = new Steps();
  }

  /** @param {Set<Id>} ids */
  changed(ids) {
    if (ids.size) this.news.push({ kind: "change", value: ids });
  }

  /** @param {number} operations */
  checkRoom(operations) {
    if (this.local.pending.size + this.rejections.size + operations > LIMITS.MAX_OUTBOX) {
      throw new OutboxFull(`the outbox holds ${LIMITS.MAX_OUTBOX} operations at most`);
    }
  }

  /** Queue all of these operations, or none. @param {Change[]} changes @param {boolean} draft */
  submit(changes, draft) {
    const first = Math.max(Date.now(), this.#order + 1);
    const all = changes.map(({ id, delta }, n) => ({
      id,
      order: first + n,
      delta,
      private: draft,
      login: this.login,
    }));
    try {
      for (const queued of all) this.outbox?.put(this.user, queued);
    } catch (error) {
      for (const { id } of all) this.outbox?.remove(this.user, id);
      throw error;
    }
    for (const queued of all) this.#queue(queued);
    return changes[0];
  }

  /**
   * Add keystrokes to the last operation, if nothing outside this client knows of it. What is in
   * an outbox never grows, since another tab may have sent it.
   * @param {Operation} operation @param {boolean} draft
   * @returns {Change | null}
   */
  grow({ splice, delta: news }, draft) {
    const last = this.local.pending.get(String(this.sender.neverSent));
    if (this.outbox || !splice || last?.private !== draft) return null;
    const delta = grown(last.delta, splice);
    if (delta) this.#queue({ ...last, delta }, news);
    return delta && { id: last.id, delta };
  }

  /** @param {Queued} queued @param {Delta} [news] the part of it that is not pending yet */
  #queue(queued, news) {
    const { id, order, delta } = queued;
    this.#dependents = null;
    this.#order = Math.max(this.#order, order);
    const operation = readOperation(delta);
    // An outbox of release 0.1 does not mark its drafts.
    if (queued.private ?? this.isDraft(operation)) this.drafts.add(operation);
    this.sender.add(id, { type: "op", dot: id, delta });
    this.changed(this.local.propose(queued, news));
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
