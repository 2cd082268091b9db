/** Ties a `<textarea>` to a text that merges by characters. */

import { clients } from "../board.js";
import { SHARED_TEXT, textIn } from "../crdt/fields/shared-text.js";
import { LEFT, lengthOf, RIGHT } from "../crdt/fugue/value.js";
import { needField } from "../crdt/schema.js";
import { InvalidOperation } from "../errors.js";
import { ops } from "../retro/layer.js";
import { same, sanitize } from "../values.js";
import { difference, ShownText, userEdit } from "./shown-text.js";

/** @import { Board } from "../board.js" */
/** @import { Anchor, BindOptions, Caret, Id } from "../types.js" */

const SHARE_EVERY_MS = 50;

/**
 * What is typed becomes splices, and what others type appears around the caret.
 * @param {HTMLTextAreaElement} textarea @param {Board<any>} board
 * @param {Id} id @param {string} field @param {BindOptions} [options]
 */
export function bindText(textarea, board, id, field, options = {}) {
  return new TextBinding(textarea, board, id, field, options);
}

export class TextBinding {
  #area;
  #board;
  #client;
  #id;
  #field;
  #options;
  /** What the textarea held before its latest input. */
  #shown = new ShownText([]);
  /** Any change to the value would end a composition, so the others' typing waits for its end. */
  #isComposing = false;
  #wasReadOnly;
  /** @type {readonly Caret[]} */
  #carets = [];
  /** What this binding has last given the board as its caret. @type {unknown} */
  #shared = null;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #sharing;
  #stop = new AbortController();

  /**
   * Made by `bindText`.
   * @param {HTMLTextAreaElement} area @param {Board<any>} board
   * @param {Id} id @param {string} field @param {BindOptions} options
   */
  constructor(area, board, id, field, options) {
    const client = clients.get(board);
    if (!client || area?.localName !== "textarea") {
      throw new InvalidOperation("`bindText` takes a <textarea>, and a board from `connect`");
    }
    needField(client.doc, id, field, SHARED_TEXT);
    this.#area = area;
    this.#board = board;
    this.#client = client;
    this.#id = id;
    this.#field = field;
    this.#options = options;
    this.#wasReadOnly = area.readOnly;

    const { signal } = this.#stop;
    /** @type {(type: string, listener: (event: any) => unknown, on?: EventTarget) => void} */
    const on = (type, listener, target = area) =>
      target.addEventListener(type, listener, { signal });
    on("input", () => this.#settle());
    on("compositionstart", () => this.#compose(true));
    on("compositionend", () => this.#compose(false));
    // The binding stays open, since Back may show this very page again.
    on("pagehide", () => this.#compose(false), globalThis);
    on("keydown", (event) => this.#takeBack(event, historyKey(event)));
    on("beforeinput", (event) => this.#takeBack(event, event.inputType));
    for (const type of ["focus", "blur", "selectionchange"]) on(type, () => this.#shareSoon());
    on("selectionchange", () => this.#shareSoon(), area.ownerDocument); // in older browsers
    signal.addEventListener(
      "abort",
      board.subscribe(() => this.#settle()),
    );
    area.value = "";
    this.#show();
  }

  /** The others' carets in this text. It is the same array until they move. */
  get carets() {
    return this.#carets;
  }

  /** Keeps a composition that is under way, and takes this user's caret away. */
  close() {
    if (this.#stop.signal.aborted) return;
    this.#stop.abort();
    this.#compose(false);
    clearTimeout(this.#sharing);
    this.#share();
    this.#area.readOnly = this.#wasReadOnly;
  }

  get #text() {
    return textIn(this.#client.doc, this.#id, this.#field);
  }

  /** @param {boolean} isComposing */
  #compose(isComposing) {
    this.#isComposing = isComposing;
    this.#settle();
  }

  /** Bring the board and the textarea to the same text. */
  #settle() {
    if (this.#isComposing) return;
    try {
      this.#commit();
    } catch (error) {
      this.#show();
      (this.#options.onError ?? reportError)(/** @type {Error} */ (error));
      return;
    }
    this.#show();
  }

  /** Do to the board what the user has done to the textarea. */
  #commit() {
    const [{ value, selectionEnd }, before] = [this.#area, this.#shown];
    if (value === before.value) return;
    const { from, to, insert: raw } = userEdit(before.value, value, selectionEnd);
    const insert = sanitize(raw.replaceAll("\0", "\ufffd"));
    // The board's text may have moved on. Only what the user saw is removed.
    const start = before.locate(from, RIGHT, this.#text);
    const removals = before.positionsOf(from, to, this.#text);
    const remove = removals[0]?.[0] === start ? (removals.shift()?.[1] ?? 0) : 0;
    const splice = (/** @type {[number, number, string?]} */ edit) =>
      this.#board.do(ops.Splice(this.#id, this.#field, ...edit));
    for (const removal of removals.reverse()) splice(removal);
    if (remove || insert) splice([start, remove, insert]);
    this.#shown = before.spliced(from, to, this.#text.tree.stretches(start, lengthOf(insert)));
  }

  /** Put the board's text in the textarea. The selection stays with its characters. */
  #show() {
    const [area, text, before] = [this.#area, this.#text, this.#shown];
    const { selectionStart, selectionEnd, selectionDirection, scrollTop, value } = area;
    const now = before.shows(text) ? before : ShownText.of(text);
    this.#shown = now;
    if (now.value !== value) {
      // After an edit that was refused, the selection is as far from the end as it was.
      const [start, end] = [selectionStart, selectionEnd].map((offset, at) => {
        const old = Math.max(offset + before.value.length - value.length, 0);
        const side = at === 0 && selectionStart < selectionEnd ? LEFT : RIGHT;
        return now.offsetOf(before.locate(old, side, text));
      });
      const { from, to, insert } = difference(value, now.value);
      area.setRangeText(insert, from, to);
      area.setSelectionRange(Math.min(start, end), end, selectionDirection);
      area.scrollTop = scrollTop;
    }
    area.readOnly = this.#wasReadOnly || !this.#board.can(ops.Splice(this.#id, this.#field, 0));
    this.#findCarets();
    this.#shareSoon();
  }

  /**
   * The browser's own undo would also take back what others have typed.
   * @param {Event} event @param {string | null} inputType
   */
  #takeBack(event, inputType) {
    const isUndo = inputType === "historyUndo";
    if (this.#isComposing || !(isUndo || inputType === "historyRedo")) return;
    event.preventDefault();
    const [board, area] = [this.#board, this.#area];
    const { params } = isUndo ? board.nextUndo() : board.nextRedo();
    const isHere =
      params?.op === "Splice" && params.id === this.#id && params.field === this.#field;
    if (!isHere || area.readOnly) return;
    const before = this.#shown;
    if (isUndo) board.undo();
    else board.redo();
    this.#show();
    if (before.value === area.value) return; // What another user has removed stays out of sight.
    const caret = this.#shown.endOfChangeFrom(before);
    area.setSelectionRange(caret, caret);
  }

  // Carets

  #findCarets() {
    const board = this.#board;
    const others = board.people.filter(({ user }) => user !== board.user);
    const carets = others.flatMap(({ user, name, carets: theirs }) =>
      theirs.flatMap((ends) => {
        if (ends[0][0] !== this.#id || ends[0][1] !== this.#field) return [];
        const [start, end] = ends.map((anchor) => board.locate(anchor));
        if (start === null || end === null) return [];
        const offsets = [start, end].map((position) => this.#shown.offsetOf(position));
        return { user, name, start: Math.min(...offsets), end: Math.max(...offsets) };
      }),
    );
    if (same(carets, this.#carets)) return;
    this.#carets = carets;
    queueMicrotask(() => this.#stop.signal.aborted || this.#options.onCarets?.(this.#carets));
  }

  #shareSoon() {
    this.#sharing ??= setTimeout(() => this.#share(), SHARE_EVERY_MS);
  }

  #share() {
    this.#sharing = undefined;
    const [area, client] = [this.#area, this.#client];
    if (this.#isComposing) return;
    if (area.matches(":focus") && !this.#stop.signal.aborted) {
      const [start, end] = [area.selectionStart, area.selectionEnd].map((offset) => {
        const after = this.#shown.neighbour(offset, RIGHT)?.slice(0, 2).join(":") ?? null;
        return /** @type {Anchor} */ ([this.#id, this.#field, after]);
      });
      this.#board.setCaret(start, end);
      this.#shared = client.presence.caret;
    } else if (client.presence.caret && client.presence.caret === this.#shared) {
      this.#board.setCaret(null); // unless another textarea has set its own since
    }
  }
}

/** The input that a key stands for. A browser fires none while its own history is empty. */
function historyKey(/** @type {KeyboardEvent} */ event) {
  const { key, code, ctrlKey, metaKey, shiftKey, altKey } = event;
  if (altKey || !(ctrlKey || metaKey)) return null;
  // A Latin layout may have its letters anywhere. On any other, the key's place stands in.
  const letter = (/^[ -~]$/.test(key) ? key : code.replace("Key", "")).toLowerCase();
  if (letter === "z") return shiftKey ? "historyRedo" : "historyUndo";
  return letter === "y" && ctrlKey ? "historyRedo" : null;
}
