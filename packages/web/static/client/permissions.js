/** Asks the server's permission table, so that a page can offer only what will be accepted. */

import { LEADERS, LIMITS, PERMISSIONS } from "./rules.js";

/** @import { State } from "./state.js" */
/** @import { Delta, Id, Params, Refusal, Standing } from "./types.js" */
/**
 * @typedef {Pick<Standing, "settings" | "phase" | "role">
 *   & { state: State, owns: (id: Id) => boolean }} Seat A board as one user stands to it.
 */

/** @type {(reason: string, message: string) => Refusal} */
const refusal = (reason, message) => ({ reason, message });

/** @type {(seat: Pick<Seat, "state" | "owns">) => number} */
export const votesCast = ({ state, owns }) => [...state.votes.keys()].filter(owns).length;

/**
 * Why this user may not do this now, or null. The operation's targets are known to exist.
 * @param {Params} params @param {Delta} delta @param {Seat} seat
 * @returns {Refusal | null}
 */
export function judge(params, delta, seat) {
  const { settings, state } = seat;
  if (params.place && !settings.columns.some(([id]) => id === params.place[0])) {
    return refusal("unknown_target", `this board has no column '${params.place[0]}'`);
  }
  if (params.op === "SetField" && !settings.fields.includes(params.field)) {
    return refusal("unknown_target", `this board declares no field '${params.field}'`);
  }
  const [made] = Object.keys(delta[0]);
  const kind = (made ? delta[0][made] : state.entities.get(params.id))?.[0];
  const refused = byRule(params.op, kind ?? "vote", made ?? params.id, seat);
  if (refused) return refused;

  if (made && state.entities.size >= LIMITS.MAX_ENTITIES) {
    const limit = LIMITS.MAX_ENTITIES.toLocaleString("en");
    return refusal("too_large", `a board holds ${limit} entities at most`);
  }
  if (params.op === "Vote" && votesCast(seat) >= settings.vote_limit) {
    return refusal("vote_limit", `you have used all ${settings.vote_limit} of your votes`);
  }
  if (params.op === "Unvote" && !seat.owns(params.vote)) {
    return refusal("not_own_vote", "you can take back only your own votes");
  }
  return null;
}

/** @param {string} op @param {string} kind @param {Id | undefined} subject @param {Seat} seat */
function byRule(op, kind, subject, { role, phase, owns }) {
  const rule = PERMISSIONS[op]?.[kind];
  if (!rule || role === "viewer") return refusal("forbidden", `a ${role} may not do ${op}`);
  if (phase === null || (LEADERS.includes(role) && !rule.binds_facilitators)) return null;
  const phases = subject && owns(subject) ? [...rule.own, ...rule.any] : rule.any;
  if (!phases.length) return refusal("forbidden", `only its author may do ${op} to a sticker`);
  if (phases.includes(phase)) return null;
  const message = `${op} needs the ${phases.join(" or ")} phase, and the board is in ${phase}`;
  return refusal("wrong_phase", message);
}
