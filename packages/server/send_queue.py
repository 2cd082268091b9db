"""What waits to be sent on one connection. It is bounded, so a client can't hold up the others."""

import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Callable, Iterator
from contextvars import Context
from typing import Any, TypeAlias

from ..protocol.frames import Codec, Frame, Parcel
from ..protocol.server_messages import Closing, closing
from .heartbeat import Heartbeat
from .limits import Limits
from .scheduler import Budget

_FRAME_CPU_S, _BYTE_CPU_S = 40e-6, 4e-9  # a send may wait, so its cost cannot be measured
_WRITE_CPU_S = 10e-6  # the event loop makes the system call later
_EMPTY: deque[Any] = deque(maxlen=0)  # idle queues share it, as even an empty deque is large

Flush: TypeAlias = Callable[[], Awaitable[None]]
"""Sends what one connection has waiting, and raises nothing."""


class Sender:
    """Flushes all of a process's send queues from one task, as waking a task for each is costly.

    A send almost never waits. When one does, its connection keeps the task, and each queue behind
    it gets a new task. So a client that does not read holds up nobody.
    """

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._due: deque[Flush] = deque()
        self._tasks: set[asyncio.Task[None]] = set()
        self._idle: asyncio.Future[deque[Flush]] | None = None
        """What the task that has nothing to send waits for."""
        self._is_closed = False

    def schedule(self, flush: Flush) -> None:
        """The flush runs soon, and never within this call."""
        if not self._due:
            self._loop.call_soon(self._start_round)
        self._due.append(flush)

    def close(self) -> None:
        """End the idle task. What is scheduled later is still sent."""
        self._is_closed = True
        if self._idle:
            self._idle.cancel()

    def _start_round(self) -> None:
        due, self._due = self._due, deque()
        self._start(due)
        # This runs once the round's task has flushed every queue, or has had to wait.
        self._loop.call_soon(self._start_the_rest, due)

    def _start_the_rest(self, due: deque[Flush]) -> None:
        while due:
            self._start(deque([due.popleft()]))

    def _start(self, due: deque[Flush]) -> None:
        idle, self._idle = self._idle, None
        if idle and not idle.done():
            idle.set_result(due)
        else:
            task = self._loop.create_task(self._work(due), context=Context())
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)

    async def _work(self, due: deque[Flush]) -> None:
        while True:
            while due:
                await due.popleft()()
            if self._idle or self._is_closed:
                return
            self._idle = self._loop.create_future()
            due = await self._idle


class SendQueue:
    def __init__(
        self,
        send: Callable[[Frame], Awaitable[None]],
        codec: Codec,
        on_end: Callable[[], None],
        sender: Sender,
        budget: Budget,
        limits: Limits,
        heartbeat: Heartbeat | None,
        write: Callable[[Frame], bool] | None = None,
    ) -> None:
        """`on_end` is called once the `closing` message is out, or nothing more can be sent.

        Sending counts against the board's `budget`. A client in this process needs no `heartbeat`.
        While nothing waits, each frame is first offered to `write`, which tells if it was sent.
        """
        self.closing: Closing | None = None
        self.is_dropped = False
        """The client was not reading, so the queue has given up."""
        self.error: Exception | None = None
        self._send, self._write, self._codec, self._on_end = send, write, codec, on_end
        self._sender, self._budget, self._limits = sender, budget, limits
        self._heartbeat = heartbeat
        self._queue: deque[Frame | Iterator[Parcel]] = _EMPTY
        self._bytes = 0
        self._is_scheduled = self._has_ended = False
        self._flushing: asyncio.Task[None] | None = None
        self._sending_since: float | None = None

    def put(self, parcel: Parcel) -> None:
        if self._bytes > self._limits.send_queue_bytes:
            self._drop()
        elif not self.closing:
            for frame in parcel.frames(*self._codec):
                if self._is_scheduled or not (self._write and self._write_now(self._write, frame)):
                    self._bytes += len(frame)
                    self._append(frame)

    def _append(self, item: Frame | Iterator[Parcel]) -> None:
        if self._queue is _EMPTY:
            self._queue = deque()
        self._queue.append(item)
        self._schedule()

    def _write_now(self, write: Callable[[Frame], bool], frame: Frame) -> bool:
        heartbeat = self._heartbeat
        if self._has_ended or (heartbeat and heartbeat.is_full):
            return False
        if self._budget.owe(_WRITE_CPU_S + _BYTE_CPU_S * len(frame)) or not write(frame):
            return False
        if heartbeat and heartbeat.count(frame):
            self._schedule()
        return True

    def stream(self, parcels: Iterator[Parcel]) -> None:
        """Queue parcels that are made only as fast as the client reads them."""
        if not self.closing:
            self._append(parcels)

    async def stream_and_wait(self, parcels: Iterator[Parcel]) -> None:
        taken = asyncio.Event()

        def then_tell() -> Iterator[Parcel]:
            yield from parcels
            taken.set()

        self.stream(then_tell())
        await taken.wait()

    def close(self, message: Closing) -> None:
        """Send what is queued, and then this last message."""
        self._schedule()  # It is a flush that ends the queue.
        self.put(Parcel([message]))
        self.closing = self.closing or message

    def end(self) -> None:
        """Send nothing more, and give up a send that is waiting."""
        if not self._has_ended:
            self._has_ended = True
            self._queue.clear()
            if self._flushing:
                self._flushing.cancel()
            self._on_end()

    def cut_backlog(self) -> None:
        """End now, if a send has been waiting."""
        if self._sending_since is not None:
            self.end()

    def check_pace(self) -> None:
        """Call this now and then, to ping the client, or to drop it if it has stopped reading."""
        since, heartbeat = self._sending_since, self._heartbeat
        stuck = since is not None and time.monotonic() - since > self._limits.send_timeout_s
        if stuck or (heartbeat and heartbeat.is_overdue):
            self._drop()
        elif heartbeat and heartbeat.check_silence():
            self._schedule()

    def _drop(self) -> None:
        self.closing, self.is_dropped = closing("too_slow", "the client was not reading"), True
        self.end()

    def _schedule(self) -> None:
        if not self._is_scheduled:
            self._is_scheduled = True
            self._sender.schedule(self._flush)

    async def _flush(self) -> None:
        if self._has_ended:
            return
        self._flushing = asyncio.current_task()
        try:
            # A frame that was written at once may have filled the window. Only a pong frees it.
            if self._heartbeat and (self._heartbeat.is_full or not self._queue):
                await self._ping()
            while self._queue:
                if isinstance(item := self._queue.popleft(), (bytes, str)):
                    self._bytes -= len(item)
                    await self._send_frame(item)
                else:
                    await self._send_next(item)
        except Exception as error:
            self.error = error
        self._flushing, self._sending_since, self._is_scheduled = None, None, False
        self._queue = _EMPTY
        if self.closing or self.error:
            self.end()

    async def _send_next(self, parcels: Iterator[Parcel]) -> None:
        self._sending_since = time.monotonic()
        async with self._budget.turn():
            parcel = next(parcels, None)
            frames = parcel.frames(*self._codec) if parcel else []
        if frames:
            self._queue.appendleft(parcels)
            for frame in frames:
                await self._send_frame(frame)
            await asyncio.sleep(0)  # a send that doesn't block lets nobody else run

    async def _send_frame(self, frame: Frame) -> None:
        self._sending_since, heartbeat = time.monotonic(), self._heartbeat
        while heartbeat and heartbeat.is_full:
            await heartbeat.next_pong()
        if heartbeat:
            heartbeat.count(frame)
        if self._budget.owe(_FRAME_CPU_S + _BYTE_CPU_S * len(frame)):
            await self._budget.pay()
        await self._send(frame)
        if heartbeat and heartbeat.ping_due:
            await self._ping()

    async def _ping(self) -> None:
        is_over = self.closing and not self._queue
        if self._heartbeat and self._heartbeat.ping_due and not is_over:
            self._sending_since = time.monotonic()
            await self._send(self._heartbeat.ping().frames(*self._codec)[0])
