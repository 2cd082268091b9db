/**
 * Resolves one entity's registers by its kind's fields.
 *
 * Any state can be read. A kind, a field or a value that the schema does not take is passed over,
 * and so is an entity that lacks a field with no default.
 */

import { CUSTOM_FIELD, faultOf } from "./schema.js";
import { customNameFault } from "./shapes.js";

/** @import { Kind } from "./schema.js" */
/** @import { State } from "./state.js" */
/** @import { Birth, Entry, FieldData, Id, Place } from "./types.js" */
/**
 * @typedef {object} Reading What an entity's own registers say.
 * @property {Kind} kind
 * @property {Birth} birth
 * @property {Record<string, any>} values A text that merges by characters is empty here.
 * @property {Record<string, readonly any[]>} variants
 * @property {Place | null} place
 * @property {Id | null} claim What it says that it is inside of, whether or not that shows.
 */

/** By an entity's registers, which a write replaces. @type {WeakMap<object, Reading>} */
const readings = new WeakMap();

/**
 * What a field shows: one value, or all its variants. Nothing, if a required one is missing.
 * @param {Entry[]} live @param {FieldData} field
 * @returns {any[]}
 */
export function shownValues(live, field) {
  const values = live.map((entry) => entry[3]).filter((value) => !faultOf(field, value));
  if (!values.length) return field.default === undefined ? [] : [field.default];
  if (field.merge !== "variants" || values.length === 1) return [values[0]];
  return [...new Map(values.map((value) => [JSON.stringify(value), value])).values()];
}

/**
 * The same object until the entity is written to. It may be in the trash.
 * @param {State} state @param {Id} id
 * @returns {Reading | null} null if it has not arrived, or cannot be shown
 */
export function read(state, id) {
  const [kind, birth] = [state.kindOf(id), state.entities.get(id)];
  if (!kind || !birth) return null;
  const registers = state.registers.get(id);
  const last = readings.get(registers ?? birth);
  if (last?.kind === kind && last.birth === birth) return last;

  /** @type {Reading} */
  const reading = { kind, birth, values: {}, variants: {}, place: null, claim: null };
  const { values, variants } = reading;
  for (const [name, field] of kind.fields) {
    const shown = field.merge === "characters" ? [""] : shownValues(state.live(id, name), field);
    if (!shown.length) return null;
    values[name] = shown[0];
    if (field.merge === "variants") variants[name] = shown;
  }
  for (const name of [...(registers?.keys() ?? [])].filter((n) => !customNameFault(n)).sort()) {
    const [value] = shownValues(state.live(id, name), CUSTOM_FIELD);
    if (value !== null) values[name] = value;
  }
  Object.freeze(values);
  Object.freeze(variants);
  if (kind.place) reading.place = values[kind.place];
  if (kind.inside) reading.claim = values[kind.inside];
  readings.set(registers ?? birth, reading);
  return reading;
}

/**
 * Where an entity shows. A holder gives it its column, unless the holder is deleted or missing.
 * @param {State} state @param {Reading} reading
 * @returns {{ column: string | null, holder: Id | null }}
 */
export function whereabouts(state, { kind, place, claim }) {
  const found = claim && !state.isDeleted(claim) ? read(state, claim) : null;
  if (found && kind.targets(kind.inside).includes(found.kind.name) && (found.place || !place)) {
    return { column: found.place?.[0] ?? null, holder: claim };
  }
  return { column: place?.[0] ?? null, holder: null };
}
