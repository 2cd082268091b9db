"""The latest deltas of a board, for clients that come back after a short absence.

Whether a client gets these or a snapshot is something that it can observe. So that must not depend
on the size of anything that its user may not see, such as a hidden text or a voter's name. Public
deltas therefore have one budget of bytes, and each user's hidden deltas have a budget of their own.
"""

from collections import deque
from collections.abc import Sequence
from itertools import takewhile

from ...crdt.dots import actor_of
from ...pacing import paced
from ...protocol.packing import pack, unpack
from ...protocol.server_messages import ServerMessage
from ..log.board_state import BoardState
from ..log.entries import Accepted, Record, to_entry
from .thresholds import Thresholds
from .updates import Addressed, addressed_delta, names_of

_NAME_BYTES = 100  # so that the budget says nothing of a name's length
_KEPT = ("delta", "actor", "authors")


class _Messages:
    """The messages for one reader. They are packed: as objects they take ten times the room."""

    def __init__(self, most_bytes: int) -> None:
        self.dropped_seq = 0
        """The sequence number of the last message that had to make room."""
        self._packed: deque[tuple[int, bytes, int]] = deque()
        self._free_bytes = most_bytes

    def add(self, seq: int, message: ServerMessage) -> None:
        packed = pack(message)
        size = _NAME_BYTES * len(message["names"]) if message["type"] == "authors" else len(packed)
        self._packed.append((seq, packed, size))
        self._free_bytes -= size
        while self._free_bytes < 0:
            self.dropped_seq, _, size = self._packed.popleft()
            self._free_bytes += size

    def after(self, seq: int) -> list[ServerMessage]:
        missed = takewhile(lambda item: item[0] > seq, reversed(self._packed))
        return [unpack(packed) for _, packed, _ in missed][::-1]


class ReplayBuffer:
    def __init__(self, seq: int, thresholds: Thresholds) -> None:
        """The buffer will hold what follows sequence number `seq`."""
        self._start_seq, self._most_bytes = seq, thresholds.replay_bytes
        self._by_reader: dict[str | None, _Messages] = {}

    def add(self, seq: int, addressed: Addressed) -> None:
        message, only = addressed
        if message["type"] in _KEPT:
            if only not in self._by_reader:
                self._by_reader[only] = _Messages(self._most_bytes)
            self._by_reader[only].add(seq, message)

    def reaches(self, seq: int, user: str | None) -> bool:
        """Whether the buffer has all that this user, or everybody, has been sent since `seq`."""
        kept = [self._by_reader[only] for only in (None, user) if only in self._by_reader]
        return seq >= self._start_seq and all(seq >= messages.dropped_seq for messages in kept)

    def after(self, seq: int, only: str | None) -> list[ServerMessage]:
        """What was sent since `seq` to this user alone; for None, to everybody."""
        return self._by_reader[only].after(seq) if only in self._by_reader else []


def refill(board: BoardState, records: Sequence[Record], thresholds: Thresholds) -> ReplayBuffer:
    """The replay buffer of a board that was just loaded, from its log's last records."""
    start_seq = max(records[0].seq - 1 if records else board.head.seq, board.resumable_seq)
    buffer, makers = ReplayBuffer(start_seq, thresholds), set[str]()
    for record in paced(records):
        entry, seq = to_entry(record), record.seq
        if seq <= start_seq or not isinstance(entry.event, Accepted):
            continue
        delta, actor = entry.event.delta, actor_of(entry.dot)
        addressed = addressed_delta(board, seq, delta)
        if (delta.entities or delta.votes) and actor not in makers:
            makers.add(actor)
            buffer.add(seq, Addressed({"type": "actor", "actor": actor}, entry.user))
        if delta.entities and addressed.only is None and board.names(actor):
            buffer.add(seq, Addressed(names_of(board, [actor])))
        buffer.add(seq, addressed)
    return buffer
