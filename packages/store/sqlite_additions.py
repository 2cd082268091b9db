"""Labels, bookmarks and news in a SQLite file."""

import json
import sqlite3
import time
from collections.abc import Callable, Sequence
from typing import Any

from ..sync.log.entries import Head
from . import sqlite_leftovers
from .additions import ADDITIONS_VERSION, check_version
from .base import NEWS_KEPT_S, News

_SCHEMA = (
    "CREATE TABLE additions_version (version INTEGER NOT NULL)",
    f"INSERT INTO additions_version VALUES ({ADDITIONS_VERSION})",
    """CREATE TABLE labels (
        board INTEGER NOT NULL, label BLOB NOT NULL, id TEXT NOT NULL,
        PRIMARY KEY (board, label)) WITHOUT ROWID""",
    "CREATE INDEX labels_by_age ON labels (label, board, id)",
    "CREATE INDEX labels_by_id ON labels (label, id)",
    """CREATE TABLE bookmarks (
        board INTEGER NOT NULL, feed TEXT NOT NULL, seq INTEGER NOT NULL,
        PRIMARY KEY (board, feed)) WITHOUT ROWID""",
    # The newest row always stays, so keys have no gaps and are never used again.
    "CREATE TABLE news (key INTEGER PRIMARY KEY, at_s REAL NOT NULL, boards TEXT, signal BLOB)",
    # A trigger, since release 0.1 deletes boards too, and the next board may get the same key.
    """CREATE TRIGGER board_deleted AFTER DELETE ON boards BEGIN
        DELETE FROM labels WHERE board = old.key;
        DELETE FROM bookmarks WHERE board = old.key;
    END""",
    *sqlite_leftovers.SCHEMA,
)

UNREAD = """
    SELECT json_group_object(id, coalesce(mark.seq, 0))
    FROM boards LEFT JOIN bookmarks AS mark ON mark.board = key AND feed = ?
    WHERE EXISTS (SELECT 1 FROM log WHERE board = key AND seq > coalesce(mark.seq, 0))"""
BOOKMARK = """
    INSERT INTO bookmarks SELECT key, ?, seq FROM boards JOIN log ON board = key
    WHERE id = ? AND seq = ? AND hash = ?
    ON CONFLICT (board, feed) DO UPDATE SET seq = excluded.seq WHERE excluded.seq > bookmarks.seq"""


def make_additions(db: sqlite3.Connection, path: object) -> str | None:
    """Make the tables, or return why they cannot be made. If they exist, this takes no lock."""
    exists = "SELECT 1 FROM sqlite_master WHERE name = 'additions_version'"
    if not db.execute(exists).fetchall():
        try:
            with db:
                db.execute("BEGIN IMMEDIATE")
                for statement in () if db.execute(exists).fetchall() else _SCHEMA:
                    db.execute(statement)
        except sqlite3.OperationalError as error:
            return str(error)
    [(version,)] = db.execute("SELECT version FROM additions_version")
    check_version(f"the table of news in {path}", version, ADDITIONS_VERSION)
    return None


def announce(
    db: sqlite3.Connection, boards: Sequence[str], signals: Sequence[bytes], prune: bool
) -> None:
    now_s = time.time()
    if boards:
        db.execute("INSERT INTO news (at_s, boards) VALUES (?, ?)", (now_s, json.dumps(boards)))
    if signals:
        rows = [(now_s, signal) for signal in signals]
        db.executemany("INSERT INTO news (at_s, signal) VALUES (?, ?)", rows)
    if prune:  # with `abs`, a clock that was set back does not keep rows for long
        first_kept = "SELECT key FROM news WHERE abs(? - at_s) <= ? ORDER BY key LIMIT 1"
        db.execute(f"DELETE FROM news WHERE key < ({first_kept})", (now_s, 2 * NEWS_KEPT_S))


def read_news(
    query: Callable[..., list[Any]],
    heads_of: Callable[[Sequence[str]], dict[str, Head]],
    cursor: object,
) -> News:
    """A cursor is the key and the time of the last row that was read."""
    if isinstance(cursor, tuple):
        sql = "SELECT key, at_s, boards, signal FROM news WHERE key >= ? ORDER BY key"
        rows = query(sql, cursor[0])
        # Otherwise rows were removed unread, or the file was restored from a backup.
        if (rows[0][:2] == cursor or rows[0][0] == cursor[0] + 1) if rows else not cursor[0]:
            new = [row for row in rows if row[0] > cursor[0]]
            ids = list({id for _, _, boards, _ in new if boards for id in json.loads(boards)})
            heads = heads_of(ids) if ids else {}
            signals = [signal for *_, signal in new if signal is not None]
            return News(new[-1][:2] if new else cursor, {id: heads.get(id) for id in ids}, signals)
    last = query("SELECT key, at_s FROM news ORDER BY key DESC LIMIT 1")
    return News(last[0] if last else (0, 0.0), None, [])
