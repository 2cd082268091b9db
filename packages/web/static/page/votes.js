/** Voting on a card, and the votes that are left. */

import { ops } from "../dotboard.js";
import { act, say } from "./commands.js";
import { button, icon, iconButton } from "./controls.js";
import { fill, h, setAttribute, setText, show, watcher } from "./dom.js";
import { repeatable } from "./double-click.js";
import { isVoting } from "./draw-context.js";
import { entityOf, kindOf } from "./kinds.js";
import { counted, excerpt } from "./labels.js";
import { groupOf, isHusk, liveOne } from "./moves.js";

/** @import { Board, Entity, Id } from "../dotboard.js" */
/** @import { DrawContext } from "./draw-context.js" */

const MAX_DOTS = 10;

/**
 * This user's votes on a card and on its members.
 * @type {(entity: Entity, context: DrawContext) => Id[]}
 */
export const ownVotesOn = (entity, { ownVotes }) =>
  [entity, ...entity.members].flatMap(({ id }) => ownVotes.get(id) ?? []);

/**
 * A vote for a group goes to one of its cards, so it follows the cards when groups are merged or
 * dissolved. The card is drawn by lot, so one that leaves takes only its share along.
 * @param {Board} board @param {Id} id
 */
function vote(board, id) {
  const entity = liveOne(board, id);
  const members = entity && kindOf(board, entity).isGroup ? entity.members : [];
  const votable = members.filter((member) => kindOf(board, member).votable);
  act(board, ops.Vote(votable[Math.floor(Math.random() * votable.length)]?.id ?? id));
}

/** Another client may have voted for a group itself, and the group may be gone. @param {Board} board */
export function returnStrandedVotes(board) {
  const { votes } = board.view();
  if (!board.connected || !votes.size || board.rejections.some((r) => r.params.op === "Unvote"))
    return;
  const { mine } = board;
  for (const [id, target] of votes) {
    const group = mine.has(id) && entityOf(board, target);
    if (!group || !kindOf(board, group).isGroup) continue;
    const isGone = !liveOne(board, target) || isHusk(board, group);
    if (isGone && board.can(ops.Unvote(id)) && act(board, ops.Unvote(id))) {
      say("A group that you voted for is gone, so you have that vote back.");
    }
  }
}

/** A card's total and its buttons. @param {Board} board @param {Id} id */
export function ballot(board, id) {
  /** @type {Id[]} */
  let own = [];
  const less = iconButton("minus", "Take a vote back", () => act(board, ops.Unvote(own[0])));
  const dots = h("span", { class: "dots", role: "img" });
  const more = button("vote", () => vote(board, id), icon("plus"), "Vote");
  const total = h("span", { class: "total" });
  const element = h("div", { class: "ballot" }, total, less, dots, more);
  repeatable(less, more);

  /** @param {Entity} entity @param {DrawContext} context @param {boolean} offered */
  function draw(entity, context, offered) {
    own = ownVotesOn(entity, context);
    const about = excerpt(board, entity);
    const counts = kindOf(board, entity).votable && !groupOf(board, entity);
    const voting = counts && context.voting && offered;
    const sealed = board.ballots !== null; // the total would be only this user's own votes
    setText(total, counted(entity.votes, "vote"));
    fill(dots, ...own.slice(0, MAX_DOTS).map(() => h("i")));
    setAttribute(dots, "aria-label", `${own.length} of yours`);
    setAttribute(more, "aria-label", `Vote for: ${about}`);
    setAttribute(less, "aria-label", `Take a vote back from: ${about}`);
    show(more, voting && board.settings.vote_limit);
    show(less, voting && own.length);
    show(dots, own.length && (voting || sealed));
    show(total, entity.votes && !sealed);
    show(element, !more.hidden || (counts && entity.votes));
  }

  return { element, draw };
}

/** @param {Board} board @returns {import("./dom.js").Part} */
export function votesLeft(board) {
  const changed = watcher();
  const element = h("p", { class: "budget", role: "status" });
  function draw() {
    const [left, limit] = [board.votesLeft, board.settings.vote_limit];
    // On a kanban board, votes are a side matter until the user has cast one.
    show(element, limit && isVoting(board) && (board.settings.mode !== "kanban" || left < limit));
    if (!changed(left, limit)) return;
    const length = limit <= MAX_DOTS ? limit : 0;
    const dots = Array.from({ length }, (_, at) => h("i", { class: at >= left && "spent" }));
    fill(element, h("span", { class: "dots" }, ...dots), `${counted(left, "vote")} left`);
  }
  return { element, draw };
}
