/** A text that several people type in at once, with each one's caret. */

import { bindText, ops } from "../dotboard.js";
import { say } from "./commands.js";
import { hueOf, paint } from "./controls.js";
import { fill, h, setAttribute, show, watcher } from "./dom.js";
import { explain, labelOf } from "./labels.js";
import { linkTo, pieces } from "./text.js";
import { watchEdit } from "./unsaved-text.js";

/** @import { Board, Caret, Id } from "../dotboard.js" */

const AT_ONCE = "Saves as you type. Cancel does not undo it.";

/**
 * A text area can show nothing but text. So a copy of the text lies under it, unseen, with the
 * carets in it. The copy also gives the text area its height.
 * @param {Board} board @param {Id} id @param {string} name
 * @param {boolean} byCancel it stands beside a form that has a Cancel button
 * @returns {import("./details.js").Section}
 */
export function notes(board, id, name, byCancel, title = labelOf(name)) {
  const [changed, relinked] = [watcher(), watcher()];
  const box = h("textarea", { "aria-label": title, dir: "auto" });
  const under = h("div", { class: "under", "aria-hidden": "true", dir: "auto" });
  const links = h("p", { class: "links" });
  const pad = h("div", { class: "pad" }, under, box);
  const hint = h("small", { class: "muted" }, AT_ONCE);
  const element = h("section", { class: "notes" }, h("h3", {}, title), pad, hint, links);
  const binding = bindText(box, board, id, name, {
    onCarets: mirror,
    onError: (error) => say(explain(error)),
  });
  box.addEventListener("input", () => {
    watchEdit(id);
    mirror();
  });

  function mirror() {
    const { value } = box;
    if (!changed(value, binding.carets)) return;
    const carets = [...binding.carets].sort((left, right) => left.end - right.end);
    const marked = carets.flatMap((caret, at) => [
      value.slice(carets[at - 1]?.end ?? 0, caret.end),
      flag(caret),
    ]);
    // The last line needs something on it to take up room.
    fill(under, ...marked, value.slice(carets.at(-1)?.end ?? 0), " ");
    const addresses = [...new Set(pieces(value, () => "", String).filter(Boolean))];
    if (relinked(addresses)) fill(links, ...addresses.map(linkTo));
  }

  function draw() {
    const writable = board.can(ops.Splice(id, name, 0));
    setAttribute(box, "placeholder", writable && "Everyone can type here at once.");
    setAttribute(box, "aria-description", writable && byCancel && AT_ONCE);
    show(hint, writable && byCancel);
    show(element, writable || box.value);
    mirror();
  }

  return { element, draw, close: () => binding.close() };
}

/** @param {Caret} caret */
function flag(caret) {
  const name = caret.name || "Guest";
  return paint(h("span", { class: "caret", "data-name": name }), hueOf(name));
}
