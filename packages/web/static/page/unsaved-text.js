/**
 * What is typed but not yet saved. It outlives a reload, its tab and a crash.
 *
 * Each box stores under a key of its own, so two tabs never overwrite each other. A new box starts
 * from the text that its tab stored last, or else from the newest, and takes that text over when
 * it first stores. If the tab that wrote the text is still open, that tab stores it again.
 *
 * A text of which any part was typed while the board hid its authors is saved anonymously.
 */

import { newActor } from "../dotboard.js";
import { isForgotten } from "./login.js";
import { recall, recallKeys, remember, scope } from "./storage.js";

/**
 * @typedef {object} Typed
 * @property {string} text
 * @property {Record<string, import("../dotboard.js").Value>} [values] Its other fields.
 * @property {readonly string[]} [variants] For an edit, the variants that it was begun on.
 * @property {Record<string, import("../dotboard.js").Value>} [filled] For a new entity, what was
 *   changed in its form.
 * @property {boolean} [open] Whether its dialog was open.
 * @property {boolean} [signed] Whether the board showed its authors all the while it was typed.
 * @typedef {{ key: string, stored: string, name: string, atMs: number, typed: Typed }} Entry
 */

const VERSION = 1;

const start = () => `draft ${VERSION} ${scope()} `;

/** What this tab's boxes hold, by key. @type {Map<string, string>} */
const held = new Map();

addEventListener("storage", ({ newValue }) => {
  if (newValue !== null || isForgotten()) return;
  for (const [key, stored] of held) {
    if (!recall("localStorage", key)) remember("localStorage", key, stored);
  }
});

/** This user's unsaved texts on this board: this tab's first, and then the newest. @returns {Entry[]} */
export function unsavedTexts() {
  const entries = recallKeys("localStorage", start()).flatMap((key) => {
    const stored = recall("localStorage", key);
    try {
      const { name, atMs, typed } = JSON.parse(stored);
      const whole = typeof name === "string" && typeof typed.text === "string";
      return whole ? [{ key, stored, name, atMs, typed }] : [];
    } catch {
      return [];
    }
  });
  const own = (/** @type {Entry} */ { key }) => Number(recall("sessionStorage", key) !== "");
  return entries.sort((left, right) => own(right) - own(left) || right.atMs - left.atMs);
}

/** The name of the box for something about a card. @type {(kind: string, id: string) => string} */
export const boxAbout = (kind, id) => `${kind} on ${id}`;

/** For each box under a card, the text that it would start from. */
export function textsAboutCards() {
  const firsts = new Map(
    unsavedTexts()
      .reverse()
      .map(({ name, typed }) => [name, typed.text]),
  );
  return [...firsts].flatMap(([name, text]) => {
    const [, kind, id] = /^(\S+) on (\S+)$/.exec(name) ?? [];
    return id && text ? [{ kind, id, text }] : [];
  });
}

export class UnsavedText {
  /** What was typed in this box before. @type {Typed | undefined} */
  found;
  /** Whether saving it must not name its author. */
  anonymous;
  #board;
  #name;
  #key = start() + newActor();
  /** @type {Entry | undefined} */
  #source;

  /**
   * @param {import("../dotboard.js").Board} board
   * @param {string} name which box it is, such as "column stop"
   */
  constructor(board, name) {
    this.#board = board;
    this.#name = name;
    this.#source = unsavedTexts().find((entry) => entry.name === name);
    const text = recall("sessionStorage", `${scope()} ${name}`); // the fallback, see `keep`
    this.found = text ? { text } : this.#source?.typed;
    if (text) this.#source = undefined;
    this.anonymous = this.found !== undefined && !this.found.signed;
  }

  /** @param {Typed | null} typed null once it is saved or discarded */
  keep(typed) {
    this.anonymous = typed !== null && (this.anonymous || !this.#board.settings.show_authors);
    const entry = {
      name: this.#name,
      atMs: Date.now(),
      typed: { ...typed, signed: !this.anonymous },
    };
    const stored = typed ? JSON.stringify(entry) : "";
    if (typed) held.set(this.#key, stored);
    else held.delete(this.#key);
    const kept = remember("localStorage", this.#key, stored);
    remember("sessionStorage", this.#key, typed ? "own" : "");
    // With `localStorage` full or forbidden, the text at least outlives a reload.
    remember("sessionStorage", `${scope()} ${this.#name}`, kept ? "" : (typed?.text ?? ""));

    const source = this.#source;
    if (!source || !kept) return;
    this.#source = undefined;
    if (recall("localStorage", source.key) !== source.stored) return; // its tab has typed on
    held.delete(source.key);
    remember("localStorage", source.key, "");
    remember("sessionStorage", source.key, "");
  }
}
