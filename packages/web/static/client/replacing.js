/**
 * An editor says which variants it was opened on, and its write replaces only those.
 *
 * Without this, a write replaces all that its replica has received, even a text that arrived while
 * the user was typing and that the user never saw.
 */

import { registersOf } from "./deltas.js";
import { InvalidOperation } from "./errors.js";
import { isRecord, same } from "./values.js";

/** @import { State } from "./state.js" */
/** @import { Delta, Replacing } from "./types.js" */

/**
 * Take from a delta its covers of the values that the editor never saw.
 * @param {Replacing} variants @param {Delta} delta which is changed @param {State} state
 */
export function replaceOnly(variants, delta, state) {
  const byField = isRecord(variants) ? new Map(Object.entries(variants)) : null;
  if (![...(byField?.values() ?? [variants])].every(Array.isArray)) {
    throw new InvalidOperation("replacing must be an array of texts, or an entity's `variants`");
  }
  for (const { id, field, register } of registersOf(delta)) {
    if (state.kindOf(id)?.field(field)?.merge !== "variants") continue;
    const openedOn = /** @type {unknown[]} */ (byField ? (byField.get(field) ?? []) : variants);
    const seen = state.live(id, field).filter((entry) => openedOn.some((v) => same(v, entry[3])));
    // If a variant is gone, somebody may have settled the conflict by keeping another one. Their
    // choice reads like a text that the editor saw, but it is news all the same.
    const allStand = openedOn.every((value) => seen.some((entry) => same(value, entry[3])));
    register[1] = register[1].filter(
      (dot) => allStand && seen.some((entry) => same(dot, entry.slice(1, 3))),
    );
  }
}
