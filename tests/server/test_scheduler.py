"""Boards take turns at the CPU. With slices of no length, the order does not depend on a clock."""

import asyncio
import threading
from itertools import count

import pytest

from dotboard.crdt import ops
from dotboard.pacing import paced
from dotboard.server import BoardServer, Identity, scheduler
from dotboard.store.memory import MemoryStore
from tests.live import until
from tests.store.boards import write


@pytest.fixture(autouse=True)
def shortest_slices(monkeypatch):
    monkeypatch.setattr(scheduler, "SLICE_S", -1)


@pytest.fixture
async def cpu():
    cpu = scheduler.Scheduler()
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
    for budget in (dear, cheap):
        await budget.pay(1)

    async def step(budget, cost_s):
        await budget.pay(cost_s)
        order.append(budget)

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
    async with boards._rooms().borrow(retro.id) as driver:
        await driver.compute("ann", "read", lambda board_state: range(10_000), sum)

        assert driver.reads.wait_s("ann") > 0


async def test_a_heavy_board_with_no_rival_queues_only_after_a_run_of_small_steps(cpu):
    budget, queued = cpu.of("b"), []
    cpu.give_back(budget, None, 1)

    for _ in range(6):
        turn = await cpu.take(budget)
        cpu.give_back(budget, turn, 0.0008)
        queued.append(turn is not None)

    assert queued == [True, False, False] * 2


async def test_a_board_that_becomes_heavy_gets_no_credit_for_the_time_it_was_idle(cpu):
    order, early, late = [], cpu.of("early"), cpu.of("late")
    for _ in range(3):
        await early.pay(1)
    await late.pay(1)

    async def step(budget):
        await budget.pay(0.01)
        order.append(budget)

    await early.pay(0.01)
    await asyncio.gather(*map(step, [late] * 10 + [early] * 10))

    assert early in order[:4]


async def test_a_caller_that_leaves_the_queue_holds_up_nobody_behind_it(cpu):
    budget = cpu.of("b")
    await budget.pay(1)
    leaving, staying = (asyncio.create_task(budget.pay(0.01)) for _ in range(2))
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
