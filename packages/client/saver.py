"""Writes the client core's changes to the outbox file, off the event loop and many at a time.

While the file cannot be written, the core sends operations without it, and the write is retried.
"""

import asyncio
import logging
from collections.abc import Callable, Iterable

from ..crdt.dots import Id
from ..sync.client.client import Client
from ..sync.client.outbox import Saved
from .errors import OutboxError
from .outbox import Outbox

_RETRY_S = 1

logger = logging.getLogger("dotboard.client")


class Saver:
    def __init__(
        self, core: Client, outbox: Outbox, loaded: Iterable[Id], on_news: Callable[[], None]
    ) -> None:
        """`on_news` is called after each write, whether or not it succeeded."""
        self._on_disk = set(loaded)  # the operations that the file holds
        self._core, self._outbox, self._on_news = core, outbox, on_news
        self._failing = self._closing = False
        self._lock = asyncio.Lock()
        self._change: Saved | None = None  # taken from the core, and not yet written
        self._due = asyncio.Event()
        self._task = asyncio.create_task(self._run())

    def unkept(self) -> int:
        """How many pending or refused operations would be lost if the program ended now."""
        return len({*self._core.local.pending, *self._core.rejections} - self._on_disk)

    def poke(self) -> None:
        self._due.set()

    async def _run(self) -> None:
        while True:
            await self._due.wait()
            self._due.clear()
            try:
                await self.flush()
            except OutboxError:
                await asyncio.sleep(_RETRY_S)
                self._due.set()

    async def flush(self) -> None:
        """Returns when all that was done before the call is on disk."""
        # A thread can't be cancelled, so neither can a write.
        if error := await asyncio.shield(self._try_flush()):
            raise error

    async def _try_flush(self) -> OutboxError | None:
        """The error is returned, since asyncio logs one raised after its caller has gone."""
        try:
            await self._flush()
        except OutboxError as error:
            return error
        return None

    async def _flush(self) -> None:
        async with self._lock:
            if self._change:
                await self._write(self._change)
            if change := self._core.unsaved():
                await self._write(change)
            if self._outbox.wants_whole or (self._closing and self._outbox.is_ahead):
                self._core.save_whole()
                if change := self._core.unsaved():
                    await self._write(change)

    async def _write(self, change: Saved) -> None:
        self._change = change
        try:
            await asyncio.to_thread(self._outbox.write, change)
        except OutboxError as error:
            if not self._failing:
                self._failing = True
                logger.warning("operations are sent without being saved, since %s", error)
                self._core.saving_failed(error)
            raise
        else:
            self._change, self._failing = None, False
            for dot, held in change.operations.items():
                if held is None:
                    self._on_disk.discard(dot)
                else:
                    self._on_disk.add(dot)
            self._core.saved(change)
        finally:
            self._on_news()

    async def close(self) -> None:
        """The file is closed next, so a cancel waits for the last write.

        If that write fails, this raises `OutboxError` only if an operation is lost by it.
        """
        self._task.cancel()
        self._closing = True
        last, cancel = asyncio.create_task(self._try_flush()), None
        while not last.done():
            try:
                await asyncio.wait([last])
            except asyncio.CancelledError as error:
                cancel = error
        if (failure := last.result()) and (lost := self.unkept()):
            raise OutboxError(
                f"operations that the server has not accepted are lost ({lost}), since {failure}"
            ) from failure
        if cancel:
            raise cancel
