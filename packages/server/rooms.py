"""The boards that a process has loaded: one room for each, for as long as it is in use."""

import asyncio
import time
from collections import OrderedDict, deque
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from itertools import count

from ..protocol.errors import ProtocolError
from ..store.base import NEWS_KEPT_S, StoreError, UnknownBoard
from ..store.catalog import is_board_id
from ..store.door import Door, read_door
from ..store.reading import finish_forgetting, load_replay_buffer, load_with_trails
from ..sync.identity import Credentials, digest_of
from ..sync.log.board_state import BoardState
from ..sync.policy.hooks import Hooks
from ..sync.room.replay_buffer import ReplayBuffer
from ..sync.room.room import Room
from .backend import Backend
from .cluster.presence import Company
from .cluster.watcher import Signal, Watcher
from .driver import RoomDriver, Surroundings
from .metrics import logger

_TICK_S = 0.1
_TICKS_PER_CROWDED_UPKEEP = 5  # A search still finds everything: it updates the index first.
_SWEEPS_PER_TIMEOUT = 6
_MAX_DOORS = 10_000
_MAX_REAUTHENTICATIONS = 1_000
_DRAIN_TIMEOUT_S = 10.0
_OUTDATED_KEPT_S = 600.0  # longer than it takes to authenticate and to load a board
_LAST_INDEXING_S = 2.0


class Rooms:
    def __init__(self, backend: Backend, hooks_for: Callable[[str], Hooks]) -> None:
        self.backend = backend
        self.loop = asyncio.get_running_loop()
        self.closing = False
        self.connections = 0
        self.watcher = Watcher(backend, self._hear)
        self.company = Company(backend, self.watcher)
        self._hooks_for = hooks_for
        self._doors: OrderedDict[str, Door] = OrderedDict()
        self._idle: OrderedDict[RoomDriver, None] = OrderedDict()
        """The rooms that nobody has borrowed. The one that has been idle longest is first."""
        self._grown: OrderedDict[RoomDriver, None] = OrderedDict()
        """The rooms whose logs have grown, and which may need upkeep. The next in turn is first."""
        self._unswept: deque[RoomDriver] = deque()
        self._reauthentications: deque[tuple[float, str]] = deque(maxlen=_MAX_REAUTHENTICATIONS)
        """When this process signalled each `reauthenticate`, and for which user's digest."""
        self._outdated_at: dict[str | None, float] = {}
        """When each user's login was last made outdated, by digest. None stands for every user."""
        self._rooms: dict[str, RoomDriver] = {}
        self._loading: dict[str, asyncio.Task[None]] = {}
        self._unloading: dict[RoomDriver, asyncio.Task[None]] = {}
        chores = self._tick(), self.watcher.run(self.company.publish)
        self._chores = [asyncio.create_task(chore) for chore in chores]

    @property
    def is_store_refusing_writes(self) -> bool:
        """The last commit of any board failed, and a board is still trying."""
        return self.backend.last_write_failed and any(r.failing for r in self._rooms.values())

    def count_connection(self, change: int) -> None:
        self.connections += change
        self.backend.metrics.connections.set(self.connections)

    def _count_rooms(self) -> None:
        self.backend.metrics.rooms.set(len(self._rooms))

    async def may_admit(self, id: str, who: Credentials) -> bool:
        """False if the board would turn this user away. This avoids loading it for a stranger."""
        if who.role or id in self._rooms or self.closing or not is_board_id(id):
            return True
        store, share = self.backend.store, self.backend.turns.of(id)
        try:
            door = await share.run("load", lambda: read_door(store, id, self._doors.get(id)))
        except ProtocolError:  # loading gets past a damaged snapshot, and reports a damaged log
            return True
        self._doors[id] = door
        self._doors.move_to_end(id)
        if len(self._doors) > _MAX_DOORS:
            self._doors.popitem(last=False)
        return door.admits(who)

    @asynccontextmanager
    async def borrow(self, id: str, fresh: bool = False) -> AsyncIterator[RoomDriver]:
        """Keep a board's room loaded. With `fresh`, it first reads all that is committed by now."""
        while True:
            room = await self._get(id)
            room.borrowers += 1
            self._idle.pop(room, None)
            try:
                if fresh:
                    await room.refresh()
                if not room.core.ended:
                    yield room
                    return
            finally:
                room.borrowers -= 1
                self._note_if_idle(room)

    def _note_if_idle(self, room: RoomDriver) -> None:
        if not room.borrowers:
            room.idle_since, self._idle[room] = time.monotonic(), None
            self._idle.move_to_end(room, last=not room.core.ended)

    def _note_growth(self, room: RoomDriver) -> None:
        self._grown[room] = None

    async def _get(self, id: str) -> RoomDriver:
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
            share = self.backend.turns.of(id)
            board_state, snapshot_seq, tail = await share.run("load", _read, self.backend, id)
            core = Room(board_state, self._hooks_for(id), tail)
            surroundings = Surroundings(self.backend, self.watcher, self.company, self._note_growth)
            room = RoomDriver(surroundings, id, core, snapshot_seq)
            if board_state.deleted:  # a process died in the middle of deleting it
                await room.upkeep.purge()
                raise UnknownBoard(id)
            self._rooms[id] = room
            self._note_if_idle(room)
            self._note_growth(room)
            self._count_rooms()
            logger.info("board %s: loaded at entry %d", id, board_state.head.seq)
        finally:
            del self._loading[id]

    async def _tick(self) -> None:
        for tick in count():
            await asyncio.sleep(_TICK_S)
            if tick % _TICKS_PER_CROWDED_UPKEEP == 0 or not self.backend.beat.is_crowded:
                self._start_upkeep()
            self._sweep()
            self._start_unloading()

    def _start_upkeep(self) -> None:
        """Start one room's upkeep a tick, so that its cost does not grow with the busy boards."""
        for _ in range(len(self._grown)):
            room, _ = self._grown.popitem(last=False)
            if self._rooms.get(room.id) is room and room.upkeep.due and not room.core.ended:
                self._grown[room] = None  # The room stays listed until no upkeep is due.
                if not room.upkeep.is_resting:
                    room.upkeep.start()
                    return

    def _sweep(self) -> None:
        """Sweep a few rooms a tick, so that their connections are not all pinged at once."""
        round_s = self.backend.limits.send_timeout_s / _SWEEPS_PER_TIMEOUT
        unswept = self._unswept = self._unswept or deque(self._rooms.values())
        for _ in range(min(len(unswept), 1 + int(len(self._rooms) * _TICK_S / round_s))):
            unswept.popleft().sweep()

    def _start_unloading(self) -> None:
        limits = self.backend.limits
        for _ in range(len(self._idle)):
            room = next(iter(self._idle))
            expired = time.monotonic() - room.idle_since >= limits.idle_s
            if not (expired or len(self._idle) > limits.idle_rooms or room.core.ended):
                return
            if room.busy or room in self._unloading:
                self._idle.move_to_end(room)
            else:
                del self._idle[room]
                self._unloading[room] = asyncio.create_task(self._unload(room))

    async def _unload(self, room: RoomDriver) -> None:
        """The room stays in `_rooms` until it is saved, so that nobody loads a second one."""
        await asyncio.sleep(0)  # a loop may start this eagerly, before it is listed as unloading
        if not room.core.ended:
            await room.upkeep.finish()
        del self._unloading[room]
        if room.borrowers or room.busy:
            self._note_if_idle(room)
        elif self._rooms.get(room.id) is room:
            del self._rooms[room.id]
            self._count_rooms()
            logger.info("board %s: unloaded", room.id)

    def _hear(self, signal: Signal | None) -> None:
        match signal:
            case None:
                self._outdate_login(None)
                self.company.start_over()
            case (_, "reauthenticate", digest):
                self._outdate_login(digest)
            case (origin, "waiting", board, since_seq) if board in self._rooms:
                self._rooms[board].precedence.hear(origin, since_seq)
            case (origin, "company", opened, people):
                self.company.hear(origin, opened, people)
            case (_, "erased", digest):
                self.company.hear_of_erasure(digest)
            case (_, "cleared"):
                self.company.start_over()
                self._repeat_reauthentications()

    # Logins

    async def reauthenticate(self, user: str) -> None:
        """Other processes are told a digest, which keeps the user's id out of the store."""
        self._outdate_login(digest_of(user))
        self._reauthentications.append((time.monotonic(), digest_of(user)))
        await self.watcher.signal("reauthenticate", digest_of(user))

    async def erase_from_signals(self, user: str) -> None:
        await self.company.erase(user)
        self._repeat_reauthentications()
        await self.reauthenticate(user)

    def _repeat_reauthentications(self) -> None:
        """Send recent signals again, since the store cleared them before all may have read them."""
        while self._reauthentications:
            at, digest = self._reauthentications.popleft()
            if time.monotonic() - at < NEWS_KEPT_S:
                self.watcher.post("reauthenticate", digest)

    def is_outdated(self, user: str, asked_at: float) -> bool:
        """Whether `authenticate` must be asked again, though it has only just answered."""
        return any(self._outdated_at.get(key, 0) >= asked_at for key in (None, digest_of(user)))

    def _outdate_login(self, digest: str | None) -> None:
        """Make the user with this digest authenticate again; or every user, if it is None."""
        now = time.monotonic()
        recent = {key: at for key, at in self._outdated_at.items() if now - at < _OUTDATED_KEPT_S}
        self._outdated_at = {**recent, digest: now}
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
        await asyncio.gather(self.company.leave(), *map(self._drain, self._rooms.values()))
        for rooms in (self._rooms, self._idle, self._grown, self._unswept):
            rooms.clear()
        self._count_rooms()
        await asyncio.to_thread(self.backend.close)

    async def _drain(self, room: RoomDriver) -> None:
        with suppress(TimeoutError):  # what is not answered stays in its client's outbox
            async with asyncio.timeout(_DRAIN_TIMEOUT_S):
                while room.busy:
                    await room.progress()
        ended = room.core.ended
        room.end("the server is shutting down")
        if not ended:
            await room.upkeep.finish()


def _read(backend: Backend, id: str) -> tuple[BoardState, int, ReplayBuffer]:
    """Load a board. If its log ends in `Forget`, rewrite the log first.

    The index is dropped before the rewrite, because only the `Forget` entry would tell the next
    process, after a crash, that the index still has to go.
    """
    board_state, snapshot_seq = load_with_trails(backend.store, id)
    while board_state.forgetting:
        backend.drop_index(id)
        finish_forgetting(backend.store, id)
        backend.drop_index(id)  # another process may have indexed it meanwhile
        board_state, snapshot_seq = load_with_trails(backend.store, id)
    board_state.doc.order_long_texts(board_state.doc.state)
    return board_state, snapshot_seq, load_replay_buffer(backend.store, id, board_state)
