/** The search dialog. */

import { online } from "./commands.js";
import { button, form } from "./controls.js";
import { openDetails } from "./details.js";
import { openDialog } from "./dialog.js";
import { elementOf, fill, h, setText } from "./dom.js";
import { heirOf } from "./former-groups.js";
import { entityOf, kindOf } from "./kinds.js";
import { capital, counted, excerpt, isBeforeReveal, secretsOf } from "./labels.js";
import { isHusk } from "./moves.js";

/** @import { Board, Hit } from "../dotboard.js" */

const PAUSE_MS = 150;

/** @param {Board} board */
export function openSearch(board) {
  const attributes = { type: "search", "aria-label": "Search the board", autofocus: true };
  const box = h("input", { ...attributes, placeholder: "A word, or a question", dir: "auto" });
  const [status, list] = [h("p", { class: "muted", role: "status" }), h("ul", { class: "hits" })];
  const dialog = openDialog("Search", form("stack", search, box, status), list);
  const secret = isBeforeReveal(board)
    ? `${capital(secretsOf(board))} can be found once they are revealed.`
    : "";
  setText(status, secret);
  let pause = 0;
  box.addEventListener("input", () => {
    clearTimeout(pause);
    pause = setTimeout(search, PAUSE_MS);
  });

  // In a search box, a browser spends the first Escape on clearing the text.
  box.addEventListener("keydown", (event) => {
    if (event.key === "Escape" && !event.isComposing) dialog.close();
  });

  function search() {
    const query = box.value;
    return online(board, async () => {
      const hits = (await board.search(query, { limit: 20 })).filter((hit) => shows(board, hit));
      if (query !== box.value) return;
      setText(status, secret || (query.trim() && counted(hits.length, "result")));
      fill(list, ...hits.map((hit) => h("li", {}, result(hit))));
    });
  }

  /** @param {Hit} hit */
  function result(hit) {
    const go = () => {
      dialog.close();
      const entity = entityOf(board, hit.id);
      if (!entity) return;
      // A comment, a note or a checklist's item shows only in the details of its card.
      const { anchor, notes } = kindOf(board, entity);
      let id = anchor ? String(entity.values[anchor]) : hit.id;
      for (let at = entity; at.parent && kindOf(board, at).isChecklist; ) {
        id = at.parent;
        at = entityOf(board, id) ?? { ...at, parent: null };
      }
      const group = entityOf(board, id);
      if (group) id = heirOf(board, group)?.id ?? id;
      dispatchEvent(new CustomEvent("reveal", { detail: id }));
      const card = elementOf(id);
      if (id !== hit.id || notes.includes(hit.field) || !card?.offsetParent)
        return openDetails(board, id);
      card.focus();
      card.scrollIntoView({ block: "center" });
      const ring = { outline: "4px solid var(--accent)", outlineOffset: "2px" };
      card.animate([ring, ring, { ...ring, outlineColor: "transparent" }], 2000);
    };
    const where = h("small", {}, placeOf(board, hit).join(" › "));
    return button("hit", go, where, h("span", { dir: "auto" }, ...highlighted(hit)));
  }
}

/** An emptied group shows only by its discussion. @param {Board} board @param {Hit} hit */
function shows(board, { id }) {
  const entity = entityOf(board, id);
  return !entity || !isHusk(board, entity) || heirOf(board, entity) !== undefined;
}

/** A match in an assignee or in notes would not say whose they are. @param {Board} board @param {Hit} hit */
function placeOf(board, { id, field, path }) {
  const entity = entityOf(board, id);
  const isAside = entity && field !== kindOf(board, entity).headline;
  return [...path.slice(1), ...(isAside ? [excerpt(board, entity)] : [])];
}

/** The server counts code points, and a JavaScript string does not. @param {Hit} hit */
function highlighted({ snippet, highlights }) {
  const chars = [...snippet];
  const parts = [];
  let at = 0;
  for (const [start, end] of highlights) {
    parts.push(chars.slice(at, start).join(""), h("mark", {}, chars.slice(start, end).join("")));
    at = end;
  }
  return [...parts, chars.slice(at).join("")];
}
