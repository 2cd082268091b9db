/** The export dialog. */

import { online } from "./commands.js";
import { button, copyButton, icon } from "./controls.js";
import { follow, openDialog } from "./dialog.js";
import { fill, h, watcher } from "./dom.js";
import { saveAs } from "./files.js";
import { isBeforeReveal, secretsOf } from "./labels.js";
import { request } from "./login.js";
import { MARKDOWN, PLAIN, summaryOf, tableOf } from "./summary.js";

/** @import { Board } from "../dotboard.js" */

/** @param {Board} board */
export function openExport(board) {
  /** @param {string} extension @param {Blob} file */
  const download = (extension, file) =>
    saveAs(`${board.settings.title || "board"}.${extension}`, file);
  const backUp = () =>
    online(board, async () => {
      await board.synced();
      download("json", await (await request(board, "export?format=json")).blob());
    });
  /** @type {(name: string, use: string, save: () => unknown) => HTMLElement} */
  const choice = (name, use, save) =>
    h(
      "li",
      {},
      button("hit file", save, icon("export"), h("strong", {}, name), h("small", {}, use)),
    );

  const box = h("textarea", { class: "summary", readonly: true, "aria-label": "Summary" });
  const [news, regapped] = [h("div", { class: "news" }), watcher()];
  function draw() {
    const gaps = [
      isBeforeReveal(board) &&
        `Until the reveal, an export has only your own ${secretsOf(board)}, and nobody else's.`,
      board.ballots !== null && "The ballot is secret, so an export has no totals of votes yet.",
    ];
    if (regapped(gaps)) fill(news, ...gaps.map((gap) => gap && h("p", {}, gap)));
    const summary = summaryOf(board, PLAIN);
    if (box.value !== summary) box.value = summary; // or it would lose its selection
  }
  const about = h("p", { class: "grow muted" }, "A summary to paste into a chat or an email.");
  const dialog = openDialog(
    "Export",
    h(
      "div",
      { class: "stack" },
      news,
      h("div", { class: "link" }, about, copyButton(box, "primary")),
      box,
    ),
    h(
      "ul",
      { class: "hits" },
      choice("Markdown", "This summary as a file, for a wiki.", () =>
        download("md", new Blob([summaryOf(board, MARKDOWN)], { type: "text/markdown" })),
      ),
      choice("CSV", "A row for each card and comment, for a spreadsheet.", () =>
        download("csv", new Blob([tableOf(board)], { type: "text/csv" })),
      ),
      choice("JSON", "A full copy to import again. It includes the trash.", backUp),
    ),
  );
  dialog.classList.add("roomy");
  follow(dialog, board, draw);
}
