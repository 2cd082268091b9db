/** What is said about one card: its shared notes, reactions, comments, and the actions made from it. */

import { ops } from "../dotboard.js";
import { activitySection } from "./activity.js";
import { attachmentsSection } from "./attachments.js";
import { badgesOf, chip, reactionsAmong, referrersOf } from "./badges.js";
import { cardPool, drawText } from "./card.js";
import { progressBar } from "./checklist.js";
import { act } from "./commands.js";
import { composer } from "./composer.js";
import { button, paint } from "./controls.js";
import { closeWith, follow, openDialog } from "./dialog.js";
import { arrange, fill, h, pool, setAttribute, setText, show, watcher } from "./dom.js";
import { enableDrag } from "./drag.js";
import { drawContextOf } from "./draw-context.js";
import { openEditor } from "./editor.js";
import { canEdit } from "./form.js";
import { entityOf, kindOf, kindsOf, linkOf, opensWhole, targetsOf } from "./kinds.js";
import { capital, plural, wordingsOf } from "./labels.js";
import { notes } from "./notes.js";
import { notesOfParts } from "./notes-of-parts.js";
import { boxAbout } from "./unsaved-text.js";
import { ballot } from "./votes.js";

/** @import { Board, Entity, Id } from "../dotboard.js" */
/** @import { Kind } from "./kinds.js" */
/** @import { DrawContext } from "./draw-context.js" */
/** @typedef {{ element: HTMLElement, draw: (entity: Entity, context: DrawContext) => void, close?: () => void }} Section */

const EMOJI = ["👍", "❤️", "🎉", "💡", "🤔", "👀"];

/** @type {import("./card.js").Dialogs} */
export const CARD_DIALOGS = {
  edit: (board, id) => openEditor(board, id, addDetails),
  details: openDetails,
};

/** @param {Board} board @param {Id} id */
export function openDetails(board, id) {
  const entity = entityOf(board, id);
  if (!entity) return;
  const head = cardPreview(board);
  const dialog = openDialog(capital(kindOf(board, entity).noun), head.element);
  addDetails(dialog, board, id);
  dialog.classList.remove("wide");
  follow(dialog, board, () => head.draw(entityOf(board, id) ?? entity));
  closeWith(dialog, board, id);
}

/** @param {HTMLDialogElement} dialog @param {Board} board @param {Id} id */
export function addDetails(dialog, board, id) {
  const said = detailsPanel(board, /** @type {Entity} */ (entityOf(board, id)), true);
  dialog.append(said.element);
  dialog.classList.toggle("wide", said.element.childElementCount > 0);
  dialog.addEventListener("close", said.close);
  follow(dialog, board, () => {
    const entity = entityOf(board, id);
    if (entity) said.draw(entity, drawContextOf(board));
  });
}

/** A card in large, with its members, to be read and not handled. @param {Board} board */
export function cardPreview(board) {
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
    const [members, badges] = [isGroup ? entity.members : [], badgesOf(board, entity)];
    const shown = [entity, ...members].map((one) => [wordingsOf(board, one), one.values.color]);
    if (!changed(shown, badges)) return;
    fill(
      element,
      words(entity, { class: isPaper ? "lead paper" : "lead" }),
      badges.length > 0 && h("div", { class: "facts" }, ...badges.map(chip)),
      ...members.map((member) => words(member, { class: "paper" })),
    );
  }
  return { element, draw };
}

/** @param {Board} board @param {Entity} first @param {boolean} inDialog elsewhere, actions have a lane */
export function detailsPanel(board, first, inDialog) {
  const kinds = [...kindsOf(board).values()];
  const about = kinds.filter(
    (one) => !one.ends.length && targetsOf(one.fields.get(one.anchor)).includes(first.kind),
  );
  const linked = inDialog ? kinds.filter((one) => linkOf(one, first.kind)) : [];
  const byCancel = opensWhole(board, first) && canEdit(board, first);
  /** @type {Section[]} */
  const sections = [
    ...about
      .filter((one) => one.isReaction)
      .map((kind) => reactions(board, kind, first.id, inDialog)),
    ...kindOf(board, first).notes.map((name) => notes(board, first.id, name, byCancel)),
    ...(kindOf(board, first).inside || kindOf(board, first).isGroup ? [notesOfParts(board)] : []),
    ...kinds
      .filter(({ parents }) => parents.includes(first.kind))
      .map((kind) => thread(board, kind, first)),
    ...[...about.filter((one) => !one.isReaction), ...linked].map((kind) =>
      kind.isAttachment ? attachmentsSection(board, kind, first.id) : thread(board, kind, first),
    ),
    ...(inDialog && opensWhole(board, first) ? [activitySection(board, first.id)] : []),
  ];
  return {
    element: h("div", { class: "talk" }, ...sections.map(({ element }) => element)),
    /** @type {Section["draw"]} */
    draw(entity, context) {
      for (const section of sections) section.draw(entity, context);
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
  function draw(entity, context) {
    const given = reactionsAmong(board, referrersOf(board, entity));
    const may = board.can(toggling(EMOJI[0]));
    const shown = [...new Set([...(may ? EMOJI : []), ...given.keys()])].map((emoji) => {
      const [one, all] = [buttons.get(emoji), given.get(emoji) ?? []];
      setText(one, all.length ? `${emoji} ${all.length}` : emoji);
      setAttribute(one, "aria-pressed", String(all.some((each) => context.mine.has(each.id))));
      setAttribute(one, "disabled", !may);
      return one;
    });
    arrange(list, shown);
    buttons.sweep();
    votes.draw(entity, context, true);
  }
  return { element, draw };
}

/** All of one kind that refer to a card or stand in it, and a box to add one. @param {Board} board @param {Kind} kind @param {Entity} about @returns {Section} */
function thread(board, kind, { id, kind: target }) {
  const [cards, list] = [cardPool(board, CARD_DIALOGS), h("ul", { class: "cards" })];
  const link = kind.place ? undefined : kind.anchor || linkOf(kind, target);
  const where = link ? { given: () => ({ [link]: id }) } : { column: id };
  const adding = composer(board, kind, { name: boxAbout(kind.name, id), ...where });
  const heading = h("h3", {}, kind.isChecklist ? "Checklist" : capital(plural(kind.noun)));
  const progress = kind.isChecklist ? progressBar(board) : undefined;
  const parts = [heading, progress?.element, list, adding.element];
  const element = h("section", { class: "thread", tabindex: -1 }, ...parts);
  if (kind.isChecklist) enableDrag(board, list);

  /** @type {Section["draw"]} */
  function draw(entity, context) {
    const related = link ? referrersOf(board, entity) : board.view().children(id);
    const all = related.filter((one) => one.kind === kind.name);
    arrange(
      list,
      all.map((one) => cards.draw(one, { ...context, under: id })),
    );
    cards.sweep();
    adding.draw();
    progress?.draw(entity);
    show(element, all.length || !adding.element.hidden);
  }
  return { element, draw };
}
