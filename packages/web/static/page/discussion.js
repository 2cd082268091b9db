/** The card that is being discussed. The facilitator picks it, and every page follows. */

import { makeCurrent, redraw, say } from "./commands.js";
import { button, icon, iconButton } from "./controls.js";
import { cardPreview, detailsPanel } from "./details.js";
import { elementOf, h, setAttribute, setText, show } from "./dom.js";
import { repeatable } from "./double-click.js";
import { entityOf, kindOf } from "./kinds.js";
import { columnTitle, counted } from "./labels.js";
import { liveOne, ranking } from "./moves.js";

/** @import { Board, Entity, Id } from "../dotboard.js" */

/** Until the facilitator picks one, it is the first. @param {Board} board */
export function agendaOf(board) {
  const cards = ranking(board).map(({ entity }) => entity);
  const picked = entityOf(board, board.current);
  const ids = picked ? [picked.id, picked.holder] : [];
  let at = cards.findIndex(({ id }) => ids.includes(id));
  if (at < 0) at = picked ? successorOf(board, picked, cards) : 0;
  return { cards, at, current: /** @type {Entity | undefined} */ (cards[at]) };
}

/**
 * Where the discussion goes on when its item has left the agenda: at a card that was in it, or at
 * the one that was ranked next.
 * @param {Board} board @param {Entity} gone @param {Entity[]} cards the agenda
 */
function successorOf(board, gone, cards) {
  const freed = cards.findIndex((one) => one.values[kindOf(board, one).inside] === gone.id);
  if (freed >= 0) return freed;
  const columns = [...board.view().columns.keys()];
  const columnOf = (/** @type {Entity} */ { column }) => columns.indexOf(column ?? "");
  const next = cards.findIndex((one) => {
    const isBelow = (one.place?.[1] ?? "") > (gone.place?.[1] ?? "");
    return (gone.votes - one.votes || columnOf(one) - columnOf(gone) || Number(isBelow)) > 0;
  });
  return next < 0 ? Math.max(cards.length - 1, 0) : next;
}

/** @param {Board} board */
export function discussionPanel(board) {
  /** @param {number} step */
  function turn(step) {
    const { cards, at } = agendaOf(board);
    isTyping = false;
    if (cards[at + step]) makeCurrent(board, cards[at + step].id);
  }
  const [where, head] = [h("p", { class: "count", role: "status" }), cardPreview(board)];
  const back = iconButton("back", "Previous item", () => turn(-1));
  const next = button("plain small", () => turn(1), "Next item", icon("next"));
  repeatable(back, next);
  const turning = h("div", { class: "turning" }, back, next);
  const title = h("h2");
  const rejoin = button("plain small", () => setTyping(false), "Join the others");
  const header = h("header", {}, h("div", { class: "grow" }, title, where), rejoin, turning);
  const element = h("section", { class: "stage", tabindex: -1 }, header, head.element);
  /** @type {ReturnType<typeof detailsPanel> & { id: Id } | undefined} */
  let said;

  // Whoever is typing stays with their item until they post, clear the box or go elsewhere.
  let isTyping = false;
  /** @param {boolean} now */
  function setTyping(now) {
    isTyping = now;
    if (!now && !rejoin.hidden) redraw();
  }
  element.addEventListener("input", ({ target }) => setTyping(Object(target).value !== ""));
  element.addEventListener("submit", ({ target }) =>
    setTyping(Object(target).querySelector("textarea").value !== ""),
  );
  // Not at the loss of focus, which would move the page between a press and its click.
  for (const type of ["click", "keyup"]) {
    addEventListener(type, () => element.contains(document.activeElement) || setTyping(false));
  }

  /** @param {Entity | undefined} entity */
  function turnTo(entity) {
    const isInABox = document.activeElement?.matches("textarea, input");
    if (entity && said && !isInABox) element.scrollIntoView({ block: "nearest" });
    isTyping = false;
    if (said) elementOf(said.id)?.removeAttribute("aria-current");
    said?.close();
    said?.element.remove();
    said = entity && { ...detailsPanel(board, entity, false), id: entity.id };
    if (said) element.append(said.element);
  }

  /** Returns the card that it shows. @param {import("./draw-context.js").DrawContext} context */
  function draw(context) {
    const { cards = [], at = 0, current = undefined } = context.discussing ? agendaOf(board) : {};
    const shown = (isTyping && context.ranked && liveOne(board, said?.id)) || current;
    if (shown?.id !== said?.id) turnTo(shown);
    const isBehind = shown?.id !== current?.id;
    if (isBehind && rejoin.hidden)
      say("The others have moved on. You can finish what you are typing.");
    show(rejoin, isBehind);
    if (!shown) return undefined;
    head.draw(shown);
    said?.draw(shown, context);
    setText(title, isBehind ? "Finish what you are typing" : "Now discussing");
    show(turning, !isBehind && board.canCommand("set_current"));
    if (isBehind || !current) {
      setText(where, "The others have moved on.");
      return shown;
    }
    const isCounted = current.votes && board.ballots === null;
    const votes = isCounted ? ` · ${counted(current.votes, "vote")}` : "";
    setText(where, `${at + 1} of ${cards.length} · ${columnTitle(board, current.column)}${votes}`);
    // Not `disabled`, which would drop the focus of whoever has just pressed it.
    setAttribute(back, "aria-disabled", at === 0 && "true");
    setAttribute(next, "aria-disabled", at === cards.length - 1 && "true");
    return current;
  }

  return { element, draw };
}
