"""One loaded board. It drives the server core: runs its jobs, and delivers what it says."""

import asyncio
import time
from collections.abc import Callable
from typing import NamedTuple, cast

from ..schema import Schema
from ..store.base import StoreError
from ..store.catalog import now_ms
from ..store.reading import run_job
from ..sync.effects import Ask, Close, Commit, Fetched, Job, Send
from ..sync.server_core import ServerCore
from .backend import Backend
from .outlet import Outlet
from .throttle import Throttle
from .upkeep import Upkeep

_FIRST_RETRY_S = 0.05
_LAST_RETRY_S = 2.0
_REFRESH_TIMEOUT_S = 10.0
_PRESENCE_PER_TICK = 5_000  # presence tells each of each, so a crowd hears it less often


class Guest(NamedTuple):
    """A connection, as its room knows it."""

    outlet: Outlet
    ask: Callable[[Ask], None]


class Room:
    def __init__(self, backend: Backend, id: str, core: ServerCore, snapshot_seq: int) -> None:
        self.backend, self.id, self.core, self.ledger = backend, id, core, core.ledger
        self.upkeep = Upkeep(backend, id, core.ledger, snapshot_seq)
        self.writes = Throttle(backend.limits.ops_per_s)
        self.reads = Throttle(backend.limits.reads_per_s)
        self.guests: set[Guest] = set()
        self.borrowers = 0
        self.idle_since = time.monotonic()
        self._pump: asyncio.Task[None] | None = None
        self._progress = asyncio.Event()
        self._retry_s = 0.0
        self._ticks = 0

    @property
    def busy(self) -> bool:
        return self._pump is not None and not self._pump.done()

    @property
    def failing(self) -> bool:
        """The store has failed it, and it is trying again."""
        return self._retry_s > 0

    def kick(self) -> None:
        """The core may have work."""
        if not self.busy:  # where a host's loop starts tasks eagerly, this one may end at once
            self._pump = asyncio.create_task(self._run())

    async def progress(self) -> None:
        """Wait until the core has finished, or failed, one more job."""
        self._progress.clear()
        await self._progress.wait()

    async def refresh(self) -> None:
        """Take in all that any process has committed by now."""
        head = (await self.backend.commits.run(self.backend.store.heads, [self.id])).get(self.id)
        if head == self.ledger.head:
            return
        self.core.poke()
        try:
            async with asyncio.timeout(_REFRESH_TIMEOUT_S):
                while not self.core.ended:
                    self.kick()
                    await self.progress()
                    if head and self.ledger.head.seq >= head.seq:
                        return
        except TimeoutError:
            raise StoreError("the store is not answering") from None

    async def upgrade(self, schema: Schema) -> bool:
        """False if the room ended first. Raises `SchemaError` if the board cannot take it."""
        upgrade = self.core.upgrade(schema)
        while not (upgrade.done or self.core.ended):
            self.kick()
            await self.progress()
        if upgrade.done and upgrade.error:
            raise upgrade.error
        return upgrade.done

    def tick(self) -> None:
        if not self.core.ended:
            self._ticks += 1
            if self._ticks > len(self.guests) ** 2 // _PRESENCE_PER_TICK:
                self._ticks = 0
                self.core.announce_presence()
            self._deliver()

    def sweep(self) -> None:
        self.writes.forget_the_idle()
        self.reads.forget_the_idle()
        for guest in self.guests:
            guest.outlet.check_pace()

    def end(self, message: str) -> None:
        self.core.end("unavailable", message)
        self._deliver()
        if self._pump:
            self._pump.cancel()

    async def _run(self) -> None:
        try:
            while job := self.core.next_job(now_ms()):
                self._deliver()
                await self._work(job)
                if self.ledger.deleted:
                    await self._purge()  # before the ack, so that "deleted" is true
                self._progress.set()
        except Exception as error:  # a damaged log, or a fault of ours: start again from the store
            self.backend.failed("room", self.id, error)
            self.core.end("unavailable", "the board has failed on the server")
        finally:
            self._retry_s = 0
            self._deliver()
            self._progress.set()

    async def _work(self, job: Job) -> None:
        backend, began = self.backend, time.monotonic()
        try:
            # After a failure it commits alone, in case it is this board that fails a group.
            if isinstance(job, Commit) and backend.committer and not self.failing:
                result: Fetched | bool = await backend.committer.commit(self.id, job)
            else:
                result = await backend.commits.run(run_job, backend.store, self.id, job)
        except Exception as error:  # nothing is answered, and the batch is checked again
            self.core.fail()
            backend.last_write_failed |= isinstance(job, Commit)
            await self._back_off(error)
            return
        self.core.finish(result)
        if isinstance(job, Commit):
            self._retry_s, backend.last_write_failed = 0, False
            backend.metrics.commit_seconds.observe(time.monotonic() - began)
            for outcome, count in self.core.decided.items():
                backend.metrics.operations.labels(outcome).inc(count)
            self.core.decided.clear()

    async def _purge(self) -> None:
        while True:
            try:
                return await self.upkeep.purge()
            except Exception as error:
                await self._back_off(error)

    async def _back_off(self, error: Exception) -> None:
        self.backend.failed("store", self.id, error)
        self._retry_s = min(self._retry_s * 2 or _FIRST_RETRY_S, _LAST_RETRY_S)
        await asyncio.sleep(self._retry_s)

    def _deliver(self) -> None:
        for effect in self.core.drain():
            guest = cast(Guest, effect.connection)
            if isinstance(effect, Send):
                guest.outlet.put(effect.parcel)
            elif isinstance(effect, Close):
                guest.outlet.close(effect.message)
            elif isinstance(effect, Ask):
                guest.ask(effect)
            else:
                guest.outlet.stream(effect.parcels)
