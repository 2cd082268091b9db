/** A text that is written whole. */

import { textFault } from "../checks.js";
import { isReplaced, REGISTER } from "./register.js";

/** @import { FieldType } from "./index.js" */

/** @type {FieldType} */
export const TEXT = {
  ...REGISTER,
  name: "text",
  check: ({ max_len }, value) => textFault(max_len, value),
  isWithdrawn: isReplaced,
};
