/** A box that adds an entity by its text. What is typed outlives a change of phase, a reload and its tab. */

import { ops } from "../dotboard.js";
import { act } from "./commands.js";
import { button, form, swatches, textBox } from "./controls.js";
import { h, setAttribute, setText, show } from "./dom.js";
import { openCreator } from "./editor.js";
import { sampleOf } from "./form.js";
import { isInSeason, missing } from "./kinds.js";
import { explain, withArticle } from "./labels.js";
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
  box.value = unsaved.found?.text ?? "";
  /** @type {Record<string, any>} */
  let values = { ...unsaved.found?.values };
  if (kind.color) {
    const { default: usual = "yellow" } = kind.fields.get(kind.color) ?? {};
    values[kind.color] ??= color ?? usual;
  }
  let begun = box.value !== "";
  // A kind that needs more than a text gets a form. These are its changes, and whether it is open.
  let [filled, open] = [unsaved.found?.filled ?? {}, false];

  function keep() {
    if (!begun) values = { [kind.color]: values[kind.color], ...given() };
    begun = box.value !== "";
    if (asksWho) values.assignee = tidy(who.value) || null;
    const touched = box.value || who.value || Object.keys(filled).length;
    unsaved.keep(touched ? { text: box.value, values, filled, open } : null);
  }
  const choose = (/** @type {string} */ chosen) => {
    values[kind.color] = chosen;
    keep();
  };
  const asksWho = kind.hasAssignee && !kind.place;
  const who = h("input", { placeholder: "Who?", "aria-label": "Assignee", list: "names" });
  who.value = asksWho ? (values.assignee ?? "") : "";
  const colors = kind.color && swatches(values[kind.color], choose);
  const submit = h("button", { class: "primary small" }, "Add");
  const barred = h("p", { class: "barred", role: "status" });
  const extras = h("div", { class: "extras" }, colors, asksWho && who, submit);
  const element = kind.headline
    ? form("composer", add, box, barred, extras)
    : h("div", {}, button("plain", add, invitation));
  for (const input of [box, who]) input.addEventListener("input", keep);
  // Safari gives a pressed button no focus, and the extras would fold away before the click.
  extras.addEventListener("mousedown", (event) => event.target === who || event.preventDefault());

  // A form that a reload, Back or a closed tab took away opens again, once the page is drawn.
  if (unsaved.found?.open) queueMicrotask(() => document.querySelector(".maker") || openForm());

  function entered() {
    const all = Object.fromEntries(
      Object.entries(values).filter(([name, value]) => kind.fields.has(name) && value != null),
    );
    if (column) all[kind.place] = board.place(column);
    if (kind.headline) all[kind.headline] = tidy(box.value);
    return all;
  }

  function openForm() {
    openCreator(board, kind, entered(), {
      filled,
      keep(...typed) {
        [box.value, filled, open] = typed;
        box.dispatchEvent(new Event("input"));
      },
      create,
      discard: clear,
    });
  }

  function add() {
    keep();
    const all = entered();
    if (kind.headline && isBlank(all[kind.headline])) box.focus();
    else if (!kind.headline || missing(kind, Object.keys(all)).length) openForm();
    else if (create(all)) clear();
  }

  /** @param {Record<string, Value>} all */
  function create(all) {
    return act(board, ops.Create(kind.name, all), { anonymous: unsaved.anonymous });
  }

  function clear() {
    box.value = who.value = "";
    [filled, open] = [{}, false];
    box.dispatchEvent(new Event("input"));
    box.focus();
    requestAnimationFrame(() => element.scrollIntoView({ block: "nearest" }));
  }

  /** @param {string} [where] the title of its column */
  function draw(where) {
    if (where !== undefined) setAttribute(box, "aria-label", `${invitation} to ${where}`);
    const place = column ? { [kind.place]: [column, "V"] } : {};
    const sample = { ...sampleOf(board, kind), ...given(), ...place };
    const refusal = board.whyNot(ops.Create(kind.name, sample));
    // A limit on a field's value may let another value pass, so the sample says nothing of that.
    const full = refusal?.reason === "limit";
    const offered = (!refusal || (full && kind.headline)) && isInSeason(board, kind);
    const isBarred = refusal && box.value && (column || !full);
    setText(barred, isBarred ? explain(refusal, board.phase) : "");
    show(element, offered || box.value);
  }

  return { element, box, draw };
}
