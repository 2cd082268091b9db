/** What the client sends: in which order, and under which actor. */

import assert from "node:assert/strict";
import { afterEach, beforeEach, mock, test } from "node:test";
import { LIMITS } from "../../packages/web/static/client/limits.js";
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
  // The writing actor is on the user's stickers, so it would tell everybody whose vote it was.
  test(`a vote is taken back by ${how} under the voting actor, never the writing one`, async () => {
    const board = await join();
    const sticker = board.do(ops.CreateSticker("Deploys are slow", board.place("stop"))).id;
    const vote = board.do(ops.Vote(sticker)).id;
    takeBack(board, vote);
    await settled();

    const { dot, delta } = sockets[0].sent.at(-1);
    assert.deepEqual(delta, [{}, {}, {}, { [vote]: [dot] }]);
    assert.equal(actorOf(dot), actorOf(vote));
    assert.notEqual(actorOf(dot), actorOf(sticker));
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
