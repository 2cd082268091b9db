/**
 * What must not be missed: being offline, refused or trashed edits, a new phase, authors that are
 * now shown or hidden, a restored backup.
 */

import { ops } from "../dotboard.js";
import { act, redraw, say } from "./commands.js";
import { button, copyButton, icon } from "./controls.js";
import { openDetails } from "./details.js";
import { arrange, fill, h, pool, setText, show } from "./dom.js";
import { entityOf, kindOf, spoken } from "./kinds.js";
import { explain, labelOf, wordingsOf } from "./labels.js";
import { groupOf, liveOne } from "./moves.js";
import { lossesOf } from "./refusals.js";
import { isDurable, recall, remember, scope } from "./storage.js";
import { editsInTheTrash, unwatch } from "./trashed-edits.js";
import { boxAbout, textsAboutCards, UnsavedText } from "./unsaved-text.js";

/** @import { Board, Entity, View } from "../dotboard.js" */
/** @import { Loss } from "./refusals.js" */

const GRACE_MS = 1000; // a connection that is back by then needs no banner

/** @param {Board} board @returns {import("./dom.js").Part} */
export function notices(board) {
  const state = h("p", { class: "notice", hidden: true });
  const list = h("div");
  const authors = authorsNotice(board);
  const element = h(
    "aside",
    { class: "notices", "aria-label": "Notices", "aria-live": "polite", tabindex: -1 },
    state,
    authors.element,
    list,
  );
  const refused = pool((key) =>
    refusalNotice(board, /** @type {Loss} */ (lossesOf(board).get(key.split(" ")[0]))),
  );
  const trashed = pool((id) => trashNotice(board, /** @type {Entity} */ (entityOf(board, id))));
  const stranded = pool((key) => strandedNotice(board, JSON.parse(key)));
  let offlineSince = 0;

  board.subscribe((event) => {
    if (event.kind === "history_lost") element.append(backupNotice(board, event.value));
    const typing = document.activeElement?.matches("textarea:not([readonly]), input:not([type])");
    const typed = typing && Object(document.activeElement).value;
    if (event.kind === "phase" && event.value && typed) {
      say(`The board has moved on to ${labelOf(event.value)}. What you typed is still here.`);
    }
  });
  addEventListener(
    "beforeunload",
    (event) => !isDurable() && board.pending && event.preventDefault(),
  );

  function draw() {
    if (board.connected) offlineSince = 0;
    else if (!offlineSince) {
      offlineSince = Date.now();
      setTimeout(redraw, GRACE_MS + 50);
    }
    const kept = isDurable() ? "kept in this browser" : "kept while this tab is open";
    const offline = `You are offline. Carry on: your changes are ${kept}, and sent when you are back.`;
    setText(
      state,
      board.archived ? "This board is archived. You can read it, but not change it." : offline,
    );
    show(state, board.archived || (offlineSince && Date.now() - offlineSince > GRACE_MS));

    authors.draw();

    const losses = [...lossesOf(board)];
    for (const [, loss] of losses) if (loss.withdrawn && !board.pending) dismiss(board, loss);
    arrange(list, [
      ...losses
        .filter(([, loss]) => !loss.withdrawn)
        .map(([id, { rejections }]) => refused.get(`${id} ${rejections.length}`)),
      ...editsInTheTrash(board).map(({ id }) => trashed.get(id)),
      ...strandedTexts(board).map((unsaved) => stranded.get(JSON.stringify(unsaved))),
    ]);
    refused.sweep();
    trashed.sweep();
    stranded.sweep();
  }

  return { element, draw };
}

/**
 * Says that authors are now shown, or now hidden, until it is dismissed. The browser remembers what
 * the user last knew, so somebody who was away at the change is told too.
 * @param {Board} board @returns {import("./dom.js").Part}
 */
function authorsNotice(board) {
  const key = `authors ${scope()}`;
  const now = () => (board.settings.show_authors ? "shown" : "hidden");
  const element = h("div");
  let told = recall("localStorage", key) || now();
  remember("localStorage", key, told);

  function acknowledge() {
    remember("localStorage", key, told);
    fill(element);
  }
  function draw() {
    if (told === now()) return;
    told = now();
    const title = `Authors are now ${told}.`;
    const meaning = board.settings.show_authors
      ? "What you write from now on carries your name. What you wrote or began while authors were hidden stays anonymous."
      : "What you write from now on stays anonymous.";
    fill(element, notice(title, meaning, "", acknowledge));
    if (document.querySelector("dialog[open] textarea")) say(`${title} ${meaning}`);
  }
  return { element, draw };
}

/** @param {Board} board @param {Loss} loss */
function dismiss(board, { rejections }) {
  for (const rejection of rejections) board.dismiss(rejection);
}

/** @param {Board} board @param {Loss} loss */
function refusalNotice(board, loss) {
  const { noun, text, again, rejections } = loss;
  const options = { anonymous: !rejections.every(({ signed }) => signed) };
  const retry =
    again && button("plain", () => act(board, again, options) && dismiss(board, loss), "Try again");
  return notice(
    `Your ${noun} was not saved.`,
    explain(rejections[0]),
    text,
    () => dismiss(board, loss),
    retry,
  );
}

/** @param {Board} board @param {Entity} entity */
function trashNotice(board, entity) {
  const { id } = entity;
  const forget = () => {
    unwatch((watched) => watched === id);
    redraw();
  };
  const title = `Someone deleted the ${kindOf(board, entity).noun} that you edited.`;
  return notice(
    title,
    "Your edit is in the trash with it.",
    wordingsOf(board, entity).join("\n"),
    forget,
    restoreButton(board, id),
  );
}

/**
 * The unsaved texts whose box is out of reach: their card is gone, or is in a group. A group has a box of
 * its own, and its cards have none.
 * @param {Board} board
 */
function strandedTexts(board) {
  const isTalking = document.querySelector("dialog[open] .talk") !== null;
  return textsAboutCards().flatMap((unsaved) => {
    const card = liveOne(board, unsaved.id);
    const grouped = Boolean(card && groupOf(board, card));
    return !card || (grouped && !isTalking) ? [{ ...unsaved, grouped }] : [];
  });
}

/** @param {Board} board @param {ReturnType<typeof strandedTexts>[number]} unsaved */
function strandedNotice(board, { kind, id, text, grouped }) {
  const discard = () => {
    new UnsavedText(board, boxAbout(kind, id)).keep(null);
    redraw();
  };
  if (grouped) {
    const resume = () => {
      openDetails(board, id);
      redraw();
    };
    const title = `Your ${spoken(kind)} is not saved yet.`;
    const why = "The card that it is about has been put in a group.";
    return notice(title, why, text, discard, button("plain", resume, "Continue"));
  }
  const why = "The card that it was about is no longer on the board.";
  const title = `Your ${spoken(kind)} was not saved.`;
  return notice(title, why, text, discard, restoreButton(board, id));
}

/** @param {Board} board @param {string} id */
function restoreButton(board, id) {
  const may = board.view().deleted.get(id)?.cascaded === false && board.can(ops.Restore(id));
  return may && button("plain", () => act(board, ops.Restore(id)), "Restore");
}

/** @param {Board} board @param {View} before */
function backupNotice(board, before) {
  const textsOf = (/** @type {View} */ { entities }) =>
    [...entities.values()].flatMap((one) => (kindOf(board, one) ? wordingsOf(board, one) : []));
  const kept = new Set(textsOf(board.view()));
  const lost = textsOf(before).filter((text) => text && !kept.has(text));
  const theirs = lost.length ? "These texts came after it, and" : "Others' recent changes";
  const why = `This browser sends your own work again. ${theirs} may come back when their authors reconnect.`;
  /** @type {HTMLElement} */
  const element = notice("The board was restored from a backup.", why, lost.join("\n\n"), () =>
    element.remove(),
  );
  return element;
}

/**
 * @param {string} title @param {string} why @param {string} text @param {() => void} dismiss
 * @param {import("./dom.js").Child} [remedy]
 */
function notice(title, why, text, dismiss, remedy) {
  const box =
    text && h("textarea", { readonly: true, dir: "auto", "aria-label": "The text" }, text);
  return h(
    "div",
    { class: "notice refused" },
    icon("alert"),
    h("div", { class: "grow" }, h("p", {}, h("strong", {}, title), " ", why), box),
    h(
      "div",
      { class: "buttons" },
      remedy,
      box && copyButton(box),
      button("plain", dismiss, "Dismiss"),
    ),
  );
}
