/** The top bar: the title, whether work is saved, who is here, and the tools. */

import { attempt, commandsWaiting, say } from "./commands.js";
import { button, HOME, icon, iconButton, logo } from "./controls.js";
import { h, setAttribute, setText, show } from "./dom.js";
import { openExport } from "./export.js";
import { openInvites } from "./invites.js";
import { spoken } from "./kinds.js";
import { counted, explain } from "./labels.js";
import { byInvite, strongerRole, useStrongestLink } from "./login.js";
import { mayStartNext, openNext, successorLink } from "./next-board.js";
import { faces } from "./people.js";
import { openSearch } from "./search.js";
import { openSettings } from "./settings.js";
import { openTrash } from "./trash.js";

/** @import { Board, Reversal } from "../dotboard.js" */

/**
 * The Latin letter of a shortcut's key. On a layout such as Cyrillic, `key` is another script's
 * letter. The browser then gives the Latin one as `keyCode`, or at least the key's place as `code`.
 * @param {KeyboardEvent} event
 */
function letterOf({ key, keyCode, code }) {
  if (/^[a-z]$/i.test(key)) return key.toLowerCase();
  const latin = keyCode ? String.fromCharCode(keyCode) : code.replace("Key", "");
  return /^[A-Z]$/.test(latin) ? latin.toLowerCase() : "";
}

/** @param {Board} board @returns {import("./dom.js").Part} */
export function header(board) {
  const title = h("h1", { dir: "auto" });
  const status = h("p", { class: "status" });
  const people = faces(board);
  const undo = iconButton("undo", "Undo", () => takeBack("undo", board.nextUndo()));
  const redo = iconButton("redo", "Redo", () => takeBack("redo", board.nextRedo()));
  const search = iconButton("search", "Search", () => openSearch(board));
  const settings = iconButton("settings", "Settings", () => openSettings(board));
  const another = iconButton("board", "Start a new board", () => openNext(board));
  const invite = button(
    "plain",
    () => openInvites(board),
    icon("link"),
    h("span", { class: "name" }, "Invite"),
  );
  const stronger = button("plain small", useStrongestLink);
  const onward = successorLink(board);
  const ways = h("div", { class: "ways" }, stronger, onward.element);
  const home = h("a", { href: HOME, "aria-label": "Your boards", title: "Your boards" }, logo());
  const element = h(
    "header",
    { class: "top", tabindex: -1 },
    h("div", { class: "brand" }, home, title, status),
    ways,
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
      another,
      invite,
    ),
  );

  addEventListener("keydown", (event) => {
    if (!element.isConnected || document.querySelector("dialog[open]")) return;
    const chord = (event.ctrlKey || event.metaKey) && !event.altKey ? letterOf(event) : "";
    const tool = { z: event.shiftKey ? redo : undo, y: redo, k: search }[chord];
    // A text box has an undo of its own, once something has been typed in it.
    const boxes = "textarea:not([data-fresh]), input:not([type])";
    const typing = /** @type {Element} */ (event.target).closest(boxes);
    if (!tool || (typing && tool !== search)) return;
    event.preventDefault();
    tool.click();
  });

  /**
   * Say what it took back, which may be out of sight, or why it could not.
   * @param {"undo" | "redo"} verb @param {Reversal} next
   */
  function takeBack(verb, { reason, message }) {
    if (reason === "nothing") say(`There is nothing that you can ${verb} now.`);
    else if (reason) say(explain({ reason, message }, board.phase));
    else if (attempt(board, () => board[verb]()))
      say(`${verb === "undo" ? "Undid" : "Redid"} ${message}.`);
  }

  function draw() {
    const { connected, pending, archived } = board;
    setText(title, board.settings.title.trim() || "Board");
    if (document.title !== title.textContent) document.title = title.textContent ?? "";
    const offline = pending ? `Offline · ${counted(pending, "change")} unsent` : "Offline";
    setText(status, connected ? (pending || commandsWaiting ? "Saving…" : "Saved") : offline);
    setAttribute(status, "data-state", connected ? "online" : "offline");
    // Not `disabled`, which would drop the focus of whoever has just pressed it.
    setAttribute(undo, "aria-disabled", board.nextUndo().reason !== null && "true");
    setAttribute(redo, "aria-disabled", board.nextRedo().reason !== null && "true");
    for (const tool of [undo, redo]) show(tool, !board.isReadOnly() && !archived);
    show(settings, board.canCommand("configure"));
    show(another, mayStartNext(board));
    show(invite, byInvite && board.canCommand("add_invite"));
    const role = strongerRole(board);
    setText(stronger, role && `Switch to ${spoken(role)}`);
    show(stronger, role);
    onward.draw();
    show(ways, role || !onward.element.hidden);
    people.draw();
  }

  return { element, draw };
}
