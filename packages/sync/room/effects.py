"""What the server core asks its driver to do: work on the store, and work on connections."""

from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

from ...crdt.dots import Id
from ...protocol.client_messages import Question
from ...protocol.frames import Parcel
from ...protocol.server_messages import Closing
from ..log.entries import Head, Record
from ..policy.hooks import AuthorizationRequest

Connection: TypeAlias = Hashable
"""Whatever the driver knows a connection by."""


class Fetch(NamedTuple):
    """Read the log past `after`, and look up its records of these dots and sequence numbers."""

    after: Head
    dots: Sequence[Id]
    seqs: Sequence[int]


class Fetched(NamedTuple):
    tail: Sequence[Record] | None
    """None if the log no longer holds `after`: a backup was restored, or the board deleted."""
    more: bool
    found: Sequence[Record]


class Commit(NamedTuple):
    """Append these durably, all or none, if the log still ends at `after`."""

    after: Head
    records: Sequence[Record]


Job: TypeAlias = Fetch | Commit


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
    user: str
    question: Question
    is_old: bool
    """The client is of release 0.1, so the answer must leave out what that cannot read."""


class Consult(NamedTuple):
    """Await the host's `authorize`, and pass its verdicts to the core's `consulted`."""

    connection: Connection
    requests: Sequence[AuthorizationRequest]


Effect: TypeAlias = Send | Stream | Close | Ask | Consult
