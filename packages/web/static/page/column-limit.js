/** A column's limit: what it is, and the dialog in which a facilitator sets it. */

import { command } from "./commands.js";
import { field, form } from "./controls.js";
import { openDialog } from "./dialog.js";
import { h } from "./dom.js";
import { kindsOf } from "./kinds.js";
import { columnTitle } from "./labels.js";

/** @import { Board } from "../dotboard.js" */

const MAX_LIMIT = 100_000;

/** @type {(board: Board, id: string) => number | undefined} */
const limitInSettings = ({ settings }, id) => new Map(settings.column_limits).get(id);

/** The lowest of the settings' and the schema's. @param {Board} board @param {string} id */
export function limitOn(board, id) {
  const n = limitInSettings(board, id);
  const cards = [...kindsOf(board).values()].filter((one) => one.inColumns && !one.isGroup);
  const limits = [
    ...board.schema.limits.filter(({ column, per }) => column === id && !per?.length),
    ...(n ? cards.map(({ name }) => ({ n, kind: name })) : []),
  ];
  return limits.sort((left, right) => left.n - right.n).at(0);
}

/** @param {Board} board @param {string} id */
export function openLimit(board, id) {
  const value = limitInSettings(board, id);
  const attributes = { type: "number", min: 1, max: MAX_LIMIT, placeholder: "No limit" };
  const box = h("input", { ...attributes, value, autofocus: true });
  async function save() {
    const order = () => board.configure({ column_limits: [[id, box.valueAsNumber || null]] });
    if (await command(board, order)) dialog.close();
  }
  const dialog = openDialog(
    `The limit of ${columnTitle(board, id)}`,
    form(
      "stack",
      save,
      field("Cards at most", box),
      h("p", { class: "muted" }, "A full column takes no more cards, from anybody."),
      h("footer", {}, h("button", { class: "primary" }, "Save")),
    ),
  );
  dialog.classList.add("narrow");
}
