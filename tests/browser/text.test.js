/** Texts, summaries and carets, where no vector of Python's reaches: size, storage and the wire. */

import assert from "node:assert/strict";
import { afterEach, test } from "node:test";
import { OutboxStore } from "../../packages/web/static/client/storage/outbox-store.js";
import { Client } from "../../packages/web/static/client/sync/client.js";
import { difference, userEdit } from "../../packages/web/static/client/textarea/shown-text.js";
import {
  connect,
  InvalidOperation,
  OutboxFull,
  ops,
  Replica,
} from "../../packages/web/static/dotboard.js";
import { ADDRESS, CURSOR, hear, Socket, Storage, settled, sockets } from "./doubles.js";

const text = { shape: { type: "text", max_len: 100_000 }, merge: "characters", default: "" };
const schema = {
  version: 1,
  name: "pads",
  kinds: { pad: { fields: { text } } },
  phases: [],
  allow: null,
};
const pad = new Replica("maker", { schema }).do(ops.Create("pad", {}));

const splice = (...edit) => ops.Splice(pad.id, "text", ...edit);
const read = (holder) => holder.view().entities.get(pad.id).values.text;

const boards = [];
afterEach(() => {
  for (const board of boards.splice(0)) board.close();
});

async function reopen(outbox, options) {
  boards.push(await connect(ADDRESS, { outbox, WebSocket: Socket, ...options }));
  return boards.at(-1);
}

async function join(outbox, options) {
  const connecting = reopen(outbox, options);
  await settled();
  sockets.at(-1).welcome({ schema, deltas: [pad.delta] });
  return connecting;
}

test("100,000 characters that each hang on the last are read without recursion", () => {
  const length = 100_000;
  const runs = Array.from({ length }, (_, at) => {
    return ["ann", at + 1, 1, at ? ["ann", at, 0] : ["", 0, 1], String(at % 10)];
  });
  const delta = (some) => [{}, { "~text": { [pad.id]: [some, [], [], []] } }, {}, {}];
  const replica = new Replica("bob", { schema, state: pad.delta });

  replica.apply(delta(runs.slice(1)));
  assert.equal(read(replica), "");
  replica.apply(delta(runs.slice(0, 1)));

  assert.equal(read(replica), "9876543210".repeat(length / 10));
});

test("each text has its own actor, and a new one after the reveal, for undo and redo too", () => {
  const me = new Client(null);
  const kinds = { pad: { fields: { text, notes: text }, private: true } };
  hear(me, { type: "schema", schema: { ...schema, kinds, phases: ["alone", "together"] } });
  me.metadata.phase = "alone";
  const [one, two] = [1, 2].map(() => me.do(ops.Create("pad", {})).id);
  const actor = (change) => change.id.split(":")[0];
  const type = (id, field) => actor(me.do(ops.Splice(id, field, 0, 0, "a b")));
  const back = () => ["done", "done", "undone", "undone"].map((from) => actor(me.takeBack(from)));

  const before = [type(one, "text"), type(one, "notes"), type(two, "text")];
  assert.deepEqual(back(), [before[2], before[1], before[1], before[2]]);
  assert.equal(type(one, "text"), before[0]);
  me.metadata.phase = "together";
  for (const { dot, delta } of me.outbox.pending.map((row) => row.operation)) {
    hear(me, { type: "delta", delta }, CURSOR, { type: "ack", dot });
  }
  const after = [type(one, "text"), type(two, "text")];

  assert.deepEqual(back(), [after[1], after[0], after[0], after[1]]);
  assert.equal(new Set([actor({ id: one }), ...before, ...after]).size, 6);
});

test("a replica goes on past its own characters", () => {
  const ann = new Replica("ann", { schema, state: pad.delta });
  ann.do(splice(0, 0, "a😀c"));

  assert.equal(new Replica("ann", { schema, state: ann.state }).do(splice(0, 1)).id, "ann:4");
});

test("an entity is the same object until its text changes", () => {
  const ann = new Replica("ann", { schema, state: pad.delta });
  ann.do(splice(0, 0, "ab"));
  const before = ann.view().entities.get(pad.id);

  ann.do(ops.Create("pad", {}));
  assert.equal(ann.view().entities.get(pad.id), before);
  ann.do(splice(0, 1, "x"));
  assert.deepEqual([before.values.text, read(ann)], ["ab", "xb"]);
});

test("on 10,000 stickers, a summary and the diff for one missed operation take under 10 kB", () => {
  const ann = new Replica("ann");
  for (let n = 0; n < 10_000; n++) ann.do(ops.CreateSticker(`Sticker ${n}`, ["stop", "V"]));
  const bob = new Replica("bob", { state: ann.state });
  ann.do(ops.EditText("ann:77", "Missed"));

  const summary = bob.summary();
  const diff = ann.diff(summary);
  bob.apply(diff);

  assert.equal(bob.view().stickers.get("ann:77").text, "Missed");
  assert.ok(summary.length + JSON.stringify(diff).length < 10_000);
});

test("what is not a summary is refused, with the cause", () => {
  const ann = new Replica("ann");
  const summary = ann.summary();

  assert.throws(() => ann.diff([...summary]), /not what a replica's `summary` gives/);
  assert.throws(() => ann.diff(summary.subarray(0, -1)), /cut short/);
  assert.throws(() => ann.diff(summary.with(2, 7)), /of version 7/);
});

test("offline keystrokes join in the store, and what a reload has found never grows", async () => {
  const outbox = new Storage();
  const board = await join(outbox);
  sockets.at(-1).onclose();
  for (const [at, letter] of [..."a😀cde"].entries()) board.do(splice(at, 0, letter));
  for (const at of [4, 3]) board.do(splice(at, 1));
  board.close();

  const again = await reopen(outbox);
  assert.deepEqual([read(again), again.pending], ["a😀c", 2]);
  again.do(splice(2, 1));
  assert.equal(again.pending, 3);
});

test("an operation that another tab has taken up gets no more keystrokes", async () => {
  const outbox = new Storage();
  const board = await join(outbox);
  sockets.at(-1).onclose();
  board.close();
  const typist = await reopen(outbox);
  const first = typist.do(splice(0, 0, "a"));

  const other = await reopen(outbox);
  sockets.at(-1).welcome({ schema, snapshot: false });
  await settled();
  const second = typist.do(splice(1, 0, "b"));

  assert.deepEqual(sockets.at(-1).sent.find(({ dot }) => dot === first.id).delta, first.delta);
  assert.notEqual(second.id, first.id);
  assert.deepEqual([read(typist), read(other)], ["ab", "a"]);
});

test("a tab leaves alone the operation that is growing in another, until that stops", () => {
  const storage = new Storage();
  const [typist, other] = [1, 2].map(() => {
    const client = new Client(new OutboxStore(storage, ADDRESS));
    hear(client, { type: "schema", schema }, { type: "delta", delta: pad.delta }, CURSOR);
    client.loadOutbox();
    return client;
  });

  typist.do(splice(0, 0, "a"));
  other.loadOutbox();
  typist.do(splice(1, 0, "b"));
  assert.deepEqual([typist.outbox.pendingCount, other.outbox.pendingCount], [1, 0]);
  typist.outbox.stopGrowing();
  other.loadOutbox();

  assert.equal(read(other.doc), "ab");
});

test("100,000 offline keystrokes with their corrections fit the store", async () => {
  const outbox = new Storage();
  const board = await join(outbox);
  sockets.at(-1).onclose();
  let length = 0;
  for (let keystroke = 0; keystroke < 100_000; keystroke++) {
    if (keystroke % 40 < 37) board.do(splice(length++, 0, "typing "[keystroke % 7]));
    else board.do(splice(--length, 1));
  }
  board.close();

  assert.ok(outbox.used < 2_500_000, `${outbox.used} characters are stored`);
  assert.equal(read(await reopen(outbox)), read(board));
  assert.equal(read(board).length, length);
});

test("a text that an earlier release stored opens, with its removals for good", () => {
  const old = [[["ann", 1, 3, ["", 0, 1], "ac"]], [["ann", 2, 1]], []];
  const delta = [{}, { "~text": { [pad.id]: old } }, {}, {}];
  const replica = new Replica("bob", { schema, state: pad.delta });

  replica.apply(delta);

  assert.equal(read(replica), "ac");
  assert.deepEqual(replica.state[1]["~text"][pad.id][1], [["ann", 2, 1, 1, ""]]);
});

test("refused keystrokes are one rejection, also after a reload", async () => {
  const outbox = new Storage();
  const board = await join(outbox);
  const dots = [..."abc"].map((letter, at) => board.do(splice(at, 0, letter)).id);
  await settled();

  const refusals = dots.map((dot) => ({ type: "refused", dot, reason: "forbidden", message: "" }));
  sockets.at(-1).say(...refusals);
  board.close();

  for (const one of [board, await reopen(outbox)]) {
    const given = one.rejections.map(({ params }) => params);
    assert.deepEqual([read(one), one.pending, given], ["", 0, [splice(null, 0, "abc")]]);
  }
});

test("a long paste that the storage has no room for changes nothing", async () => {
  const outbox = new Storage();
  const board = await join(outbox);
  const keys = [...outbox.keys()];
  outbox.room = outbox.used + 20_000;

  assert.throws(() => board.do(splice(0, 0, "x".repeat(30_000))), OutboxFull);

  assert.deepEqual([read(board), board.pending, [...outbox.keys()]], ["", 0, keys]);
});

test("a caret is sent after its characters, and again on a new connection", async () => {
  const board = await join(null);
  const { id } = board.do(splice(0, 0, "a"));
  board.setCaret(board.anchor(pad.id, "text", 0), board.anchor(pad.id, "text", 1));
  await settled();
  const caret = { type: "caret", caret: [pad.id, "text", null, id] };
  assert.deepEqual(sockets.at(-1).sent.slice(2), [caret]);

  const first = sockets.at(-1);
  first.onclose();
  while (sockets.at(-1) === first) await settled();
  sockets.at(-1).welcome({ schema, snapshot: false });

  assert.deepEqual(
    sockets.at(-1).sent.filter(({ type }) => type === "caret"),
    [caret],
  );
  assert.throws(() => board.setCaret([pad.id, "text", null], ["a:1", "text", null]), /same text/);
  assert.throws(() => board.setCaret(3), InvalidOperation);
  sockets.at(-1).say({ type: "ack", dot: id });
});

test("a private paste of which only a part was removed is sent as withdrawn", async () => {
  const kinds = { pad: { fields: { text }, private: true } };
  const connecting = reopen(new Storage());
  await settled();
  const socket = sockets.at(-1);
  socket.welcome({ schema: { ...schema, kinds, phases: ["alone", "together"] } });
  const board = await connecting;
  socket.say({ type: "status", settings: board.settings, phase: "alone", timer_ends_ms: null });

  const { id } = board.do(ops.Create("pad", {}));
  const pasted = board.do(ops.Splice(id, "text", 0, 0, "Slow, so I quit")).id;
  board.do(ops.Splice(id, "text", 4, 11));
  await settled();

  assert.equal(socket.sent.find(({ dot }) => dot === pasted).draft, "withdrawn");
});

test("a selection cannot run from one text of an entity into another", async () => {
  const board = await join(null);

  assert.throws(() => board.setCaret([pad.id, "text", null], [pad.id, "notes", null]), /same text/);
});

test("a bot asks not to be listed, and nobody else says anything", async () => {
  await join(null, { presence: false });
  await join(null);

  assert.deepEqual(
    sockets.slice(-2).map(({ sent }) => sent[0].presence),
    [false, undefined],
  );
});

test("storage that was saved during a custom board's first snapshot opens", async () => {
  const outbox = new Storage();
  const connecting = reopen(outbox);
  await settled();
  const [socket, settings] = [sockets.at(-1), { mode: "custom", columns: [], fields: [] }];
  const opening = [
    { type: "welcome", user: "ann", actors: [], snapshot: true, now_ms: 0, schema },
    { type: "status", settings, phase: null, timer_ends_ms: null },
    { type: "delta", delta: pad.delta },
  ];
  socket.say(...opening, { type: "closing", reason: "unavailable", message: "", retry: false });
  await assert.rejects(connecting);

  const again = reopen(outbox);
  await settled();
  sockets.at(-1).say(...opening, CURSOR);

  assert.equal(read(await again), "");
});

test("the work of a user who has become a viewer is sent, but not that of another link", async () => {
  const outbox = new Storage();
  const board = await join(outbox);
  board.do(splice(0, 0, "a"));
  sockets.at(-1).say({ type: "role", role: "viewer" });
  board.close();
  const connecting = reopen(outbox, { token: "a viewer's link" });
  const reloaded = await reopen(outbox);

  const welcome = { type: "welcome", user: "ann", actors: [], snapshot: true, now_ms: 0, schema };
  sockets.at(-2).say(welcome, { type: "role", role: "viewer" }, CURSOR);

  assert.deepEqual([reloaded.pending, (await connecting).pending], [1, 0]);
});

for (const [before, now, caret, edit] of [
  ["aa", "aaa", 1, { from: 0, to: 0, insert: "a" }],
  ["aaa", "aa", 1, { from: 1, to: 2, insert: "" }],
  ["one two", "one, two", 8, { from: 3, to: 3, insert: "," }],
  ["😀", "😁", 2, { from: 0, to: 2, insert: "😁" }],
  ["\u{1f600}", "\u{1fa00}", 0, { from: 0, to: 2, insert: "\u{1fa00}" }],
]) {
  test(`the edit from ${before} to ${now} is found by the caret, in whole characters`, () => {
    assert.deepEqual(difference(before, now, caret), edit);
  });
}

for (const [before, now, caret, edit] of [
  ["a🇩🇪b", "a🇩🇰b", 5, { from: 1, to: 5, insert: "🇩🇰" }],
  ["🇫🇷🇩🇪", "🇫🇷🇧🇪", 0, { from: 4, to: 8, insert: "🇧🇪" }],
  ["👍🏻!", "👍🏿!", 4, { from: 0, to: 4, insert: "👍🏿" }],
  ["e\u0301", "e\u0300", 2, { from: 0, to: 2, insert: "e\u0300" }],
  ["👍", "👍🏿", 4, { from: 0, to: 2, insert: "👍🏿" }],
  ["e", "e\u0301", 2, { from: 1, to: 1, insert: "\u0301" }],
]) {
  test(`a user's edit from ${before} to ${now} replaces whole graphemes`, () => {
    assert.deepEqual(userEdit(before, now, caret), edit);
  });
}
