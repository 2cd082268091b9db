/** Links that invite others. The server keeps only a digest of each, so this makes new ones. */

import { command } from "./commands.js";
import { button, linkBox } from "./controls.js";
import { confirm, openDialog } from "./dialog.js";
import { fill, h, show } from "./dom.js";
import { capital, withArticle } from "./labels.js";
import { linkWith } from "./login.js";

/** @import { Board, Role } from "../dotboard.js" */

/** @type {[Role, string][]} */
const INVITES = [
  ["participant", "Writes, comments and votes."],
  ["viewer", "Watches, and changes nothing."],
  ["facilitator", "Also runs the board and its settings."],
  ["owner", "Also gives roles, and can delete the board. Keep one as a spare key."],
];

/** @param {Board} board */
export function openInvites(board) {
  const offered = board.role === "owner" ? INVITES : INVITES.slice(0, 2);
  openDialog(
    "Invite people",
    h("p", { class: "muted" }, "Anyone who has a link joins in its role. One link serves many."),
    h("ul", { class: "rows" }, ...offered.map(([role, does]) => inviteRow(board, role, does))),
  );
}

/** @param {Board} board @param {Role} role @param {string} does */
function inviteRow(board, role, does) {
  const made = h("div", { class: "made", hidden: true });
  const make = button("plain small", () => create(false), "Make a link");
  make.setAttribute("aria-label", `Make a link for ${withArticle(role)}`);
  const consequence =
    "All earlier links for this role stop working. Whoever came by one needs the new link to come back.";
  const ask = () =>
    confirm(`Renew the ${role} link?`, consequence, "Renew the link", () => create(true));
  const renewal = button("quiet small", ask, "Renew");
  renewal.setAttribute("aria-label", `Renew the ${role} link`);

  /** @param {boolean} renew */
  function create(renew) {
    return command(board, async () => {
      // The owner may have come by one of the links that are about to end.
      if (renew) await board.grant(board.user, "owner");
      const token = await board.invite(role, { renew });
      fill(made, linkBox(linkWith(`#${token}`), `Link for ${withArticle(role)}`));
      show(make, false);
      show(made, true);
      made.querySelector("button")?.focus();
    });
  }

  const about = h("div", { class: "grow" }, h("strong", {}, capital(role)), h("p", {}, does));
  return h("li", { class: "invite" }, about, board.role === "owner" && renewal, make, made);
}
