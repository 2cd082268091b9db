/** The canvas by mouse, pen and touch. */

import { between, centreOf, distance, encloses, minus, overlaps } from "./geometry.js";

/** @import { Actions } from "./canvas.js" */
/** @import { Controller } from "./controller.js" */
/** @import { Point } from "./geometry.js" */
/** @import { Item } from "./scene.js" */
/**
 * @typedef {object} Gesture What one pointer does once it has begun to move.
 * @property {(onScreen: Point) => void} move
 * @property {(up: PointerEvent) => void} [end]
 * @property {boolean} [scrolls] The camera follows the pointer past the canvas's edge.
 */

const THRESHOLD_PX = { mouse: 4, other: 9 };
const EDGE_PX = 12;
const LINE_PX = 16;
const [MAIN_BUTTON, MIDDLE_BUTTON] = [0, 1];

/** How far the camera follows in one frame. @type {(at: number, size: number) => number} */
const pull = (at, size) => (at < EDGE_PX ? -10 : at > size - EDGE_PX ? 10 : 0);

/** @param {Controller} controller @param {HTMLElement} surface @param {Actions} actions */
export function listenToPointers(controller, surface, actions) {
  const { camera } = controller;
  /** Where each pressed pointer is on the screen. @type {Map<number, Point>} */
  const pressed = new Map();
  /** The only pressed pointer's. @type {{ down: PointerEvent, at: Point, item?: Item, gesture?: Gesture } | null} */
  let press = null;

  /** @param {MouseEvent} event @returns {Point} */
  function pointOf({ clientX, clientY }) {
    const { left, top } = surface.getBoundingClientRect();
    return [clientX - left, clientY - top];
  }

  /** @param {EventTarget | null} target */
  function itemOf(target) {
    const element = /** @type {Element | null} */ (target)?.closest("[data-id]");
    return controller.scene.items.get(element?.getAttribute("data-id") ?? "");
  }

  /** A captured pointer's events do not name what is under it. @param {MouseEvent} event */
  const itemUnder = ({ clientX, clientY }) => itemOf(document.elementFromPoint(clientX, clientY));

  /** @param {Point} from @returns {Gesture} */
  function panning(from) {
    let last = from;
    return {
      move(at) {
        camera.pan(minus(last, at));
        last = at;
      },
    };
  }

  /** @param {Point} start on the page @returns {Gesture} */
  function selecting(start) {
    const before = [...controller.selected];
    return {
      scrolls: true,
      move(at) {
        const area = between(start, camera.toPage(at));
        const caught = [...controller.scene.items.values()].filter(
          ({ ends, isFrame, box }) => !ends && (isFrame ? encloses : overlaps)(area, box),
        );
        controller.marquee = area;
        controller.select([...before, ...caught.map(({ id }) => id)]);
      },
      end() {
        controller.marquee = null;
        controller.announce(`${controller.selected.size} selected.`);
      },
    };
  }

  /** @param {NonNullable<typeof press>} press @returns {Gesture} */
  function gestureOf({ down, at, item }) {
    const start = camera.toPage(at);
    const adds = down.shiftKey || controller.isPicking;
    /** @type {Gesture} */
    const dragging = {
      scrolls: true,
      move: (to) => controller.dragBy(minus(camera.toPage(to), start)),
      end: () => controller.endDrag(),
    };
    const [handle, [first]] = [handleOf(down), controller.selection];
    if (down.button === MIDDLE_BUTTON) return panning(at);
    if (first && handle === "resize" && controller.beginResize(first)) return dragging;
    if (first && handle === "connect") {
      controller.arrowFrom = first.id;
      return { scrolls: true, move() {}, end: (up) => actions.endArrow(itemUnder(up)) };
    }
    if (!item) return adds ? selecting(start) : panning(at);
    if (!controller.selected.has(item.id)) {
      controller.select([...(adds ? controller.selected : []), item.id]);
    }
    return !controller.arrowFrom && controller.beginMove() ? dragging : panning(at);
  }

  /** @param {NonNullable<typeof press>} press */
  function tap({ down, item }) {
    if (down.button !== MAIN_BUTTON) return;
    if (handleOf(down) === "connect") actions.beginArrow();
    else if (handleOf(down)) return;
    else if (controller.arrowFrom) actions.endArrow(item);
    else if (item && (down.shiftKey || controller.isPicking)) controller.toggle(item.id);
    else controller.select(item ? [item.id] : []);
  }

  /** @param {NonNullable<typeof press>} during */
  function followPastTheEdge(during) {
    const at = pressed.get(during.down.pointerId);
    if (press !== during || !at) return;
    const by = /** @type {Point} */ ([pull(at[0], camera.width), pull(at[1], camera.height)]);
    if (by[0] || by[1]) {
      camera.pan(by);
      controller.pointer = camera.toPage(at);
      during.gesture?.move(at);
      controller.changed();
    }
    requestAnimationFrame(() => followPastTheEdge(during));
  }

  /** Two fingers keep hold of the two points of the page that they are on. @param {Point} from @param {Point} to @param {Point} other */
  function pinch(from, to, other) {
    const [was, now] = [centreOf(between(from, other)), centreOf(between(to, other))];
    camera.pan(minus(was, now));
    camera.zoomBy(Math.max(distance(to, other), 1) / Math.max(distance(from, other), 1), now);
  }

  function abandon() {
    if (press?.gesture?.end) controller.drag = controller.arrowFrom = controller.marquee = null;
    press = null;
    controller.changed();
  }

  surface.addEventListener("pointerdown", (down) => {
    if (down.button > MIDDLE_BUTTON || isOnControl(down)) return;
    if (down.isPrimary) pressed.clear(); // a release may have gone unheard
    const at = pointOf(down);
    pressed.set(down.pointerId, at);
    abandon();
    if (pressed.size === 1) press = { down, at, item: itemOf(down.target) };
  });

  surface.addEventListener("pointermove", (event) => {
    const [at, last] = [pointOf(event), pressed.get(event.pointerId)];
    if (last && !event.buttons) release(event);
    else if (last) {
      pressed.set(event.pointerId, at);
      const other = [...pressed].find(([id]) => id !== event.pointerId);
      if (other) pinch(last, at, other[1]);
      const threshold = event.pointerType === "mouse" ? THRESHOLD_PX.mouse : THRESHOLD_PX.other;
      if (press && !press.gesture && distance(at, press.at) > threshold) {
        surface.setPointerCapture(event.pointerId);
        actions.endTyping();
        press.gesture = gestureOf(press);
        if (press.gesture.scrolls) followPastTheEdge(press);
      }
      press?.gesture?.move(at);
    }
    controller.pointer = camera.toPage(at);
    controller.changed();
  });

  /** @param {PointerEvent} event */
  function release(event) {
    if (!pressed.delete(event.pointerId)) return;
    if (event.type !== "pointerup") return abandon();
    const ended = press;
    press = null;
    if (ended?.gesture) ended.gesture.end?.(event);
    else if (ended) tap(ended);
    controller.changed();
  }
  surface.addEventListener("pointerup", release);
  surface.addEventListener("pointercancel", release);
  surface.addEventListener("pointerleave", () => {
    controller.pointer = null;
    controller.changed();
  });
  surface.addEventListener("keydown", ({ key }) => {
    if (key === "Escape") press = null;
  });

  surface.addEventListener("dblclick", (event) => {
    if (isOnControl(event) || handleOf(event) || controller.isPicking || event.shiftKey) return;
    const [item, at] = [itemUnder(event), camera.toPage(pointOf(event))];
    // A frame's title is above its box.
    if (item && !(item.isFrame && at[1] > item.box.y)) actions.edit(item);
    else actions.add(undefined, at);
  });

  /** A pinch on a touchpad comes as a wheel with Ctrl. @param {WheelEvent} event */
  function turn(event) {
    if (event.target instanceof HTMLTextAreaElement && !event.ctrlKey) return;
    event.preventDefault();
    const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : LINE_PX;
    const [at, dx, dy] = [pointOf(event), event.deltaX * unit, event.deltaY * unit];
    if (event.ctrlKey || event.metaKey) {
      camera.zoomBy(Math.exp(-Math.min(Math.max(dy, -25), 25) / 100), at);
    } else camera.pan(event.shiftKey && !dx ? [dy, 0] : [dx, dy]);
    if (press?.gesture?.scrolls) press.gesture.move(at);
    controller.pointer = camera.toPage(at);
    controller.changed();
  }
  surface.addEventListener("wheel", turn, { passive: false });
}

/** @type {(event: Event) => boolean} */
export const isOnControl = ({ target }) =>
  /** @type {Element} */ (target).closest("form, button") !== null;

/** @type {(event: Event) => string | null | undefined} */
const handleOf = ({ target }) =>
  /** @type {Element} */ (target).closest("[data-handle]")?.getAttribute("data-handle");
