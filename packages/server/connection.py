"""One client's connection, from its hello to its end, over a WebSocket or in process."""

import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from ..client.link import Link
from ..protocol.client_messages import Hello, Question, parse_hello
from ..protocol.errors import ProtocolError
from ..protocol.frames import Frame, Parcel, decode_client_frame
from ..protocol.server_messages import Closing, closing
from ..store.base import UnknownBoard
from ..sync.client.sender import WINDOW_MESSAGES
from ..sync.identity import Credentials, digest_of
from ..sync.policy.hooks import AuthorizationRequest
from ..sync.room.effects import Ask, Consult
from ..sync.room.history import Forgotten
from .backend import SearchOff
from .consulting import consult
from .driver import Guest, RoomDriver
from .heartbeat import Receipts
from .questions import answer
from .rooms import Rooms
from .send_queue import Outlet

_MAX_BACKLOG_BYTES = 2 * 1024 * 1024  # more than a client that keeps to its window can have
_MAX_UNTAKEN_BYTES = 4 * 1024 * 1024
_FRAME_OVERHEAD_BYTES = 64
_MESSAGES_PER_PIECE = 100

Messages = tuple[Any, ...]
Identify = Callable[[Hello], Awaitable[Credentials | None]]


class LinkClosed(ConnectionError):
    """The other end has gone."""


async def converse(
    rooms: Rooms, board: str, link: Link, identify: Identify, throttled: bool = True
) -> Closing | None:
    """Serve a link until it ends. Returns the server's `closing` message, if it sent one."""
    rooms.count_connection(+1)
    text, hello = True, None
    try:
        async with asyncio.timeout(rooms.backend.limits.hello_timeout_s):
            frame = await link.recv()
        text = isinstance(frame, str)
        first, *rest = decode_client_frame(frame)
        hello = parse_hello(first)
        await rooms.watcher.started.wait()
        asked_at = time.monotonic()
        if rooms.connections > rooms.backend.limits.connections:
            last = closing("unavailable", "the server has as many connections as it takes")
        elif (who := await identify(hello)) is None or not await rooms.may_admit(board, who):
            last = closing("unauthorized", "the token or login does not open this board")
        else:
            async with rooms.borrow(board) as room:
                if room.failing:  # The client's messages would pile up, and outlast its connection.
                    last = closing("unavailable", "the server's store is failing")
                elif rooms.is_outdated(who.user, asked_at):
                    last = closing("unavailable", "the login must be checked again")
                else:
                    visit = _Visit(rooms, room, who, text, hello.get("compact", False), throttled)
                    return await visit.run(link, hello, tuple(rest), len(frame))
    except LinkClosed:
        return None
    except UnknownBoard as error:
        last = closing("unknown_board", str(error))
    except Exception as error:
        last = closing("unavailable", "the board cannot be opened now")
        if hello is None and isinstance(error, TimeoutError):
            last = closing("unavailable", "no hello came in time")
        elif hello is None and isinstance(error, ProtocolError):
            last = closing(error.reason, str(error))
        elif not rooms.closing:
            rooms.backend.failed("connection", ascii(board)[1:-1][:64], error)
    finally:
        rooms.count_connection(-1)
    with suppress(LinkClosed):
        await link.send(Parcel([last]).frames(text)[0])
    return last


class _Visit:
    def __init__(
        self,
        rooms: Rooms,
        room: RoomDriver,
        who: Credentials,
        text: bool,
        compact: bool,
        throttled: bool,
    ) -> None:
        self._rooms, self._room, self._who, self._throttled = rooms, room, who, throttled
        self._receipts = Receipts(room.backend.limits) if throttled else None
        self._outlet = Outlet(text, room.backend.limits, self._receipts, room.share, compact)
        self._untaken: deque[Frame] = deque()
        self._pieces: list[tuple[Messages, int]] = []
        """What is left of the frame that is being taken, with the next piece last."""
        self._end: LinkClosed | None = None
        self._arrived = asyncio.Event()
        self._untaken_bytes = 0
        self._guest = Guest(self._outlet, self._ask, digest_of(who.user))
        self._consulting: asyncio.Task[None] | None = None
        self._answering: asyncio.Task[None] | None = None
        """This task runs only while there are questions, since most connections ask none."""
        self._questions: list[Ask] = []
        self._is_over = False

    async def run(self, link: Link, hello: Hello, rest: Messages, size: int) -> Closing | None:
        room, guest = self._room, self._guest
        room.core.join(guest, hello, self._who)
        room.kick()
        work = (
            self._listen(link),
            self._read(rest, size),
            self._outlet.pour(link.send, room.backend.courier),
        )
        tasks = [asyncio.create_task(part) for part in work]
        try:
            with room.hosting(guest):
                done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            self._is_over = True
            for task in filter(None, [*tasks, self._consulting, self._answering]):
                task.cancel()
        if self._outlet.is_dropped:
            room.backend.metrics.dropped.inc()
        for error in [task.exception() for task in done]:
            if error:
                raise error
        return self._outlet.last_word

    async def _listen(self, link: Link) -> None:
        """Receive even while the client's messages must wait their turn.

        Otherwise its pongs would wait too, and some ASGI servers would buffer without a bound.
        """
        try:
            while self._untaken_bytes <= _MAX_UNTAKEN_BYTES:
                frame = await link.recv()
                if not (self._receipts and self._receipts.take_pong(frame)):
                    self._untaken_bytes += len(frame) + _FRAME_OVERHEAD_BYTES
                    self._untaken.append(frame)
                    self._room.backend.beat.call(self._room.id, self._arrived.set)
                    if self._untaken_bytes > _MAX_UNTAKEN_BYTES:
                        self._arrived.set()
                        await asyncio.sleep(0)  # Give `_read` a chance to catch up.
        except LinkClosed as end:
            self._end = end  # what came before the end is still taken
            self._arrived.set()
            await asyncio.Future()
        self._outlet.last_word = closing("too_slow", "the client sent too far ahead of its answers")

    async def _read(self, rest: Messages, size: int) -> None:
        """Hand the client's messages to the core, as fast as the user's rate allows.

        `rest` came in the hello's frame. It counts too, or reconnecting would get around the rate.
        """
        room, untaken = self._room, self._untaken
        if await self._wait_until_due():
            self._accept(rest, size, hellos=1)
        while True:
            while not (self._pieces or untaken):
                if self._end:
                    raise self._end
                self._arrived.clear()
                await self._arrived.wait()
            if self._pieces or await self._wait_until_due():
                async with room.share.turn() as is_time_up:
                    self._take()
                    while (self._pieces or (untaken and self._is_due())) and not is_time_up():
                        self._take()
                room.kick()
            else:
                self._untaken_bytes -= len(untaken.popleft()) + _FRAME_OVERHEAD_BYTES

    async def _wait_until_due(self) -> bool:
        """Wait until a frame may be taken. False if the server is stopping, and takes no more."""
        room = self._room
        while room.core.backlog(self._guest) > _MAX_BACKLOG_BYTES:
            await room.progress()
        if self._throttled:
            await room.writes.wait(self._who.user)
        return not self._rooms.closing

    def _is_due(self) -> bool:
        """Whether the next frame need not wait."""
        if self._throttled and self._room.writes.wait_s(self._who.user):
            return False
        return self._room.core.backlog(self._guest) <= _MAX_BACKLOG_BYTES

    def _take(self) -> None:
        """Hand the core one piece of a frame. Nearly every frame is one piece."""
        if not self._pieces:
            frame = self._untaken.popleft()
            self._untaken_bytes -= len(frame) + _FRAME_OVERHEAD_BYTES
            self._accept(self._room.core.unpack(self._guest, frame), len(frame))
        if self._pieces:
            self._room.core.receive_messages(self._guest, *self._pieces.pop())

    def _accept(self, messages: Messages, size: int, hellos: int = 0) -> None:
        """Charge the user for a frame, and cut it into pieces."""
        room, cost = self._room, max(1, hellos + len(messages), size / 1024)
        # A stranger must not use up the board's rate.
        if self._throttled and room.core.board.role_of(self._who):
            room.writes.charge(self._who.user, cost)
        for at in reversed(range(0, len(messages), _MESSAGES_PER_PIECE)):
            some = messages[at : at + _MESSAGES_PER_PIECE]
            self._pieces.append((some, size * len(some) // len(messages)))

    async def _consult(self, requests: Sequence[AuthorizationRequest]) -> None:
        results = await consult(self._room.core.hooks, requests)
        self._room.core.consulted(self._guest, results)
        self._room.kick()

    def _ask(self, ask: Ask | Consult) -> None:
        if self._is_over:  # The client has just left, and nothing would cancel a new task.
            return
        if isinstance(ask, Consult):
            self._consulting = asyncio.create_task(self._consult(ask.requests))
        elif len(self._questions) >= WINDOW_MESSAGES:
            message = f"{WINDOW_MESSAGES:,} questions may wait at most"
            self._refuse(ask.question, "too_large", message)
        else:
            self._questions.append(ask)
            if not self._answering or self._answering.done():
                self._answering = asyncio.create_task(self._answer())

    async def _answer(self) -> None:
        room, user = self._room, self._who.user
        while self._questions:
            _, _, question, is_old = self._questions.pop(0)
            if self._throttled:
                await room.reads.wait(user)
                room.reads.charge(user, 1)
            try:
                items = await answer(room, user, question, is_old)
            except SearchOff as error:
                self._refuse(question, "unavailable", str(error))
            except Forgotten as error:
                self._refuse(question, "forgotten", str(error))
            except Exception as error:
                room.backend.failed(question["type"], room.id, error)
                self._refuse(question, "unavailable", "the server cannot answer this now")
            else:
                await self._outlet.sent(_parcels(question["id"], items))

    def _refuse(self, question: Question, reason: str, message: str) -> None:
        refusal = {"type": "refused", "id": question["id"], "reason": reason, "message": message}
        self._outlet.put(Parcel([refusal]))


def _parcels(id: int, items: Iterable[object]) -> Iterator[Parcel]:
    for item in items:
        yield Parcel([{"type": "item", "id": id, "item": item}])
    yield Parcel([{"type": "done", "id": id}])
