/** The export dialog. */

import { online } from "./act.js";
import { button } from "./controls.js";
import { h } from "./dom.js";
import { openSheet } from "./sheet.js";

/** @import { PageBoard as Board } from "./board.js" */

const FORMATS = /** @type {const} */ ([
  ["md", "Markdown", "For a wiki or a chat."],
  ["csv", "CSV", "For a spreadsheet."],
  ["json", "JSON", "For a program."],
]);

/** @param {Board} board */
export function openExport(board) {
  /** @param {"md" | "csv" | "json"} format */
  async function download(format) {
    await board.synced();
    const href = URL.createObjectURL(await board.export(format));
    h("a", { href, download: `${board.settings.title || "board"}.${format}` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
    dialog.close();
  }

  const choices = FORMATS.map(([format, name, use]) => {
    const choose = () => online(board, () => download(format));
    return h("li", {}, button("hit", choose, h("strong", {}, name), h("small", {}, use)));
  });
  const dialog = openSheet("Export", h("ul", { class: "hits" }, ...choices));
}
