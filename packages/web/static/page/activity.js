/** What has happened on a board, in plain sentences, and the list of those on one card. */

import { button } from "./controls.js";
import { timeInWords } from "./dates.js";
import { fill, h, setText, show, watcher } from "./dom.js";
import { entityOf, kindOf, kindsOf, spoken } from "./kinds.js";
import { capital, clipped, columnTitle, excerpt, explain, withArticle } from "./labels.js";
import { describe, lacking } from "./widgets.js";

/** @import { Activity, Board, DotboardError, Entity, Id } from "../dotboard.js" */
/** @import { Kind } from "./kinds.js" */
/** @typedef {{ seq: number, atMs: number, sentence: string }} Line */

const PAGE = 20;
/** The most entities that one question may name. */
const MAX_NAMED = 500;

/** @type {(text: unknown) => string} */
const quoted = (text) => `“${clipped(String(text))}”`;

/** The column or the entity that a place is in. @param {Board} board @param {any} place */
function whereIs(board, place) {
  const parent = entityOf(board, place?.[0]);
  if (parent) return quoted(excerpt(board, parent));
  return !place || place[0].includes(":") ? "elsewhere" : columnTitle(board, place[0]);
}

/**
 * What was done to one field, as in "moved this from Doing to Done".
 * @param {Board} board @param {Kind} kind @param {string} it @param {string} name
 * @param {any} was @param {any} now @returns {string[]}
 */
function deedsOn(board, kind, it, name, was, now) {
  const data = kind.fields.get(name);
  const what = `the ${spoken(name)}${it === "this" ? "" : ` of ${it}`}`;
  if (name === kind.place) {
    if (kind.point && was?.[0] === now?.[0]) return []; // each drag of a shape writes its place too
    const [from, to] = [whereIs(board, was), whereIs(board, now)];
    return [
      was?.[0] === now?.[0] ? `reordered ${it} in ${to}` : `moved ${it} from ${from} to ${to}`,
    ];
  }
  if (data?.shape.type === "point" && name !== "size") return [`moved ${it}`];
  if (name === "assignee" && kind.hasAssignee)
    return [now ? `assigned ${it} to ${now}` : `unassigned ${it}`];
  if (kind.notes.includes(name)) return [`edited ${what}`];
  if (data?.shape.type === "flag") return [`marked ${it} as ${now ? "" : "not "}${spoken(name)}`];
  if (data?.shape.type === "set") {
    /** @type {any} */
    const item = { shape: data.shape.shape };
    const said = (/** @type {any} */ one) => quoted(describe(board, item, one) ?? "something");
    return [
      ...lacking(now ?? [], was ?? []).map((one) => `added ${said(one)} to ${what}`),
      ...lacking(was ?? [], now ?? []).map((one) => `removed ${said(one)} from ${what}`),
    ];
  }
  if (now === null || now === "") return [`cleared ${what}`];
  if (name === "due") return [`made ${it} due on ${describe(board, data, now)}`];
  const words = describe(board, data, now);
  return [words === null ? `changed ${what}` : `changed ${what} to ${quoted(words)}`];
}

/** @param {Board} board @param {Kind} kind @param {Activity} change @param {string} it */
function deedsOf(board, kind, { verb, before, after }, it) {
  if (verb === "delete") return [`put ${it} in the trash`];
  if (verb === "restore") return [`took ${it} out of the trash`];
  if (verb === "write") {
    return Object.keys(after).flatMap((name) =>
      deedsOn(board, kind, it, name, before[name], after[name]),
    );
  }
  const place = after[kind.place] ?? (kind.anchor && [after[kind.anchor]]);
  return [place ? `added ${it} to ${whereIs(board, place)}` : `added ${it}`];
}

/** How a card's own list tells of a new item, attachment or comment. @param {Kind} kind @param {string} it */
function additionOf({ isChecklist, isAttachment, headline, noun }, it) {
  if (isChecklist) return `added ${it} to the checklist`;
  if (isAttachment) return `attached ${it}`;
  return headline ? `added the ${noun} ${it}` : `added ${it}`;
}

/** @param {Board} board @param {Activity} change @param {Id} [card] whose list it is in */
function sentencesOf(board, change, card) {
  const [kind, entity] = [kindsOf(board).get(change.kind), entityOf(board, change.id)];
  const isKnown = change.id === card;
  if (!kind) return [];
  const hasName = entity && (kind.headline || kind.file);
  const named = hasName ? quoted(excerpt(board, entity)) : withArticle(kind.noun);
  const it = isKnown ? "this" : named;
  if (change.verb === "show") return [`${isKnown ? "This" : capital(named)} came into view`];
  const isAddition = card && !isKnown && change.verb === "create";
  const deeds = isAddition ? [additionOf(kind, it)] : deedsOf(board, kind, change, it);
  return deeds.map((deed) => `${change.name || "Someone"} ${deed}`);
}

/**
 * A card with its checklist, its attachments and its comments, also those in the trash.
 * @param {Board} board @param {Id} id
 */
function withItsParts(board, id) {
  const view = board.view();
  /** @type {(part: Entity) => unknown} */
  const ownerOf = (part) => {
    const { isChecklist, isReaction, anchor } = kindOf(board, part);
    return isChecklist ? part.place?.[0] : !isReaction && part.values[anchor];
  };
  /** @type {Map<unknown, Entity[]>} */
  const trashed = new Map();
  for (const part of view.deleted.values()) {
    if (!trashed.get(ownerOf(part))?.push(part)) trashed.set(ownerOf(part), [part]);
  }
  const found = new Set([id]);
  for (const one of found) {
    for (const part of [...view.children(one), ...view.referring(one), ...(trashed.get(one) ?? [])])
      if (ownerOf(part) === one) found.add(part.id);
  }
  return [...found].slice(0, MAX_NAMED);
}

/**
 * The changes to one card or to the whole board, newest first, fetched a page at a time.
 * @param {Board} board @param {Id | undefined} card @param {(line: Line) => HTMLElement} row
 */
export function activityList(board, card, row) {
  const list = h("ol", { class: "activity", tabindex: -1 });
  const status = h("p", { class: "muted" });
  const more = button("quiet small", () => load(changes), "Show earlier");
  const element = h("div", {}, list, status, more);
  /** @type {Activity[]} */
  let changes = [];
  let isLoading = false;
  /** @type {unknown} */
  let wanted;
  const changed = watcher();
  show(more, false);

  /** @param {Activity[]} kept what the new page is to follow */
  async function load(kept) {
    if (isLoading) return;
    isLoading = true;
    try {
      const entity = card && withItsParts(board, card);
      const page = await board.activity({ entity, before: kept.at(-1)?.seq, limit: PAGE });
      changes = [...kept, ...page];
      show(more, page.length >= PAGE);
      setText(status, changes.length ? "" : "No changes are on record.");
      const lines = changes
        .flatMap((one) =>
          sentencesOf(board, one, card).map((sentence) => ({
            seq: one.seq,
            atMs: one.at_ms,
            sentence,
          })),
        )
        // Typing in a shared text is a change for each key.
        .filter((line, at, all) => line.sentence !== all[at - 1]?.sentence);
      fill(list, ...lines.map((line) => h("li", {}, row(line))));
    } catch (error) {
      setText(status, explain(/** @type {DotboardError} */ (error)));
    }
    isLoading = false;
    draw(wanted); // The board may have changed meanwhile.
  }

  /** Fetches the newest changes again whenever `version` differs. @param {unknown} version */
  function draw(version) {
    wanted = version;
    if (!board.connected) changed(); // A question may have been cut off, so it is asked again.
    if (!board.connected && !changes.length) setText(status, "This shows once you are online.");
    if (board.connected && !board.pending && !isLoading && changed(version)) load([]);
  }

  return { element, draw };
}

/** @type {(line: Line) => HTMLElement[]} */
export const wordsAndTime = ({ sentence, atMs }) => [
  h("bdi", {}, sentence),
  h("time", { datetime: new Date(atMs).toISOString() }, timeInWords(atMs)),
];

/** @param {Board} board @param {Id} id @returns {import("./details.js").Section} */
export function activitySection(board, id) {
  const list = activityList(board, id, (line) => h("p", {}, ...wordsAndTime(line)));
  return {
    element: h("section", { class: "thread" }, h("h3", {}, "Activity"), list.element),
    draw: () => list.draw(withItsParts(board, id).map((one) => versionOf(board, one))),
  };
}

/** It leaves out shared texts, or each key would cost the server a question. @param {Board} board @param {Id} id */
function versionOf(board, id) {
  const entity = entityOf(board, id);
  const notes = entity ? kindOf(board, entity).notes : [];
  const values = Object.entries(entity?.values ?? {}).filter(([name]) => !notes.includes(name));
  return [id, values, board.view().deleted.has(id)];
}
