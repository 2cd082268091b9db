"""Does the I/O for one loaded board: it runs the room's jobs, and delivers its effects."""

import asyncio
import time
from collections.abc import Callable, Coroutine, Hashable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, Protocol, TypeVar, cast

from ..backoff import Backoff
from ..protocol.packing import pack
from ..protocol.server_messages import closing
from ..store.base import Store, StoreError
from ..store.catalog import now_ms
from ..store.reading import run_job
from ..sync.log.board_state import BoardState
from ..sync.log.entries import Commit, Head, HostEvent
from ..sync.log.past_values import PastValues
from ..sync.refusal import Refusal
from ..sync.room.batch import HostRequest, TimeIsUp
from ..sync.room.effects import Close, Effect, Job, JobResult, Plan
from ..sync.room.room import Room
from .backend import Backend
from .cluster.precedence import Precedence
from .cluster.presence import ClusterPresence, People
from .cluster.watcher import Watcher
from .maintenance import Interrupted, Maintenance
from .metrics import KEY_NOTED
from .scheduler import Kind
from .throttle import Throttle

Copy = TypeVar("Copy")
Result = TypeVar("Result")

_REFRESH_TIMEOUT_S = 10.0
_REQUEST_PATIENCE_S = 10.0  # how long a host's call waits for a store that is failing
_PRESENCE_S = 0.05  # Changes within this time go out together. A pause at least as long follows.
_PRESENCE_BYTES_PER_S = 4_000_000  # Everybody is told of everybody, so a crowd is told less often.
_READ_CPU_S = 0.01  # this much of the CPU counts as one more read
_PLANNING_SHARE = 0.5  # of a core: a user who plans restores for this much is at their write rate
_SHUTTING_DOWN = Refusal("unavailable", "the server is shutting down")


class Endpoint(Hashable, Protocol):
    """The I/O of a session: a client's connection, or an HTTP request."""

    user_digest: str

    def deliver(self, effect: Effect) -> None: ...

    def check_pace(self) -> None:
        """Is called now and then, to give up on a client that has stopped reading."""

    def cut_backlog(self) -> None:
        """End at once if the client is behind with its reading."""


class RoomDriver:
    def __init__(
        self,
        id: str,
        room: Room,
        snapshot_seq: int,
        log: Store,
        backend: Backend,
        watcher: Watcher,
        presence: ClusterPresence,
        on_growth: Callable[["RoomDriver"], None],
    ) -> None:
        self.id, self.room, self.backend = id, room, backend
        self.log = log
        """Where to read the board's past. It is the store, unless the room is read-only."""
        self.budget, self.precedence = backend.scheduler.of(id), Precedence(watcher, id)
        self.maintenance = Maintenance(backend, id, room, self.read, snapshot_seq)
        self.writes = Throttle(backend.limits.ops_per_s)
        self.reads = Throttle(backend.limits.reads_per_s)
        self.past_values = PastValues()
        """Only work of the kind "read" may use it."""
        self.endpoints: set[Endpoint] = set()
        self.making_deltas = asyncio.Lock()
        """Readers that have waited are served all at once, so only one of them may take a slice."""
        self.arriving: dict[object, int] = {}
        """The bytes that have come of each upload that is under way."""
        self.uploading = asyncio.Lock()
        """A board's uploads are examined and stored one at a time, and leave threads for others."""
        self.borrowers = 0
        self.idle_since = time.monotonic()
        self.is_busy = False
        """A step is scheduled, or its job is out. The room does one at a time."""

        self._watcher, self._presence, self._on_growth = watcher, presence, on_growth
        self._readers: list[tuple[Callable[[BoardState], Any], asyncio.Future[Any]]] = []
        self._progress = asyncio.Event()
        self._backoff = Backoff(0.05, 2)
        self._waiting: asyncio.Task[None] | None = None
        """The rare step that has to wait: for another process, a failing store or a deletion."""
        self._announcing: asyncio.Task[None] | None = None
        self._computing: dict[Kind, asyncio.Lock] = {}
        self._last_reported_head: Head | None = None
        self._is_stopping = False

    @property
    def is_failing(self) -> bool:
        """Whether the room's last job on the store failed, and is being tried again."""
        return self._backoff.is_failing

    # Steps: decide, run the job, and deliver

    def wake(self) -> None:
        """Call this after giving the room something to do."""
        if not self.is_busy and self.room.has_work:
            self.is_busy = True
            self.backend.loop.schedule(self.id, self._start_step)
        self._announce_soon()

    def _start_step(self) -> None:
        if self.precedence.is_another_first():
            self._wait(self._give_way())
        else:
            self._take_turn(self._step)

    def _take_turn(self, work: Callable[[TimeIsUp], None]) -> None:
        """Whatever `work` raises ends this room alone. The other rooms of the round go on."""

        def guarded(is_time_up: TimeIsUp) -> None:
            try:
                work(is_time_up)
            except Exception as error:
                self._break_down(error)

        self.budget.call(guarded)

    def _step(self, is_time_up: TimeIsUp) -> None:
        if job := self.room.has_work and self.room.step(now_ms(), is_time_up):
            self._deliver()
            self._start_job(job)
        else:
            if self.precedence.is_asking and not self.room.is_settled:
                self.precedence.ask(self.room.head.seq)
            self._end_step()

    def _start_job(self, job: Job) -> None:
        backend, done = self.backend, partial(self._take_result, job, time.monotonic())
        # After a failure the room commits alone, in case this board made the group fail.
        if isinstance(job, Commit) and not self.is_failing:
            backend.loop.commit(self.id, job, done)
        elif isinstance(job, Plan):
            self._wait(self._plan(job, done))
        else:
            running = backend.run(run_job, backend.store, self.id, job)
            running.add_done_callback(lambda f: f.cancelled() or done(f.exception() or f.result()))

    async def _plan(self, job: Plan, done: Callable[[JobResult | BaseException], None]) -> None:
        message_s = _PLANNING_SHARE / self.backend.limits.ops_per_s
        charge = self.writes.by_time(job.restorer.user, message_s)

        def after_slice(cpu_s: float) -> None:
            charge(cpu_s)
            self.precedence.ask(self.room.head.seq)

        try:
            done(await self.budget.run("load", run_job, self.log, self.id, job, charge=after_slice))
        except StoreError as error:
            done(error)
        except Exception as error:
            self._break_down(error)

    def _take_result(self, job: Job, began: float, result: JobResult | BaseException) -> None:
        backend = self.backend
        if self.room.ended:
            self._end_step()
        elif isinstance(result, BaseException):  # Nothing is answered, and it is decided again.
            self.room.fail()
            self._serve_readers()
            backend.last_write_failed |= isinstance(job, Commit)
            self._wait(self._retry_later(result))
        else:
            if isinstance(result, bool):
                self._backoff.reset()
                backend.last_write_failed = False
                backend.metrics.commit_seconds.observe(time.monotonic() - began)
                self._count_race(won=result)
            self._take_turn(partial(self._finish, result))

    def _finish(self, result: JobResult, is_time_up: TimeIsUp) -> None:
        before = self.room.head
        if not self.room.ended:
            self.room.finish(result, is_time_up)
        if self.room.head != before:
            self._on_growth(self)
        if self.room.board.deleted:
            self._serve_readers()
            self._wait(self._purge())  # The ack comes after this, when the board is really gone.
        else:
            self._end_step()

    def _end_step(self) -> None:
        self.is_busy = False
        if not self.room.has_work:
            self._backoff.reset()
        self._serve_readers()
        self._deliver()
        self._cut_backlogs()
        self._progress.set()
        self.wake()

    def _cut_backlogs(self) -> None:
        """What an ended room has yet to send may have been erased or deleted since."""
        if self.room.ended and not self._is_stopping:
            for endpoint in list(self.endpoints):
                endpoint.cut_backlog()

    def _break_down(self, error: BaseException) -> None:
        """The cause is a damaged log, or a bug. The board will be loaded afresh."""
        self.backend.failed("room", self.id, error)
        self.room.end(Refusal("unavailable", "the board has failed on the server"))
        self._end_step()

    def _deliver(self) -> None:
        while self.room.decided:
            result, count = self.room.decided.popitem()
            if result != KEY_NOTED.reason:
                self.backend.metrics.operations(result).inc(count)
        for effect in self.room.drain():
            cast(Endpoint, effect.connection).deliver(effect)

    def _count_race(self, won: bool) -> None:
        if not won:
            self.precedence.lost(self.room.head.seq)
            return
        self.precedence.won()
        if self._presence.is_shared(self.id):
            self._watcher.notify()

    def _wait(self, waiting: Coroutine[None, None, None]) -> None:
        self._waiting = asyncio.create_task(waiting)

    async def _give_way(self) -> None:
        await self.precedence.give_way()
        self.room.poke()
        self._take_turn(self._step)

    async def _retry_later(self, error: BaseException) -> None:
        self.backend.failed("store", self.id, error)
        await asyncio.sleep(self._backoff.next_s())
        self._end_step()

    async def _purge(self) -> None:
        while True:
            try:
                await self.maintenance.purge()
                break
            except Interrupted:
                self._leave_the_delete_unanswered()
                break
            except Exception as error:
                self.backend.failed("store", self.id, error)
                await asyncio.sleep(self._backoff.next_s())
        self._end_step()

    def _leave_the_delete_unanswered(self) -> None:
        """The server is stopping before the board is gone. The next process finishes the job."""
        self.room.drain()
        for endpoint in list(self.endpoints):
            endpoint.deliver(Close(endpoint, closing(*_SHUTTING_DOWN)))

    def reload(self) -> None:
        """End the room, so that the board is loaded afresh."""
        self.room.end(Refusal("unavailable", "the board's history has been rewritten"))
        self._end_step()

    def shut_down(self) -> None:
        self._is_stopping = True
        self.room.end(_SHUTTING_DOWN)
        if self.room.board.deleted and self.is_busy:
            self._leave_the_delete_unanswered()
        for task in filter(None, [self._waiting, self._announcing]):
            task.cancel()
        self._end_step()

    # What others ask of the room

    async def progress(self) -> None:
        """Wait until the room has ended one more step."""
        self._progress.clear()
        await self._progress.wait()

    async def read(self, look: Callable[[BoardState], Result]) -> Result:
        """Look at the board's state at a moment when it holds only what is committed."""
        async with self.budget.turn():
            if self.room.is_settled:
                return look(self.room.board)
        future: asyncio.Future[Result] = asyncio.get_running_loop().create_future()
        self._readers.append((look, future))
        return await future

    def _serve_readers(self) -> None:
        if not self.room.is_settled:  # A long transaction takes several steps.
            return
        readers, self._readers = self._readers, []
        for look, future in readers:
            if not future.done():
                try:
                    future.set_result(look(self.room.board))
                except Exception as error:
                    future.set_exception(error)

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
            return await self.budget.run(kind, work, copy, charge=charge)

    async def refresh(self) -> None:
        """Take in all that any process has committed by now, and finish a reset of the votes."""
        room = self.room
        head = (await self.backend.run(self.backend.store.heads, [self.id])).get(self.id)
        if head == room.head and not room.board.is_resetting:
            return
        room.poke()
        try:
            async with asyncio.timeout(_REFRESH_TIMEOUT_S):
                while not room.ended:
                    self.wake()
                    await self.progress()
                    if head and room.head.seq >= head.seq and not room.board.is_resetting:
                        return
        except TimeoutError:
            raise StoreError("the store is not answering") from None

    async def request(self, event: HostEvent) -> HostRequest | None:
        """Commit the host's event, or raise why it is refused. None if the room ended first."""
        request, began = self.room.request(event), time.monotonic()
        self.wake()
        try:
            while not (request.done or self.room.ended):
                if self.is_failing and time.monotonic() - began > _REQUEST_PATIENCE_S:
                    raise StoreError(f"board {self.id!r} cannot be written to now: try again")
                await self.progress()
        finally:
            request.abandoned = True
        if request.done and request.error:
            raise request.error
        return request if request.done else None

    # Connections

    @contextmanager
    def hosting(self, endpoint: Endpoint) -> Iterator[None]:
        """While it has sessions, the room follows what other processes write."""
        if not self.endpoints:
            self._watcher.watch(self.id, self._notice)
            self._presence.open(self.id, self._show_others)
        self.endpoints.add(endpoint)
        try:
            yield
        finally:
            self.endpoints.discard(endpoint)
            self.room.leave(endpoint)
            if not self.endpoints:
                self._watcher.unwatch(self.id, self._notice)
                self._presence.close(self.id, self._show_others)
            self._announce_soon()

    def _notice(self, head: Head | None) -> None:
        """Catch up if the store reports another head for this board's log.

        A report may be older than this room's last commit. So a lower head counts as a restored
        backup only when it is reported twice.
        """
        if head in (self.room.head, self.room.board.head):
            return
        if head is None or head.seq >= self.room.head.seq or head == self._last_reported_head:
            self.room.poke()
            self.wake()
        self._last_reported_head = head

    def dismiss(self, endpoints: Sequence[Endpoint]) -> None:
        """Close these connections. The clients reconnect, and go through `authenticate` again."""
        for endpoint in endpoints:
            self.room.dismiss(endpoint, Refusal("unavailable", "the login must be checked again"))
        if endpoints and not self.room.ended:
            self._deliver()

    def sweep(self) -> None:
        if not self.is_busy:
            self._cut_backlogs()
        self.room.free_caches(now_ms())
        if not self.past_values.is_in_use:
            self.past_values = PastValues()
        self.past_values.is_in_use = False
        self.writes.forget_the_idle()
        self.reads.forget_the_idle()
        for endpoint in self.endpoints:
            endpoint.check_pace()

    # Presence

    def _show_others(self, people: People) -> None:
        self.room.show_others(people)
        self._announce_soon()

    def _announce_soon(self) -> None:
        is_due = self.room.presence_stale and self.endpoints
        if is_due and (not self._announcing or self._announcing.done()):
            self._announcing = asyncio.create_task(self._announce())

    async def _announce(self) -> None:
        while self.room.presence_stale and self.endpoints:
            await asyncio.sleep(_PRESENCE_S)
            sent = await self.read(lambda _: self._announce_now()) * len(self.endpoints)
            await asyncio.sleep(max(_PRESENCE_S, sent / _PRESENCE_BYTES_PER_S))

    def _announce_now(self) -> int:
        """Returns about how many bytes each connection is sent."""
        if not (people := self.room.announce_presence()):
            return 0
        self._presence.tell(self.id, people.own)
        self._deliver()
        return len(pack(people.all))
