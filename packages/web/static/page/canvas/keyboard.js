/** The canvas by keyboard. */

import { say } from "../commands.js";
import { mayResize } from "./edits.js";
import { isOnControl } from "./pointer.js";

/** @import { Actions } from "./canvas.js" */
/** @import { Controller } from "./controller.js" */
/** @import { Point } from "./geometry.js" */
/** @import { Item } from "./scene.js" */

export const INSTRUCTIONS =
  "Tab goes from shape to shape, and Home and End go to the first and the last. " +
  "Arrow keys move the selection, and with Shift they resize it. Space selects several. " +
  "Enter edits a shape, or adds one. Control Enter goes to the selection's buttons.";

export const ZOOM_STEP = 1.25;
const NUDGE_PX = 10;
const PAN_PX = 60;
const KEY_A = 65; // the `keyCode` is the Latin letter's on any layout

/** @type {Map<string, Point>} */
const DIRECTIONS = new Map([
  ["ArrowLeft", [-1, 0]],
  ["ArrowRight", [1, 0]],
  ["ArrowUp", [0, -1]],
  ["ArrowDown", [0, 1]],
]);

/** @param {Controller} controller @param {HTMLElement} surface @param {Actions} actions */
export function listenToKeys(controller, surface, actions) {
  const { board, camera } = controller;
  /** How far the keys that are held have dragged. Releasing one is the drop. @type {Point | null} */
  let nudged = null;

  /** @param {Point} direction @param {boolean} resizes */
  function nudge([right, down], resizes) {
    if (!controller.selected.size) return camera.pan([right * PAN_PX, down * PAN_PX]);
    if (!nudged) {
      const [first, ...others] = controller.selection;
      const began = resizes
        ? !others.length && mayResize(board, first) && controller.beginResize(first)
        : controller.beginMove();
      if (!began) return say(`You cannot ${resizes ? "resize" : "move"} that.`);
    }
    const [[x, y], step] = [nudged ?? [0, 0], Math.max(NUDGE_PX / camera.zoom, 1)];
    nudged = [x + right * step, y + down * step];
    controller.dragBy(nudged);
    const [lead] = controller.dragged;
    if (lead) camera.reveal(lead.box);
  }

  function drop() {
    if (nudged) controller.endDrag();
    nudged = null;
  }

  /** @param {Item | undefined} item */
  function goTo(item) {
    if (!controller.isPicking && !controller.arrowFrom) controller.select(item ? [item.id] : []);
    actions.focus(item?.id);
  }

  /** Whether the key is one of the canvas's. @param {KeyboardEvent} event @param {Item | undefined} focused */
  function press({ key, shiftKey }, focused) {
    const direction = DIRECTIONS.get(key);
    if (direction) nudge(direction, shiftKey);
    else if (key === "Tab") {
      const order = controller.scene.inReadingOrder;
      const next = order[(focused ? order.indexOf(focused) : -1) + (shiftKey ? -1 : 1)];
      if (!next && !(shiftKey && focused)) return false;
      goTo(next);
    } else if (key === "Home") goTo(controller.scene.inReadingOrder[0]);
    else if (key === "End") goTo(controller.scene.inReadingOrder.at(-1));
    else if (key === " " && focused) {
      // The first press keeps the shape that has the focus, which is selected already.
      if (controller.isPicking || !controller.selected.has(focused.id))
        controller.toggle(focused.id);
      else controller.announce("Kept. Tab to another shape, and press Space to select it too.");
      controller.isPicking = true;
    } else if (key === "Enter") {
      if (controller.arrowFrom) actions.endArrow(focused);
      else if (focused) actions.edit(focused);
      else actions.add();
    } else if (key === "Escape") {
      if (!focused && !controller.selected.size && !controller.isPicking) return false; // a dialog's
      controller.cancel();
      nudged = null;
      if (!controller.selected.size) actions.focus();
    } else if (["Delete", "Backspace"].includes(key) && controller.selected.size)
      controller.remove();
    else if (key === "+" || key === "=") camera.zoomBy(ZOOM_STEP);
    else if (key === "-") camera.zoomBy(1 / ZOOM_STEP);
    else if (key === "0") controller.fit();
    else return false;
    return true;
  }

  /** @param {KeyboardEvent} event */
  function pressWithControl({ key, keyCode }) {
    if (key === "Enter") actions.focusButtons();
    else if (keyCode === KEY_A) {
      controller.select(controller.scene.items.keys());
      controller.announce(`${controller.selected.size} selected.`);
    } else return false;
    return true;
  }

  surface.addEventListener("keydown", (event) => {
    const target = /** @type {Element} */ (event.target);
    if (isOnControl(event) || event.altKey || (event.key === "Enter" && target.matches("a")))
      return;
    if (!DIRECTIONS.has(event.key) && event.key !== "Escape") drop();
    const id = target.closest("[data-id]")?.getAttribute("data-id");
    const isChord = event.ctrlKey || event.metaKey;
    if (!(isChord ? pressWithControl(event) : press(event, controller.scene.items.get(id ?? ""))))
      return;
    event.preventDefault();
    controller.changed();
  });
  surface.addEventListener("keyup", drop);
  surface.addEventListener("focusout", () => document.hasFocus() || drop());
}
