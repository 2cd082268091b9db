"""Removes deleted text from SQLite's files: a deleted board's log, and the write-ahead log.

A board's row goes first, so the board is gone at once. Its log is then removed in slices, because
all boards share SQLite's one writer. Its key stays in the table `unfinished_deletions` until the
last slice, and any process can finish the job from there.
"""

import logging
import sqlite3
import threading
from bisect import bisect_left
from collections.abc import Callable
from itertools import accumulate

from ...errors import DotboardError

SLICE_ROWS = 2_000
_SLICE_BYTES = 1 << 20
RETRY_S = 1.0
_AFTER_FAILURE_S = 30.0
_WAIT_MS = 20  # enough for an ordinary read to end; every writer waits this long too

logger = logging.getLogger("dotboard.store")


def remove_slice(db: sqlite3.Connection) -> None:
    """Remove the start of one deleted board's log. Call it in a transaction."""
    for (key,) in db.execute("SELECT board FROM unfinished_deletions LIMIT 1").fetchall():
        sql = "SELECT seq, length(body) FROM log WHERE board = ? ORDER BY seq LIMIT ?"
        if rows := db.execute(sql, (key, SLICE_ROWS)).fetchall():
            totals = list(accumulate(size for _, size in rows))
            last_seq, _ = rows[min(bisect_left(totals, _SLICE_BYTES), len(rows) - 1)]
            db.execute("DELETE FROM log WHERE board = ? AND seq <= ?", (key, last_seq))
        else:
            db.execute("DELETE FROM unfinished_deletions WHERE board = ?", (key,))


def truncate_wal(db: sqlite3.Connection) -> bool:
    """False if a long read, such as a backup, still needs the old pages."""
    [(usual_ms,)] = db.execute("PRAGMA busy_timeout")
    db.execute(f"PRAGMA busy_timeout = {_WAIT_MS}")
    try:
        [(busy, _, _)] = db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    finally:
        db.execute(f"PRAGMA busy_timeout = {usual_ms}")
    return not busy


class Scrubber:
    """Calls `attempt` when asked, and then again in the background until it gives True."""

    def __init__(self, attempt: Callable[[], bool]) -> None:
        self._attempt = attempt
        self._lock = threading.Lock()
        self._retry: threading.Timer | None = None
        self._closed = False

    def scrub(self) -> None:
        with self._lock:
            if self._retry:
                self._retry.cancel()
            if not (self._closed or self._attempt()):
                self._start_timer(RETRY_S)

    def scrub_in(self, delay_s: float) -> None:
        """Scrub after a delay. A later call starts the delay again."""
        with self._lock:
            if self._retry:
                self._retry.cancel()
            self._start_timer(delay_s)

    def _start_timer(self, delay_s: float) -> None:
        self._retry = threading.Timer(delay_s, self._scrub_in_the_background)
        self._retry.daemon = True
        self._retry.start()

    def _scrub_in_the_background(self) -> None:
        if not self.scrub_or_warn():
            self.scrub_in(_AFTER_FAILURE_S)

    def scrub_or_warn(self) -> bool:
        """Returns False if it warned."""
        try:
            self.scrub()
        except DotboardError as error:
            logger.warning("deleted text may remain in SQLite's files, since %s", error)
            return False
        return True

    def close(self) -> None:
        with self._lock:
            self._closed = True
            if self._retry:
                self._retry.cancel()
