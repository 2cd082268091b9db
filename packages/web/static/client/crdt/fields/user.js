/** A user's id. */

import { LIMITS } from "../../limits.js";
import { textFault, unless } from "../checks.js";
import { REGISTER } from "./register.js";

/** @import { FieldType } from "./index.js" */

/** @type {FieldType} */
export const USER = {
  ...REGISTER,
  name: "user",
  impliedDefault: null,
  check: (_, value) =>
    unless(
      value !== "" && !textFault(LIMITS.MAX_NAME_LEN, value),
      `a user's id, which is a string of 1 to ${LIMITS.MAX_NAME_LEN} characters`,
    ),
};
