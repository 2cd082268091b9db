/** The top bar: the title, whether work is saved, who is here, and the tools. */

import { LEADERS } from "../client/permissions.js";
import { attempt, say } from "./act.js";
import { button, icon, iconButton, logo } from "./controls.js";
import { h, setAttribute, setText, show } from "./dom.js";
import { openExport } from "./export.js";
import { byInvite, faces, openInvites } from "./people.js";
import { openSearch } from "./search.js";
import { openSettings } from "./settings.js";
import { openTrash } from "./trash.js";
import { counted, explain } from "./words.js";

/** @import { PageBoard as Board } from "./board.js" */

/** @param {Board} board @returns {import("./dom.js").Part} */
export function header(board) {
  const title = h("h1", { dir: "auto" });
  const status = h("p", { class: "status" });
  const people = faces(board);
  const undo = iconButton("undo", "Undo", () => takeBack("undo", board.nextUndo()));
  const redo = iconButton("redo", "Redo", () => takeBack("redo", board.nextRedo()));
  const search = iconButton("search", "Search", () => openSearch(board));
  const settings = iconButton("settings", "Settings", () => openSettings(board));
  const invite = button("plain", () => openInvites(board), icon("link"), "Invite");
  const element = h(
    "header",
    { class: "top", tabindex: -1 },
    h("div", { class: "brand" }, logo(), title, status),
    people.element,
    h(
      "div",
      { class: "toolbar" },
      undo,
      redo,
      search,
      iconButton("trash", "Trash", () => openTrash(board)),
      iconButton("export", "Export", () => openExport(board)),
      settings,
      invite,
    ),
  );

  addEventListener("keydown", (event) => {
    const typing = /** @type {Element} */ (event.target).closest("textarea, input:not([type])");
    if (typing || document.querySelector("dialog[open]")) return;
    const chord = (event.ctrlKey || event.metaKey) && !event.altKey ? event.key.toLowerCase() : "";
    const tool = { z: event.shiftKey ? redo : undo, y: redo, k: search }[chord];
    if (!tool) return;
    event.preventDefault();
    tool.click();
  });

  /**
   * Say what it took back, which may be out of sight, or why it could not.
   * @param {"undo" | "redo"} verb @param {import("../dotboard.js").Reversal} next
   */
  function takeBack(verb, { reason, message }) {
    if (reason === "nothing") say(`There is nothing that you can ${verb} now.`);
    else if (reason) say(explain({ reason, message }));
    else if (attempt(() => board[verb]()))
      say(`${verb === "undo" ? "Undid" : "Redid"} ${message}.`);
  }

  function draw() {
    const { connected, pending } = board;
    const leads = LEADERS.includes(board.role);
    setText(title, board.settings.title || "Board");
    if (document.title !== title.textContent) document.title = title.textContent ?? "";
    const offline = pending ? `Offline · ${counted(pending, "change")} unsent` : "Offline";
    setText(status, connected ? (pending ? "Saving…" : "Saved") : offline);
    setAttribute(status, "data-state", connected ? "online" : "offline");
    // Not `disabled`, which would drop the focus of whoever has just pressed it.
    setAttribute(undo, "aria-disabled", board.nextUndo().reason !== null && "true");
    setAttribute(redo, "aria-disabled", board.nextRedo().reason !== null && "true");
    show(undo, board.role !== "viewer");
    show(redo, board.role !== "viewer");
    show(settings, leads);
    show(invite, leads && byInvite);
    people.draw();
  }

  return { element, draw };
}
