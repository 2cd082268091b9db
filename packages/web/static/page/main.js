/** The board's page: joins the board of its address, and draws it again after every event. */

import { connect, DotboardError, Refused } from "../dotboard.js";
import { toasts } from "./commands.js";
import { addDetails } from "./details.js";
import { fill, keepingFocus } from "./dom.js";
import { actOncePerGesture } from "./double-click.js";
import { reopenEditor } from "./editor.js";
import { askName, askWhose, showClosed, showScreen } from "./entry-screens.js";
import { header } from "./header.js";
import { byInvite, fallBack, noteVisit, takeLink } from "./login.js";
import { welcomeTheCreator } from "./next-board.js";
import { notices } from "./notices.js";
import { phaseHint } from "./phase-hint.js";
import { phaseBar } from "./phases.js";
import { openStorage, recall, remember, scope } from "./storage.js";
import { forgetVisit } from "./visited.js";
import { returnStrandedVotes } from "./votes.js";
import { wall } from "./wall.js";

/** @import { Board, Disconnected } from "../dotboard.js" */

/** @param {Board} board @param {string} name */
function showBoard(board, name) {
  document.body.dataset.user = board.user;
  const parts = [header, phaseBar, phaseHint, notices, wall].map((part) => part(board));
  fill(document.body, ...parts.map((part) => part.element), toasts);
  let [due, ended] = [false, false];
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
  const note = () => board.connected && noteVisit(board);
  board.subscribe((event) => {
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
  signIn(board, name);
  reopenEditor(board, addDetails);
  welcomeTheCreator(board);
}

/** So that the owner finds this user while they are away. @param {Board} board @param {string} name */
async function signIn(board, name) {
  const key = `signed ${scope()}`;
  if (board.archived || recall("localStorage", key) === `as ${name}`) return;
  try {
    await board.signIn();
  } catch (error) {
    if (!(error instanceof Refused)) return; // the next visit tries again
  }
  remember("localStorage", key, `as ${name}`);
}

/** @param {Partial<Disconnected>} why @param {Board} [board] */
function end(why, board) {
  const { reason = "" } = why;
  if (reason === "board_deleted") forgetVisit(location.pathname);
  if (["unauthorized", "revoked"].includes(reason) && fallBack()) location.reload();
  else showClosed(why, board);
}

addEventListener("hashchange", () => location.reload());
actOncePerGesture();
await openStorage();
try {
  const link = takeLink();
  const secret = link.secret && (await askWhose(link.name)) ? link.secret : undefined;
  const name = byInvite && link.token ? recall("localStorage", "name") || (await askName()) : "";
  showScreen("Connecting…");
  const options = { token: link.token, name, secret, timeoutMs: Infinity };
  showBoard(await connect(location.pathname, options), name);
} catch (error) {
  if (!(error instanceof DotboardError)) throw error;
  end(error);
}
