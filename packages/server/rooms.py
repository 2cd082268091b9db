"""The boards that a process has loaded: one room for each, for as long as it is in use."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any

from ..store.base import StoreError, UnknownBoard
from ..store.catalog import is_board_id
from ..store.reading import finish_forgetting, load_tail, load_with_trails
from ..sync.hooks import Hooks
from ..sync.identity import digest_of
from ..sync.ledger import Ledger
from ..sync.server_core import ServerCore
from ..sync.tail import Tail
from .backend import Backend, logger
from .room import Room
from .watcher import Watcher

_TICK_S = 0.1
_DRAIN_TIMEOUT_S = 10.0
_DOUBT_S = 600.0  # longer than it takes to authenticate and to load a board
_LAST_INDEXING_S = 2.0


class Rooms:
    def __init__(self, backend: Backend, hooks_for: Callable[[str], Hooks]) -> None:
        self.backend = backend
        self.loop = asyncio.get_running_loop()
        self.closing = False
        self.connections = 0
        self.watcher = Watcher(backend, self._hear)
        self._hooks_for = hooks_for
        self._doubted_at: dict[str | None, float] = {}
        self._rooms: dict[str, Room] = {}
        self._loading: dict[str, asyncio.Task[None]] = {}
        self._unloading: dict[Room, asyncio.Task[None]] = {}
        self._chores = [asyncio.create_task(self._tick()), asyncio.create_task(self.watcher.run())]

    @property
    def refused(self) -> bool:
        """The last commit of any board failed, and a board is still trying."""
        return self.backend.last_write_failed and any(r.failing for r in self._rooms.values())

    def count_connection(self, change: int) -> None:
        self.connections += change
        self.backend.metrics.connections.set(self.connections)

    def _count_rooms(self) -> None:
        self.backend.metrics.rooms.set(len(self._rooms))

    @asynccontextmanager
    async def borrow(self, id: str, fresh: bool = False) -> AsyncIterator[Room]:
        """The room stays loaded meanwhile. If `fresh`, it has all that is committed by now."""
        while True:
            room = await self._get(id)
            room.borrowers += 1
            try:
                if fresh:
                    await room.refresh()
                if not room.core.ended:
                    yield room
                    return
            finally:
                room.borrowers -= 1
                room.idle_since = time.monotonic()

    async def _get(self, id: str) -> Room:
        if not is_board_id(id):
            raise UnknownBoard(id)
        while not self.closing:
            room = self._rooms.get(id)
            if room and not room.core.ended:
                return room
            if id not in self._loading:
                self._loading[id] = asyncio.create_task(self._load(id))
            await asyncio.shield(self._loading[id])
        raise StoreError("the server is shutting down")

    async def _load(self, id: str) -> None:
        try:
            ledger, snapshot_seq, tail = await self.backend.loads.run(_read, self.backend, id)
            core = ServerCore(ledger, self._hooks_for(id), tail)
            room = Room(self.backend, self.watcher, id, core, snapshot_seq)
            if ledger.deleted:  # a process died in the middle of deleting it
                await room.upkeep.purge()
                raise UnknownBoard(id)
            self._rooms[id] = room
            self._count_rooms()
            logger.info("board %s: loaded at entry %d", id, ledger.head.seq)
        finally:
            del self._loading[id]

    async def _tick(self) -> None:
        swept = time.monotonic()
        while True:
            await asyncio.sleep(_TICK_S)
            for room in self._rooms.values():
                room.tick()
            self._start_upkeep()
            if time.monotonic() - swept > min(1, self.backend.limits.idle_s):
                swept = time.monotonic()
                self._sweep()

    def _start_upkeep(self) -> None:
        """One room a tick, so that with many busy boards it comes less often, and costs no more."""
        due = [r.upkeep for r in self._rooms.values() if r.upkeep.due and not r.core.ended]
        if due:
            min(due, key=lambda upkeep: upkeep.worked_at).start()

    def _sweep(self) -> None:
        limits, idle = self.backend.limits, []
        self._unloading = {room: task for room, task in self._unloading.items() if not task.done()}
        for room in self._rooms.values():
            room.sweep()
            if not (room.borrowers or room.busy or room in self._unloading):
                idle.append(room)
        idle.sort(key=lambda room: -room.idle_since)
        for rank, room in enumerate(idle):
            expired = time.monotonic() - room.idle_since >= limits.idle_s
            if expired or rank >= limits.idle_rooms or room.core.ended:
                self._unloading[room] = asyncio.create_task(self._unload(room))

    async def _unload(self, room: Room) -> None:
        """The room is listed until it is saved, so whoever comes meanwhile finds this one."""
        if not room.core.ended:
            await room.upkeep.finish()
        if self._rooms.get(room.id) is room and not (room.borrowers or room.busy):
            del self._rooms[room.id]
            self._count_rooms()
            logger.info("board %s: unloaded", room.id)

    # Logins

    async def reauthenticate(self, user: str) -> None:
        """Other processes are told a digest, which keeps the user's id out of the store."""
        self._hear(("reauthenticate", digest_of(user)))
        await self.watcher.signal("reauthenticate", digest_of(user))

    def is_outdated(self, user: str, asked_at: float) -> bool:
        """Whether `authenticate` must be asked again, though it has only just answered."""
        return any(self._doubted_at.get(key, 0) >= asked_at for key in (None, digest_of(user)))

    def _hear(self, signal: tuple[Any, ...] | None) -> None:
        if signal is not None and signal[0] != "reauthenticate":
            return
        digest, now = signal[1] if signal else None, time.monotonic()
        recent = {key: at for key, at in self._doubted_at.items() if now - at < _DOUBT_S}
        self._doubted_at = {**recent, digest: now}
        for room in self._rooms.values():
            room.dismiss([guest for guest in room.guests if digest in (None, guest.digest)])

    async def close(self) -> None:
        """Commit what has been received, tell the clients to come back, and save."""
        self.closing = True
        self.loop.call_later(_LAST_INDEXING_S, self.backend.out_of_time.set)
        for chore in self._chores:
            chore.cancel()
        tasks = [*self._chores, *self._loading.values(), *self._unloading.values()]
        await asyncio.gather(*tasks, return_exceptions=True)
        await asyncio.gather(*map(self._drain, self._rooms.values()))
        self._rooms.clear()
        self._count_rooms()
        await asyncio.to_thread(self.backend.close)

    async def _drain(self, room: Room) -> None:
        with suppress(TimeoutError):  # what is not answered stays in its client's outbox
            async with asyncio.timeout(_DRAIN_TIMEOUT_S):
                while room.busy:
                    await room.progress()
        ended = room.core.ended
        room.end("the server is shutting down")
        if not ended:
            await room.upkeep.finish()


def _read(backend: Backend, id: str) -> tuple[Ledger, int, Tail]:
    """The index goes first: until the log is rewritten, it says that the job is unfinished."""
    ledger, snapshot_seq = load_with_trails(backend.store, id)
    while ledger.forgetting:
        backend.drop_index(id)
        finish_forgetting(backend.store, id)
        backend.drop_index(id)  # another process may have indexed it meanwhile
        ledger, snapshot_seq = load_with_trails(backend.store, id)
    return ledger, snapshot_seq, load_tail(backend.store, id, ledger)
