"""`BlockingBoards` and `BlockingBoard`: a `BoardServer` and a `Board` for synchronous code.

Each member runs the original on the bridge's event loop, and waits for its result.
"""

import os
import threading
import weakref
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial, wraps
from typing import Any, Concatenate, Generic, ParamSpec, Self, TypeVar

from ...client import Board, Disconnected, Event
from ...client.board import unguarded_transaction
from ...search import SearchSettings
from ...store import Store, StoreError
from ...store.urls import DEFAULT_URL, sqlite_path
from ...sync.policy.hooks import Authorize, Validate, check_hooks
from ...sync.policy.identity import Identity
from ..app import BoardServer
from ..feed import LoggedChange
from ..limits import Limits
from .bridge import Bridge, check_may_block, guarded_validate

Params = ParamSpec("Params")
Result = TypeVar("Result")


def _blocking(
    method: Callable[Concatenate[Any, Params], Result],
) -> Callable[Concatenate[Any, Params], Result]:
    @wraps(method)
    def call(self: Any, /, *args: Params.args, **kwargs: Params.kwargs) -> Result:
        result: Result = self._call(lambda target: method(target, *args, **kwargs))
        return result

    return call


def _blocking_async(
    method: Callable[Concatenate[Any, Params], Coroutine[Any, Any, Result]],
) -> Callable[Concatenate[Any, Params], Result]:
    """`_blocking`, typed for an async method. The bridge awaits the coroutine."""
    call: Any = _blocking(method)
    return call  # type: ignore[no-any-return]


class _BlockingProperty(Generic[Result]):
    def __init__(self, read: Callable[[Board], Result]) -> None:
        self._read = read

    def __get__(self, board: "BlockingBoard", owner: object = None) -> Result:
        result: Result = self if board is None else board._call(self._read)
        return result


class BlockingBoard:
    """Made by `BlockingBoards.open`. It is a `Board` without `await`, for any thread."""

    def __init__(self, bridge: Bridge, board: Board, timeout_s: float | None) -> None:
        self._bridge, self._board, self._timeout_s = bridge, board, timeout_s
        self._turn = threading.Condition()
        self._calls = 0
        self._owner: int | None = None
        """The thread that has a transaction open, or waits for the calls under way to open one."""

    def _call(self, work: Callable[[Board], Any]) -> Any:
        with self._turn:
            self._wait_for(self._is_free)
            self._calls += 1
        try:
            return self._bridge.call(lambda: work(self._board), self._timeout_s)
        finally:
            with self._turn:
                self._calls -= 1
                self._turn.notify_all()

    def _is_free(self) -> bool:
        return self._owner in (None, threading.get_ident())

    def _wait_for(self, condition: Callable[[], bool]) -> None:
        check_may_block()
        if not self._turn.wait_for(condition, self._timeout_s):
            raise TimeoutError("another thread has used the board for too long")

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """As `Board.transaction`. Other threads' calls wait until the block has ended."""
        with self._turn:
            self._wait_for(self._is_free)
            outer, self._owner = self._owner, threading.get_ident()
        try:
            with self._turn:
                self._wait_for(lambda: not self._calls)
            with self._on_the_loop(unguarded_transaction):
                yield
        finally:
            with self._turn:
                self._owner = outer
                self._turn.notify_all()

    def undo_step(self) -> AbstractContextManager[None]:
        """As `Board.undo_step`."""
        return self._on_the_loop(Board.undo_step)

    @contextmanager
    def _on_the_loop(self, make: Callable[[Board], AbstractContextManager[None]]) -> Iterator[None]:
        block = self._call(make)
        self._call(lambda _: block.__enter__())
        try:
            yield
        except BaseException as error:
            failure = type(error), error, error.__traceback__
            self._call(lambda _: block.__exit__(*failure))
            raise
        self._call(lambda _: block.__exit__(None, None, None))

    def events(self) -> Iterator[Event]:
        """The board's events, from this call on."""
        return self._bridge.each(self._call(Board.events))

    schema = _BlockingProperty(lambda board: board.schema)
    settings = _BlockingProperty(lambda board: board.settings)
    phase = _BlockingProperty(lambda board: board.phase)
    timer_ends_ms = _BlockingProperty(lambda board: board.timer_ends_ms)
    timer_paused_ms = _BlockingProperty(lambda board: board.timer_paused_ms)
    current = _BlockingProperty(lambda board: board.current)
    archived = _BlockingProperty(lambda board: board.archived)
    ballots = _BlockingProperty(lambda board: board.ballots)
    voters = _BlockingProperty(lambda board: board.voters)
    seq = _BlockingProperty(lambda board: board.seq)
    connected = _BlockingProperty(lambda board: board.connected)
    people = _BlockingProperty(lambda board: board.people)
    user = _BlockingProperty(lambda board: board.user)
    role = _BlockingProperty(lambda board: board.role)
    mine = _BlockingProperty(lambda board: board.mine)
    private = _BlockingProperty(lambda board: board.private)
    votes_left = _BlockingProperty(lambda board: board.votes_left)
    pending = _BlockingProperty(lambda board: board.pending)
    rejections = _BlockingProperty(lambda board: board.rejections)

    view = _blocking(Board.view)
    author = _blocking(Board.author)
    place = _blocking(Board.place)
    can = _blocking(Board.can)
    do = _blocking(Board.do)
    undo = _blocking(Board.undo)
    redo = _blocking(Board.redo)
    next_undo = _blocking(Board.next_undo)
    next_redo = _blocking(Board.next_redo)
    dismiss = _blocking(Board.dismiss)
    set_editing = _blocking(Board.set_editing)
    anchor = _blocking(Board.anchor)
    locate = _blocking(Board.locate)
    set_caret = _blocking(Board.set_caret)
    set_presence = _blocking(Board.set_presence)

    saved = _blocking_async(Board.saved)
    synced = _blocking_async(Board.synced)
    search = _blocking_async(Board.search)
    suggest_groups = _blocking_async(Board.suggest_groups)
    members = _blocking_async(Board.members)
    name_of = _blocking_async(Board.name_of)
    history = _blocking_async(Board.history)
    activity = _blocking_async(Board.activity)
    view_at = _blocking_async(Board.view_at)
    upload = _blocking_async(Board.upload)
    download = _blocking_async(Board.download)
    set_phase = _blocking_async(Board.set_phase)
    start_timer = _blocking_async(Board.start_timer)
    stop_timer = _blocking_async(Board.stop_timer)
    pause_timer = _blocking_async(Board.pause_timer)
    set_current = _blocking_async(Board.set_current)
    sign_in = _blocking_async(Board.sign_in)
    reset_votes = _blocking_async(Board.reset_votes)
    configure = _blocking_async(Board.configure)
    grant = _blocking_async(Board.grant)
    revoke = _blocking_async(Board.revoke)
    invite = _blocking_async(Board.invite)
    revoke_invites = _blocking_async(Board.revoke_invites)
    restore = _blocking_async(Board.restore)
    delete = _blocking_async(Board.delete)


class BlockingBoards:
    """The calls of a `BoardServer` without `await`, from any thread. It serves no routes.

    It starts a thread at the first call.
    """

    def __init__(
        self,
        store: str | Store = DEFAULT_URL,
        *,
        authorize: Authorize | None = None,
        validate: Validate | None = None,
        limits: Limits | None = None,
        search: SearchSettings | bool | None = None,
        files: str | None = None,
    ) -> None:
        check_hooks(authorize=authorize, validate=validate)
        self._new_server = partial(
            BoardServer,
            store,
            authorize=authorize,
            validate=guarded_validate(validate),
            limits=limits,
            search=search,
            page=False,
            files=files,
        )
        self._server = self._new_server()
        self._is_sqlite = isinstance(store, str) and sqlite_path(store) is not None
        self._lock, self._closing = threading.RLock(), threading.RLock()
        self._bridge: Bridge | None = None
        self._inherited: list[Bridge] = []
        """The parent's bridges, after a fork. Freeing one would close the parent's connections."""
        _all.add(self)

    create_board = _blocking_async(BoardServer.create_board)
    list_boards = _blocking_async(BoardServer.list_boards)
    get_board = _blocking_async(BoardServer.get_board)
    upgrade = _blocking_async(BoardServer.upgrade)
    upgrade_all = _blocking_async(BoardServer.upgrade_all)
    invite = _blocking_async(BoardServer.invite)
    archive = _blocking_async(BoardServer.archive)
    unarchive = _blocking_async(BoardServer.unarchive)
    restore = _blocking_async(BoardServer.restore)
    reauthenticate = _blocking_async(BoardServer.reauthenticate)
    forget_history = _blocking_async(BoardServer.forget_history)
    erase_user = _blocking_async(BoardServer.erase_user)
    search = _blocking_async(BoardServer.search)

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
            opening = bridge.server.open(board_id, identity, presence=presence)
            board = bridge.call(opening.__aenter__)

            def leave() -> None:
                if bridge.is_open:
                    bridge.call(partial(opening.__aexit__, None, None, None))

            try:
                yield BlockingBoard(bridge, board, timeout_s)
            except BaseException as error:
                try:
                    leave()
                except Disconnected as loss:
                    error.add_note(str(loss))
                raise
            leave()

    def changes(
        self, board_id: str, *, after: int = 0, commands: bool = False
    ) -> Iterator[LoggedChange]:
        """As `BoardServer.changes`. Calling `close` from another thread ends the iteration."""
        return self._each(lambda server: server.changes(board_id, after=after, commands=commands))

    def feed(
        self, name: str, *, follow: bool = True, commands: bool = False
    ) -> Iterator[LoggedChange]:
        """As `BoardServer.feed`: a change counts as handled when the next is asked for."""
        return self._each(lambda server: server.feed(name, follow=follow, commands=commands))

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
            return bridge.call(lambda: work(bridge.server))

    def _each(self, items: Callable[[BoardServer], AsyncIterator[Result]]) -> Iterator[Result]:
        with self._using() as bridge:
            yield from bridge.each(items(bridge.server))

    @contextmanager
    def _using(self) -> Iterator[Bridge]:
        check_may_block()
        with self._lock:
            if self._inherited and self._is_sqlite:
                raise StoreError(
                    "this process was forked while its parent had a board open, a feed or a call"
                    " under way, and SQLite's locks do not survive that: fork first, or use spawn"
                )
            bridge = self._bridge = self._bridge or Bridge(self._server)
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
            self._bridge, self._server = None, self._new_server()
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
