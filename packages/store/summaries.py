"""What a listing reads out of records, without replaying a log."""

import json
from collections.abc import Mapping

import msgpack

from ..protocol.packing import unpack

TIME_PREFIX_BYTES = 16
"""This much of a record's body is enough for `time_of`."""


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


def labels_of(summary: bytes) -> list[str]:
    """The labels of a board, from the first summary that its records carry."""
    try:
        return labels_for(unpack(summary)["metadata"])
    except (ValueError, LookupError, TypeError):
        return []
