/** The board's page: joins the board of its address, and draws it again after every event. */

import { openSession } from "../client/connecting.js";
import { mend } from "../client/values.js";
import { DotboardError } from "../dotboard.js";
import { toasts } from "./act.js";
import { PageBoard } from "./board.js";
import { actOncePerGesture } from "./clicks.js";
import { field, form, logo } from "./controls.js";
import { fill, h, keepingFocus } from "./dom.js";
import { reopenEditor } from "./editor.js";
import { header } from "./header.js";
import { openMemory, recall, remember } from "./memory.js";
import { notices } from "./notices.js";
import { byInvite } from "./people.js";
import { phaseBar } from "./phases.js";
import { wall } from "./wall.js";
import { explain } from "./words.js";

/** @param {string} title @param {...import("./dom.js").Child} content */
function greet(title, ...content) {
  fill(document.body, h("main", { class: "greeting" }, logo(), h("h1", {}, title), ...content));
}

/** @returns {Promise<string>} */
function askName() {
  return new Promise((resolve) => {
    const box = h("input", { required: true, maxlength: 60, autocomplete: "name", dir: "auto" });
    const join = () => {
      const name = mend(box.value).trim() || "Guest";
      remember("localStorage", "name", name);
      resolve(name);
    };
    greet(
      "Join the board",
      h("p", { class: "muted" }, "The others will see this name in the list of who is here."),
      form("stack", join, field("Your name", box), h("button", { class: "primary" }, "Join")),
    );
    box.focus();
  });
}

/** @param {PageBoard} board */
function showBoard(board) {
  document.body.dataset.user = board.user;
  const parts = [header, phaseBar, notices, wall].map((part) => part(board));
  fill(document.body, ...parts.map((part) => part.element), toasts);
  let due = false;
  function draw() {
    due = false;
    keepingFocus(() => {
      for (const part of parts) part.draw();
    });
  }
  board.subscribe(() => {
    if (!due) requestAnimationFrame(draw);
    due = true;
  });
  draw();
  reopenEditor(board);
}

addEventListener("hashchange", () => location.reload());
actOncePerGesture();
await openMemory();
try {
  const asks = byInvite && location.hash.length > 1;
  const name = asks ? recall("localStorage", "name") || (await askName()) : undefined;
  greet("Connecting…");
  const board = new PageBoard(await openSession(location.href, { name, timeoutMs: Infinity }));
  if (!["retro", "open"].includes(board.settings.mode)) {
    board.close();
    throw new DotboardError("this page shows only retros and open boards");
  }
  showBoard(board);
} catch (error) {
  if (!(error instanceof DotboardError)) throw error;
  greet("This board cannot be opened", h("p", { class: "muted" }, explain(error)));
}
