"""The two ways in to `serve`: a WebSocket, and a pair of queues for a client in this process."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress

from starlette.types import Receive, Scope, Send
from starlette.websockets import WebSocket, WebSocketDisconnect

from ..client.errors import Disconnected
from ..client.link import Link
from ..protocol.client_messages import Hello
from ..protocol.frames import Frame
from ..protocol.server_messages import CLOSE_CODES
from ..sync.policy.identity import Credentials
from .authentication import Authenticator
from .connection import LinkClosed, serve
from .metrics import Metrics
from .rooms import Rooms

SHORTCUT = "dotboard.shortcut"
"""The ASGI extension by which `dotboard serve` offers a `Shortcut`."""

_CLOSE_TIMEOUT_S = 2.0
_GONE = (OSError, RuntimeError, WebSocketDisconnect)  # which one depends on the ASGI server


class _SocketLink:
    """Uses ASGI directly, since Starlette's layers would add a cost to each message."""

    def __init__(self, receive: Receive, send: Send) -> None:
        self._receive, self._send = receive, send

    async def send(self, frame: Frame) -> None:
        kind = "text" if isinstance(frame, str) else "bytes"
        try:
            await self._send({"type": "websocket.send", kind: frame})
        except _GONE as error:
            raise LinkClosed from error

    async def recv(self) -> Frame:
        message = await self._receive()
        if message["type"] != "websocket.receive":
            raise LinkClosed
        frame: Frame = message["bytes"] if message.get("text") is None else message["text"]
        return frame


class SocketEndpoint:
    """The ASGI app of a board's WebSocket route."""

    def __init__(
        self, start: Callable[[], Awaitable[Rooms]], authenticator: Authenticator, metrics: Metrics
    ) -> None:
        self._start, self._authenticator, self._metrics = start, authenticator, metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        socket = WebSocket(scope, receive, send)
        if not self._authenticator.allows_origin(socket):
            self._authenticator.warn_of_origin(socket)
            await socket.close()  # before `accept`, this is HTTP 403
            return
        await socket.accept()  # so that a browser can be told why it is turned away
        board = socket.path_params["board"]
        try:
            rooms = await self._start()
        except Exception as error:
            self._metrics.failed("connection", "*", error)
            await _close(socket, "unavailable")
            return

        async def identify(hello: Hello) -> Credentials | None:
            token, secret, name = hello.get("token"), hello.get("secret"), hello.get("name")
            return await self._authenticator.identify(socket, board, token, secret, name)

        link, offer = _SocketLink(receive, send), (scope.get("extensions") or {}).get(SHORTCUT)
        if last := await serve(rooms, board, link, identify, shortcut=offer and offer["shortcut"]):
            await _close(socket, last["reason"])


async def _close(socket: WebSocket, reason: str) -> None:
    with suppress(*_GONE):
        async with asyncio.timeout(_CLOSE_TIMEOUT_S):
            await socket.close(CLOSE_CODES[reason], reason)


class _QueueLink:
    """The queues need no bound: each side reads all the time, and limits what it sends ahead."""

    def __init__(
        self, inward: asyncio.Queue[Frame | None], outward: asyncio.Queue[Frame | None]
    ) -> None:
        self._inward, self._outward = inward, outward

    async def send(self, frame: Frame) -> None:
        self._outward.put_nowait(frame)

    async def recv(self) -> Frame:
        if (frame := await self._inward.get()) is None:
            raise LinkClosed("the connection has ended")
        return frame


@asynccontextmanager
async def dial_in_process(rooms: Rooms, board: str, who: Credentials) -> AsyncIterator[Link]:
    up: asyncio.Queue[Frame | None] = asyncio.Queue()
    down: asyncio.Queue[Frame | None] = asyncio.Queue()

    async def identify(_: Hello) -> Credentials:
        return who

    if rooms.closing:
        raise Disconnected("unavailable", "the server has shut down")
    serving = asyncio.create_task(serve(rooms, board, _QueueLink(up, down), identify, False))
    serving.add_done_callback(lambda _: down.put_nowait(None))
    try:
        yield _QueueLink(down, up)
    finally:
        up.put_nowait(None)
        await asyncio.wait([serving], timeout=_CLOSE_TIMEOUT_S)
        serving.cancel()
