"""A state as bytes, for snapshots and deltas alike: canonical, versioned and checksummed.

The state alone decides its form: a row for the commonest deltas, compressed columns for a large
state, and otherwise the nested maps that the wire carries too.
"""

import zlib
from collections.abc import Iterable, Mapping
from typing import Any

from ..crdt.contributions import has_contributions
from ..crdt.dots import Id
from ..crdt.fugue.value import is_text
from ..crdt.replica import Replica
from ..crdt.state import State, copied, without_texts
from ..migrations.state import OLD_VERSIONS, upgrade_state
from ..pacing import paced
from .columnar import from_columns, to_columns
from .errors import ProtocolError
from .limits import MAX_STATE_BYTES
from .packing import pack, pack_in_pieces, seal, unpack, unseal
from .rows import SHORT_TEXT, from_row, is_row, to_row
from .text_columns import Texts, from_text_columns, to_text_columns
from .types import parse_state

_HEADER = b"dB\x03"
_OLD_HEADERS = [_HEADER[:-1] + bytes([version]) for version in OLD_VERSIONS]
_COLUMNAR = b"\xc1"  # the one byte that msgpack never begins with
_BYTES = bytes, bytearray, memoryview
_MAX_ROWS = 32  # a state with a longer table than this is stored as compressed columns
_LEVEL = 4  # zlib's default takes 70 % longer, and saves 3 % of the bytes
_MAX_RATIO = 8  # so that few bytes cannot claim much memory; prose compresses about threefold


def encode_state(state: State) -> bytes:
    """Equal states give equal bytes, before compression."""
    if not isinstance(state, State):
        raise ProtocolError(f"only a State can be encoded, not {type(state).__name__}")
    if row := to_row(state):
        return seal(_HEADER, pack(row))
    texts = {key: copied(key, held) for key, held in state.fields.items() if is_text(key)}
    if not _is_large(state, texts):
        return seal(_HEADER, pack(canonical(state)))
    columns = to_columns(without_texts(state)), to_text_columns(texts)
    return seal(_HEADER, _COLUMNAR + _compress(pack_in_pieces(columns)))


def _is_large(state: State, texts: Texts) -> bool:
    entities, fields, votes, tombstones = state
    if max(map(len, (entities, votes, tombstones, *fields.values()))) > _MAX_ROWS:
        return True
    contributions = (
        held for key in filter(has_contributions, fields) for held in fields[key].values()
    )
    return any(len(entries) > _MAX_ROWS for entries, _ in contributions) or any(
        len(runs) + len(removals) > _MAX_ROWS
        or sum(len(ids[-1]) for ids in runs + kept) > SHORT_TEXT
        for table in texts.values()
        for runs, removals, _, kept in table.values()
    )


def decode_state(data: bytes) -> State:
    """Raises `ProtocolError` for anything but a whole, valid state."""
    is_old = isinstance(data, _BYTES) and data[:3] in _OLD_HEADERS
    body = unseal(bytes(data[:3]) if is_old else _HEADER, data, "an encoded state")
    is_columnar = body[:1] == _COLUMNAR
    raw = unpack(_decompress(body[1:]) if is_columnar else body)
    if is_old:
        raw = upgrade_state(data[2], raw, is_columnar)
    if not is_columnar:
        return from_row(raw) if is_row(raw) else parse_state(raw)
    if not (type(raw) is tuple and len(raw) == 2):
        raise ProtocolError("the snapshot must hold the columns of its registers and of its texts")
    state = from_columns(raw[0])
    return state._replace(fields={**state.fields, **from_text_columns(raw[1])})


def apply_encoded(replica: Replica, data: bytes) -> set[Id]:
    """Take in the bytes that `encode_state` gave. Returns the entities that changed."""
    return replica.apply(decode_state(data))


def canonical(state: State) -> State:
    """The same state, with its mappings in the order of their keys."""
    fields = {name: _in_order(copied(name, held)) for name, held in sorted(state.fields.items())}
    entities, _, votes, tombstones = state
    return State(_in_order(entities), fields, _in_order(votes), _in_order(tombstones))


def _in_order(table: Mapping[str, Any]) -> Mapping[str, Any]:
    return table if len(table) < 2 else {key: table[key] for key in sorted(table)}


def _compress(columns: Iterable[bytes]) -> bytes:
    """Each column gets Huffman codes of its own, and other threads can run between columns."""
    stream, size = zlib.compressobj(_LEVEL), 0
    blocks: list[bytes] = []
    for column in paced(columns):
        size += len(column)
        blocks += stream.compress(column), stream.flush(zlib.Z_BLOCK)
    # A reader refuses data that compresses too well, so such a state is padded with zeros.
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
