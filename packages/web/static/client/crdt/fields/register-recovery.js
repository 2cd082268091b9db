/** Rebuilds the creations and the writes to registers and contributions that a server has lost. */

import { LIMITS } from "../../limits.js";
import { compare, same, splitDot } from "../../values.js";
import { CONTRIBUTIONS, dotsRemovedBy, isSpent } from "./contributions.js";

/** @import { Delta, Id } from "../../types.js" */
/** @import { Doc } from "../doc.js" */
/** @import { Field } from "../schema.js" */
/** @import { Limit, Recovery } from "./index.js" */
/** @import { Entry, Register } from "./register.js" */

/** @typedef {{ id: Id, field: Field, value: any, lamport: number }} LostWrite */

/** @type {Recovery} */
export const REGISTER_RECOVERY = {
  lost: lostWrites,
  hasArrived: ({ dot }, cell) => knows(cell, splitDot(dot)),
  needs: ({ payload }) => payload[1],
  rank: ({ lamport }) => [0, lamport],
};

/** @type {Recovery} */
export const CONTRIBUTIONS_RECOVERY = {
  ...REGISTER_RECOVERY,
  hasArrived: ({ dot }, cell) => Boolean(cell?.entries.has(dot)),
  needs: ({ value }) => dotsRemovedBy(value).map(splitDot),
};

/** @type {(entry: Entry) => [actor: string, counter: number]} */
const writerOf = ([, actor, counter]) => [actor, counter];

/** @type {(cell?: Register) => Entry[]} */
const entriesOf = (cell) => cell?.[0] ?? [];

/** @type {(doc: Doc, id: Id) => number} */
const birthOf = (doc, id) => doc.entities.get(id)?.[1] ?? 1;

/**
 * Whether a register has had this write, or has replaced it.
 * @param {Register | undefined} cell @param {[actor: string, counter: number]} dot
 */
function knows(cell, [actor, counter]) {
  const dots = [...entriesOf(cell).map(writerOf), ...(cell?.[1] ?? [])];
  return dots.some(([writer, written]) => writer === actor && written >= counter);
}

/** @param {Doc} old @param {Doc} now @param {Limit} limit */
function lostWrites(old, now, limit) {
  const isOurs = (/** @type {[string, number]} */ [actor, counter]) => counter < limit(actor);
  const made = new Set(
    [...old.entities.keys()].filter((id) => !now.entities.has(id) && isOurs(splitDot(id))),
  );
  /** By dot, and then by cell. @type {Map<Id, Map<string, LostWrite>>} */
  const byDot = new Map([...made].map((id) => [id, standIns(id, old)]));
  for (const [id, cells] of old.cells) {
    for (const key of cells.keys()) {
      // Only a register's key is its field's name.
      const hasContributions = key.startsWith(CONTRIBUTIONS.prefix);
      const field = old.kindOf(id)?.field(hasContributions ? key.slice(1) : key);
      if (field?.key !== key) continue;
      const [was, is] = [old.cell(id, key), now.cell(id, key)];
      for (const entry of entriesOf(field.type.encode(was))) {
        const [writer, dot] = [writerOf(entry), writerOf(entry).join(":")];
        const isKnown = hasContributions
          ? is?.entries.has(dot) || isSpent(entry[3])
          : knows(is, writer);
        if (!isOurs(writer) || isKnown) continue;
        const write = { id, field, value: entry[3], lamport: entry[0] };
        byDot.set(dot, (byDot.get(dot) ?? new Map()).set(`${id} ${key}`, write));
      }
    }
  }
  return [...byDot]
    .filter(([dot]) => !now.entities.has(dot))
    .map(([dot, writes]) => rebuilt(dot, [...writes.values()], made, old, now))
    .filter(([entities, fields]) => Object.keys({ ...entities, ...fields }).length);
}

/**
 * A value for each field that a creation must give, in case its first value was replaced. That is
 * the value that shows, but never its words, which may be somebody else's.
 * @param {Id} id @param {Doc} old
 */
function standIns(id, old) {
  /** @type {Map<string, LostWrite>} */
  const found = new Map();
  for (const field of old.kindOf(id)?.fields.values() ?? []) {
    const [entry] = field.default === undefined ? entriesOf(old.cell(id, field.name)) : [];
    if (!entry) continue;
    const isWords = field.type.isWithdrawn && [entry[3]].flat().some((v) => typeof v === "string");
    const value = isWords ? (field.type.blank ?? "") : entry[3];
    found.set(`${id} ${field.name}`, { id, field, value, lamport: birthOf(old, id) });
  }
  return found;
}

/**
 * One operation. It replaces what it had replaced, and yields to writes since the restore.
 * @param {Id} dot @param {LostWrite[]} writes @param {Set<Id>} made the lost creations
 * @param {Doc} old @param {Doc} now
 * @returns {Delta}
 */
function rebuilt(dot, writes, made, old, now) {
  const [actor, counter] = splitDot(dot);
  const first = made.has(dot) ? birthOf(old, dot) : writes[0].lamport;
  const placed = writes.map((write) => {
    const { id, field } = write;
    const was = old.cell(id, field.key);
    if (field.additive) {
      // A contribution has no rivals, but must follow the adds that it removes.
      const follows = dotsRemovedBy(write.value).map((add) => was.entries.get(add)?.[0] ?? 0);
      return { ...write, newer: [], replaced: [], follows };
    }
    const there = entriesOf(now.cell(id, field.key));
    const newer = there.filter((entry) => !knows(was, writerOf(entry))).map(([stamp]) => stamp);
    /** A lost creation may come back with a value for this field. @type {Entry[]} */
    const earlier =
      made.has(id) && id !== dot ? [[birthOf(old, id), ...splitDot(id), null]] : there;
    const stood = (/** @type {Entry} */ entry) =>
      entriesOf(was).some((other) => same(writerOf(other), writerOf(entry)));
    const replaced = earlier.filter(
      (entry) => entry[0] < first && !stood(entry) && knows(was, writerOf(entry)),
    );
    return { ...write, newer, replaced, follows: [] };
  });
  const below = Math.min(first, ...placed.flatMap(({ newer }) => newer.map((stamp) => stamp - 1)));
  const above = placed.flatMap(({ replaced }) => replaced.map(([stamp]) => stamp + 1));
  const lamport = Math.max(below, 1, ...above, ...placed.flatMap(({ follows }) => follows));

  /** @type {Map<string, Record<Id, Register>>} */
  const fields = new Map();
  for (const { id, field, value, newer, replaced } of placed) {
    if (newer.some((stamp) => stamp <= lamport) && field.merge !== "variants") continue;
    const covered = replaced
      .map(writerOf)
      .filter(([writer]) => writer !== actor)
      .sort(([left], [right]) => compare(left, right))
      .slice(0, LIMITS.MAX_SUPERSEDES);
    const table = fields.get(field.key) ?? {};
    table[id] = [[[lamport, actor, counter, value]], covered];
    fields.set(field.key, table);
  }
  const kind = made.has(dot) && old.kindName(dot);
  return [kind ? { [dot]: [kind, lamport] } : {}, Object.fromEntries(fields), {}, {}];
}
