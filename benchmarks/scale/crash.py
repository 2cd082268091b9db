"""Kills servers, crashes the database and makes it refuse writes, while clients go on typing.

    python -m benchmarks.scale.crash sqlite|postgres [--kills 60]

A client never sends an acknowledged operation again. So if each operation that was made is in the
log exactly once at the end, none that was acknowledged has been lost or doubled.
A feed runs in a third process, which is killed as often, and must hand over every one of them.
"""

import argparse
import asyncio
import multiprocessing
import random
import secrets
import signal
import socket
import sys
from collections import Counter
from contextlib import AsyncExitStack, closing, redirect_stdout, suppress
from itertools import count
from pathlib import Path

from dotboard.cli.serve import serve
from dotboard.client import Board
from dotboard.client.board import open_board
from dotboard.client.link import dial_websocket, parse_address
from dotboard.client.outbox_file import OutboxFile
from dotboard.client.reconnecting import Login
from dotboard.crdt import materialize, ops
from dotboard.server import BoardServer
from dotboard.store import open_store
from dotboard.store.reading import load_board
from dotboard.sync.log.snapshot import replay
from tests.live import until
from tests.store.boards import logs, make_board, run_sql

from .rig import Rig, throwaway

BOARDS = ("one", "two")
CLIENTS = 8
OPS_PER_S = 15
"""Of each client."""
OUTAGE_S = 15
_MAX_PENDING = 1_000
_PATIENCE_S = 120

_REFUSE = {
    "sqlite": "CREATE TRIGGER refuse BEFORE INSERT ON heads BEGIN SELECT RAISE(FAIL, 'full'); END",
    "postgres": """
        CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'full'; END $$;
        CREATE TRIGGER refuse BEFORE INSERT ON dotboard_log EXECUTE FUNCTION refuse()""",
}
_RELENT = {"sqlite": "DROP TRIGGER refuse", "postgres": "DROP FUNCTION refuse CASCADE"}


class Server:
    """`dotboard serve`, forked with its imports done, so that it is back within moments."""

    _context = multiprocessing.get_context("forkserver")
    _context.set_forkserver_preload(
        ["dotboard.cli", "dotboard.cli.web_server", "dotboard.store.postgres", __spec__.name]
    )

    def __init__(self, store: str) -> None:
        with socket.create_server(("127.0.0.1", 0)) as free:
            self._options = {"store": store, "port": free.getsockname()[1]}
        self.url = f"ws://127.0.0.1:{self._options['port']}"
        self.start()

    def start(self) -> None:
        self._process = self._context.Process(target=_serve_quietly, kwargs=self._options)
        self._process.start()

    def kill(self) -> None:
        self._process.kill()
        self._process.join()
        assert self._process.exitcode == -signal.SIGKILL, "a server had ended by itself"


def _serve_quietly(**options) -> None:
    with redirect_stdout(sys.stderr):  # among the logs
        serve(**options)


class Consumer(Server):
    """Follows a feed, and notes each change in a file before it asks for the next."""

    def __init__(self, store: str, notes: Path) -> None:
        self._store, self._notes = store, notes
        notes.touch()
        self.start()

    def start(self) -> None:
        self._process = self._context.Process(target=_consume, args=(self._store, self._notes))
        self._process.start()

    def handled(self) -> list[str]:
        return self._notes.read_text().split()


def _consume(store: str, notes: Path) -> None:
    async def follow() -> None:
        async with BoardServer(store, search=False) as boards:
            async for change in boards.feed("audit"):
                print(f"{change.board}/{change.seq}", file=file, flush=True)

    with notes.open("a") as file:
        asyncio.run(follow())


class Typist:
    """A real client, which lands on any server when it reconnects, as behind a load balancer."""

    def __init__(self, board_id: str, servers: list[Server]) -> None:
        self.board_id, self._servers = board_id, servers
        self.board: Board
        self.server = servers[0]
        self.made: list[str] = []

    def dial(self):
        self.server = random.choice(self._servers)
        return dial_websocket(parse_address(f"{self.server.url}/boards/{self.board_id}"), {})

    @property
    def acknowledged(self) -> int:
        return len(self.made) - self.board.pending

    async def type(self) -> None:
        stickers = []
        for number in count():
            await asyncio.sleep(random.expovariate(OPS_PER_S))
            if self.board.pending >= _MAX_PENDING:
                continue
            if stickers and number % 5:
                change = self.board.do(ops.EditText(random.choice(stickers), f"Edit {number}"))
            else:
                change = self.board.do(ops.CreateSticker(f"Note {number}", ("stop", "V")))
                stickers.append(change.id)
            self.made.append(change.id)


async def _kill(typists: list[Typist]) -> None:
    """One that is answering clients, at a moment when it owes one an answer."""
    before = {typist: typist.acknowledged for typist in typists}
    await asyncio.sleep(random.uniform(0.2, 1))
    async with asyncio.timeout(_PATIENCE_S):
        while not (busy := [t for t in typists if _is_served(t, before[t]) and t.board.pending]):
            await asyncio.sleep(0.001)
    victim = random.choice(busy).server
    await asyncio.sleep(random.uniform(0, 0.003))  # before, during or after the commit
    victim.kill()
    victim.start()


def _is_served(typist: Typist, acknowledged: int) -> bool:
    return typist.board.connected and typist.acknowledged > acknowledged


async def _outage(name: str, begin, end, typists: list[Typist]) -> None:
    await asyncio.to_thread(begin)
    await asyncio.sleep(OUTAGE_S / 3)  # answers to what was committed before may be on their way
    before = sum(typist.acknowledged for typist in typists)
    await asyncio.sleep(OUTAGE_S * 2 / 3)
    assert sum(typist.acknowledged for typist in typists) == before, "acknowledged in an outage"
    waiting, clock = sum(typist.board.pending for typist in typists), asyncio.get_running_loop()
    made = {typist: len(typist.made) for typist in typists}
    await asyncio.to_thread(end)
    ended = clock.time()
    await until(lambda: all(t.acknowledged >= made[t] for t in typists), _PATIENCE_S)
    took_s = clock.time() - ended
    print(f"{name} for {OUTAGE_S} s: {waiting:,} operations waited, answered {took_s:.1f} s after")


async def run(rig: Rig, store: str, kills: int) -> None:
    tokens = {id: make_board(rig.url, id).invites["participant"] for id in BOARDS}
    async with AsyncExitStack() as stack:
        servers = [Server(rig.url), Server(rig.url)]
        consumer = Consumer(rig.url, rig.folder / "handled")
        for server in (*servers, consumer):
            stack.callback(server.kill)
        typists = [Typist(BOARDS[number % len(BOARDS)], servers) for number in range(CLIENTS)]
        for number, typist in enumerate(typists):
            file = (
                OutboxFile(rig.folder / f"{number}.outbox", typist.board_id) if number < 4 else None
            )
            login = Login(tokens[typist.board_id], secrets.token_hex(16))
            typist.board = await stack.enter_async_context(
                open_board(typist.dial, None, login, file, _PATIENCE_S)
            )

        async with asyncio.TaskGroup() as group:
            typing = [group.create_task(typist.type()) for typist in typists]
            for _ in range(kills):
                await _kill(typists)
                consumer.kill()
                consumer.start()
            await _outage(
                "writes refused",
                lambda: run_sql(rig.url, _REFUSE[store]),
                lambda: run_sql(rig.url, _RELENT[store]),
                typists,
            )
            if pg_ctl := rig.pg_ctl:
                crash, restart = lambda: pg_ctl("stop"), lambda: pg_ctl("restart")
                await _outage("PostgreSQL down", crash, restart, typists)
            for task in typing:
                task.cancel()

        async with asyncio.timeout(_PATIENCE_S):
            for typist in typists * 2:  # the second time, each hears the others' last words
                await typist.board.synced()
            for typist in typists:
                assert await typist.board.search("note edit"), "the index did not recover"
        _audit(rig.url, typists, kills)
        await _audit_feed(rig.url, consumer)


async def _audit_feed(url: str, consumer: Consumer) -> None:
    logged = {f"{id}/{record.seq}" for id, log in logs(url).items() for record in log[1:]}
    with suppress(TimeoutError):
        await until(lambda: logged <= set(consumer.handled()), _PATIENCE_S)
    handled = consumer.handled()
    skipped, repeated = len(logged - set(handled)), len(handled) - len(set(handled))
    print(f"the feed: {len(logged):,} changes, {skipped} skipped, {repeated} repeated")
    assert skipped == 0


def _audit(url: str, typists: list[Typist], kills: int) -> None:
    made = Counter(dot for typist in typists for dot in typist.made)
    logged = Counter()
    for id, log in logs(url).items():
        replayed = replay(log).doc
        logged.update(record.dot for record in log[1:])
        with closing(open_store(url)) as store:
            assert load_board(store, id)[0].doc.state == replayed.state, "a snapshot differs"
        stickers = materialize(replayed.state).stickers
        for board in (typist.board for typist in typists if typist.board_id == id):
            assert board.view().stickers == stickers, "a client differs from the log"
            assert not board.rejections, board.rejections[0]
    lost, doubled = (made - logged).total(), (logged - made).total()
    print(f"{kills} SIGKILLs, {made.total():,} operations: {lost} lost, {doubled} doubled")
    assert lost == doubled == 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("store", choices=["sqlite", "postgres"])
    parser.add_argument("--kills", type=int, default=60)
    args = parser.parse_args()
    with throwaway(args.store) as rig:
        asyncio.run(run(rig, args.store, args.kills))
