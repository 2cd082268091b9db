/** A client's copy of a board: the confirmed state, the pending operations, and their join. */

import { State } from "./state.js";
import { Viewer } from "./view.js";

/** @import { Queued } from "./outbox.js" */
/** @import { Delta, Id, Settings, View } from "./types.js" */

export class LocalBoard {
  confirmed = new State();
  /** @type {Map<Id, Queued>} */
  pending = new Map();
  /** @type {State | null} */
  #joined = null;
  #viewer = new Viewer();
  /** @type {{ view: View, settings: Settings } | null} */
  #shown = null;

  /** A join can't be undone, so after a refusal this is built again: once for many. */
  get state() {
    if (!this.#joined) {
      this.#joined = this.confirmed.copy();
      for (const { delta } of this.pending.values()) this.#joined.join(delta);
    }
    return this.#joined;
  }

  /** @param {Settings} settings */
  view(settings) {
    if (this.#shown?.settings !== settings) {
      const listed = settings.columns.map(([id]) => id);
      this.#shown = { view: this.#viewer.view(this.state, listed), settings };
    }
    return this.#shown.view;
  }

  // Each of these returns the entities that it may have changed.

  /** Start again from a snapshot. What is pending survives. @param {Delta[]} pages */
  replace(pages) {
    const before = this.confirmed;
    this.confirmed = new State(pages);
    this.#joined = this.#shown = null;
    return new Set([...before.entities.keys(), ...this.confirmed.entities.keys()]);
  }

  /** @param {Delta} delta */
  confirm(delta) {
    const changed = this.#join(delta);
    this.confirmed.join(delta);
    return changed;
  }

  /** @param {Queued} queued */
  propose(queued) {
    const changed = this.#join(queued.delta);
    this.pending.set(queued.id, queued);
    return changed;
  }

  /** @param {Queued} refused */
  withdraw({ id, params }) {
    this.pending.delete(id);
    this.#joined = this.#shown = null;
    return new Set([params.id ?? params.target ?? this.confirmed.votes.get(params.vote) ?? id]);
  }

  /** @param {Delta} delta */
  #join(delta) {
    const changed = this.state.join(delta);
    if (changed.size) this.#shown = null;
    return changed;
  }
}
