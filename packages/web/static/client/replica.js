/** One actor's copy of a board, with no server: a state, and the counter of its own operations. */

import { anchorAt, locate } from "./crdt/anchors.js";
import { actorFault } from "./crdt/checks.js";
import { checkDelta, dotsIn, payloadsOf, subjectsOf } from "./crdt/delta.js";
import { Doc } from "./crdt/doc.js";
import { findPlace } from "./crdt/order.js";
import { perform } from "./crdt/perform.js";
import { lacking, summarize } from "./crdt/summary.js";
import { InvalidOperation } from "./errors.js";
import { migrateDelta } from "./migrations.js";
import { BARE_RETRO } from "./retro/kinds.js";
import { readSchema } from "./retro/layer.js";
import { callWithoutAwait } from "./transaction.js";
import { actorOf, copyOf, dotOf, splitDot } from "./values.js";

/** @import * as T from "./types.js" */

/**
 * @typedef {object} Transaction
 * @property {T.Delta[]} deltas
 * @property {Set<T.Id>} ids The entities and votes that it has changed.
 * @property {Doc} before What those were.
 */

/**
 * Take a fresh actor each time that a program starts: see `newActor`. With a `state`, the replica
 * goes on past that state's dots. If its actor has done more than the state holds, it would use
 * those dots again, and other replicas would lose one of the two.
 * @template [Item=T.Item] what stands in a column
 */
export class Replica {
  #actor;
  #doc;
  #counter = 0;
  /** What `state` gave last, and the doc's version then. @type {T.Delta} */
  #state = [{}, {}, {}, {}];
  #stateVersion = 0;
  /** The open transactions, the outermost first. @type {Transaction[]} */
  #open = [];

  /**
   * @param {string} actor
   * @param {{ state?: T.Delta, schema?: T.SchemaData }} [options] With no `schema`, it has the
   *   retro's stickers, groups and actions.
   */
  constructor(actor, { state, schema = BARE_RETRO } = {}) {
    const fault = actorFault(actor);
    if (fault) throw new InvalidOperation(`an actor ${fault.text}`);
    this.#actor = actor;
    this.#doc = new Doc(readSchema(schema));
    if (state !== undefined) this.apply(state);
  }

  get actor() {
    return this.#actor;
  }

  /** All that this replica knows, as JSON data. It is the same object until that changes. */
  get state() {
    if (this.#stateVersion !== this.#doc.version) {
      [this.#state, this.#stateVersion] = [copyOf(this.#doc.toJSON()), this.#doc.version];
    }
    return this.#state;
  }

  /** @returns {T.View<Item>} */
  view() {
    return this.#doc.view();
  }

  /**
   * Perform an operation here. Send its delta to the other replicas.
   * @param {T.Doable} params @param {T.DoOptions} [options]
   * @returns {T.Change}
   */
  do(params, options) {
    const clock = this.#nextClock();
    const delta = perform(this.#doc, params, clock, options);
    for (const transaction of this.#open) this.#note(delta, transaction);
    this.#doc.join(copyOf(delta));
    this.#skipUsedDots(delta);
    return { id: dotOf(clock), delta };
  }

  /**
   * Join the operations that `work` does into one delta. An exception takes them all back.
   * @param {() => unknown} work
   * @returns {T.Delta} Send this to the other replicas, and no operation's own.
   */
  transaction(work) {
    const [doc, { schema, lamport }] = [this.#doc, this.#doc];
    /** @type {Transaction} */
    const transaction = { deltas: [], ids: new Set(), before: new Doc(schema) };
    const outer = this.#open.map(({ deltas }) => ({ deltas, kept: deltas.length }));
    this.#open.push(transaction);
    try {
      callWithoutAwait(work);
      return copyOf(new Doc(schema, transaction.deltas).toJSON());
    } catch (error) {
      doc.reset(transaction.before, transaction.ids);
      doc.lamport = lamport;
      for (const { deltas, kept } of outer) deltas.length = kept;
      throw error;
    } finally {
      this.#open.pop();
    }
  }

  /** Call this before the delta is joined. @param {T.Delta} delta @param {Transaction} transaction */
  #note(delta, { deltas, ids, before }) {
    const touched = [...subjectsOf(delta), ...Object.keys(delta[2]), ...Object.keys(delta[3])];
    const fresh = touched.filter((id) => !ids.has(id));
    before.reset(this.#doc, fresh);
    for (const id of fresh) ids.add(id);
    deltas.push(copyOf(delta));
  }

  /**
   * Take in a delta or a whole state, in any order and any number of times.
   * @param {T.Delta} delta
   * @returns {Set<T.Id>} the entities whose data or votes changed
   */
  apply(delta) {
    if (this.#open.length) {
      throw new InvalidOperation("a delta cannot be applied inside a transaction: do it after");
    }
    const own = copyOf(checkDelta(migrateDelta(delta)));
    for (const { lattice, payload } of payloadsOf(own)) {
      const fault = lattice.formFault?.(payload);
      if (fault) throw new InvalidOperation(fault);
    }
    this.#skipUsedDots(own);
    return this.#doc.join(own);
  }

  /**
   * A place at the end of a column or an entity, or right beside one of its items.
   * @param {string} parent @param {{ after?: T.Id, before?: T.Id }} [beside]
   */
  place(parent, beside = {}) {
    const isOwn = (/** @type {string} */ dot) => dot.startsWith(`${this.actor}:`);
    return findPlace(this.#doc, parent, beside, dotOf(this.#nextClock()), isOwn);
  }

  /**
   * A position in a text that merges by characters. It stays after the same character.
   * @param {T.Id} id @param {string} field @param {number} position in code points
   */
  anchor(id, field, position) {
    return anchorAt(this.#doc, id, field, position);
  }

  /** Where an anchor is now. Null if its character has not arrived. @param {T.Anchor} anchor */
  locate(anchor) {
    return locate(this.#doc, anchor);
  }

  /**
   * A few kilobytes from which another replica's `diff` can tell what this one lacks.
   * @returns {Uint8Array} stated, since TypeScript 5.4 cannot read the type that is inferred
   */
  summary() {
    return summarize(this.#doc.toJSON());
  }

  /**
   * What the summary's replica lacks, perhaps with a little more. Pass it to its `apply`.
   * @param {Uint8Array} summary
   */
  diff(summary) {
    return copyOf(lacking(this.#doc.toJSON(), summary));
  }

  /** @param {T.Delta} delta */
  #skipUsedDots(delta) {
    for (const dot of dotsIn(delta)) {
      if (actorOf(dot) === this.#actor) this.#counter = Math.max(this.#counter, splitDot(dot)[1]);
    }
  }

  #nextClock() {
    if (this.#counter === Number.MAX_SAFE_INTEGER) {
      throw new InvalidOperation(`actor '${this.#actor}' has used its last counter: take another`);
    }
    return this.#doc.clock({ actor: this.#actor, counter: this.#counter + 1 });
  }
}
