/** A box that adds an entity by its text. What is typed outlives a change of phase, a reload and its tab. */

import { ops } from "../dotboard.js";
import { create } from "./commands.js";
import { button, form, swatches, textBox } from "./controls.js";
import { h, setAttribute, setText, show } from "./dom.js";
import { openCreator } from "./editor.js";
import { sampleOf } from "./form.js";
import { entityOf, isInSeason, kindsOf, missing, targetsOf } from "./kinds.js";
import { excerpt, explain, nameOf, withArticle } from "./labels.js";
import { hasFreeEnd } from "./links.js";
import { isBlank, tidy } from "./text.js";
import { UnsavedText } from "./unsaved-text.js";

/** @import { Board, Value } from "../dotboard.js" */
/** @import { Kind } from "./kinds.js" */
/**
 * @typedef {object} Setting
 * @property {string} name What its unsaved text is stored under.
 * @property {string} [column] The column or the entity in which what it adds stands.
 * @property {string} [color] What is chosen at first.
 * @property {() => Record<string, Value>} [given] The references that it adds. They are read when
 *   the typing begins, since the board may turn to another card before it ends.
 */

/** @param {Board} board @param {Kind} kind @param {Setting} setting */
export function composer(board, kind, { name, column, color, given = () => ({}) }) {
  const invitation = `Add ${withArticle(kind.noun)}`;
  const unsaved = new UnsavedText(board, name);
  const box = textBox({ placeholder: `${invitation}…`, "aria-label": invitation });
  const { default: usual = "yellow" } = kind.fields.get(kind.color) ?? {};
  let chosen = color ?? usual;
  const asksWho = kind.hasAssignee && !kind.place;
  const who = h("input", { placeholder: "Who?", "aria-label": "Assignee", list: "names" });
  const choose = (/** @type {string} */ color) => {
    chosen = color;
    keep();
  };
  const colors = kind.color ? swatches(String(chosen), choose) : null;
  const submit = h("button", { class: "primary small" }, "Add");
  const about = h("p", { class: "about", dir: "auto" });
  const barred = h("p", { class: "barred", role: "status" });
  const extras = h("div", { class: "extras" }, about, colors, asksWho && who, submit);
  const element = kind.headline
    ? form("composer", add, box, barred, extras)
    : h("div", {}, button("plain", add, invitation));
  element.dataset.box = name;
  for (const input of [box, who]) input.addEventListener("input", keep);
  // The extras never fold away again, which would move what the user is about to tap.
  box.addEventListener("focus", unfold);
  // Safari gives a pressed button no focus, and a phone's keyboard would close before the click.
  extras.addEventListener("mousedown", (event) => event.target === who || event.preventDefault());
  showKept();

  // A form that a reload, Back or a closed tab took away opens again, once the page is drawn.
  if (unsaved.found?.open) queueMicrotask(() => document.querySelector(".maker") || openForm());

  function unfold() {
    element.classList.add("unfolded");
    nameTarget();
  }

  /** The values beside the text. @returns {Record<string, Value>} */
  function values() {
    const references = unsaved.found?.text ? unsaved.found.values : given();
    return { ...references, [kind.color]: chosen, ...(asksWho && { assignee: who.value || null }) };
  }

  function keep() {
    const { filled, unfinished, more: inForm } = unsaved.found ?? {};
    const more = filled ? inForm : who.value;
    const typed = { text: box.value, more, values: values(), filled, unfinished };
    unsaved.keep(box.value || more ? typed : null);
    setAttribute(box, "data-fresh", false);
    nameTarget();
  }

  function showKept() {
    const { text = "", values = {} } = unsaved.found ?? {};
    [box.value, who.value] = [text, String(values.assignee ?? "")];
    chosen = values[kind.color] ?? chosen;
    for (const radio of colors?.querySelectorAll("input") ?? [])
      radio.checked = radio.title === chosen;
    // Nothing has been typed that the box could undo, so Ctrl+Z is the board's.
    setAttribute(box, "data-fresh", !text);
    if (text) unfold();
  }

  /** Say which card it will be linked to, since the board may have turned to another. */
  function nameTarget() {
    const [target] = Object.entries(element.matches(".unfolded") ? values() : {})
      .filter(([name]) => targetsOf(kind.fields.get(name)).length)
      .flatMap(([, id]) => entityOf(board, String(id)) ?? []);
    setText(about, target ? `About “${nameOf(board, target, excerpt)}”` : "");
  }

  function entered() {
    const all = Object.fromEntries(
      Object.entries(values()).filter(([name, value]) => kind.fields.has(name) && value != null),
    );
    if (asksWho && who.value) all.assignee = tidy(who.value) || null;
    if (column) all[kind.place] = board.place(column);
    if (kind.headline) all[kind.headline] = tidy(box.value);
    return all;
  }

  function openForm() {
    openCreator(board, kind, entered(), name);
  }

  function add() {
    const all = entered();
    if (kind.headline && isBlank(tidy(box.value))) return box.focus();
    if (!kind.headline || missing(kind, Object.keys(all)).length) return openForm();
    if (!create(board, kind.name, all, unsaved)) return;
    unsaved.keep(null);
    showKept();
    box.focus();
    requestAnimationFrame(() => element.scrollIntoView({ block: "nearest" }));
  }

  /** @param {string} [where] the title of its column */
  function draw(where) {
    kind = kindsOf(board).get(kind.name) ?? kind; // an upgrade may have renamed its fields
    if (unsaved.hasChangedElsewhere()) showKept();
    nameTarget();
    if (where !== undefined) setAttribute(box, "aria-label", `${invitation} to ${where}`);
    const place = column ? { [kind.place]: [column, "V"] } : {};
    const sample = { ...sampleOf(board, kind), ...given(), ...place };
    const refusal = board.whyNot(ops.Create(kind.name, sample));
    // A limit on a field's value may let another value pass, so the sample says nothing of that.
    const full = refusal?.reason === "limit";
    const hasRoom = full && (kind.headline || hasFreeEnd(board, kind, sample, given()));
    const offered = (!refusal || hasRoom) && isInSeason(board, kind);
    const isBarred = refusal && box.value && (column || !full);
    setText(barred, isBarred ? explain(refusal, board.phase) : "");
    show(element, offered || box.value);
  }

  return { element, box, draw };
}
