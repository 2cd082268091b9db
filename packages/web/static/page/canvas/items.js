/**
 * Draws a scene's shapes and arrows. On a large page only those in sight have elements, and an
 * element is touched only when what it shows has changed.
 */

import { badgesOf, chip, detailBadgesOf, readersBadgeOf } from "../badges.js";
import { drawText } from "../card.js";
import { hueOf, PALETTE, paint } from "../controls.js";
import { fill, h, setAttribute, watcher } from "../dom.js";
import { capital, counted, excerpt, wordingsOf } from "../labels.js";
import { centreOf, distance, edgeOf, minus, overlaps, padded } from "./geometry.js";
import { hasSize } from "./scene.js";

/** @import { Board, Id } from "../../dotboard.js" */
/** @import { Controller } from "./controller.js" */
/** @import { Box, Point } from "./geometry.js" */
/** @import { Peer } from "./presence.js" */
/** @import { Item, Scene } from "./scene.js" */

/** Up to this many items all have elements, so that the browser's own search finds their text. */
const FEW = 200;
/** Making more elements than this would hold a frame up, so the rest wait for the next. */
const NEW_PER_FRAME = 60;
const ARROW_GAP = 6;
/** How far the outermost of several arrows between two shapes lie from the middle. */
const ARROW_SPREAD = 16;

/** @param {HTMLElement} element @param {Box} box */
export function put({ style }, { x, y, w, h }) {
  style.translate = `${x}px ${y}px`;
  style.width = `${w}px`;
  style.height = `${h}px`;
}

/** Lay an arrow's element from one point to another. @param {HTMLElement} element @param {Point} from @param {Point} to */
export function stretch({ style }, from, to) {
  const [dx, dy] = minus(to, from);
  style.translate = `${from[0]}px ${from[1]}px`;
  style.width = `${distance(from, to)}px`;
  style.setProperty("--turn", `${Math.atan2(dy, dx)}rad`);
}

/** @param {HTMLElement} element @param {readonly Item[]} ends @param {number} side as `Scene.sideOf` gives it */
function layArrow(element, ends, side) {
  const [from, to] = ends.map((end) => padded(end.shown, ARROW_GAP));
  const [dx, dy] = minus(centreOf(to), centreOf(from));
  const scale = (side * ARROW_SPREAD) / (Math.hypot(dx, dy) || 1);
  /** @type {Point} */
  const shift = [-dy * scale, dx * scale];
  stretch(element, edgeOf(from, centreOf(to), shift), edgeOf(to, centreOf(from), shift));
  element.style.setProperty("--side", String(side));
}

/** A size of type at which a text fits its shape. @param {string} text @param {Box} box */
export function fontSizeFor(text, { w, h }) {
  const [wide, high] = [Math.max(w - 24, 1), Math.max(h - 24, 1)];
  const fitting = Math.sqrt((wide * high) / (text.length + 1) / 0.95);
  return `${Math.max(Math.min(fitting, high / text.split("\n").length / 1.3, 16), 9).toFixed(1)}px`;
}

/** The classes that give a kind's shapes their look. @param {Pick<Item, "isFrame" | "kind">} item */
const lookOf = ({ isFrame, kind }) =>
  kind.ends.length ? "arrow" : isFrame ? "shape frame" : "shape paper";

/** What a screen reader says of an item. @param {Board} board @param {Item} item */
function nameOf(board, { entity, kind, frame, ends }) {
  const text = wordingsOf(board, entity).filter(Boolean).join(" / ");
  const [from, to] = ends?.map((end) => excerpt(board, end.entity)) ?? [];
  const where = ends
    ? ` from ${from} to ${to}`
    : frame
      ? ` in ${excerpt(board, frame.entity)}`
      : "";
  return `${capital(kind.noun)}${where}${text && `: ${text}`}`;
}

/** What an item shows beside its text. @param {Board} board @param {Item} item */
function factsOf(board, { entity, kind, isFrame }) {
  const votes = board.ballots === null ? entity.votes : 0;
  const drawn = [kind.point, hasSize(kind) && "size", ...kind.ends];
  const values = Object.entries(entity.values).filter(([name]) => !drawn.includes(name));
  return [
    ...readersBadgeOf(board, entity),
    ...(kind.hasTick && entity.values.done ? [{ look: "flag", text: "Done" }] : []),
    ...badgesOf(board, { ...entity, values: Object.fromEntries(values) }),
    ...(isFrame ? [] : detailBadgesOf(board, entity)),
    ...(votes ? [{ look: "count", text: counted(votes, "vote") }] : []),
  ];
}

/** Whether two versions of an item differ at most in where they are. @param {Item} last @param {Item} now */
function saysTheSame(last, now) {
  const { point, place } = now.kind;
  const [before, after] = [last, now].map(({ entity, frame, ends }) =>
    [
      ...Object.keys(entity.values).flatMap((name) =>
        name === point || name === place ? [] : [entity.values[name]],
      ),
      ...Object.values(entity.variants).flat(),
      entity.votes,
      ...[frame, ...(ends ?? [])].map((one) => one?.entity.values[one.kind.headline]),
      frame?.id,
    ].flat(),
  );
  return before.length === after.length && before.every((value, at) => value === after[at]);
}

class ItemElement {
  /** What it was last drawn from. @type {Item | undefined} */
  item;
  /** @type {Box | undefined} */
  #box;
  /** @type {string | undefined} */
  #mark;
  #side = 0;
  #name = "";
  #words = h("div", { class: "words" });
  #facts = h("div", { class: "facts" });
  #reworded = watcher();
  #retold = watcher();

  /** @param {Item} item */
  constructor(item) {
    const attributes = { class: lookOf(item), "data-id": item.id, role: "group", tabindex: -1 };
    this.element = h("div", attributes, h("div", { class: "content" }, this.#words, this.#facts));
  }

  /** @param {Board} board @param {Item} item */
  describe(board, item) {
    const { entity, kind } = item;
    const [facts, wordings] = [factsOf(board, item), wordingsOf(board, entity)];
    if (this.#retold(facts)) fill(this.#facts, ...facts.map(chip));
    if (this.#reworded(wordings)) {
      const isBlank = kind.headline && !wordings.some(Boolean) && !item.isFrame;
      if (isBlank || (item.ends && !kind.headline)) fill(this.#words);
      else if (item.isFrame && !wordings.some(Boolean)) fill(this.#words, capital(kind.noun));
      else drawText(this.#words, board, entity, false);
    }
    if (kind.color) paint(this.element, String(entity.values[kind.color] ?? "gray"));
    if (!item.ends && !item.isFrame) {
      const room = { ...item.box, h: item.box.h - (facts.length ? 24 : 0) };
      this.#words.style.fontSize = fontSizeFor(wordings.join("\n\n\n"), room);
    }
    this.#name = nameOf(board, item);
    this.#mark = undefined;
  }

  /**
   * @param {Item} item @param {number} side
   * @param {string} mark "selected", "target", the colour of whoever has it, or ""
   */
  place({ shown, ends }, side, mark) {
    const { element } = this;
    if (shown !== this.#box && !ends) put(element, shown);
    if ((shown !== this.#box || side !== this.#side) && ends) layArrow(element, ends, side);
    [this.#box, this.#side] = [shown, side];
    if (mark === this.#mark) return;
    this.#mark = mark;
    const hue = PALETTE.get(mark);
    setAttribute(element, "data-mark", hue ? "held" : mark || null);
    setAttribute(element, "aria-label", this.#name + (mark === "selected" ? ", selected" : ""));
    if (hue) element.style.setProperty("--holder", hue);
  }
}

/** @param {Controller} controller */
export function itemLayer(controller) {
  const { board, camera } = controller;
  const element = h("div", { class: "world" });
  /** @type {Map<Id, ItemElement>} */
  const drawn = new Map();
  /** @type {Scene | undefined} */
  let lastScene;
  let wasSealed = false;
  /** The drawn items, in the order of their elements. @type {Item[]} */
  const ordered = [];
  /** What was in sight when all items were last looked at. */
  let lookedAt = "";
  /** @type {Map<Id, string>} */
  let marks = new Map();

  /** @param {readonly Peer[]} peers */
  function marksOf(peers) {
    const { scene, drag } = controller;
    /** @type {Map<Id, string>} */
    const marks = new Map();
    for (const { user, name, editing } of board.people) {
      if (user !== board.user) for (const id of editing) marks.set(id, hueOf(name));
    }
    for (const { person, drag } of peers) {
      for (const id of drag?.ids ?? []) marks.set(id, hueOf(person.name));
    }
    for (const id of controller.selected) marks.set(id, "selected");
    const lead = drag && !drag.isResize && scene.items.get(drag.picked[0].id);
    const target = lead && scene.frameFor(lead.kind, lead.shown, controller.selected);
    return target ? marks.set(target.id, "target") : marks;
  }

  /** @param {readonly Peer[]} peers @param {Id | undefined} focused an item that must have an element */
  function draw(peers, focused) {
    const { scene } = controller;
    const { items, dirty, referred } = scene;
    if (scene !== lastScene || wasSealed !== (board.ballots !== null)) {
      for (const id of drawn.keys()) discard(id);
      [lastScene, wasSealed, lookedAt] = [scene, board.ballots !== null, ""];
    }
    const [before, near] = [marks, padded(camera.inSight, 100 / camera.zoom)];
    marks = marksOf(peers);
    for (const id of before.keys()) if (!marks.has(id)) dirty.add(id);
    for (const [id, mark] of marks) if (before.get(id) !== mark) dirty.add(id);
    for (const id of referred) dirty.add(id);
    if (focused) dirty.add(focused);

    const isSmall = items.size <= FEW;
    /** @type {(item: Item) => boolean} */
    const isWanted = (item) => isSmall || item.id === focused || overlaps(near, item.shown);
    const inSight = isSmall ? "all" : JSON.stringify(near);
    if (inSight !== lookedAt) {
      for (const item of items.values())
        if (isWanted(item) !== drawn.has(item.id)) dirty.add(item.id);
    }
    lookedAt = inSight;

    let allowance = isSmall ? FEW : NEW_PER_FRAME;
    for (const id of dirty) {
      const item = items.get(id);
      if (!item || !isWanted(item)) discard(id);
      else if (drawn.has(id) || id === focused || --allowance >= 0)
        drawItem(item, referred.has(id));
      else continue;
      dirty.delete(id);
    }
    referred.clear();
    if (dirty.size) controller.changed();
  }

  /** @param {Item} item @param {boolean} isStale whether what refers to it has changed */
  function drawItem(item, isStale) {
    const one = drawn.get(item.id) ?? new ItemElement(item);
    drawn.set(item.id, one);
    const last = one.item;
    if (last?.order !== item.order) {
      if (last) ordered.splice(indexOf(last), 1);
      const index = indexOf(item);
      element.insertBefore(one.element, drawn.get(ordered[index]?.id)?.element ?? null);
      ordered.splice(index, 0, item);
    }
    if (isStale || !last || !saysTheSame(last, item)) one.describe(board, item);
    one.item = item;
    one.place(item, controller.scene.sideOf(item), marks.get(item.id) ?? "");
  }

  /** Where an item is or belongs among the drawn ones. @param {Item} item */
  function indexOf({ order }) {
    let [low, high] = [0, ordered.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (ordered[middle].order < order) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  /** A user's name can arrive, and a date can pass, with no change to the board. */
  function refresh() {
    const varies = (/** @type {import("../kinds.js").Kind} */ { people, fields }) =>
      people.length > 0 || fields.has("due");
    for (const [id, { item }] of drawn)
      if (item && varies(item.kind)) controller.scene.referred.add(id);
  }

  /** @param {Id} id */
  function discard(id) {
    const one = drawn.get(id);
    if (one?.item) ordered.splice(indexOf(one.item), 1);
    one?.element.remove();
    drawn.delete(id);
  }

  return { element, draw, refresh, elementOf: (/** @type {Id} */ id) => drawn.get(id)?.element };
}
