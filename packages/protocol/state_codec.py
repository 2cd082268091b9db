"""A state as bytes, for snapshots and deltas alike: canonical, versioned and checksummed.

The state alone decides its form: a row for the commonest deltas, compressed columns for a large
state, and otherwise the nested maps that the wire carries too. The state decides the version
too: 2 if it holds a text that merges by characters, and otherwise 1, which release 0.1 reads.
"""

import zlib
from collections.abc import Iterable, Mapping
from typing import Any

from ..crdt.dots import Id
from ..crdt.fugue.value import TEXT_PREFIX, is_text
from ..crdt.replica import Replica, doc_unless_named
from ..crdt.state import State, copied, holds_text, without_texts
from ..pacing import paced
from .columnar import from_columns, to_columns
from .errors import ProtocolError
from .limits import MAX_STATE_BYTES
from .packing import pack, pack_in_pieces, seal, unpack, unseal
from .rows import SHORT_TEXT, from_row, from_text_row, join_row, to_row
from .text_columns import from_text_columns, to_text_columns
from .types import parse_state

_HEADER = b"dB\x01"
_TEXT_HEADER = b"dB\x02"
_ROW_STARTS = frozenset(_HEADER + bytes([0x90 + items]) for items in (3, 4, 7))  # msgpack arrays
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
        return seal(_TEXT_HEADER if row[0][0] == TEXT_PREFIX else _HEADER, pack(row))
    entities, fields, votes, tombstones = state
    longest = max(len(entities), len(votes), len(tombstones), *map(len, fields.values()))
    if holds_text(state):
        return seal(_TEXT_HEADER, _with_texts(state, longest > _MAX_ROWS))
    if longest > _MAX_ROWS:
        return seal(_HEADER, _COLUMNAR + _compress(pack_in_pieces(to_columns(state))))
    return seal(_HEADER, pack(canonical(state)))


def decode_state(data: bytes) -> State:
    """Raises `ProtocolError` for anything but a whole, valid state."""
    if not (isinstance(data, _BYTES) and data[:3] == _HEADER):
        return _from_version_2(unseal(_TEXT_HEADER, data, "an encoded state"))
    body = unseal(_HEADER, data, "an encoded state")
    if body[:1] == _COLUMNAR:
        return from_columns(unpack(_decompress(body[1:])))
    raw = unpack(body)
    return from_row(raw) or parse_state(raw)


def apply_encoded(replica: Replica, data: bytes) -> set[Id]:
    """`replica.apply(decode_state(data))`, but quicker: most deltas go straight into the board."""
    may_be_row = type(data) is bytes and data[:4] in _ROW_STARTS
    if not (may_be_row and (doc := doc_unless_named(replica, data))):
        return replica.apply(decode_state(data))
    raw = unpack(unseal(_HEADER, data, "an encoded state"))
    changed = join_row(doc, raw)
    return doc.join(parse_state(raw)) if changed is None else changed


def _with_texts(state: State, is_large: bool) -> bytes:
    texts = {key: copied(key, held) for key, held in state.fields.items() if is_text(key)}
    for runs, removed, _ in (text for held in texts.values() for text in held.values()):
        is_large |= len(runs) + len(removed) > _MAX_ROWS
        is_large |= sum(len(run[4]) for run in runs) > SHORT_TEXT
    if not is_large:
        return pack(canonical(state))
    columns = to_columns(without_texts(state)), to_text_columns(texts)
    return _COLUMNAR + _compress(pack_in_pieces(columns))


def _from_version_2(body: bytes) -> State:
    if body[:1] != _COLUMNAR:
        raw = unpack(body)
        if type(raw) is tuple and len(raw) > 4:
            return from_text_row(raw)
        if holds_text(state := parse_state(raw)):
            return state
    else:
        match unpack(_decompress(body[1:])):
            case (columns, text_columns) if texts := from_text_columns(text_columns):
                state = from_columns(columns)
                return state._replace(fields={**state.fields, **texts})
    message = "an encoded state of version 2 holds no text that this dotboard reads: upgrade it"
    raise ProtocolError(message, "unsupported_version")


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
