"""Copies a board from one store to another, while servers go on writing to the first.

Any beginning of a log is the board as it once was, so copying is appending what the target lacks.
It can be cut short and done again. It overwrites only to forget what the source has forgotten,
and deletes only what the source has deleted.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice

from ..crdt.values import MAX_NAME_LEN
from ..protocol.errors import ProtocolError
from ..sync.log.board_state import BoardState
from ..sync.log.entries import START, Head, Record, check_link
from ..sync.log.snapshot import encode_snapshot
from .base import Store, StoreError, UnknownBoard
from .reading import PAGE_RECORDS, holds, load_board, records
from .tombstones import delete_board, tombstone_of

_CONTESTED = "something else is writing to this board in the target"
# This bookmark says how much of a log is a copy. Its name is too long for any feed to have.
_COPIED = "copied".ljust(MAX_NAME_LEN + 1, ".")


class DifferentHistory(StoreError):
    def __init__(self) -> None:
        super().__init__(
            "the target has a different history under this id, which is left as it is: after a"
            " restore, copy to a new target"
        )


def oldest_first(store: Store) -> list[str]:
    """The boards in the order of their making, which a copy must keep for `newest_first`."""
    return [board.id for board in reversed(store.listing((), None, None, newest_first=True))]


def copy_board(
    source: Store, target: Store, board: str, unindex: Callable[[], None] = lambda: None
) -> int:
    """Returns how many records the target lacked. Raises `UnknownBoard` if it has been deleted.

    `unindex` is called before the target forgets anything, to drop the board from its index.
    """
    # Read first, so that no bookmark is past the end of the copy.
    bookmarks = source.bookmarks(board)
    try:
        count = _copy_log(source, target, board, unindex)
    except ProtocolError:  # a log that is rewritten while it is read looks damaged, but only once
        count = _copy_log(source, target, board, unindex)
    for feed, seq in bookmarks.items() - target.bookmarks(board).items():
        for record in target.read(board, seq - 1, 1) if feed != _COPIED else ():
            # A bookmark within forgotten history has no hash, and its feed may have missed nothing.
            target.bookmark(feed, {board: record.head if record.seq == seq else Head(seq, b"")})
    return count


def delete_if_deleted(
    source: Store, target: Store, board: str, unindex: Callable[[], None]
) -> bool:
    """Delete the target's board if it is a copy of one that the source has deleted.

    It raises `StoreError`, and deletes nothing, if the board has more than what was copied to it.
    """
    try:
        theirs, _ = load_board(target, board)
    except UnknownBoard:
        return False
    if not _has_deleted(source, board, theirs.secret):
        return False
    if theirs.head.seq > target.bookmarks(board).get(_COPIED, 0):
        raise StoreError(
            "the source has deleted this board, but the target's may have changes of its own, and"
            " is left as it is: delete it there too, or copy to a new target"
        )
    unindex()
    delete_board(target, board, theirs.secret)
    return True


def _has_deleted(store: Store, board: str, secret: bytes) -> bool:
    with suppress(UnknownBoard):
        board_state, _ = load_board(store, board)
        if board_state.secret == secret:
            return board_state.deleted
    return tombstone_of(board, secret) in store.tombstones()


def _copy_log(source: Store, target: Store, board: str, unindex: Callable[[], None]) -> int:
    theirs = target.heads([board]).get(board, START)
    ours = source.heads([board]).get(board)
    if ours is None:
        raise UnknownBoard(board)
    # Whole records are compared, since the one that ends a rewrite keeps its old hash.
    if theirs.seq >= ours.seq and _same_record(source, target, board, ours.seq):
        if target.bookmarks(board).get(_COPIED, 0) < ours.seq:
            target.bookmark(_COPIED, {board: ours})
        return 0

    board_state, _ = load_board(source, board)
    if board_state.deleted:
        raise UnknownBoard(board)
    replaces = theirs != START and not (
        theirs.seq >= board_state.rewritten_seq and _same_record(source, target, board, theirs.seq)
    )
    if replaces and not _is_older(target, board, theirs, source, board_state):
        if _is_older(source, board, ours, target, load_board(target, board)[0]):
            return 0
        raise DifferentHistory

    # Every record is checked before the first is written. Otherwise the copy of a damaged log would
    # be shorter, and would look sound.
    start = START if replaces else theirs
    count = sum(1 for _ in _chain(source, board, start, board_state.head))
    if replaces:
        unindex()
        theirs = _replace(source, target, board, theirs, board_state.rewritten_seq)
    missing = _chain(source, board, theirs, board_state.head)
    while page := list(islice(missing, PAGE_RECORDS)):
        _append(target, board, theirs, page)
        theirs = page[-1].head
    if not board_state.forgetting:
        target.save_snapshot(board, board_state.head, encode_snapshot(board_state))
    return count


def _same_record(one: Store, other: Store, board: str, seq: int) -> bool:
    found = one.read(board, seq - 1, 1)
    return [record.seq for record in found] == [seq] and found == other.read(board, seq - 1, 1)


def _is_older(store: Store, board: str, head: Head, other: Store, later: BoardState) -> bool:
    """Whether `store` has the board as it was before `other` rewrote it into `later`."""
    if head.seq >= later.rewritten_seq:
        return head.seq == later.rewritten_seq and holds(other, board, head)
    if later.contradicts(later.resume_token(head)):
        return False
    # A rewrite keeps the proofs of its last records only, but it keeps each actor's counter.
    earlier, _ = load_board(store, board)
    known = later.actors.bindings
    return earlier.secret == later.secret and all(
        actor in known and binding.counter <= known[actor].counter
        for actor, binding in earlier.actors.bindings.items()
    )


def _replace(source: Store, target: Store, board: str, theirs: Head, until: int) -> Head:
    """Give the target the source's rewritten records. Returns where its log then ends."""
    last = next((record.head for record in source.read(board, until - 1, 1)), START)
    rewritten = list(_chain(source, board, START, last))
    # A rewrite must end at a head that the log holds, so blanks lead up to it. That keeps the
    # board's place in listings. If this is cut short, the next copy finds that head and goes on.
    if blanks := [Record(seq, last.hash, "", b"") for seq in range(theirs.seq + 1, last.seq + 1)]:
        _append(target, board, theirs, blanks)
    if not target.rewrite(board, rewritten):
        raise StoreError(_CONTESTED)
    return last


def _append(target: Store, board: str, after: Head, page: list[Record]) -> None:
    if not target.append(board, after, page):
        raise StoreError(_CONTESTED)
    target.bookmark(_COPIED, {board: page[-1].head})


def _chain(store: Store, board: str, after: Head, until: Head) -> Iterator[Record]:
    for record in records(store, board, after.seq, until.seq):
        if record.seq > until.seq:
            break
        check_link(record, after)
        after = record.head
        yield record
    if after != until or until == START:
        if not store.heads([board]):
            raise UnknownBoard(board)
        raise ProtocolError(f"the log is damaged: entry {after.seq + 1} is missing or altered")
