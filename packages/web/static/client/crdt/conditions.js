/**
 * What a rule's `when` and `listed_in` say of an entity. A condition tests the value that a view
 * would show, also in the trash.
 */

import { same } from "../values.js";

/** @import { Id, RuleData } from "../types.js" */
/** @import { Doc } from "./doc.js" */
/** @import { Field } from "./schema.js" */

/** @typedef {{ field: Field, value: any } | undefined} Found */

/**
 * Whether both `when` and `listed_in` hold. The caller checks the rest of the rule.
 * @param {RuleData} rule @param {string | null} user @param {(path: string) => Found} at
 */
export function holds({ when = {}, listed_in }, user, at) {
  const matches = Object.entries(when).every(([path, wanted]) => {
    const found = at(path);
    return found && same(found.field.toStored(found.value), found.field.toStored(wanted));
  });
  if (!matches || !listed_in) return matches;
  return user !== null && [at(listed_in)?.value].flat().includes(user);
}

/**
 * The field at the end of a path such as "story.revealed", with its value. Nothing is found if the
 * reference is empty, or its target is missing.
 * @param {string} path @param {Id} id @param {(id: Id) => Doc} docOf @returns {Found}
 */
export function follow(path, id, docOf) {
  const [name, rest] = path.split(".");
  const doc = docOf(id);
  const field = doc.kindOf(id)?.field(name);
  const [value] = field?.type.read(doc.cell(id, field.key), field) ?? [];
  if (!field || value === undefined) return undefined;
  if (!rest) return { field, value };
  const [target] = field.idsIn(value);
  return target ? follow(rest, target, docOf) : undefined;
}
