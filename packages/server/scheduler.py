"""Shares a process's CPU between its boards.

Python runs one thread at a time, so work in a thread delays the event loop as much as work on the
loop does. Both kinds are therefore measured in CPU time, and both take their turns here.

A board that has used little lately is light, and goes at once. The other boards are heavy. They
take turns, one slice of work at a time, and the board that has had the least CPU time goes first.
While a light board is active, each such slice is followed by a rest of the same length, because one
edit needs the interpreter many times on its way from the socket to the disk and back.
"""

import asyncio
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from contextvars import Context
from typing import Literal, TypeAlias, TypeVar, TypeVarTuple
from weakref import WeakValueDictionary

from ..pacing import pause_hook
from ..store.base import StoreError

Args = TypeVarTuple("Args")
Result = TypeVar("Result")

Kind: TypeAlias = Literal["load", "read", "search", "index", "snapshot"]
"""A board runs one job of each kind at a time, so its search never waits for its exports."""

SLICE_S = 0.005
_LIGHT_SHARE = 0.1  # of a core
_LIGHT_BURST_S = 0.04
_ACTIVE_S = 0.03  # how long after its last step a light board still counts as active
_LATELY_S = 1.0
_OVERRUN_S = 0.02  # After this long the next turn starts, even if the current one has not ended.
_LEAST_REST_S = 0.001  # an event loop's timers are no finer
_MOST_REST_S = 0.1
_LEAST_PAYMENT_S = 0.0005
_UNQUEUED_S = 0.002  # a heavy board with no rival may do this much before it queues again
_THREADS = 32


class _Waited(threading.local):
    seconds = 0.0


_waited = _Waited()


def count_wait(seconds: float) -> None:
    """The loop has stood still while another thread worked for it. That counts as its own work."""
    _waited.seconds += seconds


def _loop_time() -> float:
    return time.thread_time() + _waited.seconds


class Scheduler:
    def __init__(self) -> None:
        self.pool = ThreadPoolExecutor(_THREADS, "dotboard-work")
        self.closed = False
        self._loop = asyncio.get_running_loop()
        self._budgets: WeakValueDictionary[str, Budget] = WeakValueDictionary()
        self._waiting: dict[Budget, deque[asyncio.Future[None]]] = {}
        self._holder: asyncio.Future[None] | None = None
        self._timer: asyncio.Handle | None = None
        """The timer that starts the next turn. It is None while nobody waits for or holds a turn.
        """
        self._least_had_s = self._owed_rest_s = self._light_until = 0.0

    def of(self, board: str) -> "Budget":
        return self._budgets.setdefault(board, Budget(self))

    def lets_go(self, budget: "Budget") -> bool:
        """Whether the board may work now, without a turn."""
        now = time.monotonic()
        debt_s = (budget.paid_at - now) * _LIGHT_SHARE
        if debt_s < _LIGHT_BURST_S and budget not in self._waiting:
            if debt_s < _LIGHT_BURST_S / 2:
                self._light_until = now + _ACTIVE_S
            return True
        is_alone = not (self._waiting or self._holder or now < self._light_until)
        return is_alone and budget.run_s < _UNQUEUED_S

    def request(self, budget: "Budget") -> asyncio.Future[None] | None:
        """The turn to wait for, or None if the board may go at once. Pass it to `give_back`."""
        if self.lets_go(budget):
            return None
        turn: asyncio.Future[None] = self._loop.create_future()
        budget.had_s = max(budget.had_s, self._least_had_s)  # time spent idle is not saved up
        self._waiting.setdefault(budget, deque()).append(turn)
        self._timer = self._timer or self._loop.call_soon(self._give)
        return turn

    async def take(self, budget: "Budget") -> asyncio.Future[None] | None:
        """`request`, and wait for the turn."""
        turn = self.request(budget)
        try:
            if turn:
                await turn
        except asyncio.CancelledError:
            self.give_back(budget, turn, 0)
            raise
        return turn

    def give_back(self, budget: "Budget", turn: asyncio.Future[None] | None, cpu_s: float) -> None:
        now = time.monotonic()
        budget.run_s = cpu_s if turn else budget.run_s + cpu_s
        # A board is light again within a second of its last heavy work.
        budget.paid_at = min(max(budget.paid_at, now) + cpu_s / _LIGHT_SHARE, now + 1)
        if turn is None:
            return
        budget.had_s += cpu_s
        # A light board may be waiting for this very slice. After a long one, its message may not
        # even have been read yet.
        if now - (_LATELY_S if cpu_s > _OVERRUN_S else cpu_s) < self._light_until:
            self._owed_rest_s = min(self._owed_rest_s + cpu_s, _MOST_REST_S)
        if turn is self._holder and self._timer:
            self._timer.cancel()
            self._holder, self._timer = None, self._loop.call_soon(self._give)

    def _give(self) -> None:
        self._holder = self._timer = None
        if self._owed_rest_s >= _LEAST_REST_S:
            self._timer = self._loop.call_later(self._owed_rest_s, self._give)
            self._owed_rest_s = 0
        while self._waiting and not self._timer:
            budget = min(self._waiting, key=lambda budget: budget.had_s)
            turn = self._waiting[budget].popleft()
            if not self._waiting[budget]:
                del self._waiting[budget]
            if not turn.cancelled():
                turn.set_result(None)
                self._holder, self._least_had_s = turn, budget.had_s
                self._timer = self._loop.call_later(_OVERRUN_S, self._overrun)

    def _overrun(self) -> None:
        """A light board that is active must not have two heavy slices to compete with."""
        is_light_active = time.monotonic() - _OVERRUN_S < self._light_until
        self._timer = self._loop.call_later(_MOST_REST_S if is_light_active else 0, self._give)

    def close(self) -> None:
        """A job that is still running is stopped at its next pause."""
        self.closed = True
        self.pool.shutdown(cancel_futures=True)


class Budget:
    """One board's part of the CPU."""

    def __init__(self, scheduler: Scheduler) -> None:
        self.had_s = 0.0
        """The CPU time that the board has spent in turns, to compare with other heavy boards."""
        self.run_s = 0.0
        """The CPU time that the board has spent since it last waited for a turn."""
        self.paid_at = 0.0
        """The time by which a light board's allowance would cover all that this board spent."""
        self._scheduler, self._owed_s = scheduler, 0.0
        self._locks: dict[Kind, asyncio.Lock] = {}

    def turn(self) -> "_Turn":
        """A turn for work on the loop, which must not await. It yields an `is_time_up` test."""
        return _Turn(self._scheduler, self)

    def call(self, work: Callable[[Callable[[], bool]], None]) -> None:
        """Like `turn`, with no task. A light board's work is done within this call."""

        def run(turn: asyncio.Future[None] | None) -> None:
            measured = _Turn(self._scheduler, self)
            try:
                work(measured.begin(turn))
            finally:
                measured.end()

        if turn := self._scheduler.request(self):
            turn.add_done_callback(run)
        else:
            run(None)

    def owe(self, cpu_s: float) -> bool:
        """Note a small cost that can only be estimated. True if the board must now `pay`."""
        self._owed_s += cpu_s
        if self._owed_s <= _LEAST_PAYMENT_S:
            return False
        if not self._scheduler.lets_go(self):
            return True
        self._scheduler.give_back(self, None, self._owed_s)
        self._owed_s = 0
        return False

    async def pay(self, cpu_s: float = 0) -> None:
        """Wait for a turn, for work on the loop that costs about `cpu_s`, and for what is owed."""
        turn = await self._scheduler.take(self)
        cpu_s, self._owed_s = cpu_s + self._owed_s, 0
        self._scheduler.give_back(self, turn, cpu_s)

    async def run(
        self,
        kind: Kind,
        work: Callable[[*Args], Result],
        *args: *Args,
        charge: Callable[[float], None] | None = None,
    ) -> Result:
        """Do `work` in a thread, a slice at a time. `charge` is told the CPU time of each slice.

        If the caller is cancelled, the work stops at its next pause.
        """
        async with self._locks.setdefault(kind, asyncio.Lock()):
            job = _Job(self._scheduler)
            try:
                turn = await self._scheduler.take(self)
                if self._scheduler.closed:
                    raise StoreError("the server is shutting down")
                result = self._scheduler.pool.submit(Context().run, lambda: job.run(work, *args))
                result.add_done_callback(lambda _: job.report())
                while True:
                    cpu_s = await job.slices.get()
                    self._scheduler.give_back(self, turn, cpu_s)
                    if charge:
                        charge(cpu_s)
                    if result.done():
                        return result.result()
                    turn = await self._scheduler.take(self)
                    job.resume.release()
            finally:
                job.abandoned = True
                job.resume.release()


class _Turn:
    """Measures one piece of work on the loop."""

    def __init__(self, scheduler: Scheduler, budget: Budget) -> None:
        self._scheduler, self._budget = scheduler, budget

    async def __aenter__(self) -> Callable[[], bool]:
        return self.begin(await self._scheduler.take(self._budget))

    async def __aexit__(self, *_: object) -> None:
        self.end()

    def begin(self, turn: asyncio.Future[None] | None) -> Callable[[], bool]:
        self._turn = turn
        self._began, self._ends_at = _loop_time(), time.monotonic() + 2 * SLICE_S
        return self._is_time_up

    def _is_time_up(self) -> bool:
        """A turn may last two slices, because a batch that is cut short costs one more commit."""
        return time.monotonic() > self._ends_at and _loop_time() - self._began > 2 * SLICE_S

    def end(self) -> None:
        self._scheduler.give_back(self._budget, self._turn, _loop_time() - self._began)


class _Job:
    """The thread's side of `Budget.run`."""

    def __init__(self, scheduler: Scheduler) -> None:
        self.slices: asyncio.Queue[float] = asyncio.Queue()
        """The CPU time of each slice that has ended."""
        self.resume = threading.Semaphore(0)
        self.abandoned = False
        self._scheduler, self._loop = scheduler, asyncio.get_running_loop()
        self._began_cpu_s = self._cpu_s = self._ends_at = 0.0

    def run(self, work: Callable[[*Args], Result], *args: *Args) -> Result:
        pause_hook.set(self._pause)
        self._begin()
        try:
            return work(*args)
        finally:
            self._cpu_s = time.thread_time() - self._began_cpu_s

    def report(self) -> None:
        with suppress(RuntimeError):  # the loop has been closed
            self._loop.call_soon_threadsafe(self.slices.put_nowait, self._cpu_s)

    def _begin(self) -> None:
        self._began_cpu_s, self._ends_at = time.thread_time(), time.monotonic() + SLICE_S

    def _pause(self) -> None:
        if time.monotonic() < self._ends_at:
            return
        self._cpu_s = time.thread_time() - self._began_cpu_s  # this clock costs more to read
        if self._cpu_s < SLICE_S:
            self._ends_at = time.monotonic() + SLICE_S - self._cpu_s
            return
        self.report()
        while not (self._is_unwanted() or self.resume.acquire(timeout=1)):
            pass
        if self._is_unwanted():
            raise StoreError("nobody waits for this work any more")
        self._begin()

    def _is_unwanted(self) -> bool:
        return self.abandoned or self._scheduler.closed or not self._loop.is_running()
