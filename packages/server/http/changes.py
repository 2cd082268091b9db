"""A board's changes: one page, the next page as soon as there is one, or an event stream.

A stream is a series of pages. Each page is read like a request of its own, from `authenticate` on.
So no change is sent to a user whose login has expired, or who has been shut out.

A cursor is a client's resume token as text: a sequence number, and a proof of the log up to there.
So a poller finds out when a backup was restored, even if the log has since grown past its cursor.
"""

import asyncio
import json
import signal
import time
from collections.abc import Awaitable, Callable, Iterator, Mapping, Set
from contextlib import suppress
from functools import partial
from itertools import zip_longest
from typing import Any, NamedTuple, NoReturn, TypeAlias

from pydantic import with_config
from starlette.requests import ClientDisconnect
from starlette.responses import Response, StreamingResponse
from starlette.types import Receive, Scope, Send
from typing_extensions import TypedDict

from ...pacing import paced
from ...protocol.answers import Activity, ActivityVerb
from ...store.reading import BoardLog
from ...sync.log.board_state import BoardState
from ...sync.policy.identity import Credentials
from .. import questions
from ..driver import RoomDriver
from ..rooms import Rooms
from . import parameters
from .call import Call, first_of
from .errors import Failure, Outdated, Unavailable, failure_for
from .preconditions import valid_since

EVENT_STREAM = "text/event-stream"

_THROTTLED_REST_S = 1.0  # It leaves some of the board's rate to those who cannot be slowed.
_STOP_CHECK_S = 0.5
_STREAM_TIMEOUTS = 10
"""A stream ends after this many times `send_timeout_s`. That frees one which nobody reads on a
quiet board, and makes a login that the host's middleware has checked be checked again.
"""


@with_config(use_attribute_docstrings=True)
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


class _Position(TypedDict):
    seq: int
    """The page has all changes up to this sequence number."""
    cursor: str
    """Pass it as `after` for the next page."""
    more: bool
    """The log goes on past `seq`, so ask again at once."""
    reload: bool
    """Entities may have left the caller's sight, or been rewritten. Read a copy afresh."""
    role: str | None
    """The caller's role, on a board with rules to read. If it changes, read a copy afresh."""


class ChangePage(_Position):
    """While `more` is true, ask again at once. If `reload` is true or `role` has changed, a copy of
    the board may be wrong, so read the entities afresh.
    """

    changes: list[Change]


class ActivityPage(TypedDict):
    changes: list[Change]


class _Encoded(NamedTuple):
    seq: int
    json: str


class _Page(NamedTuple):
    changes: list[_Encoded]
    position: _Position
    cursors: Mapping[int, str]
    """The cursor at each change's sequence number."""


_Take: TypeAlias = Callable[[_Page], Awaitable[bool]]
"""Takes a page, and says whether that was the last that it wants."""


async def activity_response(
    driver: RoomDriver, who: Credentials, asked: parameters.Activity
) -> Response:
    found = await questions.activity(driver, who, asked.before, asked.limit, asked.entity)
    return _response(await _encoded(driver, who, found), {})


async def _encoded(driver: RoomDriver, who: Credentials, changes: list[Activity]) -> list[_Encoded]:
    """It works on a thread, since a reveal can have very many changes."""

    def encode(_: None) -> list[_Encoded]:
        return [_Encoded(change.seq, _dump(change._asdict())) for change in paced(changes)]

    return await driver.compute(who.user, "read", lambda _: None, encode) if changes else []


async def _cursors_at(driver: RoomDriver, who: Credentials, seqs: Set[int]) -> dict[int, str]:
    end, log = driver.room.head, BoardLog(driver.log, driver.id)
    token_at = driver.room.board.resume_token  # It reads only the board's secret.

    def make(_: None) -> dict[int, str]:
        heads = (end if seq == end.seq else log.record(seq).head for seq in paced(sorted(seqs)))
        return {seq: f"{seq}-{proof}" for seq, proof in map(token_at, heads)}

    if seqs == {end.seq}:
        return make(None)
    return await driver.compute(who.user, "read", lambda _: None, make)


async def _check_cursor(driver: RoomDriver, who: Credentials, cursor: str) -> None:
    """A cursor from before a rewrite cannot be checked. Its poller is told to reload instead."""
    seq, board = _seq_in(cursor), driver.room.board
    if cursor.isdecimal() or seq < max(board.first_seq, board.rewritten_seq):
        return
    if seq > driver.room.head.seq or await _cursors_at(driver, who, {seq}) != {seq: cursor}:
        message = "the cursor is of another log, as after a restored backup: read the board afresh"
        raise Failure(410, "replaced", message)


def _seq_in(cursor: str) -> int:
    return int(cursor.partition("-")[0])


def _response(changes: list[_Encoded], more_keys: Mapping[str, object]) -> Response:
    listed = ",".join(change.json for change in changes)
    others = "".join(f',"{key}":{_dump(value)}' for key, value in more_keys.items())
    return Response(f'{{"changes":[{listed}]{others}}}', media_type="application/json")


async def changes_response(call: Call, asked: parameters.Changes) -> Response:
    rooms, is_stream = await call.rooms(), EVENT_STREAM in call.request.headers.get("accept", "")
    if (is_stream or asked.wait) and rooms.connections >= rooms.backend.limits.connections:
        raise Unavailable("the server has as many connections as it takes")
    await rooms.watcher.started.wait()
    follower = _Follower(call, rooms, asked)
    page = await call.while_wanted(follower.read())
    if is_stream:
        return _EventStream(call, rooms, follower, page)

    async def take(later: _Page) -> bool:
        nonlocal page
        role, page = page.position["role"], later
        return bool(page.changes) or page.position["reload"] or page.position["role"] != role

    if asked.wait:
        with suppress(TimeoutError):
            async with asyncio.timeout(asked.wait):
                await follower.follow(page, take)
    return _response(page.changes, page.position)


class _Follower:
    def __init__(self, call: Call, rooms: Rooms, asked: parameters.Changes) -> None:
        self._call, self._rooms, self._board, self._limit = call, rooms, asked.board, asked.limit
        self._cursor = asked.last_event_id or asked.after
        self._last_driver: RoomDriver | None = None
        """It has given the cursor. A room ends if its log is replaced, so it needs no check."""
        self._began = time.monotonic()
        self._user: str | None = None
        self._rest_s = 0.0

    async def read(self) -> _Page:
        """The next page. Only the first is refused for the rate. `follow` slows the others."""
        page = None
        while page is None:
            with suppress(Outdated):
                page = await self._try_reading()
            self._check_running()
        return page

    async def _try_reading(self) -> _Page:
        async with self._call.reading(self._board, is_follow_up=bool(self._user)) as (driver, who):
            self._user, found, seq = who.user, list[Activity](), _seq_in(self._cursor)
            if driver is not self._last_driver:
                await _check_cursor(driver, who, self._cursor)
            if seq != driver.room.head.seq:
                found, seq = await questions.changes(driver, who, seq, self._limit)
            changes = await _encoded(driver, who, found)
            cursors = await _cursors_at(driver, who, {seq, *(change.seq for change in changes)})
            position = await driver.read(partial(self._position, who, cursors[seq]))
        wait_s = driver.reads.wait_s(who.user)
        self._cursor, self._last_driver = cursors[seq], driver
        self._rest_s = wait_s and wait_s + _THROTTLED_REST_S
        return _Page(changes, position, cursors)

    def _position(self, who: Credentials, cursor: str, board: BoardState) -> _Position:
        """What the user has lost is not named, since anybody may ask about any stretch of the log.

        A client that resumes is told as much: it gets a snapshot in the same cases.
        """
        reader, after, seq = board.reader(who), _seq_in(self._cursor), _seq_in(cursor)
        shifts = [board.audiences.shifted_seq.get(group, 0) for group in reader.groups]
        shifts += [valid_since(board), *(ended for ended, _ in reader.former_roles)]
        return {
            "seq": seq,
            "cursor": cursor,
            "more": seq < board.head.seq,
            "reload": any(0 < after < shift <= seq for shift in shifts),
            "role": reader.role if board.is_restricted else None,
        }

    async def follow(self, page: _Page, take: _Take) -> None:
        """Give `take` this page, and another whenever the log grows and now and then."""
        self._rooms.count_connection(+1)
        try:
            following = first_of(self._follow(page, take), self._raise_when_stopped())
            await self._call.while_wanted(following)
        finally:
            self._rooms.count_connection(-1)

    async def _follow(self, page: _Page, take: _Take) -> None:
        with self._rooms.watcher.subscribe(self._board) as subscription:
            subscription.notify(None)  # The log may have grown since the page was read.
            while not await take(page):
                if not page.position["more"]:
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
    def __init__(self, call: Call, rooms: Rooms, follower: _Follower, first: _Page) -> None:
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
            last = _event("end", failure_for(error, self._backend.metrics).error)
        with suppress(ClientDisconnect):
            await self._write(send, last, _STOP_CHECK_S, is_last=True)

    async def _send_events(self, send: Send) -> None:
        timeout_s = self._backend.limits.send_timeout_s
        ends_at = time.monotonic() + _STREAM_TIMEOUTS * timeout_s
        heartbeat_at = 0.0

        async def take(page: _Page) -> bool:
            nonlocal heartbeat_at
            if events := "".join(self._events(page)):
                await self._write(send, events, timeout_s)
            if events or time.monotonic() >= heartbeat_at:
                heartbeat_at = time.monotonic() + timeout_s / 3
                # This write waits for a slow reader, so no page is read that would lie waiting.
                await self._write(send, f"id: {page.position['cursor']}\n\n", timeout_s)
            return time.monotonic() > ends_at

        await self._follower.follow(self._first, take)

    def _events(self, page: _Page) -> Iterator[str]:
        """Only an entry's last change has an id, so a stream that is cut resumes with all of it."""
        changes, position, cursors = page
        if position["role"] != self._role:
            self._role = position["role"]
            yield _event("role", self._role)
        if position["reload"]:
            yield _event("reload", {})
        for change, later in zip_longest(changes, changes[1:]):
            id = "" if later and later.seq == change.seq else f"id: {cursors[change.seq]}\n"
            yield f"{id}data: {change.json}\n\n"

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


def _event(name: str, data: object) -> str:
    return f"event: {name}\ndata: {_dump(data)}\n\n"


# It writes ASCII, since some readers of a stream take U+2028 and its like for the end of a line.
_dump = json.JSONEncoder(separators=(",", ":")).encode
