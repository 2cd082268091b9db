"""Leaving a board never loses work in silence."""

import pytest

from dotboard.client import Disconnected, connection
from dotboard.crdt import ops
from dotboard.server import BlockingBoards, BoardServer, Identity


@pytest.fixture(autouse=True)
def impatient(monkeypatch, request):
    if "outage" in request.node.name:
        monkeypatch.setattr(connection, "_LINGER_S", 0)


async def test_leaving_in_an_outage_raises_and_gives_the_work_back(site, join):
    with pytest.raises(Disconnected, match=r"lost \(2\)") as raised:  # noqa: PT012
        async with join() as ann:
            await site.down()
            action = ann.do(ops.CreateAction("Book the room")).id
            ann.do(ops.SetDone(action, True))

    assert raised.value.reason == "work_lost"
    assert raised.value.lost == (ops.CreateAction("Book the room"), ops.SetDone(action, True))


async def test_a_loss_in_an_outage_does_not_hide_the_blocks_own_error(site, join):
    with pytest.raises(KeyError) as raised:  # noqa: PT012
        async with join() as ann:
            await site.down()
            ann.do(ops.CreateAction("Book the room"))
            raise KeyError("mine")

    assert "lost (1)" in raised.value.__notes__[0]


async def test_an_operation_that_is_refused_while_leaving_raises_and_an_earlier_one_does_not():
    async with BoardServer("memory://") as boards:
        await boards.create_board("Ideas", id="b", mode="open")
        with pytest.raises(Disconnected, match="a viewer may not") as raised:  # noqa: PT012
            async with boards.open("b", Identity("ann", "viewer")) as ann:
                ann.do(ops.CreateAction("Seen among the rejections"))
                await ann.synced()
                ann.do(ops.CreateAction("Never seen"))

    assert raised.value.lost == (ops.CreateAction("Never seen"),)


@pytest.mark.parametrize("own_error", [None, KeyError("mine")])
def test_a_blocking_board_reports_a_loss_in_the_same_way(own_error):
    boards = BlockingBoards("memory://")
    boards.create_board("Ideas", id="b", mode="open")
    with pytest.raises(KeyError if own_error else Disconnected) as raised:  # noqa: PT012, SIM117
        with boards.open("b", Identity("ann", "owner")) as ann:
            ann.delete()
            ann.do(ops.CreateAction("Too late"))
            if own_error:
                raise own_error
    boards.close()

    assert "lost (1)" in (raised.value.__notes__[0] if own_error else raised.value.message)
