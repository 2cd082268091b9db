/** The bar above a board of work, which narrows its cards by text, person and label. */

import { assigneesOf } from "./badges.js";
import { button, icon } from "./controls.js";
import { fill, h, setText, show, watcher } from "./dom.js";
import { isRanked } from "./draw-context.js";
import { openHistory } from "./history.js";
import { kindOf, kindsOf } from "./kinds.js";
import { counted } from "./labels.js";
import { cardsIn } from "./moves.js";
import { userName } from "./names.js";

/** @import { Board, Entity } from "../dotboard.js" */
/** @typedef {(entity: Entity) => boolean} Test */

/** @type {(text: string) => string} */
const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

/** @type {(entity: Entity, names: string[]) => any[]} */
const valuesIn = ({ values }, names) => names.flatMap((name) => values[name] ?? []);

/** @type {(board: Board, entity: Entity) => string[]} */
const labelsOn = (board, entity) => valuesIn(entity, kindOf(board, entity).labels);

/** The names of those whom a card is given to. @param {Board} board @param {Entity} entity */
function peopleOn(board, entity) {
  const { people, hasAssignee } = kindOf(board, entity);
  const names = valuesIn(entity, people).map((user) => userName(board, user));
  return hasAssignee ? [...names, ...assigneesOf(entity)] : names;
}

/** @param {Board} board @param {Entity} entity */
function wordsOn(board, entity) {
  const texts = [...kindOf(board, entity).fields].filter(([, { shape }]) => shape.type === "text");
  const own = texts.map(([name]) => entity.values[name]);
  return folded([...own, ...labelsOn(board, entity), ...peopleOn(board, entity)].join("\n"));
}

/**
 * A list of the values that the cards have.
 * @param {Board} board @param {string} label @param {string} any @param {typeof labelsOn} valuesOn
 */
function chooser(board, label, any, valuesOn) {
  const [element, changed] = [h("select", { "aria-label": label }), watcher()];
  /** @type {WeakMap<Entity, string[]>} */
  const known = new WeakMap();
  /** @param {readonly Entity[]} cards */
  function draw(cards) {
    const chosen = element.value;
    const all = new Set(chosen ? [chosen] : []);
    for (const card of cards) {
      // A user's name may arrive later, so a card with users is read each time.
      const values = known.get(card) ?? valuesOn(board, card);
      if (!known.has(card) && !kindOf(board, card).people.length) known.set(card, values);
      for (const value of values) all.add(value);
    }
    const options = [...all].filter(Boolean).sort((left, right) => left.localeCompare(right));
    if (!changed(options)) return;
    const listed = options.map((value) => h("option", { value }, value));
    fill(element, h("option", { value: "" }, any), ...listed);
    element.value = chosen;
  }
  /** @type {Test} */
  const passes = (card) => !element.value || valuesOn(board, card).includes(element.value);
  return { element, draw, passes };
}

/** @param {Board} board @param {() => void} onChange */
export function filterBar(board, onChange) {
  const attributes = { type: "search", "aria-label": "Filter by text", dir: "auto" };
  const box = h("input", { ...attributes, placeholder: "Filter cards" });
  const person = chooser(board, "Filter by person", "Anybody", peopleOn);
  const label = chooser(board, "Filter by label", "Any label", labelsOn);
  const controls = [box, person.element, label.element];
  const status = h("p", { class: "count", role: "status" });
  const clear = button("quiet small", clearAll, "Show all");
  const history = button("plain small", () => openHistory(board), icon("history"), "History");
  const bar = { class: "filters", role: "search", "aria-label": "Filters", input: change };
  const element = h("div", bar, ...controls, status, clear, history);
  let before = board.view().entities;

  function change() {
    before = board.view().entities;
    onChange();
  }
  function clearAll() {
    for (const control of controls) control.value = "";
    box.focus();
    change();
  }

  /** A card that the user has just added shows, whatever the filter. @returns {Test} */
  function test() {
    const [words, { mine }] = [folded(box.value).split(/\s+/).filter(Boolean), board];
    /** @type {Test} */
    const matches = (card) => {
      const text = words.length ? wordsOn(board, card) : "";
      return person.passes(card) && label.passes(card) && words.every((one) => text.includes(one));
    };
    return (card) =>
      matches(card) || card.members.some(matches) || (mine.has(card.id) && !before.has(card.id));
  }

  /** Returns the test that a card must pass, or null if all show. */
  function draw() {
    const kinds = [...kindsOf(board).values()].filter(({ inColumns }) => inColumns);
    const hasPeople = kinds.some(({ people, hasAssignee }) => people.length || hasAssignee);
    const hasLabels = kinds.some(({ labels }) => labels.length);
    show(element, (hasPeople || hasLabels) && !isRanked(board));
    if (element.hidden) return null;
    const lists = [...board.view().columns.keys()].map((id) => cardsIn(board, id));
    const cards = /** @type {Entity[]} */ ([]).concat(...lists); // `flat` is many times slower.
    for (const list of [person, label]) list.draw(cards);
    show(person.element, hasPeople);
    show(label.element, hasLabels);
    const passes = controls.some(({ value }) => value.trim()) ? test() : null;
    const shown = passes && cards.filter(passes).length;
    setText(status, passes ? `${shown} of ${counted(cards.length, "card")}` : "");
    show(clear, passes);
    return passes;
  }

  return { element, draw };
}
