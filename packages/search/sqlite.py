"""The index on SQLite's FTS5, in memory or in a file of its own."""

import logging
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any

from ..migrations.search import SQLITE_STEPS
from ..migrations.steps import MigrationError
from ..store.sqlite.connection import error_code, prepare
from ..store.sqlite.scrubbing import Scrubber, truncate_wal
from .errors import IndexDamaged, SearchError
from .fts5 import BOARD_SHIFT, Ranking, rows_of
from .scrubbing import merging
from .tables import Entry, Match, Tables, Wanted

logger = logging.getLogger("dotboard.search")

BUSY_TIMEOUT_S = 30
QUICK_REWRITE_BYTES = 32 << 20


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

    def match(self, wanted: Wanted, boards: Sequence[int], limit: int) -> list[Match]:
        matches = []
        for row, score in Ranking(self.run, boards, limit).best(wanted):
            [(id, piece)] = self.run(
                "SELECT id, piece FROM dotboard_search_chunks WHERE rowid = ?", row
            )
            matches.append(Match(row >> BOARD_SHIFT, id, piece, score))
        return matches


class SqliteDatabase:
    """One connection, which threads take turns at. With no path, the index is in memory."""

    def __init__(self, path: Path | None) -> None:
        self._path = path
        self._lock, self._next = threading.Lock(), threading.Lock()
        self._writing = threading.Lock()
        self._connection: sqlite3.Connection | None = None
        self._file: tuple[int, int] | None = None
        self._scrubber = Scrubber(self._truncate_wal)

    @contextmanager
    def transaction(self, *, write: bool = False) -> Iterator[Tables]:
        writing = self._writing if write else nullcontext()
        with writing, self._connected() as connection, connection:
            connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            yield SqliteTables(connection)

    def scrubbing(self, thorough: bool) -> Iterator[None]:
        yield from merging(partial(self.transaction, write=True))
        yield
        with self.transaction() as tables:
            sql = """SELECT (page_count - freelist_count) * page_size
                     FROM pragma_page_count, pragma_freelist_count, pragma_page_size"""
            [(used_bytes,)] = tables.run(sql)
        if self._path and (thorough or used_bytes <= QUICK_REWRITE_BYTES):
            self._rewrite(self._path)

    def _rewrite(self, path: Path) -> None:
        """When SQLite moves rows between pages it leaves copies, which no deletion overwrites.

        On a connection of its own, this holds up writes and lets searches go on.
        """
        try:
            with (
                self._writing,
                closing(sqlite3.connect(path, timeout=BUSY_TIMEOUT_S)) as connection,
            ):
                connection.execute("VACUUM")
                connection.execute("PRAGMA wal_checkpoint(PASSIVE)")
        except sqlite3.Error as error:
            raise SearchError(f"the search index {path} cannot be rewritten: {error}") from error

    def flush(self) -> None:
        self._scrubber.scrub()

    def _truncate_wal(self) -> bool:
        with self._connected() as connection:
            return truncate_wal(connection)

    def close(self) -> None:
        self._scrubber.close()
        with self._lock:
            self._disconnect()

    @contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        with self._turn():
            try:
                if self._connection and self._file != self._file_on_disk():
                    self._discard()  # it was deleted, or another process found it damaged
                yield self._connection or self._connect()
            except (sqlite3.Error, IndexDamaged, MigrationError) as error:
                where = f"the search index {self._path or 'in memory'}"
                if not _is_damage(error):
                    raise SearchError(f"{where} cannot be used: {error}") from error
                logger.warning("%s is damaged, and starts afresh", where)
                self._discard()
                raise IndexDamaged(f"{where} was damaged, and starts afresh: try again") from error

    @contextmanager
    def _turn(self) -> Iterator[None]:
        """A thread that works in slices cannot take the lock back ahead of one that is waiting."""
        with self._next:
            self._lock.acquire()
        try:
            yield
        finally:
            self._lock.release()

    def _connect(self) -> sqlite3.Connection:
        path = self._path or ":memory:"
        connection = sqlite3.connect(
            path, timeout=BUSY_TIMEOUT_S, isolation_level=None, check_same_thread=False
        )
        self._file = self._file_on_disk()
        try:
            prepare(connection, SQLITE_STEPS, BUSY_TIMEOUT_S)
            connection.execute("PRAGMA synchronous = NORMAL")  # the log makes up for a lost commit
            connection.execute("PRAGMA cache_size = -32768")  # in KiB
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


def _is_damage(error: Exception) -> bool:
    damage = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
    return isinstance(error, IndexDamaged) or error_code(error) in damage
