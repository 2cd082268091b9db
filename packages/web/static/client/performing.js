/** Performs an operation: one of `ops`, or a pure function of the user's own. */

import { checkDelta, textsOf } from "./deltas.js";
import { InvalidOperation } from "./errors.js";
import { checkLimits, checkWrites, readOperation } from "./operation.js";
import { deltaOf } from "./operations.js";
import { replaceOnly } from "./replacing.js";
import { State } from "./state.js";
import { copyOf, dotOf } from "./values.js";

/** @import { BoardState, Clock, Delta, Doable, DoOptions } from "./types.js" */

/**
 * An operation's delta. It changes nothing, and shares nothing with the params.
 * @param {BoardState} state @param {Doable} params @param {Clock} clock
 * @param {DoOptions} [options]
 * @returns {Delta}
 */
export function perform(state, params, clock, { argument, replacing } = {}) {
  if (!(state instanceof State)) {
    throw new InvalidOperation("`perform` takes the state that an operation of your own is given");
  }
  const made =
    typeof params === "function"
      ? checked(params(state, argument, { ...clock }), state, clock)
      : deltaOf(state, params, clock);
  // A client cuts a long splice into several operations.
  const delta = copyOf(textsOf(made).length ? made : checkLimits(made));
  if (replacing != null) replaceOnly(replacing, delta, state);
  return delta;
}

/**
 * A server would refuse what fails here, so it fails at once, before anything has changed.
 * @param {unknown} returned @param {State} state @param {Clock} clock
 */
function checked(returned, state, clock) {
  const operation = readOperation(checkDelta(returned));
  if (operation.voteFor || operation.unvote) {
    throw new InvalidOperation("a vote cannot be part of an operation of your own: use ops.Vote");
  }
  if (operation.splice) {
    throw new InvalidOperation(
      "a splice cannot be part of an operation of your own: use ops.Splice",
    );
  }
  if (operation.dot !== dotOf(clock) || operation.lamport !== clock.lamport) {
    throw new InvalidOperation("an operation must write under the clock that it is given");
  }
  checkWrites(operation, state);
  return operation.delta;
}
