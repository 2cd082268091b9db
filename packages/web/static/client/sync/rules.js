/**
 * What a schema's rules say of one operation. What no rule allows is denied.
 *
 * Conditions are judged on the board as it is before the operation, and a new entity as the
 * operation makes it. A condition never holds on an entity that this client lacks.
 */

import { canonical } from "../crdt/canonical-json.js";
import { follow, holds } from "../crdt/conditions.js";
import { Doc } from "../crdt/doc.js";
import { covers, isFor } from "../crdt/schema.js";
import { same } from "../values.js";

/** @import { Operation, Part } from "../crdt/operation.js" */
/** @import { Id, Refusal, Role, RuleData, Verb } from "../types.js" */
/** @import { Context } from "./policy.js" */

/** @type {(reason: string, message: string) => Refusal} */
export const refusal = (reason, message) => ({ reason, message });

/** @type {(noun: string) => string} */
export const a = (noun) => `${/^[aeiou]/i.test(noun) ? "an" : "a"} ${noun}`;

export class Rules {
  #context;
  #operation;

  /** @param {Context} context @param {Operation} operation */
  constructor(context, operation) {
    this.#context = context;
    this.#operation = operation;
  }

  /** @param {Part} part @returns {Refusal | null | undefined} */
  check({ verb, subject, field }) {
    const { dot, made, voteFor } = this.#operation;
    if (verb === "vote") {
      return this.#byAllow(verb, voteFor ?? this.#context.doc.votes.get(subject) ?? "");
    }
    if (!made || subject !== dot || verb === "delete") return this.#byAllow(verb, subject, field);
    return verb === "write" ? this.#byFirstValue(made, field ?? "") : this.#byCreation(made);
  }

  // Creating

  /** @param {string} kind */
  #byCreation(kind) {
    const { dot, writes } = this.#operation;
    const { fields } = this.#context.doc.schema.needKind(kind);
    const refused =
      this.#byAllow("create", dot) ??
      writes
        .filter(({ id, field }) => id === dot && fields.has(field))
        .map(({ field }) => this.#byFirstValue(kind, field))
        .find(Boolean);
    const unread = refused ? null : this.#byAllow("read", dot);
    if (!unread) return refused;
    const why = `nobody may create what they could not read, and ${unread.message}`;
    return refusal(unread.reason, why);
  }

  /**
   * A creation may also set what the user could write on the entity afterwards.
   * @param {string} kind @param {string} name
   */
  #byFirstValue(kind, name) {
    if (this.#comesWithCreation(kind, name)) return null;
    const refused = this.#byAllow("write", this.#operation.dot, name);
    if (!refused) return null;
    const why = `${refused.message}, so a new ${kind} cannot have it set`;
    return refusal(refused.reason, `${why}; ${this.#needed("create", kind, name)}`);
  }

  /**
   * Whether the field is required, fixed, left at its default, or listed in a rule.
   * @param {string} kind @param {string} name @returns {boolean}
   */
  #comesWithCreation(kind, name) {
    const { doc, role, phase } = this.#context;
    const { dot, writes } = this.#operation;
    const field = doc.schema.needKind(kind).fields.get(name);
    const given = writes.find((one) => one.id === dot && one.field === name)?.value;
    if (field && (field.fixed || field.default === undefined || same(field.storedDefault, given))) {
      return true;
    }
    return doc.schema
      .rules("create", kind)
      .some(
        (rule) =>
          rule.fields &&
          covers(rule, name) &&
          isFor(rule, role) &&
          (rule.phases?.includes(phase ?? "") ?? true) &&
          this.#holds(rule, dot),
      );
  }

  /** The new entity. If `isBare`, it lacks the values that need a rule to write. @param {boolean} isBare */
  #newEntity(isBare) {
    const { dot, made, delta, writes } = this.#operation;
    const doc = new Doc(this.#context.doc.schema, [delta]);
    const cells = new Map(doc.cells.get(dot));
    for (const { id, field } of isBare && made ? writes : []) {
      if (id !== dot || this.#comesWithCreation(made ?? "", field)) continue;
      cells.delete(doc.kindOf(dot)?.field(field)?.key ?? field);
    }
    doc.cells.set(dot, cells);
    return doc;
  }

  // One verb

  /** @param {Verb} verb @param {Id} subject @param {string | null} [field] */
  #byAllow(verb, subject, field = null) {
    const { doc, role, phase, owns } = this.#context;
    const isNew = subject === this.#operation.dot;
    // A vote that has been taken back already has no target, and so no kind.
    const kind = (isNew ? this.#operation.made : doc.kindName(subject)) ?? "";
    if (doc.schema.isExempt(role, verb, kind, field)) return null;
    const action = describe(verb, kind, field);

    let rules = doc.schema.rules(verb, kind).filter((r) => covers(r, field) && isFor(r, role));
    if (!rules.length) {
      const hints = kind && role !== "viewer" && !(isNew && verb === "write");
      const hint = hints ? `; ${this.#needed(verb, kind, field)}` : "";
      return refusal("forbidden", `${a(role)} may not ${action}${hint}`);
    }
    if (!isNew && !owns(subject)) rules = rules.filter((rule) => !rule.own);
    if (!rules.length) return refusal("forbidden", `only its author may ${action}`);
    const met = rules.filter((rule) => !kind || this.#holds(rule, subject));
    if (!met.length) {
      const wanted = [...new Set(rules.map(conditionsOf))].join(", or if ");
      return refusal("forbidden", `${a(role)} may ${action} only if ${wanted}`);
    }
    const allows = (/** @type {string} */ name) =>
      met.some((rule) => rule.phases?.includes(name) ?? true);
    if (allows(phase ?? "")) return null;
    const phases = doc.schema.phases.filter(allows).join(" or ");
    return refusal(
      "wrong_phase",
      `to ${action} needs the ${phases} phase, and the board is in ${phase}`,
    );
  }

  /** @param {RuleData} rule @param {Id} subject */
  #holds(rule, subject) {
    const { doc, user } = this.#context;
    const find = (/** @type {Id} */ id) =>
      id === this.#operation.dot ? this.#newEntity(rule.verb === "write") : doc;
    return holds(rule, user, (path) => follow(path, subject, find));
  }

  /** @param {Verb} verb @param {string} kind @param {string | null} field */
  #needed(verb, kind, field) {
    const { role } = this.#context;
    const roles = role === "participant" ? "" : `, roles=["${role}"]`;
    const fields = field && verb !== "delete" ? `, fields=["${field}"]` : "";
    return `Allow("${verb}", "${kind}"${roles}${fields}) would allow that`;
  }
}

/**
 * The roles in which anybody may read an entity, by the rules of its own kind.
 * @param {Doc} doc @param {Id} id @returns {Role[]}
 */
export function readingRoles(doc, id) {
  const [{ schema }, kind] = [doc, doc.kindName(id) ?? ""];
  const open = schema
    .rules("read", kind)
    .filter((rule) => !rule.own && holds(rule, null, (path) => follow(path, id, () => doc)));
  return schema.roles.filter(
    (role) => schema.isExempt(role, "read", kind) || open.some((rule) => isFor(rule, role)),
  );
}

/** @param {RuleData} rule */
function conditionsOf({ when = {}, listed_in }) {
  const wanted = Object.entries(when).map(([path, value]) => `its ${path} is ${canonical(value)}`);
  return [...wanted, ...(listed_in ? [`they are in its ${listed_in}`] : [])].join(" and ");
}

/** @param {Verb} verb @param {string} kind @param {string | null} field */
function describe(verb, kind, field) {
  if (verb === "write") return `change the ${field} of ${a(kind)}`;
  return verb === "vote" ? verb : `${verb === "delete" ? "delete or restore" : verb} ${a(kind)}`;
}
