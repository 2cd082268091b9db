/** Where an entity stands: a column or another entity, and an order key within that parent. */

import { columnFault, isId, isPair, matching, unless } from "../checks.js";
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
  check(shape, value) {
    const what = shape.kinds?.length ? "a parent's" : "a column";
    return (
      unless(isPair(value), `an array of ${what} id and an order key, such as \`place\` gives`) ??
      parentFault(shape, value[0]) ??
      keyFault(value[1])
    );
  },
  isPlace: true,
  targets: ({ kinds }) => (kinds?.length ? [kinds].flat() : null),
  cascades: ({ kinds }) => kinds?.length > 0,
  ids: (value) => (isId(value[0]) ? [value[0]] : []),
  retargeted: (value, old, id) => (isPair(value) && value[0] === old ? [id, value[1]] : value),
};

/** @param {{ kinds?: string[], columns?: boolean }} shape @param {unknown} parent */
function parentFault({ kinds, columns }, parent) {
  if (!kinds?.length) return columnFault(parent);
  const where = columns ? "a column or in an entity" : "an entity";
  const fits = isId(parent) || Boolean(columns && !columnFault(parent));
  return unless(fits, `in ${where} of kind ${[kinds].flat().join(" or ")}`);
}
