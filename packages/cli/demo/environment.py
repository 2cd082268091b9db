"""What the demo runs on: a server on loopback, and its clients, with their files in one folder."""

import asyncio
import socket
from contextlib import AsyncExitStack, closing, nullcontext
from pathlib import Path

import uvicorn

from ...client import Board, connect
from ...crdt import View, materialize
from ...protocol.settings import Role, Settings
from ...schema import Schema
from ...server import BoardServer
from ...store import open_store
from ...store.catalog import create_board, settings_for
from ...store.reading import load_board
from ..options import link_to
from ..web_server import listen, web_server

_HOST = "127.0.0.1"


class CheckFailed(Exception):
    pass


def check(holds: object, expected: str) -> None:
    if not holds:
        raise CheckFailed(f"expected that {expected}")


async def sync(*boards: Board) -> None:
    """The first round delivers what each client has done, and the second tells all the others."""
    for _ in range(2):
        await asyncio.gather(*(board.synced() for board in boards))


class Environment:
    def __init__(self, folder: Path, settings: Settings) -> None:
        self._folder, self._store = folder, f"sqlite:///{folder / 'boards.db'}"
        with closing(open_store(self._store)) as store:
            self.info = create_board(store, settings, "demo")
        self.clients: dict[str, Board] = {}
        self._connections: dict[str, AsyncExitStack] = {}
        self._running: tuple[uvicorn.Server, asyncio.Task[None]] | None = None
        self.port = 0

    def link(self, role: Role, port: int | None = None) -> str:
        return link_to(f"http://{_HOST}:{port or self.port}", self.info.id, self.info.invites[role])

    def start_server(self) -> None:
        """A new one each time, which knows only what is in the SQLite file."""
        bound, _ = listen(_HOST, self.port)
        self.port = bound.getsockname()[1]
        server = web_server(BoardServer(self._store))
        # Ctrl-C is the demo's to handle: it has clients to close and a folder to remove.
        server.capture_signals = nullcontext  # type: ignore[assignment]
        self._running = server, asyncio.create_task(server.serve([bound]))

    async def stop_server(self) -> None:
        if self._running:
            server, task = self._running
            server.should_exit = True
            await asyncio.shield(task)
            self._running = None

    async def join(self, name: str, role: Role = "participant", port: int | None = None) -> Board:
        """Open the board with this person's outbox file, after closing any earlier client."""
        await self.leave(name)
        stack = self._connections[name] = AsyncExitStack()
        opening = connect(self.link(role, port), outbox=self._folder / f"{name}.outbox", name=name)
        self.clients[name] = await stack.enter_async_context(opening)
        return self.clients[name]

    def add_board(self, schema: Schema) -> str:
        """A second board on the same server. Returns a participant's link to it."""
        with closing(open_store(self._store)) as store:
            info = create_board(store, settings_for(schema), schema=schema)
        return link_to(f"http://{_HOST}:{self.port}", info.id, info.invites["participant"])

    async def go_offline(self, name: str) -> Board:
        """Open the board again, at a port of our own where nothing listens."""
        unserved = socket.socket()
        unserved.bind((_HOST, 0))
        board = await self.join(name, port=unserved.getsockname()[1])
        self._connections[name].enter_context(unserved)
        return board

    async def leave(self, name: str) -> None:
        if stack := self._connections.pop(name, None):
            await stack.aclose()

    async def sync(self) -> None:
        await sync(*self.clients.values())

    def stored_view(self) -> View:
        with closing(open_store(self._store)) as store:
            return materialize(load_board(store, self.info.id)[0].doc.state)

    async def close(self) -> None:
        try:
            for name in list(self._connections):
                await self.leave(name)
        finally:
            await self.stop_server()
