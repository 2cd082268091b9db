/**
 * Fugue's tree, which gives the characters their order.
 *
 * A span reads after all that hangs to its left, and before all that hangs to its right. Those on
 * one side read in the order of their ids. The tree can be as deep as the text is long, so nothing
 * recurses on it.
 */

import { compare } from "../../values.js";
import { Sequence, Span } from "./sequence.js";
import { bisect, Sorted } from "./sorted.js";
import { cut, LEFT, points, RIGHT, START } from "./value.js";

/** @import { Hook, Stretch } from "../../types.js" */

/** @type {(span: Span) => Hook} */
const hookOf = (span) => span.hook ?? START;

/** @type {(spans: Span[]) => number} */
export const sizeOf = (spans) => spans.reduce((sum, span) => sum + span.size, 0);

export class Tree {
  start = new Span("", 0, 1, START, "");
  sequence = new Sequence(this.start);
  /** The spans whose neighbour has not arrived, by its actor. @type {Map<string, Sorted<Span>>} */
  waiting = new Map();
  #parentOf;

  /**
   * @param {(hook: Hook) => Span | undefined} parentOf the span that ends, on the hook's side, in
   *   the hook's character
   * @param {Span[]} spans which must be cut already where others hang on them
   */
  constructor(parentOf, spans) {
    this.#parentOf = parentOf;
    for (const span of spans) this.#hang(span);
    const shown = reading(this.start).slice(1);
    this.sequence.insert(shown, this.start, RIGHT, sizeOf(shown));
  }

  /** How many characters show. */
  get size() {
    return this.sequence.root.size;
  }

  // Growing

  /** Take in a span that has just arrived, with all that has waited for it. @param {Span} span */
  add(span) {
    const waiting = this.waiting.get(span.actor);
    for (const child of waiting?.take(span.counter, span.end) ?? []) this.#hang(child);
    if (waiting && !waiting.last) this.waiting.delete(span.actor);
    const parent = this.#hang(span);
    if (!parent?.node) return;
    const spans = reading(span);
    this.sequence.insert(spans, ...place(span, parent), sizeOf(spans));
  }

  /** `tail` has been cut from the end of `head`. @param {Span} head @param {Span} tail */
  split(head, tail) {
    [tail.rights, head.rights] = [head.rights, [tail]];
    if (head.node) this.sequence.insert([tail], head, RIGHT, 0);
  }

  /** @param {Span} span */
  #hang(span) {
    const [actor, , side] = hookOf(span);
    const parent = actor ? this.#parentOf(hookOf(span)) : this.start;
    if (parent) {
      const key = side === LEFT ? "lefts" : "rights";
      parent[key] ??= [];
      parent[key].splice(rank(parent[key], span), 0, span);
    } else {
      if (!this.waiting.has(actor)) this.waiting.set(actor, new Sorted((one) => hookOf(one)[1]));
      this.waiting.get(actor)?.add(span);
    }
    return parent;
  }

  // Editing

  /** What a character hangs on that is typed here. @param {number} position @returns {Hook} */
  hookAt(position) {
    if (!position) return this.hookAfter(this.start);
    const [span, offset] = this.sequence.find(position - 1);
    if (offset + 1 < span.length) return [span.actor, span.counter + offset + 1, LEFT];
    return this.hookAfter(span);
  }

  /**
   * To the right of a span if nothing hangs there yet, or else to the left of the next.
   * @param {Span} span
   * @returns {Hook}
   */
  hookAfter(span) {
    if (!span.rights) return [span.actor, span.end - 1, RIGHT];
    const { actor, counter } = this.sequence.after(span);
    return [actor, counter, LEFT];
  }

  /** The characters that show from a position on. @param {number} from @param {number} count */
  stretches(from, count) {
    /** @type {Stretch[]} */
    const found = [];
    for (let position = from; position < from + count; ) {
      const [{ actor, counter, length, text }, offset] = this.sequence.find(position);
      const end = Math.min(length, offset + from + count - position);
      found.push([actor, counter + offset, cut(points(text), offset, end)]);
      position += end - offset;
    }
    return found;
  }
}

/**
 * Where a span stands, or would, among its siblings.
 * @param {Span[]} siblings @param {Span} span
 */
function rank(siblings, { actor, counter }) {
  return bisect(siblings, (other) => (compare(other.actor, actor) || other.counter - counter) >= 0);
}

/**
 * The span that a new one goes beside, and on which side of it.
 * @param {Span} span @param {Span} parent
 * @returns {[Span, number]}
 */
function place(span, parent) {
  const side = hookOf(span)[2];
  const siblings = (side === RIGHT ? parent.rights : parent.lefts) ?? [];
  let beside = siblings[rank(siblings, span) + (side === RIGHT ? -1 : 1)];
  if (!beside) return [parent, side];
  if (side === RIGHT) while (beside.rights) beside = beside.rights[beside.rights.length - 1];
  else while (beside.lefts) beside = beside.lefts[0];
  return [beside, side];
}

/** A span and all that hangs on it, in the order in which they read. @param {Span} top */
function reading(top) {
  const spans = [];
  /** @type {[span: Span, leftsAreDone: boolean][]} */
  const stack = [[top, false]];
  for (let next = stack.pop(); next; next = stack.pop()) {
    const [span, leftsAreDone] = next;
    const goesLeft = span.lefts && !leftsAreDone;
    if (goesLeft) stack.push([span, true]);
    else spans.push(span);
    const children = (goesLeft ? span.lefts : span.rights) ?? [];
    for (let at = children.length - 1; at >= 0; at--) stack.push([children[at], false]);
  }
  return spans;
}
