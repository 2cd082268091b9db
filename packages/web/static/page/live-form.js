/**
 * The one rule that keeps an open form in step with the board:
 *
 * - A field that the user has not changed follows the board.
 * - Only the changed fields are written, and each replaces only what it was begun on.
 * - If somebody else changes such a field too, the form shows both values.
 *
 * A control needs to know nothing of this. It shows the value that it is made with, gives the same
 * value from `read` until the user changes it, and then lets an `input` or `change` event bubble.
 * When the board's value changes, the form makes a new control in its place.
 */

import { button } from "./controls.js";
import { follow } from "./dialog.js";
import { fill, h, watcher } from "./dom.js";

/** @import { Board, Value } from "../dotboard.js" */
/** @import { Typed, UnsavedText } from "./unsaved-text.js" */
/**
 * @typedef {object} Control
 * @property {HTMLElement} element
 * @property {() => any} read
 * @property {() => string} [unfinished] What is typed in it, if that is not a value yet.
 * @property {(text: string) => void} [resume] Shows such a text again.
 * @typedef {Pick<Typed, "values" | "was" | "unfinished">} Changes
 * @typedef {object} Field
 * @property {string} name
 * @property {string} label
 * @property {() => readonly any[]} variants Its value on the board, and then each concurrent one.
 * @property {(value: any) => Control} control
 * @property {(value: any) => string | null} [describe] The value in words.
 * @property {"latest" | "variants" | "changes"} [merge] What the board makes of two people's
 *   changes. It keeps the latest, or both values, or applies both.
 */

const FOCUSABLE = "input, select, textarea, button";

/** @type {(left: unknown, right: unknown) => boolean} */
export const differ = (left, right) => JSON.stringify(left) !== JSON.stringify(right);

/** @type {(values: readonly any[], others: readonly any[]) => any[]} */
const without = (values, others) => values.filter((one) => others.every((it) => differ(one, it)));

/** @type {(field: Field, value: any) => string} */
const inWords = ({ describe = String }, value) => (value === null ? "" : (describe(value) ?? ""));

/** @param {Field} field @param {Changes} typed */
function liveField(field, { values = {}, was: begunOn = {}, unfinished = {} }) {
  const { name, label, merge } = field;
  const isKept = Object.hasOwn(values, name);
  let was = (isKept && begunOn[name]) || field.variants();
  let control = field.control(was[0]);
  let unchanged = control.read(); // not the value itself, which a control may tidy
  if (isKept) control = field.control(values[name]);
  if (Object.hasOwn(unfinished, name)) control.resume?.(unfinished[name]);
  let [isHandled, isChosen] = [false, false];
  const element = h("div", { class: "slot" }, control.element);
  for (const type of ["input", "change"]) element.addEventListener(type, () => (isHandled = true));
  const [news, changed] = [h("div"), watcher()];

  const textSoFar = () => control.unfinished?.() ?? "";
  const isChanged = () => isChosen || textSoFar() !== "" || differ(control.read(), unchanged);

  /** @param {readonly any[]} now */
  function show(now) {
    const focused = [...element.querySelectorAll(FOCUSABLE)].findIndex((one) =>
      one.matches(":focus"),
    );
    control = field.control(now[0]);
    [was, unchanged, isHandled] = [now, control.read(), false];
    fill(element, control.element);
    /** @type {HTMLElement} */ (element.querySelectorAll(FOCUSABLE)[focused])?.focus();
  }

  function choose() {
    isChosen = true;
    element.dispatchEvent(new Event("input", { bubbles: true }));
  }

  /** What others have written that the control does not show. @param {readonly any[]} now */
  function rivalsIn(now) {
    const theirs =
      merge === "changes" || !isChanged() ? [] : without(now, [...was, control.read()]);
    if (theirs.length) {
      const then = merge === "variants" ? "keeps both versions" : "replaces it";
      return { rivals: theirs, why: `Someone has just changed this. Saving ${then}.` };
    }
    const then = isChanged() ? "Saving replaces it." : "";
    return { rivals: now.slice(1), why: `This was written at the same time. ${then}` };
  }

  function draw() {
    const now = field.variants();
    // Half of a date, or a file on its way up, is work that `read` does not give yet.
    const isBusy = isHandled && element.matches(":focus-within, :has(:invalid)");
    if (differ(now, was) && !isChanged() && !isBusy) show(now);
    const { rivals, why } = rivalsIn(now);
    if (!changed(rivals, why)) return;
    if (!rivals.length) return fill(news);
    fill(
      news,
      h("p", {}, h("strong", {}, `${label}: `), why),
      ...rivals.map((one) => h("blockquote", { dir: "auto" }, inWords(field, one) || "(empty)")),
      !isChanged() && button("plain small", choose, "Keep only the one in the form"),
    );
  }

  const change = () =>
    isChanged() ? [{ field, value: control.read(), was, text: textSoFar() }] : [];
  return { element, news, draw, change };
}

/** @param {Field[]} fields @param {Changes} [typed] what was changed before */
export function liveForm(fields, typed = {}) {
  const all = fields.map((field) => liveField(field, typed));
  return {
    /** Each field's element, by its name. */
    elements: new Map(fields.map(({ name }, at) => [name, all[at].element])),
    /** Tells of the clashes. */
    news: h("div", { class: "news", role: "status" }, ...all.map(({ news }) => news)),
    draw() {
      for (const one of all) one.draw();
    },
    /** The changed fields, what each was begun on, and all of it in words. */
    changes(headline = "") {
      const changes = all.flatMap((one) => one.change());
      const lines = changes.map(({ field, value, text }) =>
        field.name === headline ? value : `${field.label}: ${text || inWords(field, value)}`,
      );
      const texts = changes.flatMap(({ field, text }) => (text ? [[field.name, text]] : []));
      return {
        text: lines.join("\n"),
        /** @type {Record<string, Value>} */
        values: Object.fromEntries(changes.map(({ field, value }) => [field.name, value])),
        was: Object.fromEntries(changes.map(({ field, was }) => [field.name, was])),
        /** @type {Changes["unfinished"]} */
        unfinished: texts.length ? Object.fromEntries(texts) : undefined,
      };
    },
  };
}

/**
 * Keep what is typed in a dialog until it is saved or cancelled. Escape keeps it too, since a
 * phone's Back button closes a dialog that way. If another tab takes the text up, the dialog closes.
 * @param {HTMLDialogElement} dialog @param {Board} board @param {UnsavedText} unsaved
 * @param {() => Typed | null} read what is typed now
 * @returns {() => void} what discards the text and closes the dialog
 */
export function keepTyped(dialog, board, unsaved, read) {
  let finished = false;
  function keep() {
    const typed = !finished && read();
    if (typed !== false) unsaved.keep(typed && { ...typed, open: dialog.open });
  }
  function finish() {
    finished = true;
    dialog.close();
  }
  dialog.dataset.box = unsaved.name;
  for (const type of ["input", "change", "close"]) dialog.addEventListener(type, keep);
  keep();
  follow(dialog, board, () => unsaved.hasChangedElsewhere() && finish());
  return () => {
    unsaved.keep(null);
    finish();
  };
}

/**
 * Draw a form now, and after each change to it or to the board.
 * @param {HTMLDialogElement} dialog @param {Board} board @param {() => void} draw
 */
export function keepInStep(dialog, board, draw) {
  for (const type of ["input", "change"]) dialog.addEventListener(type, draw);
  follow(dialog, board, draw);
}
