/** What a client does to its board, online or not: operations, typing, and undo. */

import { Backlog } from "./backlog.js";
import { textDelta } from "./deltas.js";
import { makeSelfSufficient } from "./drafts.js";
import { coalesced, rangeOf } from "./fugue/value.js";
import { checkLimits, readOperation } from "./operation.js";
import { ops } from "./operations.js";
import { perform } from "./performing.js";
import { inOperations, together } from "./splices.js";
import { plan, retyped, typedBy } from "./text-undo.js";
import { newActor } from "./tokens.js";
import { NOTHING, REVEALED, reverse, reversing, stepOf } from "./undo.js";
import { actorOf, dotOf } from "./values.js";

/** @import { Operation, TextEdit } from "./operation.js" */
/** @import { Typed } from "./text-undo.js" */
/** @import { Delta, Doable, DoOptions, Hook, Id, Params, Range, Reversal } from "./types.js" */
/** @import { Step } from "./undo.js" */

/**
 * An undo's splice has no single start. The rules treat all splices of a text alike, so any start
 * will do.
 * @type {(params: Params) => Params}
 */
const doable = (params) =>
  params.op === "Splice" ? ops.Splice(params.id, params.field, 0) : params;

/** The part of the client core that changes the board, and needs no connection. */
export class Editor extends Backlog {
  /** @param {Doable} params @param {DoOptions} [options] */
  do(params, options) {
    const { state } = this.local;
    const operation = readOperation(perform(state, params, this.clock(params), options));
    const draft = this.isDraft(operation);
    if (operation.splice) return this.#splice(/** @type {Params} */ (params), operation, draft);
    this.checkRoom(1);
    const step = stepOf(operation, state, this.owns);
    const delta = this.#sendable(operation.delta, draft);
    const change = this.submit([{ id: operation.dot, delta }], draft);
    this.voiceOf(params).counter++;
    if (step) this.steps.push({ ...step, private: draft || this.isBeforeReveal }, "done");
    this.steps.undone = [];
    return change;
  }

  /** @param {Params} params @param {Operation} operation @param {boolean} draft */
  #splice(params, operation, draft) {
    const { id, field, run, removed } = /** @type {TextEdit} */ (operation.splice);
    const typed = typedBy(params, this.local.state.text(id, field), []);
    let change = this.grow(operation, draft);
    let firsts = run ? [run[1]] : [];
    if (change) this.voiceIn(id, field).counter += run?.[2] ?? 0;
    else ({ change, firsts } = this.#type(typed, removed, run ? [[run[3], run[4]]] : [], draft));
    if (run) typed.inserted = [[actorOf(change.id), firsts[0], run[2]]];
    if (!run && !removed.length) return change;
    const [what, isPrivate] = [`the typing in ${field}`, draft || this.isBeforeReveal];
    const step = { dot: change.id, what, rewrites: [], typed, private: isPrivate };
    if (!this.steps.continueTyping(step, params)) this.steps.push(step, "done");
    this.steps.undone = [];
    return change;
  }

  /**
   * Submit as many operations as it takes. Also gives each insertion's first counter.
   * @param {Typed} where @param {Range[]} removed @param {[Hook, string][]} insertions
   * @param {boolean} draft
   */
  #type({ id, field }, removed, insertions, draft) {
    const voice = this.voiceIn(id, field);
    const { operations, firsts, end } = inOperations(voice, removed, insertions);
    this.checkRoom(operations.size);
    const all = [...operations].map(([dot, text]) => ({
      id: dot,
      delta: textDelta(id, field, text),
    }));
    const first = this.submit(all, draft);
    voice.counter = end;
    this.own.add(voice.actor);
    const delta = all.length > 1 ? together(all.map((one) => one.delta)) : first.delta;
    return { change: { id: first.id, delta }, firsts };
  }

  /** @param {Step} step @param {Typed} typed @param {"done" | "undone"} onto */
  #untype(step, typed, onto) {
    const { id, field } = typed;
    const others = this.steps.typing.filter((other) => other !== typed);
    const { removed, insertions } = plan(typed, others, this.local.state.text(id, field));
    /** @type {[Hook, string][]} */
    const again = insertions.map(([hook, parts]) => [hook, parts.map((part) => part[2]).join("")]);
    const draft = this.#wouldBeDraft(ops.Splice(id, field, 0));
    const { change, firsts } = this.#type(typed, coalesced(removed.map(rangeOf)), again, draft);
    const pairs = retyped(insertions, actorOf(change.id), firsts);
    this.steps.follow(pairs);
    const inserted = coalesced(pairs.map(([, copy]) => copy));
    this.steps.push({ ...step, dot: change.id, typed: { id, field, inserted, removed } }, onto);
    return change;
  }

  /** @param {"done" | "undone"} from @returns {Reversal} */
  preview(from) {
    const next = this.#nextBack(from);
    if (!("step" in next)) return next;
    const [params] = next.back;
    return {
      params,
      ...(this.objection(doable(params)) ?? { reason: null, message: next.step.what }),
    };
  }

  /**
   * The last step that can be taken back, and how; or why there is none.
   * @param {"done" | "undone"} from
   * @returns {{ step: Step, back: Params[] } | Reversal}
   */
  #nextBack(from) {
    const steps = this.steps[from];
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
    return this.#wouldBeDraft(doable(params));
  }

  /** @param {Params} params */
  #wouldBeDraft(params) {
    return this.isDraft(readOperation(perform(this.local.state, params, this.clock(params))));
  }

  /** @param {"done" | "undone"} from */
  takeBack(from) {
    const next = this.#nextBack(from);
    if (!("step" in next)) return null;
    // The later steps can no longer be taken back, so they are dropped with this one.
    const passed = this.steps[from].slice(this.steps[from].indexOf(next.step));
    const change = this.#reverse(next.step, next.back, from === "done" ? "undone" : "done");
    this.steps[from] = this.steps[from].filter((step) => !passed.includes(step));
    return change;
  }

  /**
   * A register holds one live text for each actor, so each further variant needs an actor of its
   * own. All are written on the same state, and the first gets the greatest stamp.
   * @param {Step} step @param {Params[]} back @param {"done" | "undone"} onto
   */
  #reverse(step, back, onto) {
    if (step.typed) return this.#untype(step, step.typed, onto);
    this.checkRoom(back.length);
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
    const change = this.submit(
      deltas.map((delta, n) => ({ id: dotOf(clocks[n]), delta })),
      draft,
    );
    this.voiceOf(back[0]).counter++;
    if (taken) this.steps.push(reversing(taken, step), onto);
    for (const { actor } of clocks) this.own.add(actor);
    return change;
  }

  /** @param {Delta} delta which is changed @param {boolean} draft */
  #sendable(delta, draft) {
    if (!draft) return delta;
    makeSelfSufficient(delta, this.local.state);
    return checkLimits(delta);
  }
}
