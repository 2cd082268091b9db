"""A store in one SQLite file, which any number of processes may share."""

import json
import sqlite3
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

from ..sync.effects import Commit
from ..sync.log import Head, Record
from .abilities import Checkable, Grouping
from .base import StoreError, last_summary
from .sqlite_log import Scrubber, truncate_log

SCHEMA_VERSION = 1
_APPLICATION_ID = int.from_bytes(b"dotB")
_BUSY_TIMEOUT_S = 10
_ROWS_PER_INSERT = 50

_SCHEMA = (
    """CREATE TABLE boards (
        key INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, summary BLOB NOT NULL)""",
    """CREATE TABLE log (
        board INTEGER NOT NULL, seq INTEGER NOT NULL, hash BLOB NOT NULL, dot TEXT NOT NULL,
        body BLOB NOT NULL, summary BLOB, PRIMARY KEY (board, seq)) WITHOUT ROWID""",
    "CREATE INDEX log_by_dot ON log (board, dot)",
    "CREATE TABLE snapshots (board INTEGER PRIMARY KEY, seq INTEGER NOT NULL, data BLOB NOT NULL)",
    f"PRAGMA application_id = {_APPLICATION_ID}",
    f"PRAGMA user_version = {SCHEMA_VERSION}",
)
_KEY = "(SELECT key FROM boards WHERE id = ?)"
_COLUMNS = "seq, hash, dot, body, summary"
_ENDS = """
    SELECT json_group_object(id, json_array(key, seq, hex(hash))) FROM boards JOIN log
    ON board = key AND seq = (SELECT max(seq) FROM log WHERE board = key)
    WHERE id IN (SELECT value FROM json_each(?))"""


class SqliteStore(Grouping, Checkable):
    """One connection writes and one reads, so that a read never waits for the disk to sync."""

    def __init__(self, path: str | Path) -> None:
        self._path = Path(path)
        self._write_lock, self._read_lock = threading.Lock(), threading.Lock()
        with self._errors():
            self._writer = self._connect()
            try:
                self._prepare()
            except BaseException:
                self._writer.close()
                raise
            self._reader = self._connect()
        self._scrubber = Scrubber(self._truncate_log)
        self._scrubber.scrub_or_warn()  # the last process may have ended before it could

    def _connect(self) -> sqlite3.Connection:
        return sqlite3.connect(
            self._path, timeout=_BUSY_TIMEOUT_S, isolation_level=None, check_same_thread=False
        )

    def _prepare(self) -> None:
        fresh = self._is_fresh()  # before any change, so that a file that isn't ours is left alone
        make_durable(self._writer, _BUSY_TIMEOUT_S)
        if fresh:
            with self._writing() as db:
                for statement in _SCHEMA if self._is_fresh() else ():
                    db.execute(statement)

    def _is_fresh(self) -> bool:
        application, version, tables = self._writer.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_master)"
            " FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        if tables and application != _APPLICATION_ID:
            raise StoreError(
                f"{self._path} is a database of another program: give dotboard its own"
            )
        if version > SCHEMA_VERSION:
            raise StoreError(
                f"{self._path} has schema version {version}, and this dotboard reads"
                f" {SCHEMA_VERSION}: upgrade it"
            )
        return not tables

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise StoreError(f"the store {self._path} failed: {error}") from error

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        with self._write_lock, self._errors(), self._writer as db:
            db.execute("BEGIN IMMEDIATE")  # a deferred one would fail at once on a busy file
            yield db

    def _query(self, sql: str, *params: object) -> list[Any]:
        with self._read_lock, self._errors():
            return self._reader.execute(sql, params).fetchall()

    def append_all(self, commits: Mapping[str, Commit]) -> set[str]:
        """In few steps, since each gives up the GIL and must wait to get it back."""
        won, rows = set(), []
        with self._writing() as db:
            [(found,)] = db.execute(_ENDS, (json.dumps(list(commits)),))
            ends = json.loads(found)
            for board, (after, records) in commits.items():
                key, seq, hash = ends.get(board) or (None, 0, "")
                if (seq, bytes.fromhex(hash)) != after:
                    continue
                insert = "INSERT INTO boards (id, summary) VALUES (?, x'')"
                key = key or db.execute(insert, (board,)).lastrowid
                if summary := last_summary(records):
                    db.execute("UPDATE boards SET summary = ? WHERE key = ?", (summary, key))
                won.add(board)
                rows += [(key, *record) for record in records]
            for at in range(0, len(rows), _ROWS_PER_INSERT):
                page = rows[at : at + _ROWS_PER_INSERT]
                marks = ", ".join(["(?, ?, ?, ?, ?, ?)"] * len(page))
                db.execute(f"INSERT INTO log VALUES {marks}", list(chain.from_iterable(page)))
        return won

    def read(self, board: str, after: int, limit: int) -> list[Record]:
        sql = f"SELECT {_COLUMNS} FROM log WHERE board = {_KEY} AND seq > ? ORDER BY seq LIMIT ?"
        return list(map(Record._make, self._query(sql, board, after, limit)))

    def find(self, board: str, dots: Sequence[str]) -> list[Record]:
        sql = f"""SELECT {_COLUMNS} FROM log INDEXED BY log_by_dot
            WHERE board = {_KEY} AND dot IN (SELECT value FROM json_each(?))"""
        return list(map(Record._make, self._query(sql, board, json.dumps(list(dots)))))

    def heads(self, boards: Sequence[str]) -> dict[str, Head]:
        [(found,)] = self._query(_ENDS, json.dumps(list(boards)))
        ends = json.loads(found)
        return {id: Head(seq, bytes.fromhex(hash)) for id, (_, seq, hash) in ends.items()}

    def summaries(self) -> dict[str, bytes]:
        return dict(self._query("SELECT id, summary FROM boards ORDER BY id"))

    def save_snapshot(self, board: str, head: Head, data: bytes) -> None:
        with self._writing() as db:
            db.execute(
                f"""INSERT INTO snapshots
                SELECT board, seq, ? FROM log WHERE board = {_KEY} AND seq = ? AND hash = ?
                ON CONFLICT (board) DO UPDATE SET seq = excluded.seq, data = excluded.data
                WHERE excluded.seq >= snapshots.seq""",
                (data, board, *head),
            )

    def load_snapshot(self, board: str) -> bytes | None:
        rows = self._query(f"SELECT CAST(data AS BLOB) FROM snapshots WHERE board = {_KEY}", board)
        return rows[0][0] if rows else None

    def delete(self, board: str) -> None:
        with self._writing() as db:
            db.execute(f"DELETE FROM log WHERE board = {_KEY}", (board,))
            db.execute(f"DELETE FROM snapshots WHERE board = {_KEY}", (board,))
            db.execute("DELETE FROM boards WHERE id = ?", (board,))
        self._scrubber.scrub()

    def _truncate_log(self) -> bool:
        with self._write_lock, self._errors():
            return truncate_log(self._writer)

    def check_writable(self) -> None:
        with self._writing() as db:
            db.execute("DELETE FROM boards WHERE 0")

    def close(self) -> None:
        self._scrubber.close()
        with self._write_lock, self._read_lock:
            self._reader.close()
            self._writer.close()


def make_durable(db: sqlite3.Connection, timeout_s: float) -> None:
    """Set up a connection that writes: a commit outlives a power cut, and deleted text is zeroed.

    Call it on each such connection, outside a transaction. It waits `timeout_s` for a busy file.
    """
    db.execute("PRAGMA fullfsync = ON")  # on macOS, a plain sync does not flush the drive's cache
    enable_wal(db, timeout_s)
    db.execute("PRAGMA synchronous = FULL")  # less can lose commits at a power cut
    db.execute("PRAGMA secure_delete = ON")


def enable_wal(db: sqlite3.Connection, timeout_s: float) -> None:
    """This one statement does not wait for a busy file, and processes often start together."""
    deadline = time.monotonic() + timeout_s
    while True:
        try:
            db.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF  # the upper bits are detail
            if code != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
