/**
 * Order keys: fractions between 0 and 1 in base 62, which sort as strings. The low digits of a
 * new key come from its dot, so that two actors who fill one gap leave room between their keys.
 *
 * A *run* is items that one person puts one after another. Its keys lie far closer together than
 * those low digits set two people's keys apart, so concurrent runs do not interleave.
 */

import { InvalidOperation, unknownTarget, wrongKind } from "../errors.js";
import { LIMITS } from "../limits.js";
import { quoted } from "../values.js";
import { columnFault, isId } from "./checks.js";
import { placeKey } from "./layout.js";
import { EMPTY } from "./sorted-map.js";

/** @import { Entity, Id, Place } from "../types.js" */
/** @import { Doc } from "./doc.js" */

const DIGITS = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
const BASE = 62n;
const STEP_LEN = 4;
const JITTER_LEN = 5;
const RUN_LEN = 3;
const JITTER = BASE ** BigInt(JITTER_LEN);

/**
 * Where neighbours tie or their gap is full, this takes the next gap that has room.
 * @param {Doc} doc @param {string} parent a column or an entity
 * @param {{ after?: Id, before?: Id }} beside @param {Id} dot
 * @param {(dot: Id) => boolean} [continues] is given the dot that placed the item before the gap,
 *   and says whether the new item joins that item's run
 * @returns {Place}
 */
export function findPlace(doc, parent, { after, before }, dot, continues) {
  const written = asWritten(doc, parent);
  const { tables, columns, children } = doc.layout();
  let items = columns.get(parent) ?? children.get(parent) ?? EMPTY;
  let gap = items.size;
  const neighbour = after ?? before;
  if (neighbour) {
    /** @type {Entity | undefined} */
    const item = tables.get("entities")?.get(neighbour);
    if (
      !item?.place ||
      ![item.parent ?? item.column, item.holder && item.column].includes(parent)
    ) {
      const what = isId(parent) ? "entity" : "column";
      throw new InvalidOperation(`${what} '${parent}' shows no item ${quoted(neighbour)}`);
    }
    if (item.holder) items = children.get(item.holder) ?? EMPTY;
    gap = items.indexOf(placeKey(item)) + (after ? 1 : 0);
  }
  /** The nearest item with a place, from an index on. A holder can have members with none. */
  const itemFrom = (/** @type {number} */ index, /** @type {number} */ direction) => {
    let at = index;
    while (items.at(at)?.place === null) at += direction;
    return items.at(at);
  };
  const last = itemFrom(gap - 1, -1);
  if (last && continues && placedBy(doc, last.id).some(continues)) {
    const key = keyInRun(last.place[1], itemFrom(gap, 1)?.place[1], dot);
    if (key) return [written, key];
  }
  for (let tried = 0; ; tried++) {
    const at = gap + tried <= items.size ? gap + tried : items.size - tried;
    const key = keyBetween(itemFrom(at - 1, -1)?.place[1], itemFrom(at, 1)?.place[1], dot);
    if (key) return [written, key];
  }
}

/** What a place in this parent names. A holder's members name its column. @type {(doc: Doc, parent: string) => string} */
function asWritten(doc, parent) {
  if (!isId(parent)) {
    const fault = columnFault(parent);
    if (!fault) return parent;
    throw new InvalidOperation(`a parent ${fault.text} or an entity's id, not ${quoted(parent)}`);
  }
  const reading = doc.read(parent);
  if (!reading) throw unknownTarget("entity", parent, "");
  const { kind, place } = reading;
  if (doc.schema.parentKinds.has(kind.name)) return parent;
  if (place && doc.schema.holderKinds.has(kind.name)) return place[0];
  throw wrongKind(`'${parent}' is of kind ${kind.name}, in which nothing has a place`);
}

/** The dot of the write that gave an item its place. A default place has none. @type {(doc: Doc, id: Id) => Id[]} */
function placedBy(doc, id) {
  const [entry] = doc.cell(id, doc.kindOf(id)?.place ?? "")?.[0] ?? [];
  return entry ? [`${entry[1]}:${entry[2]}`] : [];
}

/**
 * The key that follows `low` in its run. Null if there is no room for that below `high`.
 * @param {string} low @param {string | undefined} high @param {Id} dot
 */
function keyInRun(low, high, dot) {
  const width = low.search(/[^z]|$/) + STEP_LEN + JITTER_LEN + RUN_LEN;
  const jitter = BigInt(crc32(dot)) % BASE ** 2n;
  const key = spell((read(low, width) + 1n) * BASE ** 2n + jitter, width + 2);
  return key.length <= LIMITS.MAX_KEY_LEN && (!high || key < high) ? key : null;
}

/**
 * A key above `low` and below `high`, either of which may be missing. Null if there is no room.
 * @param {string | undefined} low @param {string | undefined} high @param {Id} dot
 */
export function keyBetween(low, high, dot) {
  const jitter = BigInt(crc32(dot)) % JITTER;
  if (low && high) return inside(low, high, jitter);
  let key = step("V", 0n, "", jitter);
  if (low) key = step(low, 1n, "z", jitter);
  if (high) key = step(high, -1n, "0", jitter);
  return key.length <= LIMITS.MAX_KEY_LEN ? key : inside(low ?? "", high, jitter);
}

/**
 * A small step outwards. Halving the way to the end would add a digit every six keys.
 * @param {string} key @param {bigint} direction @param {string} edge @param {bigint} jitter
 */
function step(key, direction, edge, jitter) {
  let run = 0;
  while (key[run] === edge) run++;
  const width = run + STEP_LEN;
  return spell((read(key, width) + direction) * JITTER + jitter, width + JITTER_LEN);
}

/**
 * A key in the middle third of the gap, just long enough to hold the jitter.
 * @param {string} low @param {string | undefined} high @param {bigint} jitter
 */
function inside(low, high, jitter) {
  let width = Math.max(low.length, high?.length ?? 0);
  let start = read(low, width);
  let room = (high ? read(high, width) : BASE ** BigInt(width)) - start;
  while (room < 3n * JITTER && width < LIMITS.MAX_KEY_LEN) {
    [start, room, width] = [start * BASE, room * BASE, width + 1];
  }
  while (room >= 3n * JITTER * BASE) {
    [start, room, width] = [start / BASE, room / BASE, width - 1];
  }
  if (room < 2n) return null;
  const third = room / 3n || 1n;
  return spell(start + third + (third * jitter) / JITTER, width);
}

/** @param {string} key @param {number} width */
function read(key, width) {
  const digits = [...key.slice(0, width).padEnd(width, "0")];
  return digits.reduce((number, digit) => number * BASE + BigInt(DIGITS.indexOf(digit)), 0n);
}

/** @param {bigint} number @param {number} width */
function spell(number, width) {
  let key = "";
  for (let rest = number; key.length < width; rest /= BASE) key = DIGITS[Number(rest % BASE)] + key;
  return key.replace(/0+$/, "");
}

/** @param {string} ascii */
function crc32(ascii) {
  let crc = ~0;
  for (const char of ascii) {
    crc ^= char.charCodeAt(0);
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  }
  return ~crc >>> 0;
}
