"""A limit also binds an entity that is shown after the reveal."""

from dataclasses import replace

import pytest

from dotboard.crdt import Replica, ops
from dotboard.schema import RETRO, AtMost
from tests.sync.table import Table


@pytest.mark.parametrize(("most", "answer"), [(1, "limit"), (2, "ack")])
def test_a_draft_that_is_finished_late_needs_room_like_a_new_entity(most, answer):
    table = Table(schema=replace(RETRO, limits=[AtMost(most, "action")]))
    ann, bob, replica = table.seat("ann"), table.seat("bob"), Replica("x")
    table.enter("actions")
    draft = replica.do(ops.CreateAction("Held back"))
    ann.say({"type": "op", "dot": draft.id, "delta": draft.delta, "draft": "unfinished"})
    assert bob.tries(ops.CreateAction("In the open")) == "ack"

    assert ann.forge(*replica.do(ops.SetDone(draft.id, False))) == answer
    assert len(bob.view().actions) == most
