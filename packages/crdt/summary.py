"""Finds what one replica lacks of another's state, from a summary of a few kilobytes.

A version vector would not do, because deltas may arrive with gaps. So each entity and vote is
hashed, and is put into one bucket in each of two rows. A summary holds the XOR of each bucket's
hashes. An id whose data differs has both of its buckets differ, and few other ids do.
"""

import math
import struct
from collections import defaultdict
from hashlib import sha256
from typing import Any

from .dots import Id
from .errors import InvalidOperation
from .state import State, only
from .values import to_json

_HEADER = b"dS\x01"
_ROWS = 2
_HASH_BYTES = 8


def summarize(state: State) -> bytes:
    """`state` must be compact, so that equal knowledge has equal hashes."""
    hashes = _hashes(state)
    width = 2 * math.isqrt(len(hashes)) + 1
    return _HEADER + struct.pack(f">{_ROWS * width}Q", *_buckets(hashes, width))


def lacking(state: State, summary: bytes) -> State:
    """All of `state` that the summary's maker lacks, perhaps with a little more."""
    theirs = _read(summary)
    hashes, width = _hashes(state), len(theirs) // _ROWS
    ours = _buckets(hashes, width)
    differ = [id for id in hashes if all(ours[at] != theirs[at] for at in _buckets_of(id, width))]
    return only(state, sorted(differ))


def _read(summary: bytes) -> tuple[int, ...]:
    if not (isinstance(summary, bytes | bytearray) and summary.startswith(_HEADER[:-1])):
        raise InvalidOperation("this is not what a replica's `summary` gives")
    body = summary[len(_HEADER) :]
    if not body or len(body) % (_ROWS * _HASH_BYTES):
        raise InvalidOperation("the summary is cut short")
    if not summary.startswith(_HEADER):
        raise InvalidOperation(f"the summary is of version {summary[2]}, and this dotboard reads 1")
    return struct.unpack(f">{len(body) // _HASH_BYTES}Q", body)


def _hashes(state: State) -> dict[Id, int]:
    """An id is hashed with its parts, as `[id, name, part, name, part, …]` in JSON."""
    tables = [("+", state.entities), *sorted(state.fields.items())]
    parts: defaultdict[Id, list[Any]] = defaultdict(list)
    for name, table in [*tables, ("^", state.votes), ("-", state.tombstones)]:
        for id, part in table.items():
            parts[id] += name, part
    return {
        id: int.from_bytes(_digest(to_json([id, *held]))[:_HASH_BYTES])
        for id, held in parts.items()
    }


def _buckets(hashes: dict[Id, int], width: int) -> list[int]:
    buckets = [0] * (_ROWS * width)
    for id, hash in hashes.items():
        for at in _buckets_of(id, width):
            buckets[at] ^= hash
    return buckets


def _buckets_of(id: Id, width: int) -> list[int]:
    numbers = struct.unpack_from(f">{_ROWS}I", _digest(id))
    return [row * width + number % width for row, number in enumerate(numbers)]


def _digest(text: str) -> bytes:
    return sha256(text.encode()).digest()
