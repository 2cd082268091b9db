"""Board types and operations of one's own, through the real server."""

from contextlib import aclosing
from dataclasses import replace

import pytest

from dotboard.crdt import merge, ops
from dotboard.schema import RETRO, SchemaError
from dotboard.server import Identity
from tests.live import until
from tests.sync.tickets import COLUMNS, TICKETS


def hand_over(state, params, clock):
    id, name = params
    assigned = ops.assign(state, ops.Assign(id, name), clock)
    return merge(assigned, ops.set_done(state, ops.SetDone(id, False), clock))


async def first_changes(boards, count, after=0):
    async with aclosing(boards.changes("retro", after=after)) as changes:
        return [await anext(changes) for _ in range(count)]


async def test_a_function_of_ones_own_is_accepted_whole_and_each_part_has_its_seq(boards, owner):
    action = owner.do(ops.CreateAction("Cache the build")).id
    owner.do(hand_over, (action, "ann"))
    await owner.synced()

    changes = await first_changes(boards, 3)

    assert [change.params for change in changes[1:]] == [
        ops.Assign(action, "ann"),
        ops.SetDone(action, False),
    ]
    assert [change.seq for change in changes] == [2, 3, 4]
    assert await first_changes(boards, 1, after=3) == changes[2:]


async def test_a_function_of_ones_own_is_refused_whole(boards, owner):
    action = owner.do(ops.CreateAction("Cache the build")).id
    await owner.synced()

    async with boards.open("retro", Identity("ann")) as ann:
        ann.do(hand_over, (action, "ann"))
        await ann.synced()

        assert [rejection.reason for rejection in ann.rejections] == ["wrong_phase"]
        assert ann.view().actions[action].assignee is None


async def test_a_client_needs_no_schema_in_its_code(boards):
    info = await boards.create_board("Team", schema=TICKETS, columns=COLUMNS)

    async with boards.open(info.id, Identity("ann")) as board:
        assert (info.mode, board.schema, board.phase) == ("custom", TICKETS, "draft")


async def test_a_limit_on_a_column_that_the_board_lacks_is_an_error(boards):
    with pytest.raises(SchemaError, match="column 'doing'"):
        await boards.create_board("Team", schema=TICKETS, columns=["todo"])

    assert await boards.list_boards() == []


async def test_a_retro_can_be_given_a_phase_of_ones_own(boards, owner):
    await boards.upgrade("retro", replace(RETRO, phases=[*RETRO.phases, "thanks"]))

    await owner.set_phase("thanks")

    await until(lambda: owner.phase == "thanks")
    with pytest.raises(SchemaError, match="phase 'thanks' cannot be removed"):
        await boards.upgrade("retro", RETRO)
