/**
 * What is on one page of a canvas, and where.
 *
 * A shape is an entity with a point. A frame is a shape in which other shapes can stand, and their
 * points count from its corner. A page is any other entity in which shapes can stand.
 */

import { kindsOf } from "../kinds.js";
import { around, centreOf, covers } from "./geometry.js";

/** @import { Board, Entity, Id, View } from "../../dotboard.js" */
/** @import { Kind } from "../kinds.js" */
/** @import { Box, Point } from "./geometry.js" */
/**
 * @typedef {object} Item A shape or an arrow. It is replaced when it, its frame or one of its
 *   ends changes.
 * @property {Id} id
 * @property {Entity} entity
 * @property {Kind} kind
 * @property {Item | null} frame The frame that it stands in.
 * @property {boolean} isFrame
 * @property {readonly [source: Item, target: Item] | null} ends Null for a shape.
 * @property {string} order Items are drawn in the order of these.
 * @property {boolean} isSigned Whether it has been found to have a named author.
 * @property {Box} box Where the board has it, on the page.
 * @property {Box} shown Where it is drawn, which differs while somebody drags it.
 */
/**
 * @typedef {object} Drag Shapes that somebody has not dropped yet.
 * @property {readonly Id[]} ids
 * @property {Box} box Where the first is now. The others move as far as it has.
 */

/** The page of the shapes that stand in no entity. */
export const NO_PAGE = "";
export const MIN_SIZE = 40;
const USUAL_SIZE = [180, 120];

/** @type {(kind: Kind) => boolean} */
export const hasSize = ({ fields, point }) =>
  point !== "size" && fields.get("size")?.shape.type === "point";

/** @param {Kind} kind @param {unknown} [size] by default that of a new shape */
export function sizeOf(kind, size = kind.fields.get("size")?.default) {
  const [w, h] = hasSize(kind) && Array.isArray(size) ? size : USUAL_SIZE;
  return { w: Math.max(w, MIN_SIZE), h: Math.max(h, MIN_SIZE) };
}

/** Whether a kind's shapes can be on no page. @type {(kind: Kind) => boolean} */
export const needsNoPage = ({ place, inColumns, fields }) =>
  !place || inColumns || fields.get(place)?.default === null;

/** A holder gathers its members by a reference, which says nothing of where they are. @param {Entity} entity */
export const parentOf = ({ parent, holder }) => (holder || !parent ? NO_PAGE : parent);

/** An arrow's two shapes, whichever way it points. Empty for a shape. @param {Item | undefined} item */
const pairOf = (item) =>
  (item?.ends ?? [])
    .map(({ id }) => id)
    .sort()
    .join();

/** @type {(left: Entity, right: Entity) => number} */
const byAge = (left, right) => left.created[0] - right.created[0] || (left.id < right.id ? -1 : 1);

/** The part that each kind plays on the canvas. @param {Board} board */
export function canvasKindsOf(board) {
  const all = [...kindsOf(board).values()];
  const shapes = all.filter(({ point }) => point);
  const parents = all.filter(({ name }) => shapes.some((one) => one.parents.includes(name)));
  return {
    shapes,
    frames: parents.filter(({ point }) => point),
    pages: parents.filter(({ point }) => !point),
    arrows: all.filter(({ ends }) => ends.length),
  };
}

/** @type {WeakMap<View, Entity[]>} */
const lists = new WeakMap();

/** @param {View} view */
function listOf(view) {
  const list = lists.get(view) ?? [...view.entities.values()];
  lists.set(view, list);
  return list;
}

/** The entities that differ between two views, as each has them. @param {View} last @param {View} now */
function differences(last, now) {
  const [before, after] = [listOf(last), listOf(now)];
  const found = [];
  // Both lists are in one order, and what has not changed is the same object.
  for (let [left, right] = [0, 0]; left < before.length || right < after.length; ) {
    if (before[left] === after[right]) {
      left++;
      right++;
    } else if (before[left] && now.entities.get(before[left].id) !== before[left]) {
      found.push(before[left++]);
    } else found.push(after[right++]);
  }
  return found;
}

/** It follows the board by `update`, which works out again only what depends on the changes. */
export class Scene {
  /** @type {Map<Id, Item>} */
  items = new Map();
  /** @type {Map<Id, Item>} */
  frames = new Map();
  /** @type {string[]} */
  pages = [];
  page = NO_PAGE;
  /** It rises at each change of the board or of the page. */
  version = 0;
  /** The items that have come, gone, changed or moved. Whoever draws them empties it. @type {Set<Id>} */
  dirty = new Set();
  /** The same for the entities whose comments or other referrers have changed. @type {Set<Id>} */
  referred = new Set();
  #kinds;
  /** The pages, and the shapes that are on none. @type {Map<Id, Entity>} */
  #roots = new Map();
  /** The items that are not shown at their box. @type {Set<Item>} */
  #displaced = new Set();
  /** A number for each shape whose point is empty. @type {Map<Id, number>} */
  #slots = new Map();
  /** The arrows between each pair of shapes, sorted. @type {Map<string, Id[]>} */
  #parallel = new Map();
  /** @type {Item[] | undefined} */
  #inReadingOrder;

  /** @param {Board} board */
  constructor(board) {
    /** @type {View} */
    this.view = board.view();
    this.schema = board.schema;
    this.kinds = canvasKindsOf(board);
    this.#kinds = kindsOf(board);
    for (const entity of this.view.entities.values()) this.#noteRoot(entity);
  }

  /** @param {View} view @param {string | null} wanted a page, if it still exists */
  update(view, wanted) {
    if (this.version && view === this.view && wanted === this.page) return;
    const changed = view === this.view ? [] : differences(this.view, view);
    [this.view, this.#inReadingOrder] = [view, undefined];
    for (const entity of changed) this.#noteRoot(entity);

    const roots = [...this.#roots.values()];
    const pages = roots.filter((one) => !this.#kindOf(one).point).sort(byAge);
    const hasLoose = pages.length < roots.length || this.kinds.shapes.some(needsNoPage);
    this.pages = [...(hasLoose || !pages.length ? [NO_PAGE] : []), ...pages.map(({ id }) => id)];
    const page = wanted !== null && this.pages.includes(wanted) ? wanted : this.pages[0];

    if (!this.version++ || page !== this.page) {
      this.page = page;
      for (const id of this.items.keys()) this.dirty.add(id);
      for (const known of [this.items, this.frames, this.#slots, this.#parallel]) known.clear();
      for (const { id } of page ? view.children(page) : roots.sort(byAge)) this.#refresh(id);
      return;
    }
    for (const id of new Set(changed.map(({ id }) => id))) this.#refresh(id);
    for (const { values } of changed.filter((one) => this.#kindOf(one).anchor)) {
      for (const value of Object.values(values))
        if (typeof value === "string") this.referred.add(value);
    }
  }

  /** @param {Entity} entity */
  #kindOf({ kind }) {
    return /** @type {Kind} */ (this.#kinds.get(kind));
  }

  /** @param {Entity} entity as it is or was */
  #noteRoot(entity) {
    const [kind, now] = [this.#kindOf(entity), this.view.entities.get(entity.id)];
    const isRoot = now && (kind.point ? !parentOf(now) : this.kinds.pages.includes(kind));
    if (isRoot) this.#roots.set(now.id, now);
    else this.#roots.delete(entity.id);
  }

  /** Work out an item again, and then those that depend on it. @param {Id} id */
  #refresh(id) {
    const entity = this.view.entities.get(id);
    const item =
      entity && (this.#kindOf(entity).point ? this.#shapeOf(entity) : this.#arrowOf(entity));
    this.#notePair(id, pairOf(this.items.get(id)), pairOf(item));
    if (item) this.items.set(id, item);
    else if (!this.items.delete(id)) return;
    if (item?.isFrame) this.frames.set(id, item);
    else this.frames.delete(id);
    this.dirty.add(id);
    for (const dependent of this.#dependentsOf(id)) this.#refresh(dependent.id);
  }

  /** An arrow that comes or goes moves the others between the same shapes. @param {Id} id @param {string} last @param {string} now */
  #notePair(id, last, now) {
    for (const pair of last === now ? [] : [last, now].filter(Boolean)) {
      const others = (this.#parallel.get(pair) ?? []).filter((one) => one !== id);
      for (const other of others) this.dirty.add(other);
      if (pair === now) this.#parallel.set(pair, [...others, id].sort());
      else if (others.length) this.#parallel.set(pair, others);
      else this.#parallel.delete(pair);
    }
  }

  /** Where an arrow lies among those between its two shapes, from -1 on its left to 1 on its right. @param {Item} item */
  sideOf(item) {
    const ids = this.#parallel.get(pairOf(item)) ?? [];
    if (!item.ends || ids.length < 2) return 0;
    const side = (2 * ids.indexOf(item.id)) / (ids.length - 1) - 1;
    return item.ends[0].id < item.ends[1].id ? side : -side;
  }

  /** What stands in an entity, and its arrows. @param {Id} id */
  #dependentsOf(id) {
    const arrows = this.view.referring(id).filter((one) => this.#kindOf(one).ends.length);
    return [...this.view.children(id), ...arrows];
  }

  /** @param {Entity} entity @returns {Item | undefined} */
  #shapeOf(entity) {
    const [{ id, values, place, created }, kind] = [entity, this.#kindOf(entity)];
    const frame = this.frames.get(parentOf(entity)) ?? null;
    if (!frame && parentOf(entity) !== this.page) return;
    const [x, y] = /** @type {Point | null} */ (values[kind.point]) ?? this.#slotOf(id);
    const { w, h } = sizeOf(kind, values.size);
    const box = { x: x + (frame?.box.x ?? 0), y: y + (frame?.box.y ?? 0), w, h };
    const order = `${frame?.order ?? ""}${place?.[1] ?? String(created[0]).padStart(16, "0")} ${id} `;
    const isFrame = this.kinds.frames.includes(kind);
    return {
      id,
      entity,
      kind,
      frame,
      isFrame,
      ends: null,
      order,
      box,
      shown: box,
      isSigned: false,
    };
  }

  /** @param {Entity} entity @returns {Item | undefined} */
  #arrowOf(entity) {
    const [{ id, values }, kind] = [entity, this.#kindOf(entity)];
    const [source, target] = kind.ends.map((name) => this.items.get(String(values[name])));
    if (!source || !target) return;
    const [box, ends] = [around([source.box, target.box]), /** @type {const} */ ([source, target])];
    return {
      id,
      entity,
      kind,
      frame: null,
      isFrame: false,
      ends,
      order: `~${id}`,
      box,
      shown: box,
      isSigned: false,
    };
  }

  /** Shapes whose point is empty stand in rows. @param {Id} id @returns {Point} */
  #slotOf(id) {
    const index = this.#slots.get(id) ?? this.#slots.size;
    this.#slots.set(id, index);
    return [(index % 5) * 200, Math.floor(index / 5) * 140];
  }

  /** Work out where the dragged items are shown. @param {readonly Drag[]} drags the last one wins */
  applyDrags(drags) {
    for (const item of this.#displaced) {
      item.shown = item.box;
      this.dirty.add(item.id);
    }
    this.#displaced.clear();
    for (const { ids, box } of drags) {
      const [first, ...others] = ids.map((id) => this.items.get(id));
      if (!first || first.ends) continue;
      this.#displace(first, box);
      for (const item of others) {
        if (item && !item.ends) this.#displace(item, following(item.box, first.box, box));
      }
    }
  }

  /** @param {Item} item @param {Box} box */
  #displace(item, box) {
    item.shown = box;
    this.#displaced.add(item);
    this.dirty.add(item.id);
    for (const { id } of item.ends ? [] : this.#dependentsOf(item.id)) {
      const one = this.items.get(id);
      if (one?.ends) this.#displace(one, around([one.ends[0].shown, one.ends[1].shown]));
      else if (one?.frame === item) this.#displace(one, following(one.box, item.box, box));
    }
  }

  /**
   * The frame on top that would take a shape with this box.
   * @param {Kind} kind @param {Box} box @param {ReadonlySet<Id>} [moving] shapes that take nothing
   */
  frameFor(kind, box, moving = new Set()) {
    const centre = centreOf(box);
    /** @type {Item | null} */
    let top = null;
    for (const frame of this.frames.values()) {
      const fits = covers(frame.box, centre) && frame.box.w * frame.box.h > box.w * box.h;
      if (!fits || !kind.parents.includes(frame.kind.name) || isWithin(frame, moving)) continue;
      if (!top || frame.order > top.order) top = frame;
    }
    return top;
  }

  /** From the top down and from left to right. A frame's content follows it, and so do a shape's arrows. */
  get inReadingOrder() {
    if (this.#inReadingOrder) return this.#inReadingOrder;
    const rowOf = (/** @type {Item} */ { box }) => Math.round(box.y / (2 * MIN_SIZE));
    const sorted = [...this.items.values()].sort(
      (left, right) => rowOf(left) - rowOf(right) || left.box.x - right.box.x,
    );
    /** @type {Map<Item | null, Item[]>} */
    const followers = new Map();
    for (const item of sorted) {
      const leader = item.ends?.[0] ?? item.frame;
      if (!followers.get(leader)?.push(item)) followers.set(leader, [item]);
    }
    /** @type {(leader: Item | null) => Item[]} */
    const after = (leader) => (followers.get(leader) ?? []).flatMap((one) => [one, ...after(one)]);
    this.#inReadingOrder = after(null);
    return this.#inReadingOrder;
  }
}

/** For drags that go the same way. @type {(drags: readonly Drag[]) => Drag | null} */
export const asOneDrag = (drags) =>
  drags.length ? { ids: drags.flatMap(({ ids }) => ids), box: drags[0].box } : null;

/** Whether it is one of these shapes, or stands in one. @type {(item: Item | null, ids: ReadonlySet<Id>) => boolean} */
export const isWithin = (item, ids) =>
  item !== null && (ids.has(item.id) || isWithin(item.frame, ids));

/** A box, moved as far as another has been. @type {(box: Box, from: Box, to: Box) => Box} */
const following = ({ x, y, w, h }, from, to) => ({
  x: x + to.x - from.x,
  y: y + to.y - from.y,
  w,
  h,
});
