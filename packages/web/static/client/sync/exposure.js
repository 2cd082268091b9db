/**
 * Keeps the recovery after a restored backup from showing work to more readers than it had.
 *
 * The backup may be from before somebody else made an entity secret. What the user has written
 * there since would then reach everybody. Such work is not sent, and comes back as a rejection.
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
 * Each rebuilt operation, in sending order, and whether it may be sent.
 * @param {Operation[]} operations @param {Doc} old @param {Doc} now
 * @returns {[Operation, boolean][]}
 */
export function checked(operations, old, now) {
  if (!old.schema.isRestricted) return operations.map((operation) => [operation, true]);
  const [trial, taken, deciding] = [now.copy(), now.copy(), fieldsThatDecide(old.schema)];

  const takes = (/** @type {Operation} */ { delta, made, standalone, subjects, writes }) => {
    trial.join(delta);
    // Such a write may be one of several that make an entity secret again.
    const onlyDecides = !(made || standalone) && writes.every(({ field }) => deciding.has(field));
    const isSafe = onlyDecides || !subjects.some((id) => isWider(id, trial, old));
    if (isSafe) taken.join(delta);
    else trial.reset(taken, subjects);
    return isSafe;
  };

  return operations.map((operation) => {
    if (takes(operation)) return [operation, true];
    const closed = operation.made && withConditions(operation, old);
    return closed && takes(closed) ? [closed, true] : [operation, false];
  });
}

/** The names of the fields, of any kind, that bear on who reads an entity. @param {Schema} schema */
function fieldsThatDecide(schema) {
  const paths = schema
    .rules("read", "")
    .flatMap(({ when = {}, listed_in }) => Object.keys(when).concat(listed_in ?? []));
  const links = [...schema.kinds.values()].flatMap(({ cascading, inside }) => [
    ...cascading.map(({ name }) => name),
    ...(inside ? [inside.name, DELETED] : []),
  ]);
  return new Set([...paths.flatMap((path) => path.split(".")), ...links]);
}

/** @param {Id} id @param {Doc} doc @param {Doc} old */
function isWider(id, doc, old) {
  const [now, before] = [withAllAbove(doc, id), withAllAbove(old, id)];
  const listed = now.flatMap((one) =>
    doc.schema
      .rules("read", doc.kindName(one) ?? "")
      .flatMap(({ listed_in }) => (listed_in && follow(listed_in, one, () => doc)?.value) || []),
  );
  return [null, ...listed].some((user) =>
    doc.schema.roles.some(
      (role) => readsAll(doc, now, user, role) && !readsAll(old, before, user, role),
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
