"""A board's past, replayed from its log as one user would have been told it.

So history holds no secret that the live board keeps: others' history begins at the reveal.
"""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from ..crdt.dots import Id
from ..crdt.state import State
from ..protocol.limits import MAX_REVISIONS
from ..schema.shapes import Value
from .ledger import Ledger
from .log import Record
from .notices import Herald


class Revision(NamedTuple):
    """A value that a field was given."""

    seq: int
    at_ms: int
    """When the server took it, in milliseconds since 1970."""
    field: str
    value: Value
    author: str | None
    """The writer's name, where the board shows authors."""


def revisions(
    records: Iterable[Record], user: str, id: Id, field: str | None, after: int, named: bool
) -> list[Revision]:
    """Those past sequence number `after`, oldest first. An answer never splits one log entry."""
    found: list[Revision] = []
    for batch in _revisions_by_entry(records, user, id, field):
        found += [r if named else r._replace(author=None) for r in batch if r.seq > after]
        if len(found) >= MAX_REVISIONS:
            break
    return found


def _revisions_by_entry(
    records: Iterable[Record], user: str, id: Id, field: str | None
) -> Iterator[list[Revision]]:
    ledger = Ledger()
    herald = Herald(ledger)
    seen: set[tuple[str, str, int]] = set()  # the reveal tells an author what they know already
    for record in records:
        applied, batch = ledger.follow(record), []
        for message, only in herald.notices(applied):
            if message["type"] != "delta" or only not in (None, user):
                continue
            for name, registers in sorted(message["delta"].fields.items()):
                if id not in registers or field not in (None, name):
                    continue
                for _, actor, counter, value in reversed(registers[id][0]):
                    if (name, actor, counter) not in seen:
                        seen.add((name, actor, counter))
                        author = ledger.actors[actor].name
                        batch.append(Revision(record.seq, applied.entry.at_ms, name, value, author))
        yield batch


def state_at(records: Iterable[Record], user: str, seq: int) -> State:
    """The board as this user could see it once `seq` entries were in its log."""
    ledger = Ledger()
    for record in islice(records, seq):
        ledger.follow(record)
    return ledger.state_for(user)
