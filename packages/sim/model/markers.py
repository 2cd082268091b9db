"""Each simulated text begins with a unique marker, by which checkers follow it in any bytes."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from io import BytesIO

import msgpack

TAG = "a-"
"""Every actor and every text begins with this, so a checker finds them in any bytes."""
MARKER_LEN = 32
"""The room that a simulated text needs for the marker by which checkers follow it."""

_MARKER = re.compile(rb"a-\w++[:.]\d+")
_CHARACTER = re.compile(rb"\xf3[\xb0-\xbf][\x80-\xbf]{2}")  # of the private plane 15


@lru_cache(maxsize=4)  # Several checkers search a frame, and several users are sent the same one.
def markers_in(data: bytes) -> frozenset[bytes]:
    """The dots, the texts and the typed characters of a run, in bytes of any encoding."""
    markers = _MARKER.findall(data)
    if 0xF3 in data and _CHARACTER.search(data):
        markers += _CHARACTER.findall(_strings_in(data))
    return frozenset(markers)


def markers_of(values: object) -> frozenset[bytes]:
    return markers_in(msgpack.packb(values))


def _strings_in(data: bytes) -> bytes:
    """The strings in JSON or MessagePack, without its numbers and its binary values.

    A character is only four bytes long, so a hash or a number may spell one by chance.
    """
    with suppress(UnicodeDecodeError):
        return data.decode().encode()
    with suppress(ValueError, TypeError, msgpack.OutOfData):
        unpacker, values = msgpack.Unpacker(BytesIO(data), strict_map_key=False), []
        while unpacker.tell() < len(data):
            values.append(unpacker.unpack())
        return json.dumps(values, ensure_ascii=False, skipkeys=True, default=lambda _: "").encode()
    return data  # It is in no known encoding, so any of its bytes may be text.


def leading_markers(texts: Iterable[str]) -> set[bytes]:
    """The marker that each text begins with. A typed character is its own marker."""
    heads = [text[:40].encode() for text in texts]
    return {
        marker[0] for head in heads if (marker := _MARKER.search(head) or _CHARACTER.search(head))
    }
