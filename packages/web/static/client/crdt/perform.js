/** Performs an operation: one of `ops`, or a pure function of the user's own. */

import { InvalidOperation } from "../errors.js";
import { copyOf, dotOf, isRecord } from "../values.js";
import { checkDelta, checkLimits, payloadsOf } from "./delta.js";
import { Doc } from "./doc.js";
import { typeWith } from "./fields/index.js";
import { Operation } from "./operation.js";
import { deltaOf } from "./ops.js";

/** @import { BoardState, Clock, Delta, DoOptions, Doable, Replacing } from "../types.js" */

/**
 * An operation's delta. It changes nothing, and shares nothing with the params.
 * @param {BoardState} state @param {Doable} params @param {Clock} clock
 * @param {DoOptions} [options]
 * @returns {Delta}
 */
export function perform(state, params, clock, { argument, replacing } = {}) {
  if (!(state instanceof Doc)) {
    throw new InvalidOperation("`perform` takes the state that an operation of your own is given");
  }
  const made =
    typeof params === "function"
      ? checked(params(state, argument, { ...clock }), state, clock)
      : deltaOf(state, params, clock);
  // A client cuts a long standalone write into several operations.
  const isStandalone = typeof params !== "function" && typeWith(params.op)?.standalone;
  const delta = copyOf(isStandalone ? made : checkLimits(made));
  if (replacing != null) replaceOnly(replacing, delta, state);
  return delta;
}

/**
 * A server would refuse what fails here, so it fails at once, before anything has changed.
 * @param {unknown} returned @param {Doc} state @param {Clock} clock
 */
function checked(returned, state, clock) {
  const operation = new Operation(checkDelta(returned));
  if (operation.voteFor || operation.unvote) {
    throw new InvalidOperation("a vote cannot be part of an operation of your own: use ops.Vote");
  }
  if (operation.standalone) {
    const { op } = operation.params(state);
    throw new InvalidOperation(
      `a ${op.toLowerCase()} cannot be part of an operation of your own: use ops.${op}`,
    );
  }
  if (operation.dot !== dotOf(clock) || operation.lamport !== clock.lamport) {
    throw new InvalidOperation("an operation must write under the clock that it is given");
  }
  operation.check(state);
  return operation.delta;
}

/**
 * An editor says which variants it was opened on, and its write replaces only those.
 * @param {Replacing} variants @param {Delta} delta which is changed @param {Doc} state
 */
function replaceOnly(variants, delta, state) {
  const byField = isRecord(variants) ? new Map(Object.entries(variants)) : null;
  if (![...(byField?.values() ?? [variants])].every(Array.isArray)) {
    throw new InvalidOperation("replacing must be an array of texts, or an entity's `variants`");
  }
  for (const { id, field, key, lattice, payload } of payloadsOf(delta)) {
    const known = state.kindOf(id)?.field(field);
    if (known?.merge !== "variants") continue;
    const openedOn = /** @type {unknown[]} */ (byField ? (byField.get(field) ?? []) : variants);
    lattice.supersedeOnly?.(
      payload,
      openedOn.map((value) => known.toStored(value)),
      state.cell(id, key),
    );
  }
}
