/** The id of another entity. */

import { isId, unless } from "../checks.js";
import { REGISTER } from "./register.js";

/** @import { FieldType } from "./index.js" */

/** @type {FieldType} */
export const REF = {
  ...REGISTER,
  name: "ref",
  check: (_, value) => unless(isId(value), "an id such as 'ann:7'"),
  targets: ({ kinds }) => [kinds].flat(),
  cascades: ({ on_delete }) => on_delete === "cascade",
};
