"""Snapshots and indexing, which no client waits for."""

import asyncio
from itertools import count
from types import SimpleNamespace

import pytest

from dotboard.crdt import ops
from dotboard.server import BoardServer, Identity, maintenance
from dotboard.store.memory import MemoryStore
from tests.live import until

ANN = Identity("ann")


@pytest.fixture
def store():
    return MemoryStore()


async def test_a_busy_room_saves_snapshots_as_it_goes(monkeypatch, store):
    monkeypatch.setattr(maintenance, "SNAPSHOT_EVERY", 5)
    monkeypatch.setattr(maintenance, "_PAUSE_S", 0)
    async with BoardServer(store) as boards:
        await boards.create_board("Ideas", id="b", mode="open")
        async with boards.open("b", ANN) as ann:
            for _ in range(5):
                ann.do(ops.CreateAction("Cache the build"))
            await until(lambda: store.load_snapshot("b"))
            assert ann.connected


async def test_a_room_that_never_rests_leaves_others_their_maintenance(monkeypatch, store):
    monkeypatch.setattr(maintenance, "SNAPSHOT_EVERY", 5)
    monkeypatch.setattr(maintenance, "_PAUSE_S", 0)
    async with BoardServer(store) as boards:
        for id in ("loud", "quiet"):
            await boards.create_board("Ideas", id=id, mode="open")
        async with boards.open("loud", ANN) as loud, boards.open("quiet", ANN) as quiet:
            for _ in range(5):
                quiet.do(ops.CreateAction("Cache the build"))
            action, turns = loud.do(ops.CreateAction("Talk")).id, count()

            def quiet_is_saved():
                loud.do(ops.EditText(action, f"Talk {next(turns)}"))
                return store.load_snapshot("quiet")

            await until(quiet_is_saved)
            assert quiet.connected


async def test_a_deletion_does_not_wait_for_the_boards_indexing(boards, owner, monkeypatch):
    slices = []
    monkeypatch.setattr("dotboard.server.maintenance._PAUSE_S", 0)
    monkeypatch.setattr(
        "dotboard.server.maintenance.closing_lag", lambda *_: (slices.append(n) for n in count())
    )
    await until(lambda: slices)

    await asyncio.wait_for(owner.delete(), 30)

    assert await boards.list_boards() == []


async def test_an_idle_board_is_due_for_nothing(boards, owner, monkeypatch):
    monkeypatch.setattr("dotboard.server.maintenance._PAUSE_S", 0)
    rooms = boards._rooms()
    owner.do(ops.CreateSticker("Slow reviews", owner.place("stop")))
    await owner.synced()
    [driver] = rooms._rooms.values()

    await until(lambda: not rooms._grown and driver._announcing.done())

    assert (driver.maintenance.due, driver.is_busy, len(rooms._idle)) == (False, False, 0)


async def test_a_busy_process_indexes_a_board_only_once_it_has_paused(monkeypatch, store):
    clock = SimpleNamespace(now=0, monotonic=lambda: clock.now)
    monkeypatch.setattr(maintenance, "time", clock)
    monkeypatch.setattr("dotboard.server.loop.Loop.is_crowded", True)
    async with BoardServer(store) as boards:
        await boards.create_board("Ideas", id="b", mode="open")
        async with boards.open("b", ANN) as ann, boards._rooms().borrow("b") as driver:
            for clock.now in (10, 20):
                ann.do(ops.CreateAction("Cache the build"))
                await ann.synced()
                assert (driver.maintenance.due, driver.maintenance.is_resting) == (True, True)

            clock.now = 30

            await until(lambda: not driver.maintenance.due)
