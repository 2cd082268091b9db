"""Boards take turns at the CPU. With slices of no length, the order does not depend on a clock."""

import asyncio
import threading
from itertools import count

import pytest

from dotboard.crdt import ops
from dotboard.pacing import paced
from dotboard.server import BoardServer, Identity
from dotboard.server import scheduler as turns
from dotboard.store.memory import MemoryStore
from tests.live import until
from tests.store.boards import write


@pytest.fixture(autouse=True)
def shortest_slices(monkeypatch):
    monkeypatch.setattr(turns, "SLICE_S", -1)


@pytest.fixture
async def cpu():
    cpu = turns.Turns()
    yield cpu
    await asyncio.to_thread(cpu.close)


def endless(steps, ended=None):
    try:
        steps.extend(paced(count()))
    finally:
        ended and ended.set()


async def test_a_small_job_does_not_wait_for_other_boards_endless_ones(cpu):
    steps = [[] for _ in range(4)]
    loud = [cpu.of(f"loud{n // 2}").run("read", endless, steps[n]) for n in range(4)]
    tasks = list(map(asyncio.create_task, loud))
    await until(lambda: len(steps[0]) > 5 and len(steps[2]) > 5)

    assert await cpu.of("quiet").run("read", lambda: sum(paced(range(20)))) == 190
    assert await cpu.of("loud0").run("search", int, "7") == 7
    assert steps[1] == steps[3] == []  # a board has one job of a kind at a time
    for task in tasks:
        task.cancel()


async def test_work_is_charged_as_it_goes_and_stops_when_its_caller_has_gone(cpu):
    charges, ended = [], threading.Event()
    task = asyncio.create_task(cpu.of("b").run("read", endless, [], ended, charge=charges.append))
    await until(lambda: len(charges) > 3)
    task.cancel()

    await until(ended.is_set)
    assert sum(charges) > 0


async def test_of_two_heavy_boards_the_one_with_cheap_steps_takes_more_of_them(cpu):
    order, dear, cheap = [], cpu.of("dear"), cpu.of("cheap")
    for share in (dear, cheap):
        await share.pay(1)

    async def step(share, cost_s):
        await share.pay(cost_s)
        order.append(share)

    await asyncio.gather(*(step(s, c) for s, c in [(dear, 0.01)] * 20 + [(cheap, 0.001)] * 20))

    assert order[:23].count(cheap) == 20


async def test_a_batch_and_a_catching_up_that_are_cut_short_lose_nothing():
    store = MemoryStore()
    async with BoardServer(store) as boards:
        await boards.create_board("Ideas", id="b", mode="open")
        async with boards.open("b", Identity("ann")) as ann:
            made = [ann.do(ops.CreateAction(f"Action {n}")).id for n in range(30)]
            await ann.synced()
            write(store, "b", *map(str, range(30)))

            async with boards.open("b", Identity("bob")) as bob:
                assert (list(bob.view().actions), len(bob.view().stickers)) == (made, 30)
    assert [record.dot for record in store.read("b", 1, 30)] == made


async def test_a_read_counts_against_its_users_rate_by_its_cpu_time(boards, retro, monkeypatch):
    monkeypatch.setattr("dotboard.server.driver._READ_CPU_S", 1e-9)
    async with boards._rooms().borrow(retro.id) as room:
        await room.compute("ann", "read", lambda board_state: range(10_000), sum)

        assert room.reads.wait_s("ann") > 0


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
    [room] = rooms._rooms.values()

    await until(lambda: not rooms._grown and room._announcing.done())

    assert (room.upkeep.due, room.busy, len(rooms._idle)) == (False, False, 0)


async def test_a_heavy_board_with_no_rival_queues_only_after_a_run_of_small_steps(cpu):
    share, queued = cpu.of("b"), []
    cpu.give_back(share, None, 1)

    for _ in range(6):
        turn = await cpu.take(share)
        cpu.give_back(share, turn, 0.0008)
        queued.append(turn is not None)

    assert queued == [True, False, False] * 2


async def test_a_board_that_becomes_heavy_gets_no_credit_for_the_time_it_was_idle(cpu):
    order, early, late = [], cpu.of("early"), cpu.of("late")
    for _ in range(3):
        await early.pay(1)
    await late.pay(1)

    async def step(share):
        await share.pay(0.01)
        order.append(share)

    await early.pay(0.01)
    await asyncio.gather(*map(step, [late] * 10 + [early] * 10))

    assert early in order[:4]


async def test_a_caller_that_leaves_the_queue_holds_up_nobody_behind_it(cpu):
    share = cpu.of("b")
    await share.pay(1)
    leaving, staying = (asyncio.create_task(share.pay(0.01)) for _ in range(2))
    await asyncio.sleep(0)

    leaving.cancel()

    await until(staying.done)


async def test_a_long_slice_is_followed_by_a_rest_if_a_light_board_was_active_during_it(cpu):
    light, heavy = cpu.of("light"), cpu.of("heavy")
    cpu.give_back(heavy, None, 1)
    turn = await cpu.take(heavy)
    cpu.give_back(light, await cpu.take(light), 0)
    cpu._light_until -= 0.5  # The light board has been held up since.

    cpu.give_back(heavy, turn, 0.05)

    assert cpu._owed_rest_s == 0.05
