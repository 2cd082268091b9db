/** True or false. */

import { unless } from "../checks.js";
import { REGISTER } from "./register.js";

/** @import { FieldType } from "./index.js" */

/** @type {FieldType} */
export const FLAG = {
  ...REGISTER,
  name: "flag",
  check: (_, value) => unless(typeof value === "boolean", "true or false"),
};
