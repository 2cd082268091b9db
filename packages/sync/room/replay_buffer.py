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
from .notices import Notice, names_of

TAIL_BYTES = 128 * 1024
RECALLED_RECORDS = 500
"""How much of the log is read back when a board is loaded."""

_NAME_BYTES = 100  # so that the budget says nothing of a name's length
_KEPT = ("delta", "actor", "authors")


class _Shelf:
    """The deltas for one audience. They are packed: as objects they take ten times the room."""

    def __init__(self) -> None:
        self.dropped_seq = 0
        """The sequence number of the last delta that had to make room."""
        self._deltas: deque[tuple[int, bytes, int]] = deque()
        self._size = 0

    def add(self, seq: int, message: ServerMessage) -> None:
        packed = pack(message)
        size = _NAME_BYTES * len(message["names"]) if message["type"] == "authors" else len(packed)
        self._deltas.append((seq, packed, size))
        self._size += size
        while self._size > TAIL_BYTES:
            self.dropped_seq, _, size = self._deltas.popleft()
            self._size -= size

    def after(self, seq: int) -> list[ServerMessage]:
        missed = takewhile(lambda delta: delta[0] > seq, reversed(self._deltas))
        return [unpack(packed) for _, packed, _ in missed][::-1]


class ReplayBuffer:
    def __init__(self, seq: int) -> None:
        """The tail will hold what follows sequence number `seq`."""
        self._start_seq = seq
        self._shelves: dict[str | None, _Shelf] = {}

    def add(self, seq: int, notice: Notice) -> None:
        if notice.message["type"] in _KEPT:
            if notice.only not in self._shelves:
                self._shelves[notice.only] = _Shelf()
            self._shelves[notice.only].add(seq, notice.message)

    def reaches(self, seq: int, user: str | None) -> bool:
        """Whether the tail has all that this user, or everybody, has been sent since `seq`."""
        shelves = [self._shelves[only] for only in (None, user) if only in self._shelves]
        return seq >= self._start_seq and all(seq >= shelf.dropped_seq for shelf in shelves)

    def after(self, seq: int, only: str | None) -> list[ServerMessage]:
        """What was sent since `seq` to this user alone; for None, to everybody."""
        return self._shelves[only].after(seq) if only in self._shelves else []


def recall(board: BoardState, records: Sequence[Record]) -> ReplayBuffer:
    """The tail of a board that was just loaded, from its log's last records."""
    start_seq = max(records[0].seq - 1 if records else board.head.seq, board.resumable_seq)
    tail, makers = ReplayBuffer(start_seq), set[str]()
    for record in paced(records):
        entry = to_entry(record)
        if record.seq <= start_seq or not isinstance(entry.event, Accepted):
            continue
        delta, actor = entry.event.delta, actor_of(entry.dot)
        owner = board.actors.owner_of(next(iter(delta.tombstones), entry.dot))
        if (delta.entities or delta.votes) and actor not in makers:
            tail.add(record.seq, Notice({"type": "actor", "actor": actor}, entry.user))
        if delta.entities and not entry.event.hidden and board.shows_authors:
            tail.add(record.seq, Notice(names_of(board, [actor])))
        if delta.entities or delta.votes:
            makers.add(actor)
        only = owner if entry.event.hidden else None
        tail.add(record.seq, Notice({"type": "delta", "delta": delta}, only))
    return tail
