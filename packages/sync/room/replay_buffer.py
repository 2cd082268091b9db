"""The latest deltas of a board, for clients that come back after a short absence.

Whether a client gets these or a snapshot is something that it can observe. So that must not depend
on the size of anything that its user may not see, such as a hidden text or a voter's name. Each
group of readers therefore has a budget of bytes of its own, for the messages addressed to it.
"""

from collections import deque
from collections.abc import Iterable, Sequence
from itertools import count, takewhile
from typing import NamedTuple

from ...crdt.dots import actor_of
from ...pacing import paced
from ...protocol.packing import pack, unpack
from ...protocol.server_messages import ServerMessage
from ..log.board_state import BoardState
from ..log.entries import Accepted, Record, to_entry
from ..policy.audience import UNBOUND, Group, only_user
from .thresholds import Thresholds
from .updates import Addressed, addressed_deltas, addressed_names

_NAME_BYTES = 100  # so that the budget says nothing of a name's length
_KEPT = ("delta", "actor", "authors")


class _Kept(NamedTuple):
    number: int
    seq: int
    packed: bytes
    """As objects, messages take ten times the room."""
    size: int


class _Messages:
    """The messages for one group."""

    def __init__(self, most_bytes: int) -> None:
        self.dropped_seq = 0
        """The sequence number of the last message that had to make room."""
        self._kept: deque[_Kept] = deque()
        self._free_bytes = most_bytes

    def add(self, message: _Kept) -> None:
        self._kept.append(message)
        self._free_bytes -= message.size
        while self._free_bytes < 0:
            _, self.dropped_seq, _, size = self._kept.popleft()
            self._free_bytes += size

    def after(self, seq: int) -> Iterable[_Kept]:
        return takewhile(lambda kept: kept.seq > seq, reversed(self._kept))


class ReplayBuffer:
    def __init__(self, seq: int, thresholds: Thresholds) -> None:
        """The buffer will hold what follows sequence number `seq`."""
        self._start_seq, self._most_bytes = seq, thresholds.replay_bytes
        self._by_group: dict[Group, _Messages] = {}
        self._numbers = count()

    def add(self, seq: int, addressed: Addressed) -> None:
        message, audience = addressed
        if message["type"] not in _KEPT:
            return
        packed = pack(message)
        size = _NAME_BYTES * len(message["names"]) if message["type"] == "authors" else len(packed)
        kept = _Kept(next(self._numbers), seq, packed, size)
        for group in audience:
            if group in self._by_group:
                self._by_group[group].add(kept)
            elif group[1] != UNBOUND:
                self._by_group[group] = _Messages(self._most_bytes)
                self._by_group[group].add(kept)

    def reaches(self, seq: int, groups: Iterable[Group]) -> bool:
        """Whether the buffer has all that these groups have been sent since `seq`."""
        return seq >= self._start_seq and all(seq >= one.dropped_seq for one in self._of(groups))

    def after(self, seq: int, groups: Iterable[Group]) -> list[ServerMessage]:
        """What was sent to any of these groups since `seq`, in order."""
        missed = {kept for messages in self._of(groups) for kept in messages.after(seq)}
        return [unpack(kept.packed) for kept in sorted(missed)]

    def _of(self, groups: Iterable[Group]) -> list[_Messages]:
        return [self._by_group[group] for group in set(groups) if group in self._by_group]


def refill(board: BoardState, records: Sequence[Record], thresholds: Thresholds) -> ReplayBuffer:
    """The replay buffer of a board that was just loaded, from its log's last records."""
    start_seq = max(records[0].seq - 1 if records else board.head.seq, board.resumable_seq)
    buffer, makers = ReplayBuffer(start_seq, thresholds), set[str]()
    for record in paced(records):
        entry, seq = to_entry(record), record.seq
        if seq <= start_seq or not isinstance(entry.event, Accepted):
            continue
        delta, actor = entry.event.delta, actor_of(entry.dot)
        told = addressed_names(board, delta.entities)
        if (delta.entities or delta.votes) and actor not in makers:
            makers.add(actor)
            told.insert(0, Addressed({"type": "actor", "actor": actor}, only_user(entry.user)))
        for addressed in (*told, *addressed_deltas(board, seq, delta)):
            buffer.add(seq, addressed)
    return buffer
