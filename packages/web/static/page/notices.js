/** What must not be missed: being offline or shut out, refused edits, and a restored backup. */

import { localShelf } from "../client/journal.js";
import { button, copyButton, icon } from "./controls.js";
import { arrange, h, pool, setText, show } from "./dom.js";
import { explain } from "./words.js";

/** @import { Rejection, View } from "../dotboard.js" */
/** @import { PageBoard as Board } from "./board.js" */

const GRACE_MS = 1000; // a connection that is back by then needs no banner

/** @param {Board} board @returns {import("./dom.js").Part} */
export function notices(board) {
  const state = h("p", { class: "notice", hidden: true });
  const list = h("div", { class: "list" });
  const element = h(
    "aside",
    { class: "notices", "aria-label": "Notices", "aria-live": "polite", tabindex: -1 },
    state,
    list,
  );
  const refusals = pool((id) => {
    const [rejection] = board.rejections.filter((one) => one.id === id);
    return refusalNotice(board, rejection);
  });
  const durable = localShelf() !== null;
  let offlineSince = 0;

  board.subscribe((event) => {
    if (event.kind === "history_lost") element.append(lossNotice(event.value, board.view()));
  });
  addEventListener("beforeunload", (event) => !durable && board.pending && event.preventDefault());

  function draw() {
    if (board.connected) offlineSince = 0;
    else if (!offlineSince) {
      offlineSince = Date.now();
      setTimeout(draw, GRACE_MS + 50);
    }
    const kept = durable ? "kept in this browser" : "kept while this tab is open";
    const offline = `You are offline. Carry on: your changes are ${kept}, and sent when you are back.`;
    setText(state, board.ended ? `Disconnected. ${explain(board.ended)}` : offline);
    show(state, board.ended || (offlineSince && Date.now() - offlineSince > GRACE_MS));
    arrange(
      list,
      board.rejections.map(({ id }) => refusals.get(id)),
    );
    refusals.sweep();
  }

  return { element, draw };
}

/** @param {Board} board @param {Rejection} rejection */
function refusalNotice(board, rejection) {
  const { op, text, title, assignee } = rejection.params;
  const typed = [text, title, assignee].filter(Boolean).join("\n");
  const what = op === "Vote" ? "vote" : typed ? "text" : "change";
  return notice(`Your ${what} was not saved.`, explain(rejection), typed, () =>
    board.dismiss(rejection),
  );
}

/** @param {View} before @param {View} now */
function lossNotice(before, now) {
  const textsOf = (/** @type {View} */ { stickers, groups, actions }) =>
    [stickers, groups, actions].flatMap((all) => [...all.values()].flatMap((one) => one.variants));
  const kept = new Set(textsOf(now));
  const lost = textsOf(before).filter((text) => text && !kept.has(text));
  const why = lost.length ? "These texts came after it." : "Recent changes may be gone.";
  const element = notice("The board was restored from a backup.", why, lost.join("\n\n"), () =>
    element.remove(),
  );
  return element;
}

/** @param {string} title @param {string} why @param {string} text @param {() => void} dismiss */
function notice(title, why, text, dismiss) {
  const box =
    text && h("textarea", { readonly: true, dir: "auto", "aria-label": "The text" }, text);
  return h(
    "div",
    { class: "notice refused" },
    icon("alert"),
    h("div", { class: "grow" }, h("p", {}, h("strong", {}, title), " ", why), box),
    h("div", { class: "buttons" }, box && copyButton(box), button("plain", dismiss, "Dismiss")),
  );
}
