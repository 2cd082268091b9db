"""Frames. One WebSocket message holds an array of messages: msgpack if binary, JSON if text."""

import json
from collections.abc import Iterator, Mapping, Sequence
from itertools import filterfalse
from typing import Any, TypeAlias

from ..crdt.dots import Id
from ..crdt.state import State, only
from ..crdt.values import to_json
from .errors import ProtocolError
from .limits import MAX_DEPTH, MAX_FRAME_BYTES, MAX_FRAME_MESSAGES, MAX_SERVER_FRAME_BYTES
from .packing import array_header, pack, unpack

Frame: TypeAlias = bytes | str
Codec: TypeAlias = tuple[bool, bool]
"""Whether a connection takes text frames, and whether it takes compact messages."""

_PAGE_IDS = 500
_ARRAY_BYTES = 3  # the most that either codec puts around the messages of a frame
_FRAGMENT_LEN = MAX_SERVER_FRAME_BYTES // 16  # JSON can spell one character in twelve bytes


def encode_frames(messages: Sequence[object], text: bool = False) -> list[Frame]:
    """As few frames as keep within the limits. A single message is never split."""
    if len(messages) <= MAX_FRAME_MESSAGES:
        frame = to_json(messages) if text else pack(messages)
        if len(messages) == 1 or _fits(frame):
            return [frame]
    groups: list[list[bytes]] = []
    room = 0
    for message in messages:
        data = to_json(message).encode(errors="surrogatepass") if text else pack(message)
        if len(data) >= room or len(groups[-1]) == MAX_FRAME_MESSAGES:
            groups.append([])
            room = MAX_FRAME_BYTES - _ARRAY_BYTES
        groups[-1].append(data)
        room -= len(data) + 1
    if text:
        return [f"[{b','.join(group).decode(errors='surrogatepass')}]" for group in groups]
    return [array_header(len(group)) + b"".join(group) for group in groups]


def decode_frame(frame: Frame) -> tuple[Any, ...]:
    """A frame's messages, not yet checked. Their arrays are tuples, and none is left compact."""
    return tuple(map(expand, _decode(frame)))


def _decode(frame: Frame) -> tuple[Any, ...]:
    messages = _from_json(frame) if isinstance(frame, str) else unpack(frame)
    if not (isinstance(messages, tuple) and messages):
        raise ProtocolError("a frame must be an array of one or more messages")
    return messages


def decode_client_frame(frame: Frame) -> tuple[Any, ...]:
    """`decode_frame`, within a client's limits. A client never sends compact messages."""
    if not _fits(frame):
        raise ProtocolError(f"a frame may be at most {MAX_FRAME_BYTES:,} bytes", "too_large")
    messages = _decode(frame)
    if len(messages) > MAX_FRAME_MESSAGES:
        raise ProtocolError(f"a frame may hold {MAX_FRAME_MESSAGES} messages at most", "too_large")
    return messages


def pages(state: State) -> Iterator[State]:
    """Deltas that join to `state`, each small enough for a frame unless one entity is too large."""
    # A server does this in one step. So it makes no set of all ids, and it lists the entities
    # first, since their order is nearly sorted already.
    others = {*state.votes, *state.tombstones}
    for registers in state.fields.values():
        others.update(filterfalse(state.entities.__contains__, registers))
    ids = sorted([*state.entities, *others.difference(state.entities)])
    for at in range(0, len(ids), _PAGE_IDS):
        yield from _halve(state, ids[at : at + _PAGE_IDS])


def _halve(state: State, ids: list[Id]) -> Iterator[State]:
    page = only(state, ids)
    if len(ids) == 1 or _fits(pack(page)):
        yield page
    else:
        yield from _halve(state, ids[: len(ids) // 2])
        yield from _halve(state, ids[len(ids) // 2 :])


def _fits(frame: Frame, most_bytes: int = MAX_FRAME_BYTES) -> bool:
    data = frame.encode(errors="surrogatepass") if isinstance(frame, str) else frame
    return len(data) <= most_bytes


def _from_json(frame: str) -> Any:
    try:
        return _with_tuples(json.loads(frame), MAX_DEPTH)
    except RecursionError:
        raise ProtocolError(f"a frame may nest {MAX_DEPTH} deep at most", "too_large") from None
    except ValueError as error:
        raise ProtocolError(f"the frame is not JSON: {error}") from None


def _with_tuples(data: Any, depth: int) -> Any:
    if depth < 0:
        raise RecursionError
    if isinstance(data, list):
        return tuple([_with_tuples(item, depth - 1) for item in data])
    if isinstance(data, dict):
        return {key: _with_tuples(item, depth - 1) for key, item in data.items()}
    return data


class Parcel:
    """Messages for one or many connections, encoded once for each codec."""

    __slots__ = ("_frames", "messages")

    def __init__(self, messages: Sequence[Mapping[str, Any]]) -> None:
        self.messages = messages
        self._frames: dict[Codec, list[Frame]] = {}

    def frames(self, text: bool = False, compact: bool = False) -> list[Frame]:
        if not (frames := self._frames.get((text, compact))):
            messages = list(map(shorten, self.messages)) if compact else self.messages
            frames = []
            for whole in encode_frames(messages, text):
                frames += _fragments(whole)
            self._frames[text, compact] = frames
        return frames


def _fragments(frame: Frame) -> list[Frame]:
    """The frame itself, or else frames of one `fragment` message each, which join to it."""
    if len(frame) <= _FRAGMENT_LEN or _fits(frame, MAX_SERVER_FRAME_BYTES):
        return [frame]
    pieces = [frame[at : at + _FRAGMENT_LEN] for at in range(0, len(frame), _FRAGMENT_LEN)]
    encode = to_json if isinstance(frame, str) else pack
    return [
        encode([{"type": "fragment", "data": piece, "last": number == len(pieces)}])
        for number, piece in enumerate(pieces, 1)
    ]


class FrameReader:
    """Decodes a server's frames on one connection, and joins those that came in fragments."""

    def __init__(self) -> None:
        self._pieces: list[Any] = []

    def read(self, frame: Frame) -> tuple[Any, ...]:
        """The messages that this frame completes, as `decode_frame` gives them."""
        match messages := decode_frame(frame):
            case [{"type": "fragment", "data": piece, "last": is_last}]:
                if type(piece) is not type(frame):
                    raise ProtocolError("a fragment must hold a piece of a frame")
                self._pieces.append(piece)
                if not is_last:
                    return ()
                pieces, self._pieces = self._pieces, []
                return decode_frame(frame[:0].join(pieces))
        return messages


# The two commonest messages of a server as flat arrays, for a client that asks for them.
#
# | Message | Array |
# |---|---|
# | a cursor | `[seq, proof]` |
# | a delta of one write | `[field, id, lamport, actor, counter, value, covered]` |
#
# If the write's own actor made the entity, the id is given as its counter alone.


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
    if len(held) != 2 or len(held[0]) != 1:  # A register has two parts, and a text has four.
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
