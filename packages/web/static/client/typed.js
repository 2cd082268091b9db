/** What the code that `dotboard types` writes stands on. That code only declares types. */

import { ageKey } from "./crdt/layout.js";
import { coreOps } from "./crdt/ops.js";
import { remembered } from "./crdt/view.js";
import { unknownTarget, wrongKind } from "./errors.js";
import { compare } from "./values.js";

/** @import { Entity, Id, Params, View } from "./types.js" */

/**
 * @typedef {{ readonly id: Id, readonly entity: Entity }} TypedEntity It also has a property for
 *   each field. `entity` has the rest, such as `votes`, `parent` and `variants`.
 */

/**
 * Every object inherits `toString` and the like, so a field of such a name could not be left out.
 * @template Values
 * @typedef {keyof Values & keyof Object extends never ? Values : {
 *   [Name in keyof Values]: Values[Name]
 *     | (undefined extends Values[Name] ? Object[Name & keyof Object] : never)
 * }} Given
 */

/**
 * The fields that take an operation, each with the type of its argument.
 * @template Takes @template {string} Verb
 * @typedef {Verb extends keyof Takes ? Takes[Verb] : {}} Taking
 */

/**
 * @template Items
 * @typedef {<Name extends keyof Items>(id: Id, field: Name, item: Items[Name]) => Params} ItemOp
 */

/**
 * One kind of a board's type. What it reads is the same object until the entity changes.
 * @template Typed an entity of the kind
 * @template Takes for each operation, the fields that take it
 * @typedef {object} TypedKind
 * @property {string} kind
 * @property {(values: Given<Taking<Takes, "create">>) => Params} create
 * @property {(id: Id, values: Given<Taking<Takes, "write">>) => Params} write
 * @property {ItemOp<Taking<Takes, "add">>} add
 * @property {ItemOp<Taking<Takes, "remove">>} remove
 * @property {(id: Id, field: keyof Taking<Takes, "increment">, by?: number) => Params} increment
 * @property {(
 *   id: Id, field: keyof Taking<Takes, "splice">, start: number, remove?: number, insert?: string,
 * ) => Params} splice
 * @property {(entity: Entity) => Typed} of The typed form of any entity of this kind.
 * @property {(view: View<unknown>, id: Id) => Typed} get Throws `InvalidOperation` unless the view
 *   has a live entity of this kind and id.
 * @property {(view: View<unknown>, id: Id | null | undefined) => Typed | undefined} find
 * @property {(view: View<unknown>) => readonly Typed[]} all The live ones, oldest first.
 * @property {(entities: Iterable<Entity>) => Typed[]} among Those that are of this kind.
 */

/** @type {(entity: Entity) => TypedEntity} */
const typedForm = remembered((entity) => {
  const fields = Object.entries(entity.values).map(([name, value]) => [
    name === "id" || name === "entity" ? `${name}_` : name,
    value,
  ]);
  return Object.freeze({ id: entity.id, ...Object.fromEntries(fields), entity });
});

/** TypeScript lets an optional field be undefined, which means that it is left out. */
const defined = (/** @type {any} */ values) =>
  Object.fromEntries(Object.entries(values).filter(([, value]) => value !== undefined));

/**
 * @template Typed @template Takes
 * @param {string} kind @returns {TypedKind<Typed, Takes>}
 */
export function typedKind(kind) {
  /** @type {(entity: Entity) => any} */
  const of = (entity) => {
    if (entity.kind === kind) return typedForm(entity);
    throw wrongKind(`'${entity.id}' is of kind ${entity.kind}, not ${kind}`);
  };
  /** @type {(entities: Iterable<Entity>) => any[]} */
  const among = (entities) => [...entities].filter((entity) => entity.kind === kind).map(of);
  const oldestFirst = remembered((/** @type {View["entities"]} */ entities) => {
    const keyed = among(entities.values()).map((typed) => [ageKey(typed.entity), typed]);
    return Object.freeze(keyed.sort((a, b) => compare(a[0], b[0])).map(([, typed]) => typed));
  });
  const { Create, Write, Add, Remove, Increment, Splice } = /** @type {any} */ (coreOps);
  return {
    kind,
    create: (values) => Create(kind, defined(values)),
    write: (id, values) => Write(id, defined(values)),
    add: Add,
    remove: Remove,
    increment: Increment,
    splice: Splice,
    of,
    get(view, id) {
      const entity = view.entities.get(id);
      if (!entity) throw unknownTarget(`live ${kind}`, id);
      return of(entity);
    },
    find(view, id) {
      const entity = id ? view.entities.get(id) : undefined;
      return entity?.kind === kind ? of(entity) : undefined;
    },
    all: (view) => oldestFirst(view.entities),
    among,
  };
}
