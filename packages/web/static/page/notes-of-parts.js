/** Beside a card's own notes: those of the cards in it, and of the groups that they were in. */

import { notesOf } from "./badges.js";
import { arrange, h, show } from "./dom.js";
import { excerpt, labelOf, nameOf } from "./labels.js";
import { partsOf } from "./moves.js";
import { notes } from "./notes.js";

/** @import { Board, Id } from "../dotboard.js" */
/** @import { Section } from "./details.js" */

/** A box stays when it is emptied, since somebody may be typing in it. @param {Board} board @returns {Section} */
export function notesOfParts(board) {
  /** @type {Map<string, Section & { id: Id }>} */
  const boxes = new Map();
  const element = h("div", { class: "stack" });

  /** @type {Section["draw"]} */
  function draw(entity, context) {
    for (const { part, name } of notesOf(board, entity)) {
      const key = `${part.id} ${name}`;
      if (part.id === entity.id || boxes.has(key)) continue;
      const title = `${labelOf(name)} on “${nameOf(board, part, excerpt)}”`;
      boxes.set(key, { ...notes(board, part.id, name, false, title), id: part.id });
    }
    const parts = partsOf(board, entity);
    for (const [key, box] of boxes) {
      const part = parts.find(({ id }) => id === box.id);
      if (part) box.draw(part, context);
      else if (boxes.delete(key)) box.close?.();
    }
    arrange(
      element,
      [...boxes.values()].map((box) => box.element),
    );
    show(element, boxes.size);
  }

  function close() {
    for (const box of boxes.values()) box.close?.();
  }

  return { element, draw, close };
}
