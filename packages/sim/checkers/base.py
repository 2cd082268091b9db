"""What a checker is shown, and how it objects."""

from collections.abc import Callable, Mapping, Sequence, Set
from typing import Any, NoReturn

from ...crdt import ops
from ...crdt.dots import Id
from ...crdt.replica import Change
from ...sync.client.events import Event, Reply
from ...sync.log.board_state import BoardState
from ...sync.room.batch import HostRequest
from ..model import Asker, Board, Entry
from ..nodes.connection import Connection, Message
from ..nodes.device import Device
from ..nodes.hooks import ValidateCall
from ..observations import Direction, FieldRef, Mark, OldCopy, TextEdit, Values
from ..violation import Violated


class Checker:
    """Judges one promise. `board` is the model of the log as the store now has it."""

    name: str

    def __init__(self, board: Board) -> None:
        self.board = board

    def fail(self, message: str) -> NoReturn:
        raise Violated(self.name, message)

    def asker(self, device: Device) -> Asker:
        return Asker(device.user, self.board.role(device.user))

    def made(self, device: Device, change: Change, params: object) -> None:
        """An honest client has performed an operation."""

    def foretold(self, device: Device, change: Change, reason: str | None) -> None:
        """A client that had the whole log gave this reason, or none, against what it then did."""

    def stepped(self, device: Device, direction: Direction, change: Change, before: Values) -> None:
        """A user has done, undone or redone something. `before` has the earlier values."""

    def edited(self, device: Device, edit: TextEdit) -> None:
        """A user has made or changed an entity. This is called for each of its text fields."""

    def spliced(
        self,
        device: Device,
        direction: Direction,
        made: Sequence[Change],
        params: ops.Splice,
        before: str,
    ) -> None:
        """A user has typed in a text that merges by character. This replaces `stepped`."""

    def undid_all(self, ref: FieldRef, since: Mark, dots: Set[Id]) -> None:
        """Users have typed in a text since a mark, and have undone all of it, by these dots."""

    def transacted(self, device: Device, dots: Sequence[Id]) -> None:
        """These operations, each of which has been `made`, are one transaction."""

    def taken_back(self, device: Device, changes: Sequence[Change], is_as_before: bool) -> None:
        """A transaction has raised after these operations. None of them has been `made`."""

    def grouping(self, device: Device, is_open: bool) -> None:
        """A user has begun or ended a step for undo."""

    def upgrading(self, request: HostRequest, schema: Mapping[str, Any]) -> None:
        """The host has asked a server for an upgrade, to the schema with this data."""

    def role_changed(self, user: str) -> None:
        """The host has given this user another role."""

    def sending(self, device: Device, messages: Sequence[Message]) -> None:
        """An honest client puts these on the wire."""

    def arrived(self, connection: Connection, data: bytes, messages: Sequence[Message]) -> None:
        """A frame is about to reach a server."""

    def validated(self, entry: Entry, calls: Sequence[ValidateCall]) -> None:
        """These are the calls of `validate` about this entry. This comes before `committing`."""

    def committing(self, entry: Entry) -> None:
        """The store has taken this entry, and `board` is about to."""

    def committed(self, entries: Sequence[Entry]) -> None:
        """`board` has taken all the entries of one commit."""

    def stored(self) -> None:
        """The log has been rewritten, or a snapshot saved."""

    def restored(self) -> None:
        """A backup has been restored, and `board` has gone back to it."""

    def sent(self, connection: Connection, data: bytes, messages: Sequence[Message]) -> None:
        """A server has written these bytes to a connection. `messages` leaves the deltas out."""

    def received(self, device: Device) -> None:
        """A client has taken in a frame."""

    def caught_up(self, device: Device, connection: Connection, seq: int) -> None:
        """That frame has ended with a cursor at this entry of the log that the store has now."""

    def recovered(self, device: Device, old: OldCopy, again: Sequence[Change]) -> None:
        """A client has taken a snapshot since a restore. It will send these operations again."""

    def released(self, device: Device, dot: Id) -> None:
        """A client has had its answer, and no longer holds this operation as pending."""

    def told(self, device: Device, news: Event | Reply) -> None:
        """A client tells its application something."""

    def loaded(self, board_state: BoardState) -> None:
        """A server has read the whole log into this state."""

    def drained(self, devices: Sequence[Device]) -> None:
        """The faults have stopped, and nothing moves any more."""


def listeners_among(checkers: Sequence[Checker]) -> dict[str, list[Callable[..., None]]]:
    """For each method of `Checker`, those of the checkers that do something in it."""
    return {
        name: [getattr(c, name) for c in checkers if getattr(type(c), name) is not method]
        for name, method in vars(Checker).items()
        if callable(method) and not name.startswith("_")
    }
