/** One actor's copy of a board, with no server: a state, and the counter of its own operations. */

import { anchorAt, locate } from "./anchors.js";
import { checkDelta, registersOf, textsOf } from "./deltas.js";
import { InvalidOperation } from "./errors.js";
import { FIRST_RETRO } from "./first-types.js";
import { formFault } from "./fugue/value.js";
import { findPlace } from "./order.js";
import { perform } from "./performing.js";
import { Schema } from "./schema.js";
import { actorFault } from "./shapes.js";
import { State } from "./state.js";
import { lacking, summarize } from "./summary.js";
import { actorOf, copyOf, dotOf, writerOf } from "./values.js";

/** @import * as T from "./types.js" */

/**
 * Take a fresh actor each time that a program starts: see `newActor`. With a `state`, the replica
 * goes on past that state's dots. If its actor has done more than the state holds, it would use
 * those dots again, and other replicas would lose one of the two.
 * @template [Item=T.Item] what stands in a column
 */
export class Replica {
  #actor;
  #state;
  #counter = 0;

  /**
   * @param {string} actor
   * @param {{ state?: T.Delta, schema?: T.SchemaData }} [options] With no `schema`, it has the
   *   retro's stickers, groups and actions.
   */
  constructor(actor, { state, schema } = {}) {
    const fault = actorFault(actor);
    if (fault) throw new InvalidOperation(`an actor ${fault.text}`);
    this.#actor = actor;
    this.#state = new State(schema === undefined ? FIRST_RETRO : new Schema(schema));
    if (state !== undefined) this.apply(state);
  }

  get actor() {
    return this.#actor;
  }

  /** All that this replica knows, as JSON data. It is the same object until that changes. */
  get state() {
    return this.#state.derived(exported);
  }

  /** @returns {T.View<Item>} */
  view() {
    return this.#state.view();
  }

  /**
   * Perform an operation here. Send its delta to the other replicas.
   * @param {T.Doable} params @param {T.DoOptions} [options]
   * @returns {T.Change}
   */
  do(params, options) {
    const clock = this.#nextClock();
    const delta = perform(this.#state, params, clock, options);
    this.#state.join(copyOf(delta));
    this.#counter += textsOf(delta)[0]?.text[0][0]?.[2] ?? 1; // each new character takes a counter
    return { id: dotOf(clock), delta };
  }

  /**
   * Take in a delta or a whole state, in any order and any number of times.
   * @param {T.Delta} delta
   * @returns {Set<T.Id>} the entities whose data or votes changed
   */
  apply(delta) {
    const own = copyOf(checkDelta(delta));
    const fault = textsOf(own)
      .map(({ text }) => formFault(text))
      .find(Boolean);
    if (fault) throw new InvalidOperation(fault);
    for (const dot of dotsIn(own)) {
      if (actorOf(dot) !== this.#actor) continue;
      this.#counter = Math.max(this.#counter, Number(dot.slice(this.#actor.length + 1)));
    }
    return this.#state.join(own);
  }

  /**
   * A place at the end of `column`, or right after or before one of its items.
   * @param {string} column @param {{ after?: T.Id, before?: T.Id }} [beside]
   */
  place(column, beside = {}) {
    return findPlace(this.view(), column, beside, dotOf(this.#nextClock()));
  }

  /**
   * A position in a text that merges by characters. It stays after the same character.
   * @param {T.Id} id @param {string} field @param {number} position in code points
   */
  anchor(id, field, position) {
    return anchorAt(this.#state, id, field, position);
  }

  /** Where an anchor is now. Null if its character has not arrived. @param {T.Anchor} anchor */
  locate(anchor) {
    return locate(this.#state, anchor);
  }

  /** A few kilobytes from which another replica's `diff` can tell what this one lacks. */
  summary() {
    return summarize(this.#state.toJSON());
  }

  /**
   * What the summary's replica lacks, perhaps with a little more. Pass it to its `apply`.
   * @param {Uint8Array} summary
   */
  diff(summary) {
    return copyOf(lacking(this.#state.toJSON(), summary));
  }

  #nextClock() {
    if (this.#counter === Number.MAX_SAFE_INTEGER) {
      throw new InvalidOperation(`actor '${this.#actor}' has used its last counter: take another`);
    }
    return this.#state.clock(this.#actor, this.#counter + 1);
  }
}

/** @param {State} state */
const exported = (state) => copyOf(state.toJSON());

/** @param {T.Delta} delta */
function dotsIn(delta) {
  const [entities, , votes, tombstones] = delta;
  const written = registersOf(delta).flatMap(({ register: [entries, covered] }) => [
    ...entries.map(writerOf),
    ...covered.map((dot) => dot.join(":")),
  ]);
  const typed = textsOf(delta).flatMap(({ text: [runs, removed, marks] }) => [
    ...[...runs, ...removed].map(
      ([actor, counter, length]) => `${actor}:${counter + (length - 1)}`,
    ),
    ...marks.map((dot) => dot.join(":")),
  ]);
  return [
    written,
    typed,
    Object.keys(entities),
    Object.keys(votes),
    Object.entries(tombstones),
  ].flat(3);
}
