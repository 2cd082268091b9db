/** A sticker or a group on the wall. It touches its elements only when what it shows changes. */

import { ops } from "../dotboard.js";
import { act, attempt } from "./act.js";
import { repeatable } from "./clicks.js";
import { button, icon, iconButton, paint } from "./controls.js";
import { fill, h, setAttribute, setText, show, watcher } from "./dom.js";
import { canEdit, openEditor } from "./editor.js";
import { byArrow, canMove, groupOf, itemOf, moveTo } from "./moves.js";
import { counted, excerpt, textOf } from "./words.js";

/** @import { PageBoard as Board } from "./board.js" */
/** @import { RetroEntity, Id, Item } from "../client/types.js" */

/**
 * @typedef {object} Scene What every card needs to know, worked out once for a draw.
 * @property {Set<Id>} mine
 * @property {Set<Id>} unsent Empty while online, where it would only flicker.
 * @property {Map<Id, Id[]>} ownVotes By target.
 * @property {Map<Id, string>} editors Who else is editing what.
 * @property {boolean} voting
 * @property {boolean} ranked
 */

/** @param {Board} board @param {Id} id */
export function card(board, id) {
  const kind = itemOf(board, id)?.kind;
  const [changed, reworded] = [watcher(), watcher()];
  /** @type {Id[]} */
  let ownVotes = [];

  const edit = () => openEditor(board, id);
  const text = h("div", { class: "words" });
  const tag = h("p", { class: "tag" });
  const note = h("span", { class: "note" });
  const grip = iconButton("grip", "Drag, or use the arrow keys", edit);
  const pen = iconButton("edit", "Edit", edit);
  const less = iconButton("minus", "Take a vote back", () => act(board, ops.Unvote(ownVotes[0])));
  const dots = h("span", { class: "dots", role: "img" });
  const more = button("vote", () => act(board, ops.Vote(id)), icon("plus"), "Vote");
  repeatable(less, more);
  const total = h("span", { class: "total" });
  const tools = h("div", { class: "tools" }, pen, grip);
  const footer = h("div", { class: "footer" }, note, less, dots, more, total);
  const members = kind === "group" ? h("ul", { class: "cards" }) : null;
  const face = h("div", { class: "face" }, tag, tools, text, footer);
  const element = h("li", { class: `card ${kind}`, "data-id": id, tabindex: -1 }, face, members);

  text.addEventListener("click", () => pen.hidden || !getSelection()?.isCollapsed || edit());
  grip.addEventListener("keydown", (event) => {
    const item = itemOf(board, id);
    if (!item || !event.key.startsWith("Arrow")) return;
    event.preventDefault();
    const destination = byArrow(board, item, event.key);
    if (destination) attempt(() => moveTo(board, item, destination));
    requestAnimationFrame(() => element.scrollIntoView({ block: "nearest" }));
  });

  /** @param {Item} item @param {Scene} scene @param {string} label its rank and column, if ranked */
  function draw(item, scene, label) {
    const parts = item.kind === "group" ? [item, ...item.stickers] : [item];
    ownVotes = parts.flatMap((part) => scene.ownVotes.get(part.id) ?? []);
    const loose = !groupOf(item);
    const color = item.kind === "sticker" ? item.color : "";
    const remark = remarkOn(board, item, scene);
    const rights = [board.role, board.phase, scene.mine.has(id), scene.voting];
    if (!changed(item.variants, color, item.votes, ownVotes, loose, remark, label, rights)) return;

    const [editable, movable] = [canEdit(board, item), !scene.ranked && canMove(board, item)];
    const about = excerpt(item);
    if (color) paint(element, color);
    element.classList.toggle("movable", movable);
    // Drawn again at a mere vote, it would lose its focus, selection and scroll.
    if (reworded(item.variants, editable)) drawText(text, item, editable && edit);
    setText(tag, label);
    setText(note, remark);
    setText(total, counted(item.votes, "vote"));
    fill(dots, ...ownVotes.slice(0, 10).map(() => h("i")));
    setAttribute(dots, "aria-label", `${ownVotes.length} of yours`);
    setAttribute(grip, "aria-label", `Move with the arrow keys: ${about}`);
    setAttribute(pen, "aria-label", `Edit: ${about}`);
    setAttribute(more, "aria-label", `Vote for: ${about}`);
    setAttribute(less, "aria-label", `Take a vote back from: ${about}`);
    show(tag, label);
    show(grip, movable);
    show(pen, editable);
    show(more, loose && scene.voting);
    show(less, loose && scene.voting && ownVotes.length);
    show(dots, loose && ownVotes.length);
    show(total, loose && item.votes);
    show(footer, remark || (loose && (scene.voting || item.votes)));
  }

  return { element, members, draw };
}

/** @param {Board} board @param {RetroEntity} entity @param {Scene} scene */
export function remarkOn(board, { id, kind }, { unsent, editors }) {
  if (unsent.has(id)) return "Not sent yet";
  if (editors.has(id)) return `${editors.get(id)} is editing…`;
  return (kind === "sticker" && board.author(id)) || "";
}

/**
 * An entity's text, or its variants side by side.
 * @param {HTMLElement} element @param {RetroEntity} entity @param {false | (() => void)} resolve
 */
export function drawText(element, entity, resolve) {
  const { variants } = entity;
  const paragraph = (/** @type {string} */ text) => {
    const long = text.length > 500 || text.split("\n").length > 12;
    return h("p", { class: long ? "text long" : "text", dir: "auto", tabindex: long && 0 }, text);
  };
  element.classList.toggle("blank", !variants.some(Boolean));
  if (variants.length === 1) return fill(element, paragraph(textOf(entity)));
  const choose = resolve && button("plain small", resolve, "Resolve");
  if (choose) choose.addEventListener("click", (event) => event.stopPropagation());
  fill(
    element,
    h("p", { class: "conflict" }, icon("alert"), `${variants.length} versions`, choose),
    h("div", { class: "variants" }, ...variants.map((text) => paragraph(text || "(empty)"))),
  );
}
