"""What all of a process's rooms share: the store, the index, and the threads that wait on them."""

import asyncio
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar, TypeVarTuple

from ..search import Index, SearchError
from ..search.index import dropping
from ..store.abilities import Grouping
from ..store.base import Store
from .beat import Beat
from .committer import Committer
from .courier import Courier
from .limits import Limits
from .metrics import Metrics
from .scheduler import Turns

Args = TypeVarTuple("Args")
Result = TypeVar("Result")


class SearchOff(SearchError):
    """The host has turned the index off."""


class Lane:
    """A pool of threads that wait for the store. Work that needs the CPU goes through `Turns`."""

    def __init__(self, name: str, threads: int) -> None:
        self._pool = ThreadPoolExecutor(threads, f"dotboard-{name}")

    def run(self, work: Callable[[*Args], Result], *args: *Args) -> asyncio.Future[Result]:
        return asyncio.get_running_loop().run_in_executor(self._pool, work, *args)

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)


class Backend:
    def __init__(self, store: Store, index: Index | None, limits: Limits, metrics: Metrics) -> None:
        self.store, self._index, self.limits, self.metrics = store, index, limits, metrics
        self.commits = Lane("commit", 8)
        self.turns, self.beat, self.courier = Turns(), Beat(), Courier()
        self.failed = metrics.failed
        self.last_write_failed = False
        self.out_of_time = asyncio.Event()
        """Set soon after a stop has begun: indexing ends at its next slice."""
        self.committer = None
        if isinstance(store, Grouping):
            self.committer = Committer(lambda group: self.commits.run(store.append_all, group))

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

    def dropping(self, board: str) -> Iterator[None]:
        """Like `drop_index`, but in short slices, with a yield after each."""
        if self._index:
            yield from dropping(self._index, board, thorough=False)

    def close(self) -> None:
        self.turns.close()
        self.commits.close()
