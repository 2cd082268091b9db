/**
 * A board's type, read from its JSON, and what it lets an operation create and write. Python has
 * checked that it is sound. Names are looked up in Maps, since a kind may be called `constructor`.
 */

import { InvalidOperation, oversized, unknownTarget, wrongKind } from "../errors.js";
import { isRecord, quoted } from "../values.js";
import { customNameFault } from "./checks.js";
import { fieldTypeOf } from "./fields/index.js";

/** @import { Delta, Entity, FieldData, Id, KindData, LayerMaps } from "../types.js" */
/** @import { Params, Role, RuleData, SchemaData, Verb } from "../types.js" */
/** @import { Fault } from "./checks.js" */
/** @import { FieldType } from "./fields/index.js" */
/** @import { Performer } from "./ops.js" */
/** @import { SortedMap } from "./sorted-map.js" */

/** @typedef {{ schema: Schema, kindName: (id: Id) => string | undefined }} Lookup */

/**
 * @typedef {object} Layer Names that some types of board have on top of the engine's own.
 * @property {ReadonlyMap<string, Performer>} performers Its operations, by their name in `ops`.
 * @property {(kind: Kind, values: Record<string, any>, toRepeat: boolean) => Params | undefined}
 *   creation A creation as one of those operations, whose params are the fields that it sets. With
 *   `toRepeat`, it must be possible to write the other fields afterwards.
 * @property {(kind: Kind, id: Id, field: string, value: any) => Params | undefined} writing
 * @property {(entity: Entity) => any} item An entity's form in a column, and in the layer's tables.
 * @property {(entity: Entity, isDeleted: boolean) => string | undefined} tableOf The name of the
 *   layer's table that lists an entity.
 * @property {(table: (name: string) => SortedMap<any>) => LayerMaps} maps What those tables add to
 *   a view.
 */

const VERSION = 1;

export const DELETED = "deleted";
export const CUSTOM_PREFIX = "x.";

export const LEADERS = ["owner", "facilitator"];
/** The roles that every board has. */
export const ROLES = [...LEADERS, "participant", "viewer"];

/** @type {(role: Role) => boolean} */
const takesPart = (role) => role === "participant" || LEADERS.includes(role);

/**
 * Where the rules bind leaders, a rule for participants is for leaders too.
 * @type {(rule: RuleData, role: Role) => boolean}
 */
export const isFor = ({ verb, roles }, role) =>
  roles ? roles.includes(role) : verb === "read" || takesPart(role);

/** @param {RuleData} rule @param {string | null} field */
export function covers({ fields }, field) {
  if (!field || !fields || fields.includes(field)) return true;
  return field.startsWith(CUSTOM_PREFIX) && fields.includes(`${CUSTOM_PREFIX}*`);
}

export class Field {
  /** @param {string} name @param {FieldData} data */
  constructor(name, data, isArgument = false) {
    this.name = name;
    this.type = /** @type {FieldType} */ (fieldTypeOf(data));
    /** Its name in a delta. */
    this.key = this.type.prefix + name;
    /** The type's parameters. @type {any} */
    this.shape = data.shape;
    this.merge = data.merge ?? "latest";
    /** Set for a counter or a set. */
    this.additive = this.type.additive;
    /** What that type's operations are given. It is never null. @type {Field | undefined} */
    this.argument =
      this.additive && new Field(name, { shape: this.additive.argument(data.shape) }, true);
    this.default = isArgument
      ? undefined
      : data.default === undefined
        ? this.type.impliedDefault
        : data.default;
    this.storedDefault = this.default === undefined ? undefined : this.toStored(this.default);
    this.fixed = data.fixed ?? false;
    /** The kinds that it may refer to, or null if it is no reference. */
    this.targets = this.type.targets?.(data.shape) ?? null;
  }

  /** @param {unknown} value */
  toStored(value) {
    const isCleared = value === null && this.default === null;
    return isCleared || !this.type.toStored ? value : this.type.toStored(this.shape, value, this);
  }

  /** What a program sees for a valid stored value. @param {any} stored */
  toShown(stored) {
    return stored === null || !this.type.toShown
      ? stored
      : this.type.toShown(this.shape, stored, this);
  }

  /** `toShown`, for a value that may be invalid and is then given as it is. @param {any} stored */
  toShownIfValid(stored) {
    return this.type.toShown && !this.check(stored) ? this.toShown(stored) : stored;
  }

  /** The ids that a value refers to. @param {any} value @returns {Id[]} */
  idsIn(value) {
    return this.targets && value ? (this.type.ids?.(value) ?? [value]) : [];
  }

  /** @param {any} value which may be invalid @param {Id} old @param {Id} id */
  retargeted(value, old, id) {
    if (!this.targets) return value;
    return this.type.retargeted?.(value, old, id) ?? (value === old ? id : value);
  }

  /** @param {unknown} value in its stored form @returns {Fault} */
  check(value) {
    return value === null && this.default === null
      ? undefined
      : this.type.check(this.shape, value, this);
  }
}

/** Every kind has this field. */
export const DELETED_FIELD = new Field(DELETED, { shape: { type: "flag" }, default: false });
/** @type {FieldData} */
const CUSTOM = { shape: { type: "plain", max_len: 1000 }, default: null };

export class Kind {
  /** @param {string} name @param {KindData} data */
  constructor(name, { fields, votable = false, private: hidden = false, inside }) {
    const all = Object.entries(fields).map(([field, data]) => new Field(field, data));
    this.name = name;
    this.fields = new Map(all.map((field) => [field.name, field]));
    this.votable = votable;
    this.private = hidden;
    /** The reference to the entity that it is inside of. */
    this.inside = this.fields.get(inside ?? "");
    /** The name of the field that gives it its place. */
    this.place = all.find(({ type }) => type.isPlace)?.name;
    this.references = all.filter(({ targets }) => targets);
    /** The kinds that its place can be in. Null if there are none. */
    this.parentKinds = this.fields.get(this.place ?? "")?.targets ?? null;
    this.inColumns = all.some(
      ({ shape }) => shape.type === "place" && (shape.columns || !shape.kinds?.length),
    );
    /** The fields whose targets take it along into the trash. */
    this.cascading = all.filter(({ type, shape }) => type.cascades?.(shape));
  }

  /** One of the kind's own fields, or `deleted`, or a custom field. @param {string} name */
  field(name) {
    if (name === DELETED) return DELETED_FIELD;
    return this.fields.get(name) ?? (customNameFault(name) ? undefined : new Field(name, CUSTOM));
  }
}

export class Schema {
  /** @param {SchemaData} data @param {(schema: Schema) => Layer} layerFor */
  constructor(data, layerFor) {
    checkReadable(data);
    this.data = data;
    this.kinds = new Map(Object.entries(data.kinds).map(([n, kind]) => [n, new Kind(n, kind)]));
    this.phases = data.phases ?? [];
    this.limits = data.limits ?? [];
    this.roles = [...ROLES, ...(data.roles ?? [])];
    const kinds = [...this.kinds.values()];
    this.votable = kinds.filter((kind) => kind.votable).map((kind) => kind.name);
    /** The first phase, if a kind is private. Leaving that phase is the reveal. */
    this.privatePhase = kinds.some((kind) => kind.private) ? this.phases[0] : null;
    /** Entities may stay hidden even after an upgrade has dropped the last private kind. */
    this.canHide = this.phases.length > 0;
    /** Whether it has a rule to read. */
    this.isRestricted = this.rules("read", "").length > 0;
    /** The kinds that others can be inside of. */
    this.holderKinds = new Set(kinds.flatMap(({ inside }) => inside?.targets ?? []));
    const cards = kinds.filter(({ name, inColumns }) => inColumns && !this.holderKinds.has(name));
    /**
     * Its limits, and one without a number for each kind that a column's own limit counts.
     * @type {(Partial<import("../types.js").LimitData> & { kind: string })[]}
     */
    this.counted = [...this.limits, ...cards.map(({ name }) => ({ kind: name }))];
    this.countedKinds = new Set(this.counted.map(({ kind }) => kind));
    /** The kinds that others can have their place in. */
    this.parentKinds = new Set(kinds.flatMap(({ parentKinds }) => parentKinds ?? []));
    /** Whether any creation must name an entity, in a field that can be written again. */
    this.hasMovableNeeds = kinds.some(({ references }) =>
      references.some((field) => field.default === undefined && !field.fixed),
    );
    /** @type {Layer} */
    this.layer = layerFor(this);
  }

  /** @param {string | null} phase */
  isBeforeReveal(phase) {
    return phase !== null && phase === this.privatePhase;
  }

  /** The rules for a verb and a kind, or for any kind if that is "". @param {Verb} verb @param {string} kind */
  rules(verb, kind) {
    const all = this.data.allow ?? [];
    return all.filter((rule) => rule.verb === verb && (!kind || rule.kinds.includes(kind)));
  }

  /**
   * Whether this role needs no rule to do that.
   * @param {Role} role @param {Verb} verb @param {string} kind @param {string | null} [field]
   */
  isExempt(role, verb, kind, field = null) {
    const rules = this.rules(verb, kind);
    if (verb === "read" && !rules.length) return true;
    if (!this.data.allow) return takesPart(role);
    // Leaders vote only as a rule allows, since a vote out of phase would name them.
    const isStrict = verb === "vote" || rules.some((rule) => rule.strict && covers(rule, field));
    return LEADERS.includes(role) && !isStrict;
  }

  /** Whether this is a viewer, or a role of one's own to which no rule gives a change. @param {Role} role */
  isReadOnly(role) {
    const changes = (/** @type {RuleData} */ rule) => rule.verb !== "read" && isFor(rule, role);
    return !takesPart(role) && !this.data.allow?.some(changes);
  }

  /** @param {string} name */
  needKind(name) {
    const kind = this.kinds.get(name);
    if (kind) return kind;
    const known = [...this.kinds.keys()].join(", ");
    throw new InvalidOperation(`this board has no kind ${quoted(name)}: take one of ${known}`);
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
      const type = fieldTypeOf(field ?? {});
      if (
        !type ||
        (type.additive && !fieldTypeOf({ shape: type.additive.argument(field.shape) }))
      ) {
        throw new InvalidOperation(`${kind} ${name} has a shape or a merge that this client lacks`);
      }
    }
  }
}

/**
 * The kind of `id`. An entity in the trash will do.
 * @param {Lookup} board @param {Id} id
 * @param {readonly string[]} [kinds] those that it may be; by default, any of the schema's
 * @param {string} [where] how a message begins
 */
export function needEntity(board, id, kinds, where = "") {
  const { schema } = board;
  const wanted = kinds ?? [...schema.kinds.keys()];
  const either = () => wanted.join(" or ") || "such kind";
  const name = board.kindName(id);
  if (!name) throw unknownTarget(kinds ? either() : "entity", id, where);
  if (!wanted.includes(name))
    throw wrongKind(`${where}'${id}' is of kind ${name}, not ${either()}`);
  const kind = schema.kinds.get(name);
  if (kind) return kind;
  throw new InvalidOperation(`'${id}' is of kind ${name}, which this board's type does not have`);
}

/** @param {Lookup} board @param {string} kindName @param {Record<string, unknown>} values */
export function checkCreation(board, kindName, values) {
  const kind = board.schema.needKind(kindName);
  for (const [name, value] of Object.entries(values)) checkValue(board, kind, name, value, true);
  for (const [name, field] of kind.fields) {
    if (field.default === undefined && !Object.hasOwn(values, name)) {
      throw new InvalidOperation(`${kindName} ${name} must be given, since it has no default`);
    }
  }
  return kind;
}

/**
 * Gives the field.
 * @param {Lookup} board @param {Kind} kind @param {string} name @param {any} value
 */
export function checkValue(board, kind, name, value, isNew = false) {
  const [field, where] = [fieldOf(board, kind, name, isNew), `${kind.name} ${name}`];
  if (field.fixed && !isNew) {
    throw new InvalidOperation(`${where} is fixed, and cannot be written again`);
  }
  refuseFor(field.check(value), where);
  for (const id of field.idsIn(value)) needEntity(board, id, field.targets ?? [], `${where}: `);
  return field;
}

/** @param {Fault} fault @param {string} where the kind and the field */
export function refuseFor(fault, where) {
  if (fault?.tooLarge) throw oversized(`${where} ${fault.text}`);
  if (fault) throw new InvalidOperation(`${where} ${fault.text}`);
}

/** @param {Lookup} board @param {Kind} kind @param {string} name */
export function fieldOf(board, kind, name, isNew = false) {
  const field = kind.field(name);
  if (field) return field;
  const known = [...kind.fields.keys()].join(", ");
  const message = `kind ${kind.name} has no field ${quoted(name)}: it has ${known}`;
  const elsewhere = [...board.schema.kinds.values()].some((other) => other.field(name));
  throw elsewhere && !isNew ? wrongKind(message) : new InvalidOperation(message);
}

/**
 * The board with the entity that an operation makes.
 * @type {(board: Lookup, made: Delta[0]) => Lookup}
 */
export const including = (board, made) => ({
  schema: board.schema,
  kindName: (id) => (Object.hasOwn(made, id) ? made[id][0] : board.kindName(id)),
});

/**
 * An entity's field, which must be of this type.
 * @param {Lookup} board @param {Id} id @param {string} name @param {FieldType} type
 */
export function needField(board, id, name, type) {
  const kind = needEntity(board, id);
  const field = fieldOf(board, kind, name);
  if (field.type === type) return field;
  const ways = field.additive?.operations.join(" or ");
  const way = ways ? `change it with ${ways}` : "write it whole";
  throw new InvalidOperation(`${kind.name} ${name} ${type.notMutable}: ${way}`);
}
