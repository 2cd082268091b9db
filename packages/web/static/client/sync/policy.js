/**
 * Permissions and secrecy: may this user do that, and will anybody else see it? The policy asks the
 * schema's rules as the server does, so that a page offers only what will be accepted.
 *
 * An entity of a private kind is hidden from all but its author until the reveal, and so is a new
 * one that refers to a hidden one.
 */

import { isId } from "../crdt/checks.js";
import { CUSTOM_PREFIX, isFor, LEADERS, ROLES } from "../crdt/schema.js";
import { LIMITS } from "../limits.js";
import { actorOf, formatNumber } from "../values.js";
import { exceededLimit } from "./limit-counts.js";
import { a, Rules, refusal } from "./rules.js";

/** @import { Doc } from "../crdt/doc.js" */
/** @import { Operation } from "../crdt/operation.js" */
/** @import { Id, Metadata, Refusal, Role } from "../types.js" */

/**
 * @typedef {Pick<Metadata, "settings" | "phase" | "role"> & {
 *   archived?: boolean, user: string | null, doc: Doc, owns: (id: Id) => boolean,
 *   isHidden: (id: Id) => boolean,
 * }} Context A board as it stands for one user.
 */

const OWNER = ["owner"];

/** The roles that may give each command. Every role may sign in. */
export const COMMANDS = {
  set_phase: LEADERS,
  start_timer: LEADERS,
  stop_timer: LEADERS,
  pause_timer: LEADERS,
  set_current: LEADERS,
  reset_votes: LEADERS,
  configure: LEADERS,
  add_invite: LEADERS,
  revoke_invites: OWNER,
  grant: OWNER,
  restore_board: OWNER,
  delete_board: OWNER,
};

/** @typedef {{ name: keyof typeof COMMANDS | "sign_in", role?: Role | null, replace?: boolean }} Command */

const ME = ":"; // no actor has this name

export class Policy {
  #context;

  /** @param {Context} context */
  constructor(context) {
    this.#context = context;
  }

  get votesLeft() {
    const { doc, owns, settings } = this.#context;
    return Math.max(settings.vote_limit - [...doc.votes.keys()].filter(owns).length, 0);
  }

  // Permissions

  /**
   * Why this user may not do this valid operation now, or null.
   * @param {Operation} operation @returns {Refusal | null}
   */
  check(operation) {
    const { archived, doc } = this.#context;
    if (archived) return refusal("archived", "the board is archived, and takes no changes");
    const rules = new Rules(this.#context, operation);
    return (
      this.#bySettings(operation) ??
      this.#bySecrecy(operation) ??
      operation
        .parts(doc)
        .map((part) => rules.check(part))
        .find(Boolean) ??
      this.#byVotes(operation) ??
      this.#byNesting(operation) ??
      this.#byLimits(operation)
    );
  }

  /** Whether this user's role may give a command. @param {Command} command */
  mayGive({ name, role, replace }) {
    const { doc, role: own } = this.#context;
    if (role && !doc.schema.roles.includes(role)) return false;
    if (name === "sign_in") return true;
    // Replacing shuts people out, and anybody can use their own invite.
    const isGrave = name === "add_invite" && (replace || this.#outranksFacilitators(role ?? ""));
    return (isGrave ? OWNER : (COMMANDS[name] ?? [])).includes(own);
  }

  /**
   * Whether the role leads, or is a role of one's own with a right that facilitators lack.
   * @param {Role} role
   */
  #outranksFacilitators(role) {
    const { schema } = this.#context.doc;
    if (ROLES.includes(role)) return LEADERS.includes(role);
    return (schema.data.allow ?? []).some(
      (rule) =>
        isFor(rule, role) &&
        !isFor(rule, "facilitator") &&
        rule.kinds.some((kind) => schema.rules(rule.verb, kind).some(({ strict }) => strict)),
    );
  }

  /** @param {Operation} operation */
  #bySettings(operation) {
    const { settings, doc } = this.#context;
    for (const { id, field, value } of operation.writes) {
      if (field.startsWith(CUSTOM_PREFIX) && !settings.fields.includes(field)) {
        return refusal("unknown_target", `this board declares no field '${field}'`);
      }
      const isPlace = value && field === doc.schema.kinds.get(this.#kindIn(operation, id))?.place;
      if (isPlace && !isId(value[0]) && !settings.columns.some(([column]) => column === value[0])) {
        return refusal("unknown_target", `this board has no column '${value[0]}'`);
      }
    }
    return null;
  }

  /** @param {Operation} operation */
  #bySecrecy(operation) {
    const { doc, isHidden } = this.#context;
    if (!doc.schema.canHide) return null;
    if (operation.voteFor && isHidden(operation.voteFor)) {
      return refusal("unknown_target", "what is still private takes no votes");
    }
    const secrecy = this.#secrecyOf(operation);
    if (secrecy.size > 1) {
      return refusal("invalid_shape", "one operation cannot change private and public entities");
    }
    const telling = operation.references(doc).find(({ value }) => isHidden(value));
    if (!telling || !secrecy.has(false)) return null;
    const what = a(this.#kindIn(operation, telling.id));
    return refusal(
      "unknown_target",
      `${what} that others can see cannot refer to something private`,
    );
  }

  /** @param {Operation} operation */
  #byVotes({ voteFor, unvote }) {
    const { settings, owns } = this.#context;
    if (voteFor && !this.votesLeft) {
      return refusal("vote_limit", `you have used all ${settings.vote_limit} of your votes`);
    }
    if (!unvote || owns(unvote)) return null;
    return refusal("not_own_vote", "you can take back only your own votes");
  }

  /** @param {Operation} operation */
  #byNesting({ subjects, delta, standalone }) {
    const { doc } = this.#context;
    if (standalone || !doc.schema.parentKinds.size) return null;
    const after = doc.part(subjects);
    after.join(delta);
    const fault = doc.tree.nestingFault(after);
    if (fault === "cycle") {
      return refusal("cycle", "an entity cannot stand in itself, or in what stands in it");
    }
    return fault && refusal("too_large", `entities may nest ${LIMITS.MAX_TREE_DEPTH} deep at most`);
  }

  /** @param {Operation} operation */
  #byLimits(operation) {
    const { doc, owns, settings } = this.#context;
    if (operation.made && doc.entities.size >= LIMITS.MAX_ENTITIES) {
      return refusal(
        "too_large",
        `a board holds ${formatNumber(LIMITS.MAX_ENTITIES)} entities at most`,
      );
    }
    const byColumn = new Map(settings.column_limits);
    if (operation.standalone || !(doc.schema.limits.length || byColumn.size)) return null;
    // A client knows only whether an entity is its own user's.
    const limit = exceededLimit(operation, doc, (id) => (owns(id) ? ME : actorOf(id)), byColumn);
    if (!limit) return null;
    const { kind, column = "", n = byColumn.get(column), per = [], message } = limit;
    const title = new Map(settings.columns).get(column) ?? column;
    if (title && !per.length)
      return refusal("limit", message || `${title} is full: its limit is ${n}`);
    const another = `another ${kind.replaceAll("_", " ")}${title && ` in ${title}`}`;
    const each = per.length ? ` for each ${per.join(" and ")}` : "";
    return refusal("limit", message || `there is no room for ${another}: the limit is ${n}${each}`);
  }

  // Secrecy

  /**
   * Whether nobody else will see it, as far as this client knows. One that also changes something
   * public counts. The server refuses such a mix, but after a missed reveal it may not be one.
   * @param {Operation} operation
   */
  isDraft(operation) {
    const { doc, phase, isHidden } = this.#context;
    if (!doc.schema.canHide) return false;
    const secrecy = this.#secrecyOf(operation);
    if (!secrecy.has(true)) return false;
    if (doc.schema.isBeforeReveal(phase)) return true;
    const { subjects, delta } = operation;
    const after = doc.part(subjects);
    after.join(delta);
    const hidden = secrecy.has(false) ? subjects.filter(isHidden) : subjects;
    // An entity stays hidden if it is in the trash, or refers to one that stays hidden.
    const isInTrash = (/** @type {Id} */ id) =>
      after.isDeleted(id) ||
      after.tree.needs(id).some((to) => !isHidden(to) && doc.tree.position(to)?.isDeleted);
    const shown = new Set(hidden.filter((id) => !isInTrash(id)));
    const staysHidden = (/** @type {Id} */ id) =>
      !shown.has(id) && (hidden.includes(id) || isHidden(id));
    const isHeldBack = (/** @type {Id} */ id) => after.targetsOf(id).some(staysHidden);
    for (let id = [...shown].find(isHeldBack); id; id = [...shown].find(isHeldBack)) {
      shown.delete(id);
    }
    return !shown.size;
  }

  /**
   * For each entity that an operation writes to, whether it is hidden.
   * @param {Operation} operation
   */
  #secrecyOf(operation) {
    const { doc, phase, isHidden } = this.#context;
    const { dot, made, subjects } = operation;
    const others = new Set(subjects.filter((id) => !(made && id === dot)).map(isHidden));
    if (!made) return others;
    const hidden = doc.schema.isBeforeReveal(phase)
      ? doc.schema.kinds.get(made)?.private
      : others.has(true) && !others.has(false);
    const refersToHidden = operation
      .references(doc)
      .some(({ id, value }) => id === dot && value !== dot && isHidden(value));
    return others.add(hidden || refersToHidden);
  }

  /** @param {Operation} operation @param {Id} id */
  #kindIn(operation, id) {
    return this.#context.doc.kindName(id) ?? operation.made ?? "";
  }
}
