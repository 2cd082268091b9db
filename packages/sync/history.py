"""A board's past, as one user would have been told it.

So history holds no secret that the live board keeps: others' history begins at the reveal.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import takewhile
from typing import NamedTuple

from ..crdt.dots import Id
from ..crdt.engine import Engine
from ..crdt.state import State, only
from ..errors import DotboardError
from ..protocol.limits import MAX_REVISIONS
from ..schema.shapes import Value
from .ledger import Ledger
from .log import Accepted, Record, to_entry
from .snapshot import replay
from .trail import disclosure_in, writes_in


class Forgotten(DotboardError):
    """The log no longer goes back that far."""


class Revision(NamedTuple):
    """A value that a field was given."""

    seq: int
    at_ms: int
    """When the server took it, in milliseconds since 1970."""
    field: str
    value: Value
    author: str | None
    """The writer's name, where the board shows authors."""


Read = Callable[[int], Record]
"""Gives the record with a sequence number. It is asked in rising order."""


class Past:
    """One entity's history. Once it is made, it can be read on any thread."""

    def __init__(self, ledger: Ledger, user: str, id: Id) -> None:
        self._id = id
        self._trail = ledger.trails.get(id, b"") if ledger.may_see(user, id) else b""
        self._is_own = ledger.actors.owner_of(id) == user
        self._bindings = ledger.actors.bindings if ledger.shows_authors else None

    def revisions(self, read: Read, field: str | None, after: int) -> list[Revision]:
        """Those past sequence number `after`, oldest first. An answer never splits a log entry."""
        found: list[Revision] = []
        for seq, at_ms, told in self._told(read, after):
            for name, registers in sorted(told.fields.items()):
                entries = registers[self._id][0] if field in (None, name) else ()
                for _, actor, _, value in reversed(entries):
                    author = self._bindings[actor].name if self._bindings else None
                    found.append(Revision(seq, at_ms, name, value, author))
            if len(found) >= MAX_REVISIONS:
                break
        return found

    def _told(self, read: Read, after: int) -> Iterator[tuple[int, int, State]]:
        """What the user was told of the entity, and when."""
        disclosed_seq = 0 if self._is_own else disclosure_in(self._trail)
        if disclosed_seq > after:
            result = Engine()
            for seq in takewhile(disclosed_seq.__ge__, writes_in(self._trail)):
                result.join(self._write(read(seq))[1])
            yield disclosed_seq, to_entry(read(disclosed_seq)).at_ms, result.state
        for seq in writes_in(self._trail, max(after, disclosed_seq)):
            yield seq, *self._write(read(seq))

    def _write(self, record: Record) -> tuple[int, State]:
        entry = to_entry(record)
        assert isinstance(entry.event, Accepted)
        return entry.at_ms, only(entry.event.delta, [self._id])


def state_at(records: Iterable[Record], user: str, seq: int) -> State:
    """The board as this user could see it once `seq` entries were in its log."""
    return replay(takewhile(lambda record: record.seq <= seq, records)).state_for(user)


def check_remembered(ledger: Ledger, seq: int) -> None:
    if 0 < seq < ledger.first_seq:
        raise Forgotten(f"the board's history before entry {ledger.first_seq:,} is forgotten")
