"""The two commonest messages of a server as flat arrays, for a client that asks for them.

| Message | Array |
|---|---|
| a cursor | `[seq, proof]` |
| a delta of one write | `[field, id, lamport, actor, counter, value, covered]` |

If the write's own actor made the entity, the id is given as its counter alone.
"""

from collections.abc import Mapping
from typing import Any

from .errors import ProtocolError


def shorten(message: Mapping[str, Any]) -> object:
    """The message's array, or the message itself if it has none."""
    if message["type"] == "cursor":
        return message["resume"]
    return (message["type"] == "delta" and _one_write(message["delta"])) or message


def _one_write(delta: Any) -> tuple[Any, ...] | None:
    entities, fields, votes, tombstones = delta
    if entities or votes or tombstones or len(fields) != 1:
        return None
    [(field, registers)] = fields.items()
    if len(registers) != 1:
        return None
    [(id, held)] = registers.items()
    if len(held) != 2 or len(held[0]) != 1:  # A register has two parts, and a text has three.
        return None
    [(lamport, actor, counter, value)], covered = held
    maker, _, number = id.partition(":")
    return field, int(number) if maker == actor else id, lamport, actor, counter, value, covered


def expand(raw: object) -> object:
    """The message that `shorten` was given. Like any message, it has yet to be checked."""
    match raw:
        case (_, _):
            return {"type": "cursor", "resume": raw}
        case (str(field), int() | str() as id, lamport, str(actor), counter, value, covered):
            id = f"{actor}:{id}" if isinstance(id, int) else id
            register = ((lamport, actor, counter, value),), covered
            return {"type": "delta", "delta": ({}, {field: {id: register}}, {}, {})}
        case tuple():
            raise ProtocolError("a message that is an array must be a cursor or one write")
    return raw
