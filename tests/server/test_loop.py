"""One loop decides what has arrived in all rooms, and commits it together."""

import asyncio
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from types import SimpleNamespace

import pytest

from dotboard.crdt import ops
from dotboard.server import BoardServer, Identity, Limits
from dotboard.server.connection import Connection
from dotboard.server.loop import Loop
from dotboard.store.memory import MemoryStore
from tests.live import until


class RecordingStore(MemoryStore):
    def __init__(self):
        super().__init__()
        self.transactions = []

    def append_all(self, commits):
        self.transactions.append(set(commits))
        return super().append_all(commits)


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=1.0, monotonic=lambda: clock.now)
    monkeypatch.setattr("dotboard.server.loop.time", clock)
    return clock


async def crowd(loop, clock, boards):
    for board in range(boards):
        loop.schedule(str(board), lambda: None)
    await asyncio.sleep(0)
    clock.now += 0.15


@asynccontextmanager
async def opened(count, store, **options):
    """A server, and a client on each of `count` boards. Nothing polls, and nothing is indexed."""
    server = BoardServer(store, search=False, limits=Limits(poll_s=3600), **options)
    async with server, AsyncExitStack() as stack:
        boards = []
        for number in range(count):
            await server.create_board("Sprint", id=f"b{number}", mode="open")
            opening = server.open(f"b{number}", Identity("ann"))
            boards.append(await stack.enter_async_context(opening))
        await until(lambda: all(board.people for board in boards))
        yield server, boards


async def write_on_each(boards, text):
    for board in boards:
        board.do(ops.CreateAction(text))
    await until(lambda: not any(board.pending for board in boards))


def texts(board):
    return [action.text for action in board.view().actions.values()]


async def test_with_few_active_boards_a_step_does_not_wait(clock):
    loop, taken = Loop(None), []
    await crowd(loop, clock, 15)

    loop.schedule("a", partial(taken.append, "a"))
    await asyncio.sleep(0)

    assert taken == ["a"]


async def test_in_a_crowd_steps_are_gathered_until_it_has_gone(clock):
    loop, taken = Loop(None), []
    await crowd(loop, clock, 16)

    for board in "ab":
        loop.schedule(board, partial(taken.append, board))
    await asyncio.sleep(0)
    assert (taken, loop.is_crowded) == ([], True)
    await until(lambda: taken == ["a", "b"])

    clock.now += 1
    assert not loop.is_crowded
    loop.schedule("c", partial(taken.append, "c"))
    await asyncio.sleep(0)
    assert taken == ["a", "b", "c"]


async def test_boards_whose_work_is_gathered_keep_every_edit_in_order(clock):
    async with opened(3, MemoryStore()) as (server, boards):
        loop = server._rooms().backend.loop
        await crowd(loop, clock, 16)

        for text in ("first", "second"):
            await write_on_each(boards, text)

        assert loop.is_crowded
        assert list(map(texts, boards)) == [["first", "second"]] * 3


async def test_the_commits_of_many_rooms_share_a_transaction():
    async with opened(10, store := RecordingStore()) as (_, boards):
        store.transactions.clear()

        await write_on_each(boards, "Cache the build")

        assert store.transactions == [{f"b{number}" for number in range(10)}]


async def test_no_task_is_made_and_no_thread_is_entered_for_a_single_operation(monkeypatch):
    counts, submit, rounds = Counter(), ThreadPoolExecutor.submit, 20

    def make_task(loop, coroutine, **options):
        counts["tasks"] += 1
        return asyncio.Task(coroutine, loop=loop, **options)

    def enter_thread(pool, *arguments):
        counts["threads"] += 1
        return submit(pool, *arguments)

    monkeypatch.setattr("dotboard.server.maintenance._PAUSE_S", 3600)
    async with opened(10, store := RecordingStore()) as (_, boards):
        await write_on_each(boards, "The first")
        store.transactions.clear()
        asyncio.get_running_loop().set_task_factory(make_task)
        monkeypatch.setattr(ThreadPoolExecutor, "submit", enter_thread)

        for _ in range(rounds):
            await write_on_each(boards, "Cache the build")

        # A sender's task is made anew only when a board has had to wait for its turn.
        assert counts["tasks"] < rounds
        assert counts["threads"] == len(store.transactions) <= 2 * rounds
        assert [len(texts(board)) for board in boards] == [1 + rounds] * 10


async def test_a_room_that_fails_holds_up_no_other_room_of_its_round(monkeypatch):
    deliver, failures = Connection.deliver, [RuntimeError("a bug")]

    def fail_once(connection, effect):
        if failures and connection._driver.id == "b0":
            raise failures.pop()
        deliver(connection, effect)

    async with opened(3, MemoryStore()) as (_, boards):
        monkeypatch.setattr(Connection, "deliver", fail_once)

        await write_on_each(boards, "Cache the build")

        assert (failures, list(map(texts, boards))) == ([], [["Cache the build"]] * 3)
