"""What waits to be sent on one connection. It is bounded, so a client can't hold up the others."""

import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Callable, Iterator
from contextlib import nullcontext
from typing import TypeAlias

from ..protocol.frames import Frame, Parcel
from ..protocol.server_messages import Closing, closing
from .courier import Courier
from .heartbeat import Receipts
from .limits import Limits
from .scheduler import Share

_FRAME_CPU_S, _BYTE_CPU_S = 40e-6, 4e-9  # a send may wait, so its cost cannot be measured

Send: TypeAlias = Callable[[Frame], Awaitable[None]]


class Outlet:
    def __init__(
        self,
        text: bool,
        limits: Limits,
        receipts: Receipts | None = None,
        share: Share | None = None,
        compact: bool = False,
    ) -> None:
        """A client in this process needs no `receipts`. Sending counts against `share`."""
        self._share, self._compact = share, compact
        self.last_word: Closing | None = None
        self.is_dropped = False
        """The client was not reading, so `pour` has given up."""
        self._text, self._limits, self._receipts = text, limits, receipts
        self._queue: deque[Frame | Iterator[Parcel]] = deque()
        self._bytes = 0
        self._courier: Courier | None = None
        self._is_called = False
        self._carrier: asyncio.Task[None] | None = None
        """The courier's task that is sending here now."""
        self._ended = asyncio.Event()
        self._error: Exception | None = None
        self._sending_since: float | None = None

    def put(self, parcel: Parcel) -> None:
        self._check_trust()
        self._enqueue(parcel)

    def _enqueue(self, parcel: Parcel) -> None:
        if self._bytes > self._limits.send_queue_bytes:
            self._drop()
        elif not self.last_word:
            for frame in parcel.frames(self._text, self._compact):
                self._queue.append(frame)
                self._bytes += len(frame)
            self._call()

    def stream(self, parcels: Iterator[Parcel]) -> None:
        """Queue parcels that are made only as fast as the client reads them."""
        self._check_trust()
        if not self.last_word:
            self._queue.append(parcels)
            self._call()

    async def sent(self, parcels: Iterator[Parcel]) -> None:
        """Like `stream`, but wait until the last parcel has been sent."""
        taken = asyncio.Event()

        def then_tell() -> Iterator[Parcel]:
            yield from parcels
            taken.set()

        self.stream(then_tell())
        await taken.wait()

    def close(self, message: Closing) -> None:
        self._enqueue(Parcel([message]))
        self.last_word = self.last_word or message

    def check_pace(self) -> None:
        since = self._sending_since
        stuck = since is not None and time.monotonic() - since > self._limits.send_timeout_s
        if stuck or (self._receipts and self._receipts.overdue):
            self._drop()
        elif self._receipts and self._receipts.check_silence():
            self._call()

    def _check_trust(self) -> None:
        """Close if the client answers no pings. The queue is sent first, even a large snapshot."""
        if self._receipts and self._receipts.trust_spent and not self.last_word:
            self.close(closing("too_slow", "the client answers no pings, and must connect again"))

    def _drop(self) -> None:
        self._queue.clear()
        self.last_word = closing("too_slow", "the client was not reading")
        self.is_dropped = True
        self._ended.set()

    async def pour(self, send: Send, courier: Courier) -> None:
        """Send until the `closing` message is out, or the client is dropped."""
        self._send, self._courier = send, courier
        self._call()
        try:
            await self._ended.wait()
        finally:
            self._ended.set()
            if self._carrier:
                self._carrier.cancel()
        if self._error:
            raise self._error

    def _call(self) -> None:
        if self._courier and not self._is_called:
            self._is_called = True
            self._courier.call(self._flush)

    async def _flush(self, carrier: asyncio.Task[None]) -> None:
        if self._ended.is_set():
            return
        self._carrier = carrier
        try:
            if not self._queue:
                await self._ping()
            while self._queue:
                if isinstance(item := self._queue.popleft(), (bytes, str)):
                    self._bytes -= len(item)
                    await self._send_frame(item)
                else:
                    await self._send_next(item)
        except Exception as error:
            self._error = error
        self._carrier, self._sending_since, self._is_called = None, None, False
        if self.last_word or self._error:
            self._ended.set()

    async def _send_next(self, parcels: Iterator[Parcel]) -> None:
        self._sending_since = time.monotonic()
        async with self._share.turn() if self._share else nullcontext():
            parcel = next(parcels, None)
            frames = parcel.frames(self._text, self._compact) if parcel else []
        if frames:
            self._queue.appendleft(parcels)
            for frame in frames:
                await self._send_frame(frame)
            await asyncio.sleep(0)  # a send that doesn't block lets nobody else run

    async def _send_frame(self, frame: Frame) -> None:
        self._sending_since, receipts = time.monotonic(), self._receipts
        while receipts and not receipts.count(frame):
            await receipts.next_pong()
        if self._share and self._share.owe(_FRAME_CPU_S + _BYTE_CPU_S * len(frame)):
            await self._share.pay()
        await self._send(frame)
        if receipts and receipts.ping_due:
            await self._ping()

    async def _ping(self) -> None:
        is_over = self.last_word and not self._queue
        if self._receipts and self._receipts.ping_due and not is_over:
            self._sending_since = time.monotonic()
            await self._send(self._receipts.ping().frames(self._text)[0])
