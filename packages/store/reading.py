"""Reads a board out of a store, and runs a room's jobs on one."""

import logging
from collections.abc import Callable, Iterator
from contextlib import suppress

from ..pacing import paced
from ..protocol.errors import ProtocolError
from ..schema import Schema
from ..sync.log.board_state import BoardState
from ..sync.log.entries import (
    START,
    Base,
    Commit,
    Created,
    Erased,
    Forget,
    Head,
    Record,
    Upgrade,
    is_operation,
    to_entry,
)
from ..sync.log.forgetting import rewritten
from ..sync.log.snapshot import decode_snapshot, replay
from ..sync.policy.access_list import AccessEvent
from ..sync.room.effects import Fetched, Job, JobResult, Plan
from ..sync.room.replay_buffer import ReplayBuffer, refill
from ..sync.room.thresholds import THRESHOLDS, Thresholds
from .base import FileStore, Store, StoreError, UnknownBoard

PAGE_RECORDS = 1_000
_CLOSE, _MOST_AHEAD = 4, 256

logger = logging.getLogger("dotboard.store")


def records(store: Store, board: str, after: int = 0, until: int | None = None) -> Iterator[Record]:
    """The log past sequence number `after`, to its end or up to `until`."""
    while until is None or after < until:
        limit = PAGE_RECORDS if until is None else min(PAGE_RECORDS, until - after)
        page = store.read(board, after, limit)
        # A log whose history was forgotten starts later, so its page can reach past `until`.
        yield from (record for record in page if until is None or record.seq <= until)
        if len(page) < limit:
            return
        after = page[-1].seq


def holds(store: Store, board: str, head: Head) -> bool:
    return [record.head for record in store.read(board, head.seq - 1, 1)] == [head]


def load_board(store: Store, board: str) -> tuple[BoardState, int]:
    """A board as its log now has it, and the sequence number of the snapshot that it came from."""
    try:
        loaded = _load(store, board, store.load_snapshot(board))
    except ProtocolError:  # perhaps the log was rewritten as it was read
        loaded = _load(store, board, store.load_snapshot(board))
    with suppress(ProtocolError):  # If the log is damaged, the old snapshot is the best there is.
        return _load(store, board, None) if loaded[0].needs_replay else loaded
    return loaded


def _load(store: Store, board: str, snapshot: bytes | None) -> tuple[BoardState, int]:
    start = _from_snapshot(store, board, snapshot) if snapshot else None
    snapshot_seq = start.head.seq if start else 0
    board_state = replay(records(store, board, snapshot_seq), start)
    if board_state.head.seq == 0:
        raise UnknownBoard(board)
    return board_state, snapshot_seq


def load_outline(store: Store, board: str, known: BoardState | None = None) -> BoardState:
    """A board's access list and schema, without its content. It is far quicker than `load_board`.

    Only what follows `known` is read, if the log still holds that. `known` is left as it was.
    """
    if known and holds(store, board, known.head):
        outline = known.copy()
    else:
        data = store.load_snapshot(board)
        outline = (data and _from_snapshot(store, board, data, outline=True)) or BoardState()
    for record in paced(records(store, board, outline.head.seq)):
        if not is_operation(record):
            entry = to_entry(record)
            if isinstance(entry.event, Base):
                outline = decode_snapshot(entry.event.snapshot, outline=True)
            elif isinstance(entry.event, Erased) and known:  # A grant may have gone from the log.
                return load_outline(store, board)
            elif isinstance(entry.event, Created | Schema | Upgrade | AccessEvent):
                outline.apply(entry, record.head)
        outline.head = record.head
    if outline.head == START:
        raise UnknownBoard(board)
    return outline


def load_replay_buffer(
    store: Store, board: str, board_state: BoardState, thresholds: Thresholds = THRESHOLDS
) -> ReplayBuffer:
    head = board_state.head
    after = max(head.seq - thresholds.replay_records, board_state.resumable_seq)
    return refill(board_state, list(records(store, board, after, head.seq)), thresholds)


class BoardLog:
    """One board's log, as `checkpoints.Log`. It keeps the last page, so use it for one question."""

    def __init__(self, store: Store, board: str) -> None:
        self._store, self._board = store, board
        self._page: list[Record] = []

    def records(self, after: int, until: int) -> Iterator[Record]:
        return records(self._store, self._board, after, until)

    def record(self, seq: int) -> Record:
        """It reads further ahead, or further back, while the records lie close together."""
        page = self._page
        if not (page and page[0].seq <= seq <= page[-1].seq):
            after, count = seq - 1, 1
            if page and page[0].seq - _CLOSE <= seq <= page[-1].seq + _CLOSE:
                count = min(2 * len(page), _MOST_AHEAD)
                after = max(seq - count, 0) if seq < page[0].seq else after
            page = self._store.read(self._board, after, count)
            if not (page and page[0].seq <= seq <= page[-1].seq):
                raise StoreError(f"the log no longer holds entry {seq}")
            self._page = page
        return page[seq - page[0].seq]

    def load_checkpoint(self, until: int) -> tuple[int, bytes] | None:
        return self._store.load_checkpoint(self._board, until)

    def save_checkpoint(self, head: Head, data: bytes) -> None:
        """The past can be read while the store takes no writes."""
        try:
            self._store.save_checkpoint(self._board, head, data)
        except StoreError as error:
            logger.warning("board %s: a checkpoint is not saved, since %s", self._board, error)


def reader(store: Store, board: str) -> Callable[[int], Record]:
    return BoardLog(store, board).record


def finish_forgetting(store: Store, board: str, files: FileStore | None = None) -> None:
    """Rewrite a log that ends in `Forget`. Any number of processes may try at once.

    The forgotten files go first, since after a crash only that entry tells that they must.
    """
    stored = files.file_sizes(board) if files else {}
    log = list(paced(records(store, board)))
    if log and isinstance(to_entry(log[-1]).event, Forget):
        new = rewritten(log)
        if files and stored:
            files.delete_files(board, stored.keys() - replay(new).uploads.keys())
        store.rewrite(board, new)


def _from_snapshot(
    store: Store, board: str, data: bytes, outline: bool = False
) -> BoardState | None:
    """A snapshot only saves time, so a bad one is passed over."""
    try:
        board_state = decode_snapshot(data, outline)
    except ProtocolError as error:
        logger.warning("board %s: opening from the log, since %s", board, error)
        return None
    if board_state.forgetting or not holds(store, board, board_state.head):
        logger.warning("board %s: opening from the log, since its snapshot is of another", board)
        return None
    return board_state


def run_job(store: Store, board: str, job: Job) -> JobResult:
    if isinstance(job, Plan):
        return job.restorer.plan(job.board, BoardLog(store, board))
    if isinstance(job, Commit):
        return store.append(board, job.after, job.records)
    # Reading from one record back shows that the log is still the one that the room knows.
    page = store.read(board, job.after.seq - 1, PAGE_RECORDS)
    if not page or page[0].head != job.after:
        return Fetched(None, False, [])
    found = store.find(board, job.dots) if job.dots else []
    for seq in set(job.seqs):
        found += page[:1] if seq == job.after.seq else store.read(board, seq - 1, 1)
    return Fetched(page[1:], len(page) == PAGE_RECORDS, found)
