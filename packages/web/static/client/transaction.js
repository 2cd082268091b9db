/** What a board's `transaction` and a replica's have in common. */

import { InvalidOperation } from "./errors.js";

/**
 * What a function does after an `await` would not be part of its transaction, so it may not await.
 * @template Result
 * @param {() => Result} work
 */
export function callWithoutAwait(work) {
  if (typeof work !== "function") throw new InvalidOperation("a transaction takes a function");
  if (work.constructor.name !== "AsyncFunction") {
    const result = work();
    if (!(result instanceof Promise)) return result;
  }
  throw new InvalidOperation(
    "a transaction's function must not be async: await before or after it",
  );
}
