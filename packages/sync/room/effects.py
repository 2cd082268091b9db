"""What a room asks its driver to do: jobs on the store, and effects on connections."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeAlias

from ...crdt.dots import Id
from ...protocol.client_messages import Question
from ...protocol.frames import Parcel
from ...protocol.server_messages import Closing
from ..log.board_state import BoardState
from ..log.entries import Commit, Head, Record
from ..policy.hooks import AuthorizationRequest
from ..policy.identity import Credentials
from .restoring import RestorePlan, Restorer
from .session import Connection


class Fetch(NamedTuple):
    """Read the log past `after`, and look up its records of these dots and sequence numbers."""

    after: Head
    dots: Sequence[Id]
    seqs: Sequence[int]


class Fetched(NamedTuple):
    records: Sequence[Record] | None
    """None if the log no longer holds `after`: a backup was restored, or the board deleted."""
    more: bool
    found: Sequence[Record]


class Plan(NamedTuple):
    """Plan a restore. This is long work, so it is done off the loop, on a copy of the board."""

    restorer: Restorer
    board: BoardState


Job: TypeAlias = Fetch | Commit | Plan
JobResult: TypeAlias = Fetched | bool | RestorePlan
"""The result of a commit is whether it came first."""


class Send(NamedTuple):
    connection: Connection
    parcel: Parcel


class Stream(NamedTuple):
    """Parcels to make one by one as the connection takes them, before any that are sent later."""

    connection: Connection
    parcels: Iterator[Parcel]


class Close(NamedTuple):
    """Send this last message, after all before it, and end the connection."""

    connection: Connection
    message: Closing


class Ask(NamedTuple):
    """A question that needs the index or the log. All that came before it is committed."""

    connection: Connection
    who: Credentials
    question: Question


class Authorize(NamedTuple):
    """Await the host's `authorize`, and pass its results to `Room.authorized`."""

    connection: Connection
    requests: Sequence[AuthorizationRequest]
    is_transaction: bool = False
    """The room can use no result until it has them all, or one that refuses."""


Effect: TypeAlias = Send | Stream | Close | Ask | Authorize
