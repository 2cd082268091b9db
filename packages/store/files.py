"""Keeps a board's stored files in line with its log.

An upload is logged before its bytes are stored. So bytes that the log does not want are garbage,
provided that the files are listed first and the log is read after.
"""

import tempfile
from collections.abc import Collection
from contextlib import suppress

from ..crdt.values import MAX_NAME_LEN
from ..sync.log.board_state import BoardState
from ..sync.log.files import CLOCK_SKEW_MS, file_fields
from .base import FileStore, Store, UnknownBoard
from .reading import load_board, load_outline

# This bookmark says how far a log had come when entities held all of the board's files. Its name is
# too long for any feed to have.
_SWEPT = "swept".ljust(MAX_NAME_LEN + 1, ".")


def unswept(store: Store, files: FileStore) -> list[str]:
    """The boards that may have a file to remove."""
    return sorted(store.unread(_SWEPT, files.boards_with_files()))


def sweep(store: Store, files: FileStore, board: str, now_ms: int) -> None:
    """Remove the files that have expired, and any that a crash has left behind."""
    stored = files.file_sizes(board)
    board_state, _ = load_board(store, board)
    live = _live(board_state, now_ms)
    files.delete_files(board, stored.keys() - live)
    if all(board_state.uploads[id].holders for id in live):
        store.bookmark(_SWEPT, {board: board_state.head})


def copy_files(
    source: FileStore, target: FileStore, log: Store, board: str, now_ms: int
) -> tuple[int, int]:
    """Give the target the files that its copy of the log, in `log`, wants, and no others.

    Returns how many files were copied, and how many that entities hold are missing from both.
    """
    theirs = target.file_sizes(board)
    with suppress(UnknownBoard):
        if not (theirs or file_fields(load_outline(log, board).schema)):
            return 0, 0
    try:
        board_state, _ = load_board(log, board)
    except UnknownBoard:
        target.delete_files(board, theirs)
        return 0, 0
    live, ours = _live(board_state, now_ms), source.file_sizes(board)
    target.delete_files(board, theirs.keys() - live)
    copied = missing = 0
    for id in sorted(live):
        upload = board_state.uploads[id]
        if theirs.get(id) == upload.size:
            continue
        with tempfile.TemporaryFile() as spool:
            spool.writelines(source.read_file(board, id))
            if ours.get(id) == spool.tell() == upload.size:
                spool.seek(0)
                target.put_file(board, id, spool)
                copied += 1
            else:
                missing += bool(upload.holders)
    return copied, missing


def _live(board: BoardState, now_ms: int) -> Collection[str]:
    return {id for id, upload in board.uploads.items() if upload.is_live(now_ms - CLOCK_SKEW_MS)}
