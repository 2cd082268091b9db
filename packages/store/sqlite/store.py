"""A store in one SQLite file, which any number of processes may share."""

import json
import sqlite3
import threading
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import IO, Any

from ...migrations.sqlite import APPLICATION_ID, STEPS
from ...migrations.steps import MigrationError
from ...pacing import pause
from ...sync.log.entries import START, Commit, Head, Record
from ..base import Listed, News, PruneTimer, Store, StoreError, last_summary, pieces_of
from ..sql_listing import Dialect, first_labels, one_board, page
from .connection import make_durable, prepare
from .log import ENDS, FIRST, LAST, append, ends_in, replace_start, sort_recent
from .news import announce, read_news
from .scrubbing import OWE_VACUUM, RETRY_S, Scrubber, remove_slice, vacuum_delay_s, vacuum_if_owed
from .wal import checkpoint_if_due, truncate_wal

_BUSY_TIMEOUT_S = 10
_VACUUM_AT_ONCE_BYTES = 4 * 2**20
_BETWEEN_SLICES_S = 0.001  # so that a writer that waits gets the lock

_KEY = "(SELECT key FROM boards WHERE id = ?)"
_COLUMNS = "seq, hash, dot, body, summary"
_UNREAD = """
    SELECT json_group_object(id, coalesce(mark.seq, 0))
    FROM boards JOIN heads ON heads.board = key
    LEFT JOIN bookmarks AS mark ON mark.board = key AND feed = ?
    WHERE heads.seq > coalesce(mark.seq, 0)"""
_BOOKMARK = """
    INSERT INTO bookmarks SELECT key, :feed, :seq FROM boards WHERE id = :id AND (
        :hash = (SELECT hash FROM heads WHERE board = key AND seq = :seq)
        OR :hash = (SELECT hash FROM log WHERE board = key AND seq = :seq)
        OR :seq BETWEEN 1 AND (SELECT min(seq) FROM sorted_log WHERE board = key) - 1)
    ON CONFLICT (board, feed) DO UPDATE SET seq = excluded.seq WHERE excluded.seq > bookmarks.seq"""
# A deleted board's key is not free until the last of its log has been removed.
_UNUSED_KEY = """1 + max(
    (SELECT coalesce(max(key), 0) FROM boards),
    (SELECT coalesce(max(board), 0) FROM unfinished_deletions))"""


class SqliteStore(Store):
    """Reads and signals have connections of their own, which do not wait for the disk to sync."""

    def __init__(self, path: str | Path) -> None:
        self._path, self._real_path = Path(path), Path(path).resolve()
        self._write_lock, self._read_lock = threading.Lock(), threading.Lock()
        with self._errors():
            self._writer = self._connect()
            try:
                self._check_is_ours()
                prepare(self._writer, STEPS, _BUSY_TIMEOUT_S)
            except BaseException:
                self._writer.close()
                raise
            self._reader, self._signaller = self._connect(), self._connect()
            make_durable(self._signaller, _BUSY_TIMEOUT_S)
            self._signaller.execute("PRAGMA synchronous = NORMAL")  # a power cut may lose a signal
        self._pruning = PruneTimer()
        self._scrubber, self._vacuumer = Scrubber(self._scrub), Scrubber(self._vacuum)
        self._scrubber.scrub_or_warn()  # the last process may have ended before it could

    def _connect(self) -> sqlite3.Connection:
        return sqlite3.connect(
            self._path, timeout=_BUSY_TIMEOUT_S, isolation_level=None, check_same_thread=False
        )

    def _check_is_ours(self) -> None:
        [(application, tables)] = self._writer.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id"
        )
        if tables and application != APPLICATION_ID:
            raise StoreError(
                f"{self._path} is a database of another program: give dotboard its own"
            )

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except MigrationError as error:
            raise StoreError(f"the store {self._path} cannot be opened: {error}") from error
        except sqlite3.Error as error:
            raise StoreError(f"the store {self._path} failed: {error}") from error

    @contextmanager
    def _writing(self, writer: sqlite3.Connection | None = None) -> Iterator[sqlite3.Connection]:
        with self._write_lock, self._errors():
            with writer or self._writer as db:
                db.execute("BEGIN IMMEDIATE")  # a deferred transaction fails at once on a busy file
                yield db
            checkpoint_if_due(self._writer, self._real_path)

    def _query(self, sql: str, *params: object) -> list[Any]:
        return self._fetch(sql, params)

    def _fetch(self, sql: str, params: Sequence[object] | Mapping[str, object]) -> list[Any]:
        with self._read_lock, self._errors():
            return self._reader.execute(sql, params).fetchall()

    def append_all(self, commits: Mapping[str, Commit]) -> set[str]:
        """It uses few statements, since each gives up the GIL and must wait to get it back."""
        won, by_key = set(), {}
        with self._writing() as db:
            [(found,)] = db.execute(ENDS, (json.dumps(list(commits)),))
            ends = ends_in(found)
            for board, commit in commits.items():
                key, head = ends.get(board) or (0, START)
                if head != commit.after:
                    continue
                key = key or _make_board(db, board, commit.records)
                if summary := last_summary(commit.records):
                    db.execute("UPDATE boards SET summary = ? WHERE key = ?", (summary, key))
                won.add(board)
                by_key[key] = commit
            append(db, by_key)
            if won:
                announce(db, list(won), (), self._pruning.is_due())
        return won

    def read(self, board: str, after: int, limit: int) -> list[Record]:
        sql = f"SELECT {_COLUMNS} FROM log WHERE board = {_KEY} AND seq > ? ORDER BY seq LIMIT ?"
        return list(map(Record._make, self._query(sql, board, after, limit)))

    def find(self, board: str, dots: Sequence[str]) -> list[Record]:
        wanted = f"WHERE board = {_KEY} AND dot IN (SELECT value FROM json_each(?))"
        sql = f"""SELECT {_COLUMNS} FROM sorted_log INDEXED BY log_by_dot {wanted}
            UNION ALL SELECT {_COLUMNS} FROM recent_log {wanted}"""
        return list(map(Record._make, self._query(sql, *[board, json.dumps(list(dots))] * 2)))

    def heads(self, boards: Sequence[str]) -> dict[str, Head]:
        [(found,)] = self._query(ENDS, json.dumps(list(boards)))
        return {id: head for id, (_, head) in ends_in(found).items()}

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

    def save_checkpoint(self, board: str, head: Head, data: bytes) -> None:
        with self._writing() as db:
            db.execute(
                f"""INSERT OR REPLACE INTO checkpoints
                SELECT board, seq, ? FROM log WHERE board = {_KEY} AND seq = ? AND hash = ?""",
                (data, board, *head),
            )

    def load_checkpoint(self, board: str, until: int) -> tuple[int, bytes] | None:
        sql = f"""SELECT seq, CAST(data AS BLOB) FROM checkpoints
            WHERE board = {_KEY} AND seq <= ? ORDER BY seq DESC LIMIT 1"""
        return next(iter(self._query(sql, board, until)), None)

    def delete(self, board: str) -> None:
        with self._writing() as db:
            mark = "INSERT INTO unfinished_deletions SELECT key FROM boards WHERE id = ?"
            if db.execute(mark, (board,)).rowcount:  # Its log and files go below, in slices.
                sort_recent(db)
                for table in ("heads", "snapshots", "labels", "bookmarks"):
                    db.execute(f"DELETE FROM {table} WHERE board = {_KEY}", (board,))
                db.execute("DELETE FROM boards WHERE id = ?", (board,))
                announce(db, [board], (), prune=True)
        try:
            self._finish_deletions()
        except StoreError:
            self._scrubber.scrub_within(RETRY_S)
            raise
        self._scrubber.scrub()

    def add_tombstones(self, tombstones: Collection[bytes]) -> None:
        with self._writing() as db:
            db.executemany("INSERT OR IGNORE INTO tombstones VALUES (?)", zip(tombstones))

    def tombstones(self) -> set[bytes]:
        return {digest for (digest,) in self._query("SELECT digest FROM tombstones")}

    def rewrite(self, board: str, records: Sequence[Record]) -> bool:
        last = records[-1]
        with self._writing() as db:
            held = f"SELECT board FROM log WHERE board = {_KEY} AND seq = ? AND hash = ?"
            if not (found := db.execute(held, (board, *last.head)).fetchall()):
                return False
            [(key,)] = found
            db.execute("DELETE FROM snapshots WHERE board = ?", (key,))
            db.execute("DELETE FROM checkpoints WHERE board = ?", (key,))
            replace_start(db, key, records)
            db.execute(
                """UPDATE boards SET summary = coalesce((SELECT summary FROM sorted_log
                    WHERE board = key AND length(summary) ORDER BY seq DESC LIMIT 1), summary)
                WHERE key = ?""",
                (key,),
            )
            db.execute(OWE_VACUUM)
        self._scrubber.scrub()
        return True

    def listing(
        self, labels: Sequence[str], after: str | None, limit: int | None, newest_first: bool
    ) -> list[Listed]:
        return page(
            Dialect("", ":{}", self._fetch, FIRST, LAST), labels, after, limit, newest_first
        )

    def listed(self, board: str) -> Listed | None:
        return one_board(Dialect("", ":{}", self._fetch, FIRST, LAST), board)

    def unread(self, feed: str, boards: Sequence[str] | None) -> dict[str, int]:
        if boards is None:
            [(found,)] = self._query(_UNREAD, feed)
        else:
            among = f"{_UNREAD} AND id IN (SELECT value FROM json_each(?))"
            [(found,)] = self._query(among, feed, json.dumps(list(boards)))
        return dict(json.loads(found))

    def bookmark(self, feed: str, heads: Mapping[str, Head]) -> None:
        with self._writing() as db:
            rows = [{"feed": feed, "id": id, **head._asdict()} for id, head in heads.items()]
            db.executemany(_BOOKMARK, rows)

    def bookmarks(self, board: str) -> dict[str, int]:
        sql = f"SELECT feed, seq FROM bookmarks WHERE board = {_KEY}"
        return dict(self._query(sql, board))

    def put_file(self, board: str, id: str, source: IO[bytes]) -> None:
        sql = "INSERT OR IGNORE INTO files SELECT key, ?, ?, ? FROM boards WHERE id = ?"
        for number, piece in enumerate(pieces_of(source)):
            with self._writing() as db:
                db.execute(sql, (id, number, piece, board))
            time.sleep(_BETWEEN_SLICES_S)

    def read_file(self, board: str, id: str) -> Iterator[bytes]:
        sql = f"SELECT data FROM files WHERE board = {_KEY} AND id = ? AND piece = ?"
        for number in count():
            if not ((rows := self._query(sql, board, id, number)) and rows[0][0]):
                return
            yield rows[0][0]

    def file_sizes(self, board: str) -> dict[str, int]:
        sql = f"SELECT id, sum(length(data)) FROM files WHERE board = {_KEY} GROUP BY id"
        return dict(self._query(sql, board))

    def delete_files(self, board: str, ids: Collection[str]) -> None:
        """A file goes from its end, so that what a crash leaves of it is its start."""
        sql = f"""DELETE FROM files WHERE rowid = (SELECT rowid FROM files
            WHERE board = {_KEY} AND id = ? ORDER BY piece DESC LIMIT 1)"""
        for id in ids:
            has_more = True
            while has_more:
                with self._writing() as db:
                    has_more = db.execute(sql, (board, id)).rowcount > 0
                time.sleep(_BETWEEN_SLICES_S)
        if ids:
            self._scrubber.scrub()

    def boards_with_files(self) -> list[str]:
        sql = "SELECT id FROM boards WHERE key IN (SELECT board FROM files)"
        return [id for (id,) in self._query(sql)]

    def news(self, cursor: object) -> News:
        return read_news(self._query, self.heads, cursor)

    def signal(self, signals: Sequence[bytes]) -> None:
        with self._writing(self._signaller) as db:
            announce(db, (), signals, self._pruning.is_due())

    def clear_signals(self) -> None:
        with self._writing() as db:
            db.execute("UPDATE news SET signal = NULL WHERE signal IS NOT NULL")
            db.execute(OWE_VACUUM)
        self._vacuumer.scrub()

    def notify(self) -> None:
        """SQLite cannot wake a process, so the others find the news by polling."""

    def listen(self, wake: Callable[[], None]) -> Callable[[], None]:
        return lambda: None

    def _scrub(self) -> bool:
        self._finish_deletions()
        with self._write_lock, self._errors():
            delay_s = vacuum_delay_s(self._writer, _VACUUM_AT_ONCE_BYTES)
        if delay_s == 0:
            self._vacuumer.scrub_or_warn()  # on a full disk, a deletion must still succeed
        elif delay_s:
            self._vacuumer.scrub_within(delay_s)
        with self._write_lock, self._errors():
            return truncate_wal(self._writer, self._real_path)

    def _vacuum(self) -> bool:
        with self._write_lock, self._errors():
            vacuum_if_owed(self._writer)
            return truncate_wal(self._writer, self._real_path)

    def _finish_deletions(self) -> None:
        while self._query("SELECT 1 FROM unfinished_deletions LIMIT 1"):
            pause()
            with self._writing() as db:
                remove_slice(db)
            time.sleep(_BETWEEN_SLICES_S)

    def check_writable(self) -> None:
        with self._writing() as db:
            db.execute("DELETE FROM boards WHERE 0")

    def close(self) -> None:
        self._scrubber.close()
        self._vacuumer.close()
        with self._write_lock, self._read_lock:
            self._reader.close()
            self._signaller.close()
            self._writer.close()


def _make_board(db: sqlite3.Connection, id: str, records: Sequence[Record]) -> int:
    key = db.execute(f"INSERT INTO boards VALUES ({_UNUSED_KEY}, ?, x'')", (id,)).lastrowid
    for label in first_labels(records):
        db.execute("INSERT INTO labels VALUES (?, ?, ?)", (key, label, id))
    return key or 0
