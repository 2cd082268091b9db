/** The wall: columns of cards, or one ranked list once the votes are in. And the other kinds' lists. */

import { acceptFiles } from "./attachments.js";
import { cardPool } from "./card.js";
import { redraw } from "./commands.js";
import { CARD_DIALOGS } from "./details.js";
import { discussionPanel } from "./discussion.js";
import { arrange, h, pool, setAttribute, setText, show } from "./dom.js";
import { enableDrag } from "./drag.js";
import { drawContextOf } from "./draw-context.js";
import { filterBar } from "./filters.js";
import { kindOf, kindsOf } from "./kinds.js";
import { columnTitle } from "./labels.js";
import { columnLane, listLane } from "./lanes.js";
import { isAllOnCanvas, isOnCanvas, lazyCanvas } from "./lazy-canvas.js";
import { ranking } from "./moves.js";

/** @import { Board } from "../dotboard.js" */

const MINUTE_MS = 60_000;

/** @param {Board} board @returns {import("./dom.js").Part} */
export function wall(board) {
  const cards = cardPool(board, CARD_DIALOGS);
  const columns = pool((id) => columnLane(board, id));
  const lists = pool((kind) => listLane(board, kindOf(board, { kind })));
  const [title, order] = [h("h2"), h("ol", { class: "cards" })];
  const nothing = h("p", { class: "empty" }, "There is nothing to discuss.");
  const ranked = h("section", { class: "lane ranked" }, h("header", {}, title), order, nothing);
  const discussed = discussionPanel(board);
  const element = h("main", { class: "wall", tabindex: -1 });
  const filters = filterBar(board, draw);
  enableDrag(board, element);
  acceptFiles(board);
  setInterval(redraw, MINUTE_MS); // A card becomes overdue with no event of the board's.
  const canvas = lazyCanvas(board, CARD_DIALOGS);

  function draw() {
    if (isAllOnCanvas(board)) {
      show(filters.element, false);
      arrange(element, canvas.elements());
    } else drawLanes();
    setAttribute(element, "data-phase", board.phase);
    canvas.draw();
  }

  function drawLanes() {
    const [context, kinds] = [drawContextOf(board), [...kindsOf(board).values()]];
    const [current, passes] = [discussed.draw(context), filters.draw()];

    const top = context.ranked ? ranking(board) : [];
    const voted = board.ballots === null && top.some(({ entity }) => entity.votes);
    const rows = top.map(({ entity, rank }) => {
      const row = cards.draw(
        entity,
        context,
        (voted ? `${rank} · ` : "") + columnTitle(board, entity.column),
      );
      setAttribute(row, "aria-current", entity === current && "true");
      return row;
    });
    arrange(order, rows);
    setText(title, voted ? "Most votes first" : "To discuss");
    show(nothing, !top.length);

    const ids = kinds.some(({ inColumns }) => inColumns) ? [...board.view().columns.keys()] : [];
    const shownColumns = ids
      .map((id) => columns.get(id))
      .filter((lane) => lane.draw(context, cards.draw, passes) || !context.ranked);
    const shownLists = kinds
      .filter((kind) => !kind.anchor && !isOnCanvas(board, kind))
      .map(({ name }) => lists.get(name))
      .filter((lane) => lane.draw(context, cards.draw));
    const lanes =
      context.quiet || context.ranked
        ? [...shownLists, ...shownColumns]
        : [...shownColumns, ...shownLists];
    const first = context.ranked ? [ranked, ...(current ? [discussed.element] : [])] : [];
    arrange(element, [...canvas.elements(), ...first, ...lanes.map((lane) => lane.element)]);
    setAttribute(
      element,
      "data-layout",
      current ? "stage" : context.ranked ? "ranked" : ids.length ? "columns" : "lists",
    );
    setAttribute(element, "data-spent", board.votesLeft === 0);
    for (const kept of [cards, columns, lists]) kept.sweep();
  }

  return { element: h("div", { class: "slot" }, filters.element, element), draw };
}
