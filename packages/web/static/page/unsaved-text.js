/**
 * The one place that keeps what is typed and not yet saved. It outlives a reload, its tab and a crash.
 *
 * Each box has a name, and shows the newest text of that name. All tabs share that text, so it is
 * posted once. A text that no box shows is listed in the notices, by unsaved-list.js.
 *
 * A text of which any part was typed while the board hid its authors is saved anonymously.
 */

import { newActor } from "../dotboard.js";
import { recall, recallKeys, remember, scope } from "./storage.js";

/** @import { Board, Id, Value } from "../dotboard.js" */
/**
 * @typedef {object} Typed
 * @property {string} text What its writer is given back.
 * @property {string} [more] The same, for what was typed beside the box.
 * @property {Record<string, Value>} [values] The fields that were changed or chosen.
 * @property {Record<string, readonly Value[]>} [was] For each of those, the variants that the
 *   change was begun on.
 * @property {readonly string[]} [variants] In place of `was`, in an edit of release 0.2.
 * @property {Record<string, Value>} [filled] For a new entity, what was changed in its form.
 * @property {Record<string, string>} [unfinished] By field, a text that is not a value yet, such
 *   as half of some JSON.
 * @property {boolean} [open] Whether its dialog was open.
 * @property {boolean} [signed] Whether the board showed its authors all the while it was typed.
 * @typedef {{ key: string, name: string, atMs: number, typed: Typed, isShared: boolean }} Entry
 */

const VERSION = 1;

const start = () => `draft ${VERSION} ${scope()} `;

/** By key. It is read from the storage at its first use. @type {Map<string, Entry> | undefined} */
let entries;

/** Read the storage again, since another tab may have changed it. */
export function reloadTexts() {
  entries = new Map([...(entries ?? [])].filter(([, { isShared }]) => !isShared));
  for (const where of /** @type {const} */ (["sessionStorage", "localStorage"])) {
    for (const key of recallKeys(where, start())) {
      const { name, atMs, typed } = parsed(recall(where, key));
      if (entries.has(key) || typeof name !== "string" || typeof typed?.text !== "string") continue;
      entries.set(key, { key, name, atMs, typed, isShared: where === "localStorage" });
    }
  }
  // Release 0.1 kept a bare text under the name of its box.
  for (const key of recallKeys("sessionStorage", `${scope()} `)) {
    store(key.slice(scope().length + 1), { text: recall("sessionStorage", key) });
    remember("sessionStorage", key, "");
  }
  return entries;
}

/** @param {string} stored */
function parsed(stored) {
  try {
    return Object(JSON.parse(stored));
  } catch {
    return {};
  }
}

/** This user's unsaved texts on this board, the newest first. */
export const unsavedTexts = () =>
  [...(entries ?? reloadTexts()).values()].sort((left, right) => right.atMs - left.atMs);

/** @type {(name: string) => Entry | undefined} */
const newest = (name) => unsavedTexts().find((entry) => entry.name === name);

/** Store a text as the newest of its name. @param {string} name @param {Typed} typed */
export function store(name, typed, key = start() + newActor()) {
  const atMs = Math.max(Date.now(), (newest(name)?.atMs ?? 0) + 1);
  const stored = JSON.stringify({ name, atMs, typed });
  const isShared = remember("localStorage", key, stored);
  // With `localStorage` full or forbidden, the text at least outlives a reload.
  remember("sessionStorage", key, isShared ? "" : stored);
  entries?.set(key, { key, name, atMs, typed, isShared });
}

/** @param {Entry | undefined} entry */
export function discard(entry) {
  if (!entry) return;
  remember("localStorage", entry.key, "");
  remember("sessionStorage", entry.key, "");
  entries?.delete(entry.key);
}

/** @type {(typed: Typed) => string} */
export const wordsOf = ({ text, more }) => [text, more].filter(Boolean).join("\n");

/** The name of the box for something about a card. @type {(kind: string, id: Id) => string} */
export const boxAbout = (kind, id) => `${kind} on ${id}`;

/** The name of a card's editor. @type {(id: Id) => string} */
export const editorOf = (id) => `edit ${id}`;

/** The texts that no box on the page shows. */
export function strandedTexts() {
  const texts = unsavedTexts().filter(({ name }) => !name.startsWith(SENT));
  if (!texts.length) return []; // Looking for the boxes is slow on a large board.
  const boxes = [...document.querySelectorAll("[data-box]")].filter(
    (box) => !box.closest("[hidden], dialog:not([open])"),
  );
  const names = new Set(boxes.map((box) => box.getAttribute("data-box")));
  return texts.filter(({ name }) => !names.delete(name));
}

/** What is typed in one box or form. Its element must have the attribute `data-box`, with its name. */
export class UnsavedText {
  #board;
  /** What the box last showed, as JSON. */
  #shown;

  /** @param {Board} board @param {string} name which box it is, such as "column stop" */
  constructor(board, name) {
    this.#board = board;
    this.name = name;
    this.#shown = JSON.stringify(this.found);
  }

  /** What the box should show. */
  get found() {
    return newest(this.name)?.typed;
  }

  /** Whether saving it must not name its author. */
  get anonymous() {
    return this.found !== undefined && !this.found.signed;
  }

  /** Whether another tab or box has changed the text since this box last asked or kept it. */
  hasChangedElsewhere() {
    const before = this.#shown;
    this.#shown = JSON.stringify(this.found);
    return this.#shown !== before;
  }

  /** @param {Typed | null} typed null once it is saved or discarded */
  keep(typed) {
    const entry = newest(this.name);
    const signed = !this.anonymous && this.#board.settings.show_authors;
    const kept = typed ? { ...typed, signed } : undefined;
    if (JSON.stringify(kept) === this.#shown) return;
    this.#shown = JSON.stringify(kept);
    if (kept) store(this.name, kept, entry?.key);
    else discard(entry);
  }
}

// What has been saved is watched until it is known to be on the board. The server may refuse it,
// and also accepts an edit or a comment on a card that somebody else has just deleted.

const SENT = "sent ";

/** @param {Id} id @param {NonNullable<Typed["was"]>} [was] what the edit is to replace */
export function watchEdit(id, was = {}) {
  const earlier = newest(SENT + id);
  const all = { ...earlier?.typed.was };
  for (const [name, variants] of Object.entries(was))
    all[name] = [...(all[name] ?? []), ...variants];
  store(SENT + id, { text: "", was: all }, earlier?.key);
}

/** By the id of what was edited. */
export function watchedEdits() {
  const sent = unsavedTexts().filter(({ name }) => name.startsWith(SENT));
  return new Map(sent.map((entry) => [entry.name.slice(SENT.length), entry]));
}
