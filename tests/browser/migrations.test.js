/** What releases 0.1 and 0.2 left in a browser opens whole. Each golden file is what one wrote. */

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { afterEach, beforeEach, test } from "node:test";
import { migrateDelta } from "../../packages/web/static/client/migrations.js";
import { connect, ops } from "../../packages/web/static/dotboard.js";
import { recall } from "../../packages/web/static/page/storage.js";
import { ADDRESS, Socket, Storage, sockets } from "./doubles.js";

const read = (name) => JSON.parse(readFileSync(new URL(`golden/${name}.json`, import.meta.url)));
const [first, second] = [read("storage-1"), read("storage-2")];
const boards = [];

beforeEach(() => {
  [sockets.length, globalThis.WebSocket] = [0, Socket];
});
afterEach(() => {
  for (const board of boards.splice(0)) board.close();
});

async function open(url, stored) {
  if (stored) globalThis.localStorage = new Storage(Object.entries(stored));
  boards.push(await connect(url));
  return boards.at(-1);
}

/** Resume the connection, and give the hello and the operations that follow it. */
function resume(board) {
  sockets.at(-1).welcome({ snapshot: false, user: board.user, schema: board.schema });
  return sockets.at(-1).sent;
}

/** The messages that a board's pending operations of the second golden file must become. */
function pendingIn(name) {
  return Object.entries(second.localStorage)
    .filter(([key]) => key.includes(`/boards/${name} op `))
    .map(([, value]) => JSON.parse(value))
    .filter(({ refusal }) => !refusal)
    .sort((left, right) => left.order - right.order)
    .map(({ id, delta }) => ({ type: "op", dot: id, delta: migrateDelta(delta) }));
}

const rejectionsOf = (board) => board.rejections.map(({ params, reason }) => [params, reason]);

test("storage of version 1 opens offline, and its work is sent as its user's", async () => {
  const board = await open(ADDRESS, first);

  const [{ id, variants, votes }] = board.view().columns.get("stop");
  assert.deepEqual([variants, votes, board.author(id)], [["Релизы 🚀"], 1, "Ann"]);
  assert.deepEqual([board.user, board.role, board.mine.has(id)], ["ann", "owner", true]);
  assert.deepEqual(rejectionsOf(board), [[ops.CreateAction("Too early", "Bo"), "wrong_phase"]]);
  assert.equal(recall("localStorage", "name"), "Ann");

  sockets[0].welcome({ snapshot: false });
  const [hello, ...sent] = sockets[0].sent;
  const { secret } = JSON.parse(first["dotboard ws://localhost/boards/b user"]);
  assert.deepEqual([hello.secret, hello.resume], [secret, [2, "0123456789abcdef"]]);
  assert.equal(hello.snapshot, true, "the copy may lack what release 0.1 could not read");
  assert.deepEqual(
    sent.map(({ delta: [, fields, votes] }) => [Object.keys(fields), Object.values(votes)]),
    [
      [["text"], []],
      [[], [id]],
    ],
  );
});

test("a copy of version 1 is never taken for the whole board, until a snapshot has come", async () => {
  (await open(ADDRESS, first)).close();
  const again = await open(ADDRESS);
  sockets[1].welcome();
  again.close();

  const [hello] = resume(await open(ADDRESS));

  assert.deepEqual([sockets[1].sent[0].snapshot, hello.snapshot], [true, false]);
});

test("opening storage of version 1 shuts out 0.1's tabs, and keeps the user", async () => {
  const key = "dotboard ws://localhost/boards/b user";

  await open(ADDRESS, first);

  assert.deepEqual(JSON.parse(localStorage.get(key)), { ...JSON.parse(first[key]), version: 3 });
});

test("drafts of version 2 stay private, and are sent with their marks", async () => {
  const board = await open(second.links.private, second.localStorage);

  const [sent, draft] = ["stop", "start"].map((column) => board.view().columns.get(column)[0]);
  assert.deepEqual([sent.text, draft.text], ["Deploys are slow", "Kind"]);
  assert.deepEqual(board.private, new Set([sent.id, draft.id]));
  assert.deepEqual(rejectionsOf(board), [
    [ops.Splice(sent.id, "notes", null, 0, "Agenda"), "wrong_phase"],
  ]);

  const [, ...messages] = resume(board);
  const [harsh, kind] = pendingIn("private").map((one) => ({ ...one, before_reveal: true }));
  assert.deepEqual(messages, [{ ...harsh, draft: "withdrawn" }, kind]);
});

test("pending writes and splices of version 2 show offline, and are sent as their user's", async () => {
  const board = await open(second.links.public, second.localStorage);

  const { entities, actions, stickers } = board.view();
  const [[action], [id]] = [actions.values(), stickers.keys()];
  assert.deepEqual([action.text, action.assignee], ["Релизы 🚀", "Bo"]);
  assert.equal(entities.get(id).values.notes, "genda: 😀");
  assert.deepEqual([board.phase, board.role, board.pending], ["discuss", "participant", 3]);
  assert.deepEqual(rejectionsOf(board), [
    [ops.CreateSticker("Too late", ["start", "V000Axlr"]), "wrong_phase"],
  ]);

  const [hello, ...messages] = resume(board);
  const [, user] = Object.entries(second.localStorage).find(([key]) => key.endsWith("public user"));
  assert.deepEqual([hello.secret, hello.snapshot], [JSON.parse(user).secret, false]);
  assert.deepEqual(messages, pendingIn("public"));
});
