/**
 * The dialog that edits one entity, or resolves its variants. It writes only what was changed in
 * it, and replaces only the texts that it began from. What is typed in it is a draft until it is
 * saved or cancelled. Escape keeps the draft, since a phone's Back button closes a dialog that way.
 */

import { mend } from "../client/values.js";
import { ops } from "../dotboard.js";
import { act, attempt, say } from "./act.js";
import { button, copyButton, field, form, icon, paint, textBox } from "./controls.js";
import { elementOf, fill, h, watcher } from "./dom.js";
import { Draft, drafts } from "./drafts.js";
import { controlsFor } from "./fields.js";
import { itemOf } from "./moves.js";
import { follow, openSheet } from "./sheet.js";

/** @import { PageBoard as Board } from "./board.js" */
/** @import { RetroEntity, Id } from "../client/types.js" */

const DRAFT = "edit "; // a draft's name is this and its entity's id

/** @type {(entity: RetroEntity, text: string) => import("../dotboard.js").Params} */
const rewrite = ({ kind, id }, text) =>
  kind === "group" ? ops.RenameGroup(id, text) : ops.EditText(id, text);

/** @type {(board: Board, entity: RetroEntity) => boolean} */
export const canEdit = (board, entity) => board.can(rewrite(entity, ""));

/** @type {(board: Board, id: Id) => RetroEntity | undefined} */
export const entityOf = (board, id) =>
  itemOf(board, id) ?? board.view().actions.get(id) ?? board.view().trash.get(id);

/** @param {Board} board @param {Id} id */
export function openEditor(board, id) {
  const entity = entityOf(board, id);
  if (!entity) return;
  const { kind } = entity;
  const draft = new Draft(DRAFT + id);
  const { found } = draft;
  const variants = found?.variants ?? entity.variants;
  // A draft shows even if the rules now forbid it. Saving it then says why.
  const editable = canEdit(board, entity) || found !== undefined;
  const resolving = editable && variants.length > 1;
  const label = resolving ? "Or write the merged text" : kind === "group" ? "Title" : "Text";
  const box = textBox({ readonly: !editable, autofocus: editable, class: kind });
  box.value = resolving ? variants.join(kind === "group" ? " / " : "\n") : variants[0];
  const begunWith = box.value; // not the variant itself: a text area changes CRLF to LF
  box.value = found?.text ?? begunWith;
  if (kind === "sticker") paint(box, entity.color);
  const controls = resolving ? [] : controlsFor(board, entity, box, found);
  let finished = false;

  /** @param {boolean} open */
  function keep(open) {
    const changes = Object.assign({}, ...controls.map((control) => control.changes?.()));
    const touched = box.value !== begunWith || Object.keys(changes).length > 0;
    draft.keep(touched && !finished ? { ...changes, text: box.value, variants, open } : null);
  }

  function leave() {
    finished = true;
    keep(false);
    dialog.close();
  }

  const write = (/** @type {string} */ text) => board.perform(rewrite(entity, text), variants);
  const finish = (/** @type {() => unknown} */ work) =>
    attempt(() => board.together(work)) && leave();
  const save = () =>
    finish(() => {
      if (resolving || box.value !== begunWith) write(mend(box.value).trim());
      for (const control of controls) control.save();
    });
  const remove = () => {
    if (!act(board, ops.Delete(id))) return;
    dialog.close(); // what was typed stays a draft, in case the card is restored
    say(`The ${kind} is in the trash.`);
  };
  const choice = (/** @type {string} */ text) =>
    h(
      "div",
      { class: "choice" },
      h("p", { class: "text", dir: "auto" }, text || "(empty)"),
      button("plain small", () => finish(() => write(text)), "Keep this one"),
    );

  const news = h("div", { class: "news", role: "status" });
  const dialog = openSheet(
    resolving ? "Edited at the same time" : `${editable ? "Edit" : "Move"} ${kind}`,
    form(
      "stack",
      save,
      resolving && h("div", { class: "variants" }, ...variants.map(choice)),
      field(label, box),
      found && h("p", { class: "muted" }, "You had not saved this yet. Cancel discards it."),
      news,
      ...controls.map((control) => control.element),
      h(
        "footer",
        {},
        board.can(ops.Delete(id)) && button("danger", remove, icon("trash"), "Delete"),
        button("plain", leave, "Cancel"),
        h("button", { class: "primary" }, "Save"),
      ),
    ),
  );
  box.setSelectionRange(box.value.length, box.value.length);
  if (editable) follow(dialog, board, newsOf(board, id, variants, news));
  board.setEditing(editable ? id : null);
  if (found && !found.open) keep(true);
  for (const type of ["input", "change"]) dialog.addEventListener(type, () => keep(dialog.open));
  dialog.addEventListener("close", () => {
    keep(false);
    board.setEditing(null);
    if (document.activeElement === document.body) elementOf(id)?.focus();
  });
}

/** Open the dialog that a reload, Back or a closed tab took away. @param {Board} board */
export function reopenEditor(board) {
  const left = drafts().find(({ name, typed }) => name.startsWith(DRAFT) && typed.open);
  if (!left) return;
  const id = left.name.slice(DRAFT.length);
  if (entityOf(board, id)) return openEditor(board, id);

  const box = h("textarea", { readonly: true, dir: "auto" }, left.typed.text);
  const discard = () => {
    new Draft(left.name).keep(null);
    dialog.close();
  };
  const dialog = openSheet(
    "Your edit was not saved",
    field("The card that you were editing is not on the board. You had typed:", box),
    h("footer", {}, button("danger", discard, "Discard"), copyButton(box)),
  );
}

/**
 * Tells what others have done to the entity since the edit was begun.
 * @param {Board} board @param {Id} id @param {readonly string[]} begunOn @param {HTMLElement} news
 */
function newsOf(board, id, begunOn, news) {
  const changed = watcher();
  return () => {
    const now = entityOf(board, id)?.variants ?? begunOn;
    const added = now.filter((text) => !begunOn.includes(text));
    const settled = !added.length && now.length < begunOn.length;
    const theirs = settled ? now : added;
    const trashed = board.view().trash.has(id);
    if (!changed(theirs, settled, trashed)) return;
    const what = settled ? "chosen this version" : "changed this";
    fill(
      news,
      trashed && h("p", {}, "Someone has put this in the trash. What you save is kept there."),
      theirs.length > 0 && h("p", {}, `Someone has just ${what}. Saving keeps both versions.`),
      ...theirs.map((text) => h("blockquote", { class: "text", dir: "auto" }, text)),
    );
  };
}
