/**
 * Which entities are hidden from all but their author. An entity of a private kind is hidden until
 * the reveal, and so is a new one that refers to a hidden one.
 */

/** @import { Operation } from "./operation.js" */
/** @import { State } from "./state.js" */
/** @import { Id } from "./types.js" */

/**
 * All that an entity refers to, concurrent values included, since each would be sent.
 * @type {(state: State, id: Id) => Id[]}
 */
export const targetsOf = (state, id) =>
  (state.kindOf(id)?.references ?? []).flatMap((field) =>
    state.live(id, field).flatMap((entry) => entry[3] ?? []),
  );

/** The writes that give an entity a reference. @param {Operation} operation @param {State} state */
export function writtenReferences({ writes, made = "" }, state) {
  return writes.filter(({ id, field, value }) => {
    return value && state.schema.kinds.get(state.kindName(id) ?? made)?.references.includes(field);
  });
}

/**
 * For each entity that an operation writes to, whether it is hidden. A mix is refused.
 * @param {Operation} operation @param {State} state @param {string | null} phase
 * @param {(id: Id) => boolean} isHidden
 */
export function secrecyOf(operation, state, phase, isHidden) {
  const { dot, made, subjects } = operation;
  const others = new Set(subjects.filter((id) => !(made && id === dot)).map(isHidden));
  if (!made) return others;
  const hidden = state.schema.isBeforeReveal(phase)
    ? state.schema.kinds.get(made)?.private
    : others.has(true) && !others.has(false);
  const refersToHidden = writtenReferences(operation, state).some(
    ({ id, value }) => id === dot && value !== dot && isHidden(value),
  );
  return others.add(hidden || refersToHidden);
}
