/** Which controls a kind's form has, and in which order. */

import { ops } from "../dotboard.js";
import { field, select } from "./controls.js";
import { h } from "./dom.js";
import { isRequired, kindOf, offers, subtreeOf } from "./kinds.js";
import { columnTitle, excerpt } from "./labels.js";
import { canMove, groupOf, joining, liveOne, moving, ranking } from "./moves.js";
import { sampleValue, sampleWrite } from "./widgets.js";

/** @import { Board, Entity, FieldData, Params } from "../dotboard.js" */
/** @import { Kind } from "./kinds.js" */

/** @type {FieldData} */
const CUSTOM = { shape: { type: "plain", max_len: 1000 }, default: null };

/** The fields that a form has beside the headline. @param {Board} board @param {Kind} kind */
export function formFields(board, kind) {
  const { headline, place, anchor, notes } = kind;
  const apart = [headline, place, anchor, place && kind.inside, ...notes];
  const custom = anchor
    ? []
    : board.settings.fields.map((name) => /** @type {const} */ ([name, CUSTOM]));
  return [...kind.fields, ...custom].filter(([name]) => !apart.includes(name));
}

/** @type {(board: Board, entity: Entity, name: string) => boolean} */
export const canWrite = (board, entity, name) =>
  name !== "" && offers(board, sampleWrite(board, entity, name));

/** Whether this user may change more of it than where it stands. @param {Board} board @param {Entity} entity */
export function canEdit(board, entity) {
  const kind = kindOf(board, entity);
  const names = [kind.headline, ...formFields(board, kind).map(([name]) => name)];
  return names.some((name) => canWrite(board, entity, name));
}

/** Some value for each field that a new entity needs. @param {Board} board @param {Kind} kind */
export function sampleOf(board, { fields, anchor }) {
  const needed = [...fields].filter(([name, data]) => isRequired(data) && name !== anchor);
  return Object.fromEntries(needed.map(([name, data]) => [name, sampleValue(board, data)]));
}

/**
 * What dragging does, for a keyboard or a small screen.
 * @param {Board} board @param {Entity} entity
 * @returns {{ elements: HTMLElement[], parts: () => Params[] }}
 */
export function placeControls(board, entity) {
  if (!canMove(board, entity)) return { elements: [], parts: () => [] };
  if (kindOf(board, entity).parents.length) return parentControls(board, entity);
  const [was, holder] = [entity.column ?? "", groupOf(board, entity)];
  const column = select(new Map([...board.settings.columns, [was, columnTitle(board, was)]]), was);

  // Whether two cards can be joined depends on their kinds, so it is asked once for each kind.
  /** @type {Map<string, boolean>} */
  const fits = new Map();
  const others = ranking(board)
    .map((one) => one.entity)
    .filter((other) => {
      if (other.id === entity.id || other.id === holder?.id) return other.id !== entity.id;
      if (!fits.has(other.kind)) fits.set(other.kind, joining(board, entity, other).length > 0);
      return fits.get(other.kind);
    });
  const partner = select(
    [["", "Nothing"], ...others.map((one) => /** @type {const} */ ([one.id, excerpt(board, one)]))],
    holder?.id ?? "",
  );
  // A card in a group stands in that group's column.
  column.addEventListener("change", () => {
    partner.value = "";
  });
  partner.addEventListener("change", () => {
    column.value = liveOne(board, partner.value)?.column ?? column.value;
  });

  function parts() {
    const [now, other] = [liveOne(board, entity.id) ?? entity, liveOne(board, partner.value)];
    if (column.value === was && partner.value === (holder?.id ?? "")) return [];
    return other
      ? joining(board, now, other)
      : moving(board, now, { column: column.value, group: null });
  }

  const grouping = others.length ? [field("Group with", partner)] : [];
  return { elements: [field("Column", column), ...grouping], parts };
}

/** For a kind that can stand in other entities. @param {Board} board @param {Entity} entity */
function parentControls(board, entity) {
  const { parents, inColumns } = kindOf(board, entity);
  const below = new Set([...subtreeOf(board, entity)].map(([{ id }]) => id));
  const was = entity.parent ?? entity.column ?? "";
  const choices = new Map(inColumns ? board.settings.columns : []);
  for (const one of board.view().entities.values()) {
    if (parents.includes(one.kind) && !below.has(one.id)) choices.set(one.id, excerpt(board, one));
  }
  const parent = select(choices.has(was) ? choices : [[was, "Nothing"], ...choices], was);
  const parts = () =>
    parent.value === was ? [] : [ops.Move(entity.id, board.place(parent.value))];
  return { elements: [field("In", parent)], parts };
}

/** Colours come first and ticks last, so that the boxes between can stand side by side. @param {HTMLElement[]} controls */
export function fieldsOf(controls) {
  const turn = (/** @type {Element} */ one) =>
    Number(one.matches(".check")) - Number(one.matches(".swatches"));
  return h("div", { class: "fields" }, ...controls.sort((left, right) => turn(left) - turn(right)));
}
