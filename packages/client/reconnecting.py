"""Keeps a client linked to its server: dials, carries frames, and dials again with backoff."""

import asyncio
import inspect
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import NamedTuple, NoReturn, TypeAlias

from ..backoff import Backoff
from ..protocol.errors import ProtocolError
from ..sync.client.client import Client
from .errors import Disconnected, LastingDialError, Redirected
from .link import Dial, Link

_FIRST_RETRY_S = 0.05
_LAST_RETRY_S = 3.0
_GREETING_S = 60.0  # how long a server may take to answer the hello
# An outage must last this long to get a warning, and a connection must last this long to end an
# outage.
_LASTING_S = 10.0
_REMIND_S = 300.0

logger = logging.getLogger("dotboard.client")

Token: TypeAlias = str | Callable[[], Awaitable[str | None] | str | None] | None


class Login(NamedTuple):
    token: Token = None
    secret: str | None = None
    name: str | None = None
    presence: bool = True


async def fresh_token(source: Token) -> str | None:
    """A function that fails is an outage like any other: its own server may be down."""
    if not callable(source):
        return source
    try:
        token = source()
        if inspect.isawaitable(token):
            token = await asyncio.wait_for(token, _GREETING_S)
    except Exception as error:  # its message may hold a secret
        raise LastingDialError(f"the token function raised {type(error).__name__}") from error
    if not isinstance(token, str | None):
        given = type(token).__name__
        raise LastingDialError(f"the token function must give a string, not {given}")
    return token


class Reconnector:
    def __init__(
        self, client: Client, dial: Dial, login: Login, label: str, on_progress: Callable[[], None]
    ) -> None:
        """`on_progress` is called after each frame that comes, and each time that a link ends."""
        self.errors = DialErrorLog(label)
        self.is_linked = False
        """A link is open, though the server may not have answered yet."""
        self._client, self._dial, self._login, self._on_progress = client, dial, login, on_progress
        self._sendable, self._receivable = asyncio.Event(), asyncio.Event()

    def wake(self) -> None:
        """The client may have something to send, or may have ended a transaction."""
        self._receivable.set()
        self._sendable.set()

    async def run(self) -> NoReturn:
        """Raises `Disconnected` when there is no point in trying again."""
        client, backoff = self._client, Backoff(_FIRST_RETRY_S, _LAST_RETRY_S)
        while True:
            began = time.monotonic()
            failure: Exception = ConnectionError()
            try:
                token = await fresh_token(self._login.token)
                async with self._dial() as link:
                    await self._exchange(link, token)
            except (OSError, ProtocolError) as error:
                failure = error
            finally:
                self.is_linked = False
                if client.connected and time.monotonic() - began > 1:
                    backoff.reset()
                client.disconnected()
                self._on_progress()
            closing, client.closing = client.closing, None  # the next try may fail otherwise
            if closing:
                if not closing["retry"]:
                    raise Disconnected(closing["reason"], closing["message"])
                failure = ConnectionError(closing["message"])
            # Once there is a board, a redirect may be a hotel's login page, and is waited out.
            if isinstance(failure, Redirected) and client.metadata.resume is None:
                raise Disconnected("redirected", str(failure))
            self.errors.failed(failure, time.monotonic())
            await asyncio.sleep(backoff.next_s())

    async def _exchange(self, link: Link, token: str | None) -> None:
        """Send and receive on one link, until the server says that it is closing."""
        await link.send(self._client.hello(token, *self._login[1:]))
        self.is_linked, self.errors.cause = True, None
        sender = asyncio.create_task(self._keep_sending(link))
        try:
            try:
                async with asyncio.timeout(_GREETING_S):
                    frame = await link.recv()
            except TimeoutError:
                raise ConnectionError("the server did not answer the hello") from None
            while True:
                while self._client.is_in_transaction:
                    self._receivable.clear()
                    await self._receivable.wait()
                self._client.receive(frame)
                self._on_progress()
                if self._client.closing:
                    return
                frame = await link.recv()
        finally:
            sender.cancel()

    async def _keep_sending(self, link: Link) -> None:
        with suppress(Exception):  # the reader gets the same error, and reports it
            while True:
                self._sendable.clear()
                for frame in self._client.outgoing():
                    await link.send(frame)
                await self._sendable.wait()


class DialErrorLog:
    """Decides when a connection that keeps failing deserves a warning in the log.

    A brief outage is normal, and gets none. A failure that waiting will not mend gets one at once,
    and any other gets one when it has lasted. While the failure goes on, the warning is repeated
    now and then. No cause quotes a URL, a header or a frame, since those hold tokens and users'
    text. Times are seconds on a monotonic clock.
    """

    def __init__(self, label: str) -> None:
        self.cause: str | None = None
        """Why there is no connection now. None while a link is open, and before the first try."""
        self._label = label
        self._began_s: float | None = None
        self._connected_s: float | None = None
        self._warned_s: dict[type | None, float] = {}  # by the kind of failure; None is an outage
        self._warned_last = False  # whether the last word in the log is a warning

    def connected(self, now_s: float) -> None:
        """The client has caught up with the server."""
        self._connected_s = now_s
        if self._warned_last:
            self._warned_last = False
            logger.info("%s is connected again", self._label)

    def failed(self, error: Exception, now_s: float) -> None:
        """A try to connect has failed, or a connection has ended. Another try will follow."""
        was_steady = self._connected_s is not None and now_s - self._connected_s >= _LASTING_S
        if self._began_s is None or was_steady:
            self._began_s, self._warned_s = now_s, {}
        self._connected_s, self.cause = None, _describe(error)
        logger.debug("%s is reconnecting, since %s", self._label, self.cause)

        lasted_s = now_s - self._began_s
        kind = type(error) if isinstance(error, LastingDialError | ProtocolError) else None
        is_brief = kind is None and lasted_s < _LASTING_S
        is_fresh = kind in self._warned_s and now_s - self._warned_s[kind] < _REMIND_S
        if not (is_brief or is_fresh):
            self._warned_s[kind], self._warned_last = now_s, True
            text = "%s has had no steady connection for %d s, and keeps trying: %s"
            logger.warning(text, self._label, lasted_s, self.cause)


def _describe(error: Exception) -> str:
    if isinstance(error, ProtocolError):  # its message can quote a key of the frame
        return f"the server sent a message that this client cannot read ({error.reason})"
    return str(error) or type(error).__name__
