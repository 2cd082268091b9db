/**
 * Takes back a user's own splices, and leaves what others have typed and removed.
 *
 * Taking a step back removes what it inserted, and takes back its removals. So the characters that
 * come back are the same ones, for anchors, for erasure and for other people's undo.
 */

import { inOperations } from "./splices.js";
import { cut, FOR_GOOD, glued, inOrder, lengthOf, points, START } from "./value.js";

/** @import { Actor, Kept, Params, Removal, Stretch } from "../../types.js" */
/** @import { Plan } from "../fields/index.js" */
/** @import { TextEdit } from "../fields/shared-text.js" */
/** @import { LiveText } from "./live.js" */

/**
 * @typedef {object} Typed What one step did to a text.
 * @property {string} actor Only it can take the step's removals back, so it also sends the undo.
 * @property {Kept[]} inserted
 * @property {Kept[]} removed
 * @property {Params} [splice] The last splice of the step, unless the step is an undo.
 * @property {number} [caret] Where single keystrokes have left it, if the next may join this step.
 */

const MAX_KEYSTROKES = 40;
// biome-ignore lint/suspicious/noControlCharactersInRegex: Python's `isspace` holds for these too
const SPACE = /[\p{White_Space}\x1c-\x1f]/u;

/** @type {(stretch: Stretch) => Kept} */
const withLength = ([actor, counter, text]) => [actor, counter, lengthOf(text), text];

/** @type {(params: Params) => boolean} */
const isSingle = ({ remove, insert }) => remove + lengthOf(insert) === 1;

/**
 * For a splice that is about to be joined to `text`. White space ends a word, and so a step.
 * Its characters take the actor's counters from `first` on.
 * @type {(params: Params, text: LiveText, actor: string, first: number) => Typed}
 */
export function typedBy(params, text, actor, first) {
  const { start, remove, insert } = params;
  const isKeystroke = isSingle(params) && !SPACE.test(insert);
  const caret = isKeystroke ? start + 1 - remove : undefined;
  const inserted = insert ? [withLength([actor, first, insert])] : [];
  const removed = text.tree.stretches(start, remove).map(withLength);
  return { actor, inserted, removed, splice: { ...params }, caret };
}

/**
 * One step for both, if a keystroke goes on typing a word, or goes on removing.
 * @type {(last: Typed, next: Typed) => Typed | null}
 */
export function continued(last, next) {
  const params = next.splice;
  if (!params || !isSingle(params) || last.caret === undefined) return null;
  if (last.actor !== next.actor) return null;
  if (last.inserted.length && params.insert && params.start === last.caret) {
    const inserted = [...last.inserted, ...next.inserted];
    return inserted.length <= MAX_KEYSTROKES ? { ...next, inserted } : null;
  }
  const goesOn = params.remove && [last.caret, last.caret - 1].includes(params.start);
  if (!goesOn || !last.removed.length || last.removed.length >= MAX_KEYSTROKES) return null;
  return { ...next, removed: [...last.removed, ...next.removed] };
}

/**
 * The edit that takes a step back, and the characters that it removes. What the step inserted is
 * removed even if another user's removal hides it now, or that user's undo would bring it back.
 * @param {Typed} typed @param {LiveText} text
 */
function undoing({ actor, inserted, removed }, text) {
  /** @type {Removal[]} */
  const removals = [];
  const [gone, kept] = [inserted, removed].map((stretches, parity) => {
    /** @type {Kept[]} */
    const found = [];
    for (const [owner, first, length, was] of stretches) {
      const characters = points(was);
      for (const span of text.within([owner, first, length])) {
        // A span has no hook if its run was refused.
        if (!span.hook || span.levelOf(FOR_GOOD) || span.levelOf(actor) % 2 !== parity) continue;
        removals.push(span.raisedBy(actor));
        const part = cut(characters, span.counter - first, span.end - first);
        found.push([owner, span.counter, span.length, part]);
      }
    }
    return glued(found);
  });
  return { removals: inOrder(removals), kept, gone };
}

/**
 * What an undo would remove from sight and bring back, for a user to read.
 * @type {(typed: Typed, text: LiveText) => TextEdit[]}
 */
export function inverse(typed, text) {
  const { removals, kept, gone } = undoing(typed, text);
  if (!removals.length) return [];
  const spans = gone.flatMap(([actor, counter, length]) => text.within([actor, counter, length]));
  const showing = spans.filter((span) => span.text).map((span) => span.raisedBy(typed.actor));
  const back = text.inReadingOrder(kept);
  return [{ run: ["", 0, lengthOf(back), START, back], removals: showing, kept: [] }];
}

/** @type {(typed: Typed, text: LiveText, writer: Actor) => Plan} */
export function planUndo(typed, text, writer) {
  const { gone, ...edit } = undoing(typed, text);
  const { payloads, counter } = inOperations(writer, edit);
  return { payloads, counter, memo: { actor: typed.actor, inserted: edit.kept, removed: gone } };
}
