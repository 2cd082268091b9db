/** A moment, as ISO 8601 text in UTC. A write may give any offset, or a `Date`. */

import { isDay, unless } from "../checks.js";
import { REGISTER } from "./register.js";

/** @import { FieldType } from "./index.js" */

const [HOUR, SIXTY] = [String.raw`(?:[01]\d|2[0-3])`, String.raw`[0-5]\d`];
const ZONE = `(?:Z|([+-]${HOUR})(?::?(${SIXTY}))?)`;
const ISO = new RegExp(
  String.raw`^(.{10})[T ](${HOUR}:${SIXTY})(?::(${SIXTY})(?:\.(\d{1,9}))?)?${ZONE}$`,
);

/** The moment in UTC, cut to the millisecond. @param {unknown} value */
function inUtc(value) {
  const text = value instanceof Date ? value.toJSON() : value;
  const [, day, time, second = "00", fraction = "", hours = "+00", minutes = "00"] =
    (typeof text === "string" && ISO.exec(text)) || [];
  if (!isDay(day)) return undefined;
  const milliseconds = fraction.padEnd(3, "0").slice(0, 3);
  const zone = `${hours}:${minutes}`;
  const stored = new Date(`${day}T${time}:${second}.${milliseconds}${zone}`).toISOString();
  return isDay(stored.slice(0, 10)) ? stored : undefined;
}

/** @type {FieldType} */
export const TIME = {
  ...REGISTER,
  name: "time",
  fromText: inUtc,
  check: (_, stored) =>
    unless(
      typeof stored === "string" && inUtc(stored) === stored,
      "a date and a time with a time zone, such as 2027-03-01T09:30:00Z",
    ),
  toStored: (_, value) => inUtc(value),
};
