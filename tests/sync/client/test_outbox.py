"""The stages that an operation passes through in the outbox."""

from dataclasses import replace

import pytest

from dotboard.crdt import ops
from dotboard.protocol.frames import decode_frame, encode_frames
from dotboard.sync.client.outbox import OutboxUpdate
from dotboard.sync.refusal import Refusal
from tests.sync.player import Player


@pytest.fixture
def ann(table):
    """A client that has an outbox file."""
    ann = Player(table, "ann", "participant", OutboxUpdate.empty()).connect()
    table.settle()
    return ann


def stages(player):
    return [entry.stage for entry in player.outbox.entries.values()]


def sent_by(player):
    messages = [message for frame in player.outgoing() for message in decode_frame(frame)]
    return [message.get("dot") or message["id"] for message in messages]


def test_an_operation_is_saved_and_sent_and_then_leaves_or_is_refused(table, ann):
    ann.do(ops.CreateSticker("Accepted", ann.place("stop")))
    refused = ann.do(ops.CreateSticker("Refused", ("nowhere", "V"))).id
    update = ann.unsaved()
    assert (sent_by(ann), stages(ann)) == ([], ["unsaved"] * 2)

    ann.saved(update)
    assert stages(ann) == ["unsent"] * 2
    ann.outgoing()
    assert stages(ann) == ["sent"] * 2
    ann.connect()
    assert stages(ann) == ["unsent"] * 2
    table.settle()
    assert (stages(ann), ann.outbox.pending_count) == (["refused"], 0)

    ann.dismiss(refused)
    assert stages(ann) == []
    assert list(ann.unsaved().operations.values()) == [None, None]


def test_a_pending_operation_cannot_be_dismissed(ann):
    ann.dismiss(ann.do(ops.CreateAction("Cache the build")).id)

    assert ann.outbox.pending_count == 1


def test_a_question_waits_behind_an_unsaved_operation_until_saving_fails(ann):
    keys = [ann.do(ops.CreateAction("Cache the build")).id, ann.ask("sync")]
    assert sent_by(ann) == []

    ann.saving_failed(OSError("the disk is full"))

    assert sent_by(ann) == keys
    assert len(list(ann.outbox.not_in_file())) == 1


def test_a_new_connection_sends_what_was_in_flight_before_what_waited(table):
    bob = Player(table, "bob", "participant", window=2).connect()
    keys = [bob.do(ops.CreateAction("one")).id, bob.ask("sync"), bob.do(ops.CreateAction("two")).id]
    assert sent_by(bob) == keys[:2]

    bob.connect()
    assert sent_by(bob) == keys[:2]

    bob.hear(encode_frames([{"type": "ack", "dot": keys[0]}])[0])
    assert sent_by(bob) == keys[2:]


def test_an_update_that_is_being_written_does_not_change_with_the_table(table, ann):
    dot = ann.do(ops.CreateSticker("Refused", ("nowhere", "V"))).id
    update = ann.unsaved()
    ann.saving_failed(OSError("the disk is full"))
    table.settle()

    assert update.operations[dot].refusal is None
    assert ann.unsaved().operations[dot].refusal.reason == "unknown_target"


def test_a_refused_draft_is_no_draft_after_a_restart(table, ann):
    change = ann.do(ops.CreateSticker("Refused", ann.place("stop")))
    entry = replace(ann.outbox.entries[change.id], refusal=Refusal("forbidden", "no"), draft=True)
    stored = OutboxUpdate.empty()._replace(operations={change.id: entry})

    outbox = Player(table, "ann", "participant", stored).outbox

    assert (outbox.is_draft(change.id), outbox.last_draft_of(change.id)) == (False, None)
