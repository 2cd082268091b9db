"""One client's connection, from its hello to its end, over a WebSocket or in process."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterable, Iterator
from contextlib import suppress
from typing import Protocol

from ..client.link import Link
from ..protocol.client_messages import Hello, Question, parse_hello
from ..protocol.errors import ProtocolError
from ..protocol.frames import Codec, Frame, Parcel, decode_client_frame
from ..protocol.server_messages import Closing, closing
from ..store.base import UnknownBoard
from ..sync.client.outbox import WINDOW_MESSAGES
from ..sync.policy.identity import Credentials, digest_of
from ..sync.room.effects import Ask, Authorize, Close, Effect, Send, Stream
from ..sync.room.history import OutsideTheLog
from .authorization import authorize
from .backend import SearchOff
from .driver import RoomDriver
from .heartbeat import Heartbeat
from .questions import answer
from .rooms import Rooms
from .send_queue import SendQueue
from .throttle import ConnectionRate

_MAX_INBOX_BYTES = 6 * 1024 * 1024  # far more than a client that keeps to its window can have
_TOO_FAR_AHEAD = "the client sent too far ahead of its answers"

Identify = Callable[[Hello], Awaitable[Credentials | None]]


class LinkClosed(ConnectionError):
    """The other end has gone."""


class Shortcut(Protocol):
    """A way past a link's tasks, for the frames that need not wait. The link carries the rest."""

    listener: Callable[[Frame], None] | None
    """While it is set, it may be given a frame in place of the link, but never out of order."""

    def write(self, frame: Frame, /) -> bool:
        """Send the frame now. False if it must go by the link."""


async def serve(
    rooms: Rooms,
    board: str,
    link: Link,
    identify: Identify,
    is_remote: bool = True,
    shortcut: Shortcut | None = None,
) -> Closing | None:
    """Serve a link until it ends. Returns the server's `closing` message, if it sent one."""
    rooms.count_connection(+1)
    text, hello = True, None
    try:
        async with asyncio.timeout(rooms.backend.limits.hello_timeout_s):
            frame = await link.recv()
        text = isinstance(frame, str)
        hello = parse_hello(decode_client_frame(frame)[0])
        await rooms.watcher.started.wait()
        asked_at = time.monotonic()
        if rooms.connections > rooms.backend.limits.connections:
            last = closing("unavailable", "the server has as many connections as it takes")
        elif (who := await identify(hello)) is None or not await rooms.may_admit(board, who):
            last = closing("unauthorized", "the token or login does not open this board")
        else:
            async with rooms.borrow(board) as driver:
                if driver.is_failing:  # The client's messages would pile up, and outlast it.
                    last = closing("unavailable", "the server's store is failing")
                elif rooms.logins.is_outdated(who.user, asked_at):
                    last = closing("unavailable", "the login must be checked again")
                else:
                    codec = text, hello.get("compact", False)
                    connection = Connection(rooms, driver, link, shortcut, who, codec, is_remote)
                    return await connection.run(hello, frame)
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


class Connection:
    """The I/O of one session. It runs in the task that the ASGI server gave to the socket."""

    def __init__(
        self,
        rooms: Rooms,
        driver: RoomDriver,
        link: Link,
        shortcut: Shortcut | None,
        who: Credentials,
        codec: Codec,
        is_remote: bool,
    ) -> None:
        """A client in this process is trusted to read, and is held to no rate."""
        backend = rooms.backend
        self.user_digest = digest_of(who.user)
        self._rooms, self._driver, self._link, self._who = rooms, driver, link, who
        self._heartbeat = Heartbeat(backend.limits) if is_remote else None
        self._rate = ConnectionRate(driver.writes, who.user, self._wake) if is_remote else None
        self._queue = SendQueue(
            link.send,
            codec,
            self._stop_reading,
            backend.sender,
            driver.budget,
            backend.limits,
            self._heartbeat,
            shortcut.write if shortcut else None,
        )
        self._shortcut = shortcut
        self._reading: asyncio.Timeout | None = None
        self._authorizing: asyncio.Task[None] | None = None
        self._answering: asyncio.Task[None] | None = None
        """This task runs only while there are questions, since most connections ask none."""
        self._questions: list[Question] = []

    async def run(self, hello: Hello, frame: Frame) -> Closing | None:
        driver, queue = self._driver, self._queue
        try:
            with driver.hosting(self), suppress(TimeoutError):
                async with asyncio.timeout(None) as self._reading:
                    driver.room.join(self, hello, self._who, self._rate, frame)
                    driver.wake()
                    await self._read()
        finally:
            self._reading = None
            if self._shortcut:
                self._shortcut.listener = None
            queue.end()
            for task in filter(None, [self._authorizing, self._answering]):
                task.cancel()
        if queue.is_dropped:
            driver.backend.metrics.dropped.inc()
        if queue.error:
            raise queue.error
        return queue.closing

    async def _read(self) -> None:
        """Receive even while the client's messages must wait their turn.

        Otherwise its pongs would wait too, and some ASGI servers would buffer without a bound.
        """
        if self._shortcut:
            self._shortcut.listener = self._listen
        while self._reading:
            self._receive(await self._link.recv())

    def _listen(self, frame: Frame) -> None:
        """The socket calls this outside the connection's task, so `run` is left to raise."""
        try:
            self._receive(frame)
        except Exception as error:
            self._queue.error = error
            self._stop_reading()

    def _receive(self, frame: Frame) -> None:
        driver, heartbeat = self._driver, self._heartbeat
        if (heartbeat and heartbeat.take_pong(frame)) or self._rooms.closing or not self._reading:
            return
        if driver.room.receive(self, frame) > _MAX_INBOX_BYTES:
            self._queue.closing = closing("too_slow", _TOO_FAR_AHEAD)
            self._stop_reading()
        driver.wake()

    def _stop_reading(self) -> None:
        reading, self._reading = self._reading, None
        if reading:
            reading.reschedule(0)

    def _wake(self) -> None:
        self._driver.room.wake(self)
        self._driver.wake()

    # What the room asks for

    def deliver(self, effect: Effect) -> None:
        if isinstance(effect, Send):  # the commonest by far, and `match` is slow
            self._queue.put(effect.parcel)
            return
        match effect:
            case Stream():
                self._queue.stream(effect.parcels)
            case Close():
                self._queue.close(effect.message)
            case _ if not self._reading:  # The client has left, and nothing would end a new task.
                pass
            case Authorize():
                self._authorizing = asyncio.create_task(authorize(self._driver, effect))
            case Ask():
                self._ask(effect.question)

    def check_pace(self) -> None:
        self._queue.check_pace()

    def cut_backlog(self) -> None:
        self._queue.cut_backlog()

    def _ask(self, question: Question) -> None:
        if len(self._questions) >= WINDOW_MESSAGES:
            self._refuse(question, "too_large", f"{WINDOW_MESSAGES:,} questions may wait at most")
            return
        self._questions.append(question)
        if not self._answering or self._answering.done():
            self._answering = asyncio.create_task(self._answer())

    async def _answer(self) -> None:
        driver, user = self._driver, self._who.user
        while self._questions:
            question = self._questions.pop(0)
            if self._rate:
                await driver.reads.wait(user)
                driver.reads.charge(user, 1)
            try:
                items = await answer(driver, self._who, question)
            except SearchOff as error:
                self._refuse(question, "unavailable", str(error))
            except OutsideTheLog as error:
                self._refuse(question, error.reason, str(error))
            except Exception as error:
                driver.backend.failed(question["type"], driver.id, error)
                self._refuse(question, "unavailable", "the server cannot answer this now")
            else:
                await self._queue.stream_and_wait(_parcels(question["id"], items))

    def _refuse(self, question: Question, reason: str, message: str) -> None:
        refusal = {"type": "refused", "id": question["id"], "reason": reason, "message": message}
        self._queue.put(Parcel([refusal]))


def _parcels(id: int, items: Iterable[object]) -> Iterator[Parcel]:
    for item in items:
        yield Parcel([{"type": "item", "id": id, "item": item}])
    yield Parcel([{"type": "done", "id": id}])
