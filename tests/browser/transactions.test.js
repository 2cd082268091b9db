/** Transactions in the browser: what is stored, what another tab finds, and what is sent. */

import assert from "node:assert/strict";
import { afterEach, beforeEach, mock, test } from "node:test";
import { connect, OutboxFull, ops, Replica } from "../../packages/web/static/dotboard.js";
import { ADDRESS, CURSOR, Socket, Storage, settled, sockets } from "./doubles.js";

beforeEach(() => {
  [sockets.length, globalThis.WebSocket] = [0, Socket];
  mock.timers.enable({ apis: ["setTimeout"] });
});
afterEach(() => mock.timers.reset());

async function join(outbox = null) {
  const [count, connecting] = [sockets.length, connect(ADDRESS, { outbox })];
  while (sockets.length === count) await settled();
  sockets[count].welcome();
  const board = await connecting;
  await settled();
  return { board, socket: sockets[count] };
}

const texts = (board) => [...board.view().actions.values()].map(({ text }) => text).sort();
const sentOn = (socket) => socket.sent.filter(({ type }) => type === "op");
const create = (board, ...all) =>
  board.transaction(() => all.map((text) => board.do(ops.CreateAction(text)).id));
const refusals = (ids) =>
  ids.map((dot, at) => ({ type: "refused", dot, reason: at ? "transaction" : "limit" }));
const storedOperations = (storage) => [...storage.keys()].filter((key) => key.includes(" op "));

/** It keeps each state that it has been in, as a crash or another tab could find it. */
class Recording extends Storage {
  states = [];
  setItem(key, value) {
    super.setItem(key, value);
    this.states.push([...this]);
  }
  removeItem = (key) => {
    this.delete(key);
    this.states.push([...this]);
  };
}

test("an exception takes its block back, and listeners hear of one change", async () => {
  const { board, socket } = await join();
  const changes = [];
  board.subscribe(({ kind, value }) => kind === "change" && changes.push(value));
  const fails = () => {
    board.do(ops.CreateAction("b"));
    throw new RangeError();
  };
  board.transaction(() => {
    create(board, "a");
    assert.throws(() => board.transaction(fails), RangeError);
    assert.throws(() => board.undo(), /part of a transaction/);
    create(board, "c");
  });
  await settled();

  assert.deepEqual(texts(board), ["a", "c"]);
  assert.deepEqual(
    sentOn(socket).map(({ more }) => more),
    [true, undefined],
  );
  assert.equal(changes.length, 1);
  board.undo();
  assert.deepEqual(texts(board), []);
});

test("a function that is async, or gives a promise, does nothing", async () => {
  const { board } = await join();
  const work = () => Promise.resolve(board.do(ops.CreateAction("a")));
  for (const one of [work, async () => work()]) {
    assert.throws(() => board.transaction(one), /must not be async/);
  }
  assert.deepEqual([texts(board), board.pending], [[], 0]);
});

test("the largest transaction is sent past the window, and a larger one is refused", async () => {
  const { board, socket } = await join();
  create(board, "first");
  assert.throws(() => create(board, ...Array(1001).fill("x")), /1,000 operations/);
  assert.throws(() => create(board, ...Array(999).fill("🙂".repeat(600))), /2,097,152 bytes/);
  const [{ id }] = board.view().actions.values();
  const values = Object.fromEntries([..."abcdef"].map((name) => [`x.${name}`, 1]));
  const writeMuch = () => Array.from({ length: 900 }, () => board.do(ops.Write(id, values)));
  assert.throws(() => board.transaction(writeMuch), /5,000 parts/);
  create(board, ...Array(1000).fill("x".repeat(1500)));
  await settled();

  assert.equal(sentOn(socket).length, 1001);
});

for (const isRefused of [false, true]) {
  const ending = isRefused ? "refused" : "accepted";
  test(`a tab finds all or none, at whichever write a transaction stops that is ${ending}`, async () => {
    const storage = new Recording();
    const { board, socket } = await join(storage);
    const ids = create(board, "a", "b", "c");
    await settled();
    const deltas = sentOn(socket).map(({ delta }) => ({ type: "delta", delta }));
    const acks = ids.map((dot) => ({ type: "ack", dot }));
    socket.say(...(isRefused ? refusals(ids) : [...deltas, CURSOR, ...acks]));
    board.close();

    const found = new Set();
    for (const state of storage.states) {
      const other = await join(new Storage(state));
      const sent = sentOn(other.socket).filter(({ dot }) => ids.includes(dot));
      found.add(`${sent.length} sent, ${other.board.rejections.length} refused`);
      other.board.close();
    }
    const last = isRefused ? ["0 sent, 3 refused"] : [];
    assert.deepEqual([...found], ["0 sent, 0 refused", "3 sent, 0 refused", ...last]);
    assert.equal(storedOperations(storage).length, isRefused ? 3 : 0);
  });
}

test("a transaction that the storage has no room for is taken back", async () => {
  const storage = new Storage();
  const { board, socket } = await join(storage);
  storage.room = storage.used + 300;
  assert.throws(() => create(board, "a", "b", "c"), OutboxFull);
  await settled();

  assert.deepEqual([texts(board), sentOn(socket), storedOperations(storage)], [[], [], []]);
  assert.equal(board.nextUndo().reason, "nothing");
});

test("rejections that found no room stay stored until the last is dismissed", async () => {
  const storage = new Storage();
  const { board, socket } = await join(storage);
  const ids = create(board, "a", "b");
  storage.room = storage.used;
  socket.say(...refusals(ids));

  for (const rejection of board.rejections) {
    assert.equal(storedOperations(storage).length, 1);
    board.dismiss(rejection);
  }
  assert.deepEqual(storedOperations(storage), []);
});

test("a transaction stays pending until its last answer", async () => {
  const { board, socket } = await join();
  const [first, second] = refusals(create(board, "a", "b"));
  socket.say(first);
  assert.deepEqual([board.pending, texts(board)], [2, ["a", "b"]]);
  socket.say(second);
  assert.deepEqual([board.pending, texts(board), board.rejections.length], [0, [], 2]);
});

test("a drag is one step, which one write takes back", async () => {
  const { board } = await join();
  const [id] = create(board, "start");
  const end = board.beginUndoStep();
  for (const text of "abc") board.do(ops.EditText(id, text));
  end();
  end();
  await board.undoStep(async () => {
    board.do(ops.EditText(id, "d"));
    await settled();
    board.do(ops.EditText(id, "e"));
  });
  board.do(ops.EditText(id, "f"));

  for (const text of ["e", "c", "start"]) {
    const { pending } = board;
    board.undo();
    assert.deepEqual([texts(board), board.pending], [[text], pending + 1]);
  }
});

test("a replica's transaction gives one delta, and an exception takes its block back", () => {
  const [ann, bob] = [new Replica("ann"), new Replica("bob")];
  const delta = ann.transaction(() => {
    const { id } = ann.do(ops.CreateAction("kept"));
    const fails = () => {
      ann.do(ops.CreateAction("gone"));
      ann.do(ops.EditText(id, "changed"));
      ann.apply(bob.state);
    };
    assert.throws(() => ann.transaction(fails), /inside a transaction/);
    ann.do(ops.CreateAction("last"));
  });
  bob.apply(delta);

  assert.deepEqual(texts(bob), ["kept", "last"]);
  assert.deepEqual(bob.state, ann.state);
});
