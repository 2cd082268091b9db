/** Changes to a board's columns. They travel one by one, so those to different columns merge. */

/** @import { Columns } from "../types.js" */

/**
 * The edits that turn `was` into `now`. They name no column that has not changed.
 * @param {Columns} was @param {Columns} now
 */
export function columnEdits(was, now) {
  const [before, after] = [new Map(was), new Map(now)];
  const unmoved = inBoth([...before.keys()], [...after.keys()]);
  /** @type {object[]} */
  const edits = was.filter(([id]) => !after.has(id)).map(([id]) => ({ op: "remove", id }));
  for (const [at, [id, title]] of now.entries()) {
    const left = now[at - 1]?.[0] ?? null;
    if (!before.has(id)) {
      edits.push({ op: "add", id, title, after: left });
      continue;
    }
    if (!unmoved.includes(id)) edits.push({ op: "move", id, after: left });
    if (title !== before.get(id)) edits.push({ op: "rename", id, title });
  }
  return edits;
}

/**
 * The longest common subsequence of two lists of distinct ids.
 * @param {string[]} old @param {string[]} now
 */
function inBoth(old, now) {
  /** @type {(chains: string[][]) => string[]} */
  const longest = (chains) =>
    chains.reduce((best, chain) => (chain.length > best.length ? chain : best), []);
  /** The longest that ends in each id so far, by that id's old position. @type {string[][]} */
  const ending = old.map(() => []);
  for (const id of now) {
    const at = old.indexOf(id);
    if (at >= 0) ending[at] = [...longest(ending.slice(0, at)), id];
  }
  return longest(ending);
}
