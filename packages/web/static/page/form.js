/** Which controls a kind's form has, and in which order. */

import { ops } from "../dotboard.js";
import { field, select } from "./controls.js";
import { h } from "./dom.js";
import { isRequired, kindOf, offers, subtreeOf } from "./kinds.js";
import { columnTitle, excerpt, labelOf } from "./labels.js";
import { canMove, groupOf, joining, liveOne, moving, ranking } from "./moves.js";
import { controlFor, describe, sampleValue, sampleWrite } from "./widgets.js";

/** @import { Board, Entity, FieldData, Params } from "../dotboard.js" */
/** @import { Kind } from "./kinds.js" */
/** @import { Field } from "./live-form.js" */
/** @typedef {Field & { moves: (value: any) => Params[] }} PlaceField */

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
 * A field of a kind, with its type's widget.
 * @type {(board: Board, name: string, data: FieldData, variants: Field["variants"]) => Field}
 */
export function fieldOf(board, name, data, variants) {
  const isAdditive = ["counter", "set"].includes(data.shape.type);
  return {
    name,
    variants,
    label: labelOf(name),
    merge: isAdditive ? "changes" : data.merge === "variants" ? "variants" : "latest",
    control: (value) => controlFor(board, name, data, value),
    describe: (value) => describe(board, data, value),
  };
}

/**
 * What dragging does, for a keyboard or a small screen. Its value is a parent and a group.
 * @param {Board} board @param {() => Entity} now @param {boolean} isChanged it then always shows
 * @returns {PlaceField | undefined}
 */
export function placeField(board, now, isChanged) {
  if (!isChanged && !canMove(board, now())) return undefined;
  const { place: name, parents } = kindOf(board, now());
  /** @param {string[]} value */
  function describe([parent, group]) {
    const holder = liveOne(board, group || parent);
    return holder ? excerpt(board, holder) : columnTitle(board, parent);
  }
  if (parents.length) {
    return {
      ...{ name, describe, label: "In" },
      variants: () => [[now().parent ?? now().column ?? "", ""]],
      control: ([parent]) => parentControl(board, now(), parent),
      moves: ([parent]) => [ops.Move(now().id, board.place(parent))],
    };
  }
  return {
    ...{ name, describe, label: "Column" },
    variants: () => [[now().column ?? "", groupOf(board, now())?.id ?? ""]],
    control: ([column, group]) => columnControl(board, now(), column, group),
    moves([column, group]) {
      const other = liveOne(board, group);
      return other ? joining(board, now(), other) : moving(board, now(), { column, group: null });
    },
  };
}

/** @param {Board} board @param {Entity} entity @param {string} shown a column @param {string} group */
function columnControl(board, entity, shown, group) {
  const holder = groupOf(board, entity);
  const titles = new Map([...board.settings.columns, [shown, columnTitle(board, shown)]]);
  const column = select(titles, shown);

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
    group,
  );
  // A card in a group stands in that group's column.
  column.addEventListener("change", () => {
    partner.value = "";
  });
  partner.addEventListener("change", () => {
    column.value = liveOne(board, partner.value)?.column ?? column.value;
  });

  const grouping = others.length > 0 && field("Group with", partner);
  const element = h("div", { class: "slot" }, field("Column", column), grouping);
  return { element, read: () => [column.value, partner.value] };
}

/** For a kind that can stand in other entities. @param {Board} board @param {Entity} entity @param {string} was */
function parentControl(board, entity, was) {
  const { parents, inColumns } = kindOf(board, entity);
  const below = new Set([...subtreeOf(board, entity)].map(([{ id }]) => id));
  const choices = new Map(inColumns ? board.settings.columns : []);
  for (const one of board.view().entities.values()) {
    if (parents.includes(one.kind) && !below.has(one.id)) choices.set(one.id, excerpt(board, one));
  }
  const parent = select(choices.has(was) ? choices : [[was, "Nothing"], ...choices], was);
  return { element: field("In", parent), read: () => [parent.value, ""] };
}

/** Colours come first, and wide controls and ticks last, so that the boxes between can stand side by side. @param {HTMLElement[]} controls */
export function fieldsOf(controls) {
  const turn = (/** @type {Element} */ one) =>
    2 * Number(one.matches(":has(> .check)")) +
    Number(one.matches(":has(> .whole)")) -
    Number(one.matches(":has(> .swatches)"));
  return h("div", { class: "fields" }, ...controls.sort((left, right) => turn(left) - turn(right)));
}
