"""Removes a deleted board's log in slices, because all boards share SQLite's one writer.

The board's row goes first, so the board is gone at once. Its key stays in the table `leftovers`
until the last of its log has been removed, and any process can finish the job from there.
"""

import sqlite3
from bisect import bisect_left
from itertools import accumulate

SLICE_ROWS = 2_000
_SLICE_BYTES = 1 << 20

SCHEMA = (
    "CREATE TABLE leftovers (board INTEGER PRIMARY KEY)",
    # Release 0.1 may give a new board the key of a board whose log is still being removed.
    """CREATE TRIGGER key_reused AFTER INSERT ON boards
    WHEN EXISTS (SELECT 1 FROM leftovers WHERE board = new.key) BEGIN
        DELETE FROM log WHERE board = new.key;
        DELETE FROM leftovers WHERE board = new.key;
    END""",
)
UNUSED_KEY = """1 + max(
    (SELECT coalesce(max(key), 0) FROM boards), (SELECT coalesce(max(board), 0) FROM log))"""


def remove_slice(db: sqlite3.Connection) -> None:
    """Remove the start of one log that is left over. Call it in a transaction."""
    for (key,) in db.execute("SELECT board FROM leftovers LIMIT 1").fetchall():
        sql = "SELECT seq, length(body) FROM log WHERE board = ? ORDER BY seq LIMIT ?"
        if rows := db.execute(sql, (key, SLICE_ROWS)).fetchall():
            totals = list(accumulate(size for _, size in rows))
            last_seq, _ = rows[min(bisect_left(totals, _SLICE_BYTES), len(rows) - 1)]
            db.execute("DELETE FROM log WHERE board = ? AND seq <= ?", (key, last_seq))
        else:
            db.execute("DELETE FROM leftovers WHERE board = ?", (key,))
