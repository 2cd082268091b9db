/** The canvas, for any kind that has a point. The wall loads this only for a type that has one. */

import { say } from "../commands.js";
import { h, keepingFocus, setAttribute, setText, show } from "../dom.js";
import { drawContextOf } from "../draw-context.js";
import { withArticle, wordingsOf } from "../labels.js";
import { recall, remember, scope } from "../storage.js";
import { editorOf, UnsavedText } from "../unsaved-text.js";
import { Controller } from "./controller.js";
import { addableKinds, boxForNew, createArrow, isTypedInPlace, openShapeForm } from "./creating.js";
import { mayReword } from "./edits.js";
import { itemLayer } from "./items.js";
import { INSTRUCTIONS, listenToKeys } from "./keyboard.js";
import { overlay } from "./overlay.js";
import { listenToPointers } from "./pointer.js";
import { peersOn, sharer } from "./presence.js";
import { asOneDrag } from "./scene.js";
import { pagesBar, rightsOf, selectionBar, toolsBar, zoomBar } from "./toolbars.js";
import { textEditor } from "./typing.js";

/** @import { Board, Id } from "../../dotboard.js" */
/** @import { Dialogs } from "../card.js" */
/** @import { Kind } from "../kinds.js" */
/** @import { Point } from "./geometry.js" */
/** @import { Item } from "./scene.js" */
/**
 * @typedef {object} Actions What the pointer, the keys and the buttons do that needs the elements.
 * @property {(kind?: Kind, at?: Point) => void} add By default the first kind, near the middle.
 * @property {(item: Item) => void} edit
 * @property {() => void} endTyping
 * @property {() => void} beginArrow From the selected shape.
 * @property {(target: Item | undefined) => void} endArrow
 * @property {(id?: Id) => void} focus An item, or else the canvas itself.
 * @property {() => void} focusButtons
 * @property {() => void} draw At once.
 */

const GRID = 24;
/** Below this zoom no text can be read, so none is drawn. */
const FAR_ZOOM = 0.2;

await new Promise((resolve) => {
  const href = new URL("canvas.css", import.meta.url);
  document.head.append(h("link", { rel: "stylesheet", href, load: resolve, error: resolve }));
});

let made = 0;

/**
 * @param {Board} board
 * @param {Dialogs | null} opened what a shape opens, or null for a board as it was, which is only looked at
 * @returns {import("../dom.js").Part}
 */
export function canvas(board, opened) {
  const [isLive, dialogs] = [opened !== null, opened ?? { edit() {}, details() {} }];
  const pageKey = `page ${scope()}`;
  const news = h("p", { class: "spoken", role: "status" });
  const announce = (/** @type {string} */ text) => news.replaceChildren(text);
  const controller = new Controller(
    board,
    recall("sessionStorage", pageKey) || null,
    drawSoon,
    announce,
  );
  const { camera } = controller;

  /** @type {Actions} */
  const actions = {
    add(kind = addableKinds(controller)[0], at = undefined) {
      if (!kind) return;
      editor.save();
      const box = boxForNew(controller, kind, at);
      camera.reveal(box);
      controller.select([]);
      if (isTypedInPlace(kind)) editor.add(kind, box);
      else openShapeForm(controller, kind, box);
    },
    edit(item) {
      // The dialog has room for several versions, and for what was left unsaved in it.
      const isPlain =
        wordingsOf(board, item.entity).length === 1 &&
        !new UnsavedText(board, editorOf(item.id)).found;
      controller.select([item.id]);
      if (isPlain && mayReword(board, item)) editor.edit(item);
      else dialogs[rightsOf(controller).edit ? "edit" : "details"](board, item.id);
    },
    endTyping: () => editor.save(),
    beginArrow() {
      const [{ id }] = controller.selection;
      controller.arrowFrom = id;
      actions.focus(id);
      say("Choose the shape that it leads to, by a click, or by Tab and Enter.");
    },
    endArrow(target) {
      const source = controller.scene.items.get(controller.arrowFrom ?? "");
      controller.arrowFrom = null;
      if (!source || !target || target.ends || target === source) return;
      const id = createArrow(controller, source, target);
      if (!id) return;
      controller.select([id]);
      actions.focus(id);
    },
    focus(id) {
      const item = controller.scene.items.get(id ?? "");
      if (item) camera.reveal(item.box);
      drawCanvas(id);
      (items.elementOf(id ?? "") ?? surface).focus({ preventScroll: true });
    },
    draw: () => drawCanvas(),
    focusButtons() {
      drawCanvas();
      const bar = controller.selected.size ? selection : tools;
      /** @type {HTMLElement | null} */ (
        bar.element.querySelector("button:not([hidden], [hidden] *)")
      )?.focus();
    },
  };

  const [items, over] = [itemLayer(controller), overlay(controller)];
  const editor = textEditor(controller, actions);
  const [pages, tools] = [pagesBar(controller, dialogs), toolsBar(controller, actions)];
  const [zoom, selection] = [zoomBar(controller), selectionBar(controller, actions, dialogs)];
  const help = h("p", { id: `canvas-keys-${++made}`, hidden: true }, INSTRUCTIONS);
  const hint = h("p", { class: "empty" });
  const named = {
    role: "application",
    "aria-label": isLive ? "Canvas" : "Canvas as it was",
    "aria-describedby": help.id,
  };
  const surface = h(
    "div",
    { class: "surface", tabindex: 0, ...named },
    hint,
    items.element,
    over.element,
    editor.element,
  );
  // The buttons come first, since Tab goes through all the shapes.
  const bars = [pages, tools, zoom, selection].map(({ element }) => element);
  const element = h("div", { class: "canvas" }, ...bars, surface, help, news);
  listenToPointers(controller, surface, actions);
  listenToKeys(controller, surface, actions);

  const shareSoon = sharer(board, () => {
    const { scene, pointer, dragged, dropped } = controller;
    return { scene, pointer, drag: asOneDrag(dragged) ?? dropped };
  });

  let lastTop = 0;
  new ResizeObserver(([{ contentRect }]) => {
    const [{ width, height }, was] = [contentRect, camera.width];
    if (!width) return;
    // A notice that comes or goes above the canvas must not move what is under the pointer.
    const top = surface.getBoundingClientRect().top + scrollY;
    camera.resize(width, height, top - lastTop);
    lastTop = top;
    if (width !== was && !camera.isSteered && !editor.isOpen()) controller.fit();
    if (!was && isLive) editor.resume();
    editor.reveal();
    drawCanvas();
  }).observe(surface);

  // The search asks for an entity, which may be on another page or have no element yet.
  function reveal(/** @type {Event} */ event) {
    const item = controller.find(/** @type {CustomEvent} */ (event).detail);
    if (!item) return;
    controller.select([item.id]);
    actions.focus(item.id);
  }
  if (isLive) {
    addEventListener("reveal", reveal);
    addEventListener("redraw", items.refresh);
  }

  let due = false;
  function drawSoon() {
    if (!due) requestAnimationFrame(() => due && keepingFocus(drawCanvas));
    due = true;
  }

  /** What the buttons were last drawn for. @type {unknown[]} */
  let drawnFor = [];
  let rights = rightsOf(controller);

  /** They ask the rules, so they are left alone while only a pointer moves. */
  function drawButtons() {
    const { scene, selected } = controller;
    const now = [
      scene.page,
      scene,
      scene.version,
      selected,
      board.role,
      board.phase,
      board.archived,
      board.settings,
    ];
    if (now.every((value, at) => value === drawnFor[at])) return;
    if (isLive && scene.page !== drawnFor[0]) remember("sessionStorage", pageKey, scene.page);
    [drawnFor, rights] = [now, rightsOf(controller)];
    pages.draw();
    if (isLive) selection.draw(rights, () => drawContextOf(board));
    else show(selection.element, false);
    const [kind] = tools.draw();
    const invitation = kind && `Double-click anywhere to add ${withArticle(kind.noun)}.`;
    setText(hint, `Nothing here yet. ${invitation ?? ""}`);
  }

  /** @param {Id} [focused] an item that is about to get the focus */
  function drawCanvas(focused) {
    due = false;
    if (!camera.width) return;
    const hadFocus = element.contains(document.activeElement);
    const active = document.activeElement?.closest("[data-id]")?.getAttribute("data-id");
    const { scene, dragged } = controller;
    const peers = peersOn(board, scene.page);
    if (!board.pending || !board.connected) controller.dropped = null;
    scene.applyDrags([...peers.flatMap(({ drag }) => drag ?? []), ...dragged]);

    drawButtons();
    zoom.draw();
    tools.drawPicking();
    items.draw(peers, focused ?? active ?? undefined);
    editor.draw();
    over.draw(peers, rights, editor.isOpen());
    show(hint, !scene.items.size && !editor.isOpen());

    const [x, y] = [-camera.x * camera.zoom, -camera.y * camera.zoom];
    for (const layer of [items.element, editor.element]) {
      layer.style.transform = `translate(${x}px, ${y}px) scale(${camera.zoom})`;
    }
    // The dots stay about as far apart at any zoom.
    const grid = GRID * camera.zoom * 2 ** -Math.round(Math.log2(camera.zoom));
    surface.style.backgroundSize = `${grid}px ${grid}px`;
    surface.style.backgroundPosition = `${x % grid}px ${y % grid}px`;
    setAttribute(items.element, "data-far", camera.zoom < FAR_ZOOM);
    setAttribute(surface, "data-aiming", controller.isPicking || controller.arrowFrom !== null);
    if (hadFocus && document.activeElement?.closest("[hidden]")) surface.focus();
    if (isLive) shareSoon();
  }

  return { element, draw: () => drawCanvas() };
}
