/** Points and boxes. */

/**
 * @typedef {readonly [x: number, y: number]} Point
 * @typedef {Readonly<{ x: number, y: number, w: number, h: number }>} Box
 */

/** @type {(to: Point, from: Point) => Point} */
export const minus = (to, from) => [to[0] - from[0], to[1] - from[1]];

/** @type {(one: Point, other: Point) => number} */
export const distance = (one, other) => Math.hypot(...minus(one, other));

/** @type {(box: Box) => Point} */
export const centreOf = ({ x, y, w, h }) => [x + w / 2, y + h / 2];

/** @type {(box: Box, point: Point) => boolean} */
export const covers = ({ x, y, w, h }, at) =>
  at[0] >= x && at[0] <= x + w && at[1] >= y && at[1] <= y + h;

/** @type {(outer: Box, inner: Box) => boolean} */
export const encloses = (outer, { x, y, w, h }) =>
  x >= outer.x && y >= outer.y && x + w <= outer.x + outer.w && y + h <= outer.y + outer.h;

/** @type {(one: Box, other: Box) => boolean} */
export const overlaps = ({ x, y, w, h }, other) =>
  x <= other.x + other.w && other.x <= x + w && y <= other.y + other.h && other.y <= y + h;

/** @type {(box: Box, margin: number) => Box} */
export const padded = ({ x, y, w, h }, margin) => ({
  x: x - margin,
  y: y - margin,
  w: w + 2 * margin,
  h: h + 2 * margin,
});

/** The box that has these two corners. @type {(one: Point, other: Point) => Box} */
export const between = (one, other) => ({
  x: Math.min(one[0], other[0]),
  y: Math.min(one[1], other[1]),
  w: Math.abs(one[0] - other[0]),
  h: Math.abs(one[1] - other[1]),
});

/** The smallest box around one or more boxes. @param {readonly Box[]} boxes */
export function around(boxes) {
  let [left, top, right, bottom] = [Infinity, Infinity, -Infinity, -Infinity];
  for (const { x, y, w, h } of boxes) {
    left = Math.min(left, x);
    top = Math.min(top, y);
    right = Math.max(right, x + w);
    bottom = Math.max(bottom, y + h);
  }
  return between([left, top], [right, bottom]);
}

/**
 * Where the line from a box's centre to a point crosses the box's edge.
 * @param {Box} box @param {Point} to
 * @param {Point} shift by which the whole line is moved, within the box
 * @returns {Point}
 */
export function edgeOf(box, to, [right, down] = [0, 0]) {
  const [x, y] = centreOf(box);
  const [dx, dy] = minus(to, [x, y]);
  const part = Math.min(
    (box.w / 2 - right * Math.sign(dx)) / Math.abs(dx),
    (box.h / 2 - down * Math.sign(dy)) / Math.abs(dy),
  );
  return Number.isFinite(part) ? [x + right + dx * part, y + down + dy * part] : [x, y];
}
