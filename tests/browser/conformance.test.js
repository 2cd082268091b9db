/** The client gives what Python gave. test_client.py writes the vectors, and runs this. */

import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { OPERATIONS, ops, perform } from "../../packages/web/static/client/operations.js";
import { findPlace, keyBetween } from "../../packages/web/static/client/order.js";
import { judge } from "../../packages/web/static/client/permissions.js";
import { State } from "../../packages/web/static/client/state.js";
import { digestOf } from "../../packages/web/static/client/tokens.js";
import { reverse, stepOf } from "../../packages/web/static/client/undo.js";
import { Viewer } from "../../packages/web/static/client/view.js";
import { InvalidOperation } from "../../packages/web/static/dotboard.js";

const vectors = JSON.parse(readFileSync(process.env.DOTBOARD_VECTORS, "utf8"));

const plain = (value) =>
  JSON.parse(JSON.stringify(value, (_, part) => (part instanceof Map ? [...part] : part)));
const shown = (view) => plain({ ...view, ranked: view.ranked().map((item) => item.id) });

const steps = vectors.histories.flatMap((history) => {
  const deltas = history.steps.map((step) => step.delta);
  const end = new State(deltas);
  return history.steps.map((step) => ({
    ...step,
    end,
    state: new State(step.seen.map((at) => deltas[at])),
    owns: (id) => id.startsWith(`${step.clock.actor}:`),
  }));
});
const merges = vectors.histories.flatMap((history) =>
  history.merges.map((merge) => ({
    ...merge,
    deltas: merge.order.map((at) => history.steps[at].delta),
  })),
);

test("the vectors and the client have the same operations", () => {
  const used = [...new Set(steps.map((step) => step.params.op))].sort();
  assert.deepEqual(Object.keys(OPERATIONS).sort(), used);
  assert.deepEqual(Object.keys(ops).sort(), used);
});

test("an operation takes Python's params, and makes its delta", () => {
  for (const { state, params, clock, delta } of steps) {
    const { op, ...values } = params;
    assert.deepEqual(ops[op](...Object.values(values)), params);
    assert.deepEqual(perform(state, params, clock), delta);
  }
});

test("a write supersedes only the newest of very many variants", () => {
  const { state, params, clock, delta } = vectors.crowd;
  assert.deepEqual(perform(new State([state]), params, clock), delta);
});

test("params are refused just where Python refuses them", () => {
  const state = new State([vectors.values.state]);
  for (const [params, taken] of vectors.values.cases) {
    const attempt = () => perform(state, params, { actor: "bob", counter: 1, lamport: 9 });
    if (taken) attempt();
    else assert.throws(attempt, InvalidOperation, JSON.stringify(params));
  }
});

test("deltas in any order, twice or with gaps merge to Python's state", () => {
  for (const { deltas, state } of [...merges, ...vectors.clashes]) {
    assert.deepEqual(plain(new State(deltas)), state);
    assert.deepEqual(plain(new State([state, ...deltas])), state);
  }
});

test("a view that follows each delta ends as Python's", () => {
  for (const { deltas, view } of merges) {
    const [state, viewer] = [new State(), new Viewer()];
    for (const delta of deltas) {
      state.join(delta);
      viewer.view(state);
    }
    assert.deepEqual(shown(viewer.view(state)), view);
  }
});

test("order keys and places are Python's", () => {
  for (const [low, high, dot, key] of vectors.keys) {
    assert.equal(keyBetween(low ?? undefined, high ?? undefined, dot), key);
  }
  for (const { deltas, dot, places } of merges) {
    const view = new Viewer().view(new State(deltas));
    for (const [column, beside, place] of places) {
      assert.deepEqual(findPlace(view, column, beside, dot), place);
    }
  }
});

test("the rules give the server's verdict, word for word", () => {
  for (const { state, owns, params, delta, verdicts } of steps) {
    for (const [seat, refusal] of verdicts) {
      assert.deepEqual(judge(params, delta, { ...seat, state, owns }), refusal);
    }
  }
});

test("undo takes back what Python's would", () => {
  for (const { state, end, owns, clock, delta, undo } of steps) {
    const step = stepOf(`${clock.actor}:${clock.counter}`, delta, state, owns);
    assert.deepEqual(step && reverse(step, end, owns), undo);
  }
});

test("a token's digest is its SHA-256, at every length around a block's end", () => {
  for (let length = 0; length < 140; length++) {
    const token = `${"k".repeat(length)}${length % 2 ? "é😀" : ""}`;
    assert.equal(digestOf(token), createHash("sha256").update(token).digest("hex"));
  }
});
