/** An integer between two bounds. */

import { formatNumber } from "../../values.js";
import { REGISTER } from "./register.js";

/** @import { FieldType } from "./index.js" */

/** @type {FieldType} */
export const INTEGER = {
  ...REGISTER,
  name: "integer",
  fromText: (text) =>
    /^[+-]?\d{1,16}$/.test(text) && Number.isSafeInteger(+text) ? Number(text) + 0 : undefined,
  check({ min, max }, value) {
    if (Number.isSafeInteger(value) && min <= value && value <= max) return undefined;
    return { text: `must be an integer from ${formatNumber(min)} to ${formatNumber(max)}` };
  },
};
