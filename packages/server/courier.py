"""Sends to many connections from one task, since waking a task for each costs more than a send.

A send almost never waits. When a send does wait, its connection keeps the task, and each connection
that was queued behind it gets a new task. So a client that does not read holds up nobody.
"""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable
from contextvars import Context
from typing import TypeAlias

Errand: TypeAlias = Callable[[asyncio.Task[None]], Awaitable[None]]
"""Sends what one connection has waiting, and raises nothing. It is told the task that runs it."""


class Courier:
    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._errands: deque[Errand] = deque()
        self._tasks: set[asyncio.Task[None]] = set()

    def call(self, errand: Errand) -> None:
        """The errand runs soon, and never within this call."""
        if not self._errands:
            self._loop.call_soon(self._start_round)
        self._errands.append(errand)

    def _start_round(self) -> None:
        errands, self._errands = self._errands, deque()
        self._start(errands)
        # This runs once the round's task has ended, or has had to wait.
        self._loop.call_soon(self._start_the_rest, errands)

    def _start_the_rest(self, errands: deque[Errand]) -> None:
        while errands:
            self._start(deque([errands.popleft()]))

    def _start(self, errands: deque[Errand]) -> None:
        task = self._loop.create_task(_run_in_order(errands), context=Context())
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)


async def _run_in_order(errands: deque[Errand]) -> None:
    task = asyncio.current_task()
    while errands and task:
        await errands.popleft()(task)
