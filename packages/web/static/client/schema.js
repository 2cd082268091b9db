/**
 * A board's type, read from its JSON. Python has checked that it is sound. Names are looked up in
 * Maps, since a kind or a field may be called `constructor`.
 */

import { InvalidOperation } from "./errors.js";
import { customNameFault, SHAPES } from "./shapes.js";
import { isRecord } from "./values.js";

/** @import { Fault } from "./shapes.js" */
/** @import { FieldData, KindData, SchemaData } from "./types.js" */

const VERSION = 1;
const MERGES = [undefined, "latest", "variants", "characters"];

export const DELETED = "deleted";
export const CUSTOM_PREFIX = "x.";

/** @type {FieldData} */
const DELETED_FIELD = { shape: { type: "flag" }, default: false };
/** @type {FieldData} */
export const CUSTOM_FIELD = { shape: { type: "plain", max_len: 1000 }, default: null };

/** @type {(field: FieldData, value: unknown) => Fault} */
export const faultOf = ({ shape, default: usual }, value) =>
  value === null && usual === null ? undefined : SHAPES[shape.type](shape, value);

export class Kind {
  /** @param {string} name @param {KindData} data */
  constructor(name, { fields, votable = false, private: hidden = false, inside }) {
    this.name = name;
    this.fields = new Map(Object.entries(fields));
    this.votable = votable;
    this.private = hidden;
    this.inside = inside ?? null;
    /** The name of the field that puts it in a column. @type {string | null} */
    this.place = this.#named("place")[0] ?? null;
    this.references = this.#named("ref");
    /** The names of the fields that merge by characters. */
    this.texts = [...this.fields.keys()].filter((n) => fields[n].merge === "characters");
  }

  /** One of the kind's own fields, or `deleted`, or a custom field. @param {string} name */
  field(name) {
    if (name === DELETED) return DELETED_FIELD;
    return this.fields.get(name) ?? (customNameFault(name) ? undefined : CUSTOM_FIELD);
  }

  /** The kinds that a field may refer to. @param {string | null} name */
  targets(name) {
    const shape = this.fields.get(name ?? "")?.shape;
    return shape?.type === "ref" ? [shape.kinds].flat() : [];
  }

  /** @param {string} type */
  #named(type) {
    return [...this.fields].filter(([, { shape }]) => shape.type === type).map(([name]) => name);
  }
}

export class Schema {
  /** @param {SchemaData} data */
  constructor(data) {
    checkReadable(data);
    this.data = data;
    this.kinds = new Map(Object.entries(data.kinds).map(([n, kind]) => [n, new Kind(n, kind)]));
    this.phases = data.phases ?? [];
    this.limits = data.limits ?? [];
    const kinds = [...this.kinds.values()];
    this.votable = kinds.filter((kind) => kind.votable).map((kind) => kind.name);
    /** The first phase, if a kind is private. Leaving that phase is the reveal. */
    this.privatePhase = kinds.some((kind) => kind.private) ? this.phases[0] : null;
    /** The kinds that a limit counts, and their holders. Only a change to these raises a count. */
    this.countedKinds = new Set(
      this.limits.flatMap(({ kind: name, column }) => {
        const kind = this.kinds.get(name);
        return column && kind ? [name, ...kind.targets(kind.inside)] : [name];
      }),
    );
  }

  /** @param {string | null} phase */
  isBeforeReveal(phase) {
    return phase !== null && phase === this.privatePhase;
  }
}

/** A client that guessed at a later release's shapes would write wrong values. @param {any} data */
function checkReadable(data) {
  if (!isRecord(data) || !isRecord(data.kinds)) {
    throw new InvalidOperation("a schema must be an object with `kinds`, such as `board.schema`");
  }
  const { version = VERSION, kinds } = data;
  if (version !== VERSION) {
    throw new InvalidOperation(`the schema is of version ${version}, and this client reads 1`);
  }
  for (const [kind, held] of Object.entries(kinds)) {
    if (!isRecord(held?.fields)) throw new InvalidOperation(`kind ${kind} must have \`fields\``);
    for (const [name, field] of Object.entries(held.fields)) {
      if (!Object.hasOwn(SHAPES, field?.shape?.type) || !MERGES.includes(field.merge)) {
        throw new InvalidOperation(`${kind} ${name} has a shape or a merge that this client lacks`);
      }
    }
  }
}
