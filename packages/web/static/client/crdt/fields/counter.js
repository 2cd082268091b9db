/**
 * A whole number that everybody adds to. A share is `[sum, by]`: the sum of its actor's increments,
 * and the last of them.
 */

import { isPair, unless } from "../checks.js";
import { ADDITIVE, entryOf } from "./additive.js";
import { INTEGER } from "./integer.js";

/** @import { FieldType } from "./index.js" */
/** @import { Entry } from "./register.js" */

const SAFE = { type: "integer", min: Number.MIN_SAFE_INTEGER, max: Number.MAX_SAFE_INTEGER };
const MOST = BigInt(SAFE.max);

/** @type {(entry?: Entry) => number} */
const sumIn = (entry) => entry?.[3][0] ?? 0;

/** @type {(numbers: number[]) => bigint} */
const sumOf = (numbers) => numbers.reduce((sum, number) => sum + BigInt(number), 0n);

/** @param {Entry[]} entries */
function sizeOf(entries) {
  const sum = sumOf(entries.map(sumIn));
  return sum < 0 ? -sum : sum;
}

/** @type {FieldType} */
export const COUNTER = {
  ...ADDITIVE,
  name: "counter",
  impliedDefault: 0,
  check: (_, value) => INTEGER.check(SAFE, value),
  shares: {
    operations: ["Increment"],
    argument: () => SAFE,
    check: (_, share) =>
      unless(
        isPair(share) && share.every(Number.isSafeInteger),
        "changed by increments whose sum is below 2^53 in size",
      ),
    // Only replicas without a server can go past the safe integers. They show the last one.
    total: (_, entries) =>
      Math.max(SAFE.min, Math.min(Number(sumOf(entries.map(sumIn))), SAFE.max)),
    changes: ([, by]) => [["Increment", by]],
    firstChanges: (_, value) => [["Increment", value]],
    share(entries, { actor }, changes) {
      const by = Number(sumOf(changes.map((change) => change[1])));
      return [sumIn(entryOf(entries, actor)) + by, by];
    },
    checkTotal(_, before, after) {
      const isTooFar = sizeOf(after) > MOST && sizeOf(after) > sizeOf(before);
      return isTooFar ? { text: "must stay below 2^53 in size" } : undefined;
    },
    inverses: (_, changes) => changes.filter(([, by]) => by).map(([op, by]) => [op, -by]),
    rebased: ([sum], last) => [sum, sum - sumIn(last)],
  },
};
