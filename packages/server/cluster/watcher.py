"""The one poll of a process: which logs have changed, and what other processes have signalled.

The store's news makes this cheap, however many boards are idle. Every board that is watched is also
looked at now and then, since a restored backup makes no news.
"""

import asyncio
import secrets
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, TypeAlias

from ...backoff import Backoff
from ...protocol.packing import pack, unpack
from ...store.base import NEWS_KEPT_S, StoreError
from ...sync.log.entries import Head
from ..backend import Backend

_SWEEP_BOARDS = 500  # at a time, since asking about one takes some microseconds
_LEAST_POLL_S = 0.01  # however often the store notifies
_QUIET_S, _QUIET_FACTOR = 5.0, 3  # after this long with no news, polls are this much rarer
_FEED_SWEEP_S = 30.0
_SWEEP_S = 1.0

Tell = Callable[[Head | None], None]
Signal: TypeAlias = tuple[Any, ...]
"""A signal's sender, its kind and its arguments. A signal of an unknown kind is ignored."""


class Subscription:
    """Collects the boards that have changed, for a task that comes to look when it has time."""

    def __init__(self) -> None:
        self._boards: set[str] | None = set()
        self._notified = asyncio.Event()

    def notify(self, board: str | None) -> None:
        """None says that any board may have changed."""
        if board is None:
            self._boards = None
        elif self._boards is not None:
            self._boards.add(board)
        self._notified.set()

    def take(self) -> set[str] | None:
        boards, self._boards = self._boards, set()
        self._notified.clear()
        return boards

    async def wait(self) -> set[str] | None:
        await self._notified.wait()
        return self.take()


class Watcher:
    def __init__(self, backend: Backend, hear: Callable[[Signal | None], None]) -> None:
        """`hear` gets each signal of another process, and None if some may have been missed."""
        self.started = asyncio.Event()
        """Set after the first poll. From then on, `hear` is told if a signal may have been missed.
        """
        self._backend, self._hear = backend, hear
        self.origin = secrets.token_bytes(8)
        self._woken = asyncio.Event()
        self._unswept: deque[str] = deque()
        self._posted: list[tuple[object, ...]] = []
        self._posting: asyncio.Task[None] | None = None
        self._notify_due = False
        self._watching: defaultdict[str, set[Tell]] = defaultdict(set)
        self._subscriptions: set[Subscription] = set()
        self._of_all: set[Subscription] = set()
        self._cursor: object = None
        self._has_missed = False
        self._news_at = self._polled_at = self._swept_at = self._feeds_swept_at = time.monotonic()

    def watch(self, board: str, tell: Tell) -> None:
        """`tell` gets the log's head, or None if it is gone. It may get the same head twice."""
        self._watching[board].add(tell)

    def unwatch(self, board: str, tell: Tell) -> None:
        self._watching[board].discard(tell)
        if not self._watching[board]:
            del self._watching[board]

    @contextmanager
    def subscribe(self, board: str | None = None) -> Iterator[Subscription]:
        """The changes of one board, or of any. A stop of the server counts as a change too."""
        subscription, last = Subscription(), list[Head | None]()

        def tell(head: Head | None) -> None:
            if last != [head]:
                last[:] = [head]
                subscription.notify(board)

        self._subscriptions.add(subscription)
        if board is None:
            self._of_all.add(subscription)
        else:
            self.watch(board, tell)
        try:
            yield subscription
        finally:
            self._subscriptions.discard(subscription)
            self._of_all.discard(subscription)
            if board is not None:
                self.unwatch(board, tell)

    async def signal(self, *message: object) -> None:
        await self._backend.run(self._backend.store.signal, [pack((self.origin, *message))])
        self.notify()

    def post(self, *message: object) -> None:
        """Send a signal without waiting. Such signals go out in order, but may be lost."""
        self._posted.append(message)
        self._start_posting()

    def notify(self) -> None:
        """Where the store can, wake the other processes before their next poll."""
        self._notify_due = True
        self._start_posting()

    def _start_posting(self) -> None:
        if not self._posting or self._posting.done():
            self._posting = asyncio.create_task(self._post())

    async def _post(self) -> None:
        while self._posted or self._notify_due:
            with suppress(StoreError):
                if self._posted:
                    await self.signal(*self._posted.pop(0))
                else:
                    self._notify_due = False
                    await self._backend.run(self._backend.store.notify)
                    await asyncio.sleep(_LEAST_POLL_S)

    async def run(self, after_poll: Callable[[float], None]) -> None:
        """`after_poll` gets the time at which each poll began."""
        store, loop = self._backend.store, asyncio.get_running_loop()

        def wake() -> None:
            with suppress(RuntimeError):  # the loop has been closed
                loop.call_soon_threadsafe(self._woken.set)

        stop_listening, backoff = store.listen(wake), Backoff(0.25, 2)
        try:
            while True:
                self._woken.clear()
                try:
                    await self._poll()
                    after_poll(self._polled_at)
                    backoff.reset()
                except Exception as error:
                    self._backend.failed("store", "*", error)
                    await asyncio.sleep(backoff.next_s())
                self.started.set()
                factor = _QUIET_FACTOR if self._polled_at - self._news_at > _QUIET_S else 1
                timer = loop.call_later(factor * self._backend.limits.poll_s, self._woken.set)
                await self._woken.wait()
                timer.cancel()
                if (early_s := self._polled_at + _LEAST_POLL_S - time.monotonic()) > 0:
                    await asyncio.sleep(early_s)
        finally:
            stop_listening()
            if self._posting:
                self._posting.cancel()
            self.started.set()
            for subscription in self._subscriptions:
                subscription.notify(None)

    async def _poll(self) -> None:
        store, run, now = self._backend.store, self._backend.run, time.monotonic()
        news = await run(store.news, self._cursor)
        # The process is blind if the news does not tell all that has changed.
        is_blind = news.heads is None or now - self._polled_at > NEWS_KEPT_S
        if self._has_missed and not is_blind:  # Report a long gap in the news only once.
            self._hear(None)
        self._has_missed = is_blind and self.started.is_set()
        self._cursor, has_news = news.cursor, bool(news.heads or news.signals)
        self._spread(news.heads or {}, news.signals)
        self._polled_at = now
        self._news_at = now if is_blind or has_news else self._news_at

        if (is_blind or now - self._swept_at > _SWEEP_S) and (boards := self._to_sweep(is_blind)):
            heads = await run(store.heads, boards)
            self._swept_at = now
            self._tell({board: heads.get(board) for board in boards})
        if now - self._feeds_swept_at > (_SWEEP_S if is_blind else _FEED_SWEEP_S):
            self._feeds_swept_at = now
            for subscription in self._of_all:
                subscription.notify(None)

    def _to_sweep(self, is_blind: bool) -> list[str]:
        if is_blind:
            return list(self._watching)
        unswept = self._unswept = self._unswept or deque(self._watching)
        return [unswept.popleft() for _ in range(min(len(unswept), _SWEEP_BOARDS))]

    def _spread(self, heads: Mapping[str, Head | None], signals: list[bytes]) -> None:
        self._tell(heads)
        for subscription in self._of_all:
            for board in heads:
                subscription.notify(board)
        for signal in map(unpack, signals):
            if signal[0] != self.origin:
                self._hear(signal)

    def _tell(self, heads: Mapping[str, Head | None]) -> None:
        for board, head in heads.items():
            for tell in list(self._watching.get(board, ())):
                tell(head)
