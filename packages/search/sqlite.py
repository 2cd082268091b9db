"""The index on SQLite's FTS5, in memory or in a file of its own."""

import logging
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..store.sqlite import make_durable
from ..store.sqlite_log import Scrubber, truncate_log
from .errors import IndexDamaged, SearchError
from .fts5 import BOARD_SHIFT, Ranking, rows_of
from .tables import SCHEMA_VERSION, Entry, Match, Tables, check_version

logger = logging.getLogger("dotboard.search")

BUSY_TIMEOUT_S = 30

_SCHEMA = (
    """CREATE TABLE dotboard_search_boards (
        number INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, position TEXT NOT NULL,
        settings TEXT NOT NULL, revision TEXT NOT NULL)""",
    """CREATE TABLE dotboard_search_entities (
        board INTEGER NOT NULL, id TEXT NOT NULL, digest TEXT NOT NULL,
        first_row INTEGER NOT NULL, last_row INTEGER NOT NULL,
        document BLOB NOT NULL, vectors BLOB, PRIMARY KEY (board, id))""",
    # Terms arrive finished, so the tokeniser has only to split at spaces.
    """CREATE VIRTUAL TABLE dotboard_search_chunks USING fts5(
        terms, id UNINDEXED, piece UNINDEXED, tokenize = "ascii tokenchars '+#'")""",
    f"PRAGMA user_version = {SCHEMA_VERSION}",
)


class SqliteTables(Tables):
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def run(self, sql: str, *params: object) -> list[Any]:
        return self._connection.execute(sql, params).fetchall()

    def lock(self, name: str) -> None:
        """A writing transaction already has the whole file."""

    def add(self, board: int, entries: Sequence[Entry]) -> None:
        low, high = rows_of(board)
        sql = """SELECT rowid FROM dotboard_search_chunks WHERE rowid BETWEEN ? AND ?
                 ORDER BY rowid DESC LIMIT 1"""
        (row,) = next(iter(self.run(sql, low, high)), (low,))
        entities, chunks = [], []
        for id, digest, document, vectors, terms in entries:
            entities.append((board, id, digest, row + 1, row + len(terms), document, vectors))
            for piece, words in terms.items():
                row += 1
                chunks.append((row, " ".join(words), id, piece))
        self._connection.executemany(
            "INSERT INTO dotboard_search_entities VALUES (?, ?, ?, ?, ?, ?, ?)", entities
        )
        self._connection.executemany(
            "INSERT INTO dotboard_search_chunks (rowid, terms, id, piece) VALUES (?, ?, ?, ?)",
            chunks,
        )

    def remove_terms(self, board: int, ids: Sequence[str]) -> None:
        sql = """SELECT first_row, last_row FROM dotboard_search_entities
                 WHERE board = ? AND id IN (...)"""
        ranges = sorted(self.run_in(sql, board, among=ids))
        self._connection.executemany(
            "DELETE FROM dotboard_search_chunks WHERE rowid = ?",
            [(row,) for first, last in ranges for row in range(first, last + 1)],
        )

    def match(self, terms: Sequence[str], boards: Sequence[int], limit: int) -> list[Match]:
        matches = []
        for row, score in Ranking(self.run, boards, limit).best(terms):
            [(id, piece)] = self.run(
                "SELECT id, piece FROM dotboard_search_chunks WHERE rowid = ?", row
            )
            matches.append(Match(row >> BOARD_SHIFT, id, piece, score))
        return matches


class SqliteDatabase:
    """One connection, which threads take turns at. With no path, the index is in memory."""

    def __init__(self, path: Path | None) -> None:
        self._path = path
        self._lock = threading.Lock()
        self._connection: sqlite3.Connection | None = None
        self._file: tuple[int, int] | None = None
        self._scrubber = Scrubber(self._truncate_log)

    @contextmanager
    def transaction(self, *, write: bool = False) -> Iterator[Tables]:
        with self._connected() as connection, connection:
            connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            yield SqliteTables(connection)

    def scrub(self) -> None:
        with self._connected() as connection:
            # FTS5 only marks terms as deleted, until it merges the segments that hold them.
            connection.execute(
                "INSERT INTO dotboard_search_chunks (dotboard_search_chunks) VALUES ('optimize')"
            )
        self._scrubber.scrub()

    def _truncate_log(self) -> bool:
        with self._connected() as connection:
            return truncate_log(connection)

    def close(self) -> None:
        self._scrubber.close()
        with self._lock:
            self._disconnect()

    @contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        with self._lock:
            try:
                if self._connection and self._file != self._file_on_disk():
                    self._discard()  # it was deleted, or another process found it damaged
                yield self._connection or self._connect()
            except (sqlite3.Error, IndexDamaged) as error:
                where = f"the search index {self._path or 'in memory'}"
                if not _is_damage(error):
                    raise SearchError(f"{where} cannot be used: {error}") from error
                logger.warning("%s is damaged, and starts afresh", where)
                self._discard()
                raise IndexDamaged(f"{where} was damaged, and starts afresh: try again") from error

    def _connect(self) -> sqlite3.Connection:
        path = self._path or ":memory:"
        connection = sqlite3.connect(
            path, timeout=BUSY_TIMEOUT_S, isolation_level=None, check_same_thread=False
        )
        self._file = self._file_on_disk()
        try:
            _prepare(connection)
        except BaseException:
            connection.close()
            raise
        self._connection = connection
        return connection

    def _disconnect(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None

    def _discard(self) -> None:
        """Delete the files, unless another process has already put new ones in their place."""
        is_ours = self._file_on_disk() in (self._file, None)
        self._disconnect()  # Windows cannot delete a file that is open
        try:
            if self._path and is_ours:
                for suffix in ("-wal", "-shm", ""):
                    Path(f"{self._path}{suffix}").unlink(missing_ok=True)
        except OSError as error:
            raise SearchError(f"the search index cannot be replaced: {error}") from error

    def _file_on_disk(self) -> tuple[int, int] | None:
        try:
            status = self._path.stat() if self._path else None
        except OSError:
            return None
        return (status.st_dev, status.st_ino) if status else None


def _prepare(connection: sqlite3.Connection) -> None:
    def version() -> int:
        found: int = connection.execute("PRAGMA user_version").fetchone()[0]
        check_version(found)
        return found

    is_new = version() < SCHEMA_VERSION
    make_durable(connection, BUSY_TIMEOUT_S)
    connection.execute("PRAGMA synchronous = NORMAL")  # a lost commit is made again from the log
    connection.execute("PRAGMA cache_size = -32768")  # in KiB
    if is_new:
        with connection:
            connection.execute("BEGIN IMMEDIATE")
            if version() < SCHEMA_VERSION:  # another process may have come first
                for statement in _SCHEMA:
                    connection.execute(statement)


def _is_damage(error: Exception) -> bool:
    damage = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
    return isinstance(error, IndexDamaged) or _code(error) in damage


def _code(error: Exception) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF  # the upper bits are detail
