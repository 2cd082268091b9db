/** The history dialog: the board as it was after any change, which its owner can bring back. */

import { activityList, wordsAndTime } from "./activity.js";
import { cardPool } from "./card.js";
import { command, online, say } from "./commands.js";
import { button, field } from "./controls.js";
import { inLocalTime, timeInWords } from "./dates.js";
import { confirm, follow, openDialog } from "./dialog.js";
import { arrange, h, setAttribute, setText, show } from "./dom.js";
import { drawContextOf } from "./draw-context.js";
import { kindsOf, looseOf } from "./kinds.js";
import { capital, columnTitle, plural } from "./labels.js";
import { isOnCanvas, lazyCanvas } from "./lazy-canvas.js";
import { cardsIn } from "./moves.js";

/** @import { Board, Entity, View } from "../dotboard.js" */

const NO_DIALOGS = { edit() {}, details() {} };

/** A board that shows an earlier view, and allows nothing. @param {Board} board @param {() => View<any>} view @returns {Board} */
function frozenAt(board, view) {
  /** @type {Record<PropertyKey, unknown>} */
  const own = {
    view,
    isReadOnly: () => true,
    whyNot: () => ({ reason: "forbidden", message: "the past cannot be changed" }),
    can: () => false,
    canCommand: () => false,
    readingRoles: () => board.roles,
    people: [],
    unsent: new Set(),
  };
  return new Proxy(board, {
    get(_, key) {
      const found = Object.hasOwn(own, key) ? own[key] : Reflect.get(board, key);
      return typeof found === "function" ? found.bind(board) : found;
    },
  });
}

/** The columns, and then the kinds that stand in none. @param {Board} past */
function lanesOf(past) {
  const [cards, context] = [cardPool(past, NO_DIALOGS), drawContextOf(past)];
  const kinds = [...kindsOf(past).values()];
  /** @type {(title: string, all: readonly Entity[]) => HTMLElement} */
  const lane = (title, all) =>
    h(
      "section",
      { class: "lane" },
      h("h3", { dir: "auto" }, title),
      h("ul", { class: "cards" }, ...all.map((one) => cards.draw(one, context))),
    );
  const ids = new Set([...past.settings.columns.map(([id]) => id), ...past.view().columns.keys()]);
  const columns = kinds.some(({ inColumns }) => inColumns) ? [...ids] : [];
  return [
    ...columns.map((id) => lane(columnTitle(past, id), cardsIn(past, id))),
    ...kinds.flatMap((kind) => {
      const loose = kind.anchor || isOnCanvas(past, kind) ? [] : looseOf(past, kind);
      return loose.length ? lane(capital(plural(kind.noun)), loose) : [];
    }),
  ];
}

/** @param {Board} board */
export function openHistory(board) {
  /** @type {number | Date | undefined} */
  let asked;
  /** @type {{ at: number | Date, when: string } | undefined} */
  let shown;
  let view = board.view();
  const canvas = lazyCanvas(
    frozenAt(board, () => view),
    null,
  );
  /** @type {HTMLElement[]} */
  let lists = [];
  const time = h("input", { type: "datetime-local", max: inLocalTime(new Date()) });
  const changes = activityList(board, undefined, (line) => {
    const row = button("hit", () => look(line.seq, line.atMs, row), ...wordsAndTime(line));
    return row;
  });
  const hint = "Choose a change or a time, to see the board as it was then.";
  const caption = h("p", { class: "grow", role: "status" }, hint);
  const restore = button("primary small", askToRestore, "Restore this version…");
  const lanes = h("div", { class: "past", tabindex: 0, role: "group", "aria-label": "The board" });
  const dialog = openDialog(
    "History",
    h("div", { class: "moments" }, field("Go to a time", time), changes.element),
    h("div", { class: "version" }, h("div", { class: "link" }, caption, restore), lanes),
  );
  dialog.classList.add("history");
  time.addEventListener("change", () => {
    const at = new Date(time.value);
    if (time.value) look(at, at.getTime());
  });
  // The list stays as it is while the user looks through it.
  follow(dialog, board, () => {
    changes.draw("as opened");
    show(restore, shown && board.canCommand("restore_board"));
    show(lanes, shown);
    if (shown) drawBoard();
  });

  function drawBoard() {
    arrange(lanes, [...canvas.elements(), ...lists]);
    canvas.draw();
  }

  /** @param {number | Date} at @param {number} atMs @param {HTMLElement} [row] */
  function look(at, atMs, row) {
    asked = at;
    return online(board, async () => {
      const past = await board.viewAt(at);
      if (asked !== at) return;
      view = past;
      shown = { at, when: timeInWords(atMs) };
      setText(caption, `The board as it was on ${shown.when}. You can only read it here.`);
      lists = lanesOf(frozenAt(board, () => past));
      drawBoard();
      for (const one of dialog.querySelectorAll(".hit"))
        setAttribute(one, "aria-current", one === row && "true");
      show(restore, board.canCommand("restore_board"));
      show(lanes, true);
      caption.scrollIntoView({ block: "nearest" });
    });
  }

  function askToRestore() {
    if (!shown) return;
    const { at, when } = shown;
    async function work() {
      const isDone = await command(board, () => board.restore({ at }));
      if (isDone) dialog.close();
      if (isDone) setTimeout(() => say(`The board is as it was on ${when}.`));
      return isDone;
    }
    confirm(
      `Restore the board to ${when}?`,
      "This changes the board for everybody. What has happened since stays in the history, so you can go back to it.",
      "Restore",
      work,
    );
  }
}
