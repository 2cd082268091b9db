/** A whole number that everybody adds to. A contribution holds one operation's increment. */

import { CONTRIBUTIONS } from "./contributions.js";
import { INTEGER } from "./integer.js";

/** @import { FieldType } from "./index.js" */
/** @import { Cell } from "./contributions.js" */

const SAFE = { type: "integer", min: Number.MIN_SAFE_INTEGER, max: Number.MAX_SAFE_INTEGER };

/** @type {(number: bigint) => bigint} */
const sizeOf = (number) => (number < 0 ? -number : number);

/** @param {Cell} cell @param {number} by */
function hasRoom(cell, by) {
  const total = cell?.total ?? 0n;
  const size = sizeOf(total + BigInt(by));
  return size <= SAFE.max || size <= sizeOf(total);
}

/** @type {FieldType} */
export const COUNTER = {
  ...CONTRIBUTIONS,
  name: "counter",
  impliedDefault: 0,
  check: (_, value) => INTEGER.check(SAFE, value),
  remember: (_, by) => ({ back: 0 - by }),
  invert: ({ cell }, { back }) => (hasRoom(cell, back) ? [back] : []),
  additive: {
    operations: ["Increment"],
    argument: () => SAFE,
    // Only replicas without a server can go past the safe integers. They show the last one.
    total: (_, cell) => Math.max(SAFE.min, Math.min(Number(cell?.total ?? 0), SAFE.max)),
    contribution: (_, __, changes) => Number(changes.reduce((sum, [, by]) => sum + BigInt(by), 0n)),
    changes: (by) => [["Increment", by]],
    checkRoom: (_, cell, by) =>
      hasRoom(cell, by) ? undefined : { text: "must stay below 2^53 in size" },
  },
};
