"""Removes deleted text from SQLite's files: a deleted board's log, and stray copies of rows.

A board's row goes first, so the board is gone at once. Its log and files then go in slices, as
all boards share SQLite's one writer. Its key stays in the table `unfinished_deletions` until the
last slice, and any process can finish the job from there.

SQLite zeroes a deleted row, but not the copies that it left when it moved that row. Only a vacuum
removes those. The table `owed_vacuums` has a row until one has run, so a crash does not skip it.
"""

import logging
import sqlite3
import threading
import time
from bisect import bisect_left
from collections.abc import Callable
from itertools import accumulate

from ...errors import DotboardError

SLICE_ROWS = 2_000
_SLICE_BYTES = 1 << 20
RETRY_S = 1.0
_AFTER_FAILURE_S = 30.0
_LEAST_VACUUM_DELAY_S = 5.0
_VACUUM_DELAY_S_PER_BYTE = 1 / 2**20

OWE_VACUUM = "INSERT OR IGNORE INTO owed_vacuums VALUES (random())"

logger = logging.getLogger("dotboard.store")


def remove_slice(db: sqlite3.Connection) -> None:
    """Remove a part of one deleted board's files, checkpoints or log. Call it in a transaction."""
    for (key,) in db.execute("SELECT board FROM unfinished_deletions LIMIT 1").fetchall():
        one = "DELETE FROM {0} WHERE rowid = (SELECT rowid FROM {0} WHERE board = ? LIMIT 1)"
        if any(db.execute(one.format(t), (key,)).rowcount for t in ("files", "checkpoints")):
            continue
        sql = "SELECT seq, length(body) FROM sorted_log WHERE board = ? ORDER BY seq LIMIT ?"
        if rows := db.execute(sql, (key, SLICE_ROWS)).fetchall():
            totals = list(accumulate(size for _, size in rows))
            last_seq, _ = rows[min(bisect_left(totals, _SLICE_BYTES), len(rows) - 1)]
            db.execute("DELETE FROM sorted_log WHERE board = ? AND seq <= ?", (key, last_seq))
        else:
            db.execute("DELETE FROM unfinished_deletions WHERE board = ?", (key,))
            db.execute(OWE_VACUUM)


def vacuum_delay_s(db: sqlite3.Connection, at_once_bytes: int) -> float | None:
    """How long the vacuum that is owed may wait, or None if none is owed.

    Every writer waits for a vacuum. So the delay grows with the file, as the vacuum's time does,
    and all the deletions that come meanwhile share that one vacuum.
    """
    [(is_owed, size)] = db.execute(
        """SELECT EXISTS (SELECT 1 FROM owed_vacuums), (page_count - freelist_count) * page_size
        FROM pragma_page_count, pragma_freelist_count, pragma_page_size"""
    )
    if not is_owed:
        return None
    if size <= at_once_bytes:
        return 0
    return float(max(_LEAST_VACUUM_DELAY_S, size * _VACUUM_DELAY_S_PER_BYTE))


def vacuum_if_owed(db: sqlite3.Connection) -> None:
    """What another process comes to owe meanwhile stays owed."""
    if owed := db.execute("SELECT token FROM owed_vacuums").fetchall():
        db.execute("VACUUM")
        with db:
            db.execute("BEGIN IMMEDIATE")
            db.executemany("DELETE FROM owed_vacuums WHERE token = ?", owed)


class Scrubber:
    """Calls `attempt` when asked, and then again in the background until it gives True."""

    def __init__(self, attempt: Callable[[], bool]) -> None:
        self._attempt = attempt
        self._lock = threading.Lock()
        self._retry: threading.Timer | None = None
        self._due_at = 0.0
        self._closed = False

    def scrub(self) -> None:
        with self._lock:
            self._cancel_timer()
            if self._closed:
                return
            try:
                if not self._attempt():
                    self._start_timer(RETRY_S)
            except DotboardError:
                self._start_timer(_AFTER_FAILURE_S)
                raise

    def scrub_within(self, delay_s: float) -> None:
        """Scrub in the background after this delay, or sooner if that was asked for already."""
        with self._lock:
            if not (self._closed or (self._retry and self._due_at <= time.monotonic() + delay_s)):
                self._cancel_timer()
                self._start_timer(delay_s)

    def _start_timer(self, delay_s: float) -> None:
        self._due_at = time.monotonic() + delay_s
        self._retry = threading.Timer(delay_s, self.scrub_or_warn)
        self._retry.daemon = True
        self._retry.start()

    def _cancel_timer(self) -> None:
        if self._retry:
            self._retry.cancel()
        self._retry = None

    def scrub_or_warn(self) -> None:
        try:
            self.scrub()
        except DotboardError as error:
            logger.warning("deleted text may remain in SQLite's files, since %s", error)

    def close(self) -> None:
        """If a scrub is still to come, it is tried now."""
        if self._retry:
            self.scrub_or_warn()
        with self._lock:
            self._closed = True
            self._cancel_timer()
