"""The latest deltas of a board, for clients that come back after a short absence.

Whether a client gets these or a snapshot is something that it can observe. So that must not depend
on the size of anything that its user may not see, such as a hidden text or a voter's name. Public
deltas therefore have one budget of bytes, and each user's hidden deltas have a budget of their own.
"""

from collections import deque
from itertools import takewhile

from ..protocol.packing import pack, unpack
from ..protocol.server_messages import ServerMessage
from .notices import Notice

TAIL_BYTES = 128 * 1024


class _Shelf:
    """The deltas for one audience. They are packed: as objects they take ten times the room."""

    def __init__(self) -> None:
        self.dropped_seq = 0
        """The sequence number of the last delta that had to make room."""
        self._deltas: deque[tuple[int, bytes]] = deque()
        self._size = 0

    def add(self, seq: int, message: ServerMessage) -> None:
        packed = pack(message)
        self._deltas.append((seq, packed))
        self._size += len(packed)
        while self._size > TAIL_BYTES:
            self.dropped_seq, packed = self._deltas.popleft()
            self._size -= len(packed)

    def after(self, seq: int) -> list[ServerMessage]:
        missed = takewhile(lambda delta: delta[0] > seq, reversed(self._deltas))
        return [unpack(packed) for _, packed in missed][::-1]


class Tail:
    def __init__(self, seq: int) -> None:
        """It will hold what follows sequence number `seq`."""
        self._start_seq = seq
        self._shelves: dict[str | None, _Shelf] = {}

    def add(self, seq: int, delta: Notice) -> None:
        if delta.only not in self._shelves:
            self._shelves[delta.only] = _Shelf()
        self._shelves[delta.only].add(seq, delta.message)

    def after(self, seq: int, user: str) -> list[ServerMessage] | None:
        """The deltas that this user has missed since `seq`. None if some are no longer here."""
        shelves = [self._shelves[only] for only in (None, user) if only in self._shelves]
        if seq < self._start_seq or any(seq < shelf.dropped_seq for shelf in shelves):
            return None
        return [message for shelf in shelves for message in shelf.after(seq)]
