/** What is said about one card: its shared notes, reactions, comments, and the actions made from it. */

import { ops } from "../dotboard.js";
import { act, redraw } from "./act.js";
import { deck, drawText } from "./card.js";
import { composer } from "./composer.js";
import { button, paint } from "./controls.js";
import { arrange, fill, h, pool, setAttribute, setText, show, watcher } from "./dom.js";
import { draftAbout } from "./drafts.js";
import { chip, factsOf, reactionsAmong, referrersOf } from "./facts.js";
import { canEdit } from "./fields.js";
import { entityOf, kindOf, kindsOf, linkOf, targetsOf } from "./kinds.js";
import { notes } from "./notes.js";
import { sceneOf } from "./scene.js";
import { follow, openSheet } from "./sheet.js";
import { ballot } from "./votes.js";
import { capital, plural, wordingsOf } from "./words.js";

/** @import { Board, Entity, Id } from "../dotboard.js" */
/** @import { Kind } from "./kinds.js" */
/** @import { Scene } from "./scene.js" */
/** @typedef {{ element: HTMLElement, draw: (entity: Entity, scene: Scene) => void, close?: () => void }} Section */

const EMOJI = ["👍", "❤️", "🎉", "💡", "🤔", "👀"];

/**
 * Whether a card's form and its comments open in one dialog, as on a kanban board. A sticker's form
 * opens alone.
 * @param {Board} board @param {Entity} entity
 */
export function opensWhole(board, entity) {
  const { place, isPaper, isGroup } = kindOf(board, entity);
  return place !== "" && !isPaper && !isGroup && !board.phase;
}

/** @param {Board} board @param {Id} id */
export function openTalk(board, id) {
  const entity = entityOf(board, id);
  if (!entity) return;
  const head = portrait(board);
  const dialog = openSheet(capital(kindOf(board, entity).noun), head.element);
  addTalk(dialog, board, id);
  dialog.classList.remove("wide");
  follow(dialog, board, () => head.draw(entityOf(board, id) ?? entity));
}

/** @param {HTMLDialogElement} dialog @param {Board} board @param {Id} id */
export function addTalk(dialog, board, id) {
  const said = talk(board, /** @type {Entity} */ (entityOf(board, id)), true);
  dialog.append(said.element);
  dialog.classList.toggle("wide", said.element.childElementCount > 0);
  dialog.addEventListener("close", said.close);
  dialog.addEventListener("close", redraw); // a notice may have to hand back what was typed here
  follow(dialog, board, () => {
    const entity = entityOf(board, id);
    if (entity) said.draw(entity, sceneOf(board));
  });
}

/** A card in large, with its members, to be read and not handled. @param {Board} board */
export function portrait(board) {
  const changed = watcher();
  const element = h("div", { class: "portrait" });
  /** @param {Entity} entity @param {Record<string, string>} attributes */
  function words(entity, attributes) {
    const [text, { color }] = [h("div", attributes), kindOf(board, entity)];
    drawText(text, board, entity, false);
    return color ? paint(text, String(entity.values[color] ?? "gray")) : text;
  }
  /** @param {Entity} entity */
  function draw(entity) {
    const { isGroup, isPaper } = kindOf(board, entity);
    const [members, facts] = [isGroup ? entity.members : [], factsOf(board, entity)];
    const shown = [entity, ...members].map((one) => [wordingsOf(board, one), one.values.color]);
    if (!changed(shown, facts)) return;
    fill(
      element,
      words(entity, { class: isPaper ? "lead paper" : "lead" }),
      facts.length > 0 && h("div", { class: "facts" }, ...facts.map(chip)),
      ...members.map((member) => words(member, { class: "paper" })),
    );
  }
  return { element, draw };
}

/** @param {Board} board @param {Entity} first @param {boolean} inDialog elsewhere, actions have a lane */
export function talk(board, first, inDialog) {
  const kinds = [...kindsOf(board).values()];
  const about = kinds.filter((one) => targetsOf(one.fields.get(one.anchor)).includes(first.kind));
  const linked = inDialog ? kinds.filter((one) => linkOf(one, first.kind)) : [];
  const byCancel = opensWhole(board, first) && canEdit(board, first);
  /** @type {Section[]} */
  const sections = [
    ...about
      .filter((one) => one.isReaction)
      .map((kind) => reactions(board, kind, first.id, inDialog)),
    ...kindOf(board, first).notes.map((name) => notes(board, first.id, name, byCancel)),
    ...[...about.filter((one) => !one.isReaction), ...linked].map((kind) =>
      thread(board, kind, first),
    ),
  ];
  return {
    element: h("div", { class: "talk" }, ...sections.map(({ element }) => element)),
    /** @type {Section["draw"]} */
    draw(entity, scene) {
      for (const section of sections) section.draw(entity, scene);
    },
    close() {
      for (const section of sections) section.close?.();
    },
  };
}

/** @param {Board} board @param {Kind} kind @param {Id} id @param {boolean} withVotes @returns {Section} */
function reactions(board, kind, id, withVotes) {
  const list = h("div", { class: "reactions", role: "group", "aria-label": "Reactions" });
  const votes = ballot(board, id);
  const element = h("div", { class: "opinions" }, list, withVotes && votes.element);

  /** A user has one reaction for each emoji, and turns it on and off. @param {string} emoji */
  function toggling(emoji) {
    const entity = entityOf(board, id);
    const own = (entity ? referrersOf(board, entity) : []).filter(
      (one) => one.kind === kind.name && one.values.emoji === emoji && board.mine.has(one.id),
    );
    const held = own.find((one) => one.values.active) ?? own[0];
    if (held) return ops.Write(held.id, { active: !held.values.active });
    return ops.Create(kind.name, { [kind.anchor]: id, emoji });
  }
  const buttons = pool((emoji) => button("reaction", () => act(board, toggling(emoji))));

  /** @type {Section["draw"]} */
  function draw(entity, scene) {
    const given = reactionsAmong(board, referrersOf(board, entity));
    const may = board.can(toggling(EMOJI[0]));
    const shown = [...new Set([...(may ? EMOJI : []), ...given.keys()])].map((emoji) => {
      const [one, all] = [buttons.get(emoji), given.get(emoji) ?? []];
      setText(one, all.length ? `${emoji} ${all.length}` : emoji);
      setAttribute(one, "aria-pressed", String(all.some((each) => scene.mine.has(each.id))));
      setAttribute(one, "disabled", !may);
      return one;
    });
    arrange(list, shown);
    buttons.sweep();
    votes.draw(entity, scene, true);
  }
  return { element, draw };
}

/** All of one kind that refer to a card, and a box to add one. @param {Board} board @param {Kind} kind @param {Entity} about @returns {Section} */
function thread(board, kind, { id, kind: target }) {
  const [cards, list] = [deck(board), h("ul", { class: "cards" })];
  const given = () => ({ [kind.anchor || String(linkOf(kind, target))]: id });
  const adding = composer(board, kind, { draft: draftAbout(kind.name, id), given });
  const heading = h("h3", {}, capital(plural(kind.noun)));
  const element = h("section", { class: "thread", tabindex: -1 }, heading, list, adding.element);

  /** @type {Section["draw"]} */
  function draw(entity, scene) {
    const all = referrersOf(board, entity).filter((one) => one.kind === kind.name);
    arrange(
      list,
      all.map((one) => cards.draw(one, scene)),
    );
    cards.sweep();
    adding.draw();
    show(element, all.length || !adding.element.hidden);
  }
  return { element, draw };
}
