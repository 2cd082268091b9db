/** The state of one user's canvas, and what they can do to it by pointer, key or button. */

import { ops } from "../../dotboard.js";
import { say } from "../commands.js";
import { counted } from "../labels.js";
import { Camera } from "./camera.js";
import { drop, mayDelete, resize, writable, writeAll } from "./edits.js";
import { around, padded } from "./geometry.js";
import { asOneDrag, isWithin, MIN_SIZE, NO_PAGE, parentOf, Scene } from "./scene.js";

/** @import { Board, Id } from "../../dotboard.js" */
/** @import { Box, Point } from "./geometry.js" */
/** @import { Drag, Item } from "./scene.js" */

/** Room for the titles, which stand above their frames. */
const MARGIN = 30;

/** Without the items that one of the others takes along, as their frame. @param {Item[]} items */
function outermost(items) {
  const ids = new Set(items.map(({ id }) => id));
  return items.filter(({ frame }) => !isWithin(frame, ids));
}

/**
 * Whether an arrow follows one of these shapes into the trash, and so would come back with it.
 * @type {(item: Item, ids: ReadonlySet<Id>) => boolean}
 */
const goesWith = ({ kind, ends }, ids) =>
  (ends ?? []).some(
    (end, at) =>
      isWithin(end, ids) && Object(kind.fields.get(kind.ends[at])?.shape).on_delete === "cascade",
  );

export class Controller {
  camera = new Camera();
  /** It is replaced whenever it changes. @type {ReadonlySet<Id>} */
  selected = new Set();
  /** A tap or Space adds to the selection, and a drag on the background selects. */
  isPicking = false;
  /** The shape from which an arrow is being drawn. @type {Id | null} */
  arrowFrom = null;
  /** The colour that was chosen last, which new shapes get. @type {string | undefined} */
  color;
  /** @type {Box | null} */
  marquee = null;
  /** Where the pointer is on the page. @type {Point | null} */
  pointer = null;
  /**
   * `picked` are the shapes as they were when the drag began, and `by` is how far it has gone.
   * @type {{ picked: Item[], by: Point, isResize: boolean, placeable: Set<Id> } | null}
   */
  drag = null;
  /** The last drag. The others are still shown it until the server has its operation. @type {Drag | null} */
  dropped = null;
  /** @type {Scene | undefined} */
  #scene;
  #page;
  /** Where the camera was on each page that has been left. @type {Map<string, Partial<Camera>>} */
  #cameras = new Map();

  /**
   * @param {Board} board @param {string | null} page
   * @param {() => void} changed asks for a redraw
   * @param {(text: string) => void} announce tells a screen reader
   */
  constructor(board, page, changed, announce) {
    this.board = board;
    this.#page = page;
    this.changed = changed;
    this.announce = announce;
  }

  // Pages and the camera

  /** @returns {Scene} */
  get scene() {
    const { board } = this;
    const [was, version] = [this.#scene?.page, this.#scene?.version];
    const isSameType = this.#scene?.schema === board.schema;
    const scene = this.#scene && isSameType ? this.#scene : new Scene(board);
    scene.update(board.view(), this.#page);
    [this.#scene, this.#page] = [scene, scene.page];
    if (isSameType && scene.version === version) return scene;

    const kept = [...this.selected].filter((id) => scene.items.has(id));
    if (kept.length < this.selected.size) this.selected = new Set(kept);
    if (!scene.items.has(this.arrowFrom ?? "")) this.arrowFrom = null;
    // A board's first page takes the place of an empty canvas, and then the camera stays.
    const isFirst = was === NO_PAGE && !scene.pages.includes(NO_PAGE);
    if (was !== undefined && was !== scene.page && !isFirst) {
      const { x, y, zoom } = this.camera;
      this.#cameras.set(was, { x, y, zoom });
      if (this.#cameras.has(scene.page)) Object.assign(this.camera, this.#cameras.get(scene.page));
      else this.fit();
    }
    return scene;
  }

  /** @param {string} page */
  turnTo(page) {
    this.#page = page;
    this.changed();
  }

  fit() {
    const boxes = [...this.scene.items.values()].map(({ box }) => box);
    if (boxes.length) this.camera.fit(padded(around(boxes), MARGIN));
    else Object.assign(this.camera, { x: 0, y: 0, zoom: 1 });
    this.camera.isSteered = false;
    this.changed();
  }

  /** Turn to the page of a shape or an arrow, and give its item. @param {Id} id */
  find(id) {
    const { view, kinds } = this.scene;
    const entity = view.entities.get(id);
    const arrow = kinds.arrows.find(({ name }) => name === entity?.kind);
    let at = arrow ? view.entities.get(String(entity?.values[arrow.ends[0]])) : entity;
    const isShape = () => kinds.shapes.some(({ name }) => name === at?.kind);
    if (!isShape()) return undefined;
    while (at && isShape()) at = view.entities.get(parentOf(at));
    this.turnTo(at?.id ?? NO_PAGE);
    return this.scene.items.get(id);
  }

  // The selection

  /** @returns {Item[]} */
  get selection() {
    const { items } = this.scene;
    return [...this.selected].flatMap((id) => items.get(id) ?? []);
  }

  /** @param {Iterable<Id>} ids */
  select(ids) {
    this.selected = new Set(ids);
    this.changed();
  }

  /** @param {Id} id */
  toggle(id) {
    const ids = new Set(this.selected);
    if (!ids.delete(id)) ids.add(id);
    this.select(ids);
    this.announce(`${ids.size} selected.`);
  }

  /** Give up whatever is under way, or else the selection. */
  cancel() {
    if (!this.drag && !this.arrowFrom && !this.marquee) {
      this.isPicking = false;
      this.select([]);
    }
    this.drag = this.arrowFrom = this.marquee = null;
    this.changed();
  }

  /** @param {string} color */
  paint(color) {
    this.color = color;
    const items = writable(this.board, this.selection, "color");
    const writes = items.map(({ id, kind }) => ops.Write(id, { [kind.color]: color }));
    writeAll(this.board, writes);
  }

  remove() {
    const items = outermost(this.selection.filter((item) => mayDelete(this.board, item)));
    if (!items.length) return say("You may not delete that.");
    const ids = new Set(items.map(({ id }) => id));
    const deletions = items.filter((item) => !goesWith(item, ids)).map(({ id }) => ops.Delete(id));
    if (!writeAll(this.board, deletions)) return;
    const what = items.length > 1 ? `${items.length} items are` : `The ${items[0].kind.noun} is`;
    say(`${what} in the trash.`);
  }

  // Dragging. Nothing is written until the drop.

  /** Whether anything that is selected may be moved. */
  beginMove() {
    return this.#begin(outermost(writable(this.board, this.selection, "point")), false);
  }

  /** @param {Item} item */
  beginResize(item) {
    return this.#begin([item], true);
  }

  /** @param {Item[]} items @param {boolean} isResize */
  #begin(items, isResize) {
    if (!items.length) return false;
    const placeable = new Set(writable(this.board, items, "place").map(({ id }) => id));
    this.drag = { picked: items, by: [0, 0], isResize, placeable };
    return true;
  }

  /** @param {Point} by how far from where the drag began */
  dragBy(by) {
    if (this.drag) this.drag.by = by;
    this.changed();
  }

  /**
   * Where each dragged shape is now. Somebody else may move or delete any of them meanwhile, so no
   * shape's box depends on another's.
   * @returns {Drag[]}
   */
  get dragged() {
    if (!this.drag) return [];
    const [{ picked, by, isResize }, { items }] = [this.drag, this.scene];
    const ids = new Set(picked.map(({ id }) => id));
    return picked.flatMap(({ id, box: from }) => {
      const now = items.get(id);
      if (!now || isWithin(now.frame, ids)) return [];
      const change = isResize
        ? { w: Math.max(from.w + by[0], MIN_SIZE), h: Math.max(from.h + by[1], MIN_SIZE) }
        : { x: from.x + by[0], y: from.y + by[1] };
      return { ids: [id], box: { ...now.box, ...change } };
    });
  }

  endDrag() {
    const { board, scene, drag, dragged } = this;
    const whole = asOneDrag(dragged);
    this.drag = null;
    this.changed();
    if (!drag || !whole) return;
    scene.applyDrags(dragged);
    const items = whole.ids.flatMap((id) => scene.items.get(id) ?? []);
    const isDone = drag.isResize
      ? resize(board, scene, items[0])
      : drop(board, scene, items, drag.placeable);
    if (!isDone) return;
    this.dropped = whole;
    const { x, y, w, h } = whole.box;
    const where = drag.isResize ? [w, h] : [x, y];
    const verb = drag.isResize ? "Resized" : "Moved";
    this.announce(
      `${verb} ${counted(items.length, "shape")} to ${where.map(Math.round).join(", ")}.`,
    );
  }
}
