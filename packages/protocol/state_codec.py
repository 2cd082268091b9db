"""A state as bytes, for snapshots and deltas alike: canonical, versioned and checksummed.

The state alone decides its form: a row for the commonest deltas, compressed columns for a large
state, and otherwise the nested maps that the wire carries too.
"""

import zlib
from collections.abc import Iterable, Mapping
from typing import Any

from ..crdt.state import State
from .columnar import from_columns, to_columns
from .errors import ProtocolError
from .limits import MAX_STATE_BYTES
from .packing import pack, pack_in_pieces, seal, unpack, unseal
from .rows import from_row, to_row
from .types import parse_state

_HEADER = b"dB\x01"
_COLUMNAR = b"\xc1"  # the one byte that msgpack never begins with
_MAX_ROWS = 32  # a state with a longer table than this is stored as compressed columns
_MAX_RATIO = 8  # so that few bytes cannot claim much memory; prose compresses about threefold


def encode_state(state: State) -> bytes:
    """Equal states give equal bytes, before compression."""
    if not isinstance(state, State):
        raise ProtocolError(f"only a State can be encoded, not {type(state).__name__}")
    if row := to_row(state):
        return seal(_HEADER, pack(row))
    entities, fields, votes, tombstones = state
    longest = max(len(entities), len(votes), len(tombstones), *map(len, fields.values()))
    if longest > _MAX_ROWS:
        return seal(_HEADER, _COLUMNAR + _compress(pack_in_pieces(to_columns(state))))
    return seal(_HEADER, pack(canonical(state)))


def decode_state(data: bytes) -> State:
    """Raises `ProtocolError` for anything but a whole, valid state."""
    body = unseal(_HEADER, data, "an encoded state")
    if body[:1] == _COLUMNAR:
        return from_columns(unpack(_decompress(body[1:])))
    raw = unpack(body)
    return from_row(raw) or parse_state(raw)


def canonical(state: State) -> State:
    """The same state, with its mappings in the order of their keys."""
    fields = {name: _in_order(registers) for name, registers in sorted(state.fields.items())}
    entities, _, votes, tombstones = state
    return State(_in_order(entities), fields, _in_order(votes), _in_order(tombstones))


def _in_order(table: Mapping[str, Any]) -> Mapping[str, Any]:
    return table if len(table) < 2 else {key: table[key] for key in sorted(table)}


def _compress(columns: Iterable[bytes]) -> bytes:
    """Column by column: each gets codes of its own, and other threads can run in between."""
    stream, size = zlib.compressobj(), 0
    blocks: list[bytes] = []
    for column in columns:
        size += len(column)
        blocks += stream.compress(column), stream.flush(zlib.Z_BLOCK)
    # What compresses better than a reader allows is padded, so that no true state is refused.
    return b"".join([*blocks, stream.flush()]).ljust(size // _MAX_RATIO + 1, b"\0")


def _decompress(data: bytes) -> bytes:
    stream, limit = zlib.decompressobj(), min(_MAX_RATIO * len(data), MAX_STATE_BYTES)
    try:
        body = stream.decompress(data, limit + 1)
    except zlib.error as error:
        raise ProtocolError(f"the snapshot does not decompress: {error}") from None
    if len(body) > limit:
        raise ProtocolError(f"the snapshot decompresses to over {limit:,} bytes", "too_large")
    if not stream.eof or stream.unused_data.strip(b"\0"):
        raise ProtocolError("the snapshot's compressed data ends in the wrong place")
    return body
