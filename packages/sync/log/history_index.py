"""Where the log speaks of an entity, so that its history needs no replay.

An entity's positions are bytes, which take little room and are never changed in place. They hold
the sequence number at which the entity was disclosed, or 0, and then the sequence number of each
entry that wrote to it. Typing makes them many, so many are a tuple of pages, and a write copies
only the last page.
"""

from bisect import bisect_right
from collections.abc import Iterator
from typing import TypeAlias

Positions: TypeAlias = bytes | tuple[bytes, ...]

_WIDTH = 6
_PAGE_BYTES = 1_000 * _WIDTH
EMPTY = bytes(_WIDTH)


def with_write(positions: Positions, seq: int) -> Positions:
    pages, entry = (positions,) if isinstance(positions, bytes) else positions, seq.to_bytes(_WIDTH)
    if len(pages[-1]) >= _PAGE_BYTES:
        return *pages, entry
    return (*pages[:-1], pages[-1] + entry) if len(pages) > 1 else pages[0] + entry


def with_disclosure(positions: Positions, seq: int) -> Positions:
    return seq.to_bytes(_WIDTH) + whole(positions)[_WIDTH:]


def whole(positions: Positions) -> bytes:
    return positions if isinstance(positions, bytes) else b"".join(positions)


def disclosure_in(positions: Positions) -> int:
    return int.from_bytes((positions if isinstance(positions, bytes) else positions[0])[:_WIDTH])


def writes_in(positions: bytes, after: int = 0, newest_first: bool = False) -> Iterator[int]:
    """The writes past sequence number `after`."""

    def seq_at(start: int) -> int:
        return int.from_bytes(positions[start : start + _WIDTH])

    starts = range(_WIDTH, len(positions), _WIDTH)
    starts = starts[bisect_right(starts, after, key=seq_at) :]
    return map(seq_at, reversed(starts) if newest_first else starts)


def last_in(positions: Positions) -> int:
    """The last write. If there is none, it is the disclosure, or 0."""
    return int.from_bytes((positions if isinstance(positions, bytes) else positions[-1])[-_WIDTH:])
