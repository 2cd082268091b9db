import asyncio
from contextlib import AsyncExitStack
from functools import partial
from types import SimpleNamespace

import pytest

from dotboard.crdt import ops
from dotboard.server import BoardServer, Identity, beat
from tests.live import until


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=1.0, monotonic=lambda: clock.now)
    monkeypatch.setattr(beat, "time", clock)
    return clock


def crowd(beats, clock, boards):
    for board in range(boards):
        beats.call(str(board), lambda: None)
    clock.now += 0.15


async def test_with_few_active_boards_a_message_is_taken_at_once(clock):
    beats, taken = beat.Beat(), []
    crowd(beats, clock, 15)

    beats.call("a", partial(taken.append, "a"))

    assert taken == ["a"]


async def test_in_a_crowd_messages_are_taken_together_until_it_has_gone(clock):
    beats, taken = beat.Beat(), []
    crowd(beats, clock, 16)

    for board in "ab":
        beats.call(board, partial(taken.append, board))
    assert (taken, beats.is_crowded) == ([], True)
    await until(lambda: taken == ["a", "b"])

    clock.now += 1
    assert not beats.is_crowded
    beats.call("c", partial(taken.append, "c"))
    assert taken == ["a", "b", "c"]


async def test_boards_that_work_in_beats_keep_every_edit_in_order(clock):
    async with BoardServer("memory://") as server, AsyncExitStack() as stack:
        boards = []
        for _ in range(3):
            made = await server.create_board("Sprint", mode="open")
            opening = server.open(made.id, Identity("ann"))
            boards.append(await stack.enter_async_context(opening))
        crowd(server._rooms().backend.beat, clock, 16)

        for text in ("first", "second"):
            for board in boards:
                board.do(ops.CreateAction(text))
            await asyncio.gather(*(board.synced() for board in boards))

        assert server._rooms().backend.beat.is_crowded
        for board in boards:
            assert [action.text for action in board.view().actions.values()] == ["first", "second"]
