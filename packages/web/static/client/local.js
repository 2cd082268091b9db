/** A client's copy of a board: the confirmed state, the pending operations, and their join. */

import { subjectsOf } from "./deltas.js";
import { State } from "./state.js";
import { withColumns } from "./view.js";

/** @import { Queued } from "./outbox.js" */
/** @import { Schema } from "./schema.js" */
/** @import { Delta, Id, Settings, View } from "./types.js" */

export class LocalBoard {
  /** @type {Map<Id, Queued>} */
  pending = new Map();
  /**
   * The pending operations that the board may have accepted, and then forgotten.
   * @type {Set<Id>}
   */
  doubted = new Set();
  /** @type {State | null} */
  #joined = null;
  /** @type {{ view: View<any>, bare: View<any>, settings: Settings } | null} */
  #shown = null;

  /** @param {Schema} schema */
  constructor(schema) {
    this.confirmed = new State(schema);
  }

  /** A join cannot be undone, so after refusals this state is built again at its next use. */
  get state() {
    if (!this.#joined) {
      this.#joined = this.confirmed.copy();
      for (const { delta } of this.pending.values()) this.#joined.join(delta);
    }
    return this.#joined;
  }

  /** The settings' columns come first, even if they are empty. @param {Settings} settings */
  view(settings) {
    const bare = this.state.view();
    if (this.#shown?.bare !== bare || this.#shown.settings !== settings) {
      const empty = settings.columns.map(([id]) => /** @type {const} */ ([id, []]));
      const view = { ...bare, ...withColumns(new Map([...empty, ...bare.columns])) };
      this.#shown = { view, bare, settings };
    }
    return this.#shown.view;
  }

  /** Read the board by this schema from now on. @param {Schema} schema */
  adopt(schema) {
    this.confirmed = this.confirmed.copy(schema);
    this.#joined = null;
  }

  // Each of these returns the entities that it may have changed.

  /** Start again from a snapshot. What is pending survives. @param {Delta[]} pages */
  replace(pages) {
    const before = this.confirmed;
    this.confirmed = new State(before.schema, pages);
    this.#joined = null;
    this.doubted = new Set(this.pending.keys());
    return new Set([...before.entities.keys(), ...this.confirmed.entities.keys()]);
  }

  /** @param {Delta} delta */
  confirm(delta) {
    const changed = this.state.join(delta);
    this.confirmed.join(delta);
    return changed;
  }

  /** @param {Queued} queued @param {Delta} news the part of it that is not pending yet */
  propose(queued, news = queued.delta) {
    const changed = this.state.join(news);
    this.pending.set(queued.id, queued);
    return changed;
  }

  /**
   * The confirmed state already holds the accepted operation.
   * @param {Queued} queued @returns {Set<Id>}
   */
  accept(queued) {
    if (this.doubted.delete(queued.id)) return this.withdraw(queued);
    this.pending.delete(queued.id);
    return new Set();
  }

  /** @param {Queued} queued */
  withdraw({ id, delta }) {
    this.pending.delete(id);
    this.#joined = null;
    const regained = Object.keys(delta[3]).flatMap((vote) => this.confirmed.votes.get(vote) ?? []);
    return new Set([...subjectsOf(delta), ...Object.values(delta[2]), ...regained]);
  }
}
