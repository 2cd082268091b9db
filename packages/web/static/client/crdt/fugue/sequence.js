/**
 * A text's spans in the order in which they read, as a B-tree that counts the characters shown.
 * So a position is found, and a span put in, without a walk through the text.
 */

/** @import { Hook, Removal } from "../../types.js" */

/** @typedef {readonly [remover: string, level: number][]} Levels */

const MAX_ITEMS = 24;
/** @type {Levels} */
const NO_LEVELS = [];

/** A part of a run, which is removed whole or not at all. Others hang only on its two ends. */
export class Span {
  /** The spans that hang on its left, in the order of their ids. @type {Span[] | null} */
  lefts = null;
  /** @type {Span[] | null} */
  rights = null;
  /** Null until it has its place in the sequence. @type {Node | null} */
  node = null;
  /** Each remover's level. The array is shared, and never changed. @type {Levels} */
  levels = NO_LEVELS;
  /** The characters, if they were removed and an undo has brought them. */
  kept = "";

  /**
   * @param {string} actor @param {number} counter @param {number} length
   * @param {Hook | null} hook null if only their removal has arrived
   * @param {string} text empty if they do not show
   */
  constructor(actor, counter, length, hook, text) {
    this.actor = actor;
    this.counter = counter;
    this.length = length;
    this.hook = hook;
    this.text = text;
  }

  /** How many characters it shows. */
  get size() {
    return this.text ? this.length : 0;
  }

  /** Zero if this remover has never removed it. @param {string} remover */
  levelOf(remover) {
    return this.levels.find(([one]) => one === remover)?.[1] ?? 0;
  }

  /** The removal that raises this remover's level by one. @type {(remover: string) => Removal} */
  raisedBy(remover) {
    return [this.actor, this.counter, this.length, this.levelOf(remover) + 1, remover];
  }

  get end() {
    return this.counter + this.length;
  }
}

class Node {
  size = 0;
  /** The node above. @type {Node | null} */
  node = null;
  /** All that it shows, once that has been asked for. @type {string | null} */
  string = null;

  /** @param {any[]} items spans, or nodes */
  constructor(items) {
    this.items = items;
    for (const item of items) {
      item.node = this;
      this.size += item.size;
    }
  }

  /**
   * Engines copy nothing for `+` until the sum is read, so a keystroke does not copy the whole
   * text.
   */
  get text() {
    this.string ??= this.items.reduce((sum, item) => sum + item.text, "");
    return /** @type {string} */ (this.string);
  }
}

export class Sequence {
  /** @param {Span} first */
  constructor(first) {
    this.root = new Node([first]);
  }

  /**
   * The span of the character that shows at this position, and its offset in that span.
   * @param {number} position
   * @returns {[Span, number]}
   */
  find(position) {
    /** @type {any} */
    let item = this.root;
    let offset = position;
    while (item instanceof Node) {
      let at = 0;
      while (offset >= item.items[at].size) offset -= item.items[at++].size;
      item = item.items[at];
    }
    return [item, offset];
  }

  /** How many characters show before it. @param {Span} span */
  position(span) {
    let before = 0;
    for (let /** @type {Span | Node} */ item = span; item.node; item = item.node) {
      for (let at = 0; item.node.items[at] !== item; at++) before += item.node.items[at].size;
    }
    return before;
  }

  /** The next span, removed or not. There must be one. @param {Span} span @returns {Span} */
  after(span) {
    /** @type {any} */
    let item = span;
    while (item === item.node.items.at(-1)) item = item.node;
    item = item.node.items[item.node.items.indexOf(item) + 1];
    while (item instanceof Node) item = item.items[0];
    return item;
  }

  /** @returns {Span[]} */
  all() {
    let { items } = this.root;
    while (items[0] instanceof Node) items = items.flatMap((node) => node.items);
    return items;
  }

  /** The span's text has changed. @param {Span} span @param {number} by */
  resized(span, by) {
    for (let { node } = span; node; node = node.node) {
      node.size += by;
      node.string = null;
    }
  }

  /**
   * Put spans right before or right after another.
   * @param {Span[]} spans @param {Span} beside @param {number} side
   * @param {number} size how much the text grows
   */
  insert(spans, beside, side, size) {
    let node = /** @type {Node} */ (beside.node);
    const at = node.items.indexOf(beside) + side;
    node.items = node.items.slice(0, at).concat(spans, node.items.slice(at));
    for (const span of spans) span.node = node;
    this.resized(beside, size);
    while (node.items.length > MAX_ITEMS) node = this.#divide(node);
  }

  /** Replace a node that is too full by several. Gives the node above. @param {Node} node */
  #divide(node) {
    if (!node.node) this.root = new Node([node]);
    const [above, half] = [node.node ?? this.root, MAX_ITEMS / 2];
    const count = Math.floor(node.items.length / half);
    const parts = Array.from({ length: count }, (_, at) => {
      return new Node(node.items.slice(at * half, at + 1 < count ? (at + 1) * half : undefined));
    });
    for (const part of parts) part.node = above;
    const at = above.items.indexOf(node);
    above.items = above.items.slice(0, at).concat(parts, above.items.slice(at + 1));
    return above;
  }
}
