/**
 * Finds what one replica lacks of another's state, from a summary of a few kilobytes.
 *
 * A version vector would not do, because deltas may arrive with gaps. So each entity and vote is
 * hashed, and is put into one bucket in each of two rows. A summary holds the XOR of each bucket's
 * hashes. What differs lies in a bucket that differs in both rows, and little else does.
 */

import { InvalidOperation } from "../errors.js";
import { sha256 } from "../tokens.js";
import { append, compare } from "../values.js";

/** @import { Delta, Id } from "../types.js" */

const HEADER = [0x64, 0x53, 1]; // "dS", and the version
const ROWS = [0, 1];
const HASH_BYTES = 8;

/** @param {Delta} state which must be compact, so that equal knowledge has equal hashes */
export function summarize(state) {
  const parts = partsById(state);
  const width = 2 * Math.floor(Math.sqrt(parts.size)) + 1;
  return Uint8Array.from([...HEADER, ...new Uint8Array(bucketsOf(parts, width).buffer)]);
}

/**
 * All of `state` that the summary's maker lacks, perhaps with a little more.
 * @param {Delta} state @param {Uint8Array} summary
 * @returns {Delta}
 */
export function lacking(state, summary) {
  const [theirs, parts] = [read(summary), partsById(state)];
  const width = theirs.byteLength / HASH_BYTES / ROWS.length;
  const ours = bucketsOf(parts, width);
  const differs = (/** @type {number} */ at) => ours.getBigUint64(at) !== theirs.getBigUint64(at);
  const ids = [...parts.keys()].filter((id) => placesOf(id, width).every(differs)).sort();
  /** @type {(table: Record<Id, any>) => Record<Id, any>} */
  const only = (table) =>
    Object.fromEntries(ids.filter((id) => id in table).map((id) => [id, table[id]]));
  const [entities, fields, votes, tombstones] = state;
  const held = Object.entries(fields)
    .map(([name, table]) => [name, only(table)])
    .filter(([, table]) => Object.keys(table).length);
  return [only(entities), Object.fromEntries(held), only(votes), only(tombstones)];
}

/** @param {unknown} summary */
function read(summary) {
  if (!(summary instanceof Uint8Array && summary[0] === HEADER[0] && summary[1] === HEADER[1])) {
    throw new InvalidOperation("this is not what a replica's `summary` gives");
  }
  const bytes = summary.length - HEADER.length;
  if (bytes <= 0 || bytes % (ROWS.length * HASH_BYTES)) {
    throw new InvalidOperation("the summary is cut short");
  }
  if (summary[2] !== HEADER[2]) {
    throw new InvalidOperation(`the summary is of version ${summary[2]}, and this client reads 1`);
  }
  return new DataView(summary.buffer, summary.byteOffset + HEADER.length, bytes);
}

/** @param {Delta} state */
function partsById([entities, fields, votes, tombstones]) {
  const named = Object.entries(fields).sort((left, right) => compare(left[0], right[0]));
  /** @type {[string, object][]} */
  const tables = [["+", entities], ...named, ["^", votes], ["-", tombstones]];
  /** @type {Map<Id, [name: string, part: unknown][]>} */
  const parts = new Map();
  for (const [name, table] of tables) {
    for (const [id, part] of Object.entries(table)) append(parts, id, [name, part]);
  }
  return parts;
}

/**
 * An id is hashed with its parts, as `[id, name, part, name, part, …]` in JSON.
 * @param {ReturnType<typeof partsById>} parts @param {number} width
 */
function bucketsOf(parts, width) {
  const buckets = new DataView(new ArrayBuffer(ROWS.length * width * HASH_BYTES));
  for (const [id, held] of parts) {
    const [high, low] = sha256(JSON.stringify([id, ...held.flat()]));
    for (const at of placesOf(id, width)) {
      buckets.setUint32(at, buckets.getUint32(at) ^ high);
      buckets.setUint32(at + 4, buckets.getUint32(at + 4) ^ low);
    }
  }
  return buckets;
}

/** The offset of an id's bucket in each row. @param {Id} id @param {number} width */
function placesOf(id, width) {
  const words = sha256(id);
  return ROWS.map((row) => (row * width + (words[row] % width)) * HASH_BYTES);
}
