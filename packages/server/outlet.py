"""What waits to be sent on one connection. It is bounded, so a client can't hold up the others."""

import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Callable, Iterator
from contextlib import nullcontext

from ..protocol.frames import Frame, Parcel
from ..protocol.server_messages import Closing, closing
from .limits import Limits
from .receipts import Receipts
from .turns import Share

_FRAME_CPU_S, _BYTE_CPU_S = 40e-6, 4e-9  # a send may wait, so its cost cannot be measured


class Outlet:
    def __init__(
        self,
        text: bool,
        limits: Limits,
        receipts: Receipts | None = None,
        share: Share | None = None,
    ) -> None:
        """A client in this process needs no `receipts`. Sending takes its turns from `share`."""
        self._share = share
        self.last_word: Closing | None = None
        self.dropped = asyncio.Event()
        """The client is not reading. Stop `pour`, which may be stuck."""
        self._text, self._limits, self._receipts = text, limits, receipts
        self._queue: deque[Frame | Iterator[Parcel]] = deque()
        self._bytes = 0
        self._ready = asyncio.Event()
        self._sending_since: float | None = None

    def put(self, parcel: Parcel) -> None:
        self._check_trust()
        self._enqueue(parcel)

    def _enqueue(self, parcel: Parcel) -> None:
        if self._bytes > self._limits.send_queue_bytes:
            self._drop()
        elif not self.last_word:
            for frame in parcel.frames(self._text):
                self._queue.append(frame)
                self._bytes += len(frame)
            self._ready.set()

    def stream(self, parcels: Iterator[Parcel]) -> None:
        """These are made only as the client takes them."""
        self._check_trust()
        if not self.last_word:
            self._queue.append(parcels)
            self._ready.set()

    async def sent(self, parcels: Iterator[Parcel]) -> None:
        """`stream`, and wait until the last has been taken."""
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
        elif self._receipts and self._receipts.ping_due:
            self._ready.set()

    def _check_trust(self) -> None:
        """What is under way is sent first, so that even the largest snapshot gets through."""
        if self._receipts and self._receipts.trust_spent and not self.last_word:
            self.close(closing("too_slow", "the client answers no pings, and must connect again"))

    def _drop(self) -> None:
        self._queue.clear()
        self.last_word = closing("too_slow", "the client was not reading")
        self.dropped.set()

    async def pour(self, send: Callable[[Frame], Awaitable[None]]) -> None:
        """Send until the last word is out."""
        while self._queue or not self.last_word:
            if not self._queue:
                self._sending_since = None
                self._ready.clear()
                await self._ready.wait()
                self._sending_since = time.monotonic()
                await self._ping_if_due(send)
                continue
            self._sending_since = time.monotonic()
            item = self._queue.popleft()
            if isinstance(item, bytes | str):
                self._bytes -= len(item)
                await self._send(send, item)
            elif frames := await self._next_frames(item):
                self._queue.appendleft(item)
                for frame in frames:
                    await self._send(send, frame)
                await asyncio.sleep(0)  # a send that doesn't block lets nobody else run

    async def _next_frames(self, parcels: Iterator[Parcel]) -> list[Frame]:
        async with self._share.turn() if self._share else nullcontext():
            parcel = next(parcels, None)
            return parcel.frames(self._text) if parcel else []

    async def _send(self, send: Callable[[Frame], Awaitable[None]], frame: Frame) -> None:
        if receipts := self._receipts:
            await receipts.room()
            receipts.count(frame)
        if self._share:
            await self._share.pay(_FRAME_CPU_S + _BYTE_CPU_S * len(frame))
        await send(frame)
        await self._ping_if_due(send)

    async def _ping_if_due(self, send: Callable[[Frame], Awaitable[None]]) -> None:
        is_over = self.last_word and not self._queue
        if self._receipts and self._receipts.ping_due and not is_over:
            await send(self._receipts.ping().frames(self._text)[0])
