"""Drives the client core: keeps a connection up, and hands the core's news to whoever waits."""

import asyncio
import inspect
import logging
import random
import time
import weakref
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, NamedTuple, TypeAlias

from ..protocol.errors import ProtocolError
from ..sync.client.client import Client
from ..sync.client.events import Reply
from ..sync.client.outbox import Saved
from ..sync.client.sender import Key
from .actors import new_actor
from .errors import Disconnected, Obstacle, OutboxError, Redirected, Refused
from .event_queue import EventQueue
from .link import Dial, Link
from .outbox import Outbox
from .saver import Saver
from .trouble import Trouble

_FIRST_RETRY_S = 0.05
_LAST_RETRY_S = 3.0
_LINGER_S = 5.0  # how long leaving waits for the next answer
_FIRST_TRY_S = 1.0  # the least time to reach a server, so that `timeout_s=0` still tries
_GREETING_S = 60.0  # how long a server may take to answer the hello

logger = logging.getLogger("dotboard.client")

Token: TypeAlias = str | Callable[[], Awaitable[str | None] | str | None] | None


class Login(NamedTuple):
    token: Token = None
    secret: str | None = None
    name: str | None = None
    presence: bool = True


class Session:
    def __init__(
        self, dial: Dial, login: Login, outbox: Outbox | None, saved: Saved | None, label: str
    ) -> None:
        self.core = Client(new_actor, saved)
        self.ended: Disconnected | None = None
        self.closed = False
        self._dial, self._login = dial, login
        self._sendable = asyncio.Event()
        self._progress = asyncio.Event()
        self._replies: dict[Key, asyncio.Future[Reply]] = {}
        self._queues: weakref.WeakSet[EventQueue] = weakref.WeakSet()
        self._trouble = Trouble(label)
        self._linked = False  # a link is open, though the server may not have answered yet
        loaded = saved.operations if saved else ()
        self._saver = Saver(self.core, outbox, loaded, self._tell) if outbox else None
        self._task = asyncio.create_task(self._stay_connected())

    async def ready(self, timeout_s: float) -> None:
        """Wait until there is a board to show. A snapshot that is on its way is not hurried."""
        began = time.monotonic()
        while self.core.standing.resume is None:
            if self.ended:
                raise self.ended
            cause = self._trouble.cause
            allowed_s = timeout_s if cause else max(timeout_s, _FIRST_TRY_S)
            left_s = began + allowed_s - time.monotonic()
            if left_s <= 0 and not self._linked:
                cause = cause or "the server did not answer in time"
                raise Disconnected("unavailable", f"the board cannot be reached: {cause}")
            with suppress(TimeoutError):
                async with asyncio.timeout(None if self._linked else left_s):
                    await self._next_progress()
        await self.flush()

    def dispatch(self) -> None:
        """Call this after anything is done to the core."""
        self._tell()
        if self._saver:
            self._saver.poke()

    def _tell(self) -> None:
        """Hand out the core's news, and wake the writer."""
        for news in self.core.drain():
            if not isinstance(news, Reply):
                if news.kind == "history_lost":  # it may be that nobody reads the events
                    logger.warning("the server has lost changes: was a backup restored?")
                elif news.kind == "connection" and news.value:
                    self._trouble.connected(time.monotonic())
                for queue in self._queues:
                    queue.put(news, self.core.rejections)
            elif (future := self._replies.get(news.key)) and not future.done():
                future.set_result(news)
        self._sendable.set()

    async def reply(self, key: Key) -> list[Any]:
        """The items that answer a command or a question, however many connections that takes."""
        future: asyncio.Future[Reply] = asyncio.get_running_loop().create_future()
        self._replies[key] = future
        try:
            if self.ended:
                raise self.ended
            self.dispatch()
            reply = await future
        finally:
            del self._replies[key]
            self.core.abandon(key)
        if reply.refusal:
            raise Refused(*reply.refusal)
        return reply.items

    def events(self) -> EventQueue:
        queue = EventQueue()
        self._queues.add(queue)
        if self.ended:
            self._end(self.ended)
        return queue

    async def flush(self, *, strict: bool = True) -> None:
        """Write the outbox file. If that fails, only a `strict` flush raises `OutboxError`."""
        try:
            if self._saver:
                await self._saver.flush()
        except OutboxError:
            if strict:
                raise

    async def close(self, linger: bool) -> None:
        try:
            if linger:
                await self._linger()
        finally:
            self.closed = True
            self._task.cancel()
            self._end(self.ended or Disconnected("closed", "the board has been closed"))
            try:
                if self._saver:
                    await self._saver.close()
                elif self.core.local.pending or self.core.rejections:
                    text = (
                        "no outbox file, so closing drops %d unanswered and %d refused operations"
                    )
                    logger.warning(text, len(self.core.local.pending), len(self.core.rejections))
            finally:
                await asyncio.wait([self._task])

    async def _linger(self) -> None:
        """Wait for the pending operations to be answered, for as long as answers keep coming.

        If the outbox file holds them all, this returns as soon as a connection fails.
        """
        await self.flush(strict=False)
        pending = self.core.local.pending
        with suppress(TimeoutError):
            while waiting := len(pending):
                async with asyncio.timeout(_LINGER_S):
                    while len(pending) >= waiting:
                        if self.ended or (self._trouble.cause and self._is_all_kept()):
                            return
                        await self._next_progress()

    def _is_all_kept(self) -> bool:
        return self._saver is not None and not self._saver.unkept()

    async def _next_progress(self) -> None:
        self._progress.clear()
        await self._progress.wait()

    def _end(self, why: Disconnected) -> None:
        self.ended = why
        self._progress.set()
        for future in self._replies.values():
            if not future.done():
                future.set_exception(why)
        for queue in self._queues:
            queue.end(None if why.reason == "closed" else why)

    async def _stay_connected(self) -> None:
        try:
            await self._reconnect_until_told_not_to()
        except Disconnected as error:
            self._end(error)
        except Exception as error:  # whoever waits must hear of it, and not wait for ever
            failure = Disconnected("failed", f"the client failed with {type(error).__name__}")
            failure.__cause__ = error
            self._end(failure)

    async def _reconnect_until_told_not_to(self) -> None:
        delay_s = _FIRST_RETRY_S
        while True:
            began = time.monotonic()
            failure: Exception = ConnectionError()
            try:
                token = await self._fresh_token()
                async with self._dial() as link:
                    await self._converse(link, token)
            except (OSError, ProtocolError) as error:
                failure = error
            finally:
                self._linked = False
                if self.core.connected and time.monotonic() - began > 1:
                    delay_s = _FIRST_RETRY_S
                self.core.disconnected()
                self.dispatch()
                self._progress.set()
            closing, self.core.closing = self.core.closing, None  # the next try may fail otherwise
            if closing:
                if not closing["retry"]:
                    raise Disconnected(closing["reason"], closing["message"])
                failure = ConnectionError(closing["message"])
            # Once there is a board, a redirect may be a hotel's login page, and is waited out.
            if isinstance(failure, Redirected) and self.core.standing.resume is None:
                raise Disconnected("redirected", str(failure))
            self._trouble.failed(failure, time.monotonic())
            await asyncio.sleep(delay_s * random.uniform(0.5, 1))  # so that a crowd spreads out
            delay_s = min(delay_s * 2, _LAST_RETRY_S)

    async def _fresh_token(self) -> str | None:
        """A function that fails is an outage like any other: its own server may be down."""
        if not callable(source := self._login.token):
            return source
        try:
            token = source()
            if inspect.isawaitable(token):
                token = await asyncio.wait_for(token, _GREETING_S)
        except Exception as error:  # its message may hold a secret
            raise Obstacle(f"the token function raised {type(error).__name__}") from error
        if not isinstance(token, str | None):
            raise Obstacle(f"the token function must give a string, not {type(token).__name__}")
        return token

    async def _converse(self, link: Link, token: str | None) -> None:
        await link.send(self.core.hello(token, *self._login[1:]))
        self._linked, self._trouble.cause = True, None
        writer = asyncio.create_task(self._write(link))
        try:
            try:
                async with asyncio.timeout(_GREETING_S):
                    frame = await link.recv()
            except TimeoutError:
                raise ConnectionError("the server did not answer the hello") from None
            while True:
                self.core.receive(frame)
                self.dispatch()
                self._progress.set()
                if self.core.closing:
                    return
                frame = await link.recv()
        finally:
            writer.cancel()

    async def _write(self, link: Link) -> None:
        with suppress(Exception):  # the reader gets the same error, and reports it
            while True:
                self._sendable.clear()
                for frame in self.core.outgoing():
                    await link.send(frame)
                await self._sendable.wait()
