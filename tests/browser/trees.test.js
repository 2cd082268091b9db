/** Undo and the choice of actors, where entities stand in entities. */

import assert from "node:assert/strict";
import { test } from "node:test";
import { Client } from "../../packages/web/static/client/sync/client.js";
import { ops, Replica } from "../../packages/web/static/dotboard.js";
import { hear } from "./doubles.js";

const schema = {
  name: "lists",
  kinds: {
    list: { fields: {} },
    card: { fields: { place: { shape: { type: "place", kinds: ["list"] } } } },
  },
};

/** Ann's client, which has Bob's card in Bob's list. */
function annAndBob() {
  const [ann, bob] = [new Client(null), new Replica("bob", { schema })];
  let seq = 0;
  const cursor = () => ({ type: "cursor", resume: [++seq, "0123456789abcdef"] });
  const bobMakes = (kind, parent) => {
    for (const { operation } of ann.outbox.pending) bob.apply(operation.delta);
    const { id, delta } = bob.do(ops.Create(kind, parent ? { place: [parent, "V"] } : {}));
    hear(ann, { type: "delta", delta }, cursor());
    return id;
  };
  ann.hello({ token: "token" });
  hear(ann, { type: "welcome", user: "ann", actors: [], snapshot: true, schema }, cursor());
  const first = bobMakes("list");
  return { ann, bobMakes, first, card: bobMakes("card", first) };
}

for (const isBuiltOn of [false, true]) {
  test(`a new list is ${isBuiltOn ? "not " : ""}undone with the move of another's card`, () => {
    const { ann, bobMakes, first, card } = annAndBob();
    const soon = ann.transaction(() => {
      const { id } = ann.do(ops.Create("list", {}));
      ann.do(ops.Move(card, [id, "V"]));
      return id;
    });
    if (isBuiltOn) bobMakes("card", soon);

    ann.takeBack("done");

    assert.equal(ann.view().entities.get(card).parent, isBuiltOn ? soon : first);
    assert.equal(ann.view().deleted.has(soon), !isBuiltOn);
  });
}

test("undoing a creation takes nobody else's card into the trash", () => {
  const { ann, bobMakes } = annAndBob();
  bobMakes("card", ann.do(ops.Create("list", {})).id);

  assert.equal(ann.takeBack("done"), null);
});

test("a signed list has its own actor, since an older card may be moved into it", () => {
  const { ann } = annAndBob();
  ann.metadata.settings = { ...ann.metadata.settings, show_authors: true };

  const [one, other] = [1, 2].map(() => ann.do(ops.Create("list", {})).id);

  assert.notEqual(one.split(":")[0], other.split(":")[0]);
  assert.deepEqual(ann.outbox.find(other).flags, ["signed"]);
});
