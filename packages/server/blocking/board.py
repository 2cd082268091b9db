"""The client's `Board` for synchronous code. Each member runs the original on the event loop."""

from collections.abc import Callable, Coroutine, Iterator
from functools import wraps
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar

from ...client import Board, Event
from .bridge import Bridge

Params = ParamSpec("Params")
Result = TypeVar("Result")


def plain(
    method: Callable[Concatenate[Any, Params], Result],
) -> Callable[Concatenate[Any, Params], Result]:
    @wraps(method)
    def call(self: Any, /, *args: Params.args, **kwargs: Params.kwargs) -> Result:
        result: Result = self._call(lambda target: method(target, *args, **kwargs))
        return result

    return call


def awaited(
    method: Callable[Concatenate[Any, Params], Coroutine[Any, Any, Result]],
) -> Callable[Concatenate[Any, Params], Result]:
    """`plain`, typed for an async method. The bridge awaits the coroutine."""
    call: Any = plain(method)
    return call  # type: ignore[no-any-return]


class _Read(Generic[Result]):
    def __init__(self, look: Callable[[Board], Result]) -> None:
        self._look = look

    def __get__(self, board: "BlockingBoard", owner: object = None) -> Result:
        result: Result = self if board is None else board._call(self._look)
        return result


class BlockingBoard:
    """Made by `BlockingBoards.open`. It is a `Board` without `await`, for any thread."""

    def __init__(self, bridge: Bridge, board: Board, timeout_s: float | None) -> None:
        self._bridge, self._board, self._timeout_s = bridge, board, timeout_s

    def _call(self, work: Callable[[Board], Any]) -> Any:
        return self._bridge.call(lambda: work(self._board), self._timeout_s)

    def events(self) -> Iterator[Event]:
        """The board's events, from this call on."""
        return self._bridge.each(self._call(Board.events))

    schema = _Read(lambda board: board.schema)
    settings = _Read(lambda board: board.settings)
    phase = _Read(lambda board: board.phase)
    timer_ends_ms = _Read(lambda board: board.timer_ends_ms)
    timer_paused_ms = _Read(lambda board: board.timer_paused_ms)
    current = _Read(lambda board: board.current)
    archived = _Read(lambda board: board.archived)
    ballots = _Read(lambda board: board.ballots)
    seq = _Read(lambda board: board.seq)
    connected = _Read(lambda board: board.connected)
    people = _Read(lambda board: board.people)
    user = _Read(lambda board: board.user)
    role = _Read(lambda board: board.role)
    mine = _Read(lambda board: board.mine)
    private = _Read(lambda board: board.private)
    votes_left = _Read(lambda board: board.votes_left)
    pending = _Read(lambda board: board.pending)
    rejections = _Read(lambda board: board.rejections)

    view = plain(Board.view)
    author = plain(Board.author)
    place = plain(Board.place)
    can = plain(Board.can)
    do = plain(Board.do)
    undo = plain(Board.undo)
    redo = plain(Board.redo)
    next_undo = plain(Board.next_undo)
    next_redo = plain(Board.next_redo)
    dismiss = plain(Board.dismiss)
    set_editing = plain(Board.set_editing)
    anchor = plain(Board.anchor)
    locate = plain(Board.locate)
    set_caret = plain(Board.set_caret)
    set_presence = plain(Board.set_presence)

    saved = awaited(Board.saved)
    synced = awaited(Board.synced)
    search = awaited(Board.search)
    suggest_groups = awaited(Board.suggest_groups)
    members = awaited(Board.members)
    history = awaited(Board.history)
    view_at = awaited(Board.view_at)
    set_phase = awaited(Board.set_phase)
    start_timer = awaited(Board.start_timer)
    stop_timer = awaited(Board.stop_timer)
    pause_timer = awaited(Board.pause_timer)
    set_current = awaited(Board.set_current)
    sign_in = awaited(Board.sign_in)
    reset_votes = awaited(Board.reset_votes)
    configure = awaited(Board.configure)
    grant = awaited(Board.grant)
    revoke = awaited(Board.revoke)
    invite = awaited(Board.invite)
    revoke_invites = awaited(Board.revoke_invites)
    delete = awaited(Board.delete)
