"""Copies a board from one store to another, while servers go on writing to the first.

A log only grows, so any beginning of it is the board as it once was. Copying is appending what the
target lacks: it can be cut short and done again, and has no way to overwrite anything.
"""

from collections.abc import Iterator
from itertools import islice

from ..sync.log import START, Head, Record, check_link
from ..sync.snapshot import encode_snapshot
from .abilities import Bookmarking, Listing
from .base import Store, StoreError, UnknownBoard
from .reading import PAGE_RECORDS, holds, load_ledger, records
from .summaries import time_of


def oldest_first(store: Store) -> list[str]:
    """The boards in the order of their making, which a copy must keep for `newest_first`."""
    if isinstance(store, Listing):
        return [board.id for board in reversed(store.listing((), None, None, newest_first=True))]
    return sorted(store.summaries(), key=lambda id: [time_of(r.body) for r in store.read(id, 0, 1)])


def copy_board(source: Store, target: Store, board: str) -> int:
    """Returns how many records the target lacked. Raises `UnknownBoard` if it has been deleted."""
    # Read first, so that no bookmark is past the end of the copy.
    bookmarks = source.bookmarks(board) if isinstance(source, Bookmarking) else {}
    count = _copy_log(source, target, board)
    if isinstance(target, Bookmarking):
        for feed, seq in bookmarks.items() - target.bookmarks(board).items():
            for record in target.read(board, seq - 1, 1):
                if record.seq == seq:  # else it was forgotten, and the feed is told of a gap anyway
                    target.bookmark(feed, {board: record.head})
    return count


def _copy_log(source: Store, target: Store, board: str) -> int:
    theirs = target.heads([board]).get(board, START)
    ours = source.heads([board]).get(board)
    if ours is None:
        raise UnknownBoard(board)
    if theirs.seq >= ours.seq and holds(target, board, ours):
        return 0
    if theirs != START and not holds(source, board, theirs):
        raise StoreError("the target has a different history under this id, which is left as it is")

    ledger, _ = load_ledger(source, board)
    if ledger.deleted:
        raise UnknownBoard(board)
    # All is checked before any is written, or a damaged log would arrive as a sound, short one.
    count = sum(1 for _ in _chain(source, board, theirs, ledger.head))
    missing = _chain(source, board, theirs, ledger.head)
    while page := list(islice(missing, PAGE_RECORDS)):
        if not target.append(board, theirs, page):
            raise StoreError("something else is writing to this board in the target")
        theirs = page[-1].head
    target.save_snapshot(board, ledger.head, encode_snapshot(ledger))
    return count


def _chain(store: Store, board: str, after: Head, until: Head) -> Iterator[Record]:
    for record in records(store, board, after.seq, until.seq):
        check_link(record, after)
        after = record.head
        yield record
    if after != until:
        if not store.heads([board]):
            raise UnknownBoard(board)
        raise StoreError(f"the log is damaged: entry {after.seq + 1} is missing or altered")
