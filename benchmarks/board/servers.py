"""The measurements of servers. The clients speak each wire directly, and only count what comes."""

import asyncio
import secrets
import time
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from typing import Any, NamedTuple

import msgpack
import pycrdt
from websockets.asyncio.client import ClientConnection, connect

from dotboard.crdt import Replica
from dotboard.protocol.frames import decode_frame

from ..scale.speakers import ToDotboard
from .hosts import Host, dotboard_service, hosted, pycrdt_service
from .on_dotboard import actor, params_of
from .on_pycrdt import Pycrdt
from .results import Stall
from .rows import OURS, RELEASE
from .timing import Figure, Figures
from .workload import Op, workload

CLIENTS = 20
STICKERS = 300
BURST_OPS = 100
MAX_STICKERS = 100_000
"""What a board may hold."""
_TIMEOUT_S = 300

# A row's operations in flight, and how many of them share one message from the writer.
_LOADS = {"single": (1, 1), "burst": (BURST_OPS, 1), "merged": (BURST_OPS, BURST_OPS)}


class DotboardWire:
    def __init__(self, release: str | None = None) -> None:
        self.service = partial(dotboard_service, release=release)
        self._replica = Replica(actor(0))

    def write(self, ops: list[Op]) -> tuple[bytes, int]:
        """One message with these operations, and how many updates each client will get for it."""
        changes = [self._replica.do(params_of(op)) for op in ops]
        return msgpack.packb([{"type": "op", "dot": i, "delta": d} for i, d in changes]), len(ops)

    async def greet(self, socket: ClientConnection, token: str) -> None:
        hello = {"type": "hello", "version": 1, "token": token, "secret": secrets.token_hex(16)}
        await socket.send(msgpack.packb([hello | ToDotboard.asks]))
        while all(message["type"] != "cursor" for message in decode_frame(await socket.recv())):
            pass

    @staticmethod
    async def count_next(socket: ClientConnection) -> int:
        """How many updates the next frame has."""
        messages = decode_frame(await socket.recv())
        for message in messages:
            if message["type"] == "refused":
                raise AssertionError("the server refused an operation")
            if message["type"] == "ping":
                await socket.send(msgpack.packb([{"type": "pong", "token": message["token"]}]))
        return sum(message["type"] == "delta" for message in messages)


class PycrdtWire:
    service = staticmethod(pycrdt_service)

    def __init__(self) -> None:
        self._board = Pycrdt()

    def write(self, ops: list[Op]) -> tuple[bytes, int]:
        return pycrdt.create_update_message(pycrdt.merge_updates(*map(self._board.do, ops))), 1

    @staticmethod
    async def greet(socket: ClientConnection, token: str) -> None:
        await socket.recv()

    @staticmethod
    async def count_next(socket: ClientConnection) -> int:
        return (await socket.recv()).startswith(
            bytes([pycrdt.YMessageType.SYNC, pycrdt.YSyncMessageType.SYNC_UPDATE])
        )


Wire = DotboardWire | PycrdtWire


class Flight(NamedTuple):
    """What the writer sends before it waits, and how many updates each client then gets."""

    messages: list[bytes]
    updates: int


def _flights(wire: Wire, ops: list[Op], in_flight: int, per_message: int) -> list[Flight]:
    flights = []
    for flight in _cut(ops, in_flight):
        messages, updates = zip(*map(wire.write, _cut(flight, per_message)), strict=True)
        flights.append(Flight(list(messages), sum(updates)))
    return flights


def _cut(ops: list[Op], size: int) -> list[list[Op]]:
    return [ops[at : at + size] for at in range(0, len(ops), size)]


@asynccontextmanager
async def _room(host: Host, board: str, wire: Wire, clients: int) -> AsyncIterator[Callable]:
    """Gives a function by which the first client sends a flight, and waits until all have it."""
    async with AsyncExitStack() as stack:
        sockets = []
        for _ in range(clients):
            opening = connect(host.url + board, proxy=None, compression=None, ping_interval=None)
            sockets.append(await stack.enter_async_context(opening))
            await wire.greet(sockets[-1], host.tokens[board])

        async def fly(flight: Flight) -> None:
            async with asyncio.timeout(_TIMEOUT_S):
                for message in flight.messages:
                    await sockets[0].send(message)
                for socket in sockets:
                    got = 0
                    while got < flight.updates:
                        got += await wire.count_next(socket)

        yield fly


async def _deliveries_per_cpu_s(wire: Wire, in_flight: int, per_message: int) -> float:
    ops = workload(STICKERS)
    warm_up = _flights(wire, ops[:BURST_OPS], in_flight, per_message)
    flights = _flights(wire, ops[BURST_OPS:], in_flight, per_message)
    async with hosted(wire.service) as host, _room(host, "main", wire, CLIENTS) as fly:
        marks, updates = [], 0
        for part in (warm_up, flights):
            for flight in part:
                await fly(flight)
                updates += flight.updates
            marks.append(await host.cpu_s_when("settled", updates))
    return CLIENTS * (len(ops) - BURST_OPS) / (marks[1] - marks[0])


def measure(rounds: int, rows: set[str], release: str | None) -> Iterator[tuple[str, Figures]]:
    """Those of `rows` that are about servers, each with its figures."""
    wires: dict[str, Any] = {OURS: DotboardWire, "pycrdt": PycrdtWire}
    if release:
        wires[RELEASE] = partial(DotboardWire, release)
    for row, load in _LOADS.items():
        if row in rows:
            rates: dict[str, list[float]] = {name: [] for name in wires}
            for _ in range(rounds):
                for name, wire in wires.items():
                    rates[name].append(asyncio.run(_deliveries_per_cpu_s(wire(), *load)))
            yield row, {name: Figure(max(rates[name])) for name in wires}


async def measure_stall(stickers: int) -> Stall:
    large, small = DotboardWire(), DotboardWire()
    filling = _flights(large, workload(stickers, mixed_each=0)[:stickers], 2_000, 500)
    opening, making = workload(1, mixed_each=0), Op("color", 0, "pink")

    async with hosted(dotboard_service) as host, AsyncExitStack() as stack:

        async def round_trip() -> float:
            [flight] = _flights(small, [making], 1, 1)
            await asyncio.sleep(0.002)
            start = time.perf_counter()
            await fly_small(flight)
            return time.perf_counter() - start

        async with _room(host, "main", large, 1) as fly_large:
            for flight in filling:
                await fly_large(flight)
            await host.cpu_s_when("settled", stickers)
            # It joins only now, since a client that reads nothing would leave pings unanswered.
            fly_small = await stack.enter_async_context(_room(host, "other", small, 1))
            await fly_small(_flights(small, opening, len(opening), len(opening))[0])
            quiet = [await round_trip() for _ in range(300)]
        unloaded, saving = asyncio.create_task(host.cpu_s_when("unloaded")), []
        while not unloaded.done():
            saving.append(await round_trip())
        await unloaded
    return Stall(stickers, quiet, saving)
