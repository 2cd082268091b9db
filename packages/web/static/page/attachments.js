/** The files on a card, and the ways to add one: picking, pasting and dropping. */

import { ops } from "../dotboard.js";
import { act, online, say } from "./commands.js";
import { iconButton } from "./controls.js";
import { arrange, h, pool, show } from "./dom.js";
import { fileChooser, fileView } from "./files.js";
import { canWrite, sampleOf } from "./form.js";
import { kindOf, kindsOf, offers, targetsOf } from "./kinds.js";
import { capital, plural } from "./labels.js";
import { liveOne } from "./moves.js";

/** @import { Board, Entity, FileInfo, Id, Params } from "../dotboard.js" */
/** @import { Kind } from "./kinds.js" */

/** @type {(kind: Kind, id: Id, file: unknown) => Params} */
const attaching = (kind, id, file) =>
  ops.Create(kind.name, { [kind.anchor]: id, [kind.file]: /** @type {FileInfo} */ (file) });

/** @type {(board: Board, kind: Kind, id: Id) => boolean} */
const mayAttach = (board, kind, id) =>
  offers(board, attaching(kind, id, sampleOf(board, kind)[kind.file]));

/** @param {Board} board @param {Kind} kind @param {Id} id @returns {import("./details.js").Section} */
export function attachmentsSection(board, kind, id) {
  const list = h("ul", { class: "attached", tabindex: -1 });
  const chooser = fileChooser(board, `Add ${plural(kind.noun)}`, kind.fields.get(kind.file), {
    multiple: true,
    take: (file) => act(board, attaching(kind, id, file)),
  });
  const heading = h("h3", {}, capital(plural(kind.noun)));
  const element = h("section", { class: "thread" }, heading, list, chooser.element);
  const rows = pool((key) => {
    /** @type {[Id, FileInfo]} */
    const [own, file] = JSON.parse(key);
    const remove = iconButton("trash", `Remove ${file.name}`, () => act(board, ops.Delete(own)));
    return { remove, element: h("li", {}, fileView(board, file), remove) };
  });

  function draw() {
    const all = board.view().referring(id, kind.name);
    arrange(
      list,
      all.map((one) => {
        const row = rows.get(JSON.stringify([one.id, one.values[kind.file]]));
        show(row.remove, board.can(ops.Delete(one.id)));
        return row.element;
      }),
    );
    rows.sweep();
    show(chooser.element, mayAttach(board, kind, id));
    show(element, all.length || !chooser.element.hidden);
  }
  return { element, draw };
}

/**
 * What gives an entity a file: a new attachment, or else a write to its own field.
 * @param {Board} board @param {Entity | undefined} entity
 * @returns {((file: FileInfo) => Params) | undefined}
 */
function giving(board, entity) {
  if (!entity) return undefined;
  const { id } = entity;
  const kind = [...kindsOf(board).values()].find(
    (one) =>
      one.isAttachment &&
      targetsOf(one.fields.get(one.anchor)).includes(entity.kind) &&
      mayAttach(board, one, id),
  );
  if (kind) return (file) => attaching(kind, id, file);
  const { file: name } = kindOf(board, entity);
  return canWrite(board, entity, name) ? (file) => ops.Write(id, { [name]: file }) : undefined;
}

/** The file box that is nearest to an element, within its dialog. @param {Element | null} element */
function boxNear(element) {
  for (let at = element; at?.closest("dialog"); at = at.parentElement) {
    const boxes = [...at.querySelectorAll("input")].filter(({ type }) => type === "file");
    const box = boxes.find((one) => !one.closest("[hidden]"));
    if (box) return box;
  }
  return undefined;
}

/** A file that is pasted or dropped goes to the open dialog, or else to the card under it. @param {Board} board */
export function acceptFiles(board) {
  /** @param {Event} event @param {FileList} files */
  async function accept(event, files) {
    event.preventDefault();
    const target = /** @type {Element} */ (event.target);
    const dialog = [...document.querySelectorAll("dialog[open]")].at(-1);
    const box = dialog && boxNear(dialog.contains(target) ? target : dialog);
    if (box) {
      box.files = files;
      box.dispatchEvent(new Event("change"));
      return;
    }
    const id = dialog ? null : target.closest("[data-id]")?.getAttribute("data-id");
    const give = giving(board, liveOne(board, id));
    if (!give)
      return say("Drop a file on a card that you may edit, or paste it in the card's form.");
    for (const chosen of [...files]) {
      const note = h("p", { class: "tag", role: "status" }, `Uploading ${chosen.name}…`);
      target.closest(".face")?.append(note);
      await online(board, async () => act(board, give(await board.upload(chosen))));
      note.remove();
    }
  }

  addEventListener("paste", (event) => {
    // An office program copies a picture of its text too.
    const { files, types } = event.clipboardData ?? new DataTransfer();
    const isText = ["text/html", "text/plain"].every((type) => types.includes(type));
    if (files.length && !isText) accept(event, files);
  });
  addEventListener("dragover", (event) => {
    if (event.dataTransfer?.types.includes("Files")) event.preventDefault();
  });
  addEventListener("drop", (event) => {
    if (event.dataTransfer?.files.length) accept(event, event.dataTransfer.files);
  });
}
