"""One loaded board. It drives the server core: runs its jobs, and delivers what it says."""

import asyncio
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeVar, cast

from ..protocol.packing import pack
from ..protocol.server_messages import closing
from ..store.base import StoreError
from ..store.catalog import now_ms
from ..store.reading import run_job
from ..sync.log.board_state import BoardState
from ..sync.log.entries import Head, HostEvent
from ..sync.room.effects import Ask, Close, Commit, Consult, Fetched, Job, Send
from ..sync.room.room import Room
from .backend import Backend
from .cluster.precedence import Precedence
from .cluster.presence import Company, People
from .cluster.watcher import Watcher
from .maintenance import Interrupted, Upkeep
from .scheduler import Kind
from .send_queue import Outlet
from .throttle import Throttle

Copy = TypeVar("Copy")
Result = TypeVar("Result")

_FIRST_RETRY_S = 0.05
_LAST_RETRY_S = 2.0
_REFRESH_TIMEOUT_S = 10.0
_REQUEST_PATIENCE_S = 10.0  # how long a host's call waits for a store that is failing
_PRESENCE_S = 0.05  # Changes within this time go out together. A pause at least as long follows.
_PRESENCE_BYTES_PER_S = 4_000_000  # Everybody is told of everybody, so a crowd is told less often.
_READ_CPU_S = 0.01  # this much of the CPU counts as one more read


class Guest(NamedTuple):
    """A connection, as its room knows it."""

    outlet: Outlet
    ask: Callable[[Ask | Consult], None]
    digest: str
    """The digest of the user's id."""


class Surroundings(NamedTuple):
    """What all of a process's rooms have in common."""

    backend: Backend
    watcher: Watcher
    company: Company
    on_growth: Callable[["RoomDriver"], None]


class RoomDriver:
    def __init__(self, surroundings: Surroundings, id: str, core: Room, snapshot_seq: int) -> None:
        backend, watcher, self._company, self._on_growth = surroundings
        self.backend, self.id, self.core = backend, id, core
        self.share, self.precedence = backend.turns.of(id), Precedence(watcher, id)
        self.upkeep = Upkeep(backend, id, core, self.read, snapshot_seq)
        self.writes = Throttle(backend.limits.ops_per_s)
        self.reads = Throttle(backend.limits.reads_per_s)
        self.guests: set[Guest] = set()
        self.borrowers = 0
        self.idle_since = time.monotonic()
        self._watcher = watcher
        self._readers: list[tuple[Callable[[BoardState], Any], asyncio.Future[Any]]] = []
        self._pump: asyncio.Task[None] | None = None
        self._progress = asyncio.Event()
        self._retry_s = 0.0
        self._announcing: asyncio.Task[None] | None = None
        self._computing: dict[Kind, asyncio.Lock] = {}
        self._last_reported_head: Head | None = None

    @property
    def busy(self) -> bool:
        return self._pump is not None and not self._pump.done()

    @property
    def failing(self) -> bool:
        """Whether the room's last job on the store failed, and is being tried again."""
        return self._retry_s > 0

    @contextmanager
    def hosting(self, guest: Guest) -> Iterator[None]:
        """While it has guests, the room follows what other processes write."""
        if not self.guests:
            self._watcher.watch(self.id, self._notice)
            self._company.open(self.id, self._show_others)
        self.guests.add(guest)
        try:
            yield
        finally:
            self.guests.discard(guest)
            self.core.leave(guest)
            if not self.guests:
                self._watcher.unwatch(self.id, self._notice)
                self._company.close(self.id, self._show_others)
            self._announce_soon()

    def _notice(self, head: Head | None) -> None:
        """Catch up if the store reports another head for this board's log.

        A report may be older than this room's last commit. So a lower head counts as a restored
        backup only when it is reported twice.
        """
        if head in (self.core.head, self.core.board.head):
            return
        if head is None or head.seq >= self.core.head.seq or head == self._last_reported_head:
            self.core.poke()
            self.kick()
        self._last_reported_head = head

    def dismiss(self, guests: Sequence[Guest]) -> None:
        """Close these connections. The clients reconnect, and go through `authenticate` again."""
        for guest in guests:
            self.core.dismiss(guest, "unavailable", "the login must be checked again")
        if guests and not self.core.ended:
            self._deliver()

    async def read(self, look: Callable[[BoardState], Result]) -> Result:
        """Look at the ledger at a moment when it holds only what is committed."""
        async with self.share.turn():
            if self.core.is_settled:
                return look(self.core.board)
        future: asyncio.Future[Result] = asyncio.get_running_loop().create_future()
        self._readers.append((look, future))
        return await future

    async def compute(
        self,
        user: str,
        kind: Kind,
        look: Callable[[BoardState], Copy],
        work: Callable[[Copy], Result],
    ) -> Result:
        """Copy what `work` needs with `look`, run `work` in slices, and charge the user for it.

        The copy is made only when the work is next, so requests that wait hold no memory.
        """
        async with self._computing.setdefault(kind, asyncio.Lock()):
            copy = await self.read(look)
            charge = self.reads.by_time(user, _READ_CPU_S)
            return await self.share.run(kind, work, copy, charge=charge)

    def _serve_readers(self) -> None:
        readers, self._readers = self._readers, []
        for look, future in readers:
            if not future.done():
                try:
                    future.set_result(look(self.core.board))
                except Exception as error:
                    future.set_exception(error)

    def kick(self) -> None:
        """Start running the core's jobs, unless they are being run already."""
        if not self.busy:  # If the host's loop starts tasks eagerly, the task may end at once.
            self._pump = asyncio.create_task(self._run())
        self._announce_soon()

    async def progress(self) -> None:
        """Wait until the core has finished, or failed, one more job."""
        self._progress.clear()
        await self._progress.wait()

    async def refresh(self) -> None:
        """Take in all that any process has committed by now, and finish a reset of the votes."""
        head = (await self.backend.commits.run(self.backend.store.heads, [self.id])).get(self.id)
        board_state = self.core.board
        if head == self.core.head and not board_state.is_resetting:
            return
        self.core.poke()
        try:
            async with asyncio.timeout(_REFRESH_TIMEOUT_S):
                while not self.core.ended:
                    self.kick()
                    await self.progress()
                    if head and self.core.head.seq >= head.seq and not board_state.is_resetting:
                        return
        except TimeoutError:
            raise StoreError("the store is not answering") from None

    async def request(self, event: HostEvent) -> bool:
        """Commit the host's event, or raise why it is refused. False if the room ended first."""
        request, began = self.core.request(event), time.monotonic()
        self.kick()
        try:
            while not (request.done or self.core.ended):
                if self.failing and time.monotonic() - began > _REQUEST_PATIENCE_S:
                    raise StoreError(f"board {self.id!r} cannot be written to now: try again")
                await self.progress()
        finally:
            request.abandoned = True
        if request.done and request.error:
            raise request.error
        return request.done

    def _show_others(self, people: People) -> None:
        self.core.show_others(people)
        self._announce_soon()

    def _announce_soon(self) -> None:
        is_announcing = self._announcing and not self._announcing.done()
        if self.core.presence_stale and self.guests and not is_announcing:
            self._announcing = asyncio.create_task(self._announce())

    async def _announce(self) -> None:
        while self.core.presence_stale and self.guests:
            await asyncio.sleep(_PRESENCE_S)
            size = await self.read(lambda _: self._announce_now())
            await asyncio.sleep(max(_PRESENCE_S, size * len(self.guests) / _PRESENCE_BYTES_PER_S))

    def _announce_now(self) -> int:
        """Returns about how many bytes each guest is sent."""
        if not (people := self.core.announce_presence()):
            return 0
        self._company.tell(self.id, people.own)
        self._deliver()
        return len(pack(people.all))

    def sweep(self) -> None:
        self.core.rest(now_ms())
        self.writes.forget_the_idle()
        self.reads.forget_the_idle()
        for guest in self.guests:
            guest.outlet.check_pace()

    def end(self, message: str) -> None:
        self.core.end("unavailable", message)
        if self.core.board.deleted and self.busy:
            self._leave_the_delete_unanswered()
        self._deliver()
        for task in filter(None, [self._pump, self._announcing]):
            task.cancel()

    async def _run(self) -> None:
        try:
            while self.core.has_work:
                if await self.precedence.give_way():
                    self.core.poke()
                async with self.share.turn() as is_time_up:
                    job = self.core.step(now_ms(), is_time_up) if self.core.has_work else None
                await (self._work(job) if job else asyncio.sleep(0))
                if self.core.board.deleted:
                    await self._purge()  # The ack comes after this, when the board is really gone.
                self._deliver()
                self._progress.set()
        except Exception as error:  # A damaged log, or a bug. The board will be loaded afresh.
            self.backend.failed("room", self.id, error)
            self.core.end("unavailable", "the board has failed on the server")
        finally:
            self._retry_s = 0
            self._serve_readers()
            self._deliver()
            self._progress.set()

    async def _work(self, job: Job) -> None:
        backend, began = self.backend, time.monotonic()
        try:
            # After a failure the room commits alone, in case this board made the group fail.
            if isinstance(job, Commit) and backend.committer and not self.failing:
                result: Fetched | bool = await backend.committer.commit(self.id, job)
            else:
                result = await backend.commits.run(run_job, backend.store, self.id, job)
        except Exception as error:  # nothing is answered, and the batch is checked again
            self.core.fail()
            self._serve_readers()
            backend.last_write_failed |= isinstance(job, Commit)
            await self._back_off(error)
            return
        took_s, before = time.monotonic() - began, self.core.head
        async with self.share.turn() as is_time_up:
            self.core.finish(result, is_time_up)
            self._serve_readers()
            if not self.core.ended:
                self._deliver()
        if self.core.head != before:
            self._on_growth(self)
        if isinstance(job, Commit):
            self._retry_s, backend.last_write_failed = 0, False
            backend.metrics.commit_seconds.observe(took_s)
            self._count_race(bool(result))

    def _count_race(self, won: bool) -> None:
        if not won:
            self.precedence.lost(self.core.head.seq)
            return
        self.precedence.won()
        if self._company.is_shared(self.id):
            self._watcher.ring()

    async def _purge(self) -> None:
        while True:
            try:
                return await self.upkeep.purge()
            except Interrupted:
                return self._leave_the_delete_unanswered()
            except Exception as error:
                await self._back_off(error)

    def _leave_the_delete_unanswered(self) -> None:
        """The server is stopping before the board is gone. The next process finishes the job."""
        self.core.drain()
        for guest in self.guests:
            guest.outlet.close(closing("unavailable", "the server is shutting down"))

    async def _back_off(self, error: Exception) -> None:
        self.backend.failed("store", self.id, error)
        self._retry_s = min(self._retry_s * 2 or _FIRST_RETRY_S, _LAST_RETRY_S)
        await asyncio.sleep(self._retry_s)

    def _deliver(self) -> None:
        while self.core.decided:
            result, count = self.core.decided.popitem()
            self.backend.metrics.operations(result).inc(count)
        while self.core.surcharges:
            self.writes.charge(*self.core.surcharges.popitem())
        self._announce_soon()
        for effect in self.core.drain():
            guest = cast(Guest, effect.connection)
            if isinstance(effect, Send):
                guest.outlet.put(effect.parcel)
            elif isinstance(effect, Close):
                guest.outlet.close(effect.message)
            elif isinstance(effect, Ask | Consult):
                guest.ask(effect)
            else:
                guest.outlet.stream(effect.parcels)
