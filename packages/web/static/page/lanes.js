/** The wall's lanes: a column of cards, and the list of a kind that stands nowhere, such as actions. */

import { limitOn, openLimit } from "./column-limit.js";
import { composer } from "./composer.js";
import { iconButton, PALETTE, paint } from "./controls.js";
import { agendaOf } from "./discussion.js";
import { arrange, h, pool, setAttribute, setText, show } from "./dom.js";
import { kindOf, kindsOf, linkOf, looseOf } from "./kinds.js";
import { capital, columnTitle, plural } from "./labels.js";
import { cardsIn } from "./moves.js";

/** @import { Board, Entity } from "../dotboard.js" */
/** @import { DrawCard } from "./card.js" */
/** @import { Kind } from "./kinds.js" */
/** @import { DrawContext } from "./draw-context.js" */

const LONG = 50; // A browser lays out the cards of a longer column only when they come into sight.
const FLOW = ["gray", "blue", "purple", "orange", "pink"]; // of work, whose last column is green

/** @param {Board} board @param {string} id */
function colorOf(board, id) {
  const ids = [...board.view().columns.keys()];
  const isWork = board.settings.mode === "kanban";
  const colors = isWork ? FLOW : [...PALETTE.keys()];
  return isWork && id === ids.at(-1) ? "green" : colors[ids.indexOf(id) % colors.length];
}

/** @param {Board} board @param {string} id */
export function columnLane(board, id) {
  const [title, count] = [h("h2", { dir: "auto" }), h("span", { class: "count" })];
  const limiting = iconButton("settings", "Set a limit", () => openLimit(board, id));
  const [header, list] = [h("header", {}, title, count, limiting), h("ul", { class: "cards" })];
  /** @type {HTMLElement[]} */
  let listed = [];
  const nothing = h("p", { class: "empty" }, "Nothing here yet.");
  const foot = h("div", { class: "foot" });
  const boxes = pool((name) => {
    const kind = kindOf(board, { kind: name });
    const box = `${name === "sticker" ? "column" : name} ${id}`;
    const color = kind.isPaper ? colorOf(board, id) : undefined;
    return composer(board, kind, { name: box, column: id, color });
  });
  const attributes = { class: "lane", "data-column": id, tabindex: -1 };
  const element = h("section", attributes, header, list, nothing, foot);

  /**
   * Returns whether something is typed in it.
   * @param {DrawContext} context @param {DrawCard} drawn
   * @param {import("./filters.js").Test | null} passes
   */
  function draw(context, drawn, passes) {
    const cards = context.ranked ? [] : cardsIn(board, id);
    const hasGroups = [...kindsOf(board).values()].some(({ isGroup }) => isGroup);
    const all = hasGroups
      ? cards.flatMap((one) => (kindOf(board, one).isGroup ? one.members : [one]))
      : cards;
    const limit = limitOn(board, id);
    const counted = limit ? all.filter(({ kind }) => kind === limit.kind) : all;
    paint(header, colorOf(board, id));
    setText(title, columnTitle(board, id));
    setText(count, limit ? `${counted.length} of ${limit.n}` : String(all.length));
    setAttribute(count, "data-full", limit && counted.length >= limit.n);
    setAttribute(limiting, "aria-label", `Set the limit of ${columnTitle(board, id)}`);
    // A board with phases is a meeting, whose columns are topics and not steps of work.
    show(limiting, (!board.phase || limit) && board.canCommand("configure"));
    // A card that the filter hides is drawn too, so that it is ready when it shows again.
    const elements = cards.map((one) => drawn(one, context));
    const shown = passes ? elements.filter((_, at) => passes(cards[at])) : elements;
    if (shown.length !== listed.length || shown.some((one, at) => one !== listed[at]))
      arrange(list, shown);
    listed = shown;
    setAttribute(list, "data-long", shown.length > LONG);
    const kinds = [...kindsOf(board).values()].filter((one) => one.inColumns && !one.isGroup);
    const adding = kinds.map(({ name }) => boxes.get(name));
    for (const box of adding) box.draw(columnTitle(board, id));
    arrange(
      foot,
      adding.map((box) => box.element),
    );
    boxes.sweep();
    show(
      foot,
      adding.some((box) => !box.element.hidden),
    );
    show(nothing, !cards.length && foot.hidden);
    return adding.some(({ box }) => box.value);
  }

  return { element, draw };
}

/** @type {(left: Entity, right: Entity) => number} */
function byAge(left, right) {
  const isNew = (/** @type {Entity} */ { id }) => Number(!id.startsWith("carried:"));
  return isNew(left) - isNew(right) || left.created[0] - right.created[0];
}

/** @param {Board} board @param {Kind} kind */
export function listLane(board, kind) {
  const [title, count] = [h("h2"), h("span", { class: "count" })];
  const list = h("ul", { class: "cards" });
  const nothing = h("p", { class: "empty" }, `No ${plural(kind.noun)} yet.`);
  /** What is added during a discussion stays linked to the card that was discussed. */
  function given() {
    const current = board.phase === "discuss" ? agendaOf(board).current : undefined;
    const link = current && linkOf(kind, current.kind);
    return link ? { [link]: current.id } : {};
  }
  const adding = composer(board, kind, { name: kind.name, given });
  const header = h("header", {}, title, count);
  const element = h(
    "section",
    { class: "lane list", tabindex: -1 },
    header,
    list,
    nothing,
    adding.element,
  );

  /** Returns whether it is of use now. @param {DrawContext} context @param {DrawCard} drawn */
  function draw(context, drawn) {
    const all = looseOf(board, kind).sort(byAge);
    const done = all.filter(({ values }) => kind.hasTick && values.done).length;
    const isReview = context.quiet && all.every(({ id }) => id.startsWith("carried:"));
    setText(title, isReview ? "From last time" : capital(plural(kind.noun)));
    setText(count, done ? `${done} of ${all.length} done` : String(all.length));
    arrange(
      list,
      all.map((one) => drawn(one, context)),
    );
    // A kind that has a place is listed only for those that stand nowhere, or can be made so.
    const isOptional = kind.fields.get(kind.place)?.default === null && !kind.inColumns;
    const takesNew = !kind.place || isOptional;
    if (takesNew) adding.draw();
    else show(adding.element, false);
    if (!takesNew && !all.length) return false;
    show(nothing, !all.length && adding.element.hidden);
    // A retro opens with last time's actions, and then puts them aside until the discussion.
    const aside = context.quiet && (board.phase !== board.schema.phases[0] || !all.length);
    return !aside || !adding.element.hidden;
  }

  return { element, draw };
}
