/** The board's page: joins the board of its address, and draws it again after every event. */

import { connect, DotboardError, Refused } from "../dotboard.js";
import { toasts } from "./commands.js";
import { addDetails } from "./details.js";
import { fill, h, keepingFocus } from "./dom.js";
import { actOncePerGesture } from "./double-click.js";
import { reopenEditor } from "./editor.js";
import { askName, askWhose, showClosed, showScreen } from "./entry-screens.js";
import { header } from "./header.js";
import {
  byInvite,
  currentToken,
  fallBack,
  isForgotten,
  isSuperseded,
  noteVisit,
  takeLink,
} from "./login.js";
import { welcomeTheCreator } from "./next-board.js";
import { notices } from "./notices.js";
import { keepPageOffline } from "./offline.js";
import { phaseHint } from "./phase-hint.js";
import { phaseBar } from "./phases.js";
import { restoreLinks } from "./saved-links.js";
import { openStorage, recall, remember, scope, stopRemembering } from "./storage.js";
import { forgetBoard, forgetVisit } from "./visited.js";
import { returnStrandedVotes } from "./votes.js";
import { wall } from "./wall.js";

/** @import { Board, Disconnected } from "../dotboard.js" */

/** @type {Board | undefined} */
let joined;
let ended = false;

/** @param {Board} board @param {string} name */
function showBoard(board, name) {
  document.body.dataset.user = board.user;
  const parts = [header, phaseBar, phaseHint, notices, wall].map((part) => part(board));
  fill(document.body, ...parts.map((part) => part.element), toasts);
  let due = false;
  function draw() {
    due = false;
    if (ended) return;
    returnStrandedVotes(board);
    keepingFocus(() => {
      for (const part of parts) part.draw();
    });
  }
  function drawSoon() {
    if (!due) requestAnimationFrame(draw);
    due = true;
  }
  const note = () => !isForgotten() && board.connected && noteVisit(board);
  board.subscribe((event) => {
    if (ended) return;
    if (event.kind === "connection" && board.connected) signIn(board, name);
    if (["connection", "settings", "phase", "role"].includes(event.kind)) note();
    if (event.kind === "ended") {
      ended = true;
      end(event.value, board);
    }
    drawSoon();
  });
  addEventListener("redraw", drawSoon);
  addEventListener("pagehide", note);
  draw();
  note();
  if (board.connected) signIn(board, name);
  reopenEditor(board, addDetails);
  welcomeTheCreator(board);
  keepPageOffline();
}

/**
 * So that the owner finds this user while they are away, and the board knows which link they hold.
 * @param {Board} board @param {string} name
 */
async function signIn(board, name) {
  const key = `signed ${scope()} ${board.role}`;
  const login = `as ${name} by ${byInvite ? currentToken() : "the host"}`;
  if (board.archived || recall("localStorage", key) === login) return;
  try {
    await board.signIn();
  } catch (error) {
    if (!(error instanceof Refused)) return; // the next visit tries again
  }
  remember("localStorage", key, login);
}

/** @param {Partial<Disconnected>} why @param {Board} [board] */
function end(why, board) {
  const { reason = "" } = why;
  if (reason === "forgotten") return leave();
  if (reason === "board_deleted") forgetVisit(location.pathname);
  if (["unauthorized", "revoked"].includes(reason) && fallBack()) location.reload();
  else showClosed(why, board);
}

/** The browser has forgotten the board, so this tab must too. */
function leave() {
  stopRemembering();
  ended = true;
  joined?.close();
  document.title = "dotboard";
  showClosed({ reason: "forgotten" });
  // This tab may have stored something before it heard.
  if (!isSuperseded()) forgetBoard(location.pathname);
}

// Back may bring this page out of the browser's cache, with the whole board in it.
for (const type of ["storage", "pageshow"]) addEventListener(type, () => isForgotten() && leave());
addEventListener("hashchange", () => location.reload());
actOncePerGesture();
await openStorage();
await restoreLinks();
try {
  const secret = await takeLink(askWhose);
  const name = byInvite ? recall("localStorage", "name") || (await askName()) : "";
  showScreen("Connecting…", h("p", { class: "muted" }, "The board opens once the server answers."));
  const options = { token: currentToken, name, secret, timeoutMs: Infinity };
  joined = await connect(location.pathname, options);
  if (isForgotten()) leave();
  else showBoard(joined, name);
} catch (error) {
  if (!(error instanceof DotboardError)) throw error;
  end(error);
}
