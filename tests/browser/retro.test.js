/** The retro's names apply only to a type that has its three kinds with their fields. */

import assert from "node:assert/strict";
import { test } from "node:test";
import { BARE_RETRO } from "../../packages/web/static/client/retro/kinds.js";
import { ops, Replica } from "../../packages/web/static/dotboard.js";

const { sticker, group, action } = BARE_RETRO.kinds;
const replicaOf = (kinds) => new Replica("ann", { schema: { ...BARE_RETRO, name: "own", kinds } });
const PLACE = ["stop", "V"];

test("a type of any name with the three kinds, and more, has stickers", () => {
  const ann = replicaOf({ sticker, group, action, card: { fields: {} } });

  const { id } = ann.do(ops.CreateSticker("Slow", PLACE));

  assert.equal(ann.view().columns.get("stop")[0], ann.view().stickers.get(id));
});

for (const [what, kinds] of Object.entries({
  "lacks a kind": { sticker, group },
  "lacks a field": { sticker, group, action: { fields: { text: action.fields.text } } },
})) {
  test(`in a type that ${what}, a sticker is an entity like any other`, () => {
    const ann = replicaOf(kinds);

    const { id } = ann.do(ops.Create("sticker", { text: "Slow", place: PLACE }));

    const { columns, stickers } = ann.view();
    assert.deepEqual([columns.get("stop")[0].values.text, stickers.size], ["Slow", 0]);
    assert.throws(() => ann.do(ops.EditText(id, "Fast")), /EditText needs a board with the retro/);
  });
}
