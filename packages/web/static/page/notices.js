/**
 * What must not be missed: words that are not saved, authors that are now shown or hidden, a restored
 * backup. The notices stand above the wall, and cover none of it. Since they move the wall, they
 * wait for the end of a press or a drag, and what needs no answer, such as an outage, is a toast.
 */

import { redraw, say, toast } from "./commands.js";
import { button, copyButton, icon } from "./controls.js";
import { arrange, fill, h, keepingFocus, pool, show } from "./dom.js";
import { kindOf } from "./kinds.js";
import { labelOf, wordingsOf } from "./labels.js";
import { isDurable, recall, remember, scope } from "./storage.js";
import { unsavedList } from "./unsaved-list.js";
import { reloadTexts } from "./unsaved-text.js";

/** @import { Board, View } from "../dotboard.js" */
/** @import { Unsaved } from "./unsaved-list.js" */

const GRACE_MS = 1000; // a connection that is back by then is not worth a word
const CLICK_MS = 100; // a finger's click follows its release by less than this
const ARCHIVED = "This board is archived. You can read it, but not change it.";

/** @param {Board} board @returns {import("./dom.js").Part} */
export function notices(board) {
  const archived = h("p", { class: "notice", hidden: true }, ARCHIVED);
  const list = h("div");
  const authors = authorsNotice(board);
  const element = h(
    "aside",
    { class: "notices", "aria-label": "Notices", "aria-live": "polite", tabindex: -1 },
    archived,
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
  let headings = new Set();
  /** @type {HTMLElement[]} */
  const backups = [];
  const [isPressed, tellOfOutage] = [pressWatcher(drawSoon), outageTeller(board)];

  board.subscribe((event) => {
    if (event.kind === "history_lost") backups.push(backupNotice(board, event.value));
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
    tellOfOutage();
    unsaved = unsavedList(board);
    if (isPressed()) return;
    show(archived, board.archived);
    authors.draw();
    element.append(...backups.splice(0));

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
    say(`${fresh.textContent}${fresh === archived ? "" : " See the top of the page."}`);
  }

  // Which texts are in no box is known only when the other parts have been drawn.
  function drawSoon() {
    queueMicrotask(() => keepingFocus(draw));
  }
  return { element, draw: drawSoon };
}

/**
 * Gives a function that says whether a pointer is pressed.
 * @param {() => void} resume is called at the release, if that function has said yes
 */
function pressWatcher(resume) {
  let [isPressed, isAwaited, timer] = [false, false, 0];
  function release() {
    clearTimeout(timer);
    [isPressed, timer] = [false, 0];
    if (isAwaited) resume();
  }
  /** @param {PointerEvent} event */
  function follow({ buttons }) {
    if (buttons === 1) {
      clearTimeout(timer);
      [isPressed, timer] = [true, 0];
    } else if (isPressed) timer ||= window.setTimeout(release, CLICK_MS);
  }
  for (const type of /** @type {const} */ (["down", "move", "up", "cancel"]))
    addEventListener(`pointer${type}`, follow, { capture: true });
  addEventListener("click", release);
  return () => {
    isAwaited = isPressed;
    return isPressed;
  };
}

/** Gives a function that tells once of each outage. The top bar shows it throughout. @param {Board} board */
function outageTeller(board) {
  let timer = 0;
  function tell() {
    const kept = isDurable() ? "kept in this browser" : "kept while this tab is open";
    toast(`You are offline. Carry on: your changes are ${kept}, and sent when you are back.`);
  }
  return () => {
    if (board.connected) {
      clearTimeout(timer);
      timer = 0;
    } else if (!board.archived) timer ||= window.setTimeout(tell, GRACE_MS);
  };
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
