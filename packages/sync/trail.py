"""An entity's trail: where the log speaks of it, so that its history needs no replay.

A trail is bytes, which take little room and are never changed in place. It holds the sequence
number at which the entity was disclosed, or 0, and then that of each entry that wrote to it.
"""

from bisect import bisect_right
from collections.abc import Iterator

_WIDTH = 6
EMPTY = bytes(_WIDTH)


def with_write(trail: bytes, seq: int) -> bytes:
    return trail + seq.to_bytes(_WIDTH)


def with_disclosure(trail: bytes, seq: int) -> bytes:
    return seq.to_bytes(_WIDTH) + trail[_WIDTH:]


def disclosure_in(trail: bytes) -> int:
    return int.from_bytes(trail[:_WIDTH])


def writes_in(trail: bytes, after: int = 0) -> Iterator[int]:
    """Those past sequence number `after`, oldest first."""

    def seq_at(start: int) -> int:
        return int.from_bytes(trail[start : start + _WIDTH])

    starts = range(_WIDTH, len(trail), _WIDTH)
    return map(seq_at, starts[bisect_right(starts, after, key=seq_at) :])
