/** Who is on the board. The owner also sees who is away, gives roles, and shuts people out. */

import { command, online } from "./commands.js";
import { avatar, button, linkBox, select } from "./controls.js";
import { confirm, follow, openDialog } from "./dialog.js";
import { arrange, fill, h, pool, setAttribute, setText, show, watcher } from "./dom.js";
import { showFreshLinks } from "./invites.js";
import { labelOf } from "./labels.js";
import { byInvite, personalLink, replaceLinks } from "./login.js";
import { isDone } from "./phase-hint.js";
import { remember } from "./storage.js";

/** @import { Board, Member, Role } from "../dotboard.js" */
/** @typedef {{ user: string, name: string, role: Role | null, state: string }} Listed */

const MAX_FACES = 4;
const OUT = "Shut out";

/** @type {(person: { name: string }) => string} */
const nameOf = (person) => person.name || "Guest";

/** The board does not know which role a host's login gives to somebody who is away. @param {Role | null} role */
const roleName = (role) => (role ? labelOf(role) : `Set by their ${byInvite ? "link" : "login"}`);

/** @param {Board} board @returns {import("./dom.js").Part} */
export function faces(board) {
  const changed = watcher();
  const opener = button("faces", () => openPeople(board));
  const suggested = h("datalist", { id: "names" }); // for the boxes that ask for an assignee
  function draw() {
    const names = board.people.map(nameOf);
    if (!changed(names)) return;
    const rest = names.length - MAX_FACES;
    const more = rest > 0 && h("span", { class: "avatar more", "data-initial": `+${rest}` });
    fill(opener, ...names.slice(0, MAX_FACES).map(avatar), more);
    fill(suggested, ...[...new Set(names)].map((value) => h("option", { value })));
    setAttribute(opener, "aria-label", `Who is here: ${names.length}`);
    setAttribute(opener, "title", names.join(", "));
    show(opener, names.length);
  }
  return { element: h("div", {}, opener, suggested), draw };
}

/** @param {Board} board */
function openPeople(board) {
  /** @type {Member[]} */
  let members = [];
  const list = h("ul", { class: "rows", tabindex: -1 });
  const rows = pool((user) => personRow(board, user, refresh));
  const rename = () => {
    remember("localStorage", "name", "");
    location.reload();
  };
  const footer = h(
    "footer",
    {},
    button("plain", () => openDeviceLink(board), "Use another device"),
    button("plain", rename, "Change my name"),
  );
  const presenceChanged = watcher();

  function draw() {
    /** @type {Map<string, Listed>} */
    const listed = new Map();
    for (const person of board.people) {
      listed.set(person.user, {
        ...person,
        state: board.leads() && isDone(board, person) ? "Done" : "",
      });
    }
    for (const member of board.canCommand("grant") ? members : []) {
      const state = member.shut_out ? OUT : "Away";
      if (member.shut_out || !listed.has(member.user))
        listed.set(member.user, { ...member, role: member.role ?? member.invitedAs, state });
    }
    arrange(
      list,
      [...listed.values()].map((person) => rows.get(person.user)(person)),
    );
    rows.sweep();
    if (presenceChanged(board.people.length, board.role)) refresh();
  }

  async function refresh() {
    if (!board.canCommand("grant") || !board.connected) return;
    await online(board, async () => {
      members = await board.members();
    });
    draw();
  }

  follow(openDialog("People", list, byInvite && footer), board, draw);
}

/** @param {Board} board @param {string} user @param {() => Promise<void>} refresh */
function personRow(board, user, refresh) {
  const changed = watcher();
  /** @type {Listed} */
  let shown;
  const [who, role] = [h("span", { class: "grow who" }), h("span", { class: "muted" })];
  const manage = button("plain small", () => openRole(board, shown, refresh), "Change");
  const element = h("li", {}, who, role, manage);
  return (/** @type {Listed} */ person) => {
    shown = person;
    if (!changed(person.name, person.role, person.state, board.role, board.archived))
      return element;
    const [name, self] = [nameOf(person), user === board.user];
    const state = person.state && h("span", { class: "chip" }, person.state);
    fill(who, avatar(name), h("bdi", {}, name), self && "(you)", state);
    setText(role, person.state === OUT ? "" : roleName(person.role));
    setAttribute(manage, "aria-label", `Change the access of ${name}`);
    show(manage, !self && board.canCommand("grant"));
    return element;
  };
}

/**
 * A role is given by a button, and not by the list alone, where one arrow key would choose it.
 * @param {Board} board @param {Listed} person @param {() => Promise<void>} refresh
 */
function openRole(board, person, refresh) {
  const name = nameOf(person);
  const isOut = person.state === OUT;
  const held = person.role ?? (isOut ? "participant" : "");
  const offered = held ? board.roles : ["", ...board.roles];
  const roles = select(
    offered.map((role) => [role, roleName(role)]),
    held,
  );
  /** @param {() => Promise<void>} order */
  async function give(order) {
    const done = await command(board, order);
    if (done) dialog.close();
    await refresh();
    return done;
  }
  const grant = () => give(() => board.grant(person.user, roles.value));
  const power = "An owner can delete the board, and can take any role away, even yours.";
  function save() {
    // A grant would also override any stronger link that they hold.
    if (roles.value === held && !isOut) dialog.close();
    else if (roles.value !== "owner") grant();
    else confirm(`Make ${name} an owner?`, power, "Make an owner", grant);
  }
  async function revoke() {
    const fresh = await board.revoke(person.user);
    if (!byInvite) return;
    replaceLinks(fresh);
    showFreshLinks(fresh);
  }
  const closes = byInvite
    ? " This also closes the link that they came by, so that they cannot join as somebody new. The others stay in."
    : "";
  const shutOut = () =>
    confirm(`Shut ${name} out?`, `What they wrote stays.${closes}`, "Shut out", () => give(revoke));
  const dialog = openDialog(
    name,
    h("label", { class: "field" }, h("span", {}, "Role"), roles),
    h(
      "footer",
      {},
      !isOut && button("danger", shutOut, "Shut out…"),
      button("primary", save, isOut ? "Let back in" : "Give this role"),
    ),
  );
  dialog.classList.add("narrow");
}

/** @param {Board} board */
function openDeviceLink(board) {
  openDialog(
    "Use another device",
    h(
      "div",
      { class: "stack" },
      h(
        "p",
        {},
        "Open this link on your phone or another computer to be the same person there, with the same votes.",
      ),
      linkBox(personalLink(board), "Your personal link"),
      h(
        "p",
        { class: "muted" },
        "Keep it to yourself. Whoever has it can act as you, and can read what you wrote in private.",
      ),
    ),
  );
}
