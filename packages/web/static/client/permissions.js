/** Asks the schema's rules as the server does, so that a page offers only what will be accepted. */

import { exceeded } from "./census.js";
import { LIMITS } from "./limits.js";
import { partsOf } from "./parts.js";
import { CUSTOM_PREFIX } from "./schema.js";
import { secrecyOf, writtenReferences } from "./secrecy.js";
import { actorOf, spelled } from "./values.js";

/** @import { Operation } from "./operation.js" */
/** @import { Part } from "./parts.js" */
/** @import { State } from "./state.js" */
/** @import { Id, Refusal, Role, RuleData, Standing } from "./types.js" */
/**
 * @typedef {Pick<Standing, "settings" | "phase" | "role"> & {
 *   state: State, owns: (id: Id) => boolean, isHidden: (id: Id) => boolean,
 * }} Seat A board as one user stands to it.
 * @typedef {(operation: Operation, seat: Seat) => Refusal | null} Judge
 */

/** @type {Role[]} */
export const ROLES = ["owner", "facilitator", "participant", "viewer"];
const LEADERS = ROLES.slice(0, 2);

const ME = ":"; // no actor has this name

/** @type {(reason: string, message: string) => Refusal} */
const refusal = (reason, message) => ({ reason, message });

export const ARCHIVED = refusal("archived", "the board is archived, and takes no changes");

/** @type {(noun: string) => string} */
const a = (noun) => `${/^[aeiou]/i.test(noun) ? "an" : "a"} ${noun}`;

/** @type {(operation: Operation, id: Id, state: State) => string} */
const kindIn = (operation, id, state) => state.kindName(id) ?? operation.made ?? "";

/** @type {(seat: Pick<Seat, "state" | "owns">) => number} */
export const votesCast = ({ state, owns }) => [...state.votes.keys()].filter(owns).length;

/** Why this user may not do this now, or null. The operation is valid. @type {Judge} */
export function judge(operation, seat) {
  return (
    bySettings(operation, seat) ??
    bySecrecy(operation, seat) ??
    partsOf(operation, seat.state)
      .map((part) => byRules(operation, part, seat))
      .find(Boolean) ??
    byVotes(operation, seat) ??
    byLimits(operation, seat)
  );
}

/** @type {Judge} */
function bySettings(operation, { settings, state }) {
  for (const { id, field, value } of operation.writes) {
    if (field.startsWith(CUSTOM_PREFIX) && !settings.fields.includes(field)) {
      return refusal("unknown_target", `this board declares no field '${field}'`);
    }
    const isPlace = value && field === state.schema.kinds.get(kindIn(operation, id, state))?.place;
    if (isPlace && !settings.columns.some(([column]) => column === value[0])) {
      return refusal("unknown_target", `this board has no column '${value[0]}'`);
    }
  }
  return null;
}

/** @type {Judge} */
function bySecrecy(operation, { state, phase, isHidden }) {
  if (!state.schema.privatePhase) return null;
  if (operation.voteFor && isHidden(operation.voteFor)) {
    return refusal("unknown_target", "what is still private takes no votes");
  }
  const secrecy = secrecyOf(operation, state, phase, isHidden);
  if (secrecy.size > 1) {
    return refusal("invalid_shape", "one operation cannot change private and public entities");
  }
  const telling = writtenReferences(operation, state).find(({ value }) => isHidden(value));
  if (!telling || !secrecy.has(false)) return null;
  const what = a(kindIn(operation, telling.id, state));
  return refusal("unknown_target", `${what} that others can see cannot refer to something private`);
}

/** @type {(operation: Operation, part: Part, seat: Seat) => Refusal | null} */
function byRules(operation, part, { state, role, phase, owns }) {
  const { verb, field } = part;
  const subject =
    verb === "vote" ? (operation.voteFor ?? state.votes.get(part.subject) ?? "") : part.subject;
  const kind = kindIn(operation, subject, state);
  const { allow } = state.schema.data;
  const deed = deedOf(part, kind);
  if (role === "viewer") return refusal("forbidden", `a viewer may not ${deed}`);
  if (!allow) return null;

  // A vote that has been taken back already has no target, and so no kind.
  let rules = allow.filter(
    (rule) => rule.verb === verb && (!kind || rule.kinds.includes(kind)) && covers(rule, field),
  );
  // Leaders vote only as a rule allows, since a vote out of phase would name them.
  if (LEADERS.includes(role) && verb !== "vote" && !rules.some((rule) => rule.strict)) return null;
  if (!rules.length) return refusal("forbidden", `${a(role)} may not ${deed}`);
  if (subject !== operation.dot && !owns(subject)) rules = rules.filter((rule) => !rule.own);
  if (!rules.length) return refusal("forbidden", `only its author may ${deed}`);
  const allows = (/** @type {string} */ name) =>
    rules.some((rule) => rule.phases?.includes(name) ?? true);
  if (allows(phase ?? "")) return null;
  const phases = state.schema.phases.filter(allows).join(" or ");
  return refusal(
    "wrong_phase",
    `to ${deed} needs the ${phases} phase, and the board is in ${phase}`,
  );
}

/** @param {RuleData} rule @param {string | null} field */
function covers({ fields }, field) {
  if (!field || !fields || fields.includes(field)) return true;
  return field.startsWith(CUSTOM_PREFIX) && fields.includes(`${CUSTOM_PREFIX}*`);
}

/** @param {Part} part @param {string} kind */
function deedOf({ verb, field }, kind) {
  if (verb === "write") return `change the ${field} of ${a(kind)}`;
  return verb === "vote" ? verb : `${verb === "delete" ? "delete or restore" : verb} ${a(kind)}`;
}

/** @type {Judge} */
function byVotes({ voteFor, unvote }, seat) {
  const limit = seat.settings.vote_limit;
  if (voteFor && votesCast(seat) >= limit) {
    return refusal("vote_limit", `you have used all ${limit} of your votes`);
  }
  if (!unvote || seat.owns(unvote)) return null;
  return refusal("not_own_vote", "you can take back only your own votes");
}

/** @type {Judge} */
function byLimits(operation, { state, owns }) {
  if (operation.made && state.entities.size >= LIMITS.MAX_ENTITIES) {
    return refusal("too_large", `a board holds ${spelled(LIMITS.MAX_ENTITIES)} entities at most`);
  }
  if (operation.splice) return null;
  const { countedKinds } = state.schema;
  if (!operation.subjects.some((id) => countedKinds.has(kindIn(operation, id, state)))) return null;
  // A client knows only whether an entity is its own user's.
  const limit = exceeded(operation, state, (id) => (owns(id) ? ME : actorOf(id)));
  if (!limit) return null;
  const { n, kind, column, per, message } = limit;
  const where = column ? `column '${column}'` : "the board";
  const each = per?.length ? ` for each ${per.join(" and ")}` : "";
  return refusal("limit", message || `${where} holds ${n} of kind ${kind} at most${each}`);
}
