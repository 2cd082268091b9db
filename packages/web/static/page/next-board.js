/** Starts the next board, from a template or like this one, and points to it once it exists. */

import { online, redraw } from "./commands.js";
import { button, checkbox, field, form, icon } from "./controls.js";
import { openDialog } from "./dialog.js";
import { h, setAttribute, show, watcher } from "./dom.js";
import { openInvites } from "./invites.js";
import { kindsOf } from "./kinds.js";
import { counted } from "./labels.js";
import { byInvite, isForgotten, noteVisit, request } from "./login.js";
import { recall, remember } from "./storage.js";
import { tidy } from "./text.js";

/** @import { Board } from "../dotboard.js" */

const TEMPLATES = [
  { name: "Start, Stop, Continue", mode: "retro", titles: ["Start", "Stop", "Continue"] },
  { name: "Mad, Sad, Glad", mode: "retro", titles: ["Mad", "Sad", "Glad"] },
  { name: "4Ls", mode: "retro", titles: ["Liked", "Learned", "Lacked", "Longed for"] },
  { name: "Kanban", mode: "kanban", titles: ["To do", "Doing", "Done"] },
  { name: "Whiteboard", mode: "whiteboard", titles: [] },
];
/** These types show people unless their maker says otherwise. Any other starts anonymous. */
const NAMED_MODES = ["kanban", "whiteboard"];
const JUST_MADE = "just made";

/** @typedef {{ id: string, invites: { owner?: string } }} Started */

/** The board that follows this one, as far as this tab knows. @type {Started | null} */
let successor = null;

/** @param {Started} started */
function addressOf({ id, invites }) {
  const address = new URL(`./${id}`, location.href);
  address.hash = invites.owner ?? "";
  return address;
}

/** Learn the board's successor, and its date for the home page. @param {Board} board */
async function askAbout(board) {
  try {
    const about = await (await request(board, "about")).json();
    successor = about.successor;
    if (!isForgotten() && board.connected) noteVisit(board, about.created_ms);
    redraw();
  } catch {} // the next connection asks again
}

/** A link to the successor. @param {Board} board @returns {import("./dom.js").Part} */
export function successorLink(board) {
  const element = h("a", { class: "onward", hidden: true }, "Go to the next board", icon("next"));
  const changed = watcher();
  function draw() {
    // The server does not announce a successor, but whoever starts one leaves this board for it.
    const isEnding = !successor && board.phase === board.schema.phases.at(-1);
    if (changed(board.connected, isEnding && board.people.length) && board.connected)
      askAbout(board);
    setAttribute(element, "href", successor && addressOf(successor));
    show(element, successor);
  }
  return { element, draw };
}

/** @type {(board: Board) => boolean} */
export const mayStartNext = (board) =>
  board.leads() && document.documentElement.dataset.nextBoards === "on";

/** "Sprint 13" after "Sprint 12". A date is left for the user to change. @param {string} title */
const titleAfter = (title) =>
  title.replace(
    /^(\D*)(\d{1,9})(\D*)$/,
    (_, start, number, end) => `${start}${Number(number) + 1}${end}`,
  );

/** @param {Board} board */
export function openNext(board) {
  if (!successor) return openTemplates(board);
  const started = successor;
  const needsLink = byInvite && !started.invites.owner;
  const another = () => {
    dialog.close();
    openTemplates(board);
  };
  const dialog = openDialog(
    "The next board exists",
    h(
      "p",
      {},
      needsLink
        ? "Somebody has already started it. If you have not joined it yet, ask them for a link."
        : "It has already been started.",
    ),
    h(
      "footer",
      {},
      button("plain", another, "Start another board"),
      button("primary", () => location.assign(addressOf(started)), "Go to it"),
    ),
  );
  dialog.classList.add("narrow");
}

/** @param {Board} board */
function openTemplates(board) {
  const isFirst = !successor;
  const { settings } = board;
  const title = h("input", {
    value: titleAfter(settings.title),
    required: true,
    maxlength: 200,
    dir: "auto",
    autofocus: true,
  });
  const hasColumns = [...kindsOf(board).values()].some(({ inColumns }) => inColumns);
  const alike = {
    name: "Like this one",
    mode: undefined,
    titles: hasColumns ? settings.columns.map(([, name]) => name) : [],
  };
  let chosen = /** @type {{ mode?: string, titles: string[] }} */ (alike);
  const open = [...board.view().actions.values()].filter(({ done }) => !done).length;
  const carried = h(
    "p",
    { class: "muted", hidden: !open },
    `It will begin with this board's ${counted(open, "open action")}.`,
  );
  const choices = [alike, ...TEMPLATES].map((template) => {
    const change = () => {
      chosen = template;
      if (!hasDecided) named.box.checked = showsPeople(template.mode);
      show(carried, open && (template.mode ?? "retro") === "retro");
    };
    const radio = h("input", {
      type: "radio",
      name: "template",
      checked: template === alike,
      change,
    });
    const columns = h("small", { dir: "auto" }, template.titles.join(" · ") || "No columns");
    return h("label", { class: "template" }, radio, h("strong", {}, template.name), columns);
  });
  /** @param {string} [mode] none for a board like this one */
  const showsPeople = (mode) =>
    NAMED_MODES.includes(mode ?? settings.mode) && (mode !== undefined || settings.show_authors);
  const named = checkbox(
    "Show who wrote what",
    showsPeople(),
    "Without this the board is anonymous and shows no cursors. That can never be changed.",
  );
  let hasDecided = false;
  named.box.addEventListener("change", () => {
    hasDecided = true;
  });
  const submit = h("button", { class: "primary" }, "Start the board");

  async function start() {
    const { mode, titles } = chosen;
    const pairs = titles.map((name) => [name.toLowerCase().replace(" ", ""), name]);
    const columns = mode && pairs.length ? pairs : undefined;
    const authors = { anonymous: !named.box.checked, show_authors: named.box.checked };
    // Only a retro has a later phase, in which a secret ballot would open.
    const ballot = mode && { secret_ballot: mode === "retro" };
    const follows = { successor: isFirst && (mode ?? settings.mode) === settings.mode };
    const wish = { title: tidy(title.value), mode, columns, ...authors, ...ballot, ...follows };
    submit.disabled = true;
    await online(board, async () => {
      await board.synced();
      const response = await request(board, "next", wish);
      const started = await response.json();
      dialog.close();
      if (follows.successor) successor = started;
      if (response.status !== 201) {
        redraw();
        return openNext(board);
      }
      remember("sessionStorage", JUST_MADE, addressOf(started).pathname);
      location.assign(addressOf(started));
    });
    submit.disabled = false;
  }

  const templates = h(
    "div",
    { class: "templates", role: "radiogroup", "aria-label": "Template" },
    ...choices,
  );
  const dialog = openDialog(
    "Start a new board",
    form(
      "stack",
      start,
      field("Title", title),
      templates,
      named.element,
      carried,
      h("footer", {}, submit),
    ),
  );
}

/** A board that was just made has nobody on it, so the first thing to do is to invite them. @param {Board} board */
export function welcomeTheCreator(board) {
  if (recall("sessionStorage", JUST_MADE) !== location.pathname) return;
  remember("sessionStorage", JUST_MADE, "");
  if (byInvite) openInvites(board);
}
