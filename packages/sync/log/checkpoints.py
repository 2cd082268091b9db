"""Checkpoints: earlier states of a board, so that reading its past needs no replay from the start.

A checkpoint is a snapshot without the tables that grow with the log. It only saves time. So a
rewrite of the log drops all checkpoints, and the next replay saves new ones as it goes.
"""

import copy
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from typing import Protocol

from ...crdt.dots import actor_of
from ...pacing import paced
from ...protocol.errors import ProtocolError
from .board_state import SERVER_ACTOR, BoardState
from .entries import Head, Record, continues
from .snapshot import decode_snapshot, encode_snapshot, replay

CHECKPOINT_EVERY = 1_000
"""The fewest entries between two checkpoints."""
_BYTES_PER_ENTRY = 64
"""A large checkpoint waits for more entries, so that checkpoints take less room than the log."""


class Log(Protocol):
    """One board's stored log. Its methods block."""

    def records(self, after: int, until: int) -> Iterator[Record]:
        """The records past sequence number `after`, up to `until`."""

    def record(self, seq: int) -> Record:
        """It is quickest when it is asked for neighbours in turn."""

    def load_checkpoint(self, until: int) -> tuple[int, bytes] | None:
        """The last checkpoint up to this sequence number, with its own."""

    def save_checkpoint(self, head: Head, data: bytes) -> None: ...


def nearest(log: Log, seq: int, first_seq: int) -> BoardState:
    """The last board up to `seq` that needs no replay: a checkpoint, or else the log's start."""
    return _opened(log, log.load_checkpoint(seq), seq, first_seq)


def _opened(log: Log, found: tuple[int, bytes] | None, seq: int, first_seq: int) -> BoardState:
    if found:
        with suppress(ProtocolError):  # A damaged checkpoint is passed over.
            return decode_snapshot(found[1])
    return replay([log.record(first_seq)] if seq >= first_seq else [])


def board_at(log: Log, seq: int, first_seq: int) -> BoardState:
    """The board once `seq` entries were in its log. Checkpoints that are missing are saved."""
    found = log.load_checkpoint(seq)
    board, due_seq = _opened(log, found, seq, first_seq), _due_after(found, first_seq)
    for record in log.records(board.head.seq, seq):
        replay([record], board)
        if record.seq >= due_seq and continues(record) is False and not board.forgetting:
            due_seq = _due_after(_save(log, board), first_seq)
    return board


def save_if_due(log: Log, board: BoardState) -> None:
    """`board` must not be in the middle of a transaction."""
    if board.head.seq >= _due_after(log.load_checkpoint(board.head.seq), board.first_seq):
        _save(log, board)


def _due_after(checkpoint: tuple[int, bytes] | None, first_seq: int) -> int:
    seq, data = checkpoint or (first_seq - 1, b"")
    return seq + max(CHECKPOINT_EVERY, len(data) // _BYTES_PER_ENTRY)


def _save(log: Log, board: BoardState) -> tuple[int, bytes]:
    small, (entities, _, votes, tombstones) = copy.copy(board), board.doc.state
    small.history_index, small.actors = {}, copy.copy(board.actors)
    made: Iterable[str] = map(actor_of, paced(chain(entities, votes, tombstones)))
    known = board.actors.bindings
    small.actors.bindings = {a: known[a] for a in chain([SERVER_ACTOR], made) if a in known}
    log.save_checkpoint(board.head, data := encode_snapshot(small))
    return board.head.seq, data
