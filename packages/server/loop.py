"""The one loop of a process. It lets every room that has work decide, and commits all together.

A hundred boards with ten operations a second each would ask for a thousand transactions a second.
Work that is taken together shares one transaction, one hand-over to its thread and one disk sync,
and it finds the processor's caches warm. So while many boards are active, the loop gathers work for
a few milliseconds before each round. With few active boards, nothing waits.
"""

import asyncio
import time
from collections.abc import Callable, Mapping
from contextvars import Context
from functools import partial
from typing import TypeAlias

from ..sync.log.entries import Commit

_GATHER_S = 0.008
_PERIOD_S = 0.1
_CROWD = 16
"""The loop gathers work after a period in which this many boards had some."""

AppendAll: TypeAlias = Callable[[Mapping[str, Commit]], asyncio.Future[set[str]]]
Committed: TypeAlias = Callable[[bool | BaseException], None]
"""Is told whether the commit came first, or else the error of the whole transaction."""


class Loop:
    def __init__(self, append_all: AppendAll) -> None:
        self._append_all, self._asyncio = append_all, asyncio.get_running_loop()
        self._steps: list[Callable[[], None]] = []
        self._commits: dict[str, tuple[Commit, Committed]] = {}
        self._is_committing = False
        self._active: set[str] = set()
        self._period_ends_at = 0.0
        self._was_crowded = False

    @property
    def is_crowded(self) -> bool:
        return self._was_crowded and time.monotonic() < self._period_ends_at + _PERIOD_S

    def schedule(self, board: str, step: Callable[[], None]) -> None:
        """Call `step` in the next round. It must raise nothing."""
        if (now := time.monotonic()) > self._period_ends_at:
            is_recent = now < self._period_ends_at + _PERIOD_S
            self._was_crowded = is_recent and len(self._active) >= _CROWD
            self._active, self._period_ends_at = set(), now + _PERIOD_S
        self._active.add(board)
        # A round serves many connections, so it must not run in the context of the first.
        if not self._steps and self._was_crowded:
            self._asyncio.call_later(_GATHER_S, self._run_round, context=Context())
        elif not self._steps:
            self._asyncio.call_soon(self._run_round, context=Context())
        self._steps.append(step)

    def _run_round(self) -> None:
        steps, self._steps = self._steps, []
        for step in steps:
            step()

    def commit(self, board: str, commit: Commit, done: Committed) -> None:
        """One transaction runs at a time. The commits that arrive meanwhile go into the next."""
        if board in self._commits:  # A deleted board had the same id, and its commit is queued.
            self._asyncio.call_soon(done, False)
            return
        self._commits[board] = commit, done
        if not self._is_committing:
            self._is_committing = True
            self._asyncio.call_soon(self._start_transaction)

    def _start_transaction(self) -> None:
        group, self._commits = self._commits, {}
        self._is_committing = bool(group)
        if group:
            transaction = self._append_all({board: commit for board, (commit, _) in group.items()})
            transaction.add_done_callback(partial(self._end_transaction, group))

    def _end_transaction(
        self, group: Mapping[str, tuple[Commit, Committed]], transaction: asyncio.Future[set[str]]
    ) -> None:
        if transaction.cancelled():  # the server has stopped
            return
        self._start_transaction()
        for board, (_, done) in group.items():
            done(transaction.exception() or board in transaction.result())
