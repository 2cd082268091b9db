/** A text that several people type in at once. It merges by characters, as `../fugue` describes. */

import { InvalidOperation, oversized } from "../../errors.js";
import { formatNumber, same, sanitize } from "../../values.js";
import { isCount, isDot, isList, textFault } from "../checks.js";
import { LiveText } from "../fugue/live.js";
import { dependents, extended, inOperations, joinRefused } from "../fugue/splices.js";
import { continued, inverse, planUndo, typedBy } from "../fugue/undo.js";
import {
  coalesced,
  countOf,
  FOR_GOOD,
  formFault,
  lengthOf,
  rangeOf,
  START,
  stands,
} from "../fugue/value.js";

/** @import { Characters, Id, Kept, Params, Removal, Run } from "../../types.js" */
/** @import { Doc } from "../doc.js" */
/** @import { FieldType, Mutator } from "./index.js" */

/** @typedef {{ run?: Run, removals: Removal[], kept: Kept[] }} TextEdit What one splice does. */

/** Nothing is ever joined into it. */
const EMPTY = new LiveText();

/** @type {FieldType} */
export const SHARED_TEXT = {
  name: "text",
  merges: ["characters"],
  prefix: "~",
  check: () => ({ text: "merges by characters: change it with a Splice" }),
  isPayload: (held) =>
    Array.isArray(held) &&
    held.length === 4 &&
    [isRun, isRemoval, isDot, isKept].every((holds, at) => isList(held[at], (item) => holds(item))),
  formFault,
  join: (cell = new LiveText(), payload) => (cell.join(payload) ? cell : null),
  joinsInPlace: true,
  encode: (cell) => cell.value(),
  lamport: () => 0,
  dots: (/** @type {Characters} */ [runs, removed, marks]) => [
    ...[...runs, ...removed].map(([actor, first, length]) => `${actor}:${first + (length - 1)}`),
    ...marks.map((dot) => dot.join(":")),
  ],
  writers: (/** @type {LiveText} */ cell = EMPTY) => cell.writers.map((actor) => `${actor}:1`),
  read: (cell = EMPTY) => [String(cell)],
  readWrite([runs, removals, marks, kept]) {
    const dots = [...runs, ...marks];
    if (dots.length !== 1) return null;
    return {
      dot: dots[0].slice(0, 2).join(":"),
      lamport: 1,
      value: { run: runs[0], removals, kept },
    };
  },
  invert: ({ cell = EMPTY }, memo) => inverse(memo, cell),
  mutators: { Splice: splice },
  notMutable: "does not merge by characters",
  paramsOf({ id, field, value }) {
    const { run, removals, kept } = /** @type {TextEdit} */ (value);
    const insert = [run?.[4] ?? "", ...kept.map((stretch) => stretch[3])].join("");
    return Splice(id, field, null, countOf(removals.filter(stands)), insert);
  },
  isWithdrawn({ value: { run, kept } }, /** @type {LiveText} */ cell = EMPTY, isDeleted) {
    /** @type {any[]} */
    const shown = run ? [run] : kept;
    return shown.some((ids) => isDeleted || cell.within(ids).some((span) => !span.text));
  },
  standalone: {
    noun: "typing",
    plan({ value }, cell = EMPTY, params, actor) {
      const { first, ...plan } = inOperations(actor, value);
      const changes = value.run || value.removals.length;
      return { ...plan, memo: changes ? typedBy(params, cell, actor.actor, first) : null };
    },
    planUndo,
    sample: ({ id, field }) => Splice(id, field, 0),
    joinMemos: continued,
    extend: extended,
    dependents,
    joinRefused: (dot, payloads, confirmed = EMPTY) => joinRefused(dot, payloads, confirmed),
  },
};

/**
 * Positions count code points. A rejection's `start` is null: the text has moved on since.
 * @type {(id: Id, field: string, start: number | null, remove?: number, insert?: string) => Params}
 */
export const Splice = (id, field, start, remove = 0, insert = "") => ({
  op: "Splice",
  id,
  field,
  start,
  remove,
  insert,
});

/** The new characters take one counter each, from the clock's on. @type {Mutator} */
function splice(
  cell = EMPTY,
  { name: field, shape },
  { start, remove, insert },
  { actor, counter },
) {
  const [{ tree }, maxLen] = [cell, shape.max_len];
  checkPosition("start", start, tree.size);
  checkPosition("remove", remove, tree.size - start);
  const fault = textFault(Infinity, insert);
  if (fault) throw new InvalidOperation(`what is inserted in ${field} ${fault.text}`);
  const length = lengthOf(insert);
  // Concurrent splices can leave a text too long. One that does not lengthen it still passes.
  if (length > remove && tree.size - remove + length > maxLen) {
    const [most, found] = [maxLen, tree.size - remove + length].map(formatNumber);
    throw oversized(`${field} must be at most ${most} characters, not ${found}`);
  }
  if (!Number.isSafeInteger(counter + (length - 1))) {
    throw new InvalidOperation(`actor '${actor}' has too few counters left: take another`);
  }
  const removals = cell.removing(actor, coalesced(tree.stretches(start, remove).map(rangeOf)));
  if (!insert) return [[], removals, [[actor, counter]], []];
  return [[[actor, counter, length, tree.hookAt(start), insert]], removals, [], []];
}

/** @param {string} what @param {any} position @param {number} most */
export function checkPosition(what, position, most) {
  if (Number.isInteger(position) && position >= 0 && position <= most) return;
  throw new InvalidOperation(
    `${what} must be an integer from 0 to ${formatNumber(most)} in this text`,
  );
}

/** @type {(list: any, length: number) => boolean} */
const startsWithDot = (list, length) =>
  Array.isArray(list) && list.length === length && isDot(list.slice(0, 2));

/** @type {(range: any, length: number) => boolean} */
const isRange = (range, length) =>
  startsWithDot(range, length) && isCount(range[2]) && isCount(range[1] + (range[2] - 1));

/** @type {(run: any) => boolean} */
const isRun = (run) =>
  isRange(run, 5) &&
  (startsWithDot(run[3], 3) ? [0, 1].includes(run[3][2]) : same(run[3], START)) &&
  isTyped(run[4]);

/** @type {(text: any) => boolean} */
const isTyped = (text) => typeof text === "string" && sanitize(text) === text;

/** @type {(removal: any) => boolean} */
const isRemoval = (removal) =>
  isRange(removal, 5) && isCount(removal[3]) && (removal[4] === FOR_GOOD || isDot([removal[4], 1]));

/** @type {(stretch: any) => boolean} */
const isKept = (stretch) => isRange(stretch, 4) && isTyped(stretch[3]);

/** @type {(doc: Doc, id: Id, field: string) => LiveText} */
export const textIn = (doc, id, field) => doc.cell(id, SHARED_TEXT.prefix + field) ?? EMPTY;
