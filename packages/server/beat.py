"""Lets a process with many active boards take their messages together, every few milliseconds.

A hundred boards with ten operations a second each would ask for a thousand transactions a second.
Messages that are taken together share one transaction, one hand-over to its thread and one disk
sync, and they find the processor's caches warm. With few active boards, nothing waits.
"""

import asyncio
import time
from collections.abc import Callable

_BEAT_S = 0.008
_PERIOD_S = 0.1
_CROWD = 16
"""The process works in beats after a period in which this many boards got a message."""


class Beat:
    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._held: list[Callable[[], None]] = []
        self._active: set[str] = set()
        self._period_ends_at = 0.0
        self._is_crowded = False

    @property
    def is_crowded(self) -> bool:
        return self._is_crowded and time.monotonic() < self._period_ends_at + _PERIOD_S

    def call(self, board: str, wake: Callable[[], None]) -> None:
        """A message for `board` has come. Call `wake` when it is to be taken."""
        if (now := time.monotonic()) > self._period_ends_at:
            is_recent = now < self._period_ends_at + _PERIOD_S
            self._is_crowded = is_recent and len(self._active) >= _CROWD
            self._active, self._period_ends_at = set(), now + _PERIOD_S
        self._active.add(board)
        if not self._is_crowded:
            wake()
            return
        if not self._held:
            self._loop.call_later(_BEAT_S, self._release)
        self._held.append(wake)

    def _release(self) -> None:
        held, self._held = self._held, []
        for wake in held:
            wake()
