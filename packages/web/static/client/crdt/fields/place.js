/** Where an entity stands: a column, and an order key within the column. */

import { columnFault, isPair, matching, unless } from "../checks.js";
import { REGISTER } from "./register.js";

/** @import { FieldType } from "./index.js" */

const keyFault = matching(
  /^[0-9A-Za-z]{0,1023}[1-9A-Za-z]$/,
  "an order key (1 to 1,024 of 0-9 A-Z a-z, not ending in 0)",
);

/** @type {FieldType} */
export const PLACE = {
  ...REGISTER,
  name: "place",
  check: (_, value) =>
    unless(isPair(value), "an array of a column id and an order key, such as `place` gives") ??
    columnFault(value[0]) ??
    keyFault(value[1]),
  isPlace: true,
};
