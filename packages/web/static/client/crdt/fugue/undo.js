/**
 * Takes back a user's own splices, and leaves what others have typed in and around them.
 *
 * A removed character never returns, so taking a removal back types its characters again, each
 * right before the place of the old one. The steps that knew the old ones then learn of the new.
 */

import { inOperations } from "./splices.js";
import { coalesced, countOf, cut, lengthOf, points, rangeOf, START } from "./value.js";

/** @import { Hook, Params, Range, Stretch } from "../../types.js" */
/** @import { Standalone } from "../fields/index.js" */
/** @import { TextEdit } from "../fields/shared-text.js" */
/** @import { LiveText } from "./live.js" */
/** @import { Span } from "./sequence.js" */

/**
 * @typedef {object} Typed What one step did to a text.
 * @property {Range[]} inserted
 * @property {Stretch[]} removed
 * @property {Params} [splice] The last splice of the step, unless the step is an undo.
 * @property {number} [caret] Where single keystrokes have left it, if the next may join this step.
 * @typedef {[old: Range, copy: Range]} Retyped
 */

const MAX_KEYSTROKES = 40;
// biome-ignore lint/suspicious/noControlCharactersInRegex: Python's `isspace` holds for these too
const SPACE = /[\p{White_Space}\x1c-\x1f]/u;

/** @type {(params: Params) => boolean} */
const isSingle = ({ remove, insert }) => remove + lengthOf(insert) === 1;

/**
 * For a splice that is about to be joined to `text`. White space ends a word, and so a step.
 * @type {(params: Params, text: LiveText, inserted: Range[]) => Typed}
 */
export function typedBy(params, text, inserted) {
  const { start, remove, insert } = params;
  const isKeystroke = isSingle(params) && !SPACE.test(insert);
  const caret = isKeystroke ? start + 1 - remove : undefined;
  return { inserted, removed: text.tree.stretches(start, remove), splice: { ...params }, caret };
}

/**
 * One step for both, if a keystroke goes on typing a word, or goes on removing.
 * @type {(last: Typed, next: Typed) => Typed | null}
 */
export function continued(last, next) {
  const params = next.splice;
  if (!params || !isSingle(params) || last.caret === undefined) return null;
  if (last.inserted.length && params.insert && params.start === last.caret) {
    const inserted = coalesced([...last.inserted, ...next.inserted]);
    return countOf(inserted) <= MAX_KEYSTROKES ? { ...next, inserted } : null;
  }
  const goesOn = params.remove && [last.caret, last.caret - 1].includes(params.start);
  if (!goesOn || !last.removed.length || last.removed.length >= MAX_KEYSTROKES) return null;
  return { ...next, removed: [...last.removed, ...next.removed] };
}

/**
 * The characters that a step typed, and that nobody has removed.
 * @param {Typed} typed @param {LiveText} text
 */
function surviving({ inserted }, text) {
  return inserted.flatMap((range) => text.within(range)).filter((span) => span.text);
}

/**
 * The characters that a step removed, unless the server has refused the removal.
 * @param {Typed} typed @param {LiveText} text
 */
function gone({ removed }, text) {
  /** @type {Map<Span, string>} */
  const found = new Map();
  for (const stretch of removed) {
    const [, first, was] = stretch;
    for (const span of text.within(rangeOf(stretch))) {
      if (!span.hook || span.text) continue;
      found.set(span, cut(points(was), span.counter - first, span.end - first));
    }
  }
  return found;
}

/**
 * What an undo would remove and insert, for a user to read. `planUndo` gives the real splices.
 * @type {(typed: Typed, text: LiveText) => TextEdit[]}
 */
export function inverse(typed, text) {
  const removed = surviving(typed, text).map((span) =>
    rangeOf([span.actor, span.counter, span.text]),
  );
  const again = [...gone(typed, text).values()].join("");
  return removed.length || again ? [{ removed, run: ["", 0, lengthOf(again), START, again] }] : [];
}

/** @type {Standalone["planUndo"]} */
export function planUndo(typed, others, text, actor) {
  const { removed, insertions } = findChanges(typed, others, text);
  /** @type {[Hook, string][]} */
  const again = insertions.map(([hook, parts]) => [hook, parts.map((part) => part[2]).join("")]);
  const { firsts, ...plan } = inOperations(actor, coalesced(removed.map(rangeOf)), again);
  const pairs = retyped(insertions, actor.actor, firsts);
  const inserted = coalesced(pairs.map(([, copy]) => copy));
  return { ...plan, memo: { inserted, removed }, follow: (other) => following(other, pairs) };
}

/**
 * How to take a step back. What `others` removed may come back later, so that keeps its place.
 * @param {Typed} typed @param {Typed[]} others @param {LiveText} text
 */
function findChanges(typed, others, text) {
  const { tree } = text;
  const look = () => ({
    pinned: new Set(others.flatMap((other) => [...gone(other, text).keys()])),
    missing: gone(typed, text),
    own: surviving(typed, text),
  });
  look(); // the first look only cuts, since one step's ranges may lie in another's
  const { pinned, missing, own } = look();
  /** Each with the removed characters that it types again. @type {[Hook, Stretch[]][]} */
  const insertions = [];
  let [before, isOpen] = [tree.start, false];
  for (const span of missing.size ? tree.sequence.all() : []) {
    const was = missing.get(span);
    if (was && !isOpen) insertions.push([tree.hookAfter(before), []]);
    if (was) insertions.at(-1)?.[1].push([span.actor, span.counter, was]);
    isOpen = Boolean(was) || (isOpen && !span.text && !pinned.has(span));
    before = span;
  }
  /** @type {Stretch[]} */
  const removed = own.map((span) => [span.actor, span.counter, span.text]);
  return { removed, insertions };
}

/**
 * The ids of the characters that a plan has typed again.
 * @type {(insertions: [Hook, Stretch[]][], actor: string, firsts: number[]) => Retyped[]}
 */
function retyped(insertions, actor, firsts) {
  return insertions.flatMap(([, stretches], at) => {
    let counter = firsts[at];
    return stretches.map(rangeOf).map((old) => {
      counter += old[2];
      return /** @type {Retyped} */ ([old, [actor, counter - old[2], old[2]]]);
    });
  });
}

/**
 * A step that also stands for the new copies of what it inserted. It takes no more keystrokes.
 * @type {(typed: Typed, pairs: Retyped[]) => Typed}
 */
function following(typed, pairs) {
  const inserted = [...typed.inserted];
  for (const [[owner, old, length], [actor, copy]] of pairs) {
    for (const [writer, counter, count] of typed.inserted) {
      const [first, end] = [Math.max(old, counter), Math.min(old + length, counter + count)];
      if (writer === owner && first < end) inserted.push([actor, copy + first - old, end - first]);
    }
  }
  return { ...typed, inserted: coalesced(inserted), caret: undefined };
}
