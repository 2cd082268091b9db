/** Texts give what Python's gave. test_client.py writes the vectors, and runs this. */

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { Client } from "../../packages/web/static/client/sync/client.js";
import { InvalidOperation, Replica } from "../../packages/web/static/dotboard.js";
import { CURSOR, hear } from "./doubles.js";

const { texts, schemas } = JSON.parse(readFileSync(process.env.DOTBOARD_VECTORS, "utf8"));

const NOTE = "ann:1";
const notes = (holder) => holder.view().entities.get(NOTE).values.notes;
const reader = () => new Replica("eve", { schema: schemas.retro, state: texts.board });

for (const isWatched of [true, false]) {
  test(`splices in any order make Python's text, read ${isWatched ? "all along" : "last"}`, () => {
    for (const { deltas, lengths, text, state, anchors } of texts.merges) {
      const replica = reader();
      for (const [at, delta] of deltas.entries()) {
        replica.apply(delta);
        if (isWatched) assert.equal([...notes(replica)].length, lengths[at]);
      }
      assert.equal(notes(replica), text);
      assert.deepEqual(replica.state, state);
      for (const [anchor, position] of anchors) assert.equal(replica.locate(anchor), position);
    }
  });
}

test("the summary and the diff of a state with a text are Python's", () => {
  for (const { state, summary, diff } of texts.merges) {
    const replica = reader();
    replica.apply(state);
    assert.equal(Buffer.from(replica.summary()).toString("hex"), summary);
    assert.deepEqual(replica.diff(Buffer.from(diff[0], "hex")), diff[1]);
  }
});

test("a replica takes just the texts that Python's codecs take", () => {
  for (const [text, isTaken] of texts.forms) {
    const attempt = () => reader().apply([{}, { "~notes": { [NOTE]: text } }, {}, {}]);
    if (isTaken) assert.doesNotThrow(attempt, JSON.stringify(text));
    else assert.throws(attempt, InvalidOperation, JSON.stringify(text));
  }
});

const CALLS = {
  do: (me, params) => me.do(params),
  undo: (me) => me.takeBack("done"),
  redo: (me) => me.takeBack("undone"),
  hear: (me, delta) => hear(me, { type: "delta", delta }, CURSOR),
  answer(me, [isRefused, delta]) {
    while (
      me.outbox.takeFrame(
        () => me.doc,
        (id) => me.doc.isDeleted(id),
      )
    );
    const [{ operation }] = me.outbox.pending;
    const { dot } = operation;
    assert.deepEqual(operation.delta, delta);
    if (isRefused) hear(me, { type: "refused", dot, reason: "forbidden", message: "no" });
    else hear(me, { type: "delta", delta }, CURSOR, { type: "ack", dot });
  },
};

test("a client types, grows operations, undoes and is refused as Python's is", () => {
  for (const [number, calls] of texts.sessions.entries()) {
    const me = new Client(null);
    hear(me, { type: "schema", schema: schemas.retro }, { type: "delta", delta: texts.board });
    hear(me, { type: "actor", actor: "me" }, CURSOR);
    const peek = me.actorIds.peek.bind(me.actorIds);
    me.actorIds.peek = (purpose) => ({ ...peek(purpose), actor: "me" });
    for (const [at, [call, given, shown]] of calls.entries()) {
      const found = {
        change: CALLS[call](me, given) ?? null,
        text: notes(me.doc),
        pending: me.outbox.pending.map(({ operation }) => operation.dot),
        rejections: me.outbox.rejections.map(({ params }) => params),
        next: [me.preview("done").params, me.preview("undone").params],
      };
      assert.deepEqual({ number, at, call, ...found }, { number, at, call, ...shown });
    }
  }
});
