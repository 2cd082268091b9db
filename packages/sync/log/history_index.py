"""An entity's trail: where the log speaks of it, so that its history needs no replay.

A trail is bytes, which take little room and are never changed in place. It holds the sequence
number at which the entity was disclosed, or 0, and then the sequence number of each entry that
wrote to it. Typing makes a trail long, so a long one is a tuple of pages, and a write copies only
the last.
"""

from bisect import bisect_right
from collections.abc import Iterator
from typing import TypeAlias

Trail: TypeAlias = bytes | tuple[bytes, ...]

_WIDTH = 6
_PAGE_BYTES = 1_000 * _WIDTH
EMPTY = bytes(_WIDTH)


def with_write(trail: Trail, seq: int) -> Trail:
    pages, entry = (trail,) if isinstance(trail, bytes) else trail, seq.to_bytes(_WIDTH)
    if len(pages[-1]) >= _PAGE_BYTES:
        return *pages, entry
    return (*pages[:-1], pages[-1] + entry) if len(pages) > 1 else pages[0] + entry


def with_disclosure(trail: Trail, seq: int) -> Trail:
    return seq.to_bytes(_WIDTH) + whole(trail)[_WIDTH:]


def whole(trail: Trail) -> bytes:
    return trail if isinstance(trail, bytes) else b"".join(trail)


def disclosure_in(trail: bytes) -> int:
    return int.from_bytes(trail[:_WIDTH])


def writes_in(trail: bytes, after: int = 0) -> Iterator[int]:
    """The writes past sequence number `after`, oldest first."""

    def seq_at(start: int) -> int:
        return int.from_bytes(trail[start : start + _WIDTH])

    starts = range(_WIDTH, len(trail), _WIDTH)
    return map(seq_at, starts[bisect_right(starts, after, key=seq_at) :])
