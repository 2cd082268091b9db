/** Dragging a card: anywhere on it with a mouse, and by its grip with a finger. */

import { act, asOne } from "./commands.js";
import { setAttribute, watcher } from "./dom.js";
import { kindOf } from "./kinds.js";
import { beside, groupKindFor, groupOf, joining, liveOne, moving } from "./moves.js";

/** @import { Board, Entity, Params } from "../dotboard.js" */
/** @typedef {{ element: HTMLElement, mark: string, parts: () => Params[] }} Target */

const EDGE_PX = 8;
const THRESHOLD_PX = 6;
const SCROLL_EDGE_PX = 70;

/** How far a pointer is into the edge of the window. @type {(at: number, size: number) => number} */
const past = (at, size) =>
  Math.min(at - SCROLL_EDGE_PX, 0) + Math.max(at - size + SCROLL_EDGE_PX, 0);

/** @type {(element: Element | null | undefined, selector: string) => HTMLElement | null} */
const closest = (element, selector) => element?.closest(selector) ?? null;

/** @param {Board} board @param {HTMLElement} wall */
export function enableDrag(board, wall) {
  wall.addEventListener("pointerdown", (down) => {
    const pressed = /** @type {Element} */ (down.target);
    const card = closest(pressed, ".card");
    const anywhere = down.pointerType === "mouse" && !closest(pressed, "a, button, input");
    if (down.button === 0 && card?.matches(".movable") && (anywhere || closest(pressed, ".grip"))) {
      drag(board, wall, card, down);
    }
  });
}

/** @param {Board} board @param {HTMLElement} wall @param {HTMLElement} card @param {PointerEvent} down */
function drag(board, wall, card, down) {
  const dragging = new AbortController();
  const [{ signal }, moved] = [dragging, watcher()];
  const start = card.getBoundingClientRect();
  let { clientX: x, clientY: y } = down;
  /** @type {HTMLElement | null} */
  let ghost = null;
  /** @type {Target | null} */
  let target = null;

  function aim() {
    const [before, entity] = [target, liveOne(board, card.dataset.id)];
    target = entity ? targetAt(board, entity, x, y) : null;
    if (before?.element !== target?.element) before?.element.removeAttribute("data-drop");
    if (target) setAttribute(target.element, "data-drop", target.mark);
  }

  function frame() {
    if (signal.aborted || !ghost) return;
    ghost.style.translate = `${start.x + x - down.clientX}px ${start.y + y - down.clientY}px`;
    const [dx, dy] = [past(x, innerWidth) / 4, past(y, innerHeight) / 4];
    if (dy) (wall.closest("dialog") ?? window).scrollBy(0, dy);
    if (dx) wall.scrollBy(dx, 0);
    // Finding what is under the pointer is the costly part, so it waits for a change.
    if (moved(x, y, scrollY, wall.scrollLeft, board.seq) || dy) aim();
    requestAnimationFrame(frame);
  }

  /** @param {PointerEvent} event */
  function move(event) {
    [x, y] = [event.clientX, event.clientY];
    if (ghost || Math.hypot(x - down.clientX, y - down.clientY) < THRESHOLD_PX) return;
    ghost = /** @type {HTMLElement} */ (card.cloneNode(true));
    ghost.classList.add("ghost");
    ghost.inert = true;
    ghost.style.width = `${start.width}px`;
    (wall.closest("dialog") ?? document.body).append(ghost);
    card.classList.add("lifted");
    card.blur(); // Moving the focused element would lay the page out at once, and twice.
    frame();
  }

  /** @param {boolean} dropped */
  function end(dropped) {
    dragging.abort();
    if (!ghost) return;
    aim();
    ghost.remove();
    card.classList.remove("lifted");
    target?.element.removeAttribute("data-drop");
    if (dropped && target) act(board, asOne(target.parts()));
    // The click that follows a drag is not a wish to edit.
    const swallow = (/** @type {Event} */ click) => click.stopPropagation();
    addEventListener("click", swallow, { capture: true, once: true });
    setTimeout(() => removeEventListener("click", swallow, true));
  }

  /** @param {KeyboardEvent} event */
  function cancel(event) {
    if (event.key !== "Escape") return;
    event.preventDefault(); // A dialog around the drag stays open.
    end(false);
  }

  addEventListener("pointermove", move, { signal });
  addEventListener("pointerup", () => end(true), { signal });
  addEventListener("pointercancel", () => end(false), { signal });
  addEventListener("keydown", cancel, { signal });
}

/**
 * Dropping on a card that can be the entity's parent, or beside one of such a card's children.
 * @param {Board} board @param {Entity} entity @param {Element | null} under @param {number} y
 * @returns {Target | null}
 */
function targetInTree(board, entity, under, y) {
  const element = closest(under, ".card");
  const other = liveOne(board, element?.dataset.id);
  if (!element || !other || element.closest(".lifted")) return null;
  const { parents } = kindOf(board, entity);
  const { top, bottom, height } = element.getBoundingClientRect();
  const isInMiddle = y > top + EDGE_PX && y < bottom - EDGE_PX;
  if (isInMiddle && parents.includes(other.kind)) {
    return {
      element,
      mark: "into",
      parts: () => moving(board, entity, { column: other.id, group: null }),
    };
  }
  if (!parents.includes(liveOne(board, other.parent)?.kind ?? "")) return null;
  const side = y < top + height / 2 ? "before" : "after";
  return { element, mark: side, parts: () => moving(board, entity, beside(board, other, side)) };
}

/** The first card of a list that reaches below this height, or else its last. @param {Element | null} list @param {number} y */
function nearestIn(list, y) {
  const cards = list?.children ?? [];
  let [low, high] = [0, cards.length - 1];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (cards[middle].getBoundingClientRect().bottom > y) high = middle;
    else low = middle + 1;
  }
  return cards[low];
}

/**
 * What dropping here would do: a card's edges are for moving beside it, its middle for grouping.
 * @param {Board} board @param {Entity} entity @param {number} x @param {number} y
 * @returns {Target | null}
 */
function targetAt(board, entity, x, y) {
  const under = document.elementFromPoint(x, y);
  const nested = targetInTree(board, entity, under, y);
  if (nested || !kindOf(board, entity).inColumns) return nested;
  const lane = closest(under, "[data-column]");
  if (!lane) return null;
  const hovered = closest(under, groupKindFor(board, entity) ? ".card" : ".lane > .cards > .card");
  const list = [...lane.children].find((one) => one.matches(".cards")) ?? null;
  const element = hovered ?? closest(nearestIn(list, y), ".card");
  const other = liveOne(board, element?.dataset.id);
  if (!element || !other) {
    const column = lane.dataset.column ?? "";
    return {
      element: lane,
      mark: "into",
      parts: () => moving(board, entity, { column, group: null }),
    };
  }
  if (other.id === entity.id) return null;

  const { top, bottom, height } = element.getBoundingClientRect();
  const edge = other.members.length ? EDGE_PX : height / 4;
  const inMiddle = hovered && !groupOf(board, other) && y > top + edge && y < bottom - edge;
  const parts = inMiddle ? joining(board, entity, other) : [];
  if (parts.length) return { element, mark: "into", parts: () => parts };
  if (inMiddle && other.id === entity.holder) return null;
  const side = y < top + height / 2 ? "before" : "after";
  return { element, mark: side, parts: () => moving(board, entity, beside(board, other, side)) };
}
