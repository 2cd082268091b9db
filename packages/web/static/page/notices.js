/**
 * What must not be missed: being offline, words that are not saved, a new phase, authors that are
 * now shown or hidden, a restored backup. The notices stand above the wall, and cover none of it.
 */

import { redraw, say } from "./commands.js";
import { button, copyButton, icon } from "./controls.js";
import { arrange, fill, h, keepingFocus, pool, setText, show } from "./dom.js";
import { kindOf } from "./kinds.js";
import { labelOf, wordingsOf } from "./labels.js";
import { isDurable, recall, remember, scope } from "./storage.js";
import { unsavedList } from "./unsaved-list.js";
import { reloadTexts } from "./unsaved-text.js";

/** @import { Board, View } from "../dotboard.js" */
/** @import { Unsaved } from "./unsaved-list.js" */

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
  /** @type {Map<string, Unsaved>} */
  let unsaved = new Map();
  // A notice is made again when its words change. Its buttons act on what is unsaved at the time.
  const shown = pool((described) => {
    const [key, title, why, text, label] = JSON.parse(described);
    /** @type {(work: (one: Unsaved) => unknown) => () => void} */
    const acting = (work) => () => {
      const one = unsaved.get(key);
      if (one) work(one);
      redraw();
    };
    const remedy = acting((one) => one.remedy?.[1]());
    const dismiss = acting((one) => one.dismiss());
    return notice(title, why, text, dismiss, label && button("plain", remedy, label));
  });
  let [offlineSince, headings] = [0, new Set()];

  board.subscribe((event) => {
    if (event.kind === "history_lost") element.append(backupNotice(board, event.value));
    const typing = document.activeElement?.matches("textarea:not([readonly]), input:not([type])");
    const typed = typing && Object(document.activeElement).value;
    if (event.kind === "phase" && event.value && typed) {
      say(`The board has moved on to ${labelOf(event.value)}. What you typed is still here.`);
    }
  });
  for (const type of ["storage", "pageshow"]) {
    addEventListener(type, () => {
      reloadTexts();
      redraw();
    });
  }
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

    unsaved = unsavedList(board);
    const described = [...unsaved].map(([key, { title, why, text, remedy }]) =>
      JSON.stringify([key, title, why, text, remedy?.[0]]),
    );
    arrange(list, described.map(shown.get));
    shown.sweep();
    announce();
  }

  /** Somebody who has scrolled down is told that there is a new notice. */
  function announce() {
    const all = [...element.querySelectorAll(".notice:is(p):not([hidden]), .notice strong")];
    const fresh = all.find(({ textContent }) => !headings.has(textContent));
    headings = new Set(all.map(({ textContent }) => textContent));
    if (!fresh || fresh.getBoundingClientRect().top >= 0) return;
    say(`${fresh.textContent}${fresh === state ? "" : " See the top of the page."}`);
  }

  // Which texts are in no box is known only when the other parts have been drawn.
  return { element, draw: () => queueMicrotask(() => keepingFocus(draw)) };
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
