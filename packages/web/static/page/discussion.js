/** The card that is being discussed. The facilitator picks it, and every page follows. */

import { makeCurrent, say } from "./commands.js";
import { button, icon, iconButton } from "./controls.js";
import { cardPreview, detailsPanel } from "./details.js";
import { h, setAttribute, setText, show } from "./dom.js";
import { repeatable } from "./double-click.js";
import { columnTitle, counted } from "./labels.js";
import { liveOne, ranking } from "./moves.js";

/** @import { Board, Entity, Id } from "../dotboard.js" */

/** Until the facilitator picks one, it is the first. @param {Board} board */
export function agendaOf(board) {
  const cards = ranking(board).map(({ entity }) => entity);
  const ids = [board.current, liveOne(board, board.current)?.holder];
  const at = Math.max(
    cards.findIndex(({ id }) => ids.includes(id)),
    0,
  );
  return { cards, at, current: /** @type {Entity | undefined} */ (cards[at]) };
}

/** @param {Board} board */
export function discussionPanel(board) {
  /** @param {number} step */
  function turn(step) {
    const { cards, at } = agendaOf(board);
    if (cards[at + step]) makeCurrent(board, cards[at + step].id);
  }
  const [where, head] = [h("p", { class: "count", role: "status" }), cardPreview(board)];
  const back = iconButton("back", "Previous item", () => turn(-1));
  const next = button("plain small", () => turn(1), "Next item", icon("next"));
  repeatable(back, next);
  const turning = h("div", { class: "turning" }, back, next);
  const heading = h("div", { class: "grow" }, h("h2", {}, "Now discussing"), where);
  const header = h("header", {}, heading, turning);
  const element = h("section", { class: "stage", tabindex: -1 }, header, head.element);
  /** @type {ReturnType<typeof detailsPanel> & { id: Id } | undefined} */
  let said;

  /** @param {Entity | undefined} entity */
  function turnTo(entity) {
    const typing = document.activeElement?.matches("textarea, input");
    if (entity && typing && element.contains(document.activeElement)) {
      say("The facilitator has turned to another item. What you typed is kept with the last one.");
    }
    if (entity && said && !typing) element.scrollIntoView({ block: "nearest" });
    said?.close();
    said?.element.remove();
    said = entity && { ...detailsPanel(board, entity, false), id: entity.id };
    if (said) element.append(said.element);
  }

  /** Returns the current card. @param {import("./draw-context.js").DrawContext} context */
  function draw(context) {
    const { cards = [], at = 0, current = undefined } = context.discussing ? agendaOf(board) : {};
    if (current?.id !== said?.id) turnTo(current);
    if (!current) return undefined;
    const isCounted = current.votes && board.ballots === null;
    const votes = isCounted ? ` · ${counted(current.votes, "vote")}` : "";
    setText(where, `${at + 1} of ${cards.length} · ${columnTitle(board, current.column)}${votes}`);
    // Not `disabled`, which would drop the focus of whoever has just pressed it.
    setAttribute(back, "aria-disabled", at === 0 && "true");
    setAttribute(next, "aria-disabled", at === cards.length - 1 && "true");
    show(turning, board.canCommand("set_current"));
    head.draw(current);
    said?.draw(current, context);
    return current;
  }

  return { element, draw };
}
