/**
 * The dialog that edits one entity, or resolves its variants. It writes only what was changed in
 * it, and replaces only the texts that it began from. What is typed in it is kept until it is
 * saved or cancelled. Escape keeps it too, since a phone's Back button closes a dialog that way.
 */

import { ops } from "../dotboard.js";
import { act, asOne, say } from "./commands.js";
import { button, copyButton, field, form, icon, paint, textBox } from "./controls.js";
import { closeWith, follow, openDialog } from "./dialog.js";
import { elementOf, fill, h, watcher } from "./dom.js";
import { canEdit, canWrite, fieldsOf, formFields, placeControls, sampleOf } from "./form.js";
import { entityOf, kindOf, opensWhole } from "./kinds.js";
import { capital, labelOf, withArticle, wordingsOf } from "./labels.js";
import { isBlank, paragraph, tidy } from "./text.js";
import { watchEdit } from "./trashed-edits.js";
import { UnsavedText, unsavedTexts } from "./unsaved-text.js";
import { controlFor, describe, writesOf } from "./widgets.js";

/** @import { Board, Entity, Id, Params, Value } from "../dotboard.js" */
/** @import { Kind } from "./kinds.js" */

const EDIT = "edit "; // an editor's box is named by this and its entity's id
const UNSAVED = "You had not saved this yet. Cancel discards it.";

/** @type {(left: unknown, right: unknown) => boolean} */
const differ = (left, right) => JSON.stringify(left) !== JSON.stringify(right);

/** @param {{ name: string, read: () => Value, was: Value | undefined }[]} controls */
function changesIn(controls) {
  const changed = controls.filter(({ read, was }) => differ(read(), was));
  return Object.fromEntries(changed.map(({ name, read }) => [name, read()]));
}

/** Whether a headline will do. Only a group may go without. @param {Kind} kind @param {string} text */
function isWorded(kind, text) {
  const fine = !kind.headline || kind.isGroup || !isBlank(text);
  if (!fine) say(`${capital(withArticle(kind.noun))} needs some text. To remove it, use Delete.`);
  return fine;
}

/**
 * A control for each other field that this user may write.
 * @param {Board} board @param {Entity} entity @param {Record<string, Value>} typed
 */
function controlsOf(board, entity, typed) {
  const fields = formFields(board, kindOf(board, entity));
  const controls = fields
    .filter(([name]) => canWrite(board, entity, name))
    .map(([name, data]) => {
      const stored = controlFor(board, name, data, entity.values[name] ?? null);
      const shown = name in typed ? controlFor(board, name, data, typed[name]) : stored;
      const others = entity.variants[name]?.slice(1) ?? [];
      const rivals = others.map((value) => (value === null ? "" : describe(board, data, value)));
      if (rivals.length)
        shown.element.append(h("small", {}, `Saving replaces: ${rivals.join(" / ")}`));
      return { name, ...shown, was: rivals.length ? undefined : stored.read() };
    });
  const changes = () => changesIn(controls);
  return { elements: controls.map(({ element }) => element), changes };
}

/** @typedef {(dialog: HTMLDialogElement, board: Board, id: Id) => void} AddDetails */

/** @param {Board} board @param {Id} id @param {AddDetails} addDetails for a card that opens whole */
export function openEditor(board, id, addDetails) {
  const entity = entityOf(board, id);
  if (!entity) return;
  const kind = kindOf(board, entity);
  const unsaved = new UnsavedText(board, EDIT + id);
  const { found } = unsaved;
  const variants = found?.variants ?? wordingsOf(board, entity);
  // An unsaved text shows even if the rules now forbid it. Saving it then says why.
  const writable = canWrite(board, entity, kind.headline) || found !== undefined;
  const resolving = writable && variants.length > 1;
  const whole = !resolving && canEdit(board, entity) && opensWhole(board, entity);
  const short = kind.headline !== "text";
  const box = textBox({
    readonly: !writable,
    autofocus: writable && !whole,
    class: short && "short",
  });
  box.value = resolving ? variants.join(short ? " / " : "\n") : variants[0];
  const begunWith = box.value; // not the variant itself: a text area changes CRLF to LF
  box.value = found?.text ?? begunWith;
  const controls = resolving ? null : controlsOf(board, entity, found?.values ?? {});
  const place = resolving ? null : placeControls(board, entity);
  let finished = false;

  /** @param {boolean} open */
  function keep(open) {
    const values = controls?.changes() ?? {};
    if (kind.isPaper) paint(box, String(values[kind.color] ?? entity?.values[kind.color]));
    const touched = box.value !== begunWith || Object.keys(values).length > 0;
    unsaved.keep(touched && !finished ? { values, text: box.value, variants, open } : null);
  }

  function leave() {
    finished = true;
    keep(false);
    dialog.close();
  }

  /** @param {Record<string, Value>} values @param {Params[]} moves */
  const finish = (values, moves = []) => {
    const writes = writesOf(board, entity, values);
    const replacing = { ...entity.variants, [kind.headline]: variants };
    const parts = [...writes, ...moves];
    const options = { replacing, anonymous: unsaved.anonymous };
    if (parts.length && !act(board, asOne(parts), options)) return;
    if (writes.length) watchEdit(id);
    leave();
  };
  function save() {
    const [text, reworded] = [tidy(box.value), resolving || box.value !== begunWith];
    if (reworded && !isWorded(kind, text)) return;
    finish({ ...(reworded && { [kind.headline]: text }), ...controls?.changes() }, place?.parts());
  }
  const remove = () => {
    if (!act(board, ops.Delete(id))) return;
    dialog.close(); // what was typed is kept, in case the card is restored
    say(`The ${kind.noun} is in the trash.${kind.isGroup ? " What was in it stays." : ""}`);
  };
  const choice = (/** @type {string} */ text) =>
    h(
      "div",
      { class: "choice" },
      paragraph(text || "(empty)"),
      button("plain small", () => finish({ [kind.headline]: text }), "Keep this one"),
    );

  const warning = h("div", { class: "news", role: "status" });
  const formElement = form(
    "stack",
    save,
    resolving && h("div", { class: "variants" }, ...variants.map(choice)),
    kind.headline && field(resolving ? "Or write the merged text" : labelOf(kind.headline), box),
    found && h("p", { class: "muted" }, UNSAVED),
    warning,
    fieldsOf([...(controls?.elements ?? []), ...(place?.elements ?? [])]),
    h(
      "footer",
      {},
      board.can(ops.Delete(id)) && button("danger", remove, icon("trash"), "Delete"),
      button("plain", leave, "Cancel"),
      h("button", { class: "primary" }, "Save"),
    ),
  );
  const verb = !kind.place || writable || canEdit(board, entity) ? "Edit" : "Move";
  const title = whole ? capital(kind.noun) : `${verb} ${kind.noun}`;
  const dialog = openDialog(resolving ? "Edited at the same time" : title, formElement);
  if (whole) addDetails(dialog, board, id);
  if (kind.isPaper) paint(box, String(found?.values?.[kind.color] ?? entity.values[kind.color]));
  box.setSelectionRange(box.value.length, box.value.length);
  if (writable) follow(dialog, board, warnOfChanges(board, id, variants, warning));
  board.setEditing(writable ? id : null);
  if (found && !found.open) keep(true);
  for (const type of ["input", "change"])
    formElement.addEventListener(type, () => keep(dialog.open));
  dialog.addEventListener("close", () => {
    const gone = !entityOf(board, id);
    keep(gone);
    board.setEditing(null);
    if (gone) handBack(board, id);
    if (document.activeElement === document.body) elementOf(id)?.focus();
  });
  closeWith(dialog, board, id);
}

/**
 * The form for a new entity that needs more than a text. The box that opens it keeps what is typed.
 * @param {Board} board @param {Kind} kind @param {Record<string, any>} given
 * @param {object} unsaved
 * @param {Record<string, Value>} unsaved.filled What was changed in the form before.
 * @param {(text: string, filled: Record<string, Value>, open: boolean) => void} unsaved.keep
 * @param {(values: Record<string, Value>) => boolean} unsaved.create Whether it was made.
 * @param {() => void} unsaved.discard
 */
export function openCreator(board, kind, given, unsaved) {
  const sample = sampleOf(board, kind);
  const box = textBox({ class: "short" });
  box.value = given[kind.headline] ?? "";
  const controls = formFields(board, kind).map(([name, data]) => {
    const fresh = controlFor(board, name, data, given[name] ?? sample[name] ?? data.default);
    const isFilled = Object.hasOwn(unsaved.filled, name);
    const shown = isFilled ? controlFor(board, name, data, unsaved.filled[name]) : fresh;
    return { name, usual: data.default, was: fresh.read(), ...shown };
  });
  let finished = false;

  function keep() {
    if (!finished) unsaved.keep(box.value, changesIn(controls), dialog.open);
  }
  function leave() {
    finished = true;
    dialog.close();
    unsaved.discard();
  }
  function add() {
    // A default need not be written, unless it has to replace what the box gave.
    const set = controls.filter(
      ({ name, read, usual }) => Object.hasOwn(given, name) || differ(read(), usual),
    );
    const values = { ...given, ...Object.fromEntries(set.map(({ name, read }) => [name, read()])) };
    if (kind.headline) values[kind.headline] = tidy(box.value);
    if (isWorded(kind, box.value) && unsaved.create(values)) leave();
  }
  const dialog = openDialog(
    `New ${kind.noun}`,
    form(
      "stack maker",
      add,
      kind.headline && field(labelOf(kind.headline), box),
      Object.keys(unsaved.filled).length > 0 && h("p", { class: "muted" }, UNSAVED),
      fieldsOf(controls.map(({ element }) => element)),
      h("footer", {}, button("plain", leave, "Cancel"), h("button", { class: "primary" }, "Add")),
    ),
  );
  dialog.querySelector("select")?.focus();
  for (const type of ["input", "change", "close"]) dialog.addEventListener(type, keep);
  keep();
}

/** Open the dialog that a reload, Back or a closed tab took away. @param {Board} board @param {AddDetails} addDetails */
export function reopenEditor(board, addDetails) {
  const left = unsavedTexts().find(({ name, typed }) => name.startsWith(EDIT) && typed.open);
  if (!left) return;
  const id = left.name.slice(EDIT.length);
  if (entityOf(board, id)) openEditor(board, id, addDetails);
  else handBack(board, id);
}

/** Show what was typed in the editor of a card that has gone. @param {Board} board @param {Id} id */
function handBack(board, id) {
  const unsaved = new UnsavedText(board, EDIT + id);
  if (!unsaved.found) return;
  const { text, values = {} } = unsaved.found;
  const texts = [text, ...Object.values(values)].filter((one) => one && typeof one === "string");
  const box = h("textarea", { readonly: true, dir: "auto" }, texts.join("\n"));
  const discard = () => {
    unsaved.keep(null);
    dialog.close();
  };
  const dialog = openDialog(
    "Your edit was not saved",
    field("The card that you were editing is not on the board. You had typed:", box),
    h("footer", {}, button("danger", discard, "Discard"), copyButton(box)),
  );
}

/**
 * Tells what others have done to the entity since the edit was begun.
 * @param {Board} board @param {Id} id @param {readonly string[]} begunOn @param {HTMLElement} warning
 */
function warnOfChanges(board, id, begunOn, warning) {
  const changed = watcher();
  return () => {
    const entity = entityOf(board, id);
    const now = entity ? wordingsOf(board, entity) : begunOn;
    const added = now.filter((text) => !begunOn.includes(text));
    const settled = !added.length && now.length < begunOn.length;
    const theirs = settled ? now : added;
    const trashed = board.view().deleted.has(id);
    if (!changed(theirs, settled, trashed)) return;
    const what = settled ? "chosen this version" : "changed this";
    const keepsBoth = entity && kindOf(board, entity).headline in entity.variants;
    const then = keepsBoth ? "Saving keeps both versions." : "Saving a new text replaces it.";
    fill(
      warning,
      trashed && h("p", {}, "Someone has put this in the trash. What you save is kept there."),
      theirs.length > 0 && h("p", {}, `Someone has just ${what}. ${then}`),
      ...theirs.map((text) => h("blockquote", { class: "text", dir: "auto" }, text)),
    );
  };
}
