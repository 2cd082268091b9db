/** One of a list of options. */

import { REGISTER } from "./register.js";

/** @import { FieldType } from "./index.js" */

/** @type {FieldType} */
export const CHOICE = {
  ...REGISTER,
  name: "choice",
  check({ options }, value) {
    if (options.includes(value)) return undefined;
    return { text: `must be one of ${options.join(", ").slice(0, 200)}` };
  },
};
