"""What a checker is shown, and how it objects."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, NoReturn, TypeAlias

from ...crdt.dots import Id
from ...crdt.ops import Params
from ...crdt.replica import Change
from ...sync.events import Event, Reply
from ...sync.identity import Identity
from ...sync.ledger import Ledger
from ..acts import Act
from ..device import Device
from ..link import Link
from ..model import Board, Entry

Authorize: TypeAlias = Callable[[Identity, str, Params], bool]
Message: TypeAlias = Mapping[str, Any]


class Violation(NamedTuple):
    checker: str
    message: str


class Violated(BaseException):
    """Ends a run. Not an `Exception`, so that the code under test cannot swallow it."""

    def __init__(self, checker: str, message: str) -> None:
        self.violation = Violation(checker, message)


class Checker:
    """Judges one promise. `board` is the model of the log as the store now has it."""

    name: str

    def __init__(self, board: Board) -> None:
        self.board = board

    def fail(self, message: str) -> NoReturn:
        raise Violated(self.name, message)

    def made(self, device: Device, change: Change, params: Params) -> None:
        """An honest client has performed an operation."""

    def acted(self, device: Device, act: Act) -> None:
        """A user has made or changed an entity. `made` has been told of each operation."""

    def sending(self, device: Device, messages: Sequence[Message]) -> None:
        """An honest client puts these on the wire."""

    def arrived(self, link: Link, data: bytes, messages: Sequence[Message]) -> None:
        """A frame is about to reach a server."""

    def committing(self, entry: Entry) -> None:
        """The store has taken this entry, and `board` is about to."""

    def sent(self, link: Link, data: bytes, messages: Sequence[Message]) -> None:
        """A server has written these bytes to a connection. `messages` leaves the deltas out."""

    def released(self, device: Device, dot: Id) -> None:
        """A client has had its answer, and no longer holds this operation as pending."""

    def told(self, device: Device, news: Event | Reply) -> None:
        """A client tells its application something."""

    def loaded(self, ledger: Ledger) -> None:
        """A server holds this, and has read all of the log."""

    def drained(self, devices: Sequence[Device]) -> None:
        """The faults have stopped, and nothing moves any more."""
