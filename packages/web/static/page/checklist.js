/** How far a card's checklist has come. Its items are cards, which details.js lists. */

import { h, setAttribute, setText, show } from "./dom.js";
import { kindOf, subtreeOf } from "./kinds.js";

/** @import { Board, Entity } from "../dotboard.js" */

/** Items count at any depth. @param {Board} board @param {Entity} entity */
export function progressOf(board, entity) {
  const below = [...subtreeOf(board, entity)].slice(1).map(([one]) => one);
  const items = below.filter((one) => kindOf(board, one).isChecklist);
  return { done: items.filter(({ values }) => values.done).length, total: items.length };
}

/** @param {Board} board */
export function progressBar(board) {
  const [bar, words] = [h("progress", { "aria-label": "Progress" }), h("span", { class: "count" })];
  const element = h("div", { class: "ticked" }, bar, words);
  /** @param {Entity} entity */
  function draw(entity) {
    const { done, total } = progressOf(board, entity);
    setAttribute(bar, "max", total || 1);
    setAttribute(bar, "value", done);
    setText(words, `${done} of ${total} done`);
    show(element, total);
  }
  return { element, draw };
}
