/** What a host's front end relies on: its tokens, its WebSocket, and getters that hold still. */

import assert from "node:assert/strict";
import { afterEach, beforeEach, mock, test } from "node:test";
import { Board, connect, ops } from "../../packages/web/static/dotboard.js";
import { ADDRESS, CURSOR, membersOf, Socket, Storage, settled, sockets } from "./doubles.js";

let outbox;

beforeEach(() => {
  [sockets.length, outbox, globalThis.WebSocket] = [0, new Storage(), undefined];
  mock.timers.enable({ apis: ["setTimeout"] });
});
afterEach(() => mock.timers.reset());

const open = (options) => connect(ADDRESS, { outbox, WebSocket: Socket, ...options });

async function pass(ms) {
  mock.timers.tick(ms);
  await settled();
}

async function join(options, welcome) {
  const connecting = open(options);
  await settled();
  sockets.at(-1).welcome(welcome);
  return connecting;
}

test("with no WebSocket class, it says to pass one", async () => {
  await assert.rejects(connect(ADDRESS, { outbox }), { name: "Disconnected", message: /`ws`/ });
});

for (const [how, wrap] of [
  ["sync", String],
  ["async", (token) => Promise.resolve(token)],
]) {
  test(`a ${how} token function is called before each dial`, async () => {
    let calls = 0;
    await join({ token: () => wrap(`token ${++calls}`) });

    sockets[0].onclose();
    await pass(100);
    sockets[1].welcome();

    assert.deepEqual(
      sockets.map(({ sent }) => sent[0].token),
      ["token 1", "token 2"],
    );
  });
}

const FAILURES = {
  "failed \\(TypeError\\)$": () => Promise.reject(new TypeError("a secret")),
  "failed \\(SyntaxError\\)$": () => JSON.parse("a secret"),
  "must give a string, not object": () => ({ token: "a secret" }),
  "does not answer": () => new Promise(() => {}),
};
for (const [cause, fail] of Object.entries(FAILURES)) {
  test(`a token function is asked again after it ${cause}`, async (context) => {
    const warn = context.mock.method(console, "warn", () => {});
    let token = () => "first";
    const board = await join({ token: () => token() });
    token = fail;
    sockets[0].onclose();
    for (let second = 0; second < 320; second++) await pass(1000);
    assert.match(warn.mock.calls.at(-1).arguments[0], new RegExp(cause));

    token = () => "second";
    while (sockets.length < 2) await pass(1000);
    sockets[1].welcome();

    assert.deepEqual([board.connected, sockets[1].sent[0].token], [true, "second"]);
  });
}

test("a token that comes after `close` opens nothing", async () => {
  let give;
  const tokens = [
    "first",
    new Promise((resolve) => {
      give = resolve;
    }),
  ];
  const board = await join({ token: () => tokens.shift() });
  sockets[0].onclose();
  await pass(100);

  board.close();
  give("late");
  await settled();

  assert.deepEqual([tokens.length, sockets.length], [0, 1]);
});

test("the stored copy is shown only to the token with which it was last welcomed", async () => {
  const tokens = ["ann's", "cy's"];
  const board = await join({ token: () => tokens.shift() });
  board.do(ops.CreateAction("Ann's"));
  sockets[0].onclose();
  await pass(100);
  board.close();

  const ann = await open({ token: async () => "ann's" });
  assert.deepEqual([ann.connected, ann.view().actions.size], [false, 1]);
  const cy = await join({ token: async () => "cy's" }, { user: "cy" });
  assert.deepEqual([sockets.at(-1).sent[0].resume, cy.view().actions.size], [null, 0]);
});

test("another device's secret is not shown the copy of the user who was here before", async () => {
  const board = await join({ token: "invite" });
  board.close();

  await join({ token: "invite", secret: "s".repeat(16) }, { user: "cy" });

  const { user, resume } = sockets[1].sent[0];
  assert.deepEqual([user, resume], [null, null]);
});

test("a ping is answered in a frame of its own", async () => {
  const board = await join();
  board.do(ops.CreateAction("Queued"));

  sockets[0].say({ type: "ping", token: "7" });

  assert.equal(sockets[0].frames[1], '[{"type":"pong","token":"7"}]');
});

test("all that a board reads as is the same object until it changes", async () => {
  const board = await join();
  const members = Object.entries(membersOf(Board));
  const readAll = () => ({
    ...Object.fromEntries(members.filter(([, { get }]) => get).map(([n]) => [n, board[n]])),
    ...Object.fromEntries(["view", "nextUndo", "nextRedo"].map((name) => [name, board[name]()])),
  });
  function changedBy(work) {
    const before = readAll();
    work();
    return Object.entries(readAll()).flatMap(([name, now]) => (now === before[name] ? [] : name));
  }
  const say = (message) => () => sockets[0].say(message, CURSOR);
  const presence = say({ type: "presence", people: [{ user: "ann", editing: [] }] });
  const status = { type: "status", settings: board.settings, phase: null, timer_ends_ms: null };
  let id;

  assert.deepEqual(changedBy(presence), ["people"]);
  assert.deepEqual([presence, say(status)].flatMap(changedBy), []);
  assert.deepEqual(
    changedBy(() => {
      ({ id } = board.do(ops.CreateAction("Mine")));
    }),
    ["mine", "pending", "unsent", "view", "nextUndo"],
  );
  const { id: dot } = board.do(ops.EditText(id, "Reworded"));
  assert.deepEqual(changedBy(say({ type: "refused", dot, reason: "forbidden", message: "" })), [
    "pending",
    "rejections",
    "view",
    "nextUndo",
  ]);
});

test("presence is shared again after a reconnection, and what is not JSON is null", async () => {
  const board = await join();
  board.setPresence({ at: [1, 2] });
  for (const bad of [() => {}, 1n, "é".repeat(512)]) {
    assert.throws(() => board.setPresence(bad), { name: "InvalidOperation" });
  }
  sockets[0].onclose();
  await pass(100);
  sockets[1].welcome({ snapshot: false });
  const shared = sockets[1].sent.at(-1);

  sockets[1].say({ type: "presence", people: [{ data: shared.data }, { data: "{" }, {}] });

  assert.equal(shared.type, "share");
  assert.deepEqual(
    board.people.map(({ data }) => data),
    [{ at: [1, 2] }, null, null],
  );
});

test("an archived board allows nothing, and a secret ballot tells only its count", async () => {
  const board = await join();
  const settings = { ...board.settings, secret_ballot: true };
  const status = { type: "status", settings, phase: null, timer_ends_ms: null };
  const now = () => [board.archived, board.can(ops.CreateAction("")), board.ballots, board.voters];

  sockets[0].say({ ...status, archived: true }, { type: "ballot", cast: 3, voters: 2 });
  assert.deepEqual(now(), [true, false, 3, 2]);
  sockets[0].say(status, { type: "ballot", cast: null, voters: null });
  assert.deepEqual(now(), [false, true, null, null]);
});

test("a user's actors outlast a resumed connection", async () => {
  const board = await join({}, { deltas: [[{ "old:1": ["action", 1] }, {}, {}, {}]] });
  sockets[0].say({ type: "actor", actor: "old" });
  sockets[0].onclose();
  await pass(100);

  sockets[1].welcome({ snapshot: false });

  assert.deepEqual([...board.mine], ["old:1"]);
});

test("a late ack leaves nothing of what the server has forgotten since", async () => {
  const board = await join();
  const { id } = board.do(ops.CreateAction("Cache"));
  sockets[0].onclose();
  await pass(100);
  sockets[1].welcome();

  sockets[1].say({ type: "ack", dot: id });

  assert.deepEqual([board.pending, board.view().entities.size], [0, 0]);
});
