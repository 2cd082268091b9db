/** The page's one widget for each field type. */

import { ops } from "../dotboard.js";
import { avatar, field, hueOf, iconButton, paint, select, swatches } from "./controls.js";
import { dateInWords, inLocalTime, timeInWords, today } from "./dates.js";
import { h } from "./dom.js";
import { repeatable } from "./double-click.js";
import { filePicker, fileView } from "./files.js";
import { kindOf, targetsOf } from "./kinds.js";
import { excerpt, labelOf, nameOf } from "./labels.js";
import { isHusk } from "./moves.js";
import { userName } from "./names.js";
import { tidy } from "./text.js";

/** @import { Board, Entity, FieldData, Id, Params, Value } from "../dotboard.js" */
/** @import { Control } from "./live-form.js" */
/**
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
 * @property {(board: Board, value: Value, data: Input["data"]) => string | null} [describe] The
 *   value in words, or null to leave it out. By default it is shown as it is.
 * @property {(board: Board, value: any) => HTMLElement} [view] What a card shows in place of words.
 * @property {(input: Input) => [value: string, text: string][]} [options] What a list offers.
 * @property {(id: Id, name: string, was: any, now: any) => Params[]} [changes] For a field that is
 *   not written whole: the operations that take it from one value to the other.
 */

const MAX_OFFERED = 24;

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
  number: {
    control: numberBox,
    sample: (_, { shape }) => Math.min(Math.max(0, shape.min ?? 0), shape.max ?? Infinity),
  },
  date: { control: dateBox, sample: today, describe: (_, date) => dateInWords(String(date)) },
  time: {
    control: timeBox,
    sample: () => new Date().toISOString(),
    describe: (_, time) => timeInWords(String(time)),
  },
  user: {
    control: dropdown,
    options: (input) =>
      [...new Set([...input.board.people.map(({ user }) => user), ...inUse(input)])].map((user) => [
        user,
        userName(input.board, user),
      ]),
    sample: (board) => board.user,
    describe: (board, user) => userName(board, String(user)),
  },
  json: { control: jsonBox, sample: () => 0, describe: (_, value) => JSON.stringify(value) },
  file: {
    control: filePicker,
    sample: () => ({
      name: "",
      type: "application/octet-stream",
      size: 0,
      digest: "0".repeat(64),
      id: null,
    }),
    describe: (_, /** @type {any} */ file) => file.name || null,
    view: fileView,
  },
  // A form shows a place through `placeField`, which knows of groups too.
  place: { control: textBox, sample: (board) => [board.settings.columns[0][0], "V"] },
  choice: {
    control: dropdown,
    options: ({ data }) => data.shape.options.map((/** @type {string} */ one) => [one, one]),
    sample: (_, { shape }) => shape.options[0],
  },
  counter: {
    control: stepper,
    sample: () => 0,
    changes: (id, name, was, now) => [ops.Increment(id, name, now - was)],
  },
  set: {
    control: setBoxes,
    sample: () => [],
    describe: (board, items, { shape }) =>
      /** @type {Value[]} */ (items)
        .flatMap((item) => describe(board, { shape: shape.shape }, item) ?? [])
        .join(", ") || null,
    changes: (id, name, was, now) => [
      ...lacking(was, now).map((item) => ops.Remove(id, name, item)),
      ...lacking(now, was).map((item) => ops.Add(id, name, item)),
    ],
  },
  ref: {
    control: dropdown,
    options: ({ board, data }) =>
      candidates(board, data)
        .filter((one) => !isHusk(board, one))
        .map((one) => [one.id, excerpt(board, one)]),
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
  return own ? own(board, value, data) : listed(value);
}

/** The view of a field's value, or of each item of a set. @type {(data: any) => Widget["view"]} */
export const viewFor = (data) => data && widgetOf(data.shape.shape ? data.shape : data).view;

/**
 * The operations that give an entity these values. A counter or a set gets only the difference from
 * the entity, so that what others have done since it was read stays.
 * @param {Board} board @param {Entity} entity @param {Record<string, Value>} values
 */
export function writesOf(board, entity, values) {
  const { fields } = kindOf(board, entity);
  const [whole, parts] = [{ ...values }, /** @type {Params[]} */ ([])];
  for (const [name, value] of Object.entries(values)) {
    const data = fields.get(name);
    const changes = data && WIDGETS[data.shape.type].changes;
    if (!changes) continue;
    delete whole[name];
    parts.push(...changes(entity.id, name, entity.values[name], value));
  }
  return Object.keys(whole).length ? [ops.Write(entity.id, whole), ...parts] : parts;
}

/**
 * An operation on one field, with which to ask the rules whether the user may change that field.
 * @param {Board} board @param {Entity} entity @param {string} name
 */
export function sampleWrite(board, entity, name) {
  /** @type {any} */
  const shape = kindOf(board, entity).fields.get(name)?.shape;
  if (shape?.type !== "set")
    return writesOf(board, entity, { [name]: entity.values[name] ?? null })[0];
  const [item = sampleValue(board, { shape: shape.shape })] = /** @type {Value[]} */ (
    entity.values[name]
  );
  return ops.Remove(entity.id, name, item);
}

/** @type {(data: FieldData) => Widget} */
const widgetOf = (data) => WIDGETS[data.shape.type];

/** The items that the others lack. @type {(items: any[], others: any[]) => any[]} */
export const lacking = (items, others) => {
  const held = new Set(others.map((other) => JSON.stringify(other)));
  return items.filter((item) => !held.has(JSON.stringify(item)));
};

/** @type {(value: Value) => string} */
const listed = (value) => [value ?? ""].flat().join(", ");

/** What the board's entities hold in fields of this name, the most used first. @param {Input} input */
function inUse({ board, name, data }) {
  /** @type {Map<any, number>} */
  const counts = new Map();
  for (const entity of board.view().entities.values()) {
    /** @type {any} */
    const shape = kindOf(board, entity).fields.get(name)?.shape;
    if ((shape?.shape ?? shape)?.type !== data.shape.type) continue;
    for (const one of [entity.values[name] ?? []].flat())
      counts.set(one, (counts.get(one) ?? 0) + 1);
  }
  const byUse = [...counts].sort((left, right) => right[1] - left[1]);
  return byUse.slice(0, MAX_OFFERED).map(([one]) => one);
}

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
  const step = shape.type === "number" && "any";
  const box = h("input", { type: "number", min, max, step, required: !optional, value });
  return { element: field(label, box), read: () => (box.value ? box.valueAsNumber : null) };
}

/** @type {Widget["control"]} */
function stepper({ label, value }) {
  const box = h("input", {
    type: "number",
    required: true,
    value: value ?? 0,
    "aria-label": label,
  });
  /** @param {number} by */
  function step(by) {
    box.stepUp(by);
    box.dispatchEvent(new Event("input", { bubbles: true }));
  }
  const less = iconButton("minus", "One less", () => step(-1));
  const more = iconButton("plus", "One more", () => step(1));
  repeatable(less, more);
  const row = h("div", { class: "stepper" }, less, box, more);
  const element = h("div", { class: "field" }, h("span", {}, label), row);
  return { element, read: () => (box.value ? box.valueAsNumber : (value ?? 0)) };
}

/** @type {Widget["control"]} */
function dateBox({ label, value, optional }) {
  const box = h("input", { type: "date", max: "9999-12-31", required: !optional, value });
  return { element: field(label, box), read: () => box.value || null };
}

/** A time that is left alone keeps its seconds. @type {Widget["control"]} */
function timeBox({ label, value, optional }) {
  const shown = value ? inLocalTime(new Date(value)) : "";
  const box = h("input", { type: "datetime-local", required: !optional, value: shown });
  const read = () => (box.value === shown ? (value ?? null) : new Date(box.value).toJSON());
  return { element: field(label, box), read };
}

/** The form cannot be sent while the text is not JSON. @type {Widget["control"]} */
function jsonBox({ label, value, optional }) {
  const box = h("textarea", { required: !optional, spellcheck: "false" });
  box.value = value == null && optional ? "" : JSON.stringify(value ?? null);
  function parse() {
    try {
      value = JSON.parse(box.value || "null");
      box.setCustomValidity("");
    } catch {
      box.setCustomValidity('Enter JSON, such as {"width": 2}.');
    }
  }
  box.addEventListener("input", parse);
  return {
    element: field(label, box),
    read: () => value ?? null,
    unfinished: () => (box.validity.customError ? box.value : ""),
    resume(text) {
      box.value = text;
      parse();
    },
  };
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

/** The options, and any of these values that they lack. @param {Input} input @param {any[]} held */
function optionsWith(input, held) {
  const { board, data } = input;
  /** @type {[string, string][]} */
  const used =
    data.shape.type === "text"
      ? inUse(input)
          .sort()
          .map((one) => [one, one])
      : [];
  const options = widgetOf(data).options?.(input) ?? used;
  for (const value of lacking(
    held,
    options.map(([one]) => one),
  )) {
    options.push([value, describe(board, data, value) ?? "(in the trash)"]);
  }
  return options;
}

/** A box to tick for each item and each option, or else a way to add items. @type {Widget["control"]} */
function setBoxes(input) {
  const { label, data, value } = input;
  if (data.shape.shape.type === "file") return filePicker(input);
  const item = { ...input, data: { shape: data.shape.shape } };
  const { type } = item.data.shape;
  const held = value ?? [];
  const boxes = optionsWith(item, held).map(([one, text]) => {
    const box = h("input", { type: "checkbox", checked: !lacking([one], held).length });
    const face = type === "user" && avatar(text);
    const element = h("label", { class: "chip toggle" }, box, face, h("bdi", {}, text));
    if (type === "text" || type === "choice") paint(element, hueOf(text));
    return { one, box, element };
  });
  const more = widgetOf(item.data).options ? null : newItems({ ...item, label: `Add to ${label}` });
  const toggles = h("div", { class: "facts" }, ...boxes.map(({ element }) => element));
  const group = { class: "field whole", role: "group", "aria-label": label };
  function read() {
    const ticked = boxes.filter(({ box }) => box.checked).map(({ one }) => one);
    return [...ticked, ...lacking(more?.read() ?? [], ticked)];
  }
  return { element: h("div", group, h("span", {}, label), toggles, more?.element), read };
}

/** Texts and numbers are typed with commas between. Any other item has its own control. @param {Input} input */
function newItems(input) {
  const { type } = input.data.shape;
  if (!["text", "integer", "number"].includes(type)) {
    const { element, read } = widgetOf(input.data).control({
      ...input,
      value: null,
      optional: true,
    });
    return { element, read: () => [read()].filter(Boolean) };
  }
  const box = h("input", {
    placeholder: "Add more, with commas between",
    "aria-label": input.label,
  });
  const typed = () => new Set(box.value.split(",").map((one) => tidy(one).trim()));
  return {
    element: box,
    read: () => [...typed()].filter(Boolean).map((one) => (type === "text" ? one : Number(one))),
  };
}

/** @type {Widget["control"]} */
function dropdown(input) {
  const { label, value, optional } = input;
  const options = optionsWith(input, value ? [value] : []);
  const list = select(optional ? [["", "None"], ...options] : options, value ?? "");
  return { element: field(label, list), read: () => list.value || (optional ? null : "") };
}
