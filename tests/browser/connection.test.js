/** The client against a socket and a storage that the test controls. */

import assert from "node:assert/strict";
import { afterEach, beforeEach, mock, test } from "node:test";
import { LIMITS } from "../../packages/web/static/client/limits.js";
import { connect, OutboxError, OutboxFull, ops } from "../../packages/web/static/dotboard.js";
import { ADDRESS, CURSOR, Socket, Storage, settled, sockets } from "./doubles.js";

const THEIRS = [
  { "bo:1": ["action", 1] },
  { text: { "bo:1": [[[1, "bo", 1, "Bo's"]], []] } },
  {},
  {},
];

let storage;

beforeEach(() => {
  [sockets.length, storage, globalThis.WebSocket] = [0, new Storage(), Socket];
  mock.timers.enable({ apis: ["setTimeout"] });
});
afterEach(() => mock.timers.reset());

const texts = (board) => [...board.view().actions.values()].map((action) => action.text);
const keyOf = (ending) => [...storage.keys()].find((key) => key.endsWith(ending));

function join(welcome, url = ADDRESS) {
  const connecting = connect(url, { outbox: storage });
  sockets.at(-1).welcome(welcome);
  return connecting;
}

test("a delta counts only once its cursor has come", async () => {
  const board = await join();
  sockets[0].say({ type: "delta", delta: THEIRS }, { type: "from a later server" });
  assert.deepEqual(texts(board), []);

  sockets[0].onclose();
  mock.timers.tick(100);
  sockets[1].welcome({ snapshot: false });
  assert.deepEqual(texts(board), []);

  sockets[1].say({ type: "delta", delta: THEIRS }, CURSOR);
  assert.deepEqual(texts(board), ["Bo's"]);
});

test("an operation that cannot be stored changes nothing, and is not sent", async () => {
  const board = await join();
  storage.room = storage.used;

  assert.throws(() => board.do(ops.CreateAction("No room")), OutboxFull);

  await settled();
  assert.deepEqual([texts(board), board.undo(), sockets[0].sent.length], [[], null, 1]);
});

test("the stored copy of the board gives way to an operation", async () => {
  const board = await join({ deltas: [THEIRS] });
  mock.timers.tick(500);
  storage.room = storage.used;

  const { id } = board.do(ops.CreateAction("Mine"));

  assert.ok(keyOf(id) && !keyOf("copy"));
});

test("writes, votes and commands each have an actor of their own", async () => {
  const board = await join();
  board.do(ops.Vote(board.do(ops.CreateSticker("", board.place("stop"))).id));
  board.stopTimer();
  await settled();

  const [, ...sent] = sockets[0].sent;
  assert.equal(new Set(sent.map(({ dot }) => dot.split(":")[0])).size, 3);
});

test("a large outbox leaves in order, within the limits of a frame and of the window", async () => {
  storage = null;
  const board = await join();
  const ids = Array.from({ length: 1200 }, (_, at) =>
    board.do(ops.CreateAction(at < 30 ? "😀".repeat(5000) : "")),
  ).map(({ id }) => id);
  await settled();
  const dots = () => sockets[0].sent.slice(1).map(({ dot }) => dot);
  assert.equal(dots().length, LIMITS.WINDOW_MESSAGES);

  sockets[0].say(...dots().map((dot) => ({ type: "ack", dot })));

  assert.deepEqual(dots(), ids);
  for (const frame of sockets[0].frames) {
    assert.ok(Buffer.byteLength(frame) <= LIMITS.MAX_FRAME_BYTES);
    assert.ok(JSON.parse(frame).length <= LIMITS.MAX_FRAME_MESSAGES);
  }
});

test("it waits longer before each try, up to a bound", async () => {
  await join();
  const waits = Array.from({ length: 8 }, () => {
    const failed = sockets.at(-1);
    failed.onclose();
    let waitedMs = 0;
    for (; sockets.at(-1) === failed; waitedMs += 10) mock.timers.tick(10);
    return waitedMs;
  });

  assert.ok(waits[0] <= 100 && waits[3] >= 400 && waits[7] >= 1500 && waits[7] <= 3000, waits);
});

test("a silent server is asked once, and then given up", async () => {
  const board = await join();
  mock.timers.tick(15_000);
  assert.deepEqual([sockets[0].sent.at(-1).type, board.connected], ["sync", true]);

  mock.timers.tick(15_000);
  assert.equal(board.connected, false);
});

test("after the server's last word it does not come back, and its work is kept", async () => {
  const board = await join();
  const { id } = board.do(ops.CreateAction("Mine"));
  const waiting = board.synced();

  sockets[0].say({ type: "closing", reason: "revoked", message: "", retry: false });

  await assert.rejects(waiting, { reason: "revoked" });
  mock.timers.tick(60_000);
  assert.ok(sockets.length === 1 && keyOf(id) && !keyOf("copy"));
});

test("one user's work is neither shown to another nor sent as theirs", async () => {
  const ann = await join({ deltas: [THEIRS] });
  ann.do(ops.CreateAction("Ann's"));
  ann.close();

  const cy = await join({ user: "cy" }, `${ADDRESS}-of-cy`);
  assert.deepEqual([texts(cy), sockets[1].sent.length], [[], 1]);
  cy.close();

  assert.deepEqual(texts(await join()), ["Ann's"]);
});

test("a restored backup is told with the last view, and the outbox survives it", async () => {
  const board = await join({ deltas: [THEIRS] });
  board.do(ops.CreateAction("Mine"));
  const lost = [];
  board.subscribe(({ kind, value }) => kind === "history_lost" && lost.push(value.actions.size));

  sockets[0].onclose();
  mock.timers.tick(100);
  sockets[1].welcome({ history_lost: true });
  await settled();

  assert.deepEqual([lost, texts(board)], [[2], ["Mine"]]);
});

test("a damaged entry of the storage costs nothing else", async () => {
  const board = await join();
  const [first] = ["First", "Second"].map((text) => board.do(ops.CreateAction(text)).id);
  board.close();
  const whole = [...storage];

  for (const key of [keyOf("copy"), keyOf(first)]) {
    const held = JSON.parse(storage.get(key));
    const gutted = [null, 7, [null, null, null, null]].flatMap((junk) =>
      ["state", "standing", "delta"].map((part) => JSON.stringify({ ...held, [part]: junk })),
    );
    for (const damaged of ["", "null", "[]", '"text"', storage.get(key).slice(0, 40), ...gutted]) {
      storage = new Storage([...whole, [key, damaged]]);
      assert.ok(texts(await join()).includes("Second"), damaged);
    }
    storage = new Storage(whole);
  }
});

test("a newer outbox is refused untouched", async () => {
  (await join()).close();
  storage.set(keyOf("user"), '{"version":4}');
  const before = [...storage];

  await assert.rejects(connect(ADDRESS, { outbox: storage }), {
    name: "OutboxError",
    message: /version 4/,
  });

  assert.deepEqual([...storage], before);
});

test("an open tab leaves alone an outbox that a newer client has taken over", async () => {
  const board = await join();
  const { id } = board.do(ops.CreateAction("Before"));
  storage.set(keyOf("user"), '{"version":4}');
  const before = [...storage];

  assert.throws(() => board.do(ops.CreateAction("After")), OutboxError);
  await settled();
  sockets[0].say({ type: "ack", dot: id });
  board.close();

  assert.deepEqual([...storage], before);
});

test("an entity that has not changed is the same object in the next view", async () => {
  const board = await join({ deltas: [THEIRS] });
  const before = board.view();

  board.do(ops.CreateAction("Mine"));

  assert.equal(board.view().actions.get("bo:1"), before.actions.get("bo:1"));
  assert.equal(before.actions.size, 1);
});

test("what is done together is undone and redone together", async () => {
  const opening = connect(ADDRESS, { outbox: storage });
  sockets[0].welcome();
  const board = await opening;
  board.do(ops.CreateAction("Alone"));
  board.do(ops.Together([ops.CreateAction("Draft"), ops.EditText(ops.NEW, "Final")]));

  board.undo();
  assert.deepEqual(texts(board), ["Alone"]);
  board.redo();
  assert.deepEqual([texts(board), board.nextRedo().reason], [["Alone", "Final"], "nothing"]);
});

test("an answer that a lost connection cut short is not doubled by the next", async () => {
  const board = await join({ deltas: [THEIRS] });
  const asking = board.history("bo:1", "text");
  await settled();
  const { id } = sockets[0].sent.at(-1);
  const item = (seq) => ({ type: "item", id, item: { seq, field: "text", value: "Bo's" } });
  sockets[0].say(item(2));

  sockets[0].onclose();
  mock.timers.tick(100);
  sockets[1].welcome({ snapshot: false });
  sockets[1].say(item(2), item(3), { type: "done", id });

  assert.deepEqual(
    (await asking).map(({ seq }) => seq),
    [2, 3],
  );
});

for (const forgotten of [false, true]) {
  test(`undo ${forgotten ? "ends once the board forgets" : "outlasts a reconnection"}`, async () => {
    const board = await join({ deltas: [THEIRS] });
    const { id, delta } = board.do(ops.EditText("bo:1", "Mine"));
    await settled();
    sockets[0].say({ type: "delta", delta }, CURSOR, { type: "ack", dot: id });

    sockets[0].onclose();
    mock.timers.tick(100);
    sockets[1].welcome({ deltas: [THEIRS, delta], forgotten });
    board.undo();

    assert.deepEqual(texts(board), [forgotten ? "Mine" : "Bo's"]);
  });
}

test("two tabs that are refused the same typing keep all that either has typed", async () => {
  const notes = { shape: { type: "text", max_len: 100 }, merge: "characters", default: "" };
  const schema = { version: 1, name: "", kinds: { action: { fields: { notes } } }, allow: null };
  const welcome = { schema, deltas: [THEIRS] };
  const first = await join(welcome);
  const type = (board, at, text) => board.do(ops.Splice("bo:1", "notes", at, 0, text)).id;
  const dot = type(first, 0, "Shared");
  const connecting = connect(ADDRESS, { outbox: storage });
  sockets[1].welcome(welcome);
  const second = await connecting;
  type(first, 6, " one");
  const other = type(second, 6, " two");

  const refused = (one) => ({ type: "refused", dot: one, reason: "forbidden", message: "" });
  sockets[0].say(refused(dot));
  sockets[1].say(refused(dot), refused(other));

  const kept = (await join(welcome)).rejections.map(({ params }) => params.insert);
  assert.deepEqual(kept, ["Shared one", " two"]);
});
