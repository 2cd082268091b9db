"""The boards that a process has loaded: one room for each, for as long as it is in use."""

import asyncio
import time
from collections import OrderedDict, deque
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from itertools import count

from ..backoff import Backoff
from ..protocol.errors import ProtocolError
from ..search import SearchError
from ..store.base import Store, StoreError, UnknownBoard
from ..store.catalog import is_board_id
from ..store.memory import MemoryStore
from ..store.reading import finish_forgetting, load_board, load_outline, load_replay_buffer, records
from ..sync.log.board_state import BoardState
from ..sync.log.entries import START, Forget, to_entry
from ..sync.log.forgetting import rewritten
from ..sync.policy.hooks import Hooks
from ..sync.policy.identity import Credentials
from ..sync.room.replay_buffer import ReplayBuffer
from ..sync.room.room import Room
from .backend import Backend
from .cluster.logins import Logins
from .cluster.presence import ClusterPresence
from .cluster.watcher import Signal, Watcher
from .driver import RoomDriver
from .files.sweeping import keep_sweeping
from .metrics import logger

_TICK_S = 0.1
_TICKS_PER_CROWDED_MAINTENANCE = 5  # A search still finds everything: it updates the index first.
_SWEEPS_PER_TIMEOUT = 6
_MAX_OUTLINES = 2_000
_DRAIN_TIMEOUT_S = 10.0
_LAST_INDEXING_S = 2.0


class NotRewritten(StoreError):
    """The store has not taken a board's rewritten log, as when its disk is full."""


class Rooms:
    def __init__(self, backend: Backend, hooks_for: Callable[[str], Hooks]) -> None:
        self.backend = backend
        self.loop = asyncio.get_running_loop()
        self.closing = False
        self.connections = 0
        self.watcher = Watcher(backend, self._hear)
        self.presence = ClusterPresence(backend, self.watcher)
        self.logins = Logins(self.watcher, self._disconnect)
        self._hooks_for = hooks_for
        self._outlines: OrderedDict[str, BoardState] = OrderedDict()
        self._idle: OrderedDict[RoomDriver, None] = OrderedDict()
        """The rooms that nobody has borrowed. The one that has been idle longest is first."""
        self._grown: OrderedDict[RoomDriver, None] = OrderedDict()
        """The rooms whose logs have grown, so that they may need maintenance, in order of turn."""
        self._unswept: deque[RoomDriver] = deque()
        self._replaced: set[RoomDriver] = set()
        """The rooms that have ended and been loaded afresh, while they still have connections."""
        self._rooms: dict[str, RoomDriver] = {}
        self._loading: dict[str, asyncio.Task[None]] = {}
        self._unloading: dict[RoomDriver, asyncio.Task[None]] = {}
        self._rewriting: set[asyncio.Task[None]] = set()
        chores = self._tick(), self.watcher.run(self.presence.publish), keep_sweeping(backend)
        self._chores = [asyncio.create_task(chore) for chore in chores]

    @property
    def is_store_refusing_writes(self) -> bool:
        """The last commit of any board failed, and a board is still trying."""
        return self.backend.last_write_failed and any(r.is_failing for r in self._rooms.values())

    def count_connection(self, change: int) -> None:
        self.connections += change
        self.backend.metrics.connections.set(self.connections)

    def _count_rooms(self) -> None:
        self.backend.metrics.rooms.set(len(self._rooms))

    async def may_admit(self, id: str, who: Credentials) -> bool:
        """False if the board would turn this user away. This avoids loading it for a stranger."""
        if who.role or id in self._rooms or self.closing or not is_board_id(id):
            return True
        try:
            return (await self.outline(id)).access.role_of(who) is not None
        except ProtocolError:  # loading the board reports a damaged log
            return True

    async def outline(self, id: str) -> BoardState:
        """The board's access list and schema as they are now. The board is not loaded for this."""
        store, budget, outlines = self.backend.store, self.backend.scheduler.of(id), self._outlines
        outline = await budget.run("load", lambda: load_outline(store, id, outlines.get(id)))
        outlines[id] = outline
        outlines.move_to_end(id)
        if len(outlines) > _MAX_OUTLINES:
            outlines.popitem(last=False)
        return outline

    @asynccontextmanager
    async def borrow(self, id: str, fresh: bool = False) -> AsyncIterator[RoomDriver]:
        """Keep a board's room loaded. With `fresh`, it first reads all that is committed by now."""
        while True:
            driver = await self._get(id)
            driver.borrowers += 1
            self._idle.pop(driver, None)
            try:
                if fresh:
                    await driver.refresh()
                if not driver.room.ended:
                    yield driver
                    return
            finally:
                driver.borrowers -= 1
                self._note_if_idle(driver)

    def _note_if_idle(self, driver: RoomDriver) -> None:
        if not driver.borrowers:
            driver.idle_since, self._idle[driver] = time.monotonic(), None
            self._idle.move_to_end(driver, last=not driver.room.ended)

    def _note_growth(self, driver: RoomDriver) -> None:
        self._grown[driver] = None
        driver.maintenance.note_growth()

    async def _get(self, id: str) -> RoomDriver:
        if not is_board_id(id):
            raise UnknownBoard(id)
        while not self.closing:
            driver = self._rooms.get(id)
            if driver and not driver.room.ended:
                return driver
            if id not in self._loading:
                self._loading[id] = asyncio.create_task(self._load(id))
            await asyncio.shield(self._loading[id])
        raise StoreError("the server is shutting down")

    async def _load(self, id: str) -> None:
        try:
            budget = self.backend.scheduler.of(id)
            board, snapshot_seq, replay_buffer, log = await budget.run(
                "load", _read, self.backend, id
            )
            room = Room(board, self._hooks_for(id), replay_buffer)
            room.is_read_only = log is not self.backend.store
            shared = self.backend, self.watcher, self.presence, self._note_growth
            driver = RoomDriver(id, room, snapshot_seq, log, *shared)
            if board.deleted:  # a process died in the middle of deleting it
                await driver.maintenance.purge()
                raise UnknownBoard(id)
            self._replaced.update(filter(None, [self._rooms.get(id)]))
            self._rooms[id] = driver
            if room.is_read_only and not self.closing:
                self._rewriting.add(task := asyncio.create_task(self._keep_rewriting(driver)))
                task.add_done_callback(self._rewriting.discard)
            self._note_if_idle(driver)
            self._note_growth(driver)
            self._count_rooms()
            logger.info("board %s: loaded at entry %d", id, board.head.seq)
        finally:
            del self._loading[id]

    async def rewrite(self, driver: RoomDriver) -> None:
        """Try again to rewrite a read-only room's log. The room ends if that works."""
        try:
            await driver.budget.run("load", _rewrite, self.backend, driver.id)
        except (StoreError, SearchError) as error:
            raise NotRewritten(
                f"the log of board {driver.id!r} cannot be rewritten now, so the board is read-only"
                f" until it can: {error}"
            ) from None
        driver.reload()

    async def _keep_rewriting(self, driver: RoomDriver) -> None:
        """The room stays loaded meanwhile."""
        backoff = Backoff(1, 30)
        driver.borrowers += 1
        self._idle.pop(driver, None)
        try:
            while not driver.room.ended:
                await asyncio.sleep(backoff.next_s())
                try:
                    await self.rewrite(driver)
                except Exception as error:
                    self.backend.failed("store", driver.id, error)
        finally:
            driver.borrowers -= 1
            self._note_if_idle(driver)

    async def _tick(self) -> None:
        for tick in count():
            await asyncio.sleep(_TICK_S)
            if tick % _TICKS_PER_CROWDED_MAINTENANCE == 0 or not self.backend.loop.is_crowded:
                self._start_maintenance()
            self._sweep()
            self._start_unloading()

    def _start_maintenance(self) -> None:
        """Start one room's maintenance a tick, so that more busy boards do not cost more."""
        for _ in range(len(self._grown)):
            driver, _ = self._grown.popitem(last=False)
            if (
                self._rooms.get(driver.id) is driver
                and driver.maintenance.due
                and not driver.room.ended
            ):
                self._grown[driver] = None  # The room stays listed until no maintenance is due.
                if not driver.maintenance.is_resting:
                    driver.maintenance.start()
                    return

    def _sweep(self) -> None:
        """Sweep a few rooms a tick, so that their connections are not all pinged at once."""
        round_s = self.backend.limits.send_timeout_s / _SWEEPS_PER_TIMEOUT
        unswept = self._unswept = self._unswept or deque(self._rooms.values())
        for _ in range(min(len(unswept), 1 + int(len(self._rooms) * _TICK_S / round_s))):
            unswept.popleft().sweep()
        self._replaced = {driver for driver in self._replaced if driver.endpoints}
        for driver in self._replaced:
            driver.sweep()

    def _start_unloading(self) -> None:
        limits = self.backend.limits
        for _ in range(len(self._idle)):
            driver = next(iter(self._idle))
            expired = time.monotonic() - driver.idle_since >= limits.idle_s
            if not (expired or len(self._idle) > limits.idle_rooms or driver.room.ended):
                return
            if driver.is_busy or driver in self._unloading:
                self._idle.move_to_end(driver)
            else:
                del self._idle[driver]
                self._unloading[driver] = asyncio.create_task(self._unload(driver))

    async def _unload(self, driver: RoomDriver) -> None:
        """The room stays in `_rooms` until it is saved, so that nobody loads a second one."""
        await asyncio.sleep(0)  # a loop may start this eagerly, before it is listed as unloading
        if not driver.room.ended:
            await driver.maintenance.finish()
        del self._unloading[driver]
        if driver.borrowers or driver.is_busy:
            self._note_if_idle(driver)
        elif self._rooms.get(driver.id) is driver:
            del self._rooms[driver.id]
            self._count_rooms()
            logger.info("board %s: unloaded", driver.id)

    def _hear(self, signal: Signal | None) -> None:
        match signal:
            case None:
                self.logins.outdate(None)
                self.presence.start_over()
            case (_, "reauthenticate", digest):
                self.logins.outdate(digest)
            case (origin, "waiting", board, since_seq) if board in self._rooms:
                self._rooms[board].precedence.hear(origin, since_seq)
            case (origin, "presence", opened, people):
                self.presence.hear(origin, opened, people)
            case (_, "erased", digest):
                self.presence.hear_of_erasure(digest)
            case (_, "cleared"):
                self.presence.start_over()
                self.logins.repeat_signals()

    def _disconnect(self, digest: str | None) -> None:
        for driver in self._rooms.values():
            driver.dismiss(
                [each for each in driver.endpoints if digest in (None, each.user_digest)]
            )

    async def erase_from_signals(self, user: str) -> None:
        await self.presence.erase(user)
        self.logins.repeat_signals()
        await self.logins.reauthenticate(user)

    async def close(self) -> None:
        """Commit what has been received, tell the clients to come back, and save."""
        self.closing = True
        self.loop.call_later(_LAST_INDEXING_S, self.backend.out_of_time.set)
        chores = [*self._chores, *self._rewriting]
        for chore in chores:
            chore.cancel()
        tasks = [*chores, *self._loading.values(), *self._unloading.values()]
        await asyncio.gather(*tasks, return_exceptions=True)
        await asyncio.gather(self.presence.leave(), *map(self._drain, self._rooms.values()))
        for rooms in (self._rooms, self._idle, self._grown, self._unswept):
            rooms.clear()
        self._count_rooms()
        await self.backend.close()

    async def _drain(self, driver: RoomDriver) -> None:
        with suppress(TimeoutError):  # what is not answered stays in its client's outbox
            async with asyncio.timeout(_DRAIN_TIMEOUT_S):
                while driver.is_busy:
                    await driver.progress()
        ended = driver.room.ended
        driver.shut_down()
        if not ended:
            await driver.maintenance.finish()


def _read(backend: Backend, id: str) -> tuple[BoardState, int, ReplayBuffer, Store]:
    """Load a board. If its log ends in `Forget`, rewrite the log first.

    If the store does not take the rewritten log, the board is read from a copy in memory. The last
    result is the store that the board was read from.
    """
    store = backend.store
    board_state, snapshot_seq = load_board(store, id)
    while board_state.forgetting:
        try:
            _rewrite(backend, id)
        except (StoreError, SearchError) as error:
            backend.failed("store", id, error)
            log = list(records(store, id))
            if not (log and isinstance(to_entry(log[-1]).event, Forget)):
                raise
            store = MemoryStore()
            store.append(id, START, rewritten(log))
        board_state, snapshot_seq = load_board(store, id)
    board_state.doc.order_long_texts(board_state.doc.state)
    counts = board_state.doc.limit_counts(board_state.author_of, board_state.settings.column_limits)
    counts.recount()  # It indexes the tree too.
    return board_state, snapshot_seq, load_replay_buffer(store, id, board_state), store


def _rewrite(backend: Backend, id: str) -> None:
    """The index is dropped first: after a crash, only the `Forget` entry tells that it must go."""
    backend.drop_index(id)
    finish_forgetting(backend.store, id, backend.files)
    backend.drop_index(id)  # another process may have indexed it meanwhile
