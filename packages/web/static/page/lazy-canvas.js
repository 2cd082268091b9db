/** Loads the canvas, but only for a type that has a kind with a point. */

import { redraw, say } from "./commands.js";
import { kindsOf, missing } from "./kinds.js";

/** @import { Board } from "../dotboard.js" */
/** @import { Kind } from "./kinds.js" */

/**
 * Whether the canvas shows all entities of a kind, so that they need no lane. That holds for shapes,
 * and for pages that need nothing but a name.
 * @param {Board} board @param {Kind} kind
 */
export function isOnCanvas(board, kind) {
  const holds = (/** @type {Kind} */ { point, parents }) => point && parents.includes(kind.name);
  const isPage = !missing(kind, []).length && [...kindsOf(board).values()].some(holds);
  return kind.point !== "" || isPage;
}

/** Whether a board has no columns and no lanes. @type {(board: Board) => boolean} */
export const isAllOnCanvas = (board) =>
  [...kindsOf(board).values()].every(
    (kind) => !kind.inColumns && (kind.anchor || isOnCanvas(board, kind)),
  ) && hasShapes(board);

/** @type {(board: Board) => boolean} */
const hasShapes = (board) => [...kindsOf(board).values()].some(({ point }) => point);

/** @param {Board} board @param {import("./card.js").Dialogs | null} dialogs null for a board as it was */
export function lazyCanvas(board, dialogs) {
  /** @type {import("./dom.js").Part | undefined} */
  let part;
  let isAsked = false;

  /** @param {typeof import("./canvas/canvas.js")} loaded */
  function start({ canvas }) {
    part = canvas(board, dialogs);
    redraw();
  }
  function draw() {
    if (part) return part.draw();
    if (isAsked || !hasShapes(board)) return;
    isAsked = true;
    import("./canvas/canvas.js").then(start, () =>
      say("The canvas did not load. Reload the page."),
    );
  }
  return { elements: () => (part && hasShapes(board) ? [part.element] : []), draw };
}
