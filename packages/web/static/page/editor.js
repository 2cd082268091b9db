/** The dialogs that edit an entity, resolve its variants, or make a new one. */

import { ops } from "../dotboard.js";
import { act, asOne, create, say } from "./commands.js";
import { button, field, form, icon, paint, textBox } from "./controls.js";
import { closeWith, openDialog } from "./dialog.js";
import { elementOf, h, setText } from "./dom.js";
import { canEdit, canWrite, fieldOf, fieldsOf, formFields, placeField, sampleOf } from "./form.js";
import { entityOf, isRequired, kindOf, opensWhole } from "./kinds.js";
import { capital, labelOf, withArticle, wordingsOf } from "./labels.js";
import { differ, keepInStep, keepTyped, liveForm } from "./live-form.js";
import { deleting } from "./moves.js";
import { isBlank, paragraph, tidy } from "./text.js";
import { editorOf, store, UnsavedText, unsavedTexts, watchEdit } from "./unsaved-text.js";
import { writesOf } from "./widgets.js";

/** @import { Board, Entity, Id, Value } from "../dotboard.js" */
/** @import { Kind } from "./kinds.js" */
/** @import { Field } from "./live-form.js" */
/** @typedef {(dialog: HTMLDialogElement, board: Board, id: Id) => void} AddDetails */

const UNSAVED = "You had not saved this yet. Cancel discards it.";
const CHOSEN = ["choice", "ref", "user"]; // the types of field whose value is picked from a list

/** Whether a headline will do. Only a group may go without. @param {Kind} kind @param {string} text */
function isWorded(kind, text) {
  const fine = !kind.headline || kind.isGroup || !isBlank(text);
  if (!fine) say(`${capital(withArticle(kind.noun))} needs some text. To remove it, use Delete.`);
  return fine;
}

/** @param {string} label @param {string} text @param {Record<string, unknown>} attributes */
function textControl(label, text, attributes) {
  const box = textBox(attributes);
  box.value = text;
  return { element: field(label, box), read: () => box.value };
}

/** What was typed before in an entity's editor. @param {UnsavedText} unsaved @param {Kind} kind */
function typedBefore({ found }, { headline }) {
  const { text = "", variants, values = {}, was = {}, unfinished } = found ?? {};
  if (!variants || !headline) return { values, was, unfinished };
  return { values: { ...values, [headline]: text }, was: { [headline]: variants } };
}

/**
 * The board's type may have lost a field since it was typed in. Its text goes to the notices.
 * @param {Record<string, Value>} values @param {Field[]} fields
 */
function setDroppedAside(values, fields) {
  for (const [name, value] of Object.entries(values)) {
    const text = [value].flat().filter((one) => one && typeof one !== "object");
    if (!text.length || fields.some((one) => one.name === name)) continue;
    store(`field ${name} dropped`, { text: text.join(", ") });
  }
}

/** @param {Board} board @param {Id} id @param {AddDetails} addDetails for a card that opens whole */
export function openEditor(board, id, addDetails) {
  const first = entityOf(board, id);
  if (!first) return;
  const now = () => entityOf(board, id) ?? first;
  const kind = kindOf(board, first);
  const { headline } = kind;
  const unsaved = new UnsavedText(board, editorOf(id));
  const typed = typedBefore(unsaved, kind);
  // An unsaved text shows even if the rules now forbid it. Saving it then says why.
  const shows = (/** @type {string} */ name) =>
    Object.hasOwn(typed.values, name) || canWrite(board, first, name);
  const writable = shows(headline);
  const wordings = /** @type {string[]} */ (typed.was[headline] ?? wordingsOf(board, first));
  const resolving = writable && wordings.length > 1;
  const whole = !resolving && canEdit(board, first) && opensWhole(board, first);
  const short = headline !== "text";
  const attributes = {
    readonly: !writable,
    autofocus: writable && !whole,
    class: short && "short",
  };

  /** @type {Field} */
  const text = {
    name: headline,
    label: labelOf(headline),
    merge: headline in first.variants ? "variants" : "latest",
    variants: () => wordingsOf(board, now()),
    control: (value) => textControl(labelOf(headline), value, attributes),
  };
  const others = formFields(board, kind)
    .filter(([name]) => shows(name))
    .map(([name, data]) =>
      fieldOf(board, name, data, () => now().variants[name] ?? [now().values[name] ?? null]),
    );
  const place = placeField(board, now, Object.hasOwn(typed.values, kind.place));
  const fields = [...(headline ? [text] : []), ...others, ...(place ? [place] : [])];
  setDroppedAside({ ...typed.values, ...typed.unfinished }, fields);
  const resolver = resolving ? resolverOf(board, now, text, wordings, save) : null;
  const live = liveForm(resolver ? [resolver.field, ...fields.slice(1)] : fields, typed);

  /** @param {string} [chosen] one of the variants @returns {unknown} */
  function save(chosen) {
    const { values, was, unfinished } = live.changes();
    if (unfinished) return formElement.reportValidity(); // choosing a variant submits no form
    if (resolver) values[headline] = chosen ?? values[headline] ?? resolver.merged;
    if (resolver) was[headline] = wordings;
    if (Object.hasOwn(values, headline) && chosen === undefined) {
      values[headline] = tidy(String(values[headline]));
      if (!isWorded(kind, String(values[headline]))) return;
    }
    const { [kind.place]: destination, ...written } = values;
    // A counter or a set is given the difference from what the form showed.
    const shown = Object.fromEntries(Object.entries(was).map(([name, [value]]) => [name, value]));
    const writes = writesOf(board, { ...now(), values: shown }, written);
    const parts = [...writes, ...((destination && place?.moves(destination)) || [])];
    const options = { replacing: was, anonymous: unsaved.anonymous };
    if (parts.length && !act(board, asOne(parts), options)) return;
    if (writes.length) watchEdit(id, was);
    for (const box of dialog.querySelectorAll("form.composer")) {
      if (box.querySelector("textarea")?.value)
        /** @type {HTMLFormElement} */ (box).requestSubmit();
    }
    leave();
  }
  const remove = () => {
    const deletion = deleting(board, entityOf(board, id) ?? first);
    if (!act(board, deletion)) return;
    dialog.close();
    const gone = deletion.op === "Delete" ? "in the trash" : "dissolved";
    say(`The ${kind.noun} is ${gone}.${kind.isGroup ? " What was in it stays." : ""}`);
  };

  const trashed = h("p", { class: "news", role: "status" });
  const beside = [...live.elements].filter(([name]) => name !== headline);
  const formElement = form(
    "stack",
    () => save(),
    resolver?.element,
    live.elements.get(headline),
    unsaved.found && h("p", { class: "muted" }, UNSAVED),
    trashed,
    !resolver && live.news,
    fieldsOf(beside.flatMap(([name, one]) => (!resolver || name in typed.values ? one : []))),
    h(
      "footer",
      {},
      board.can(ops.Delete(id)) && button("danger", remove, icon("trash"), "Delete"),
      button("plain", () => leave(), "Cancel"),
      h("button", { class: "primary" }, "Save"),
    ),
  );
  const verb = !kind.place || writable || canEdit(board, first) ? "Edit" : "Move";
  const title = whole ? capital(kind.noun) : `${verb} ${kind.noun}`;
  const dialog = openDialog(resolving ? "Edited at the same time" : title, formElement);
  if (whole) addDetails(dialog, board, id);
  const box = () => live.elements.get(headline)?.querySelector("textarea");
  box()?.setSelectionRange(Number.MAX_SAFE_INTEGER, Number.MAX_SAFE_INTEGER);
  board.setEditing(writable ? id : null);

  const leave = keepTyped(dialog, board, unsaved, () => {
    const changes = live.changes(headline);
    return Object.keys(changes.values).length ? changes : null;
  });
  keepInStep(dialog, board, () => {
    // The text stays in the notices, from where it opens in a form that has the new fields.
    if (differ([...(kindOf(board, first)?.fields ?? [])], [...kind.fields])) return dialog.close();
    live.draw();
    resolver?.draw();
    const isTrashed = board.view().deleted.has(id);
    setText(
      trashed,
      isTrashed ? "Someone has put this in the trash. What you save is kept there." : "",
    );
    const [paper, color] = [box(), live.changes().values[kind.color] ?? now().values[kind.color]];
    if (kind.isPaper && paper) paint(paper, String(color));
  });
  dialog.addEventListener("close", () => {
    board.setEditing(null);
    if (document.activeElement === document.body) elementOf(id)?.focus();
  });
  closeWith(dialog, board, id);
}

/**
 * The variants to choose from, and a box for their merged text. They stay as they were when the
 * dialog opened, and what has come since is told beside them.
 * @param {Board} board @param {() => Entity} now @param {Field} text @param {string[]} wordings
 * @param {(chosen: string) => void} choose
 */
function resolverOf(board, now, text, wordings, choose) {
  const merged = wordings.join(text.name === "text" ? "\n" : " / ");
  const attributes = { autofocus: true, class: text.name !== "text" && "short" };
  /** @type {Field} */
  const field = {
    ...text,
    variants: () => wordings,
    control: (value) =>
      textControl("Or write the merged text", value === wordings[0] ? merged : value, attributes),
  };
  const choice = (/** @type {string} */ one) =>
    h(
      "div",
      { class: "choice" },
      paragraph(one || "(empty)"),
      button("plain small", () => choose(one), "Keep this one"),
    );
  const news = h("p", { class: "news", role: "status", dir: "auto" });
  function draw() {
    const all = wordingsOf(board, now());
    const added = all.filter((one) => !wordings.includes(one));
    const what = added.length ? "changed this" : "chosen this version";
    const theirs = `Someone has just ${what}: “${(added.length ? added : all).join("”, “")}”.`;
    setText(news, added.length || all.length < wordings.length ? `${theirs} Saving keeps it.` : "");
  }
  const element = h(
    "div",
    { class: "stack" },
    h("div", { class: "variants" }, ...wordings.map(choice)),
    news,
  );
  return { field, merged, element, draw };
}

/**
 * The form for a new entity that needs more than a text.
 * @param {Board} board @param {Kind} kind
 * @param {Record<string, any>} given the values that the box which opens it has chosen
 * @param {string} name that box's name, under which the form keeps what is typed
 */
export function openCreator(board, kind, given, name) {
  const { headline } = kind;
  const unsaved = new UnsavedText(board, name);
  const { filled = {}, values: chosen = {}, unfinished } = unsaved.found ?? {};
  const sample = sampleOf(board, kind);
  const all = formFields(board, kind).map(([name, data]) => {
    const usual = CHOSEN.includes(data.shape.type) ? data.default : (sample[name] ?? data.default);
    return { name, data, first: given[name] ?? usual ?? null };
  });
  const fields = all.map(({ name, data, first }) => fieldOf(board, name, data, () => [first]));
  setDroppedAside({ ...filled, ...unfinished }, fields);
  const live = liveForm(fields, { values: filled, unfinished });
  const text = textControl(labelOf(headline), given[headline] ?? "", { class: "short" });

  function add() {
    // A default need not be written.
    const needed = all.filter(({ data }) => isRequired(data));
    const firsts = Object.fromEntries(needed.map(({ name, first }) => [name, first]));
    const values = { ...firsts, ...given, ...live.changes().values };
    if (headline) values[headline] = tidy(text.read());
    const lacking = needed.find(
      ({ name, data }) => CHOSEN.includes(data.shape.type) && !values[name],
    );
    if (lacking) return say(`Choose a value for “${labelOf(lacking.name)}”.`);
    if (!isWorded(kind, text.read())) return;
    if (create(board, kind.name, values, unsaved)) leave();
  }
  const dialog = openDialog(
    `New ${kind.noun}`,
    form(
      "stack maker",
      add,
      headline && text.element,
      Object.keys(filled).length > 0 && h("p", { class: "muted" }, UNSAVED),
      fieldsOf([...live.elements.values()]),
      h(
        "footer",
        {},
        button("plain", () => leave(), "Cancel"),
        h("button", { class: "primary" }, "Add"),
      ),
    ),
  );
  dialog.querySelector("select")?.focus();
  const leave = keepTyped(dialog, board, unsaved, () => {
    const { text: more, values: filled, unfinished } = live.changes();
    const typed = { text: text.read(), more, values: chosen, filled, unfinished };
    return typed.text || more ? typed : null;
  });
}

/** Open the editor that a reload, Back or a closed tab took away. @param {Board} board @param {AddDetails} addDetails */
export function reopenEditor(board, addDetails) {
  const left = unsavedTexts().find(
    ({ name, typed }) => name.startsWith(editorOf("")) && typed.open,
  );
  if (left) openEditor(board, left.name.slice(editorOf("").length), addDetails);
}
