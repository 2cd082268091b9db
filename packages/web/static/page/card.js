/** An entity of any kind, as a card. It touches its elements only when what it shows changes. */

import { ops } from "../dotboard.js";
import { badgesOf, briefly, chip, coverOf, detailBadgesOf, readersBadgeOf } from "./badges.js";
import { act, asOne, makeCurrent } from "./commands.js";
import { button, icon, iconButton, paint } from "./controls.js";
import { arrange, fill, h, pool, setAttribute, setText, show, watcher } from "./dom.js";
import { showImage } from "./files.js";
import { canEdit } from "./form.js";
import { kindOf, kindsOf, opensWhole, subtreeOf, targetsOf } from "./kinds.js";
import { excerpt, textOf, wordingsOf } from "./labels.js";
import { byArrow, canMove, groupOf, liveOne, moving } from "./moves.js";
import { staleness } from "./staleness.js";
import { paragraph } from "./text.js";
import { ballot, ownVotesOn } from "./votes.js";

/** @import { Board, Entity, Id } from "../dotboard.js" */
/** @import { DrawContext } from "./draw-context.js" */
/** @typedef {(entity: Entity, context: DrawContext, label?: string) => HTMLElement} DrawCard */
/** @typedef {Record<"edit" | "details", (board: Board, id: Id) => void>} Dialogs What a card opens. */

/** Cards below this depth are not nested further, since they would be too narrow to read. */
const MAX_NESTING = 5;

/** Keeps one card for each entity. Call `sweep` after each draw. @param {Board} board @param {Dialogs} dialogs */
export function cardPool(board, dialogs) {
  const cards = pool((id) => card(board, /** @type {Entity} */ (liveOne(board, id)), dialogs));
  const findStale = staleness(board);
  /** @type {((id: Id) => boolean) | undefined} */
  let isStale;

  /** A checklist shows in its card's dialog, and not on the card. @param {Entity} entity @param {number} depth */
  function nestedIn(entity, depth) {
    let below = depth < MAX_NESTING ? board.view().children(entity.id) : [];
    if (depth === MAX_NESTING - 1)
      below = [...subtreeOf(board, entity)].slice(1).map(([one]) => one);
    if (kindOf(board, entity).isChecklist) return below;
    return below.filter((one) => !kindOf(board, one).isChecklist);
  }

  /** @param {Entity} entity @param {DrawContext} context @returns {HTMLElement} */
  function draw(entity, context, label = "", depth = 0) {
    isStale ??= findStale(context);
    const { element, members, update, last, showsAuthor } = cards.get(entity.id);
    const remark = remarkOn(board, entity, context, showsAuthor);
    const hadAny = last.below.length > 0;
    if (isStale(entity.id) || label !== last.label || remark !== last.remark || depth) {
      update(entity, context, label, remark);
      Object.assign(last, { label, remark, below: nestedIn(entity, depth) });
    }
    if (!hadAny && !last.below.length) return element;
    arrange(
      members,
      last.below.map((child) => draw(child, context, "", depth + 1)),
    );
    return element;
  }

  function sweep() {
    cards.sweep();
    isStale = undefined;
  }
  return { draw, sweep };
}

/** @param {Board} board @param {Entity} first @param {Dialogs} dialogs */
function card(board, first, dialogs) {
  const { id } = first;
  const { isGroup, isPaper, isChecklist, anchor } = kindOf(board, first);
  const [changed, reworded, retold, recovered] = [watcher(), watcher(), watcher(), watcher()];
  /** @type {Entity | undefined} */
  let drawn;

  const edit = () => dialogs.edit(board, id);
  const tick = h("input", { type: "checkbox", class: "tick" });
  const text = h("div", { class: "words" });
  const tag = h("p", { class: "tag" });
  const [badges, note] = [h("div", { class: "facts" }), h("span", { class: "note" })];
  const grip = iconButton("grip", "Drag, or use the arrow keys", edit);
  const pen = iconButton("edit", "Edit", edit);
  const open = iconButton("comments", "Open", () => dialogs.details(board, id));
  const pick = iconButton("next", "Discuss this", () => makeCurrent(board, id));
  const votes = ballot(board, id);
  const tools = h("div", { class: "tools" }, pen, open, pick, grip);
  const footer = h("div", { class: "footer" }, badges, note, votes.element);
  const members = h("ul", { class: "cards" });
  const [cover, labels] = [h("div", { class: "cover" }), h("div", { class: "facts labels" })];
  const face = h("div", { class: "face" }, cover, tick, tools, tag, labels, text, footer);
  const look = isGroup
    ? "group"
    : isPaper
      ? "sticker"
      : anchor
        ? "remark"
        : isChecklist
          ? "tile todo"
          : "tile";
  const element = h("li", { class: `card ${look}`, "data-id": id, tabindex: -1 }, face, members);

  face.addEventListener("click", ({ target }) => {
    const onControl = /** @type {Element} */ (target).closest("a, button, input, .ballot");
    if (onControl || !getSelection()?.isCollapsed) return;
    const inOrder = element.closest(".ranked") ? [pick, open] : [pen, open];
    inOrder.find((tool) => !tool.hidden)?.click();
  });
  tick.addEventListener("change", () => {
    if (!act(board, ops.Write(id, { done: tick.checked }))) tick.checked = !tick.checked;
  });
  grip.addEventListener("keydown", (event) => {
    const entity = liveOne(board, id);
    if (!entity || !event.key.startsWith("Arrow")) return;
    event.preventDefault();
    const destination = byArrow(board, entity, event.key);
    if (destination) act(board, asOne(moving(board, entity, destination)));
    requestAnimationFrame(() => element.scrollIntoView({ block: "nearest", inline: "nearest" }));
  });

  /** @param {Entity} entity @param {DrawContext} context @param {string} label its rank and column, if ranked @param {string} remark */
  function update(entity, context, label, remark) {
    const loose = !groupOf(board, entity);
    const told = [
      ...readersBadgeOf(board, entity),
      ...briefly(badgesOf(board, entity, context.under)),
      ...(loose ? detailBadgesOf(board, entity) : []),
    ];
    const image = coverOf(board, entity);
    const own = [context.mine.has(id), ownVotesOn(entity, context), board.ballots === null];
    if (
      !changed(told, image, remark, own, label, loose, context.rightsOn(entity)) &&
      entity === drawn
    )
      return;
    drawn = entity;

    const kind = kindOf(board, entity);
    const editable = canEdit(board, entity);
    const movable = !context.ranked && canMove(board, entity);
    const whole = editable && opensWhole(board, entity);
    const about = excerpt(board, entity);
    if (kind.color) paint(element, String(entity.values[kind.color] ?? "gray"));
    element.classList.toggle("movable", movable);
    element.classList.toggle("done", kind.hasTick && entity.values.done === true);
    // The text is drawn only when it changes, or a vote would cost it its focus, selection and
    // scroll.
    if (reworded(wordingsOf(board, entity), editable))
      drawText(text, board, entity, editable && edit);
    if (retold(told)) {
      fill(labels, ...told.filter(({ look }) => look === "label").map(chip));
      fill(badges, ...told.filter(({ look }) => look !== "label").map(chip));
    }
    if (recovered(image)) {
      fill(cover);
      if (image) showImage(cover, board, image, "");
    }
    show(cover, image);
    votes.draw(entity, context, !whole || board.settings.mode !== "kanban");
    setText(tag, label);
    setText(note, remark);
    setAttribute(grip, "aria-label", `Move with the arrow keys: ${about}`);
    setAttribute(pen, "aria-label", `Edit: ${about}`);
    setAttribute(open, "aria-label", `Open: ${about}`);
    setAttribute(pick, "aria-label", `Discuss: ${about}`);
    setAttribute(tick, "aria-label", `Done: ${about}`);
    setAttribute(tick, "disabled", kind.hasTick && !board.can(ops.Write(id, { done: true })));
    tick.checked = entity.values.done === true;
    show(tick, kind.hasTick);
    show(text, kind.headline || !kind.anchor);
    show(tag, label);
    show(note, remark);
    show(grip, movable);
    show(pen, editable || (!kind.inColumns && board.can(ops.Delete(id))));
    show(
      open,
      loose &&
        !whole &&
        hasDetails(board, entity) &&
        (!context.quiet || detailBadgesOf(board, entity).length),
    );
    show(pick, label && context.discussing && board.canCommand("set_current"));
    show(footer, remark || badges.hasChildNodes() || !votes.element.hidden);
  }

  /** What it was last drawn with. @type {{ label?: string, remark?: string, below: readonly Entity[] }} */
  const last = { below: [] };
  return { element, members, update, last, showsAuthor: isPaper || anchor !== "" };
}

/**
 * Whether an entity takes notes, comments, reactions or children.
 * @param {Board} board @param {Entity} entity
 */
function hasDetails(board, entity) {
  const { notes, anchor } = kindOf(board, entity);
  const about = [...kindsOf(board).values()].filter(({ fields, anchor }) =>
    targetsOf(fields.get(anchor)).includes(entity.kind),
  );
  const isParent = [...kindsOf(board).values()].some(({ parents }) =>
    parents.includes(entity.kind),
  );
  return isParent || notes.length > 0 || about.some(({ isReaction }) => !(isReaction && anchor));
}

/** @param {Board} board @param {Entity} entity @param {DrawContext} context @param {boolean} showsAuthor */
function remarkOn(board, entity, { unsent, editors, mine }, showsAuthor) {
  const { id } = entity;
  if (unsent.has(id)) return "Not sent yet";
  if (editors.has(id)) return `${editors.get(id)} is editing…`;
  if (!showsAuthor) return "";
  return kindOf(board, entity).anchor && mine.has(id) ? "You" : (board.author(id) ?? "");
}

/**
 * An entity's text, or its variants side by side.
 * @param {HTMLElement} element @param {Board} board @param {Entity} entity
 * @param {false | (() => void)} resolve
 */
export function drawText(element, board, entity, resolve) {
  const wordings = wordingsOf(board, entity);
  element.classList.toggle("blank", !wordings.some(Boolean));
  if (wordings.length === 1) return fill(element, paragraph(textOf(board, entity)));
  const choose = resolve && button("plain small", resolve, "Resolve");
  fill(
    element,
    h("p", { class: "conflict" }, icon("alert"), `${wordings.length} versions`, choose),
    h("div", { class: "variants" }, ...wordings.map((text) => paragraph(text || "(empty)"))),
  );
}
