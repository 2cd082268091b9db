/**
 * Keeps the recovery after a restored backup from showing work to more readers than it had.
 *
 * The backup may be from before somebody else made an entity secret. What the user has written
 * there since would then reach everybody. Such work is not sent, whether the server had it before
 * or not, and comes back as a rejection.
 */

import { follow, holds } from "../crdt/conditions.js";
import { Operation } from "../crdt/operation.js";
import { DELETED, isFor } from "../crdt/schema.js";
import { splitDot } from "../values.js";

/** @import { Doc } from "../crdt/doc.js" */
/** @import { Schema } from "../crdt/schema.js" */
/** @import { Id, Refusal, Role } from "../types.js" */

/** @type {Refusal} */
export const EXPOSED = {
  reason: "forbidden",
  message: "the restored board would show this to people who could not read it",
};

/**
 * Each rebuilt operation in sending order, then each pending one, and whether it may be sent.
 * @param {Operation[]} rebuilt @param {Doc} before @param {Doc} now
 * @param {Operation[][]} [pending] By transaction. One transaction is sent whole or not at all.
 * @param {Set<Id>} [withheld] No work on these entities may be sent.
 * @returns {[Operation, boolean][]}
 */
export function checked(rebuilt, before, now, pending = [], withheld = new Set()) {
  if (!(before.schema.isRestricted || withheld.size)) return rebuilt.map((one) => [one, true]);
  const [old, trial, taken] = [before.copy(), now.copy(), now.copy()];
  const deciding = fieldsThatDecide(old.schema);

  // A write that only decides who reads may be one of several that make an entity secret again.
  // So it may leave the entity to the readers that the restored board has given it.
  const exposes = (/** @type {Operation} */ { made, standalone, subjects, writes }) => {
    if (subjects.some((id) => withheld.has(id))) return true;
    const fields = writes.map(({ id, field }) => `${old.kindName(id)} ${field}`);
    const onlyDecides = !(made || standalone) && fields.every((field) => deciding.has(field));
    return subjects.some((id) => isWider(id, trial, onlyDecides ? [old, taken] : [old]));
  };

  const takes = (/** @type {Operation[]} */ ...operations) => {
    for (const { delta } of operations) trial.join(delta);
    const isSafe = !operations.some(exposes);
    for (const { delta, subjects } of operations) {
      if (isSafe) taken.join(delta);
      else trial.reset(taken, subjects);
    }
    return isSafe;
  };

  /** @type {[Operation, boolean][]} */
  const found = rebuilt.map((operation) => {
    if (takes(operation)) return [operation, true];
    const closed = operation.made && withConditions(operation, old);
    return closed && takes(closed) ? [closed, true] : [operation, false];
  });
  for (const transaction of pending) {
    for (const { delta } of transaction) old.join(delta);
    const isSafe = takes(...transaction);
    for (const operation of transaction) found.push([operation, isSafe]);
  }
  return found;
}

/** The entities that not everybody may read. @param {Doc} doc */
export function restrictedIn(doc) {
  const ids = doc.schema.isRestricted ? [...doc.entities.keys()] : [];
  return ids.filter((id) =>
    doc.schema.roles.some((role) => !readsAll(doc, withAllAbove(doc, id), null, role)),
  );
}

/** The fields that bear on who reads an entity, each after its kind. @param {Schema} schema */
export function fieldsThatDecide(schema) {
  const found = [...schema.kinds.values()].flatMap(({ name: kind, fields, cascading, inside }) => {
    const links = [DELETED, ...cascading.concat(inside ?? []).map(({ name }) => name)];
    return schema
      .rules("read", kind)
      .flatMap(({ when = {}, listed_in }) => Object.keys(when).concat(listed_in ?? []))
      .concat(links)
      .flatMap((path) => {
        const [name, tested] = path.split(".");
        const ends = (tested && fields.get(name)?.targets) || [];
        return [`${kind} ${name}`, ...ends.map((end) => `${end} ${tested}`)];
      });
  });
  return new Set(found);
}

/**
 * Whether an entity has a reader in `doc` that it has in none of the others.
 * @param {Id} id @param {Doc} doc @param {Doc[]} others
 */
function isWider(id, doc, others) {
  const now = withAllAbove(doc, id);
  const listed = now.flatMap((one) =>
    doc.schema
      .rules("read", doc.kindName(one) ?? "")
      .flatMap(({ listed_in }) => (listed_in && follow(listed_in, one, () => doc)?.value) || []),
  );
  return [null, ...listed].some((user) =>
    doc.schema.roles.some(
      (role) =>
        readsAll(doc, now, user, role) &&
        !others.some((other) => readsAll(other, withAllAbove(other, id), user, role)),
    ),
  );
}

/**
 * Authors are left out, since an entity's author stays the same.
 * @param {Doc} doc @param {Id[]} ids @param {string | null} user @param {Role} role
 */
function readsAll(doc, ids, user, role) {
  return ids.every((id) => {
    const [kind, at] = [doc.kindName(id), (/** @type {string} */ to) => follow(to, id, () => doc)];
    if (!kind || doc.schema.isExempt(role, "read", kind)) return true;
    const rules = doc.schema.rules("read", kind);
    return rules.some((rule) => !rule.own && isFor(rule, role) && holds(rule, user, at));
  });
}

/** An entity, and all that it stands in or cascades from. @param {Doc} doc @param {Id} id */
function withAllAbove(doc, id) {
  const chain = new Set([id]);
  for (const one of chain) {
    const { kind, values = {} } = doc.read(one) ?? {};
    const needs = kind?.cascading.flatMap((field) => field.idsIn(values[field.name])) ?? [];
    for (const upper of needs.concat(doc.tree.position(one)?.holder ?? [])) chain.add(upper);
  }
  return [...chain];
}

/**
 * The creation, with the value that showed in each field that a `when` of its kind tests.
 * @param {Operation} creation @param {Doc} old
 */
function withConditions({ dot, made, lamport, delta }, old) {
  const fields = { ...delta[1] };
  for (const { when = {} } of old.schema.rules("read", made ?? "")) {
    for (const name of Object.keys(when)) {
      const [entry] = old.cell(dot, name)?.[0] ?? [];
      if (!entry) continue;
      fields[name] = { ...fields[name], [dot]: [[[lamport, ...splitDot(dot), entry[3]]], []] };
    }
  }
  return new Operation([delta[0], fields, {}, {}]);
}
