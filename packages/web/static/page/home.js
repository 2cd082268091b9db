/** The home page: the boards that this browser has joined. */

import { iconButton, logo } from "./controls.js";
import { confirm } from "./dialog.js";
import { fill, h } from "./dom.js";
import { actOncePerGesture } from "./double-click.js";
import { counted, labelOf } from "./labels.js";
import { restoreLinks, saveLinks } from "./saved-links.js";
import { openStorage } from "./storage.js";
import { dropTabsLink, forgetBoard, strongestOf, visits } from "./visited.js";

/** @import { Visit } from "./visited.js" */

const TYPES = new Map([["open", "Open board"]]);

/** @param {Visit} visit */
function entry(visit) {
  const { path, title, type, phase, openActions, createdMs } = visit;
  const { role, token } = strongestOf(visit);
  const forget = () =>
    confirm(
      `Remove “${title}” from this list?`,
      "The board stays on the server. This browser forgets its link, who you are on it, and anything that you have not sent. You will need a link to come back.",
      "Remove",
      async () => {
        await forgetBoard(path);
        await saveLinks();
        draw();
        return true;
      },
    );
  const facts = [TYPES.get(type) ?? labelOf(type), phase && labelOf(phase), labelOf(role)];
  const day =
    createdMs && new Date(createdMs).toLocaleDateString(undefined, { dateStyle: "medium" });
  return h(
    "li",
    { class: "visit" },
    h("span", { class: "thumb", "data-type": type }, h("i"), h("i"), h("i")),
    h(
      "div",
      { class: "grow" },
      h("a", { href: path, dir: "auto", click: () => token && dropTabsLink(path) }, title),
      h("p", { class: "muted" }, [...facts, day].filter(Boolean).join(" · ")),
      openActions > 0 && h("span", { class: "chip" }, counted(openActions, "open action")),
    ),
    iconButton("close", `Remove from this list: ${title}`, forget),
  );
}

function draw() {
  const newest = visits().sort((a, b) => (b.createdMs ?? b.atMs) - (a.createdMs ?? a.atMs));
  const nothing = h(
    "div",
    { class: "welcome" },
    h("h2", {}, "No boards here yet"),
    h("p", {}, "Open the link that your facilitator sent you, and the board will be listed here."),
    h(
      "p",
      {},
      "If you run this server, make the first board with ",
      h("code", {}, "dotboard new"),
      ".",
    ),
  );
  fill(
    document.body,
    h(
      "main",
      { class: "home" },
      h("header", {}, logo(), h("h1", {}, "Your boards")),
      newest.length ? h("ul", {}, ...newest.map(entry)) : nothing,
      newest.length > 0 &&
        h(
          "p",
          { class: "muted" },
          "This list is kept in this browser. To start a new board, open one that you lead.",
        ),
    ),
  );
}

actOncePerGesture();
await openStorage();
await restoreLinks();
addEventListener("pageshow", ({ persisted }) => persisted && draw());
addEventListener("storage", ({ key }) => key === null && draw()); // it was cleared
draw();
