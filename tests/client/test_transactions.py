"""A transaction on a connected board, beside other tasks and threads."""

import asyncio
import threading
from contextlib import suppress

import pytest

from dotboard.client import connect
from dotboard.crdt import InvalidOperation, ops
from dotboard.server import BlockingBoards, BoardServer, Identity, Limits
from tests.live import serving
from tests.sync.cards import CARDS, COLUMNS, card, titles

ANN, BOB = Identity("ann", "participant"), Identity("bob", "participant")


@pytest.fixture
async def boards():
    async with BoardServer("memory://", search=False) as boards:
        await boards.create_board("Plan", id="b", schema=CARDS, columns=COLUMNS)
        yield boards


@pytest.mark.parametrize("name", ["transaction", "undo_step"])
async def test_async_with_is_told_to_be_a_plain_with(boards, name):
    async with boards.open("b", ANN) as board:
        with pytest.raises(InvalidOperation, match=f"write `with board.{name}"):
            async with getattr(board, name)():
                board.do(card("Never"))
        board.do(card("Next"))
        await board.synced()

        assert titles(board) == ["Next"]


async def test_a_block_that_awaits_is_taken_back_and_other_tasks_lose_nothing(boards):
    async with boards.open("b", ANN) as board:

        async def other():
            assert titles(board) == []
            board.do(card("Other"))

        async def awaits():
            with board.transaction(), board.transaction():
                board.do(card("Before"))
                await task
                board.do(card("After"))

        task = asyncio.create_task(other())
        with pytest.raises(InvalidOperation, match="its block awaited"):
            await awaits()
        with board.transaction():
            board.do(card("Next"))
        await board.synced()

        assert titles(board) == ["Next", "Other"]


async def test_an_await_raises_even_if_nothing_else_happens(boards):
    async with boards.open("b", ANN) as board:

        async def awaits(waiting):
            with board.transaction():
                board.do(card("Lost"))
                await waiting()

        for waiting in (lambda: asyncio.sleep(0), board.synced):
            with pytest.raises(InvalidOperation, match="transaction"):
                await awaits(waiting)
        await board.synced()

        assert titles(board) == []


async def test_a_feed_tells_where_a_transaction_ends(boards):
    async with boards.open("b", ANN) as board:
        with board.transaction():
            id = board.do(card("a")).id
            board.do(ops.Write(id, {"title": "b", "at": (1, 1)}))
        board.do(card("c"))

    changes = [change async for change in boards.feed("all", follow=False)]
    assert [change.more for change in changes] == [True, True, False, False]


async def test_a_rate_limit_and_a_slow_hook_only_slow_a_transaction_down():
    asked = []

    async def authorize(identity, board_id, params):
        asked.append(params)
        await asyncio.sleep(0.06 if len(asked) == 1 else 0)  # longer than a result is held
        return True

    boards = BoardServer("memory://", authorize=authorize, limits=Limits(ops_per_s=98))
    async with serving(boards) as url:
        info = await boards.create_board("Plan", id="b", schema=CARDS, columns=COLUMNS)
        async with connect(f"{url}/boards/b", token=info.invites["participant"]) as board:
            with board.transaction():
                for number in range(502):  # two frames, of which the first is above the burst
                    board.do(card(str(number)))
            async with boards.open("b", BOB) as bob:
                async for _ in (event async for event in bob.events() if event.kind == "change"):
                    break
                assert len(titles(bob)) == len(asked) == 502


def test_other_threads_and_messages_wait_for_a_blocking_transaction():
    with BlockingBoards("memory://", search=False) as boards:
        boards.create_board("Plan", id="b", schema=CARDS, columns=COLUMNS)
        with boards.open("b", ANN) as ann, boards.open("b", BOB) as bob:
            other = threading.Thread(target=ann.do, args=[card("Thread")])
            with suppress(KeyError), ann.transaction():
                ann.do(card("Taken back"))
                other.start()
                bob.do(card("Bob"))
                bob.synced()
                assert titles(ann) == ["Taken back"]
                raise KeyError
            other.join()
            with ann.undo_step(), ann.transaction():
                ann.do(card("a"))
                ann.do(card("b"))
            ann.synced()
            assert titles(ann) == ["Bob", "Thread", "a", "b"]

            ann.undo()
            ann.synced()
            bob.synced()
            assert titles(bob) == ["Bob", "Thread"]
