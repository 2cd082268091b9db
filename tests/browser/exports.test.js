/** The exported names, which are promised for good. */

import assert from "node:assert/strict";
import { test } from "node:test";
import * as dotboard from "../../packages/web/static/dotboard.js";
import { membersOf } from "./doubles.js";

const names = (text) => text.trim().split(/\s+/).sort();

test("the module exports just these", () => {
  const promised = names(`
    Board connect forget ops DotboardError Disconnected InvalidOperation OutboxError OutboxFull Refused
    Replica newActor perform durableStorage bindText typedKind
  `);
  assert.deepEqual(Object.keys(dotboard).sort(), promised);
});

test("there are just these operations", () => {
  const promised = names(`
    CreateSticker CreateGroup CreateAction EditText RenameGroup SetColor Move SetGroup Delete
    Restore Assign SetDone Vote Unvote SetField Create Write Together Splice NEW
    Add Remove Increment
  `);
  assert.deepEqual(Object.keys(dotboard.ops).sort(), promised);
});

test("a board has just these members", () => {
  const promised = names(`
    constructor view schema settings phase timerEndsMs archived ballots voters seq connected people author subscribe
    roles leads isReadOnly readingRoles canCommand
    user role mine private votesLeft pending rejections
    place can do undo redo nextUndo nextRedo dismiss setEditing setPresence close
    transaction undoStep beginUndoStep
    synced search history activity viewAt restore suggestGroups members nameOf upload download
    timerPausedMs nowMs current secret unsent whyNot pauseTimer setCurrent signIn anchor locate setCaret
    setPhase startTimer stopTimer resetVotes configure grant revoke invite revokeInvites delete
  `);
  assert.deepEqual(Object.keys(membersOf(dotboard.Board)).sort(), promised);
  assert.deepEqual(Object.keys(new dotboard.Board({})), []);
});

test("a replica has just these members", () => {
  const promised = names(`
    constructor actor state view do transaction apply place anchor locate summary diff
  `);
  assert.deepEqual(Object.getOwnPropertyNames(dotboard.Replica.prototype).sort(), promised);
});
