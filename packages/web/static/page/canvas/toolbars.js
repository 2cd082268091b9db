/** The buttons over the canvas: the pages, what can be added, the zoom, and those for the selection. */

import { attempt } from "../commands.js";
import { button, icon, iconButton, PALETTE, paint } from "../controls.js";
import { arrange, h, pool, setAttribute, setText, show } from "../dom.js";
import { repeatable } from "../double-click.js";
import { canEdit } from "../form.js";
import { entityOf, kindOf } from "../kinds.js";
import { capital, withArticle, wordingsOf } from "../labels.js";
import { ballot } from "../votes.js";
import { addableKinds, createPage, isPlainPage, mayCreate } from "./creating.js";
import { arrowKindsFor, mayColor, mayDelete, mayResize, mayReword } from "./edits.js";
import { ZOOM_STEP } from "./keyboard.js";

/** @import { Dialogs } from "../card.js" */
/** @import { DrawContext } from "../draw-context.js" */
/** @import { Actions } from "./canvas.js" */
/** @import { Controller } from "./controller.js" */
/** @import { Item } from "./scene.js" */
/** @typedef {ReturnType<typeof rightsOf>} Rights */

/** What the rules let this user do to the selection. @param {Controller} controller */
export function rightsOf({ board, scene, selection }) {
  const only = selection.length === 1 ? selection[0] : undefined;
  /** @type {(item: Item) => boolean} */
  const mayConnect = (item) =>
    arrowKindsFor(scene, item).some((kind) => mayCreate(board, kind, { [kind.ends[0]]: item.id }));
  // Asking about each of thousands would be slow. A button does only what is allowed in any case.
  const some = selection.slice(0, 20);
  return {
    color: some.some((item) => mayColor(board, item)),
    remove: some.some((item) => mayDelete(board, item)),
    resize: Boolean(only && mayResize(board, only)),
    reword: Boolean(only && mayReword(board, only)),
    edit: Boolean(only && canEdit(board, only.entity)),
    connect: Boolean(only && mayConnect(only)),
  };
}

/** @param {string} kind its class @param {string} label @param {...import("../dom.js").Child} children */
const bar = (kind, label, ...children) =>
  h("div", { class: `bar ${kind}`, role: "group", "aria-label": label, tabindex: -1 }, ...children);

/** @param {Controller} controller @param {Dialogs} dialogs */
export function pagesBar(controller, dialogs) {
  const { board } = controller;
  const tabs = pool((page) => button("tab", () => controller.turnTo(page), h("bdi")));
  const list = h("div", { class: "tabs" });
  const edit = iconButton("edit", "", () => dialogs.edit(board, controller.scene.page));
  const addable = () =>
    controller.scene.kinds.pages.find((kind) => isPlainPage(kind) && mayCreate(board, kind));
  const add = iconButton("plus", "", () => {
    const kind = addable();
    if (kind) attempt(board, () => createPage(controller, kind));
  });
  const element = bar("pages", "Pages", list, edit, add);

  /** @param {HTMLElement} tool @param {string | false | undefined} label */
  function offer(tool, label) {
    for (const name of ["aria-label", "title"]) setAttribute(tool, name, label);
    show(tool, label);
  }
  function draw() {
    const { pages, page: current } = controller.scene;
    const shown = pages.map((page) => {
      const [tab, entity] = [tabs.get(page), entityOf(board, page)];
      const untitled = entity ? `Untitled ${kindOf(board, entity).noun}` : "Canvas";
      setText(tab.children[0], (entity && wordingsOf(board, entity)[0]) || untitled);
      setAttribute(tab, "aria-current", page === current && "page");
      return tab;
    });
    arrange(list, shown);
    tabs.sweep();
    const [entity, kind] = [entityOf(board, current), addable()];
    offer(edit, entity && canEdit(board, entity) && `Edit this ${kindOf(board, entity).noun}`);
    offer(add, kind && `Add ${withArticle(kind.noun)}`);
    show(element, entity || pages.length > 1);
  }
  return { element, draw };
}

/** @param {Controller} controller @param {Actions} actions */
export function toolsBar(controller, actions) {
  const adders = pool((name) => {
    const kind = kindOf(controller.board, { kind: name });
    const adder = button("adder", () => actions.add(kind), icon("plus"), capital(kind.noun));
    setAttribute(adder, "aria-label", `Add ${withArticle(kind.noun)}`);
    return adder;
  });
  const pick = iconButton("select", "Select several", () => {
    controller.isPicking = !controller.isPicking;
    controller.changed();
  });
  const element = bar("adding", "Tools");
  let schema = controller.board.schema;

  function draw() {
    if (schema !== controller.board.schema) adders.sweep(); // they hold the old kinds
    schema = controller.board.schema;
    const kinds = addableKinds(controller);
    const shown = kinds.map(({ name }) => adders.get(name));
    arrange(element, [...shown, pick]);
    adders.sweep();
    show(element, !controller.board.isReadOnly() && !controller.board.archived);
    return kinds;
  }
  const drawPicking = () => setAttribute(pick, "aria-pressed", String(controller.isPicking));
  return { element, draw, drawPicking };
}

/** @param {Controller} controller */
export function zoomBar(controller) {
  const { camera } = controller;
  const zoomBy = (/** @type {number} */ factor) => () => {
    camera.zoomBy(factor);
    controller.changed();
  };
  const out = iconButton("minus", "Zoom out", zoomBy(1 / ZOOM_STEP));
  const closer = iconButton("plus", "Zoom in", zoomBy(ZOOM_STEP));
  const all = button("level", () => controller.fit());
  all.title = "Show everything";
  repeatable(out, closer);
  function draw() {
    const level = `${Math.round(camera.zoom * 100)}%`;
    setText(all, level);
    setAttribute(all, "aria-label", `${level}. Show everything`);
  }
  return { element: bar("zoom", "Zoom", out, all, closer), draw };
}

/** @param {Controller} controller @param {Actions} actions @param {Dialogs} dialogs */
export function selectionBar(controller, actions, dialogs) {
  const { board } = controller;
  const only = () => controller.selection[0];
  const colors = [...PALETTE.keys()].map((color) => {
    const click = () => controller.paint(color);
    const label = `Colour it ${color}`;
    return paint(h("button", { class: "swatch", "aria-label": label, title: label, click }), color);
  });
  const palette = h("div", { class: "palette" }, ...colors);
  const reword = iconButton("edit", "Edit the text", () => actions.edit(only()));
  const connect = iconButton("next", "Connect it to another", actions.beginArrow);
  const fields = iconButton("settings", "Edit all fields", () => dialogs.edit(board, only().id));
  const open = iconButton("comments", "Open", () => dialogs.details(board, only().id));
  const remove = iconButton("trash", "Delete", () => controller.remove());
  const [ballots, votes] = [pool((id) => ballot(board, id)), h("div", { class: "votes" })];
  const buttons = h("div", { class: "buttons" }, reword, connect, fields, open, remove);
  const element = bar("selection", "Selection", palette, votes, buttons);
  element.addEventListener("keydown", ({ key }) => key === "Escape" && actions.focus(only()?.id));

  /** @param {Rights} rights @param {() => DrawContext} context */
  function draw(rights, context) {
    const { selection } = controller;
    const one = selection.length === 1 ? selection[0] : undefined;
    for (const swatch of colors) {
      const has = (/** @type {Item} */ { entity, kind }) =>
        !kind.color || entity.values[kind.color] === swatch.dataset.color;
      setAttribute(swatch, "aria-pressed", String(selection.every(has)));
    }
    const own = one?.kind.votable ? [ballots.get(one.id)] : [];
    if (one) own[0]?.draw(one.entity, context(), true);
    arrange(
      votes,
      own.map(({ element }) => element),
    );
    ballots.sweep();
    show(palette, rights.color);
    show(reword, rights.reword);
    show(connect, rights.connect);
    show(fields, rights.edit);
    show(open, one && !one.ends);
    show(remove, rights.remove);
    show(element, rights.color || buttons.querySelector("button:not([hidden])"));
  }
  return { element, draw };
}
