"""The two servers, each in a process of its own on loopback, under the same uvicorn settings."""

import asyncio
import logging
import multiprocessing
import socket
import tempfile
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NamedTuple

import uvicorn
import uvloop
from pycrdt.store import SQLiteYStore
from pycrdt.websocket import ASGIServer, WebsocketServer, YRoom

import dotboard.server

from ..other_release import module_of
from .workload import COLUMNS

BOARDS = ("main", "other")
_ANSWER_TIMEOUT_S = 300


class Service(NamedTuple):
    app: Any
    tokens: dict[str, str]
    """For each of `BOARDS`."""
    waits: dict[str, Callable[..., Awaitable[object]]]
    """What the benchmark can wait for. "settled" means that all the work on "main" is done."""


@asynccontextmanager
async def dotboard_service(folder: Path, release: str | None = None) -> AsyncIterator[Service]:
    server = module_of(release, "server") if release else dotboard.server
    limits = server.Limits(ops_per_s=1e9, idle_s=0.1)
    unloaded = asyncio.Event()

    def notice(record: logging.LogRecord) -> bool:
        if record.getMessage() == "board main: unloaded":
            unloaded.set()
        return record.levelno > logging.INFO

    logger = logging.getLogger("dotboard.server")
    logger.setLevel(logging.INFO)
    logger.addFilter(notice)
    async with server.BoardServer(f"sqlite:///{folder}/boards.db", limits=limits) as boards:
        tokens = {}
        for id in BOARDS:
            made = await boards.create_board(
                id, id=id, mode="open", columns=COLUMNS, vote_limit=1_000
            )
            tokens[id] = made.invites["participant"]

        async def settled(updates: int) -> None:
            """They are on disk before they are sent on. A search waits until they are indexed."""
            await boards.search("anything", ["main"])

        yield Service(boards, tokens, {"settled": settled, "unloaded": unloaded.wait})


@asynccontextmanager
async def pycrdt_service(folder: Path) -> AsyncIterator[Service]:
    class Store(SQLiteYStore):
        db_path = str(folder / "ystore.db")
        checkpoint_interval = None  # its cheapest setting
        written = 0

        async def write(self, data: bytes) -> None:
            await super().write(data)
            self.written += 1

    async def settled(updates: int) -> None:
        """It sends an update on before it stores it."""
        while store.written < updates:
            await asyncio.sleep(0.05)

    store = Store("main")
    async with WebsocketServer(auto_clean_rooms=False) as server:
        server.rooms["/boards/main"] = YRoom(ystore=store)
        yield Service(ASGIServer(server), dict.fromkeys(BOARDS, ""), {"settled": settled})


class Host(NamedTuple):
    url: str
    tokens: dict[str, str]
    pipe: Connection

    async def cpu_s_when(self, *wait: object) -> float:
        """The CPU time of all the server's threads, once one of its `waits` is over."""
        self.pipe.send(wait)
        return await _answer(self.pipe)


async def _answer(pipe: Connection) -> Any:
    if not await asyncio.to_thread(pipe.poll, _ANSWER_TIMEOUT_S):
        raise TimeoutError("the other process has not answered")
    return pipe.recv()


@asynccontextmanager
async def hosted(service: Callable[[Path], Any]) -> AsyncIterator[Host]:
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    with tempfile.TemporaryDirectory() as folder:
        process = context.Process(target=_main, args=(service, Path(folder), theirs))
        process.start()
        theirs.close()
        try:
            port, tokens = await _answer(ours)
            yield Host(f"ws://127.0.0.1:{port}/boards/", tokens, ours)
        finally:
            process.kill()
            process.join()


def _main(service: Callable[[Path], Any], folder: Path, pipe: Connection) -> None:
    uvloop.run(_serve(service, folder, pipe))


async def _serve(service: Callable[[Path], Any], folder: Path, pipe: Connection) -> None:
    listener = socket.create_server(("127.0.0.1", 0))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    async with service(folder) as (app, tokens, waits):
        config = uvicorn.Config(
            app,
            ws="websockets-sansio",
            ws_per_message_deflate=False,
            lifespan="off",
            log_level="warning",
        )
        serving = asyncio.create_task(uvicorn.Server(config).serve([listener]))
        pipe.send((listener.getsockname()[1], tokens))
        while not serving.done():
            name, *arguments = await _answer(pipe)
            await waits[name](*arguments)
            pipe.send(time.process_time())
