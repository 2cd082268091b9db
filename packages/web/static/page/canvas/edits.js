/** The operations behind what a user does on the canvas. Each function makes one step to undo. */

import { ops } from "../../dotboard.js";
import { asOne, attempt, doAllowed } from "../commands.js";
import { offers, targetsOf } from "../kinds.js";
import { centreOf, covers, encloses } from "./geometry.js";
import { hasSize, needsNoPage, parentOf } from "./scene.js";

/** @import { Board, Params, Value } from "../../dotboard.js" */
/** @import { Kind } from "../kinds.js" */
/** @import { Box } from "./geometry.js" */
/** @import { Item, Scene } from "./scene.js" */

/** An operation holds 500 writes at most, and a shape takes two. */
const SHAPES_PER_OPERATION = 200;

/** @type {(item: Item, field: string) => Params} */
const rewriting = ({ id, entity }, field) => ops.Write(id, { [field]: entity.values[field] });

/** @type {(board: Board, item: Item, field: string) => boolean} */
const mayWrite = (board, item, field) => field !== "" && offers(board, rewriting(item, field));

/**
 * The items in which this user may write a field. Usually that is all of them, which one question tells.
 * @param {Board} board @param {readonly Item[]} items @param {"point" | "place" | "color"} part
 */
export function writable(board, items, part) {
  const having = items.filter(({ kind }) => kind[part]);
  const writes = having.map((item) => rewriting(item, item.kind[part]));
  const mayAll = writes.length > 1 && offers(board, ops.Together(writes));
  return mayAll ? having : having.filter((item) => mayWrite(board, item, item.kind[part]));
}

/** @type {(board: Board, item: Item) => boolean} */
export const mayResize = (board, item) => hasSize(item.kind) && mayWrite(board, item, "size");

/** @type {(board: Board, item: Item) => boolean} */
export const mayReword = (board, item) => mayWrite(board, item, item.kind.headline);

/** @type {(board: Board, item: Item) => boolean} */
export const mayColor = (board, item) => mayWrite(board, item, item.kind.color);

/** @type {(board: Board, item: Item) => boolean} */
export const mayDelete = (board, { id }) => offers(board, ops.Delete(id));

/**
 * Write to many shapes, all or nothing.
 * @param {Board} board @param {Params[]} writes @param {boolean} [isAllowed] the rules have been asked already
 */
export function writeAll(board, writes, isAllowed = false) {
  // One operation has one actor, which would tie anonymous shapes to each other.
  const size = writes.every(({ id }) => board.author(id) !== null) ? SHAPES_PER_OPERATION : 1;
  return attempt(board, () =>
    board.transaction(() => {
      for (let at = 0; at < writes.length; at += size) {
        const params = asOne(writes.slice(at, at + size));
        if (isAllowed) board.do(params);
        else doAllowed(board, params);
      }
    }),
  );
}

/** A box's corner as a shape's point. @type {(box: Box, frame: Box | undefined) => Value} */
const pointIn = ({ x, y }, frame) => [
  Math.round(x - (frame?.x ?? 0)),
  Math.round(y - (frame?.y ?? 0)),
];

/**
 * The place on top of all else in a frame or on a page. Undefined if the kind cannot stand there.
 * @param {Board} board @param {Kind} kind @param {string} parent
 */
function placeIn(board, kind, parent) {
  const holder = board.view().entities.get(parent);
  if (holder) return kind.parents.includes(holder.kind) ? board.place(parent) : undefined;
  if (kind.inColumns) return board.place(board.settings.columns[0][0]);
  return kind.place && needsNoPage(kind) ? null : undefined;
}

/**
 * The values that put a new shape at a box, or null if it cannot stand there.
 * @param {Board} board @param {Scene} scene @param {Kind} kind @param {Box} box
 * @returns {Record<string, Value> | null}
 */
export function valuesAt(board, scene, kind, box) {
  const frame = scene.frameFor(kind, box);
  const parent = frame?.id ?? scene.page;
  const place = placeIn(board, kind, parent);
  if (place === undefined && (kind.place || parent)) return null;
  return { [kind.point]: pointIn(box, frame?.box), ...(place && { [kind.place]: place }) };
}

/**
 * The write that puts a shape at a box, in a frame or else on the page. Null if it cannot stand there.
 * @param {Board} board @param {Scene} scene @param {Item} item @param {Box} box
 * @param {{ id: string, box: Box } | null} frame
 */
function reparenting(board, scene, { id, kind }, box, frame) {
  const place = placeIn(board, kind, frame?.id ?? scene.page);
  if (place === undefined) return null;
  const write = ops.Write(id, { [kind.point]: pointIn(box, frame?.box), [kind.place]: place });
  return offers(board, write) ? write : null;
}

/**
 * Put shapes where they are shown. Each goes into the frame that is under it, if the rules allow.
 * @param {Board} board @param {Scene} scene @param {readonly Item[]} items
 * @param {ReadonlySet<string>} placeable the ids of those whose place this user may write
 */
export function drop(board, scene, items, placeable) {
  const moving = new Set(items.map(({ id }) => id));
  let keepsParents = true;
  const writes = items.map((item) => {
    const { id, kind, shown, entity } = item;
    const frame = scene.frameFor(kind, shown, moving);
    // A shape that is dragged alone also comes to the top, unless it is a frame.
    const isRaised = items.length === 1 && !item.isFrame && parentOf(entity) !== "";
    const anew =
      (frame !== item.frame || isRaised) && reparenting(board, scene, item, shown, frame);
    keepsParents &&= !anew;
    if (anew) return anew;
    // The point counts from the parent, so of two concurrent drags one must win in both fields.
    const values = { [kind.point]: pointIn(shown, item.frame?.box) };
    const isNested = kind.parents.length > 0 && placeable.has(id);
    return ops.Write(id, isNested ? { ...values, [kind.place]: entity.place } : values);
  });
  // The rules were asked when the shapes were picked up. Only a new parent can bring in a limit.
  return writeAll(board, writes, keepsParents);
}

/**
 * The writes by which a frame takes in the shapes that it now encloses.
 * @param {Board} board @param {Scene} scene
 * @param {Pick<Item, "id" | "box" | "frame">} frame
 */
export function adoptions(board, scene, frame) {
  return [...scene.items.values()]
    .filter((one) => !one.ends && one.id !== frame.id && one.frame === frame.frame)
    .filter((one) => encloses(frame.box, one.box))
    .flatMap((one) => reparenting(board, scene, one, one.box, frame) ?? []);
}

/**
 * Give a shape the size at which it is shown. A frame lets go of what is then outside it.
 * @param {Board} board @param {Scene} scene @param {Item} item
 */
export function resize(board, scene, item) {
  const { id, shown: box, frame } = item;
  const write = ops.Write(id, { size: [Math.round(box.w), Math.round(box.h)] });
  if (!item.isFrame) return writeAll(board, [write]);
  const released = [...scene.items.values()]
    .filter((one) => one.frame === item && !covers(box, centreOf(one.box)))
    .flatMap((one) => reparenting(board, scene, one, one.box, frame) ?? []);
  return writeAll(board, [write, ...released, ...adoptions(board, scene, { id, box, frame })]);
}

/**
 * The kinds of arrow that can lead from one shape, to another or to any.
 * @param {Scene} scene @param {Item} source @param {Item} [target]
 */
export function arrowKindsFor(scene, source, target) {
  return scene.kinds.arrows.filter(({ ends, fields }) =>
    [source, target].every(
      (end, at) => !end || targetsOf(fields.get(ends[at])).includes(end.kind.name),
    ),
  );
}
