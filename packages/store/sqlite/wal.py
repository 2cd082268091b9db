"""Checkpoints of SQLite's write-ahead log, none of which runs beside a write.

Before SQLite 3.51.3, a checkpoint fails to notice if another connection starts the log afresh just
as it begins. It then marks pages as copied that are not, and the file is damaged. SQLite's
automatic checkpoints hold no write lock, and its other kinds go on without that lock if the file is
busy. So we use neither, on any version: each checkpoint runs while a second connection holds the
write lock. The checkpoint at the closing of the last connection is safe, since it locks the file.
"""

import os
import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path

LIMIT_BYTES = 4 * 2**20  # about where SQLite's own checkpoints come
_WAIT_S = 0.02  # enough for an ordinary read or write to end
_ATTEMPTS = 5


def turn_off_automatic_checkpoints(db: sqlite3.Connection) -> None:
    """Call it on each connection that writes, and then `checkpoint_if_due` after each commit."""
    db.execute("PRAGMA wal_autocheckpoint = 0")
    # The file is cut back whenever the log starts afresh, so its size tells when the log is long.
    db.execute(f"PRAGMA journal_size_limit = {LIMIT_BYTES}")


def checkpoint_if_due(db: sqlite3.Connection, path: Path) -> None:
    """It never raises, since the commit before it stands. The next commit tries again."""
    with suppress(OSError, sqlite3.Error):
        if _size(path) > LIMIT_BYTES:
            checkpoint(db, path)


def checkpoint(db: sqlite3.Connection, path: Path) -> bool:
    """Copy the log into the file. False if a writer or a long read, such as a backup, hinders."""
    uri = f"{path.as_uri()}?mode=rw"
    with closing(sqlite3.connect(uri, timeout=_WAIT_S, uri=True)) as guard:
        try:
            guard.execute("BEGIN IMMEDIATE")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY:
                raise
            return False
        [(busy, frames, copied)] = db.execute("PRAGMA wal_checkpoint(PASSIVE)")
    return bool(not busy and frames == copied)


def truncate_wal(db: sqlite3.Connection, path: Path) -> bool:
    """Leave no row in the log's file. False if another connection still needs the old pages.

    The first commit after a whole checkpoint starts the log afresh, and cuts its file. So we
    commit a change to the first page alone, which holds only the tables' definitions.
    """
    if not _size(path):
        return True
    [(page_size,)] = db.execute("PRAGMA page_size")
    for _ in range(_ATTEMPTS):
        if checkpoint(db, path):
            _touch_first_page(db)
            if _size(path) < 2 * page_size:
                return True
        time.sleep(_WAIT_S / _ATTEMPTS)
    return False


def _touch_first_page(db: sqlite3.Connection) -> None:
    db.execute("PRAGMA journal_size_limit = 0")
    try:
        with db:
            db.execute("BEGIN IMMEDIATE")
            [(version,)] = db.execute("PRAGMA user_version")
            db.execute(f"PRAGMA user_version = {version}")
    finally:
        db.execute(f"PRAGMA journal_size_limit = {LIMIT_BYTES}")


def _size(path: Path) -> int:
    """`path` has no symbolic links, since SQLite keeps the log beside the file itself."""
    try:
        return os.path.getsize(f"{path}-wal")
    except FileNotFoundError:
        return 0
