/** A scalar or a flat array of scalars, which is what a custom field holds. */

import { plainFault } from "../checks.js";
import { isReplaced, REGISTER } from "./register.js";

/** @import { FieldType } from "./index.js" */

/** @type {FieldType} */
export const PLAIN = {
  ...REGISTER,
  name: "plain",
  check: ({ max_len }, value) => plainFault(max_len, value),
  isWithdrawn: isReplaced,
};
