"""A refusal is final, and yet a user who can change nothing cannot grow the log for ever."""

import pytest

from dotboard.crdt import ops
from dotboard.protocol import commands
from dotboard.sync.log.entries import Archive
from dotboard.sync.log.snapshot import encode_snapshot
from dotboard.sync.room.thresholds import Thresholds
from tests.sync.table import Table

IDLE_REFUSALS = 3


@pytest.fixture
def table():
    return Table(mode="open", thresholds=Thresholds(idle_refusals=IDLE_REFUSALS))


def use_up_the_idle_refusals(table, role="viewer", reason="forbidden"):
    for n in range(IDLE_REFUSALS):
        assert table.seat(f"idler{n}", role).tries(ops.CreateAction("Mine")) == reason


def grant(table, user, role):
    assert table.owner.orders(commands.Grant(user=user, role=role)) == "ack"


def test_a_refusal_stands_after_a_promotion_and_a_restart(table):
    vic = table.seat("vic", "viewer")
    made = vic.do(ops.CreateAction("Cache the build"))
    table.settle()

    grant(table, "vic", "participant")
    assert vic.forge(made.id, made.delta) == "forbidden"
    table.restart()
    assert vic.forge(made.id, made.delta) == "forbidden"

    assert not table.owner.view().entities
    assert vic.tries(ops.CreateAction("Cache the build")) == "ack"


@pytest.mark.parametrize("source", ["memory", "log", "snapshot"])
def test_one_idle_viewer_too_many_is_closed_without_an_answer(table, source):
    use_up_the_idle_refusals(table)
    if source == "snapshot":
        table.store.save_snapshot("b", table.server.head, encode_snapshot(table.server.board))
    if source != "memory":
        table.restart()
    vic, length = table.seat("vic", "viewer"), len(table.log)

    made = vic.do(ops.CreateAction("Cache the build"))
    table.settle()

    assert (vic.closing["reason"], vic.closing["retry"]) == ("too_large", False)
    assert not [message for message in vic.messages() if message.get("dot") == made.id]
    assert (len(table.log), vic.outbox.is_pending(made.id)) == (length, True)


def test_what_got_no_answer_is_accepted_after_a_promotion(table):
    use_up_the_idle_refusals(table)
    vic = table.seat("vic", "viewer")
    made = vic.do(ops.CreateAction("Cache the build"))
    table.settle()

    grant(table, "vic", "participant")

    assert table.seat("vic", "viewer").forge(made.id, made.delta) == "ack"


def test_a_viewer_who_has_made_something_is_always_answered(table, ann):
    sticker = ann.writes("Deploys are slow")
    use_up_the_idle_refusals(table)
    grant(table, "ann", "viewer")

    assert ann.tries(ops.EditText(sticker, "Deploys take an hour")) == "forbidden"


def test_newcomers_cannot_grow_the_log_of_an_archived_board(table, ann):
    table.server.request(Archive(True))
    use_up_the_idle_refusals(table, "participant", "archived")
    length = len(table.log)

    ann.do(ops.CreateAction("Late"))
    table.settle()

    assert (ann.closing["reason"], len(table.log)) == ("too_large", length)
