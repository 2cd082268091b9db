/** The client gives what Python gave. test_client.py writes the vectors, and runs this. */

import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { Doc } from "../../packages/web/static/client/crdt/doc.js";
import { COLOR_NAMES } from "../../packages/web/static/client/crdt/fields/color.js";
import { Operation } from "../../packages/web/static/client/crdt/operation.js";
import { findPlace, keyBetween } from "../../packages/web/static/client/crdt/order.js";
import { Field } from "../../packages/web/static/client/crdt/schema.js";
import { LIMITS } from "../../packages/web/static/client/limits.js";
import { migrateCopy } from "../../packages/web/static/client/migrations.js";
import { readSchema } from "../../packages/web/static/client/retro/layer.js";
import { Policy } from "../../packages/web/static/client/sync/policy.js";
import { reverse, stepOf } from "../../packages/web/static/client/sync/undo.js";
import { digestOf } from "../../packages/web/static/client/tokens.js";
import { InvalidOperation, ops, perform, Replica } from "../../packages/web/static/dotboard.js";

const vectors = JSON.parse(readFileSync(process.env.DOTBOARD_VECTORS, "utf8"));

const plain = (value) =>
  JSON.parse(JSON.stringify(value, (_, part) => (part instanceof Map ? [...part] : part)));
const ids = (entities) => entities.map(({ id }) => id);
const schemas = new Map(Object.values(vectors.schemas).map((one) => [one.name, readSchema(one)]));
const retro = schemas.get("retro");

const steps = vectors.histories.flatMap((history) => {
  const [schema, deltas] = [schemas.get(history.schema), history.steps.map((step) => step.delta)];
  const end = new Doc(schema, deltas);
  return history.steps.map((step) => ({
    ...step,
    end,
    operation: new Operation(step.delta),
    state: new Doc(
      schema,
      step.seen.map((at) => deltas[at]),
    ),
    owns: (id) => id.startsWith(`${step.clock.actor}:`),
  }));
});
const merges = vectors.histories.flatMap((history) =>
  history.merges.map((merge) => ({
    ...merge,
    schema: schemas.get(merge.schema),
    deltas: merge.order.map((at) => history.steps[at].delta),
  })),
);

function checkRefusals({ operation, owns, refusals }, state) {
  for (const [{ settings, hidden, ...given }, refusal] of refusals) {
    const isHidden = (id) => hidden.includes(id);
    const context = { ...given, settings: vectors.settings[settings], doc: state, owns, isHidden };
    assert.deepEqual(new Policy(context).check(operation), refusal);
  }
}

test("the limits and the colours are Python's", () => {
  for (const [name, limit] of Object.entries(LIMITS))
    assert.equal(limit, vectors.limits[name], name);
  assert.deepEqual([...COLOR_NAMES].sort(), vectors.colors);
});

test("the vectors and the client have the same operations", () => {
  const used = [...new Set(steps.map((step) => step.params.op))].sort();
  assert.deepEqual(Object.keys(ops).sort(), [...used, "NEW"].sort());
});

test("an operation takes Python's params, and makes its delta", () => {
  for (const { state, params, clock, delta } of steps) {
    const { op, ...values } = params;
    assert.deepEqual(ops[op](...Object.values(values)), params);
    assert.deepEqual(perform(state, params, clock), delta);
  }
});

test("a function of one's own may make any delta that the operations can", () => {
  for (const { state, operation, clock, delta } of steps) {
    const attempt = () => perform(state, () => delta, clock);
    if (operation.subjects.length && !operation.standalone) assert.deepEqual(attempt(), delta);
    else assert.throws(attempt, /a (vote|splice) cannot be part/);
  }
});

test("a delta is read back as Python's params", () => {
  for (const { state, operation, again } of steps) {
    assert.deepEqual(operation.params(state), again);
  }
});

test("an editor replaces just the variants that it would in Python", () => {
  for (const {
    state,
    params,
    clock,
    replacing: [replacing, delta],
  } of steps) {
    assert.deepEqual(perform(state, params, clock, { replacing }), delta);
  }
});

test("a write supersedes only the newest of very many variants", () => {
  const { state, params, clock, delta } = vectors.crowd;
  assert.deepEqual(perform(new Doc(retro, [state]), params, clock), delta);
});

test("params are refused just where Python refuses them, and for its reason", () => {
  for (const { schema, state: held, cases } of vectors.values) {
    const state = new Doc(readSchema(schema), [held]);
    for (const [params, reason] of cases) {
      let found = null;
      try {
        perform(state, params, { actor: "bob", counter: 1, lamport: 9 });
      } catch (error) {
        if (!(error instanceof InvalidOperation)) throw error;
        found = error.refusal?.reason ?? "invalid_shape";
      }
      assert.equal(found, reason, JSON.stringify(params).slice(0, 200));
    }
  }
});

test("deltas in any order, twice or with gaps merge to Python's state", () => {
  for (const { deltas, state } of [...merges, ...vectors.clashes]) {
    assert.deepEqual(plain(new Doc(retro, deltas)), state);
    assert.deepEqual(plain(new Doc(retro, [state, ...deltas])), state);
  }
});

test("a replica that is looked at after each delta ends with Python's view and state", () => {
  for (const { schema, deltas, view, state } of merges) {
    const replica = new Replica("dee", { schema: schema.data });
    for (const delta of deltas) {
      replica.apply(delta);
      assert.ok(replica.view() && replica.state);
    }
    const found = replica.view();
    const targets = Object.keys(view.referring);
    const referring = Object.fromEntries(targets.map((id) => [id, ids(found.referring(id))]));
    const children = view.children.map(([id]) => [id, ids(found.children(id))]);
    assert.deepEqual(plain({ ...found, ranked: ids(found.ranked()), referring, children }), view);
    assert.deepEqual(replica.state, state);
  }
});

test("a summary is Python's, byte for byte, and so is the diff for it", () => {
  for (const { state, summary, lacking } of merges) {
    const own = new Replica("dee", { state }).summary();
    assert.equal(Buffer.from(own).toString("hex"), summary);
    assert.deepEqual(new Replica("eve", { state: lacking[0] }).diff(own), lacking[1]);
  }
});

test("a rejection's params can be done again, where a named creation would lack a field", () => {
  const { schema, delta, again } = vectors.needsCreate;
  const state = new Doc(readSchema(schema));
  assert.deepEqual(new Operation(delta).params(state), again);
  assert.deepEqual(perform(state, again, { actor: "ann", counter: 1, lamport: 1 }), delta);
});

test("order keys and places are Python's", () => {
  for (const [low, high, dot, key] of vectors.keys) {
    assert.equal(keyBetween(low ?? undefined, high ?? undefined, dot), key);
  }
  for (const { schema, deltas, dot, places } of merges) {
    const doc = new Doc(schema, deltas);
    for (const [column, beside, place] of places) {
      assert.deepEqual(
        findPlace(doc, column, beside, dot, (by) => by.startsWith("ann:")),
        place,
      );
    }
  }
});

test("the rules give the server's answer, word for word", () => {
  for (const step of steps) checkRefusals(step, step.state);
});

test("the refusals name each condition of a rule, and the rule that is missing", () => {
  const said = steps.flatMap((step) => step.refusals.map(([, refusal]) => refusal?.message)).join();
  const parts = [
    "are in its",
    "could not read",
    'roles=["guest"]',
    ", or if ",
    "its card.secret is",
  ];
  for (const part of parts) assert.ok(said.includes(part), part);
});

test("a role may give just the commands that the server lets it", () => {
  const doc = new Doc(schemas.get("team"));
  for (const [role, command, allowed] of vectors.commands) {
    assert.equal(new Policy({ doc, role }).mayGive(command), allowed, `${role} ${command.name}`);
  }
});

test("the refusals have every reason that the rules can give, and each limit", () => {
  const refusals = steps.flatMap((step) => step.refusals.flatMap(([, refusal]) => refusal ?? []));
  const reasons =
    "cycle forbidden invalid_shape limit not_own_vote unknown_target vote_limit wrong_phase";
  assert.equal([...new Set(refusals.map(({ reason }) => reason))].sort().join(" "), reasons);
  const limits = refusals.filter(({ reason }) => reason === "limit").map(({ message }) => message);
  assert.equal(
    new Set(limits.map((message) => message.toLowerCase())).size, // a column is "Start" or "start"
    schemas.get("every-shape").limits.length + retro.limits.length,
  );
});

test("the types given to a copy from release 0.1 rule as today's do, on what they have", () => {
  for (const mode of ["retro", "open"]) {
    const { standing } = migrateCopy({ standing: { settings: { mode }, actors: [] } });
    const first = readSchema(standing.schema);
    const known = steps.filter(({ state, operation, params }) => {
      const kind = state.kindName(operation.subjects[0]) ?? "sticker";
      const isNamed = !["Create", "Write", "Together", "Splice"].includes(params.op);
      return state.schema.data.name === first.data.name && isNamed && first.kinds.has(kind);
    });
    assert.ok(known.length > 20);
    for (const step of known) checkRefusals(step, step.state.copy(first));
  }
});

test("undo takes back what Python's would", () => {
  for (const { state, end, owns, operation, undo } of steps) {
    const step = operation.standalone ? null : stepOf(operation, state, owns);
    assert.deepEqual(step && [step.what, reverse(step, end, owns)], undo);
  }
});

test("a token's digest is its SHA-256, at every length around a block's end", () => {
  for (let length = 0; length < 140; length++) {
    const token = `${"k".repeat(length)}${length % 2 ? "é😀" : ""}`;
    assert.equal(digestOf(token), createHash("sha256").update(token).digest("hex"));
  }
});

test("a value is stored as the same text, or refused", () => {
  for (const [shape, value, expected] of vectors.stored) {
    const field = new Field("one", { shape });
    const stored = field.toStored(value);
    assert.equal(field.check(stored) ? null : stored, expected, JSON.stringify([shape, value]));
  }
});
