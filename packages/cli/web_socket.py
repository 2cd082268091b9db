"""uvicorn's WebSocket, with a shortcut past ASGI for the frames of a connection that keeps up.

Under ASGI each message wakes a task, and a broadcast is framed anew for each client. The handshake,
the parsing, the closing and every frame that has to wait remain uvicorn's.
"""

import asyncio
from collections import deque
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol
from websockets import frames
from websockets.protocol import OPEN

from ..protocol.frames import Frame
from ..server.transports import SHORTCUT

_SMALL_LEN = 16_384


class _Queue:
    """For one reader. An empty `asyncio.Queue` takes 3 kB, which is much for an idle connection."""

    __slots__ = ("_events", "_waiter")

    def __init__(self) -> None:
        self._events: deque[Any] | None = None
        self._waiter: asyncio.Future[None] | None = None

    def empty(self) -> bool:
        return not self._events

    def put_nowait(self, event: Any) -> None:
        self._events = self._events or deque()
        self._events.append(event)
        if self._waiter and not self._waiter.done():
            self._waiter.set_result(None)

    async def get(self) -> Any:
        while not self._events:
            self._events, self._waiter = None, asyncio.get_running_loop().create_future()
            await self._waiter
        return self._events.popleft()


class ShortcutSocket(WebSocketsSansIOProtocol):
    """It is the `Shortcut` of its own scope. Compression must be off."""

    listener: Callable[[Frame], None] | None = None
    _is_small_read = False

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.queue = _Queue()  # type: ignore[assignment]

    async def run_asgi(self) -> None:
        self.scope["extensions"][SHORTCUT] = {"shortcut": self}
        await super().run_asgi()

    async def send(self, message: Any) -> None:
        await super().send(message)
        if message["type"] == "websocket.accept":  # The handshake's headers take 4 kB.
            self.request.headers.clear()
            self.response.headers.clear()

    def write(self, frame: Frame) -> bool:
        is_open = self.conn.state is OPEN and not self.transport.is_closing()
        if len(frame) > _SMALL_LEN or not (is_open and self.writable.is_set()):
            return False
        self.transport.write(_framed(frame))
        return True

    def data_received(self, data: bytes) -> None:
        """A flood goes through uvicorn's queue, which lets other sockets be read in between."""
        self._is_small_read = len(data) <= _SMALL_LEN
        super().data_received(data)

    def handle_bytes(self, event: frames.Frame) -> None:
        if listener := self._listener_for(event):
            listener(bytes(event.data))
        else:
            super().handle_bytes(event)

    def handle_text(self, event: frames.Frame) -> None:
        if (listener := self._listener_for(event)) and (text := _decoded(bytes(event.data))):
            listener(text)
        else:
            super().handle_text(event)

    def _listener_for(self, event: frames.Frame) -> Callable[[Frame], None] | None:
        return self.listener if event.fin and self._is_small_read and self.queue.empty() else None


@lru_cache(1, typed=True)  # A broadcast goes to one client after another.
def _framed(frame: Frame) -> bytes:
    if isinstance(frame, str):
        return frames.Frame(frames.Opcode.TEXT, frame.encode()).serialize(mask=False)
    return frames.Frame(frames.Opcode.BINARY, frame).serialize(mask=False)


def _decoded(data: bytes) -> str | None:
    try:
        return data.decode()
    except UnicodeDecodeError:
        return None
