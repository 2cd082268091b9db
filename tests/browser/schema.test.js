/** A board's type comes from the server, and is kept for offline use. */

import assert from "node:assert/strict";
import { afterEach, beforeEach, mock, test } from "node:test";
import { connect, ops, perform } from "../../packages/web/static/dotboard.js";
import { ADDRESS, CURSOR, Socket, Storage, settled, sockets } from "./doubles.js";

const title = { shape: { type: "text", max_len: 9 }, merge: "variants" };
const card = { fields: { title, place: { shape: { type: "place" } } } };
const schema = {
  version: 1,
  name: "tickets",
  kinds: { card },
  phases: [],
  allow: null,
  limits: [{ n: 1, kind: "card", column: "stop" }],
};

let outbox;

beforeEach(() => {
  [sockets.length, outbox, globalThis.WebSocket] = [0, new Storage(), Socket];
  mock.timers.enable({ apis: ["setTimeout"] });
});
afterEach(() => mock.timers.reset());

function join(welcome = { schema }) {
  const connecting = connect(ADDRESS, { outbox });
  sockets.at(-1).welcome(welcome);
  return connecting;
}

async function joinBeforeTheReveal() {
  const phases = ["draft", "work"];
  const board = await join({
    schema: { ...schema, phases, kinds: { card: { ...card, private: true } } },
  });
  const { settings } = board;
  sockets[0].say({ type: "status", settings, phase: "draft", timer_ends_ms: null });
  return board;
}

const newCard = (board, column) => ops.Create("card", { title: "A", place: board.place(column) });
const titles = (board) => [...board.view().entities.values()].map(({ values }) => values.title);

test("offline, a board has its type, its work and its limits, and then resumes", async () => {
  const first = await join();
  first.do(newCard(first, "stop"));
  first.close();

  const board = await connect(ADDRESS, { outbox });

  assert.deepEqual([board.connected, board.schema, titles(board)], [false, schema, ["A"]]);
  assert.deepEqual(
    ["start", "stop"].map((id) => board.can(newCard(board, id))),
    [true, false],
  );
  sockets[1].welcome({ schema, snapshot: false });
  const [{ reads, snapshot, resume }] = sockets[1].sent;
  assert.deepEqual([reads, snapshot, resume], [3, false, CURSOR.resume]);
});

test("an upgrade is told once, and shows in the view", async () => {
  const board = await join();
  const { id } = board.do(newCard(board, "stop"));
  const told = [];
  board.subscribe(({ kind, value }) => kind === "schema" && told.push(value));
  const size = { shape: { type: "choice", options: ["S", "M"] }, default: "M" };
  const upgraded = { ...schema, kinds: { card: { fields: { ...card.fields, size } } } };

  sockets[0].say(
    { type: "schema", schema: upgraded },
    { type: "schema", schema: upgraded },
    CURSOR,
  );
  await settled();

  assert.deepEqual([told, board.view().entities.get(id).values.size], [[upgraded], "M"]);
});

test("a schema of a later release is not guessed at", async (context) => {
  const warn = context.mock.method(console, "warn", () => {});
  const board = await join();
  const later = { card: { fields: { title: { shape: { type: "hologram" } } } } };

  sockets[0].say({ type: "schema", schema: { ...schema, kinds: later } });

  assert.deepEqual([board.connected, board.schema], [false, schema]);
  assert.match(warn.mock.calls[0].arguments[0], /card title has a shape/);
});

test("a function of one's own is one operation, one undo step, and one rejection", async () => {
  const board = await join();
  const ids = [1, 2].map(() => board.do(newCard(board, "start")).id);
  const renameAll = (state, title, clock) => {
    const parts = [...state.view().entities.keys()].map((id) => ops.Write(id, { title }));
    return perform(state, ops.Together(parts), clock);
  };
  assert.equal(board.can(renameAll, { argument: "Far too long" }), false);

  board.do(renameAll, { argument: "B" });
  assert.deepEqual([titles(board), board.pending], [["B", "B"], 3]);
  const { id: dot } = board.undo();
  assert.deepEqual([titles(board), board.pending], [["A", "A"], 4]);
  sockets[0].say({ type: "refused", dot, reason: "forbidden", message: "no" });

  const parts = ids.toSorted().map((id) => ops.Write(id, { title: "A" }));
  assert.deepEqual([titles(board), board.rejections[0].params], [["B", "B"], ops.Together(parts)]);
});

test("a draft of several entities says which of them are finished", async () => {
  const board = await joinBeforeTheReveal();
  const [kept, reworded] = [1, 2].map(() => board.do(newCard(board, "start")).id);
  board.do(ops.Together([kept, reworded].map((id) => ops.Write(id, { title: "Harsh" }))));
  board.do(ops.Write(reworded, { title: "Kind" }));
  await settled();

  const marks = sockets[0].sent.slice(3).map(({ draft, finished }) => [draft, finished]);
  assert.deepEqual(marks, [
    ["withdrawn", [kept]],
    [undefined, undefined],
  ]);
});

test("a draft of what is in the trash is never finished", async () => {
  const board = await joinBeforeTheReveal();
  const { id } = board.do(newCard(board, "start"));
  board.do(ops.Delete(id));
  board.do(ops.Write(id, { title: "Harsh" }));
  board.do(ops.Move(id, board.place("stop")));
  await settled();

  const marks = sockets[0].sent.slice(3).map(({ draft, finished }) => [draft, finished]);
  assert.deepEqual(marks, [
    ["withdrawn", undefined],
    ["unfinished", undefined],
  ]);
});

test("referring names a mistyped kind", async () => {
  const board = await join();

  assert.throws(() => board.view().referring("ann:1", "crad"), {
    name: "InvalidOperation",
    message: "this board has no kind 'crad': take one of card",
  });
});
