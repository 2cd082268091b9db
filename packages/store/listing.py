"""Lists a store's boards, from what their records say without a replay of any log."""

import json
from collections.abc import Mapping, Sequence

import msgpack

from ..protocol.errors import ProtocolError
from ..protocol.packing import unpack
from ..sync.log.entries import Metadata, Record
from .base import Listed, Store, UnknownBoard
from .catalog import BoardInfo, checked_metadata, is_board_id

TIME_PREFIX_BYTES = 16
"""This much of a record's body is enough for `time_of`."""


def list_boards(
    store: Store,
    metadata: Metadata | None = None,
    after: str | None = None,
    limit: int | None = None,
    newest_first: bool = False,
) -> list[BoardInfo]:
    if not (limit is None or (type(limit) is int and 0 <= limit < 2**53)):
        raise ProtocolError("limit must be a whole number, 0 or more")
    if not (after is None or is_board_id(after)):
        raise ProtocolError("after must be a board's id: the last of the page before")
    labels = labels_for(checked_metadata(metadata))
    return list(map(_info, store.listing(labels, after, limit, newest_first)))


def get_board(store: Store, id: str) -> BoardInfo:
    """Raises `UnknownBoard`."""
    if not (listed := is_board_id(id) and store.listed(id)):
        raise UnknownBoard(id)
    return _info(listed)


def _info(listed: Listed) -> BoardInfo:
    summary = unpack(listed.summary)
    return BoardInfo(
        listed.id,
        summary["title"],
        summary["mode"],
        metadata=summary.get("metadata", {}),
        created_ms=summary.get("created_ms") or listed.first_ms,
        changed_ms=listed.last_ms,
        archived=summary.get("archived", False),
    )


def time_of(body: bytes) -> int:
    """When the server made a record. It is 0 for a body that is no entry of a log."""
    unpacker = msgpack.Unpacker()
    unpacker.feed(body[:TIME_PREFIX_BYTES])
    try:
        unpacker.read_array_header()
        unpacker.skip()
        at_ms = unpacker.unpack()
    except (ValueError, msgpack.UnpackException):
        return 0
    return at_ms if type(at_ms) is int else 0


def labels_for(metadata: Mapping[str, object]) -> list[str]:
    """Each key with its value, as one ASCII string that a database can index."""
    return [json.dumps(pair) for pair in metadata.items()]


def labels_of(records: Sequence[Record]) -> list[str]:
    """The labels of the board that these records make, from the first summary that they carry."""
    summary = next((record.summary for record in records if record.summary), b"")
    try:
        return labels_for(unpack(summary)["metadata"])
    except (ValueError, LookupError, TypeError):
        return []
