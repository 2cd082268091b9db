/** What is promised for good: the exported names, and what is stored in a browser. */

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import * as dotboard from "../../packages/web/static/dotboard.js";
import { recall } from "../../packages/web/static/page/memory.js";
import { ADDRESS, membersOf, Socket, Storage, sockets } from "./doubles.js";

const names = (text) => text.trim().split(/\s+/).sort();

test("the module exports just these", () => {
  const promised = names(`
    Board connect ops DotboardError Disconnected InvalidOperation OutboxError OutboxFull Refused
    Replica newActor perform durableStorage bindText
  `);
  assert.deepEqual(Object.keys(dotboard).sort(), promised);
});

test("there are just these operations", () => {
  const promised = names(`
    CreateSticker CreateGroup CreateAction EditText RenameGroup SetColor Move SetGroup Delete
    Restore Assign SetDone Vote Unvote SetField Create Write Together Splice NEW
  `);
  assert.deepEqual(Object.keys(dotboard.ops).sort(), promised);
});

test("a board has just these members", () => {
  const promised = names(`
    constructor view schema settings phase timerEndsMs archived ballots seq connected people author subscribe
    user role mine private votesLeft pending rejections
    place can do undo redo nextUndo nextRedo dismiss setEditing setPresence close
    synced search history viewAt suggestGroups members
    timerPausedMs nowMs current secret unsent whyNot pauseTimer setCurrent signIn anchor locate setCaret
    setPhase startTimer stopTimer resetVotes configure grant revoke invite revokeInvites delete
  `);
  assert.deepEqual(Object.keys(membersOf(dotboard.Board)).sort(), promised);
  assert.deepEqual(Object.keys(new dotboard.Board({})), []);
});

test("a replica has just these members", () => {
  const promised = names("constructor actor state view do apply place anchor locate summary diff");
  assert.deepEqual(Object.getOwnPropertyNames(dotboard.Replica.prototype).sort(), promised);
});

test("storage of version 1 opens offline, and its work is sent as its user's", async (context) => {
  const golden = JSON.parse(readFileSync(new URL("golden/storage-1.json", import.meta.url)));
  globalThis.localStorage = new Storage(Object.entries(golden));
  globalThis.WebSocket = Socket;

  const board = await dotboard.connect(ADDRESS);
  context.after(() => board.close());

  const [{ id, variants, votes }] = board.view().columns.get("stop");
  assert.deepEqual([variants, votes, board.author(id)], [["Релизы 🚀"], 1, "Ann"]);
  assert.deepEqual([board.user, board.role, board.mine.has(id)], ["ann", "owner", true]);
  assert.deepEqual(
    board.rejections.map(({ params, reason }) => [params, reason]),
    [[dotboard.ops.CreateAction("Too early", "Bo"), "wrong_phase"]],
  );
  assert.equal(recall("localStorage", "name"), "Ann");

  sockets[0].welcome({ snapshot: false });
  const [hello, ...sent] = sockets[0].sent;
  const { secret } = JSON.parse(golden["dotboard ws://localhost/boards/b user"]);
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
