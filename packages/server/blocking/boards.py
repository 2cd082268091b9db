"""`BlockingBoards`: the host's calls for synchronous code, such as Django's and Flask's views."""

import os
import threading
import weakref
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, Self, TypeVar

from ...search import SearchSettings
from ...store import Store, StoreError
from ...store.urls import DEFAULT_URL, sqlite_path
from ...sync.identity import Identity
from ...sync.policy.hooks import Authorize, Validate
from ..app import BoardServer
from ..feed import LoggedChange
from ..limits import Limits
from ..service import check_hooks
from .board import BlockingBoard, awaited
from .bridge import Bridge, beside_the_loop, check_may_block, in_a_thread

Item = TypeVar("Item")


class BlockingBoards:
    """The calls of a `BoardServer` without `await`, from any thread. It serves no routes.

    It starts a thread at the first call. Hooks that are not async run outside the event loop, so
    they may use Django's ORM.
    """

    def __init__(
        self,
        store: str | Store = DEFAULT_URL,
        *,
        authorize: Authorize | None = None,
        validate: Validate | None = None,
        limits: Limits | None = None,
        search: SearchSettings | bool | None = None,
    ) -> None:
        check_hooks(authorize=authorize, validate=validate)
        hooks = in_a_thread(authorize), beside_the_loop(validate)
        self._new_host = partial(
            BoardServer,
            store,
            authorize=hooks[0],
            validate=hooks[1],
            limits=limits,
            search=search,
            page=False,
        )
        self._host = self._new_host()
        self._is_sqlite = isinstance(store, str) and sqlite_path(store) is not None
        self._lock, self._closing = threading.RLock(), threading.RLock()
        self._bridge: Bridge | None = None
        self._inherited: list[Bridge] = []
        """The parent's bridges, after a fork. Freeing one would close the parent's connections."""
        _all.add(self)

    create_board = awaited(BoardServer.create_board)
    list_boards = awaited(BoardServer.list_boards)
    upgrade = awaited(BoardServer.upgrade)
    invite = awaited(BoardServer.invite)
    archive = awaited(BoardServer.archive)
    unarchive = awaited(BoardServer.unarchive)
    reauthenticate = awaited(BoardServer.reauthenticate)
    forget_history = awaited(BoardServer.forget_history)
    erase_user = awaited(BoardServer.erase_user)
    search = awaited(BoardServer.search)

    @contextmanager
    def open(
        self,
        board_id: str,
        identity: Identity,
        *,
        presence: bool = True,
        timeout_s: float | None = 30,
    ) -> Iterator[BlockingBoard]:
        """The client, in this process. A call that waits for `timeout_s` raises `TimeoutError`."""
        with self._using() as bridge:
            opening = bridge.host.open(board_id, identity, presence=presence)
            board = bridge.call(opening.__aenter__)
            try:
                yield BlockingBoard(bridge, board, timeout_s)
            finally:
                if bridge.is_open:
                    bridge.call(partial(opening.__aexit__, None, None, None))

    def changes(
        self, board_id: str, *, after: int = 0, commands: bool = False
    ) -> Iterator[LoggedChange]:
        """As `BoardServer.changes`. Calling `close` from another thread ends the iteration."""
        return self._each(lambda host: host.changes(board_id, after=after, commands=commands))

    def feed(
        self, name: str, *, follow: bool = True, commands: bool = False
    ) -> Iterator[LoggedChange]:
        """As `BoardServer.feed`: a change counts as handled when the next is asked for."""
        return self._each(lambda host: host.feed(name, follow=follow, commands=commands))

    def close(self) -> None:
        """Commit what has been received, save, and end the threads. A later call starts again."""
        check_may_block()
        with self._closing:
            with self._lock:
                bridge = self._bridge
            if bridge:
                try:
                    # Closing may wait for a hook, so a hook's call must not wait for `_lock`.
                    bridge.close()
                finally:
                    self._bridge = None

    def __enter__(self) -> Self:
        self._call(BoardServer.__aenter__)
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _call(self, work: Callable[[BoardServer], Any]) -> Any:
        with self._using() as bridge:
            return bridge.call(lambda: work(bridge.host))

    def _each(self, items: Callable[[BoardServer], AsyncIterator[Item]]) -> Iterator[Item]:
        with self._using() as bridge:
            yield from bridge.each(items(bridge.host))

    @contextmanager
    def _using(self) -> Iterator[Bridge]:
        check_may_block()
        with self._lock:
            if self._inherited and self._is_sqlite:
                raise StoreError(
                    "this process was forked while its parent had a board open, a feed or a call"
                    " under way, and SQLite's locks do not survive that: fork first, or use spawn"
                )
            bridge = self._bridge = self._bridge or Bridge(self._host)
            bridge.users.add(user := object())
        try:
            yield bridge
        finally:
            bridge.users.discard(user)

    def _before_fork(self) -> None:
        """A store's connection must not cross a fork, so close the bridge if it is idle."""
        self._closing.acquire()
        self._lock.acquire()
        if self._bridge and not self._bridge.users:
            self.close()

    def _after_fork(self, in_child: bool) -> None:
        if in_child and self._bridge:
            self._bridge.abandon()
            self._inherited.append(self._bridge)
            self._bridge, self._host = None, self._new_host()
        self._lock.release()
        self._closing.release()


_all: weakref.WeakSet[BlockingBoards] = weakref.WeakSet()
_forking = threading.local()


def _before_fork() -> None:
    _forking.held = []
    for boards in sorted(_all, key=id):
        _forking.held.append(boards)
        boards._before_fork()


def _after_fork(in_child: bool) -> None:
    while _forking.held:
        _forking.held.pop()._after_fork(in_child)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before_fork,
        after_in_parent=partial(_after_fork, False),
        after_in_child=partial(_after_fork, True),
    )
