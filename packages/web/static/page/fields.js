/** The edit dialog's controls beside its text. Each writes only if it was changed. */

import { mend } from "../client/values.js";
import { ops } from "../dotboard.js";
import { field, paint, select, swatches } from "./controls.js";
import { h } from "./dom.js";
import { canGroup, canMove, groupOf, itemOf, makeGroup, moveTo } from "./moves.js";
import { excerpt } from "./words.js";

/** @import { PageBoard as Board } from "./board.js" */
/** @import { RetroEntity, Item } from "../client/types.js" */
/** @import { Typed } from "./drafts.js" */
/**
 * @typedef {object} Control
 * @property {HTMLElement} element
 * @property {() => unknown} save
 * @property {() => Partial<Typed>} [changes] What a draft keeps of it.
 */

const NEW_GROUP = "new";

/**
 * @param {Board} board @param {RetroEntity} entity @param {HTMLElement} box
 * @param {Partial<Typed>} [draft] what was chosen before a reload
 * @returns {Control[]}
 */
export function controlsFor(board, entity, box, draft = {}) {
  const { id } = entity;
  if (entity.kind === "action") {
    const who = h("input", { value: entity.assignee, list: "names", dir: "auto" });
    const begunWith = who.value;
    who.value = draft.assignee ?? begunWith;
    const assign = () => board.perform(ops.Assign(id, mend(who.value).trim() || null));
    const save = () => who.value !== begunWith && assign();
    const changes = () => (who.value === begunWith ? {} : { assignee: who.value });
    return [{ element: field("Assignee", who), save, changes }];
  }
  const controls = canMove(board, entity) ? [placeControl(board, entity)] : [];
  if (entity.kind === "sticker" && board.can(ops.SetColor(id, entity.color))) {
    let color = draft.color ?? entity.color;
    paint(box, color);
    const element = swatches(color, (chosen) => {
      color = chosen;
      paint(box, color);
    });
    const save = () => color !== entity.color && board.perform(ops.SetColor(id, color));
    controls.unshift({ element, save, changes: () => (color === entity.color ? {} : { color }) });
  }
  return controls;
}

/** What dragging does, for a keyboard or a small screen. @type {(board: Board, item: Item) => Control} */
function placeControl(board, item) {
  const groups = board.view().groups;
  const column = select(board.settings.columns, item.column);
  const group = select(
    [
      ["", "None"],
      ...[...groups].map(([id, group]) => /** @type {const} */ ([id, excerpt(group)])),
      [NEW_GROUP, "A new group"],
    ],
    groupOf(item) ?? "",
  );
  // A sticker in a group stands in that group's column.
  column.addEventListener("change", () => {
    if (groups.has(group.value)) group.value = "";
  });
  group.addEventListener("change", () => {
    column.value = groups.get(group.value)?.column ?? column.value;
  });

  function save() {
    const chosen = groups.has(group.value) ? group.value : null;
    if (column.value !== item.column || chosen !== groupOf(item)) {
      moveTo(board, itemOf(board, item.id) ?? item, { column: column.value, group: chosen });
    }
    if (group.value === NEW_GROUP) makeGroup(board, itemOf(board, item.id) ?? item);
  }

  const grouping = canGroup(board, item) && field("Group", group);
  return { element: h("div", { class: "pair" }, field("Column", column), grouping), save };
}
