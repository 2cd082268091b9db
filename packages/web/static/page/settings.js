/** The facilitator's dialog of a board's settings. */

import { newActor } from "../dotboard.js";
import { command, say } from "./commands.js";
import { button, checkbox, field, form, icon, iconButton } from "./controls.js";
import { confirm, openDialog } from "./dialog.js";
import { arrange, h, keepingFocus, setAttribute } from "./dom.js";
import { kindsOf } from "./kinds.js";
import { isBeforeReveal, secretsOf } from "./labels.js";
import { keepInStep, keepTyped, liveForm } from "./live-form.js";
import { isBlank, tidy } from "./text.js";
import { UnsavedText } from "./unsaved-text.js";

/** @import { Board, Settings } from "../dotboard.js" */
/** @import { Field } from "./live-form.js" */
/** @typedef {Settings["columns"]} Columns */

const MAX_TITLE_LEN = 200;
const MAX_VOTES = 1000;

/** @param {Board} board @returns {Field[]} */
function settingsFields(board) {
  /** @type {(name: keyof Settings, label: string, control: (label: string, value: any) => ReturnType<Field["control"]>) => Field} */
  const setting = (name, label, control) => ({
    name,
    label,
    variants: () => [board.settings[name] ?? null],
    control: (value) => control(label, value),
  });
  /** @type {(name: keyof Settings, label: string, meaning: string, disabled?: boolean) => Field} */
  const flag = (name, label, meaning, disabled = false) => ({
    ...setting(name, label, (_, checked) => {
      const { box, element } = checkbox(label, Boolean(checked), meaning);
      box.disabled = disabled;
      return { element, read: () => box.checked };
    }),
    describe: (checked) => (checked ? "Yes" : "No"),
  });
  const { anonymous } = board.settings;
  return [
    setting("title", "Title", (label, value) => {
      const box = h("input", { value, maxlength: MAX_TITLE_LEN, dir: "auto" });
      return { element: field(label, box), read: () => tidy(box.value) };
    }),
    setting("vote_limit", "Votes for each person", (label, value) => {
      const box = h("input", { type: "number", value, min: 0, max: MAX_VOTES, required: true });
      return { element: field(label, box), read: () => (box.value ? box.valueAsNumber : null) };
    }),
    {
      ...setting("columns", "Columns", (_, columns) => columnList(board, columns)),
      merge: "changes",
      describe: (/** @type {Columns} */ columns) => columns.map(([, title]) => title).join(", "),
    },
    flag(
      "secret_ballot",
      "Secret ballot",
      board.phase === null
        ? "Nobody sees the totals until you turn this off."
        : "Nobody sees the totals until the board moves on from voting.",
    ),
    flag(
      "show_authors",
      "Show who wrote what",
      anonymous
        ? "This board is anonymous for good."
        : "This covers only what is written from now on. Everybody on the board is told.",
      anonymous,
    ),
  ];
}

/** @param {Board} board */
export function openSettings(board) {
  const [{ settings }, kinds] = [board, [...kindsOf(board).values()]];
  const hasVotes = kinds.some(({ votable }) => votable);
  const unsaved = new UnsavedText(board, "settings");
  const live = liveForm(settingsFields(board), unsaved.found);

  function save() {
    const { values, was } = live.changes();
    /** @type {Partial<Settings>} */
    const { title = "kept", columns } = values;
    if (isBlank(title)) return say("The board needs a title.");
    if (columns?.some(([, name]) => isBlank(name))) return say("Each column needs a title.");
    /** @type {Columns} */
    const before = was.columns?.[0] ?? [];
    async function send() {
      const order = () => board.configure(values, { was: before });
      const isDone = !Object.keys(values).length || (await command(board, order));
      if (isDone) leave();
      return isDone;
    }
    const removed = before.filter(([id]) => !columns?.some(([kept]) => kept === id));
    if (!removed.length || !isBeforeReveal(board)) return send();
    confirm(
      `Remove ${removed.map(([, name]) => `“${name}”`).join(" and ")}?`,
      `Others may have ${secretsOf(board)} there that you cannot see yet. Those will show under “A removed column”.`,
      "Remove",
      send,
    );
  }

  /** @type {(label: string, question: string, consequence: string, order: () => Promise<void>) => HTMLElement} */
  const grave = (label, question, consequence, order) =>
    button(
      "danger small",
      () => confirm(question, consequence, label, () => command(board, order)),
      `${label}…`,
    );
  const reset = grave(
    "Reset votes",
    "Reset all votes?",
    "Everybody gets their votes back. This cannot be undone.",
    () => board.resetVotes(),
  );
  const remove = grave(
    "Delete the board",
    `Delete “${settings.title}”?`,
    "The board and its history are removed for everybody. This cannot be undone, so export it first.",
    () => board.delete(),
  );

  const shown = (/** @type {string} */ name) => live.elements.get(name);
  const dialog = openDialog(
    "Settings",
    form(
      "stack",
      save,
      h("div", { class: "fields" }, shown("title"), hasVotes && shown("vote_limit")),
      kinds.some(({ place }) => place) && shown("columns"),
      hasVotes && shown("secret_ballot"),
      shown("show_authors"),
      live.news,
      h(
        "footer",
        {},
        h("div", { class: "grave" }, hasVotes && reset, board.canCommand("delete_board") && remove),
        button("plain", () => leave(), "Cancel"),
        h("button", { class: "primary" }, "Save"),
      ),
    ),
  );
  const leave = keepTyped(dialog, board, unsaved, () =>
    live.changes().text ? live.changes() : null,
  );
  keepInStep(dialog, board, live.draw);
}

/** The columns, to rename, reorder, add and remove. @param {Board} board @param {Columns} columns */
function columnList(board, columns) {
  const list = h("ol", { class: "columns", tabindex: -1 });
  let rows = columns.map(([id, title]) => row(id, title));

  /** @param {string} id @param {string} title */
  function row(id, title) {
    const box = h("input", { value: title, maxlength: MAX_TITLE_LEN, dir: "auto" });
    const up = iconButton("up", "Move up", () => {
      const at = rows.findIndex((one) => one.id === id);
      if (at > 0) rows.splice(at - 1, 2, rows[at], rows[at - 1]);
      keepingFocus(draw);
    });
    const remove = iconButton("trash", "Remove", () => {
      if (board.view().columns.get(id)?.length) return say("Only an empty column can be removed.");
      if (rows.length === 1) return say("A board needs at least one column.");
      rows = rows.filter((one) => one.id !== id);
      keepingFocus(draw);
    });
    return { id, box, up, remove, element: h("li", {}, box, up, remove) };
  }

  function draw() {
    rows.forEach(({ box, up, remove }, at) => {
      setAttribute(box, "aria-label", `Column ${at + 1}`);
      setAttribute(up, "aria-label", `Move column ${at + 1} up`);
      setAttribute(up, "aria-disabled", at === 0 && "true");
      setAttribute(remove, "aria-label", `Remove column ${at + 1}`);
    });
    arrange(
      list,
      rows.map(({ element }) => element),
    );
    list.dispatchEvent(new Event("input", { bubbles: true }));
  }

  function add() {
    rows.push(row(newActor(), "")); // an actor's name is random, and is a valid id for a column
    draw();
    rows.at(-1)?.box.focus();
  }

  draw();
  const adding = button("quiet small", add, icon("plus"), "Add a column");
  return {
    element: h("div", { class: "field" }, h("span", {}, "Columns"), list, adding),
    read: () => rows.map(({ id, box }) => /** @type {[string, string]} */ ([id, tidy(box.value)])),
  };
}
