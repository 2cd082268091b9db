/** Positions in a shared text that move with the text. */

import { InvalidOperation } from "../errors.js";
import { splitDot } from "../values.js";
import { isId, isName } from "./checks.js";
import { checkPosition, SHARED_TEXT, textIn } from "./fields/shared-text.js";
import { RIGHT } from "./fugue/value.js";
import { needField } from "./schema.js";

/** @import { Anchor, Id } from "../types.js" */
/** @import { Doc } from "./doc.js" */

/** @type {(doc: Doc, id: Id, field: string, position: number) => Anchor} */
export function anchorAt(doc, id, field, position) {
  needField(doc, id, field, SHARED_TEXT);
  const { tree } = textIn(doc, id, field);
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

/** @type {(doc: Doc, anchor: Anchor) => number | null} */
export function locate(doc, anchor) {
  const [id, field, after] = checked(anchor);
  if (after === null) return doc.entities.has(id) ? 0 : null;
  return textIn(doc, id, field).position([...splitDot(after), RIGHT]);
}

/** A caret as it is on the wire. @param {Anchor | null} start @param {Anchor | null} end */
export function caretOf(start, end) {
  if (start === null && end === null) return null;
  const [[id, field, first], [otherId, otherField, last]] = [checked(start), checked(end ?? start)];
  if (id === otherId && field === otherField) return [id, field, first, last];
  throw new InvalidOperation("a caret is one anchor, or two of the same text");
}
