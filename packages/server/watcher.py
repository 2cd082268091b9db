"""The one poll of a process: which logs have changed, and what other processes have signalled.

A store that keeps news makes this cheap, however many boards are idle. Every board that is watched
is also looked at now and then, since a restored backup and a process of release 0.1 make no news.
"""

import asyncio
import secrets
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from ..protocol.packing import pack, unpack
from ..store.abilities import NEWS_KEPT_S, Watchable, able
from ..sync.log import Head
from .backend import Backend

_SWEEP_S_PER_BOARD = 0.001  # a sweep takes about a hundredth of this
_FEED_SWEEP_S = 30.0
_LEAST_SWEEP_S = 1.0

Tell = Callable[[Head | None], None]


class Alarm:
    """Collects the boards that have changed, for a task that comes to look when it has time."""

    def __init__(self) -> None:
        self._boards: set[str] | None = set()
        self._rung = asyncio.Event()

    def ring(self, board: str | None) -> None:
        """None says that any board may have changed."""
        if board is None:
            self._boards = None
        elif self._boards is not None:
            self._boards.add(board)
        self._rung.set()

    def take(self) -> set[str] | None:
        boards, self._boards = self._boards, set()
        self._rung.clear()
        return boards

    async def wait(self) -> set[str] | None:
        await self._rung.wait()
        return self.take()


class Watcher:
    def __init__(self, backend: Backend, hear: Callable[[tuple[Any, ...] | None], None]) -> None:
        """`hear` gets each signal of another process, and None if some may have been missed."""
        self.started = asyncio.Event()
        """From now on, no signal is missed unnoticed."""
        self._backend, self._hear = backend, hear
        self._origin = secrets.token_bytes(8)
        self._watching: defaultdict[str, set[Tell]] = defaultdict(set)
        self._alarms: set[Alarm] = set()
        self._of_all: set[Alarm] = set()
        self._cursor: object = None
        self._has_missed = False
        self._polled_at = self._swept_at = self._feeds_swept_at = time.monotonic()

    def watch(self, board: str, tell: Tell) -> None:
        """`tell` gets the log's head, or None if it is gone. The head may be one that it knows."""
        self._watching[board].add(tell)

    def unwatch(self, board: str, tell: Tell) -> None:
        self._watching[board].discard(tell)
        if not self._watching[board]:
            del self._watching[board]

    @contextmanager
    def alarm(self, board: str | None = None) -> Iterator[Alarm]:
        """For one board, or for all. It also rings when the server stops."""
        alarm, last = Alarm(), list[Head | None]()

        def tell(head: Head | None) -> None:
            if last != [head]:
                last[:] = [head]
                alarm.ring(board)

        self._alarms.add(alarm)
        if board is None:
            self._of_all.add(alarm)
        else:
            self.watch(board, tell)
        try:
            yield alarm
        finally:
            self._alarms.discard(alarm)
            self._of_all.discard(alarm)
            if board is not None:
                self.unwatch(board, tell)

    async def signal(self, *message: object) -> None:
        store = able(self._backend.store, Watchable, "reach other processes")
        await self._backend.commits.run(store.signal, [pack((self._origin, *message))])

    async def run(self) -> None:
        try:
            while True:
                try:
                    await self._poll()
                except Exception as error:
                    self._backend.failed("store", "*", error)
                    await asyncio.sleep(1)
                self.started.set()
                await asyncio.sleep(self._backend.limits.poll_s)
        finally:
            self.started.set()
            for alarm in self._alarms:
                alarm.ring(None)

    async def _poll(self) -> None:
        store, run, now = self._backend.store, self._backend.commits.run, time.monotonic()
        is_blind = True
        if isinstance(store, Watchable):
            news = await run(store.news, self._cursor)
            is_blind = news.heads is None or now - self._polled_at > NEWS_KEPT_S
            if self._has_missed and not is_blind:  # a store may stay blind for long, so say it once
                self._hear(None)
            self._has_missed = is_blind and self.started.is_set()
            self._cursor, self._polled_at = news.cursor, now
            self._spread(news.heads or {}, news.signals)

        pause_s = max(_LEAST_SWEEP_S, _SWEEP_S_PER_BOARD * len(self._watching))
        if (is_blind or now - self._swept_at > pause_s) and (boards := list(self._watching)):
            heads = await run(store.heads, boards)
            self._swept_at = now
            self._tell({board: heads.get(board) for board in boards})
        if now - self._feeds_swept_at > (_LEAST_SWEEP_S if is_blind else _FEED_SWEEP_S):
            self._feeds_swept_at = now
            for alarm in self._of_all:
                alarm.ring(None)

    def _spread(self, heads: Mapping[str, Head | None], signals: list[bytes]) -> None:
        self._tell(heads)
        for alarm in self._of_all:
            for board in heads:
                alarm.ring(board)
        for origin, *message in map(unpack, signals):
            if origin != self._origin:
                self._hear(tuple(message))

    def _tell(self, heads: Mapping[str, Head | None]) -> None:
        for board, head in heads.items():
            for tell in list(self._watching.get(board, ())):
                tell(head)
