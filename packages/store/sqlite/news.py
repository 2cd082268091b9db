"""News in SQLite: a row for each commit or signal, in the order of its key.

The newest row always stays, so keys have no gaps and are never used again.
"""

import json
import sqlite3
import time
from collections.abc import Callable, Sequence
from typing import Any

from ...sync.log.entries import Head
from ..base import NEWS_KEPT_S, News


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
