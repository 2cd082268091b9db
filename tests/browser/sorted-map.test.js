/** The immutable sorted map that views are made of, against a plain Map. */

import assert from "node:assert/strict";
import { test } from "node:test";
import { EMPTY } from "../../packages/web/static/client/crdt/sorted-map.js";
import { dice } from "./doubles.js";

function assertHolds(map, model) {
  const keys = [...model.keys()].sort();
  assert.deepEqual([map.size, map.keys()], [keys.length, keys]);
  assert.deepEqual(
    map.values(),
    keys.map((key) => model.get(key)),
  );
  for (const [index, key] of keys.entries()) {
    const value = model.get(key);
    assert.deepEqual([map.get(key), map.at(index), map.indexOf(key)], [value, value, index]);
  }
  const beyond = [map.at(-1), map.at(keys.length), map.get(""), map.get("z"), map.get(null)];
  assert.deepEqual(new Set(beyond), new Set([undefined]));
}

test("each version keeps its items in order, while the map grows three pages deep and empties", () => {
  const [roll, model, versions] = [dice(1), new Map(), []];
  let map = EMPTY;
  const change = (key, value) => {
    map = value ? map.with(key, value) : map.without(key);
    if (value) model.set(key, value);
    else model.delete(key);
    if (roll(model.size < 40 ? 5 : 500) === 0) versions.push([map, new Map(model)]);
  };

  for (let step = 0; step < 8000; step++) change(String(roll(4000)), roll(5) && [step]);
  assert.ok(map.size > 32 * 32);
  for (const key of [...model.keys()]) change(key, null);
  assert.equal(map.size, 0);
  change("again", [1]);

  for (const version of [...versions, [map, model]]) assertHolds(...version);
});

test("a change that changes nothing gives the same map", () => {
  const map = Array.from({ length: 100 }).reduce((map, _, at) => map.with(`${at}`, at), EMPTY);

  assert.equal(map.with("7", 7), map);
  assert.equal(map.without("100"), map);
});
