/** The history dialog: the board as it was after any change, which its owner can bring back. */

import { activityList, wordsAndTime } from "./activity.js";
import { attachmentsSection } from "./attachments.js";
import { referrersOf } from "./badges.js";
import { cardPool } from "./card.js";
import { command, online, say } from "./commands.js";
import { button, field } from "./controls.js";
import { inLocalTime, timeInWords } from "./dates.js";
import { cardPreview } from "./details.js";
import { confirm, follow, openDialog } from "./dialog.js";
import { arrange, h, setAttribute, setText, show } from "./dom.js";
import { drawContextOf } from "./draw-context.js";
import { entityOf, kindOf, kindsOf, looseOf } from "./kinds.js";
import { capital, columnTitle, labelOf, plural } from "./labels.js";
import { isOnCanvas, lazyCanvas } from "./lazy-canvas.js";
import { cardsIn } from "./moves.js";
import { paragraph } from "./text.js";

/** @import { Board, Entity, Id, View } from "../dotboard.js" */

const PAST_DIALOGS = { edit: openPast, details: openPast };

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

/** A card as it was, with its shared texts and all that was on it. @param {Board} past @param {Id} id */
function openPast(past, id) {
  const entity = /** @type {Entity} */ (entityOf(past, id));
  const [head, cards] = [cardPreview(past), cardPool(past, PAST_DIALOGS)];
  const context = { ...drawContextOf(past), under: id };
  /** @type {(title: string, content: HTMLElement) => HTMLElement} */
  const section = (title, content) =>
    h("section", { class: "thread" }, h("h3", {}, title), content);
  const { noun, notes } = kindOf(past, entity);
  const texts = notes
    .filter((name) => entity.values[name])
    .map((name) => section(labelOf(name), paragraph(String(entity.values[name]))));
  const related = [...past.view().children(id), ...referrersOf(past, entity)];
  const lists = [...kindsOf(past).values()].flatMap((kind) => {
    const all = related.filter((one) => one.kind === kind.name);
    if (!all.length || kind.isReaction) return [];
    if (kind.isAttachment) {
      const files = attachmentsSection(past, kind, id);
      files.draw(entity, context);
      return files.element;
    }
    const list = h("ul", { class: "cards" }, ...all.map((one) => cards.draw(one, context)));
    return section(kind.isChecklist ? "Checklist" : capital(plural(kind.noun)), list);
  });
  head.draw(entity);
  const talk = h("div", { class: "talk" }, ...texts, ...lists);
  openDialog(`${capital(noun)}, as it was`, head.element, talk);
}

/** The columns, and then the kinds that stand in none. @param {Board} past */
function lanesOf(past) {
  const [cards, context] = [cardPool(past, PAST_DIALOGS), drawContextOf(past)];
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
