"""A room's work that no client waits for: snapshots, checkpoints, and its part of the index."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import takewhile
from typing import Any

from ..backoff import Backoff
from ..search.boards import closing_lag, find_lag, is_under_way, lagging_part
from ..search.readable import TextDigests
from ..store.base import StoreError
from ..store.reading import BoardLog, holds
from ..store.tombstones import delete_board
from ..sync.log.board_state import BoardState
from ..sync.log.checkpoints import save_if_due
from ..sync.log.entries import START
from ..sync.log.snapshot import encode_snapshot
from ..sync.room.room import Room
from .backend import Backend
from .metrics import Part

SNAPSHOT_EVERY = 1_000
"""The log entries between snapshots.

A board with more entities than this waits for as many entries as it has entities, so that the cost
of saving is the same for each entry.
"""
_PAUSE_S = 2.0
_LOOK_S = 0.05  # how often another process's indexing of the same board is looked at
_STALLED_S = 2.0  # when that has not moved for this long, this process takes over


class Interrupted(StoreError):
    """The server is stopping. The next process to load the board goes on from here."""


Read = Callable[[Callable[[BoardState], Any]], Awaitable[Any]]


class Maintenance:
    def __init__(
        self, backend: Backend, board: str, room: Room, read: Read, snapshot_seq: int
    ) -> None:
        self._backend, self._board, self._room, self._read = backend, board, room, read
        self._budget = backend.scheduler.of(board)
        self._snapshot_seq = snapshot_seq
        self.digests = TextDigests()
        self._indexed = START
        self._indexing = asyncio.Lock()
        self._task: asyncio.Task[None] | None = None
        self._worked_at = self._grown_at = time.monotonic()

    @property
    def is_resting(self) -> bool:
        """Whether maintenance is running, or must wait.

        In a busy process a board waits for a pause or for its next snapshot, so that a text is
        indexed once, however often it has changed.
        """
        is_running = self._task is not None and not self._task.done()
        awaits_pause = self._backend.loop.is_crowded and not self._is_snapshot_due
        since = max(self._worked_at, self._grown_at) if awaits_pause else self._worked_at
        return is_running or time.monotonic() < since + _PAUSE_S

    @property
    def due(self) -> bool:
        if self._room.is_read_only:
            return False
        return self._room.head != self._indexed or self._is_snapshot_due

    @property
    def _is_snapshot_due(self) -> bool:
        return self._room.head.seq - self._snapshot_seq >= self._snapshot_every()

    @property
    def _is_being_removed(self) -> bool:
        """Whether the board is being deleted or rewritten. No snapshot or index is written then."""
        board = self._room.board
        return board.deleted or board.forgetting is not None or self._room.is_read_only

    def note_growth(self) -> None:
        self._grown_at = time.monotonic()

    def start(self) -> None:
        self._task = asyncio.create_task(self._work(self._snapshot_every()))

    def _snapshot_every(self) -> int:
        return max(SNAPSHOT_EVERY, len(self._room.board.doc.entities))

    async def finish(self) -> None:
        """Before the room is unloaded: save a snapshot, and bring the index up to date."""
        if self._task:
            await asyncio.wait([self._task])
        await self._work(1)

    async def _work(self, entries: int) -> None:
        parts: dict[Part, Callable[[], Awaitable[None]]] = {
            "snapshot": partial(self._save, entries),
            "index": self.index,
        }
        for part, work in parts.items():
            try:
                with suppress(Interrupted):
                    await work()
            except Exception as error:  # Both are made from the log, and are tried again later.
                self._backend.failed(part, self._board, error)
        self._worked_at = time.monotonic()

    async def _save(self, entries: int) -> None:
        if self._room.head.seq - self._snapshot_seq < entries:
            return
        copy, store = await self._read(BoardState.copy), self._backend.store
        if self._is_being_removed:
            return
        data = await self._budget.run("snapshot", encode_snapshot, copy)
        await self._budget.run("snapshot", store.save_snapshot, self._board, copy.head, data)
        self._snapshot_seq = copy.head.seq
        await self._budget.run("snapshot", save_if_due, BoardLog(store, self._board), copy)

    async def index(self) -> None:
        """Bring the index up to all that is committed."""
        backend, run = self._backend, self._budget.run
        async with self._indexing:
            head, backoff = self._room.head, Backoff(0.01, 30)
            while backend.searches and not self._is_being_removed:
                find = partial(find_lag, backend.store, backend.index, self._board, head)
                lag = await run("index", find, len(self._room.board.doc.entities))
                if lag is None:
                    break
                if await self._wait_for_another(lag.position):
                    continue
                part = await self._read(partial(lagging_part, lag=lag))
                steps = closing_lag(backend.store, backend.index, self._board, lag, part)
                wanted = takewhile(lambda _: not self._is_being_removed, steps)
                if await self._in_slices(wanted) or self._is_being_removed:
                    break
                with suppress(TimeoutError):  # Another process has written to the index first.
                    await asyncio.wait_for(self._backend.out_of_time.wait(), backoff.next_s())
            self._indexed = head

    async def _wait_for_another(self, position: str | None) -> bool:
        """Wait while another process goes on with a large update. Returns whether one did.

        Taking over costs time in proportion to the board's size, which is wasted if the other
        process writes to the index meanwhile.
        """
        backend, seen, moved_at = self._backend, position, time.monotonic()
        while is_under_way(seen) and time.monotonic() < moved_at + _STALLED_S:
            if backend.out_of_time.is_set() or self._is_being_removed:
                break
            await asyncio.sleep(_LOOK_S)
            now = await self._budget.run("index", backend.index.position, self._board)
            if now != seen:
                seen, moved_at = now, time.monotonic()
        return seen != position

    async def purge(self) -> None:
        """Delete the board. The log goes last, so that after a crash the delete is finished."""
        store, drop, run = self._backend.store, self._backend.dropping, self._budget.run
        files = self._backend.files
        async with self._indexing:
            await self._in_slices(drop(self._board))
            # A new board may have taken the same id, and its log must stay.
            stored = await run("index", files.file_sizes, self._board)
            if await run("index", holds, store, self._board, self._room.head):
                await run("index", files.delete_files, self._board, stored)
                await run("index", delete_board, store, self._board, self._room.board.secret)
            await self._in_slices(drop(self._board))  # another process may have indexed it again

    async def _in_slices(self, steps: Iterator[bool | None]) -> bool:
        """Run the steps until one gives True, and return whether one did.

        Raises `Interrupted` between two steps if the server is stopping.
        """
        ended = object()
        while not self._backend.out_of_time.is_set():
            step = await self._budget.run("index", lambda: next(steps, ended))
            if step is ended or step:
                return step is True
        raise Interrupted("the server is shutting down")
