/** The facilitator's dialog of a board's settings. */

import { newActor } from "../dotboard.js";
import { command, say } from "./commands.js";
import { button, checkbox, field, form, icon, iconButton } from "./controls.js";
import { confirm, openDialog } from "./dialog.js";
import { arrange, h, keepingFocus, setAttribute } from "./dom.js";
import { kindsOf } from "./kinds.js";
import { isBlank, tidy } from "./text.js";

/** @import { Board } from "../dotboard.js" */

const MAX_TITLE_LEN = 200;
const MAX_VOTES = 1000;

/** @param {Board} board */
export function openSettings(board) {
  const [{ settings }, kinds] = [board, [...kindsOf(board).values()]];
  const hasVotes = kinds.some(({ votable }) => votable);
  const title = h("input", { value: settings.title, maxlength: MAX_TITLE_LEN, dir: "auto" });
  const votes = h("input", {
    type: "number",
    value: settings.vote_limit,
    min: 0,
    max: MAX_VOTES,
    required: true,
  });
  const secret = checkbox(
    "Secret ballot",
    Boolean(settings.secret_ballot),
    board.phase === null
      ? "Nobody sees the totals until you turn this off."
      : "Nobody sees the totals until the board moves on from voting.",
  );
  const authors = checkbox(
    "Show who wrote what",
    settings.show_authors,
    settings.anonymous
      ? "This board is anonymous for good."
      : "This covers only what is written from now on. Everybody on the board is told.",
  );
  authors.box.disabled = Boolean(settings.anonymous);
  const columns = columnList(board);
  const was = columns.read();

  const read = () => ({
    title: tidy(title.value),
    columns: columns.read(),
    vote_limit: votes.valueAsNumber,
    secret_ballot: secret.box.checked,
    show_authors: authors.box.checked,
  });
  const begunWith = new Map(
    Object.entries(read()).map(([key, value]) => [key, JSON.stringify(value)]),
  );

  /** Only what was changed here is sent, so what another changed meanwhile stands. */
  async function save() {
    const changed = Object.entries(read()).filter(
      ([key, value]) => JSON.stringify(value) !== begunWith.get(key),
    );
    /** @type {Partial<ReturnType<typeof read>>} */
    const changes = Object.fromEntries(changed);
    if (isBlank(changes.title ?? "kept")) return say("The board needs a title.");
    if (changes.columns?.some(([, name]) => isBlank(name)))
      return say("Each column needs a title.");
    const order = () => board.configure(changes, { was });
    if (!changed.length || (await command(board, order))) dialog.close();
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

  const dialog = openDialog(
    "Settings",
    form(
      "stack",
      save,
      h(
        "div",
        { class: "fields" },
        field("Title", title),
        hasVotes && field("Votes for each person", votes),
      ),
      kinds.some(({ inColumns }) => inColumns) && columns.element,
      hasVotes && secret.element,
      authors.element,
      h(
        "footer",
        {},
        h("div", { class: "grave" }, hasVotes && reset, board.canCommand("delete_board") && remove),
        h("button", { class: "primary" }, "Save"),
      ),
    ),
  );
}

/** The columns, to rename, reorder, add and remove. @param {Board} board */
function columnList(board) {
  const list = h("ol", { class: "columns", tabindex: -1 });
  let rows = board.settings.columns.map(([id, title]) => row(id, title));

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
