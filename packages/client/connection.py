"""Runs a `Client` on the event loop, and hands its events and replies to whoever waits for them."""

import asyncio
import logging
import secrets
import time
import weakref
from contextlib import suppress
from typing import Any

from ..sync.client.client import Client
from ..sync.client.events import Reply
from ..sync.client.outbox import Key, OutboxEntry
from .errors import Disconnected, OutboxError, Refused
from .event_queue import EventQueue
from .link import Dial
from .outbox_file import OutboxFile, OutboxWriter
from .reconnecting import Login, Reconnector

_LINGER_S = 5.0  # how long leaving waits for the next answer
_FIRST_TRY_S = 1.0  # the least time to reach a server, so that `timeout_s=0` still tries

logger = logging.getLogger("dotboard.client")


def new_actor() -> str:
    """A random name that no other replica has. Take one each time that a `Replica` is made."""
    return secrets.token_urlsafe(9)


class Connection:
    """A client's connection to one board. It outlasts any number of links and outages."""

    def __init__(
        self, client: Client, dial: Dial, login: Login, file: OutboxFile | None, label: str
    ) -> None:
        self.client = client
        self.is_closed = False
        self._ended: Disconnected | None = None
        self._progress = asyncio.Event()
        self._replies: dict[Key, asyncio.Future[Reply]] = {}
        self._queues: weakref.WeakSet[EventQueue] = weakref.WeakSet()
        self._writer = OutboxWriter(client, file, self._deliver) if file else None
        self._reconnector = Reconnector(client, dial, login, label, self._on_progress)
        self._task = asyncio.create_task(self._stay_connected())

    async def _stay_connected(self) -> None:
        try:
            await self._reconnector.run()
        except Disconnected as error:
            self._end(error)
        except Exception as error:  # whoever waits must hear of it, and not wait for ever
            failure = Disconnected("failed", f"the client failed with {type(error).__name__}")
            failure.__cause__ = error
            self._end(failure)

    def dispatch(self) -> None:
        """Call this after anything is done to the client."""
        self._deliver()
        if self._writer:
            self._writer.wake()

    def _on_progress(self) -> None:
        self.dispatch()
        self._progress.set()

    def _deliver(self) -> None:
        """Hand out the client's events and replies, and have its messages sent."""
        for event in self.client.drain():
            if isinstance(event, Reply):
                if (future := self._replies.get(event.key)) and not future.done():
                    future.set_result(event)
                continue
            if event.kind == "history_lost":  # it may be that nobody reads the events
                logger.warning("the server has lost changes: was a backup restored?")
            elif event.kind == "connection" and event.value:
                self._reconnector.errors.connected(time.monotonic())
            for queue in self._queues:
                queue.put(event, self.client.outbox.entries)
        self._reconnector.wake()

    # Waiting

    async def ready(self, timeout_s: float) -> None:
        """Wait until there is a board to show. A snapshot that is on its way is not hurried."""
        began = time.monotonic()
        while self.client.metadata.resume is None:
            if self._ended:
                raise self._ended
            cause, is_linked = self._reconnector.errors.cause, self._reconnector.is_linked
            allowed_s = timeout_s if cause else max(timeout_s, _FIRST_TRY_S)
            left_s = began + allowed_s - time.monotonic()
            if left_s <= 0 and not is_linked:
                cause = cause or "the server did not answer in time"
                raise Disconnected("unavailable", f"the board cannot be reached: {cause}")
            with suppress(TimeoutError):
                async with asyncio.timeout(None if is_linked else left_s):
                    await self._next_progress()
        if error := await self.flush():
            raise error

    async def _next_progress(self) -> None:
        self._progress.clear()
        await self._progress.wait()

    async def reply(self, key: Key) -> list[Any]:
        """The items that answer a command or a question, however many links that takes."""
        future: asyncio.Future[Reply] = asyncio.get_running_loop().create_future()
        self._replies[key] = future
        try:
            if self._ended:
                raise self._ended
            self.dispatch()
            reply = await future
        finally:
            del self._replies[key]
            self.client.outbox.remove_request(key)  # What nobody waits for is not sent again.
        if reply.refusal:
            raise Refused(*reply.refusal)
        return reply.items

    def events(self) -> EventQueue:
        queue = EventQueue()
        self._queues.add(queue)
        if self._ended:
            self._end(self._ended)
        return queue

    async def flush(self) -> OutboxError | None:
        """Write the outbox file, if there is one. Returns the error if that fails."""
        return await self._writer.flush() if self._writer else None

    # Closing

    async def close(self, linger: bool) -> Disconnected | OutboxError | None:
        """Returns an error if work is lost by closing."""
        outbox, failure = self.client.outbox, None
        # Without a file, the application has had its chance to deal with the rejections so far.
        known = set() if self._writer else {entry.dot for entry in outbox.refused()}
        try:
            if linger:
                await self._linger()
        finally:
            why = self._ended.message if self._ended else self._reconnector.errors.cause
            self.is_closed = True
            self._task.cancel()
            self._end(self._ended or Disconnected("closed", "the board has been closed"))
            try:
                failure = await self._writer.close() if self._writer else None
            finally:
                if lost := [entry for entry in outbox.not_in_file() if entry.dot not in known]:
                    logger.warning("closing the board loses operations (%d)", len(lost))
                await asyncio.wait([self._task])
        return self._error_for(lost, failure, why) if lost else None

    def _error_for(
        self, lost: list[OutboxEntry], failure: OutboxError | None, why: str | None
    ) -> Disconnected | OutboxError:
        what = f"operations that the server has not accepted are lost ({len(lost):,})"
        error: Disconnected | OutboxError
        if failure:
            error = OutboxError(f"{what}, since {failure}")
        else:
            refusal = lost[-1].refusal
            why = refusal.message if refusal else why or "the server did not answer in time"
            error = Disconnected("work_lost", f"{what}, since no outbox file keeps them: {why}")
        error.lost, error.__cause__ = tuple(map(self.client.params_of, lost)), failure
        return error

    async def _linger(self) -> None:
        """Wait for the pending operations to be answered, for as long as answers keep coming.

        If the outbox file holds them all, this returns as soon as a connection fails.
        """
        await self.flush()
        outbox, errors = self.client.outbox, self._reconnector.errors
        with suppress(TimeoutError):
            while waiting := outbox.pending_count:
                async with asyncio.timeout(_LINGER_S):
                    while outbox.pending_count >= waiting:
                        if self._ended or (errors.cause and not any(outbox.not_in_file())):
                            return
                        await self._next_progress()

    def _end(self, why: Disconnected) -> None:
        self._ended = why
        self._progress.set()
        for future in self._replies.values():
            if not future.done():
                future.set_exception(why)
        for queue in self._queues:
            queue.end(None if why.reason == "closed" else why)
