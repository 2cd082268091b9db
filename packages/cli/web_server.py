"""Runs a `BoardServer` on uvicorn."""

import asyncio
import socket
from typing import Literal

import uvicorn

from ..protocol.limits import MAX_FRAME_BYTES
from ..server import BoardServer

_FLUSH_S = 2.0
_SHORTCUT_UVICORNS = ("0.58.",)
"""The releases on whose internals `ShortcutSocket` is tested. Any other runs its own WebSocket."""


def listen(host: str, port: int) -> tuple[socket.socket, str]:
    """A bound socket and its URL. Port 0 takes a free one."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        bound = socket.create_server((host, port), family=family, backlog=2048)
    except TypeError:  # raised for a host name that cannot be encoded
        raise OSError(f"{host!a} is not a host's name") from None
    # Accepted sockets inherit this. Without it, a small frame can wait 40 ms for an ack.
    bound.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    shown = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(host, f"[{host}]" if ":" in host else host)
    return bound, f"http://{shown}:{bound.getsockname()[1]}"


def _socket_class() -> type[asyncio.Protocol] | Literal["auto"]:
    if not uvicorn.__version__.startswith(_SHORTCUT_UVICORNS):
        return "auto"
    from .web_socket import ShortcutSocket  # here, since another uvicorn may lack its base class

    return ShortcutSocket


def web_server(boards: BoardServer) -> uvicorn.Server:
    config = uvicorn.Config(
        boards,
        lifespan="off",  # the first request starts it, and `GracefulServer` stops it
        log_level="warning",  # at `info`, it logs each URL with its query
        ws=_socket_class(),
        ws_ping_interval=None,  # our server has a heartbeat of its own
        # Above our own limit, so that our server refuses a large frame itself and says why.
        ws_max_size=4 * MAX_FRAME_BYTES,
        ws_per_message_deflate=False,  # it would compress each broadcast once for each client
        timeout_graceful_shutdown=10,
    )

    class GracefulServer(uvicorn.Server):
        async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
            """uvicorn would cut the connections first, and the last commits would go unanswered."""
            for listener in self.servers:
                listener.close()
            await boards.__aexit__()
            asyncio.get_running_loop().call_later(_FLUSH_S, self.cut_the_unread)
            await super().shutdown(sockets)

        def cut_the_unread(self) -> None:
            """A connection that has been closed still waits for its peer to read what is left."""
            for connection in list(self.server_state.connections):
                if connection.transport.is_closing():
                    connection.transport.abort()

    return GracefulServer(config)
