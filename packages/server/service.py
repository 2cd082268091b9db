"""A server's life: its store and its rooms start at the first use, and stop cleanly."""

import asyncio
import inspect
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from typing import Self

from ..search import Index, SearchSettings, open_index
from ..store import Store, open_store
from ..store.urls import is_in_memory
from ..sync.policy.hooks import Authorize, Hooks, Validate, takes
from .backend import Backend
from .limits import Limits
from .metrics import Metrics
from .rooms import Rooms

_HOOK_PARAMETERS = {
    "authenticate": ("request", "board_id", "token"),
    "authorize": ("identity", "board_id", "params"),
    "validate": ("context", "params"),
    "boards_of": ("request", "token"),
}


def check_hooks(**hooks: object) -> None:
    """Check the hooks' parameters now. A mistake would otherwise show as refused clients."""
    for name, hook in hooks.items():
        parameters = _HOOK_PARAMETERS[name]
        if hook is not None and not takes(hook, parameters):
            raise TypeError(f"{name} must be a function of ({', '.join(parameters)})")


class Service:
    def __init__(
        self,
        store: str | Store,
        authorize: Authorize | None,
        validate: Validate | None,
        limits: Limits | None,
        search: SearchSettings | bool | None,
    ) -> None:
        check_hooks(authorize=authorize, validate=validate)
        if not isinstance(limits, Limits | None):
            raise TypeError(f"limits must be a Limits, not {type(limits).__name__}")
        if not isinstance(search, SearchSettings | bool | None):
            given = type(search).__name__
            raise TypeError(f"search must be a SearchSettings or False, not {given}")
        if inspect.iscoroutinefunction(validate):
            raise TypeError("validate must not be async: it runs between a check and its commit")
        if isinstance(store, os.PathLike):
            raise TypeError(f"store must be a URL, such as 'sqlite:///{store}', not a path")
        self._source, self._search = store, search
        self._authorize, self._validate = authorize, validate
        self._limits, self._metrics = limits or Limits(), Metrics()
        self._storage: tuple[Store, Index | None] | None = None
        self._opening: asyncio.Task[None] | None = None
        self._running: Rooms | None = None

    async def __aenter__(self) -> Self:
        await self._started()
        return self

    async def __aexit__(self, *_: object) -> None:
        """Commit what has been received, tell the clients to come back later, and save."""
        if self._opening and not self._opening.get_loop().is_closed():
            await asyncio.wait([self._opening])
        if self._running:
            await self._running.close()
            self._running = None
        if self._storage and isinstance(self._source, str) and not is_in_memory(self._source):
            (store, index), self._storage = self._storage, None
            await asyncio.to_thread(store.close)
            if index:
                await asyncio.to_thread(index.close)

    @asynccontextmanager
    async def lifespan(self, app: object = None) -> AsyncIterator[None]:
        """For the host's app, since a mounted app's own lifespan never runs."""
        async with self:
            yield

    async def _started(self) -> Rooms:
        """Start the server if this is its first use. So the lifespan is needed only to stop."""
        while self._storage is None:
            if self._opening is None or self._opening.get_loop().is_closed():
                self._opening = asyncio.create_task(self._open())
            await asyncio.shield(self._opening)
        return self._rooms()

    async def _open(self) -> None:
        """Open the store in a thread, since a database may take seconds to answer."""
        try:
            self._storage = await asyncio.to_thread(self._open_storage)
        finally:
            self._opening = None

    def _rooms(self) -> Rooms:
        assert self._storage
        if self._running is None or self._running.loop.is_closed():
            backend = Backend(*self._storage, self._limits, self._metrics)
            self._running = Rooms(backend, self._hooks_for)
        elif self._running.loop is not asyncio.get_running_loop():
            raise RuntimeError("a BoardServer belongs to the event loop that started it")
        return self._running

    def _open_storage(self) -> tuple[Store, Index | None]:
        if not isinstance(self._source, str):
            return self._source, self._open_index("memory://")
        store = open_store(self._source)
        try:
            return store, self._open_index(self._source)
        except BaseException:
            store.close()
            raise

    def _open_index(self, url: str) -> Index | None:
        if self._search is False:
            return None
        return open_index(url, None if self._search is True else self._search)

    def _hooks_for(self, board: str) -> Hooks:
        return Hooks(
            board, self._authorize, self._validate, partial(self._metrics.hook_failed, board)
        )
