"""The logs in SQLite, laid out so that a commit to many boards writes few pages.

`sorted_log` keeps each board's records together, so adding one there changes two pages for each
board. Small records therefore go to the end of `recent_log`, which all boards share and which has
no index, and are moved over in bulk. The view `log` shows both, and `heads` has each log's end.
"""

import json
import sqlite3
from collections.abc import Sequence
from itertools import chain

from ...sync.log.entries import Commit, Head, Record

RECENT_ROWS = 1_000
"""Each read of a log scans up to this many rows of `recent_log`."""
_SMALL_BYTES = 1_000
_ROWS_PER_INSERT = 50

ENDS = """
    SELECT json_group_object(id, json_array(key, seq, hex(hash)))
    FROM boards JOIN heads ON board = key WHERE id IN (SELECT value FROM json_each(?))"""
FIRST = "sorted_log WHERE board = page.key ORDER BY seq"
LAST = "log WHERE board = page.key AND seq = (SELECT seq FROM heads WHERE board = page.key)"


def ends_in(found: str) -> dict[str, tuple[int, Head]]:
    """Each board's key and head, from the result of `ENDS`."""
    ends = json.loads(found).items()
    return {id: (key, Head(seq, bytes.fromhex(hash))) for id, (key, seq, hash) in ends}


def append(db: sqlite3.Connection, commits: dict[int, Commit]) -> None:
    """The commits are given by their boards' keys. A log's first record is always sorted."""
    recent: list[Sequence[object]] = []
    large: list[Sequence[object]] = []
    for key, (after, records) in commits.items():
        is_small = after.seq and sum([len(record.body) for record in records]) <= _SMALL_BYTES
        (recent if is_small else large).extend([(key, *record) for record in records])
    _insert(db, "INSERT INTO sorted_log", large)
    if _insert(db, "INSERT INTO recent_log", recent) >= RECENT_ROWS:
        sort_recent(db)
    ends = [(key, records[-1].seq, records[-1].hash) for key, (_, records) in commits.items()]
    _insert(db, "REPLACE INTO heads", ends)


def replace_start(db: sqlite3.Connection, key: int, records: Sequence[Record]) -> None:
    """These take the place of all the board's records up to their last, whose hash stays."""
    sort_recent(db)
    db.execute("DELETE FROM sorted_log WHERE board = ? AND seq <= ?", (key, records[-1].seq))
    _insert(db, "INSERT INTO sorted_log", [(key, *record) for record in records])


def sort_recent(db: sqlite3.Connection) -> None:
    db.execute("INSERT INTO sorted_log SELECT * FROM recent_log ORDER BY board, seq")
    db.execute("DELETE FROM recent_log")


def _insert(db: sqlite3.Connection, verb: str, rows: Sequence[Sequence[object]]) -> int:
    """Returns the last rowid, which in `recent_log` is the number of rows."""
    last = 0
    for at in range(0, len(rows), _ROWS_PER_INSERT):
        some = rows[at : at + _ROWS_PER_INSERT]
        marks = ", ".join([f"({', '.join('?' * len(some[0]))})"] * len(some))
        last = db.execute(f"{verb} VALUES {marks}", [*chain.from_iterable(some)]).lastrowid or 0
    return last
