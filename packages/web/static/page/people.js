/** Who is here, and links that invite others. */

import { ROLES } from "../client/permissions.js";
import { online } from "./act.js";
import { button, copyButton, PALETTE, paint, select } from "./controls.js";
import { arrange, fill, h, pool, setAttribute, setText, show, watcher } from "./dom.js";
import { remember } from "./memory.js";
import { follow, openSheet } from "./sheet.js";
import { capital } from "./words.js";

/** @import { Person, Role } from "../dotboard.js" */
/** @import { PageBoard as Board } from "./board.js" */

const MAX_FACES = 4;

/** @type {[Role, string][]} */
const INVITES = [
  ["participant", "Writes, groups and votes."],
  ["viewer", "Watches, and changes nothing."],
  ["facilitator", "Also runs the phases and the timer."],
];

export const byInvite = document.documentElement.dataset.login === "invite";

/** @type {(person: Person) => string} */
const nameOf = (person) => person.name || "Guest";

/** @param {string} name */
export function avatar(name) {
  const colors = [...PALETTE.keys()];
  const hash = [...name].reduce((sum, char) => sum + char.charCodeAt(0), 0);
  const initial = [...name.trim()][0]?.toUpperCase();
  const element = h("span", { class: "avatar", "aria-hidden": "true", "data-initial": initial });
  return paint(element, colors[hash % colors.length]);
}

/** @param {Board} board @returns {import("./dom.js").Part} */
export function faces(board) {
  const changed = watcher();
  const element = button("faces", () => openPeople(board));
  function draw() {
    const names = board.people.map(nameOf);
    if (!changed(names)) return;
    const rest = names.length - MAX_FACES;
    const more = rest > 0 && h("span", { class: "avatar more", "data-initial": `+${rest}` });
    fill(element, ...names.slice(0, MAX_FACES).map(avatar), more);
    setAttribute(element, "aria-label", `Who is here: ${names.length}`);
    setAttribute(element, "title", names.join(", "));
    show(element, names.length);
  }
  return { element, draw };
}

/** @param {Board} board */
function openPeople(board) {
  const list = h("ul", { class: "rows" });
  const rows = pool((user) => personRow(board, user));
  const rename = () => {
    remember("localStorage", "name", "");
    location.reload();
  };
  const footer = byInvite && h("footer", {}, button("plain", rename, "Change my name"));
  follow(openSheet("Who is here", list, footer), board, () => {
    arrange(
      list,
      board.people.map((person) => rows.get(person.user)(person)),
    );
    rows.sweep();
  });
}

/** @param {Board} board @param {string} user */
function personRow(board, user) {
  const changed = watcher();
  const [who, role] = [h("span", { class: "grow who" }), h("span", { class: "muted" })];
  const grant = select(
    ROLES.map((role) => [role, capital(role)]),
    "",
  );
  grant.addEventListener("change", () =>
    online(board, () => board.grant(user, /** @type {Role} */ (grant.value))),
  );
  const element = h("li", {}, who, role, grant);
  return (/** @type {Person} */ person) => {
    if (!changed(person.name, person.role, board.role)) return element;
    const [name, self] = [nameOf(person), user === board.user];
    fill(who, avatar(name), h("bdi", {}, name), self && "(you)");
    setText(role, capital(person.role));
    setAttribute(grant, "aria-label", `Role of ${name}`);
    grant.value = person.role;
    show(grant, board.role === "owner" && !self);
    show(role, grant.hidden);
    return element;
  };
}

/** The server keeps only a digest of each invite, so this makes new ones. @param {Board} board */
export function openInvites(board) {
  const offered = INVITES.filter(([role]) => role !== "facilitator" || board.role === "owner");
  openSheet(
    "Invite people",
    h("p", { class: "muted" }, "Anyone who has a link joins in its role. One link serves many."),
    h("ul", { class: "rows" }, ...offered.map(([role, does]) => inviteRow(board, role, does))),
  );
}

/** @param {Board} board @param {Role} role @param {string} does */
function inviteRow(board, role, does) {
  const link = h("input", { readonly: true, "aria-label": `Link for a ${role}` });
  const made = h("div", { class: "link", hidden: true }, link, copyButton(link));
  const make = button("plain", create, "Make a link");
  make.setAttribute("aria-label", `Make a link for a ${role}`);

  function create() {
    return online(board, async () => {
      link.value = new URL(`#${await board.invite(role)}`, location.href).href;
      show(make, false);
      show(made, true);
      link.focus();
      link.select();
    });
  }

  const about = h("div", { class: "grow" }, h("strong", {}, capital(role)), h("p", {}, does));
  return h("li", {}, about, make, made);
}
