/** What the client logs, and when it dials, while it cannot connect. */

import assert from "node:assert/strict";
import { afterEach, beforeEach, mock, test } from "node:test";
import { connect } from "../../packages/web/static/dotboard.js";
import { ADDRESS, Socket, settled, sockets } from "./doubles.js";

/** The status that HTTP answers with, or null if it does not answer. */
let status;
let warnings;

beforeEach(() => {
  [sockets.length, status, warnings, globalThis.WebSocket] = [0, 200, [], Socket];
  globalThis.location = new URL(ADDRESS);
  globalThis.fetch = async () => {
    if (status === null) throw new TypeError("Failed to fetch");
    return new Response(null, { status });
  };
  console.warn = (text) => text.startsWith("dotboard") && warnings.push(text);
  mock.timers.enable({ apis: ["setTimeout"] });
});
afterEach(() => mock.timers.reset());

async function join() {
  const connecting = connect(ADDRESS, { outbox: null });
  sockets[0].welcome();
  await settled();
  return connecting;
}

/** Let time pass, and give each socket that the client still holds to `treat`. */
async function pass(seconds, treat = (socket) => socket.onclose()) {
  for (let step = 0; step < seconds * 4; step++) {
    if (sockets.at(-1).onclose) treat(sockets.at(-1));
    mock.timers.tick(250);
    await settled();
  }
}

for (const [answer, cause] of [
  [401, /HTTP 401/],
  [403, /HTTP 403/],
  [200, /`origins`/],
  [null, /does not answer.*certificate/],
]) {
  test(`a lasting failure is logged with its cause, when HTTP answers ${answer}`, async () => {
    await join();
    status = answer;

    await pass(9);
    assert.deepEqual(warnings, []);
    await pass(60);

    assert.equal(warnings.length, 1);
    assert.match(warnings[0], cause);
    assert.doesNotMatch(warnings[0], /invite/);
    await pass(300);
    assert.equal(warnings.length, 2);
  });
}

test("a short outage is not logged", async () => {
  const board = await join();
  await pass(2);

  await pass(14, (socket) => socket.readyState || socket.welcome());

  assert.deepEqual([board.connected, warnings], [true, []]);
});

test("a server that lets the client in and at once sends it away is logged", async () => {
  await join();

  await pass(11, (socket) => {
    socket.welcome();
    socket.say({ type: "closing", reason: "unavailable", message: "no store", retry: true });
  });

  assert.match(warnings.join(), /no store \(unavailable\)/);
});

test("an unreadable message is logged at once, without its text, and not at each try", async () => {
  await join();
  const garble = (socket) => socket.onmessage({ data: "secret" });

  garble(sockets[0]);
  assert.match(warnings.join(), /cannot be read/);
  await pass(20, garble);

  assert.ok(sockets.length > 3);
  assert.equal(warnings.length, 1);
  assert.doesNotMatch(warnings[0], /secret/);
});

test("a first connection that fails says why", async () => {
  status = 401;
  const refused = assert.rejects(connect(ADDRESS, { outbox: null }), /HTTP 401/);
  await pass(11);
  await refused;
});

// Firefox delays a WebSocket for longer after each one that failed.
for (const down of [null, 502]) {
  test(`while HTTP answers ${down}, hardly a socket is opened, and then one is`, async () => {
    await join();
    status = down;
    await pass(120);
    const tried = sockets.length - 1;
    assert.ok(tried >= 1 && tried <= 4, `${tried} sockets`);

    status = 200;
    await pass(3.5);

    assert.ok(sockets.length - 1 > tried);
  });
}

test("where only WebSockets get through, they are tried all the same", async () => {
  status = null;
  await join();

  await pass(1);

  assert.ok(sockets.length > 2);
});
