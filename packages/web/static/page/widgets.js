/** The page's one widget for each field type. */

import { field, select, swatches } from "./controls.js";
import { h } from "./dom.js";
import { targetsOf } from "./kinds.js";
import { excerpt, labelOf, nameOf } from "./labels.js";
import { tidy } from "./text.js";

/** @import { Board, Entity, FieldData, Value } from "../dotboard.js" */
/**
 * @typedef {{ element: HTMLElement, read: () => Value }} Control
 * @typedef {object} Input A field of a form.
 * @property {Board} board
 * @property {string} name
 * @property {string} label
 * @property {FieldData & { shape: any }} data
 * @property {any} value
 * @property {boolean} optional It may be left empty, and is null then.
 * @typedef {object} Widget
 * @property {(input: Input) => Control} control
 * @property {(board: Board, data: Input["data"]) => Value} sample Some value that the field takes.
 * @property {(board: Board, value: Value) => string | null} [describe] The value in words, or null
 *   to leave it out. By default it is shown as it is.
 */

/** @type {Record<FieldData["shape"]["type"], Widget>} */
const WIDGETS = {
  text: { control: textBox, sample: () => "" },
  plain: { control: textBox, sample: () => "" },
  flag: { control: checkbox, sample: () => false },
  color: { control: colorPicker, sample: () => "yellow" },
  point: { control: pointBoxes, sample: () => [0, 0] },
  integer: {
    control: numberBox,
    sample: (_, { shape }) => Math.min(Math.max(0, shape.min), shape.max),
  },
  // A form shows a place through `placeControls`, which knows of groups too.
  place: { control: textBox, sample: (board) => [board.settings.columns[0][0], "V"] },
  choice: {
    control: (input) =>
      dropdown(
        input,
        input.data.shape.options.map((/** @type {string} */ one) => [one, one]),
      ),
    sample: (_, { shape }) => shape.options[0],
  },
  ref: {
    control(input) {
      const { board, data } = input;
      return dropdown(
        input,
        candidates(board, data).map((one) => [one.id, excerpt(board, one)]),
      );
    },
    sample: (board, data) => candidates(board, data)[0]?.id ?? null,
    describe(board, id) {
      const target = board.view().entities.get(String(id));
      return target ? nameOf(board, target, excerpt) : null; // what is in the trash is not quoted
    },
  },
};

/** @type {(board: Board, name: string, data: FieldData, value: any) => Control} */
export function controlFor(board, name, data, value) {
  const [label, optional] = [labelOf(name), data.default === null];
  return WIDGETS[data.shape.type].control({ board, name, label, data, value, optional });
}

/** @type {(board: Board, data: FieldData) => Value} */
export const sampleValue = (board, data) => WIDGETS[data.shape.type].sample(board, data);

/**
 * A custom field has no `data`.
 * @type {(board: Board, data: FieldData | undefined, value: Value) => string | null}
 */
export function describe(board, data, value) {
  const own = data && WIDGETS[data.shape.type].describe;
  return own ? own(board, value) : listed(value);
}

/** @type {(value: Value) => string} */
const listed = (value) => [value ?? ""].flat().join(", ");

/** @type {(board: Board, data: FieldData) => Entity[]} */
const candidates = (board, data) =>
  [...board.view().entities.values()].filter(({ kind }) => targetsOf(data).includes(kind));

/** @type {Widget["control"]} */
function textBox({ name, label, data: { shape }, value, optional }) {
  const long = shape.type === "text" && (shape.max_len > 500 || String(value).includes("\n"));
  const box = h(long ? "textarea" : "input", { dir: "auto", list: name === "assignee" && "names" });
  box.value = listed(value);
  return { element: field(label, box), read: () => tidy(box.value) || (optional ? null : "") };
}

/** @type {Widget["control"]} */
function checkbox({ label, value }) {
  const box = h("input", { type: "checkbox", checked: value === true });
  return { element: h("label", { class: "check" }, box, label), read: () => box.checked };
}

/** @type {Widget["control"]} */
function colorPicker({ name, value }) {
  const element = swatches(value, (chosen) => {
    value = chosen;
  });
  for (const radio of element.querySelectorAll("input")) radio.name = name;
  return { element, read: () => value };
}

/** @type {Widget["control"]} */
function numberBox({ label, data: { shape }, value, optional }) {
  const { min, max } = shape;
  const box = h("input", { type: "number", min, max, required: !optional, value });
  return { element: field(label, box), read: () => (box.value ? box.valueAsNumber : null) };
}

/** @type {Widget["control"]} */
function pointBoxes({ label, value, optional }) {
  const boxes = ["x", "y"].map((axis, at) =>
    h("input", {
      type: "number",
      required: !optional,
      value: value?.[at],
      "aria-label": `${label}, ${axis}`,
    }),
  );
  const pair = h("div", { class: "link" }, ...boxes);
  const read = () =>
    boxes.some((box) => box.value) ? boxes.map((box) => Number(box.value)) : null;
  return { element: h("div", { class: "field" }, h("span", {}, label), pair), read };
}

/** @type {(input: Input, options: [value: string, text: string][]) => Control} */
function dropdown({ label, value, optional }, options) {
  if (value && !options.some(([held]) => held === value)) options.push([value, "(in the trash)"]);
  const list = select(optional ? [["", "None"], ...options] : options, value ?? "");
  return { element: field(label, list), read: () => list.value || (optional ? null : "") };
}
