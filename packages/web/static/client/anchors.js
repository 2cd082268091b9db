/** Positions in a text that move with the text. */

import { isName } from "./deltas.js";
import { InvalidOperation } from "./errors.js";
import { RIGHT } from "./fugue/value.js";
import { isId } from "./shapes.js";
import { checkPosition, textField } from "./validity.js";
import { splitDot } from "./values.js";

/** @import { State } from "./state.js" */
/** @import { Anchor, Id } from "./types.js" */

/** @type {(state: State, id: Id, field: string, position: number) => Anchor} */
export function anchorAt(state, id, field, position) {
  textField(state, id, field);
  const { tree } = state.text(id, field);
  checkPosition("position", position, tree.size);
  if (!position) return [id, field, null];
  const [span, offset] = tree.sequence.find(position - 1);
  return [id, field, `${span.actor}:${span.counter + offset}`];
}

/** @param {any} anchor @returns {Anchor} */
function checked(anchor) {
  const [id, field, after] = Array.isArray(anchor) && anchor.length === 3 ? anchor : [];
  if (isId(id) && isName(field) && (after === null || isId(after))) return anchor;
  throw new InvalidOperation("an anchor is an id, a field and a character, as `anchor` gives");
}

/** @type {(state: State, anchor: Anchor) => number | null} */
export function locate(state, anchor) {
  const [id, field, after] = checked(anchor);
  if (after === null) return state.entities.has(id) ? 0 : null;
  return state.text(id, field).position([...splitDot(after), RIGHT]);
}

/** A caret as it is on the wire. @param {Anchor | null} start @param {Anchor | null} end */
export function caretOf(start, end) {
  if (start === null && end === null) return null;
  const [[id, field, first], [otherId, otherField, last]] = [checked(start), checked(end ?? start)];
  if (id === otherId && field === otherField) return [id, field, first, last];
  throw new InvalidOperation("a caret is one anchor, or two of the same text");
}
