"""A board's changes: one page, the next page as soon as there is one, or an event stream.

A stream is a series of pages. Each page is read like a request of its own, from `authenticate` on.
So no change is sent to a user whose login has expired, or who has been shut out.
"""

import asyncio
import json
import signal
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import zip_longest
from typing import Any, NoReturn, TypeAlias, cast

from starlette.requests import ClientDisconnect
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.types import Receive, Scope, Send
from typing_extensions import TypedDict

from ...protocol.answers import Activity, ActivityVerb
from ...sync.log.board_state import BoardState
from ...sync.policy.identity import Credentials
from .. import questions
from ..rooms import Rooms
from . import parameters
from .call import Call, first_of
from .errors import Unauthorized, Unavailable, charge, failure_for

EVENT_STREAM = "text/event-stream"

_LATER_PAGE_COST = 0.1  # in reads, beside its CPU time
_THROTTLED_REST_S = 1.0  # It leaves some of the board's rate to those who cannot be slowed.
_STOP_CHECK_S = 0.5
_STREAM_TIMEOUTS = 10
"""A stream ends after this many times `send_timeout_s`. That frees one which nobody reads on a
quiet board, and makes a login that the host's middleware has checked be checked again.
"""


class Change(TypedDict):
    """A change to one entity."""

    seq: int
    at_ms: int
    """When the server took it, in milliseconds since 1970."""
    verb: ActivityVerb
    """An entity that comes into the caller's sight has `show`. `restore` is out of the trash."""
    id: str
    kind: str
    user: str | None
    """The id of whoever made the change, where the board shows authors."""
    name: str | None
    before: dict[str, Any]
    """The fields that changed, as they were. It is empty for `create` and `show`."""
    after: dict[str, Any]
    """The same fields as they became, or all of the fields for `create` and `show`."""


class ChangePage(TypedDict):
    changes: list[Change]
    seq: int
    """Pass it as `after` for the next page."""
    more: bool
    """The log goes on past `seq`, so ask again at once."""
    reload: bool
    """The caller may have lost sight of entities, or a user was erased. Read a copy afresh."""
    role: str | None
    """The caller's role, on a board with rules to read. If it changes, read a copy afresh."""


class ActivityPage(TypedDict):
    changes: list[Change]


_Take: TypeAlias = Callable[[ChangePage], Awaitable[bool]]
"""Takes a page, and says whether that was the last that it wants."""


def as_json(change: Activity) -> Change:
    return cast(Change, change._asdict())


async def changes_response(call: Call, asked: parameters.Changes) -> Response:
    rooms, is_stream = await call.rooms(), EVENT_STREAM in call.request.headers.get("accept", "")
    if (is_stream or asked.wait) and rooms.connections >= rooms.backend.limits.connections:
        raise Unavailable("the server has as many connections as it takes")
    await rooms.watcher.started.wait()
    follower = _Follower(call, rooms, asked)
    page = await call.while_wanted(follower.read())
    if is_stream:
        return _EventStream(call, rooms, follower, page)

    async def take(later: ChangePage) -> bool:
        nonlocal page
        has_news = bool(later["changes"]) or later["reload"] or later["role"] != page["role"]
        page = later
        return has_news

    if asked.wait:
        with suppress(TimeoutError):
            async with asyncio.timeout(asked.wait):
                await follower.follow(page, take)
    return JSONResponse(page)


class _Follower:
    def __init__(self, call: Call, rooms: Rooms, asked: parameters.Changes) -> None:
        self._call, self._rooms, self._board, self._limit = call, rooms, asked.board, asked.limit
        self._seq = asked.after if asked.last_event_id is None else asked.last_event_id
        self._began = time.monotonic()
        self._user: str | None = None
        self._rest_s = 0.0

    async def read(self) -> ChangePage:
        """The next page. Only the first is refused for the rate. `follow` slows the others."""
        while True:
            async with self._call.enter(self._board) as (driver, who):
                if self._user is None:
                    charge(driver.reads, who.user, 1)
                else:
                    driver.reads.charge(who.user, _LATER_PAGE_COST)
                self._user, found, seq = who.user, list[Activity](), self._seq
                if seq != driver.room.head.seq:
                    found, seq = await questions.changes(driver, who, seq, self._limit)
                page = await driver.read(partial(self._page, who, found, seq))
                wait_s = driver.reads.wait_s(who.user)
            self._check_running()
            if not driver.room.ended:  # Otherwise the page may hold what has just been erased.
                self._seq, self._rest_s = seq, wait_s and wait_s + _THROTTLED_REST_S
                return page

    def _page(
        self, who: Credentials, found: list[Activity], seq: int, board: BoardState
    ) -> ChangePage:
        """What the user has lost is not named, since anybody may ask about any stretch of the log.

        A client that resumes is told as much: it gets a snapshot in the same cases.
        """
        reader = board.reader(who)
        if reader.role is None:
            raise Unauthorized
        shifts = [board.audiences.shifted_seq.get(group, 0) for group in reader.groups]
        shifts += [board.rewritten_seq, *(ended for ended, _ in reader.former_roles)]
        return {
            "changes": list(map(as_json, found)),
            "seq": seq,
            "more": seq < board.head.seq,
            "reload": any(0 < self._seq < shift <= seq for shift in shifts),
            "role": reader.role if board.is_restricted else None,
        }

    async def follow(self, page: ChangePage, take: _Take) -> None:
        """Give `take` this page, and another whenever the log grows and now and then."""
        self._rooms.count_connection(+1)
        try:
            following = first_of(self._follow(page, take), self._raise_when_stopped())
            await self._call.while_wanted(following)
        finally:
            self._rooms.count_connection(-1)

    async def _follow(self, page: ChangePage, take: _Take) -> None:
        with self._rooms.watcher.subscribe(self._board) as subscription:
            subscription.notify(None)  # The log may have grown since the page was read.
            while not await take(page):
                if not page["more"]:
                    with suppress(TimeoutError):
                        async with asyncio.timeout(self._rooms.backend.limits.send_timeout_s / 2):
                            await subscription.wait()
                await asyncio.sleep(self._rest_s)
                self._check_running()
                page = await self.read()

    async def _raise_when_stopped(self) -> NoReturn:
        while True:
            await asyncio.sleep(_STOP_CHECK_S)
            self._check_running()

    def _check_running(self) -> None:
        if self._rooms.closing or _is_uvicorn_exiting():
            raise Unavailable("the server is shutting down")
        if self._user and self._rooms.logins.is_outdated(self._user, self._began):
            raise Unavailable("the login must be checked again")


def _is_uvicorn_exiting() -> bool:
    """uvicorn ends the lifespan only once every response has ended, and ASGI has no earlier notice.

    So this looks at the server whose method handles the signal to stop.
    """
    server = getattr(signal.getsignal(signal.SIGTERM), "__self__", None)
    return bool(getattr(server, "should_exit", False))


class _EventStream(StreamingResponse):
    def __init__(self, call: Call, rooms: Rooms, follower: _Follower, first: ChangePage) -> None:
        # Without that header, nginx holds the events back until its buffer is full.
        super().__init__((), headers={"X-Accel-Buffering": "no"}, media_type=EVENT_STREAM)
        self._call, self._backend, self._follower = call, rooms.backend, follower
        self._first = first
        self._role: str | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
        last = ""
        try:
            if scope["method"] != "HEAD":
                await self._send_events(send)
        except ClientDisconnect:
            return
        except Exception as error:
            last = _event(failure_for(error, self._backend.metrics).error, "end")
        with suppress(ClientDisconnect):
            await self._write(send, last, _STOP_CHECK_S, is_last=True)

    async def _send_events(self, send: Send) -> None:
        timeout_s = self._backend.limits.send_timeout_s
        ends_at = time.monotonic() + _STREAM_TIMEOUTS * timeout_s
        heartbeat_at = 0.0

        async def take(page: ChangePage) -> bool:
            nonlocal heartbeat_at
            if events := "".join(self._events(page)):
                await self._write(send, events, timeout_s)
            if events or time.monotonic() >= heartbeat_at:
                heartbeat_at = time.monotonic() + timeout_s / 3
                # This write waits for a slow reader, so no page is read that would lie waiting.
                await self._write(send, f"id: {page['seq']}\n\n", timeout_s)
            return time.monotonic() > ends_at

        await self._follower.follow(self._first, take)

    def _events(self, page: ChangePage) -> Iterator[str]:
        """Only an entry's last change has an id, so a stream that is cut resumes with all of it."""
        if page["role"] != self._role:
            self._role = page["role"]
            yield _event(self._role, "role")
        if page["reload"]:
            yield _event({}, "reload")
        changes = page["changes"]
        for change, later in zip_longest(changes, changes[1:]):
            is_last = later is None or later["seq"] != change["seq"]
            yield f"id: {change['seq']}\n" * is_last + _event(change)

    async def _write(self, send: Send, text: str, timeout_s: float, is_last: bool = False) -> None:
        message = {"type": "http.response.body", "body": text.encode(), "more_body": not is_last}
        try:
            async with asyncio.timeout(timeout_s):
                await send(message)
        except TimeoutError:
            self._backend.metrics.dropped.inc()
            raise ClientDisconnect from None
        except OSError:
            raise ClientDisconnect from None


def _event(data: object, name: str | None = None) -> str:
    """The JSON is ASCII, since some readers take U+2028 and its like for the end of a line."""
    line = f"data: {json.dumps(data, separators=(',', ':'))}\n\n"
    return f"event: {name}\n{line}" if name else line
