/** A pair of integers, such as a position on a canvas. */

import { isPair, unless } from "../checks.js";
import { REGISTER } from "./register.js";

/** @import { FieldType } from "./index.js" */

/** @type {FieldType} */
export const POINT = {
  ...REGISTER,
  name: "point",
  check: (_, value) =>
    unless(
      isPair(value) && [...value].every(Number.isSafeInteger),
      "an array of two integers, each below 2^53 in size",
    ),
};
