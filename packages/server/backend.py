"""What all of a process's rooms share: the store, the index, the loop and the threads."""

import asyncio
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Literal, TypeVar, TypeVarTuple

from ..search import Index, SearchError
from ..search.index import dropping, dropping_if_indexed
from ..store.base import FileStore, Store, StoreError
from .limits import Limits
from .loop import Loop
from .metrics import Metrics, Part
from .scheduler import Scheduler
from .send_queue import Sender

Args = TypeVarTuple("Args")
Result = TypeVar("Result")

_STORE_THREADS = 8
_FILE_THREADS = {"piece": 4, "whole": 3, "image": 2}
"""Files have threads of their own, so that no commit waits for one, and no piece for a whole file.

Few images are decoded at once, since each takes memory for its pixels.
"""


class SearchOff(SearchError):
    """The host has turned the index off."""


class Backend:
    def __init__(
        self,
        store: Store,
        index: Index | None,
        files: FileStore,
        url: str | None,
        limits: Limits,
        metrics: Metrics,
    ) -> None:
        """`url` is the store's. It is None for a store of the host's own."""
        self._url, self.files = url, files
        self.store, self._index, self.limits, self.metrics = store, index, limits, metrics
        self.loop = Loop(lambda commits: self.run(store.append_all, commits))
        self.scheduler, self.sender = Scheduler(), Sender()
        self.last_write_failed = False
        self.out_of_time = asyncio.Event()
        """Set soon after a stop has begun: indexing ends at its next slice."""
        self._threads = ThreadPoolExecutor(_STORE_THREADS, "dotboard-store")
        self._file_threads = {
            kind: ThreadPoolExecutor(count, f"dotboard-{kind}")
            for kind, count in _FILE_THREADS.items()
        }
        self._is_closed = False
        self._is_exiting = False
        """The program has ended without closing the server, and Python has stopped the threads."""

    def failed(self, part: Part, board: str, error: BaseException) -> None:
        if not self._is_exiting:
            self.metrics.failed(part, board, error)

    def run(self, work: Callable[[*Args], Result], *args: *Args) -> asyncio.Future[Result]:
        """Wait for the store in a thread. Work that needs the CPU goes through the scheduler."""
        return self._run_in(self._threads, work, *args)

    def run_file_job(
        self,
        kind: Literal["piece", "whole", "image"],
        work: Callable[[*Args], Result],
        *args: *Args,
    ) -> asyncio.Future[Result]:
        return self._run_in(self._file_threads[kind], work, *args)

    def _run_in(
        self, threads: ThreadPoolExecutor, work: Callable[[*Args], Result], *args: *Args
    ) -> asyncio.Future[Result]:
        loop = asyncio.get_running_loop()
        if not self._is_closed:
            try:
                return loop.run_in_executor(threads, work, *args)
            except RuntimeError as error:
                if "shutdown" not in str(error):
                    raise
                self._is_exiting = True
        refused: asyncio.Future[Result] = loop.create_future()
        refused.set_exception(StoreError("the server is shutting down"))
        return refused

    @property
    def searches(self) -> bool:
        return self._index is not None

    @property
    def index(self) -> Index:
        if self._index is None:
            raise SearchOff("search is turned off on this server")
        return self._index

    def drop_index(self, board: str) -> None:
        if self._index:
            self._index.drop(board)
        else:
            for _ in self.dropping(board):
                pass

    def dropping(self, board: str) -> Iterator[None]:
        """Like `drop_index`, but in short slices, with a yield after each."""
        if self._index:
            yield from dropping(self._index, board, thorough=False)
        elif self._url:  # Search is off here, but an earlier run may have left an index.
            yield from dropping_if_indexed(self._url, board)

    async def close(self) -> None:
        self._is_closed = True
        self.sender.close()
        await asyncio.to_thread(self.scheduler.close)
        for threads in (*self._file_threads.values(), self._threads):
            await asyncio.to_thread(threads.shutdown, cancel_futures=True)
