/** A finite double, between two bounds if the shape has any. A state holds its canonical JSON. */

import { canonical } from "../canonical-json.js";
import { unless } from "../checks.js";
import { REGISTER } from "./register.js";

/** @import { FieldType } from "./index.js" */

/** @type {FieldType} */
export const NUMBER = {
  ...REGISTER,
  name: "number",
  fromText: (text) =>
    /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i.test(text) ? canonical(Number(text)) : undefined,
  check({ min, max }, stored) {
    const number = typeof stored === "string" ? Number(stored) : Number.NaN;
    const isInRange = (min ?? number) <= number && number <= (max ?? number);
    const least = min === undefined ? "" : ` from ${min}`;
    const most = max === undefined ? "" : ` up to ${max}`;
    return unless(isInRange && canonical(number) === stored, `a finite number${least}${most}`);
  },
  toStored: (_, value) => (typeof value === "number" ? canonical(value) : undefined),
  sortKey: Number,
  toShown: (_, stored) => Number(stored),
};
