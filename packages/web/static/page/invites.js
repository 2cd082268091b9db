/** Links that invite others. The server keeps only a digest of each, so this makes new ones. */

import { command, online } from "./commands.js";
import { button, checkbox, linkBox } from "./controls.js";
import { confirm, openDialog } from "./dialog.js";
import { fill, h, show } from "./dom.js";
import { labelOf, withArticle } from "./labels.js";
import { linkWith, replaceLinks } from "./login.js";

/** @import { Board, Member, Role } from "../dotboard.js" */

/** What each of the four roles is for. */
const INVITES = new Map([
  ["participant", "Writes, comments and votes."],
  ["viewer", "Watches, and changes nothing."],
  ["facilitator", "Also runs the board and its settings."],
  ["owner", "Also gives roles, and can delete the board. Keep one as a spare key."],
]);

/** @param {Board} board */
export function openInvites(board) {
  const own = board.schema.roles ?? [];
  const offered = [...own, ...INVITES.keys()].filter((role) =>
    board.canCommand("add_invite", { role }),
  );
  openDialog(
    "Invite people",
    h("p", { class: "muted" }, "Anyone who has a link joins in its role. One link serves many."),
    h("ul", { class: "rows" }, ...offered.map((role) => inviteRow(board, role))),
  );
}

/** After somebody was shut out. @param {Partial<Record<Role, string>>} fresh */
export function showFreshLinks(fresh) {
  const rows = Object.entries(fresh).flatMap(([role, token]) => {
    return token
      ? h("div", { class: "field" }, h("span", {}, labelOf(role)), inviteBox(role, token))
      : [];
  });
  if (!rows.length) return;
  const why =
    "The link that they came by admits nobody new. Invite people with this one from now on.";
  openDialog("A new link", h("div", { class: "stack" }, h("p", {}, why), ...rows));
}

/** @type {(role: Role, token: string) => HTMLElement} */
const inviteBox = (role, token) => linkBox(linkWith(`#${token}`), `Link for ${withArticle(role)}`);

/** @param {Board} board @param {Role} role @param {(keep: string[]) => Promise<boolean>} renew */
async function askToRenew(board, role, renew) {
  /** @type {Member[]} */
  let members = [];
  const answered = await online(board, async () => {
    members = await board.members();
  });
  if (!answered) return;
  const here = new Set(board.people.map(({ user }) => user));
  const others = members
    .filter(
      ({ user, invitedAs, shut_out }) => invitedAs === role && !shut_out && user !== board.user,
    )
    .map(({ user, name }) => ({
      user,
      ...checkbox(name || "Guest", false, here.has(user) ? "Here now" : "Away"),
    }));
  const stays = others.length ? "You stay in, and so do those whom you tick." : "You stay in.";
  const ticks = h(
    "div",
    { class: "stack kept", role: "group", "aria-label": "Who stays in" },
    ...others.map(({ element }) => element),
  );
  confirm(
    `Renew the ${role} link?`,
    `${stays} Everybody else who came by an earlier ${role} link needs the new one, whatever role they were given.`,
    "Renew the link",
    () => renew(others.filter(({ box }) => box.checked).map(({ user }) => user)),
    others.length > 0 && ticks,
  );
}

/** @param {Board} board @param {Role} role */
function inviteRow(board, role) {
  const does =
    INVITES.get(role) ??
    (board.isReadOnly(role)
      ? INVITES.get("viewer")
      : "Does what this board's rules allow the role.");
  const made = h("div", { class: "made", hidden: true });
  const make = button("plain small", () => create(), "Make a link");
  make.setAttribute("aria-label", `Make a link for ${withArticle(role)}`);
  const renewal = button("quiet small", () => askToRenew(board, role, create), "Renew");
  renewal.setAttribute("aria-label", `Renew the ${role} link`);

  /** @param {string[]} [keep] who stays in, if it is a renewal */
  function create(keep) {
    return command(board, async () => {
      const token = await board.invite(role, keep && { renew: true, keep });
      if (keep) replaceLinks({ [role]: token });
      fill(made, inviteBox(role, token));
      show(make, false);
      show(made, true);
      made.querySelector("button")?.focus();
    });
  }

  const about = h("div", { class: "grow" }, h("strong", {}, labelOf(role)), h("p", {}, does));
  const renews = board.canCommand("add_invite", { role, replace: true });
  return h("li", { class: "invite" }, about, renews && renewal, make, made);
}
