"""The index on SQLite's FTS5, in memory or in a file of its own."""

import json
import logging
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from ..migrations.search import SQLITE_STEPS
from ..migrations.steps import MigrationError
from ..store.sqlite.connection import error_code, make_durable, prepare
from ..store.sqlite.scrubbing import OWE_VACUUM, Scrubber, vacuum_delay_s, vacuum_if_owed
from ..store.sqlite.wal import checkpoint, checkpoint_if_due, truncate_wal
from .errors import IndexDamaged, SearchError
from .fts5 import BOARD_SHIFT, Ranking, Rows, holders_of, rows_of
from .scrubbing import merging
from .tables import Entry, Match, Tables, Wanted

logger = logging.getLogger("dotboard.search")

BUSY_TIMEOUT_S = 30
QUICK_REWRITE_BYTES = 32 << 20
_WORDS = "length(terms) - length(replace(terms, ' ', '')) + (terms != '')"


class SqliteTables(Tables):
    def __init__(self, connection: sqlite3.Connection) -> None:
        super().__init__()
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
        sizes = [len(words) for entry in entries for words in entry.terms.values()]
        self._tally(board, len(sizes), sum(sizes))

    def remove_terms(self, board: int, ids: Sequence[str]) -> None:
        rows = self._rows(board, ids)
        self._tally(board, -len(rows), -self._words_in(rows))
        self._connection.executemany(
            "DELETE FROM dotboard_search_chunks WHERE rowid = ?", zip(rows)
        )

    def _rows(self, board: int, ids: Sequence[str]) -> list[int]:
        sql = """SELECT first_row, last_row FROM dotboard_search_entities
                 WHERE board = ? AND id IN (...)"""
        ranges = sorted(self.run_in(sql, board, among=ids))
        return [row for first, last in ranges for row in range(first, last + 1)]

    def _words_in(self, rows: Sequence[int]) -> int:
        sql = f"""SELECT coalesce(sum({_WORDS}), 0) FROM dotboard_search_chunks
                  WHERE rowid IN (SELECT value FROM json_each(?))"""
        return int(self.run(sql, json.dumps(rows))[0][0])

    @cached_property
    def _excluded_rows(self) -> Rows:
        rows = [row for board, ids in self.excluded.items() for row in self._rows(board, [*ids])]
        return Rows(set(rows), self._words_in(rows) if rows else 0)

    def _tally(self, board: int, chunks: int, words: int) -> None:
        sql = """UPDATE dotboard_search_boards SET chunks = chunks + ?, words = words + ?
                 WHERE number = ?"""
        self.run(sql, chunks, words, board)

    def match(self, wanted: Wanted, boards: Sequence[int], limit: int) -> list[Match]:
        matches = []
        for row, score in Ranking(self.run, boards, limit, self._excluded_rows).best(wanted):
            [(id, piece)] = self.run(
                "SELECT id, piece FROM dotboard_search_chunks WHERE rowid = ?", row
            )
            matches.append(Match(row >> BOARD_SHIFT, id, piece, score))
        return matches

    def holders(self, term: str, boards: Sequence[int]) -> list[tuple[int, str]]:
        return holders_of(self.run, term, boards)


class SqliteDatabase:
    """One connection, which threads take turns at. With no path, the index is in memory."""

    def __init__(self, path: Path | None) -> None:
        self._path = path
        self._lock, self._next = threading.Lock(), threading.Lock()
        self._writing = threading.Lock()
        self._connection: sqlite3.Connection | None = None
        self._file: tuple[int, int] | None = None
        self._scrubber = Scrubber(self._truncate_wal)
        self._vacuumer = Scrubber(self._vacuum)

    @contextmanager
    def transaction(self, *, write: bool = False) -> Iterator[Tables]:
        writing = self._writing if write else nullcontext()
        with writing, self._connected() as connection:
            with connection:
                connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                yield SqliteTables(connection)
            if write and self._path:
                checkpoint_if_due(connection, self._path)

    def scrubbing(self, thorough: bool) -> Iterator[None]:
        yield from merging(partial(self.transaction, write=True))
        yield
        if not self._path:
            return
        with self.transaction(write=True) as tables:
            tables.run(OWE_VACUUM)
        if thorough:
            self._vacuumer.scrub()
        else:
            self.resume_scrubbing()

    def resume_scrubbing(self) -> None:
        with self._connected() as connection:
            delay_s = vacuum_delay_s(connection, QUICK_REWRITE_BYTES)
        if delay_s == 0:
            self._vacuumer.scrub_or_warn()
        elif delay_s:
            self._vacuumer.scrub_within(delay_s)

    def _vacuum(self) -> bool:
        """On a connection of its own, this holds up writes and lets searches go on."""
        if not (self._path and self._file_on_disk()):
            return True
        try:
            with self._writing, closing(self._open()) as connection:
                make_durable(connection, BUSY_TIMEOUT_S)
                vacuum_if_owed(connection)
                checkpoint(connection, self._path)
        except sqlite3.Error as error:
            cause = f"the search index {self._path} cannot be rewritten: {error}"
            raise SearchError(cause) from error
        return self._truncate_wal()

    def flush(self) -> None:
        self._scrubber.scrub()

    def _truncate_wal(self) -> bool:
        with self._connected() as connection:
            return not self._path or truncate_wal(connection, self._path)

    def close(self) -> None:
        self._vacuumer.close()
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

    def _open(self) -> sqlite3.Connection:
        path = self._path or ":memory:"
        return sqlite3.connect(
            path, timeout=BUSY_TIMEOUT_S, isolation_level=None, check_same_thread=False
        )

    def _connect(self) -> sqlite3.Connection:
        connection = self._open()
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
