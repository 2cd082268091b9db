/** A day of the calendar, as ISO 8601 text. */

import { isDay, unless } from "../checks.js";
import { REGISTER } from "./register.js";

/** @import { FieldType } from "./index.js" */

/** @type {FieldType} */
export const DATE = {
  ...REGISTER,
  name: "date",
  fromText: (text) => text,
  check: (_, value) => unless(isDay(value), "a date with no time of day, such as 2027-03-01"),
};
