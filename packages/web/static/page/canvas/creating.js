/** Makes shapes, arrows and pages. */

import { ops, Refused } from "../../dotboard.js";
import { attempt, create, doAllowed, say } from "../commands.js";
import { openCreator } from "../editor.js";
import { sampleOf } from "../form.js";
import { isInSeason, isRequired, missing, offers } from "../kinds.js";
import { capital, withArticle } from "../labels.js";
import { UnsavedText, watchEdit } from "../unsaved-text.js";
import { adoptions, arrowKindsFor, valuesAt, writeAll } from "./edits.js";
import { around, overlaps, padded } from "./geometry.js";
import { hasSize, NO_PAGE, sizeOf } from "./scene.js";

/** @import { Board, Id, Value } from "../../dotboard.js" */
/** @import { Kind } from "../kinds.js" */
/** @import { Controller } from "./controller.js" */
/** @import { Box, Point } from "./geometry.js" */
/** @import { Item } from "./scene.js" */

const GAP = 20;

/** Whether the rules let this user make one now. @param {Board} board @param {Kind} kind @param {Record<string, Value>} [given] */
export function mayCreate(board, kind, given = {}) {
  const values = { ...sampleOf(board, kind), ...given };
  return isInSeason(board, kind) && offers(board, ops.Create(kind.name, values));
}

/** The kinds of shape that this user can add to the page, or to one of its frames. @param {Controller} controller */
export function addableKinds({ board, scene }) {
  const { shapes, frames, pages } = scene.kinds;
  const plainFirst = [...shapes.filter((kind) => !frames.includes(kind)), ...frames];
  return plainFirst.filter((kind) => {
    const spot = [...scene.frames.values()].find((frame) =>
      kind.parents.includes(frame.kind.name),
    )?.box;
    const inFrame = spot && valuesAt(board, scene, kind, { ...spot, w: 1, h: 1 });
    const values = inFrame ?? valuesAt(board, scene, kind, { x: 0, y: 0, w: 1, h: 1 });
    if (values) return mayCreate(board, kind, values);
    // The rules cannot be asked about a shape until its page exists.
    const first = !scene.page && pages.find(({ name }) => kind.parents.includes(name));
    return first && mayCreate(board, first);
  });
}

/**
 * The box of a new shape. Without a point, a frame goes around the selection, and any other shape
 * goes to a free spot near the middle of the screen.
 * @param {Controller} controller @param {Kind} kind @param {Point} [centre] @returns {Box}
 */
export function boxForNew({ scene, camera, selection }, kind, centre) {
  const isFrame = scene.kinds.frames.includes(kind);
  if (!centre && isFrame && hasSize(kind) && selection.length > 1) {
    return padded(around(selection.map(({ box }) => box)), 2 * GAP);
  }
  const [{ w, h }, [x, y]] = [sizeOf(kind), centre ?? camera.toPage(camera.middle)];
  const steps = centre ? [0] : [0, 1, -1, 2, -2];
  const spots = steps
    .flatMap((row) => steps.map((column) => [column, row]))
    .sort((left, right) => Math.hypot(left[0], left[1]) - Math.hypot(right[0], right[1]))
    .map(([column, row]) => ({
      x: Math.round(x - w / 2 + column * (w + GAP)),
      y: Math.round(y - h / 2 + row * (h + GAP)),
      w,
      h,
    }));
  const taken = [...scene.items.values()].filter((one) => !one.ends && (isFrame || !one.isFrame));
  return spots.find((spot) => !taken.some(({ box }) => overlaps(spot, box))) ?? spots[0];
}

/** @param {Controller} controller @param {Kind} kind */
function pageValues({ scene }, kind) {
  const number = scene.pages.filter((page) => page !== NO_PAGE).length + 1;
  return kind.headline ? { [kind.headline]: `${capital(kind.noun)} ${number}` } : {};
}

/** Whether a kind of page can be made from the canvas, which asks for nothing. @type {(kind: Kind) => boolean} */
export const isPlainPage = (kind) => !missing(kind, []).length;

/** @param {Controller} controller @param {Kind} kind */
export function createPage(controller, kind) {
  const { board } = controller;
  controller.turnTo(doAllowed(board, ops.Create(kind.name, pageValues(controller, kind))).id);
}

/**
 * The values that put a new shape at a box. This makes the board's first page, if the shape needs one.
 * @param {Controller} controller @param {Kind} kind @param {Box} box
 */
function placeNew(controller, kind, box) {
  const { board } = controller;
  const { page, kinds } = controller.scene;
  const first = kinds.pages.find((one) => kind.parents.includes(one.name) && isPlainPage(one));
  if (!page && first && !valuesAt(board, controller.scene, kind, box))
    createPage(controller, first);
  const where = valuesAt(board, controller.scene, kind, box);
  if (!where) throw new Refused("invalid_shape", `${withArticle(kind.noun)} cannot stand there`);
  const usual = sizeOf(kind);
  const needsSize = box.w !== usual.w || box.h !== usual.h || missing(kind, []).includes("size");
  return { ...where, ...(hasSize(kind) && needsSize && { size: [box.w, box.h].map(Math.round) }) };
}

/** Whether a new shape needs nothing but its text. @type {(kind: Kind) => boolean} */
export const isTypedInPlace = (kind) =>
  kind.headline !== "" && !missing(kind, [kind.point, kind.place, kind.color, "size"]).length;

/** @param {Controller} controller @param {Kind} kind @param {Box} box */
export function openShapeForm(controller, kind, box) {
  const { board } = controller;
  const text = new UnsavedText(board, kind.name).found?.text;
  const typed = text ? { [kind.headline]: text } : {};
  attempt(board, () =>
    openCreator(board, kind, { ...typed, ...placeNew(controller, kind, box) }, kind.name),
  );
}

/**
 * A new frame takes in what it encloses.
 * @param {Controller} controller @param {Kind} kind @param {Box} box
 * @param {Record<string, Value>} typed @param {{ anonymous?: boolean }} options
 * @returns {Id | undefined}
 */
export function createShape(controller, kind, box, typed, options) {
  const { board } = controller;
  let made;
  function work() {
    const values = { ...typed, ...placeNew(controller, kind, box) };
    const { scene } = controller;
    const { id } = doAllowed(board, ops.Create(kind.name, values), options);
    if (scene.kinds.frames.includes(kind)) {
      writeAll(board, adoptions(board, scene, { id, box, frame: scene.frameFor(kind, box) }));
    }
    return id;
  }
  attempt(board, () => {
    made = board.transaction(work);
    watchEdit(made);
  });
  return made;
}

/**
 * Returns the arrow's id, unless it is refused or needs a form.
 * @param {Controller} controller @param {Item} source @param {Item} target @returns {Id | undefined}
 */
export function createArrow(controller, source, target) {
  const { board, scene } = controller;
  const endsOf = (/** @type {Kind} */ { ends }) => ({ [ends[0]]: source.id, [ends[1]]: target.id });
  const kinds = arrowKindsFor(scene, source, target);
  const kind = kinds.find((one) => mayCreate(board, one, endsOf(one))) ?? kinds[0];
  if (!kind) say("Those two cannot be connected.");
  else if ([...kind.fields.values()].filter(isRequired).length > kind.ends.length) {
    openCreator(board, kind, endsOf(kind), kind.name);
  } else {
    const id = create(board, kind.name, endsOf(kind), {});
    if (id) controller.announce(`Added ${withArticle(kind.noun)}.`);
    return id || undefined;
  }
}
