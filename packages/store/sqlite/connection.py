"""How the store and the search index set up a SQLite file, and migrate its tables."""

import sqlite3
import time

from ...backoff import Backoff
from ...migrations.steps import MigrationError, Steps, statements_after
from .wal import turn_off_automatic_checkpoints


def prepare(db: sqlite3.Connection, steps: Steps, timeout_s: float) -> None:
    """Set up a connection that writes, and apply the missing steps in one transaction.

    A file of a later version is left untouched. A file that is up to date is not locked.
    """
    version = _version(db)
    is_behind = statements_after(version, steps)
    try:
        make_durable(db, timeout_s)
        if is_behind:
            with db:
                db.execute("BEGIN IMMEDIATE")
                # The version is read again, since another process may have come first.
                for statement in statements_after(_version(db), steps):
                    db.execute(statement)
                db.execute(f"PRAGMA user_version = {max(steps)}")
    except sqlite3.OperationalError as error:
        if version and is_behind and error_code(error) == sqlite3.SQLITE_READONLY:
            raise MigrationError(
                f"its tables must be migrated from version {version} to {max(steps)}, and the file"
                " is read-only: open it once as a user who may write to it, or open a copy"
            ) from error
        raise


def _version(db: sqlite3.Connection) -> int:
    [(version,)] = db.execute("PRAGMA user_version")
    return int(version)


def make_durable(db: sqlite3.Connection, timeout_s: float) -> None:
    """Set up a connection that writes: a commit outlives a power cut, and deleted text is zeroed.

    Call it on each such connection, outside a transaction. It waits `timeout_s` for a busy file.
    """
    db.execute("PRAGMA fullfsync = ON")  # on macOS, a plain sync does not flush the drive's cache
    _enable_wal(db, timeout_s)
    db.execute("PRAGMA synchronous = FULL")  # less can lose commits at a power cut
    db.execute("PRAGMA secure_delete = ON")
    turn_off_automatic_checkpoints(db)


def _enable_wal(db: sqlite3.Connection, timeout_s: float) -> None:
    """This one statement does not wait for a busy file, and processes often start together."""
    deadline, backoff = time.monotonic() + timeout_s, Backoff(0.005, 0.1)
    while True:
        try:
            db.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if error_code(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(backoff.next_s())


def error_code(error: Exception) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF  # the upper bits are detail
