/** Dragging a card: anywhere on it with a mouse, and by its grip with a finger. */

import { attempt } from "./act.js";
import { beside, canGroup, groupOf, itemOf, makeGroup, moveTo } from "./moves.js";

/** @import { PageBoard as Board } from "./board.js" */
/** @import { Item } from "../client/types.js" */
/** @typedef {{ element: HTMLElement, mark: string, drop: () => void }} Target */

const THRESHOLD_PX = 6;
const SCROLL_EDGE_PX = 70;

/** @type {(element: Element | null | undefined, selector: string) => HTMLElement | null} */
const closest = (element, selector) => element?.closest(selector) ?? null;

/** @param {Board} board @param {HTMLElement} wall */
export function enableDrag(board, wall) {
  wall.addEventListener("pointerdown", (down) => {
    const pressed = /** @type {Element} */ (down.target);
    const card = closest(pressed, ".card");
    const anywhere = down.pointerType === "mouse" && !closest(pressed, "button");
    if (down.button === 0 && card?.matches(".movable") && (anywhere || closest(pressed, ".grip"))) {
      drag(board, card, down);
    }
  });
}

/** @param {Board} board @param {HTMLElement} card @param {PointerEvent} down */
function drag(board, card, down) {
  const dragging = new AbortController();
  const { signal } = dragging;
  const start = card.getBoundingClientRect();
  let { clientX: x, clientY: y } = down;
  /** @type {HTMLElement | null} */
  let ghost = null;
  /** @type {Target | null} */
  let target = null;

  function aim() {
    target?.element.removeAttribute("data-drop");
    const item = itemOf(board, card.dataset.id);
    target = item ? targetAt(board, item, x, y) : null;
    target?.element.setAttribute("data-drop", target.mark);
  }

  function frame() {
    if (signal.aborted || !ghost) return;
    ghost.style.translate = `${start.x + x - down.clientX}px ${start.y + y - down.clientY}px`;
    const past = Math.min(y - SCROLL_EDGE_PX, 0) + Math.max(y - innerHeight + SCROLL_EDGE_PX, 0);
    if (past) scrollBy(0, past / 4);
    aim();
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
    document.body.append(ghost);
    card.classList.add("lifted");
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
    if (dropped && target) attempt(target.drop);
    // The click that follows a drag is not a wish to edit.
    const swallow = (/** @type {Event} */ click) => click.stopPropagation();
    addEventListener("click", swallow, { capture: true, once: true });
    setTimeout(() => removeEventListener("click", swallow, true));
  }

  addEventListener("pointermove", move, { signal });
  addEventListener("pointerup", () => end(true), { signal });
  addEventListener("pointercancel", () => end(false), { signal });
  addEventListener("keydown", ({ key }) => key === "Escape" && end(false), { signal });
}

/**
 * What dropping here would do: a card's edges are for moving beside it, its middle for grouping.
 * @param {Board} board @param {Item} item @param {number} x @param {number} y
 * @returns {Target | null}
 */
function targetAt(board, item, x, y) {
  const under = document.elementFromPoint(x, y);
  const lane = closest(under, "[data-column]");
  if (!lane) return null;
  const groups = canGroup(board, item);
  const hovered = closest(under, groups ? ".card" : ".lane > .cards > .card");
  const cards = [...lane.querySelectorAll(":scope > .cards > .card")];
  const nearest = cards.find((card) => card.getBoundingClientRect().bottom > y) ?? cards.at(-1);
  const element = hovered ?? closest(nearest, ".card");
  const other = itemOf(board, element?.dataset.id);
  const go = (/** @type {import("./moves.js").Destination} */ to) => () => moveTo(board, item, to);
  if (!element || !other) {
    const column = lane.dataset.column ?? "";
    return { element: lane, mark: "into", drop: go({ column, group: null }) };
  }
  if (other.id === item.id) return null;

  const { top, bottom, height } = element.getBoundingClientRect();
  const edge = other.kind === "group" ? 8 : height / 4;
  if (groups && hovered && !groupOf(other) && y > top + edge && y < bottom - edge) {
    const join = go({ column: other.column, group: other.id });
    const drop = other.kind === "group" ? join : () => makeGroup(board, other, item);
    return { element, mark: "into", drop };
  }
  const side = y < top + height / 2 ? "before" : "after";
  return { element, mark: side, drop: go(beside(other, side)) };
}
