/** A form's controls, made from the shapes of a kind's fields. */

import { ops } from "../dotboard.js";
import { field, select, swatches } from "./controls.js";
import { h } from "./dom.js";
import { isRequired, kindOf, offers, targetsOf } from "./kinds.js";
import { canMove, groupOf, joining, liveOne, moving, ranking } from "./moves.js";
import { tidy } from "./text.js";
import { columnTitle, excerpt, labelOf } from "./words.js";

/** @import { Board, Entity, FieldData, Params, Value } from "../dotboard.js" */
/** @import { Kind } from "./kinds.js" */
/** @typedef {{ element: HTMLElement, read: () => Value }} Control */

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
export const canWrite = (board, { id, values }, name) =>
  name !== "" && offers(board, ops.Write(id, { [name]: values[name] ?? null }));

/** Whether this user may change more of it than where it stands. @param {Board} board @param {Entity} entity */
export function canEdit(board, entity) {
  const kind = kindOf(board, entity);
  const names = [kind.headline, ...formFields(board, kind).map(([name]) => name)];
  return names.some((name) => canWrite(board, entity, name));
}

/** @type {(board: Board, data: FieldData) => Entity[]} */
const candidates = (board, data) =>
  [...board.view().entities.values()].filter(({ kind }) => targetsOf(data).includes(kind));

/** Some value for each field that a new entity needs. @param {Board} board @param {Kind} kind */
export function sampleOf(board, { fields, anchor }) {
  /** @type {(data: FieldData) => Value} */
  function sample(data) {
    const { shape } = data;
    if (shape.type === "integer") return Math.min(Math.max(0, shape.min), shape.max);
    if (shape.type === "choice") return shape.options[0];
    if (shape.type === "ref") return candidates(board, data)[0]?.id ?? null;
    if (shape.type === "place") return [board.settings.columns[0][0], "V"];
    return { flag: false, color: "yellow", point: [0, 0], text: "", plain: "" }[shape.type];
  }
  const needed = [...fields].filter(([name, data]) => isRequired(data) && name !== anchor);
  return Object.fromEntries(needed.map(([name, data]) => [name, sample(data)]));
}

/** @type {(board: Board, name: string, data: FieldData, value: any) => Control} */
export function controlFor(board, name, data, value) {
  const [{ shape }, label, optional] = [data, labelOf(name), data.default === null];
  if (shape.type === "color") {
    const element = swatches(value, (chosen) => {
      value = chosen;
    });
    for (const radio of element.querySelectorAll("input")) radio.name = name;
    return { element, read: () => value };
  }
  if (shape.type === "flag") {
    const box = h("input", { type: "checkbox", checked: value === true });
    return { element: h("label", { class: "check" }, box, label), read: () => box.checked };
  }
  if (shape.type === "choice" || shape.type === "ref") {
    /** @type {[string, string][]} */
    const options =
      shape.type === "choice"
        ? shape.options.map((option) => [option, option])
        : candidates(board, data).map((one) => [one.id, excerpt(board, one)]);
    if (value && !options.some(([held]) => held === value)) options.push([value, "(in the trash)"]);
    const list = select(optional ? [["", "None"], ...options] : options, value ?? "");
    return { element: field(label, list), read: () => list.value || (optional ? null : "") };
  }
  if (shape.type === "integer") {
    const box = h("input", {
      type: "number",
      min: shape.min,
      max: shape.max,
      required: !optional,
      value,
    });
    return { element: field(label, box), read: () => (box.value ? box.valueAsNumber : null) };
  }
  if (shape.type === "point") {
    const boxes = ["x", "y"].map((axis, at) =>
      h("input", {
        type: "number",
        required: !optional,
        value: value?.[at],
        "aria-label": `${label}, ${axis}`,
      }),
    );
    const element = h(
      "div",
      { class: "field" },
      h("span", {}, label),
      h("div", { class: "link" }, ...boxes),
    );
    const read = () =>
      boxes.some((box) => box.value) ? boxes.map((box) => Number(box.value)) : null;
    return { element, read };
  }
  const long = shape.type === "text" && (shape.max_len > 500 || String(value).includes("\n"));
  const box = h(long ? "textarea" : "input", { dir: "auto", list: name === "assignee" && "names" });
  box.value = [value ?? ""].flat().join(", ");
  return { element: field(label, box), read: () => tidy(box.value) || (optional ? null : "") };
}

/**
 * What dragging does, for a keyboard or a small screen.
 * @param {Board} board @param {Entity} entity
 * @returns {{ elements: HTMLElement[], parts: () => Params[] }}
 */
export function placeControls(board, entity) {
  if (!canMove(board, entity)) return { elements: [], parts: () => [] };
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

/** Colours come first and ticks last, so that the boxes between can stand side by side. @param {HTMLElement[]} controls */
export function fieldsOf(controls) {
  const turn = (/** @type {Element} */ one) =>
    Number(one.matches(".check")) - Number(one.matches(".swatches"));
  return h("div", { class: "fields" }, ...controls.sort((left, right) => turn(left) - turn(right)));
}
