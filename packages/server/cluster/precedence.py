"""Lets a process commit to a board that another process writes to without a pause.

An append fails if another came first, and a process that is always a step behind would always lose.
So after a few losses, a process signals that it is waiting. The others hold their commits to that
board until it signals that it is done. If several processes wait, the one that began to wait at the
earliest log entry goes first. A restore takes so long to plan that its process asks at once.

This only decides who tries when. The log's order never depends on it.
"""

import asyncio
import time
from contextlib import suppress

from .watcher import Watcher

_LOSSES_TO_ASK = 3
_HOLD_S = 1.0  # in case the process that waits has died
_LONGEST_WAIT_S = 60.0  # in case it keeps asking and never wins. A large restore takes seconds.


class Precedence:
    def __init__(self, watcher: Watcher, board: str) -> None:
        self._watcher, self._board = watcher, board
        self._losses = 0
        self._since_seq: int | None = None
        """Where the log ended when this process began to wait."""
        self._asked_at = 0.0
        self._others: dict[bytes, tuple[int, float]] = {}
        """For each waiting process: the entry at which it began, and when to stop giving way."""
        self._heard = asyncio.Event()

    def lost(self, seq: int) -> None:
        self._losses += 1
        if self._losses >= _LOSSES_TO_ASK:
            self.ask(seq)

    def ask(self, seq: int) -> None:
        """Call this all through a long try, since the others hold their commits only briefly."""
        if time.monotonic() > self._asked_at + _HOLD_S / 2:
            self._since_seq, self._asked_at = self._since_seq or seq, time.monotonic()
            self._watcher.post("waiting", self._board, self._since_seq)

    @property
    def is_asking(self) -> bool:
        return self._since_seq is not None

    def won(self) -> None:
        if self._since_seq:
            self._watcher.post("waiting", self._board, None)
        self._losses, self._since_seq, self._asked_at = 0, None, 0

    def hear(self, origin: bytes, since_seq: int | None) -> None:
        if since_seq is None:
            self._others.pop(origin, None)
        else:
            self._others[origin] = since_seq, time.monotonic() + _HOLD_S
        self._heard.set()

    def is_another_first(self) -> bool:
        return bool(self._others) and self._wait_s() > 0

    async def give_way(self) -> None:
        """Wait while another process is first in line."""
        until = time.monotonic() + _LONGEST_WAIT_S
        while (wait_s := min(self._wait_s(), until - time.monotonic())) > 0:
            self._heard.clear()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._heard.wait(), wait_s)

    def _wait_s(self) -> float:
        now, own = time.monotonic(), (self._since_seq, self._watcher.origin)
        self._others = {origin: held for origin, held in self._others.items() if held[1] > now}
        ahead = [
            until - now
            for origin, (seq, until) in self._others.items()
            if own[0] is None or (seq, origin) < own
        ]
        return max(ahead, default=0)
