/**
 * A text that deltas join into in place, at a cost that depends on the delta and not on the text.
 *
 * It keeps the characters by id, which is all that the join needs. Their order is worked out when
 * it is first asked for, and kept up from then on.
 */

import { compare } from "../../values.js";
import { Span } from "./sequence.js";
import { Sorted } from "./sorted.js";
import { Tree } from "./tree.js";
import {
  byId,
  coalesced,
  cut,
  follows,
  glued,
  inOrder,
  LEFT,
  pieces,
  points,
  RIGHT,
} from "./value.js";

/** @import { Characters, Hook, Kept, Range, Removal, Run } from "../../types.js" */

/** A longer text lies in several spans, so that a keystroke copies no more than this. */
const MAX_SPAN_LEN = 256;

/** @type {(left: Hook, right: Hook) => number} */
const byHook = (left, right) => byId(left, right) || left[2] - right[2];

/**
 * Of two characters under one id, the greater stays. `held` may be empty.
 * @type {(held: string, given: string) => string}
 */
function greater(held, given) {
  if (!held || held === given) return given;
  const code = (/** @type {string} */ character) => Number(character.codePointAt(0));
  const ours = points(held);
  return [...given].map((one, at) => (code(one) > code(ours[at]) ? one : ours[at])).join("");
}

export class LiveText {
  /** How many joins have changed it. */
  version = 0;
  /** By actor. @type {Map<string, Sorted<Span>>} */
  #spans = new Map();
  /** @type {Map<string, number>} */
  #marks = new Map();
  /** @type {Tree | null} */
  #tree = null;
  /** @type {Characters | null} */
  #value = null;

  /** @param {Characters[]} deltas */
  constructor(deltas = []) {
    for (const delta of deltas) this.join(delta);
  }

  // Reading

  /** @returns {Characters} the same object until the text changes */
  value() {
    if (this.#value) return this.#value;
    /** @type {[Run[], Removal[], Kept[]]} */
    const [runs, removals, kept] = [[], [], []];
    for (const span of this.#all()) {
      const { actor, counter, length, hook, levels } = span;
      for (const [remover, level] of levels)
        removals.push([actor, counter, length, level, remover]);
      if (span.kept) kept.push([actor, counter, length, span.kept]);
      const text = levels.length ? "" : span.text;
      const last = runs.at(-1);
      if (last?.[0] === actor && last[1] + last[2] === counter && follows(hook, actor, counter)) {
        last[2] += length;
        last[4] += text;
      } else if (hook) runs.push([actor, counter, length, hook, text]);
    }
    this.#value = [runs, inOrder(removals), [...this.#marks].sort(byId), glued(kept)];
    return this.#value;
  }

  toString() {
    return this.tree.sequence.root.text;
  }

  get tree() {
    if (this.#tree) return this.#tree;
    for (const { hook } of this.#all()) if (hook) this.#parentOf(hook);
    const spans = this.#all().filter((span) => span.hook);
    for (const span of spans) span.lefts = span.rights = span.node = null;
    this.#tree = new Tree((hook) => this.#parentOf(hook), spans);
    return this.#tree;
  }

  get writers() {
    return [...this.#spans.keys(), ...this.#marks.keys()];
  }

  /** The span that holds this id. @param {string} actor @param {number} counter */
  find(actor, counter) {
    const span = this.#spans.get(actor)?.below(counter + 1);
    return span && counter < span.end ? span : undefined;
  }

  /**
   * The position on one side of a character, or where it was. Null while it is not in the text.
   * @param {Hook} hook
   */
  position([actor, counter, side]) {
    const [{ sequence }, span] = [this.tree, this.find(actor, counter)];
    if (!span?.node) return actor ? null : 0;
    return sequence.position(span) + Math.min(counter - span.counter + side, span.size);
  }

  /** The spans of a range, cut so that none reaches out of it. @param {Range} range */
  within([actor, counter, length]) {
    for (const edge of [counter, counter + length]) {
      const span = this.find(actor, edge);
      if (span && span.counter < edge) this.#cut(span, edge - span.counter);
    }
    return [...(this.#spans.get(actor)?.between(counter, counter + length) ?? [])];
  }

  /** The characters of these stretches, in the order of their places. @param {Kept[]} stretches */
  inReadingOrder(stretches) {
    if (!stretches.length) return "";
    const { sequence } = this.tree;
    /** @type {Map<Span, string>} */
    const texts = new Map();
    for (const [actor, first, length, text] of stretches) {
      const characters = points(text);
      for (const span of this.within([actor, first, length])) {
        texts.set(span, cut(characters, span.counter - first, span.end - first));
      }
    }
    return sequence.all().reduce((sum, span) => sum + (texts.get(span) ?? ""), "");
  }

  /**
   * The removals by which a remover removes characters that show.
   * @param {string} remover @param {Range[]} ranges
   */
  removing(remover, ranges) {
    const spans = ranges.flatMap((range) => this.within(range));
    return inOrder(spans.map((span) => span.raisedBy(remover)));
  }

  #all() {
    const actors = [...this.#spans].sort((left, right) => compare(left[0], right[0]));
    return actors.flatMap(([, spans]) => spans.all());
  }

  // Joining

  /** Take in a delta or a whole text. Gives whether any of it was new. @param {Characters} delta */
  join([runs, removals, marks, kept]) {
    let isNew = false;
    for (const [actor, counter, length, hook, text] of pieces(runs, coalesced(removals))) {
      /** @type {Range} */
      const range = [actor, counter, length];
      if (this.#append(range, hook, text) || this.#take(range, hook, text)) isNew = true;
    }
    for (const removal of removals) if (this.#remove(removal)) isNew = true;
    for (const stretch of kept) if (this.#keep(stretch)) isNew = true;
    for (const [actor, counter] of marks) {
      if (counter <= (this.#marks.get(actor) ?? 0)) continue;
      this.#marks.set(actor, counter);
      isNew = true;
    }
    if (isNew) [this.#value, this.version] = [null, this.version + 1];
    return isNew;
  }

  /** @param {Removal} removal */
  #remove([actor, counter, length, level, remover]) {
    this.#take([actor, counter, length], null, "");
    const lower = this.within([actor, counter, length]).filter((s) => s.levelOf(remover) < level);
    for (const span of lower) {
      span.levels = [...span.levels.filter(([one]) => one !== remover), [remover, level]];
      this.#show(span);
    }
    return lower.length > 0;
  }

  /** A removal has named these ids, so they have their spans. @param {Kept} stretch */
  #keep([actor, counter, length, text]) {
    const characters = points(text);
    let isNew = false;
    for (let at = 0; at < length; at += MAX_SPAN_LEN) {
      for (const span of this.within([actor, counter + at, Math.min(length - at, MAX_SPAN_LEN)])) {
        const kept = greater(
          span.kept,
          cut(characters, span.counter - counter, span.end - counter),
        );
        isNew ||= kept !== span.kept;
        span.kept = kept;
        this.#show(span);
      }
    }
    return isNew;
  }

  /** Removed characters show again while no removal of them stands. @param {Span} span */
  #show(span) {
    const { size } = span;
    span.text = span.levels.some(([, level]) => level % 2) ? "" : span.kept;
    if (size || span.size) this.#tree?.sequence.resized(span, span.size - size);
  }

  /**
   * Lengthen the actor's last span, if the run goes on from it, as most keystrokes do.
   * @param {Range} range @param {Hook} hook @param {string} text
   */
  #append([actor, counter, length], hook, text) {
    const [span, tree] = [this.#spans.get(actor)?.last, this.#tree];
    if (!(text && span?.text && span.end === counter && follows(hook, actor, counter)))
      return false;
    if (span.levels.length || span.length + length > MAX_SPAN_LEN) return false;
    if (tree && (span.rights || !span.node || tree.waiting.has(actor))) return false;
    span.text += text;
    span.length += length;
    tree?.sequence.resized(span, length);
    return true;
  }

  /**
   * Join characters that are all removed, or none of them. A removal has no hook.
   * @param {Range} range @param {Hook | null} first @param {string} text
   */
  #take(range, first, text) {
    if (first && text && this.#holds(range, first, text)) return false;
    const [[actor, counter, length], characters] = [range, points(text)];
    const end = counter + length;
    const isKnown = this.within(range).length > 0;
    let isNew = false;
    for (let at = counter, size = 0; at < end; at += size) {
      /** @type {Hook | null} */
      const hook = first && at > counter ? [actor, at - 1, RIGHT] : first;
      // Looked up again, since a span is cut when something comes to hang on it.
      const next = isKnown ? this.#spans.get(actor)?.between(at, end).next().value : undefined;
      const span = next && next.counter === at ? next : undefined;
      const gap = (next ? next.counter : end) - at;
      size = span?.length ?? (text ? Math.min(gap, MAX_SPAN_LEN) : gap);
      const part = cut(characters, at - counter, at - counter + size);
      if (!span) this.#add(new Span(actor, at, size, hook, part));
      if (!span || this.#update(span, hook, part)) isNew = true;
    }
    return isNew;
  }

  /**
   * A client hears its own keystrokes again, and need not cut a span for that.
   * @param {Range} range @param {Hook} hook @param {string} text
   */
  #holds([actor, counter, length], hook, text) {
    const span = this.find(actor, counter);
    if (!span?.hook) return false;
    const offset = counter - span.counter;
    const hangsAlike = offset ? follows(hook, actor, counter) : !byHook(hook, span.hook);
    return hangsAlike && cut(points(span.text), offset, offset + length) === text;
  }

  /** @param {Span} span */
  #add(span) {
    if (!this.#spans.has(span.actor)) this.#spans.set(span.actor, new Sorted((one) => one.counter));
    this.#spans.get(span.actor)?.add(span);
    if (span.hook) this.#tree?.add(span);
  }

  /**
   * Two payloads under one id are a caller's fault. The greater stays, so the laws hold.
   * @param {Span} span @param {Hook | null} given @param {string} typed
   */
  #update(span, given, typed) {
    const { size } = span;
    const text = span.levels.length ? span.text : span.text && greater(span.text, typed);
    const hook = given && (!span.hook || byHook(given, span.hook) > 0) ? given : span.hook;
    if (text === span.text && hook === span.hook) return false;
    const arrives = !span.hook;
    if (!arrives && hook !== span.hook) this.#tree = null;
    [span.hook, span.text] = [hook, text];
    if (arrives) this.#tree?.add(span);
    else this.#tree?.sequence.resized(span, span.size - size);
    return true;
  }

  // Cutting

  /** Gives the second part. @param {Span} span @param {number} offset */
  #cut(span, offset) {
    const [{ actor, length }, counter, text] = [span, span.counter + offset, points(span.text)];
    /** @type {Hook | null} */
    const hook = span.hook && [actor, counter - 1, RIGHT];
    const tail = new Span(actor, counter, length - offset, hook, cut(text, offset));
    [span.length, span.text] = [offset, cut(text, 0, offset)];
    const kept = points(span.kept);
    [tail.levels, tail.kept, span.kept] = [span.levels, cut(kept, offset), cut(kept, 0, offset)];
    this.#spans.get(actor)?.add(tail);
    if (hook) this.#tree?.split(span, tail);
    return tail;
  }

  /** @param {Hook} hook */
  #parentOf([actor, counter, side]) {
    const span = this.find(actor, counter);
    if (!span?.hook) return undefined;
    const offset = counter - span.counter;
    if (side === LEFT) return offset ? this.#cut(span, offset) : span;
    if (offset + 1 < span.length) this.#cut(span, offset + 1);
    return span;
  }
}
