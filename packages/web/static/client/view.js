/** Lays a state out as a view, by the field table's policies. No order of arrival shows. */

import { CUSTOM, FIELDS } from "./rules.js";
import { actorOf, compare } from "./values.js";

/** @import { State } from "./state.js" */
/** @import { Action, Entity, Group, Id, Item, Kind, Sticker, View } from "./types.js" */

/** @type {(left: Item, right: Item) => number} */
const byPlace = (left, right) => compare(left.place[1], right.place[1]);

/** @type {(left: Action, right: Action) => number} */
const byCreation = ({ created: left }, { created: right }) =>
  left[0] - right[0] || compare(left[1], right[1]);

/** @type {<T extends Entity>(entities: T[]) => Map<Id, T>} */
const byId = (entities) => new Map(entities.map((entity) => [entity.id, entity]));

/** @type {(state: State, id: Id) => boolean} */
export const isDeleted = (state, id) => state.live(id, "deleted")[0]?.[3] === true;

/** Remembers the last view's entities, and reads again only those that have changed. */
export class Viewer {
  /** @type {Map<Id, { inputs: unknown[], entity: any }>} */
  #last = new Map();

  /**
   * @param {State} state
   * @param {string[]} listed the columns that come first, even if they are empty
   * @returns {View}
   */
  view(state, listed = []) {
    // Sorts are stable, so whatever ties below stays in the order of its ids.
    const ids = [...state.entities.keys()].sort();
    const ofKind = (/** @type {Kind} */ kind) =>
      ids.filter((id) => state.entities.get(id)?.[0] === kind);
    const placeOf = (/** @type {Id} */ id) => state.live(id, "place")[0]?.[3];
    const stands = (/** @type {{ id: Id }} */ { id }) => !isDeleted(state, id);
    /** @type {Map<Id, number>} */
    const tally = new Map();
    for (const target of state.votes.values()) tally.set(target, (tally.get(target) ?? 0) + 1);

    const groupIds = ofKind("group").filter(placeOf);
    /** @type {Map<Id, Sticker[]>} */
    const members = new Map(groupIds.filter((id) => stands({ id })).map((id) => [id, []]));

    /** @type {Sticker[]} */
    const stickers = ofKind("sticker")
      .filter(placeOf)
      .map((id) => {
        const named = state.live(id, "group")[0]?.[3];
        const group = members.has(named) ? named : null;
        const [column] = placeOf(group ?? id);
        const sticker = this.#read(state, id, { column, group, votes: tally.get(id) ?? 0 });
        if (stands(sticker)) members.get(group)?.push(sticker);
        return sticker;
      });
    /** @type {Group[]} */
    const groups = groupIds.map((id) => {
      const stickers = members.get(id)?.sort(byPlace) ?? [];
      const votes = stickers.reduce((sum, sticker) => sum + sticker.votes, tally.get(id) ?? 0);
      return this.#read(state, id, { column: placeOf(id)[0], votes, stickers });
    });
    /** @type {Action[]} */
    const actions = ofKind("action").map((id) =>
      this.#read(state, id, { created: [state.entities.get(id)?.[1], actorOf(id)] }),
    );

    const loose = [...stickers.filter((sticker) => !sticker.group), ...groups].filter(stands);
    const trash = [...stickers, ...groups, ...actions].filter((entity) => !stands(entity));
    const columns = shelve(loose, listed);
    return {
      columns,
      stickers: byId(stickers.filter(stands)),
      groups: byId(groups.filter(stands)),
      actions: byId(actions.filter(stands).sort(byCreation)),
      trash: byId(trash.sort((left, right) => compare(left.id, right.id))),
      votes: new Map([...state.votes].sort((left, right) => compare(left[0], right[0]))),
      ranked: () => [...columns.values()].flat().sort((left, right) => right.votes - left.votes),
    };
  }

  /** @param {State} state @param {Id} id @param {object} derived what other entities decide */
  #read(state, id, derived) {
    const kind = state.entities.get(id)?.[0] ?? "sticker";
    const inputs = [kind, state.registers.get(id), ...Object.values(derived).flat()];
    const last = this.#last.get(id);
    const unchanged = inputs.every((input, at) => input === last?.inputs[at]);
    if (unchanged && last?.inputs.length === inputs.length) return last.entity;
    const entity = Object.freeze({ kind, id, ...resolve(state, id, kind), ...derived });
    this.#last.set(id, { inputs, entity });
    return entity;
  }
}

/** @param {State} state @param {Id} id @param {Kind} kind */
function resolve(state, id, kind) {
  const fields = new Map();
  /** @type {Record<string, unknown>} */
  const resolved = { fields };
  for (const field of FIELDS.values()) {
    if (!field.kinds.includes(kind) || field.name === "deleted") continue;
    const values = state.live(id, field.name).map((entry) => entry[3]);
    if (!values.length) values.push(field.default);
    resolved[field.name] = values[0];
    if (field.policy === "all variants") resolved.variants = [...new Set(values)];
  }
  for (const name of [...(state.registers.get(id)?.keys() ?? [])].sort()) {
    const value = state.live(id, name)[0]?.[3] ?? null;
    if (name.startsWith(CUSTOM.name) && value !== null) fields.set(name, value);
  }
  return resolved;
}

/** @param {Item[]} items @param {string[]} listed */
function shelve(items, listed) {
  const used = [...new Set(items.map((item) => item.column))].sort();
  /** @type {Map<string, Item[]>} */
  const columns = new Map([...listed, ...used].map((id) => [id, []]));
  items.sort((left, right) => byPlace(left, right) || compare(left.id, right.id));
  for (const item of items) columns.get(item.column)?.push(item);
  return columns;
}
