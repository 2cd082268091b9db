/** What the client sends: in which order, and under which actor. */

import assert from "node:assert/strict";
import { afterEach, beforeEach, mock, test } from "node:test";
import { LIMITS } from "../../packages/web/static/client/limits.js";
import { digestOf } from "../../packages/web/static/client/tokens.js";
import { connect, OutboxFull, ops } from "../../packages/web/static/dotboard.js";
import { ADDRESS, Socket, settled, sockets } from "./doubles.js";

beforeEach(() => {
  [sockets.length, globalThis.WebSocket] = [0, Socket];
  mock.timers.enable({ apis: ["setTimeout"] });
});
afterEach(() => mock.timers.reset());

const actorOf = (dot) => dot.split(":")[0];
const dotsOn = (socket) => socket.sent.filter(({ type }) => type === "op").map(({ dot }) => dot);

/** The socket that the client opens next. */
async function nextSocket(count) {
  for (let tries = 0; sockets.length === count && tries < 100; tries++) {
    mock.timers.tick(100);
    await settled();
  }
  return sockets[count];
}

async function join() {
  const connecting = connect(ADDRESS, { outbox: null });
  (await nextSocket(0)).welcome();
  return connecting;
}

async function reconnect() {
  const socket = await nextSocket(sockets.length);
  socket.welcome({ snapshot: false });
  await settled();
  return socket;
}

test("what was in flight is sent again before what was done offline", async () => {
  const board = await join();
  const [answered, inFlight] = ["Answered", "In flight"].map(
    (text) => board.do(ops.CreateAction(text)).id,
  );
  await settled();
  assert.deepEqual(dotsOn(sockets[0]), [answered, inFlight]);
  sockets[0].say({ type: "ack", dot: answered });
  sockets[0].onclose();

  const offline = board.do(ops.EditText(inFlight, "Offline")).id;

  assert.deepEqual(dotsOn(await reconnect()), [inFlight, offline]);
});

test("what was in flight is sent again before what the window held back", async () => {
  const board = await join();
  const length = LIMITS.WINDOW_MESSAGES + 1;
  const dots = Array.from({ length }, () => board.do(ops.CreateAction("")).id);
  await settled();
  sockets[0].onclose();

  assert.deepEqual(dotsOn(await reconnect()), dots.slice(0, -1));
});

for (const [how, takeBack] of [
  ["Unvote", (board, vote) => board.do(ops.Unvote(vote))],
  ["undo", (board) => board.undo()],
]) {
  // A shared actor would tell everybody whose vote it was, or that two votes are one person's.
  test(`each vote has an actor of its own, and so has taking it back by ${how}`, async () => {
    const board = await join();
    const sticker = board.do(ops.CreateSticker("Deploys are slow", board.place("stop"))).id;
    const [other, vote] = [1, 2].map(() => board.do(ops.Vote(sticker)).id);
    takeBack(board, vote);
    await settled();

    const { dot, delta } = sockets[0].sent.at(-1);
    assert.deepEqual(delta, [{}, {}, {}, { [vote]: [dot] }]);
    assert.equal(new Set([sticker, other, vote, dot].map(actorOf)).size, 4);
  });
}

test("a rejection keeps its place in the outbox until it is dismissed", async () => {
  const board = await join();
  const add = () => board.do(ops.CreateAction("")).id;
  const [dot] = Array.from({ length: LIMITS.MAX_OUTBOX }, add);
  await settled();
  sockets[0].say({ type: "refused", dot, reason: "forbidden", message: "" });

  assert.throws(add, OutboxFull);

  board.dismiss(board.rejections[0]);
  add();
  assert.equal(board.pending, LIMITS.MAX_OUTBOX);
});

test("closing with no outbox throws the work that is lost, and closes all the same", async () => {
  const board = await join();
  const [{ id: dot }] = ["Accepted", "Lost"].map((text) => board.do(ops.CreateAction(text)));
  await settled();
  sockets[0].say({ type: "ack", dot });

  assert.throws(() => board.close(), { reason: "work_lost", lost: [ops.CreateAction("Lost")] });

  assert.throws(() => board.undo(), { reason: "closed" });
  assert.doesNotThrow(() => board.close());
});

/** The board shows authors from now on, and the server has said so. */
function showAuthors(board) {
  const settings = { ...board.settings, show_authors: true };
  sockets[0].say({ type: "status", settings, phase: null, timer_ends_ms: null });
}

test("work is signed only while authors show, and never ties anonymous work to it", async () => {
  const board = await join();
  const anonymous = board.do(ops.CreateAction("Before")).id;
  showAuthors(board);

  const signed = board.do(ops.CreateAction("After")).id;
  board.do(ops.EditText(signed, "After, reworded"));
  board.do(ops.EditText(anonymous, "Before, reworded"));
  board.do(ops.CreateAction("Begun before"), { anonymous: true });
  await settled();

  const sent = sockets[0].sent.filter(({ type }) => type === "op");
  assert.deepEqual(
    sent.map((message) => message.signed ?? false),
    [false, true, true, false, false],
  );
  assert.equal(new Set(dotsOn(sockets[0]).map(actorOf)).size, 4);
  for (const { dot } of sent.slice(-4, -1)) {
    sockets[0].say({ type: "refused", dot, reason: "forbidden", message: "" });
  }
  assert.deepEqual(
    board.rejections.map((rejection) => rejection.signed),
    [true, true, false],
  );
});

test("only the changes to the columns that a form was opened on are sent", async () => {
  const board = await join();
  const was = ["a", "b", "c", "d"].map((id) => [id, id]);

  board.configure({ columns: [["b", "B"], ["new", "New"], was[2], was[0]] }, { was });
  await settled();

  assert.deepEqual(sockets[0].sent.at(-1).command, {
    name: "configure",
    edit_columns: [
      { op: "remove", id: "d" },
      { op: "rename", id: "b", title: "B" },
      { op: "add", id: "new", title: "New", after: "b" },
      { op: "move", id: "a", after: "c" },
    ],
  });
});

test("shutting a user out gives a fresh token for each role whose invite has closed", async () => {
  const board = await join();
  const answer = async (reply) => {
    await settled();
    const message = sockets[0].sent.at(-1);
    sockets[0].say(...reply(message));
    return message;
  };

  const revoking = board.revoke("bo");
  await answer(({ dot }) => [{ type: "ack", dot }]);
  await answer(({ id }) => [
    { type: "item", id, item: "viewer" },
    { type: "done", id },
  ]);
  const { command } = await answer(({ dot }) => [{ type: "ack", dot }]);

  const { viewer, ...others } = await revoking;
  assert.deepEqual([command.role, command.digest, others], ["viewer", digestOf(viewer), {}]);
});

test("a frame that comes in fragments is read whole, and a cut one is dropped", async () => {
  const board = await join();
  const frame = JSON.stringify([{ type: "role", role: "viewer" }]);
  sockets[0].say({ type: "fragment", data: frame.slice(0, 5), last: false });
  sockets[0].onclose();
  const socket = await reconnect();

  socket.say({ type: "fragment", data: frame.slice(0, 9), last: false });
  socket.say({ type: "fragment", data: frame.slice(9), last: true });

  assert.equal(board.role, "viewer");
});
