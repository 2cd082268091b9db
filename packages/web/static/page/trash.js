/** The trash dialog. A vote on something deleted still counts, so it can be taken back here. */

import { ops } from "../dotboard.js";
import { drawText } from "./card.js";
import { act } from "./commands.js";
import { button, icon } from "./controls.js";
import { follow, openDialog } from "./dialog.js";
import { arrange, h, pool, setAttribute, setText, show, watcher } from "./dom.js";
import { openHistory } from "./history.js";
import { kindOf, offers } from "./kinds.js";
import { capital, excerpt, wordingsOf } from "./labels.js";

/** @import { Board, Entity } from "../dotboard.js" */

/** @param {Board} board */
export function openTrash(board) {
  const list = h("ul", { class: "rows" });
  const nothing = h("p", { class: "empty" }, "The trash is empty.");
  const rows = pool((id) => row(board, id));
  const history = button("plain", () => openHistory(board), icon("history"), "History");
  const parts = [h("div", { tabindex: -1 }, list, nothing), h("footer", {}, history)];
  follow(openDialog("Trash", ...parts), board, () => {
    const [{ deleted, votes }, { mine, private: hidden }] = [board.view(), board];
    const own = new Map([...votes].filter(([vote]) => mine.has(vote)).map(([id, on]) => [on, id]));
    // A group that all its cards have left would not show if it were restored.
    const trash = [...deleted.values()].filter((entity) => {
      const { isGroup, isReaction } = kindOf(board, entity);
      const referrers = board.view().referring(entity.id);
      // What went with another entity comes back with that one, and not by itself.
      if (entity.cascaded) return own.has(entity.id);
      return !isReaction && (!isGroup || referrers.some(({ place }) => place));
    });
    arrange(
      list,
      trash.map((one) => rows.get(one.id)(one, hidden.has(one.id), own.get(one.id))),
    );
    rows.sweep();
    show(nothing, !trash.length);
  });
}

/** @param {Board} board @param {string} id */
function row(board, id) {
  const changed = watcher();
  let vote = "";
  const [kind, text] = [h("small", { class: "muted" }), h("div", { class: "words" })];
  const unvote = button("plain", () => act(board, ops.Unvote(vote)), "Take my vote back");
  const restore = button("plain", () => act(board, ops.Restore(id)), "Restore");
  const element = h("li", {}, h("div", { class: "grow" }, kind, text), unvote, restore);

  return (/** @type {Entity} */ entity, isPrivate = false, ownVote = "") => {
    vote = ownVote;
    show(unvote, vote && board.can(ops.Unvote(vote)));
    show(restore, !entity.cascaded && offers(board, ops.Restore(id)));
    const revealed = board.phase !== board.schema.phases[0];
    const secret = revealed ? "Private: restoring it shows it to everyone" : "Private";
    setText(kind, capital(kindOf(board, entity).noun) + (isPrivate ? ` · ${secret}` : ""));
    if (!changed(wordingsOf(board, entity))) return element;
    drawText(text, board, entity, false);
    setAttribute(restore, "aria-label", `Restore: ${excerpt(board, entity)}`);
    return element;
  };
}
