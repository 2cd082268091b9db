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
 * @typedef {object} Item A shape or an arrow. It is the same object in the next scene, unless it or
 *   something that it depends on has changed.
 * @property {Id} id
 * @property {Entity} entity
 * @property {Kind} kind
 * @property {Item | null} frame The frame that it stands in.
 * @property {boolean} isFrame
 * @property {readonly [source: Item, target: Item] | null} ends Null for a shape.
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

export class Scene {
  /** In the order of drawing: each frame before what it holds, and the arrows last. @type {Map<Id, Item>} */
  items = new Map();
  /** @type {Item[]} */
  frames = [];
  /** The entities that are not on the canvas, but may be about what is. @type {Set<Entity>} */
  referrers = new Set();
  /** @type {string[]} */
  pages;
  /** @type {Item[] | undefined} */
  #inReadingOrder;

  /** @param {Board} board @param {string | null} wanted a page, if it still exists @param {Scene} [last] */
  constructor(board, wanted, last) {
    /** @type {View} */
    this.view = board.view();
    this.schema = board.schema;
    this.kinds = canvasKindsOf(board);
    const kinds = kindsOf(board);
    const reusable = last?.schema === this.schema ? last.items : new Map();

    const [pages, loose, arrows] = /** @type {Entity[][]} */ ([[], [], []]);
    for (const entity of this.view.entities.values()) {
      const kind = /** @type {Kind} */ (kinds.get(entity.kind));
      if (kind.point && !parentOf(entity)) loose.push(entity);
      else if (kind.ends.length) arrows.push(entity);
      else if (this.kinds.pages.includes(kind)) pages.push(entity);
      else if (!kind.point) this.referrers.add(entity);
    }
    const hasLoose = loose.length > 0 || !pages.length || this.kinds.shapes.some(needsNoPage);
    this.pages = [...(hasLoose ? [NO_PAGE] : []), ...pages.sort(byAge).map(({ id }) => id)];
    /** @type {string} */
    this.page = wanted !== null && this.pages.includes(wanted) ? wanted : this.pages[0];

    /** @param {readonly Entity[]} entities @param {string} parent @param {Item | null} frame */
    const add = (entities, parent, frame) => {
      let unplaced = 0;
      for (const entity of entities) {
        const kind = /** @type {Kind} */ (kinds.get(entity.kind));
        if (!kind.point || parentOf(entity) !== parent) continue;
        const at = /** @type {Point | null} */ (entity.values[kind.point]);
        let item = reusable.get(entity.id);
        if (item?.entity !== entity || item.frame !== frame || !at) {
          const [x, y] = at ?? slot(unplaced++);
          const corner = { x: x + (frame?.box.x ?? 0), y: y + (frame?.box.y ?? 0) };
          const box = { ...corner, ...sizeOf(kind, entity.values.size) };
          const isFrame = this.kinds.frames.includes(kind);
          item = { id: entity.id, entity, kind, frame, isFrame, ends: null, box, shown: box };
        }
        this.items.set(item.id, item);
        if (!item.isFrame) continue;
        this.frames.push(item);
        add(this.view.children(item.id), item.id, item);
      }
    };
    add(this.page ? this.view.children(this.page) : loose.sort(byAge), this.page, null);

    for (const entity of arrows) {
      const kind = /** @type {Kind} */ (kinds.get(entity.kind));
      const [source, target] = kind.ends.map((name) => this.items.get(String(entity.values[name])));
      if (!source || !target) continue;
      let item = reusable.get(entity.id);
      if (item?.entity !== entity || item.ends[0] !== source || item.ends[1] !== target) {
        const [box, ends] = [around([source.box, target.box]), [source, target]];
        item = { id: entity.id, entity, kind, frame: null, isFrame: false, ends, box, shown: box };
      }
      this.items.set(item.id, item);
    }
  }

  /** Work out where each item is shown. @param {readonly Drag[]} drags the last one wins */
  applyDrags(drags) {
    for (const item of this.items.values()) item.shown = item.box;
    for (const { ids, box } of drags) {
      const first = this.items.get(ids[0]);
      if (!first) continue;
      for (const id of ids) {
        const item = this.items.get(id);
        if (item) item.shown = item === first ? box : following(item.box, first.box, box);
      }
    }
    if (!drags.length) return;
    const isMoved = (/** @type {Item} */ { shown, box }) => shown !== box;
    for (const item of this.items.values()) {
      const { frame, ends } = item;
      if (ends?.some(isMoved)) item.shown = around([ends[0].shown, ends[1].shown]);
      else if (frame && isMoved(frame) && !isMoved(item)) {
        item.shown = following(item.box, frame.box, frame.shown);
      }
    }
  }

  /**
   * The frame on top that would take a shape with this box.
   * @param {Kind} kind @param {Box} box @param {ReadonlySet<Id>} [moving] shapes that take nothing
   */
  frameFor(kind, box, moving = new Set()) {
    const centre = centreOf(box);
    for (let at = this.frames.length - 1; at >= 0; at--) {
      const frame = this.frames[at];
      const fits = covers(frame.box, centre) && frame.box.w * frame.box.h > box.w * box.h;
      if (fits && kind.parents.includes(frame.kind.name) && !isWithin(frame, moving)) return frame;
    }
    return null;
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

/** Shapes whose point is empty stand in rows. @type {(index: number) => Point} */
const slot = (index) => [(index % 5) * 200, Math.floor(index / 5) * 140];
