/** The wall: columns of cards, or one ranked list once the votes are in. And the actions. */

import { ops } from "../dotboard.js";
import { actionsLane } from "./actions.js";
import { card } from "./card.js";
import { composer } from "./composer.js";
import { PALETTE, paint } from "./controls.js";
import { arrange, h, pool, setAttribute, setText, show } from "./dom.js";
import { enableDrag } from "./drag.js";
import { columnTitle } from "./words.js";

/** @import { PageBoard as Board } from "./board.js" */
/** @import { Item } from "../client/types.js" */
/** @import { Scene } from "./card.js" */

/** @param {Board} board @returns {import("./dom.js").Part} */
export function wall(board) {
  const cards = pool((id) => card(board, id));
  const lanes = pool((id) => lane(board, id));
  const actions = actionsLane(board);
  const ranking = h("ol", { class: "cards" });
  const nothing = h("p", { class: "empty" }, "There are no stickers to discuss.");
  const heading = h("header", {}, h("h2", {}, "Most votes first"));
  const ranked = h("section", { class: "lane ranked" }, heading, ranking, nothing);
  const element = h("main", { tabindex: -1 });
  enableDrag(board, element);

  function draw() {
    const [view, scene] = [board.view(), sceneOf(board)];

    /** @type {(item: Item, label?: string) => HTMLElement} */
    const drawn = (item, label = "") => {
      const { element, members, draw } = cards.get(item.id);
      draw(item, scene, label);
      if (members && item.kind === "group") {
        arrange(
          members,
          item.stickers.map((sticker) => drawn(sticker)),
        );
      }
      return element;
    };

    const shown = [];
    const top = scene.ranked ? view.ranked() : [];
    arrange(
      ranking,
      top.map((item, at) => drawn(item, `${at + 1} · ${columnTitle(board.settings, item.column)}`)),
    );
    show(nothing, !top.length);
    if (scene.ranked) shown.push(ranked);
    for (const [id, items] of view.columns) {
      const column = lanes.get(id);
      column.draw(scene.ranked ? [] : items, drawn);
      if (!scene.ranked || column.box.value) shown.push(column.element);
    }
    actions.draw(scene);
    if (scene.ranked || !board.phase || actions.inUse()) {
      shown.splice(scene.ranked ? 1 : shown.length, 0, actions.element);
    }
    arrange(element, shown);
    setAttribute(element, "data-phase", board.phase);
    setAttribute(element, "data-spent", board.votesLeft === 0);
    cards.sweep();
    lanes.sweep();
  }

  return { element, draw };
}

/** @param {Board} board @param {string} id */
function lane(board, id) {
  const colors = [...PALETTE.keys()];
  const color = colors[[...board.view().columns.keys()].indexOf(id) % colors.length];
  const [title, count] = [h("h2", { dir: "auto" }), h("span", { class: "count" })];
  const list = h("ul", { class: "cards" });
  const nothing = h("p", { class: "empty" }, "Nothing here yet.");
  const adding = composer(board, id, color);
  const element = h(
    "section",
    { class: "lane", "data-column": id, tabindex: -1 },
    paint(h("header", {}, title, count), color),
    list,
    nothing,
    adding.element,
  );

  /** @param {readonly Item[]} items @param {(item: Item) => HTMLElement} drawn */
  function draw(items, drawn) {
    const stickers = items.flatMap((item) => (item.kind === "group" ? item.stickers : [item]));
    setText(title, columnTitle(board.settings, id));
    setText(count, String(stickers.length));
    arrange(
      list,
      items.map((item) => drawn(item)),
    );
    adding.draw();
    show(nothing, !items.length && adding.element.hidden);
  }

  return { element, box: adding.box, draw };
}

/** @param {Board} board @returns {Scene} */
function sceneOf(board) {
  const { mine, phase } = board;
  const view = board.view();
  const ownVotes = new Map();
  for (const [vote, target] of view.votes) {
    if (mine.has(vote)) ownVotes.set(target, [vote, ...(ownVotes.get(target) ?? [])]);
  }
  const others = board.people.filter(({ user }) => user !== board.user);
  const [anything = ""] = view.stickers.size ? view.stickers.keys() : view.groups.keys();
  return {
    mine,
    ownVotes,
    unsent: board.connected ? new Set() : board.unsent,
    editors: new Map(others.flatMap((one) => one.editing.map((id) => [id, one.name || "Someone"]))),
    voting: [undefined, "vote_limit"].includes(board.objection(ops.Vote(anything))?.reason),
    ranked: phase === "discuss" || phase === "actions",
  };
}
