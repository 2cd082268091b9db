/** A replica with no server. conformance.test.js holds its views and states to Python's. */

import assert from "node:assert/strict";
import { test } from "node:test";
import { newActor, ops, perform, Replica } from "../../packages/web/static/dotboard.js";

const invalid = (message) => ({ name: "InvalidOperation", message });

test("concurrent edits stay as variants on both replicas", () => {
  const ann = new Replica(newActor());
  const { id } = ann.do(ops.CreateSticker("Slow", ann.place("stop")));
  const bob = new Replica(newActor(), { state: ann.state });

  const [hers, his] = [ann.do(ops.EditText(id, "Ann's")), bob.do(ops.EditText(id, "Bob's"))];

  assert.deepEqual([...ann.apply(his.delta), ...bob.apply(hers.delta)], [id, id]);
  assert.deepEqual([...ann.view().stickers.get(id).variants].sort(), ["Ann's", "Bob's"]);
  assert.deepEqual(ann.state, bob.state);
  assert.equal(ann.apply(bob.state).size, 0);
});

test("a resumed replica goes on past its own dots, wherever they stand", () => {
  const ann = new Replica("ann");
  const { id } = ann.do(ops.CreateSticker("Slow", ann.place("stop")));
  for (const [at, params] of [
    ops.SetColor(id, "red"),
    ops.Vote(id),
    ops.Unvote("ann:3"),
  ].entries()) {
    ann.do(params);
    assert.equal(new Replica("ann", { state: ann.state }).do(ops.Delete(id)).id, `ann:${at + 3}`);
  }
});

test("changing what was given or returned changes nothing in a replica", () => {
  const [ann, bob, place] = [new Replica("ann"), new Replica("bob"), ["stop", "V"]];
  const { id, delta } = ann.do(ops.CreateSticker("Slow", place));
  bob.apply(delta);

  place[0] = delta[1].place[id][0][0][3][0] = "start";

  for (const one of [ann, bob]) assert.equal(one.view().stickers.get(id).column, "stop");
});

test("a malformed delta is refused whole", () => {
  const ann = new Replica("ann");
  const made = { "bob:1": ["action", 1] };
  const entries = [[1, "bob", 1], [0, "bob", 1, ""], [1, "b b", 1, ""], [1, "bob", 1, 0.5], null];
  for (const delta of [
    null,
    [made],
    [{ bob: ["action", 1] }, {}, {}, {}],
    [made, JSON.parse('{"__proto__": {}}'), {}, {}],
    ...entries.map((entry) => [made, { text: { "bob:1": [[entry], []] } }, {}, {}]),
    [made, {}, { "bob:2": 7 }, {}],
    [made, {}, {}, { "bob:2": "bob:3" }],
  ]) {
    assert.throws(() => ann.apply(delta), invalid(/delta/), JSON.stringify(delta));
  }
  assert.deepEqual(ann.state, [{}, {}, {}, {}]);
});

test("a bad actor or schema is named", () => {
  assert.throws(() => new Replica("a:b"), invalid(/an actor must be/));
  assert.throws(() => new Replica("a", { schema: "retro" }), invalid(/a schema must be/));
  assert.throws(
    () => new Replica("a", { schema: { version: 2, kinds: {} } }),
    invalid(/version 2/),
  );
});

test("a function's delta that a server would refuse throws at once", () => {
  const ann = new Replica("ann");
  const { id } = ann.do(ops.CreateAction("Mine"));
  const writing =
    (name, ...values) =>
    (_, __, { lamport, actor, counter }) => {
      const entries = values.map((value) => [lamport, actor, counter, value]);
      return [{}, { [name]: { [id]: [entries, []] } }, {}, {}];
    };
  const before = ann.state;

  for (const [own, message] of [
    [() => ops.Delete(id), /a delta must be/],
    [(_, __, clock) => perform(ann.state, ops.Delete(id), clock), /takes the state/],
    [() => [{}, {}, {}, {}], /not that of one operation/],
    [writing("done", true, false), /not that of one operation/],
    [writing("done", "yes"), /action done must be true or false/],
    [writing("size", 1), /kind action has no field 'size'/],
    [(state, _, clock) => perform(state, ops.Delete(id), { ...clock, counter: 9 }), /the clock/],
  ]) {
    assert.throws(() => ann.do(own), invalid(message));
  }
  assert.equal(ann.state, before);
});

const CARDS = {
  version: 1,
  name: "cards",
  kinds: {
    card: {
      fields: {
        tags: { shape: { type: "set", shape: { type: "text", max_len: 9 } }, default: [] },
        cost: { shape: { type: "number" }, default: null },
        cover: { shape: { type: "file", max_bytes: 9, types: ["image/*"] }, default: null },
      },
    },
  },
};

test("a very long list is refused for a set by its length alone", () => {
  const ann = new Replica("ann", { schema: CARDS });

  assert.throws(
    () => ann.do(ops.Create("card", { tags: Array(10_001).fill(null) })),
    invalid("card tags must have at most 100 items, not 10,001"),
  );
});

test("an operation of another type of field is told what this field takes", () => {
  const ann = new Replica("ann", { schema: CARDS });
  const { id } = ann.do(ops.Create("card", {}));

  assert.throws(
    () => ann.do(ops.Increment(id, "cost")),
    invalid("card cost takes Write, not Increment"),
  );
  assert.throws(
    () => ann.do(ops.Increment(id, "tags")),
    invalid("card tags takes Add or Remove, not Increment"),
  );
});
