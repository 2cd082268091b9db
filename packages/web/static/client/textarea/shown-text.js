/**
 * A text as a textarea has it, with the id of each character. It is a value: the board's text may
 * move on. An offset counts UTF-16 units, as the DOM does, and a position counts code points.
 */

import { LEFT, lengthOf, RIGHT, rangeOf } from "../crdt/fugue/value.js";

/** @import { LiveText } from "../crdt/fugue/live.js" */
/** @import { Hook, Stretch } from "../types.js" */

/** Whether an offset lies between the halves of a pair. @param {string} text @param {number} at */
const splitsPair = (text, at) => Number(text.codePointAt(at - 1)) > 0xffff;

const GRAPHEMES = new Intl.Segmenter();
const PART_OF_AN_EMOJI = /\p{Emoji_Modifier}|\p{Regional_Indicator}|\u200d/u;

/**
 * The offsets at which the grapheme around an offset begins and ends. They are equal between two.
 * @param {string} text @param {number} at
 */
function graphemeAround(text, at) {
  const found = GRAPHEMES.segment(text).containing(at);
  return found && found.index < at ? [found.index, found.index + found.segment.length] : [at, at];
}

/**
 * A user's edit, widened so that it replaces whole graphemes. Otherwise two people who each replace
 * a flag would keep a half each, and get a third flag. Outside emoji, an edit that only inserts or
 * only removes is left as it is: that is how an accent or a vowel sign is typed, and taken off.
 * @param {string} before @param {string} now @param {number} caret
 */
export function userEdit(before, now, caret) {
  const edit = difference(before, now, caret);
  const removed = before.slice(edit.from, edit.to);
  if (!((removed && edit.insert) || PART_OF_AN_EMOJI.test(removed + edit.insert))) return edit;
  let [head, tail] = [edit.from, before.length - edit.to];
  for (let last = -1; last !== head + tail; ) {
    last = head + tail;
    for (const text of [before, now]) {
      head = graphemeAround(text, head)[0];
      tail = text.length - graphemeAround(text, text.length - tail)[1];
    }
  }
  return { from: head, to: before.length - tail, insert: now.slice(head, now.length - tail) };
}

/**
 * The one replacement that makes `now` of `before`. It never splits a surrogate pair.
 * @param {string} before @param {string} now
 * @param {number} [caret] where the edit has left it, which tells which of equal letters is new
 */
export function difference(before, now, caret = 0) {
  const shorter = Math.min(before.length, now.length);
  let [head, tail] = [0, 0];
  const growTail = (/** @type {number} */ most) => {
    while (tail < most && before[before.length - 1 - tail] === now[now.length - 1 - tail]) tail++;
  };
  growTail(Math.min(shorter, now.length - caret));
  while (head < shorter - tail && before[head] === now[head]) head++;
  growTail(shorter - head);
  if (splitsPair(before, head)) head--;
  if (splitsPair(before, before.length - tail)) tail--;
  return { from: head, to: before.length - tail, insert: now.slice(head, now.length - tail) };
}

export class ShownText {
  #stretches;
  /** The text that it was made of, and that text's version then. @type {[LiveText, number] | []} */
  #source = [];

  /** @param {Stretch[]} stretches */
  constructor(stretches) {
    this.#stretches = stretches;
    const text = stretches.map((stretch) => stretch[2]).join("");
    /** A textarea cannot hold a carriage return, so one shows as a unit that it can hold. */
    this.value = text.replaceAll("\r\n", "\u200b\n").replaceAll("\r", "\n");
  }

  /** @param {LiveText} text */
  static of(text) {
    const spans = text.tree.sequence.all().filter((span) => span.text);
    const shown = new ShownText(spans.map((span) => [span.actor, span.counter, span.text]));
    shown.#source = [text, text.version];
    return shown;
  }

  /** @param {LiveText} text */
  shows(text) {
    return this.#source[0] === text && this.#source[1] === text.version;
  }

  /** @param {number} from @param {number} to @param {Stretch[]} inserted */
  spliced(from, to, inserted) {
    return new ShownText([...this.#between(0, from), ...inserted, ...this.#between(to, Infinity)]);
  }

  /**
   * The offset of the last change that made this text of an earlier one: after the characters that
   * came, or where characters went. It goes by their ids, since equal letters would mislead.
   * @param {ShownText} earlier
   */
  endOfChangeFrom(earlier) {
    const [before, now] = [earlier, this].map((shown) => shown.#units());
    let end = now.length;
    while (end && now[end - 1] === before[end - 1 + before.length - now.length]) end--;
    return end;
  }

  /** The id of the character of each UTF-16 unit. */
  #units() {
    return this.#stretches.flatMap(([actor, counter, text]) =>
      [...text].flatMap((one, at) => Array(one.length).fill(`${actor}:${counter + at}`)),
    );
  }

  /** @param {number} position */
  offsetOf(position) {
    let offset = 0;
    for (let left = position; left > 0 && offset < this.value.length; left--) {
      offset += splitsPair(this.value, offset + 1) ? 2 : 1;
    }
    return offset;
  }

  /**
   * The character that an offset is on this side of, if there is one.
   * @param {number} offset @param {number} side
   * @returns {Hook | undefined}
   */
  neighbour(offset, side) {
    const stretch =
      side === LEFT ? this.#between(offset, Infinity)[0] : this.#between(0, offset).at(-1);
    return (
      stretch && [stretch[0], stretch[1] + (side === LEFT ? 0 : lengthOf(stretch[2]) - 1), side]
    );
  }

  /**
   * The position that an offset has moved to, with its neighbour.
   * @param {number} offset @param {number} side @param {LiveText} text
   */
  locate(offset, side, text) {
    const hook = this.neighbour(offset, side);
    const position = hook && text.position(hook);
    if (typeof position === "number") return position;
    // The neighbour was refused, and so it has left no trace.
    for (const [actor, counter, characters] of this.#between(0, offset).reverse()) {
      for (let at = counter + lengthOf(characters) - 1; at >= counter; at--) {
        const earlier = text.position([actor, at, RIGHT]);
        if (earlier !== null) return earlier;
      }
    }
    return 0;
  }

  /**
   * Where the characters between two offsets are now, in order. Others may have typed among them.
   * @param {number} from @param {number} to @param {LiveText} text
   */
  positionsOf(from, to, text) {
    /** @type {[position: number, count: number][]} */
    const found = [];
    for (const span of this.#between(from, to).flatMap((part) => text.within(rangeOf(part)))) {
      const position = span.text ? text.position([span.actor, span.counter, LEFT]) : null;
      const last = found.at(-1);
      if (last && last[0] + last[1] === position) last[1] += span.size;
      else if (position !== null) found.push([position, span.size]);
    }
    return found;
  }

  /**
   * An offset inside a pair counts as the one before it.
   * @param {number} start @param {number} end
   */
  #between(start, end) {
    const [from, to] = [start, end].map((at) => at - Number(splitsPair(this.value, at)));
    /** @type {Stretch[]} */
    const found = [];
    let at = 0;
    for (const [actor, counter, text] of this.#stretches) {
      const [first, last] = [Math.max(from - at, 0), Math.min(to - at, text.length)];
      if (first < last) {
        found.push([actor, counter + lengthOf(text.slice(0, first)), text.slice(first, last)]);
      }
      at += text.length;
    }
    return found;
  }
}
