/**
 * Turns a state or a delta that was written under an earlier type into today's names and values.
 * The server sends the *steps* for that, which docs/spec/protocol.md describes.
 */

import { same, splitDot } from "../values.js";
import { payloadsOf } from "./delta.js";
import { fieldTypeOf, latticeOf } from "./fields/index.js";

/** @import { Delta, FieldChange, Id, KindChange, Step } from "../types.js" */

const LATER = "-later";

/** Names the form in which a board with these steps stores its values. @param {Step[]} [steps] */
export const versionOf = (steps) => steps?.at(-1)?.version ?? "";

/** @type {(step: Step, name: string) => KindChange | null} */
const kindChange = ({ kinds }, name) =>
  Object.hasOwn(kinds, name) ? kinds[name] : { name, fields: {} };

/** @type {(ofKind: KindChange | null, name: string) => FieldChange | null} */
const fieldChange = (ofKind, name) =>
  ofKind && (Object.hasOwn(ofKind.fields, name) ? ofKind.fields[name] : { name });

export class Translation {
  /** @param {Step[]} steps */
  constructor(steps) {
    this.steps = steps;
  }

  /**
   * From `version` to the end of `today`. Null if neither list has that version. Only `known` has
   * the version if a restored backup has taken its upgrade back.
   * @param {string} version @param {Step[]} known @param {Step[]} today
   */
  static between(version, known, today) {
    /** @type {Step[]} */
    const back = [];
    const versions = ["", ...today.map((step) => step.version)];
    let reached = version;
    for (let at = known.length - 1; at >= 0; at--) {
      if (known[at].version !== reached || versions.includes(reached)) continue;
      back.push(inverse(known[at]));
      reached = versionOf(known.slice(0, at));
    }
    const start = versions.indexOf(reached);
    return start < 0 ? null : new Translation([...back, ...today.slice(start)]);
  }

  /** The name that one of today's kinds had. @param {string} name */
  formerKind(name) {
    return this.steps.reduceRight(
      (later, { kinds }) => Object.keys(kinds).find((old) => kinds[old]?.name === later) ?? later,
      name,
    );
  }

  /**
   * Today's names of a kind and one of its fields, or null if the field has been dropped.
   * @param {string} kind @param {string} field
   */
  field(kind, field) {
    let names = { kind, field };
    for (const step of this.steps) {
      const ofKind = kindChange(step, names.kind);
      const change = fieldChange(ofKind, names.field);
      if (!(ofKind && change)) return null;
      names = { kind: ofKind.name, field: change.name };
    }
    return names;
  }

  /**
   * An entity of no known kind is left as it is.
   * @param {Delta} state
   * @param {(id: Id) => string | undefined} [kindOf] the former kind of what it only writes to
   */
  state(state, kindOf) {
    /** @type {Map<Id, string>} */
    const kinds = new Map();
    for (const { id } of payloadsOf(state)) kinds.set(id, kindOf?.(id) ?? "");
    for (const [id, [kind]] of Object.entries(state[0])) kinds.set(id, kind);
    return this.steps.reduce((before, step) => stepped(step, before, kinds), state);
  }
}

/**
 * @param {Step} step @param {Delta} state
 * @param {Map<Id, string>} kinds It is given the kinds after the step.
 * @returns {Delta}
 */
function stepped(step, state, kinds) {
  const changeOf = (/** @type {Id} */ id) => kindChange(step, kinds.get(id) ?? "");
  /** @type {Map<string, Record<Id, any>>} */
  const fields = new Map();
  const tableOf = (/** @type {string} */ key) => {
    const table = fields.get(key) ?? {};
    fields.set(key, table);
    return table;
  };
  for (const { id, field, key, payload } of payloadsOf(state)) {
    const change = fieldChange(changeOf(id), field);
    if (change) tableOf(latticeOf(key).prefix + change.name)[id] = rewritten(change, id, payload);
  }
  /** @type {Delta[0]} */
  const entities = {};
  for (const [id, [, lamport]] of Object.entries(state[0])) {
    const ofKind = changeOf(id);
    if (!ofKind) continue;
    entities[id] = [ofKind.name, lamport];
    for (const change of Object.values(ofKind.fields)) {
      if (change?.default === undefined) continue;
      tableOf(change.name)[id] ??= [[[lamport, ...splitDot(id), change.default]], []];
    }
  }
  const votes = Object.entries(state[2]).filter(([, target]) => changeOf(target));
  for (const id of kinds.keys()) kinds.set(id, changeOf(id)?.name ?? "");
  return [entities, Object.fromEntries(fields), Object.fromEntries(votes), state[3]];
}

/** @param {FieldChange} change @param {Id} id @param {any} payload */
function rewritten(change, id, payload) {
  if (!(change.values || change.spelt || change.variants)) return payload;
  /** @type {[any[][], unknown[]]} */
  const [entries, covered] = payload;
  const birth = splitDot(id);
  const isFirst = !covered.length && entries.every(([, actor]) => actor !== birth[0]);
  return [
    entries.map((entry) => [...entry.slice(0, 3), converted(change, entry[3])]),
    change.variants && isFirst ? [birth] : covered,
  ];
}

/** A set converts item by item. @param {FieldChange} change @param {any} value @returns {any} */
function converted(change, value) {
  if (Array.isArray(value) && Array.isArray(value[0])) {
    return value.map(([adds, item, removes]) => [
      adds,
      item === null ? null : converted(change, item),
      removes,
    ]);
  }
  const pair = change.values?.filter(([old]) => same(old, value)).at(-1);
  if (pair) return pair[1];
  if (!(change.spelt && ["string", "number"].includes(typeof value))) return value;
  const text = /[^ \t\r\n](.*[^ \t\r\n])?/s.exec(String(value))?.[0];
  const { fromText } = fieldTypeOf({ shape: /** @type {any} */ ({ type: change.spelt }) }) ?? {};
  return text ? (fromText?.(text) ?? value) : null;
}

/**
 * The step that gives back the old names, and the old values that `convert` has listed.
 * @param {Step} step @returns {Step}
 */
function inverse({ version, kinds }) {
  /** @type {(name: string, change: FieldChange) => FieldChange} */
  const ofField = (name, { values }) => ({ name, values: values?.map(([old, now]) => [now, old]) });
  /** @type {(name: string, change: KindChange) => KindChange} */
  const ofKind = (name, { fields }) => ({ name, fields: swapped(fields, ofField) });
  return { version, kinds: swapped(kinds, ofKind) };
}

/**
 * What has taken a name that the step had freed gets a name that the board does not know.
 * @template {{ name: string }} Change
 * @param {Record<string, Change | null>} changes @param {(old: string, change: Change) => Change} back
 * @returns {Record<string, Change>}
 */
function swapped(changes, back) {
  const all = Object.entries(changes);
  return Object.fromEntries([
    ...all.map(([old]) => [old, { name: old.slice(0, 32 - LATER.length) + LATER, fields: {} }]),
    ...all.flatMap(([old, now]) => (now ? [[now.name, back(old, now)]] : [])),
  ]);
}
