/** What lies over the shapes at a fixed size: handles, the marquee, a new arrow and the others' cursors. */

import { hueOf, icon, paint } from "../controls.js";
import { arrange, h, pool, setText, show } from "../dom.js";
import { around, centreOf, edgeOf } from "./geometry.js";
import { put, stretch } from "./items.js";

/** @import { Controller } from "./controller.js" */
/** @import { Peer } from "./presence.js" */
/** @import { Rights } from "./toolbars.js" */

/** Handles would cover a shape that is smaller than this on the screen. */
const ROOM_PX = 32;

/** @param {Controller} controller */
export function overlay(controller) {
  const { camera } = controller;
  const corner = h("div", { class: "handle", "data-handle": "resize", title: "Resize" });
  const port = h(
    "div",
    { class: "handle", "data-handle": "connect", title: "Drag to another shape" },
    icon("next"),
  );
  const [outline, marquee] = [
    h("div", { class: "outline" }, corner, port),
    h("div", { class: "marquee" }),
  ];
  const [arrow, crowd] = [h("div", { class: "arrow" }), h("div")];
  const cursors = pool(() => h("div", { class: "cursor" }, h("bdi")));
  // The keyboard and the buttons do all that these do.
  const element = h(
    "div",
    { class: "overlay", "aria-hidden": "true" },
    outline,
    marquee,
    arrow,
    crowd,
  );

  /** @param {readonly Peer[]} peers @param {Rights} rights @param {boolean} isTyping */
  function draw(peers, rights, isTyping) {
    const { drag, pointer, arrowFrom, scene } = controller;
    const boxes = controller.selection.filter(({ ends }) => !ends).map(({ shown }) => shown);
    show(outline, boxes.length && !isTyping);
    outline.classList.toggle("several", boxes.length > 1);
    const area = boxes.length ? camera.toScreen(around(boxes)) : null;
    if (area) put(outline, area);
    const hasRoom = area !== null && Math.max(area.w, area.h) >= ROOM_PX;
    show(corner, rights.resize && (drag ? drag.isResize : hasRoom && !arrowFrom));
    show(port, rights.connect && hasRoom && !drag);

    show(marquee, controller.marquee);
    if (controller.marquee) put(marquee, camera.toScreen(controller.marquee));

    /** @type {(at: import("./geometry.js").Point) => import("./geometry.js").Point} */
    const onScreen = ([x, y]) => centreOf(camera.toScreen({ x, y, w: 0, h: 0 }));
    const source = scene.items.get(arrowFrom ?? "");
    show(arrow, source && pointer);
    if (source && pointer)
      stretch(arrow, onScreen(edgeOf(source.shown, pointer)), onScreen(pointer));

    const shown = peers.flatMap(({ person, at }) => {
      if (!at) return [];
      const [cursor, [x, y]] = [paint(cursors.get(person.user), hueOf(person.name)), onScreen(at)];
      setText(cursor.children[0], person.name || "Someone");
      cursor.style.translate = `${x}px ${y}px`;
      return [cursor];
    });
    arrange(crowd, shown);
    cursors.sweep();
  }

  return { element, draw };
}
