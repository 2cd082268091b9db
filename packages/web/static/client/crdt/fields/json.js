/** Any JSON, as one value. A state holds its canonical text. */

import { byteLength, formatNumber } from "../../values.js";
import { canonical, isCanonical, MAX_DEPTH, parsed } from "../canonical-json.js";
import { unless } from "../checks.js";
import { isReplaced, REGISTER } from "./register.js";

/** @import { FieldType } from "./index.js" */

/** @type {FieldType} */
export const JSON_VALUE = {
  ...REGISTER,
  name: "json",
  blank: "null",
  check({ max_bytes }, stored) {
    const size = typeof stored === "string" ? byteLength(stored) : 0;
    if (size > max_bytes) {
      const most = formatNumber(max_bytes);
      return {
        text: `must be at most ${most} bytes of JSON, not ${formatNumber(size)}`,
        tooLarge: true,
      };
    }
    return unless(
      isCanonical(stored),
      `JSON: null, booleans, finite numbers, strings with no lone surrogate, arrays and plain objects, nested ${MAX_DEPTH} deep at most`,
    );
  },
  toStored: (_, value) => canonical(value),
  toShown: (_, stored) => parsed(stored),
  isWithdrawn: isReplaced,
};
