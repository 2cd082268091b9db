"""Keeps a transaction to the task that opened it.

A block that awaits would let other tasks in, and their operations would share its fate. So such a
transaction is taken back before anything else can use the board, and its own task gets the error.
"""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Any

from ..crdt.errors import InvalidOperation
from ..sync.client.client import Client

_AWAITED = "the transaction was taken back, since its block awaited: await before it or after it"


class PlainBlock(AbstractContextManager[None]):
    """A block for `with`, which says so to `async with`."""

    def __init__(self, name: str, block: AbstractContextManager[None]) -> None:
        self._name, self._block = name, block

    def __enter__(self) -> None:
        self._block.__enter__()

    def __exit__(self, *failure: Any) -> bool | None:
        return self._block.__exit__(*failure)

    async def __aenter__(self) -> None:
        raise InvalidOperation(f"write `with board.{self._name}():`, without `async`")

    async def __aexit__(self, *failure: object) -> None:
        """Python looks for this before it calls `__aenter__`."""


class TransactionGuard:
    def __init__(self, client: Client, dispatch: Callable[[], None]) -> None:
        self._client, self._dispatch = client, dispatch
        self._blocks: list[ExitStack] = []  # the outermost first
        self._task: object = None
        self._interrupted: set[object] = set()
        """The tasks that are still inside a block whose transaction was taken back."""

    def check(self) -> None:
        """Call this before using the client."""
        if self._blocks and asyncio.current_task() is not self._task:
            self._interrupt()
        if self._interrupted and asyncio.current_task() in self._interrupted:
            raise InvalidOperation(_AWAITED)

    @contextmanager
    def block(self) -> Iterator[None]:
        self.check()
        task = self._task = asyncio.current_task()
        # The loop makes this call only if the block lets it run.
        alarm = None if self._blocks else asyncio.get_running_loop().call_soon(self._interrupt)
        try:
            with ExitStack() as block:
                block.enter_context(self._client.transaction())
                self._blocks.append(block)
                yield
                self.check()
        finally:
            if task not in self._interrupted:
                self._blocks.pop()
            if alarm:
                alarm.cancel()
                self._interrupted.discard(task)
                self._dispatch()

    def _interrupt(self) -> None:
        if self._blocks:
            self._interrupted.add(self._task)
            while self._blocks:
                self._blocks.pop().__exit__(InvalidOperation, InvalidOperation(_AWAITED), None)
            self._dispatch()
