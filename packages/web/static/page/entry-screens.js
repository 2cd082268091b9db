/** The screens that stand in place of a board: before it is joined, and once it is closed. */

import { button, copyButton, field, form, HOME, logo } from "./controls.js";
import { fill, h } from "./dom.js";
import { entityOf } from "./kinds.js";
import { explain, wordingsOf } from "./labels.js";
import { lossesOf } from "./refusals.js";
import { remember } from "./storage.js";
import { tidy } from "./text.js";
import { unsavedTexts, wordsOf } from "./unsaved-text.js";

/** @import { Board } from "../dotboard.js" */

/** @param {string} title @param {...import("./dom.js").Child} content */
export function showScreen(title, ...content) {
  fill(document.body, h("main", { class: "greeting" }, logo(), h("h1", {}, title), ...content));
}

/** @returns {Promise<string>} */
export function askName() {
  return new Promise((resolve) => {
    const box = h("input", { required: true, maxlength: 60, autocomplete: "name", dir: "auto" });
    const join = () => {
      const name = tidy(box.value) || "Guest";
      remember("localStorage", "name", name);
      resolve(name);
    };
    showScreen(
      "Join the board",
      h("p", { class: "muted" }, "The others will see this name in the list of who is here."),
      form("stack", join, field("Your name", box), h("button", { class: "primary" }, "Join")),
    );
    box.focus();
  });
}

/**
 * Whether a personal link is this user's own. Whoever made it can read what is written under it.
 * @param {string} name @param {boolean} isSomebodyElse this browser has joined as another user
 * @returns {Promise<boolean>}
 */
export function askWhose(name, isSomebodyElse) {
  return new Promise((resolve) => {
    const agree = () => {
      remember("localStorage", "name", tidy(name));
      resolve(true);
    };
    showScreen(
      `Continue as ${name || "yourself"}?`,
      h(
        "p",
        { class: "muted" },
        "This link shares one person's votes and private stickers between devices. Use it only if you made it yourself.",
      ),
      isSomebodyElse &&
        h(
          "p",
          { role: "alert" },
          h("strong", {}, "This browser has already joined the board as a separate person."),
          " If you continue, you can no longer edit the stickers or take back the votes from here. Those that are still private go out of your sight, and what is unsent stays unsent.",
        ),
      button("primary", agree, "Yes, this is my link"),
      button("plain", () => resolve(false), "No, join as myself"),
    );
  });
}

/**
 * No control of the board is left. What had not reached it is handed back.
 * @param {{ reason?: string, message?: string }} why @param {Board} [board]
 */
export function showClosed(why, board) {
  const text = board ? unsavedOn(board).filter(Boolean).join("\n\n") : "";
  const box = text && h("textarea", { readonly: true, dir: "auto" }, text);
  showScreen(
    board ? "This board is closed to you" : "This board cannot be opened",
    h("p", { class: "muted", role: "alert" }, explain(why)),
    box && field("You had typed this, and it was not saved:", box),
    box && copyButton(box),
    h("a", { href: HOME }, "Your boards"),
  );
}

/** @param {Board} board */
function unsavedOn(board) {
  const unsent = [...board.unsent].flatMap((id) => entityOf(board, id) ?? []);
  return [
    ...[...lossesOf(board).values()].map(({ text }) => text),
    ...unsent.map((one) => wordingsOf(board, one)[0]),
    ...unsavedTexts().map(({ typed }) => wordsOf(typed)),
  ];
}
