"""A store in a PostgreSQL database, which any number of processes on any machines may share.

A board's row holds where its log ends. An append moves that on under the row's lock, so each log is
numbered without gaps, in the order of its commits. Every write but `rewrite` is one statement: a
process that stalls or dies holds no lock. Only a stricter default isolation may need more.
"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from typing import IO, Any, TypeVar

import psycopg

from ...migrations.steps import MigrationError
from ...sync.log.entries import Commit, Head, Record
from ..base import Listed, News, PruneTimer, Store, StoreError, last_summary, pieces_of
from ..sql_listing import Dialect, first_labels, one_board, page
from .connection import Connection, MalformedUrl, borrow, cause_of, open_pool
from .news import announcing, read_news, signalling
from .notifications import NOTIFY, Listener
from .tables import migrate_store

Result = TypeVar("Result")

_KEY = "(SELECT key FROM dotboard_boards WHERE id = %(board)s)"
_RECORDS = f"SELECT seq, hash, dot, body, summary FROM dotboard_log WHERE board = {_KEY}"
_ENDS = [f"dotboard_log WHERE board = page.key ORDER BY seq {way}" for way in ("ASC", "DESC")]

# A host may have turned off the wait for the disk. An ack needs that wait, so it is turned on. A
# stricter setting is kept.
_DURABLY = """CASE current_setting('synchronous_commit')
    WHEN 'off' THEN set_config('synchronous_commit', 'on', true) END"""
# Rows are locked in one order, so that two processes' groups cannot deadlock.
_APPEND = """
    WITH asked (id, after_seq, after_hash, seq, hash, summary) AS (
        SELECT * FROM unnest(%(a0)b::text[], %(a1)b::bigint[], %(a2)b::bytea[],
            %(a3)b::bigint[], %(a4)b::bytea[], %(a5)b::bytea[]) ORDER BY 1
    ), records (id, seq, hash, dot, body, summary) AS (
        SELECT * FROM unnest(%(r0)b::text[], %(r1)b::bigint[], %(r2)b::bytea[],
            %(r3)b::text[], %(r4)b::bytea[], %(r5)b::bytea[])
    ), locked AS (
        SELECT key, asked.* FROM asked JOIN dotboard_boards AS boards USING (id)
        WHERE boards.seq = after_seq AND boards.hash = after_hash
        ORDER BY key FOR NO KEY UPDATE OF boards
    ), moved AS (
        UPDATE dotboard_boards AS boards
        SET seq = locked.seq, hash = locked.hash, summary = coalesce(locked.summary, boards.summary)
        FROM locked WHERE boards.key = locked.key RETURNING boards.key, boards.id
    ), made AS (
        INSERT INTO dotboard_boards (id, seq, hash, summary)
        SELECT id, seq, hash, coalesce(summary, '') FROM asked WHERE after_seq = 0
        ON CONFLICT (id) DO NOTHING RETURNING key, id
    ), won AS (
        TABLE moved UNION ALL TABLE made
    ), added AS (
        INSERT INTO dotboard_log
        SELECT key, seq, hash, dot, body, summary FROM won JOIN records USING (id)
    )"""
_LABEL = """, labelled AS (
        INSERT INTO dotboard_labels SELECT key, label, id
        FROM made JOIN unnest(%(l0)b::text[], %(l1)b::bytea[]) AS given (id, label) USING (id)
    )"""
_INSERT = """
    INSERT INTO dotboard_log SELECT %(key)s, * FROM unnest(
        %(r0)b::bigint[], %(r1)b::bytea[], %(r2)b::text[], %(r3)b::bytea[], %(r4)b::bytea[])"""
# The lock on the record keeps a snapshot or a checkpoint of the old log from outlasting a rewrite.
_DATA_AT_HEAD = """
    SELECT key, log.seq, %(data)b
    FROM dotboard_boards AS boards JOIN dotboard_log AS log ON board = key
    WHERE id = %(board)s AND log.seq = %(seq)s AND log.hash = %(hash)s
    FOR KEY SHARE OF boards, log"""


class _Lost(psycopg.OperationalError):
    """The connection ended, and the statement may or may not have been committed."""


class PostgresStore(Store):
    def __init__(self, url: str) -> None:
        self._pruning = PruneTimer()
        self._listeners: list[Listener] = []
        with _errors():
            self._pool = open_pool(url, migrate_store)

    def _transact(self, work: Callable[[Connection], Result], bulk: bool = False) -> Result:
        """`work` is done again if the connection was stale, so repeating it must be harmless."""
        with _errors():
            with suppress(_Lost, psycopg.errors.ReadOnlySqlTransaction), self._borrow(bulk) as db:
                db.begin()
                return work(db)
            with self._borrow(bulk) as db:
                db.begin()
                return work(db)

    @contextmanager
    def _borrow(self, bulk: bool) -> Iterator[Connection]:
        with borrow(self._pool, bulk) as connection:
            try:
                yield connection
            except psycopg.Error:
                if connection.broken:
                    raise _Lost("the connection was lost") from None
                raise

    def _query(self, sql: str, *, bulk: bool = False, **params: object) -> list[Any]:
        with _errors():
            rows = self._attempt(sql, params, bulk)
            return self._run(sql, params, bulk) if rows is None else rows

    def _attempt(
        self, sql: str, params: Mapping[str, object], bulk: bool = False
    ) -> list[Any] | None:
        """None if the connection was stale: dead after a restart, or left read-only."""
        try:
            return self._run(sql, params, bulk)
        except (_Lost, psycopg.errors.ReadOnlySqlTransaction):
            return None

    def _run(self, sql: str, params: Mapping[str, object], bulk: bool = False) -> list[Any]:
        with self._borrow(bulk) as connection:
            try:
                return connection.execute(sql, params, binary=True).fetchall()
            except psycopg.errors.SerializationFailure:
                # It lost a race at a stricter isolation level than the statements are written for.
                connection.begin()
                return connection.execute(sql, params, binary=True).fetchall()

    def _announced(self, changes: str) -> str:
        """Finish a WITH whose `won` has the boards that it changed."""
        news = announcing(self._pruning.is_due())
        return f"{changes}{news} SELECT id, {_DURABLY} FROM won"

    def check_writable(self) -> None:
        self._query("UPDATE dotboard_boards SET seq = seq WHERE false RETURNING seq")

    def append_all(self, commits: Mapping[str, Commit]) -> set[str]:
        asked = [
            (id, *after, *new[-1].head, last_summary(new)) for id, (after, new) in commits.items()
        ]
        rows = [(id, *record) for id, (_, new) in commits.items() for record in new]
        made = {id: new for id, (after, new) in commits.items() if not after.seq}
        labels = [(id, label) for id, new in made.items() for label in first_labels(new)]
        sql = self._announced(_APPEND + _LABEL if labels else _APPEND)
        params = _arrays("a", asked) | _arrays("r", rows) | _arrays("l", labels)
        with _errors():
            if (won := self._attempt(sql, params)) is not None:
                return {id for id, _ in won}
            self._run(sql, params)
        # The first attempt may have committed, and only its answer was lost. So the log decides.
        lasts = {id: new[-1] for id, (_, new) in commits.items()}
        return {id for id, last in lasts.items() if self.read(id, last.seq - 1, 1) == [last]}

    def read(self, board: str, after: int, limit: int) -> list[Record]:
        # A range and no LIMIT, so that no plan reads the rest of a long log.
        sql = f"{_RECORDS} AND seq > %(after)s AND seq <= %(last)s ORDER BY seq"
        rows = self._query(sql, board=board, after=after, last=after + limit)
        if not rows or rows[0][0] > after + 1:  # a log that was rewritten may start later
            first = f"SELECT seq FROM dotboard_log WHERE board = {_KEY} ORDER BY seq LIMIT 1"
            for (seq,) in self._query(first, board=board):
                if seq > after + 1:
                    return self.read(board, seq - 1, limit)
        return list(map(Record._make, rows))

    def find(self, board: str, dots: Sequence[str]) -> list[Record]:
        # OFFSET keeps this one index lookup a dot, whatever the planner's statistics say.
        sql = f"""SELECT found.* FROM unnest(%(dots)s::text[]) AS asked,
            LATERAL ({_RECORDS} AND dot = asked OFFSET 0) AS found"""
        return list(map(Record._make, self._query(sql, board=board, dots=list(set(dots)))))

    def heads(self, boards: Sequence[str]) -> dict[str, Head]:
        sql = "SELECT id, seq, hash FROM dotboard_boards WHERE id = ANY(%(boards)b::text[])"
        return {id: Head(seq, hash) for id, seq, hash in self._query(sql, boards=list(boards))}

    def summaries(self) -> dict[str, bytes]:
        return dict(self._query("SELECT id, summary FROM dotboard_boards ORDER BY id"))

    def save_snapshot(self, board: str, head: Head, data: bytes) -> None:
        sql = f"""INSERT INTO dotboard_snapshots AS kept {_DATA_AT_HEAD}
            ON CONFLICT (board) DO UPDATE SET seq = excluded.seq, data = excluded.data
            WHERE excluded.seq >= kept.seq RETURNING board"""
        self._query(sql, board=board, seq=head.seq, hash=head.hash, data=data)

    def load_snapshot(self, board: str) -> bytes | None:
        rows = self._query(f"SELECT data FROM dotboard_snapshots WHERE board = {_KEY}", board=board)
        return rows[0][0] if rows else None

    def save_checkpoint(self, board: str, head: Head, data: bytes) -> None:
        sql = f"""INSERT INTO dotboard_checkpoints {_DATA_AT_HEAD}
            ON CONFLICT (board, seq) DO UPDATE SET data = excluded.data RETURNING board"""
        self._query(sql, board=board, seq=head.seq, hash=head.hash, data=data)

    def load_checkpoint(self, board: str, until: int) -> tuple[int, bytes] | None:
        sql = f"""SELECT seq, data FROM dotboard_checkpoints
            WHERE board = {_KEY} AND seq <= %(until)s ORDER BY seq DESC LIMIT 1"""
        return next(iter(self._query(sql, board=board, until=until)), None)

    def delete(self, board: str) -> None:
        sql = "WITH won AS (DELETE FROM dotboard_boards WHERE id = %(board)s RETURNING id)"
        self._query(self._announced(sql), bulk=True, board=board)

    def add_tombstones(self, tombstones: Collection[bytes]) -> None:
        sql = f"""WITH added AS (INSERT INTO dotboard_tombstones
            SELECT unnest(%(digests)b::bytea[]) ON CONFLICT DO NOTHING) SELECT {_DURABLY}"""
        self._query(sql, digests=sorted(tombstones))

    def tombstones(self) -> set[bytes]:
        return {digest for (digest,) in self._query("SELECT digest FROM dotboard_tombstones")}

    def rewrite(self, board: str, records: Sequence[Record]) -> bool:
        return self._transact(lambda db: _rewrite(db, board, records), bulk=True)

    def listing(
        self, labels: Sequence[str], after: str | None, limit: int | None, newest_first: bool
    ) -> list[Listed]:
        def work(db: Connection) -> list[Listed]:
            # Walk an index in its order, however few boards the planner expects a label to have.
            db.execute("SET LOCAL enable_sort = off; SET LOCAL enable_seqscan = off")
            dialect = Dialect("dotboard_", "%({})s", lambda *a: db.execute(*a).fetchall(), *_ENDS)
            return page(dialect, labels, after, limit, newest_first)

        return self._transact(work)

    def listed(self, board: str) -> Listed | None:
        return one_board(Dialect("dotboard_", "%({})s", self._fetch, *_ENDS), board)

    def _fetch(self, sql: str, params: dict[str, object]) -> list[Any]:
        return self._query(sql, bulk=False, **params)

    def unread(self, feed: str, boards: Sequence[str] | None) -> dict[str, int]:
        sql = f"""SELECT id, coalesce(mark.seq, 0) FROM dotboard_boards AS boards
            LEFT JOIN dotboard_bookmarks AS mark ON board = key AND feed = %(feed)s
            WHERE boards.seq > coalesce(mark.seq, 0)
            {"" if boards is None else "AND id = ANY(%(boards)b::text[])"}"""
        return dict(self._query(sql, feed=feed, boards=list(boards or ())))

    def bookmark(self, feed: str, heads: Mapping[str, Head]) -> None:
        sql = """
            INSERT INTO dotboard_bookmarks AS kept SELECT key, %(feed)s, asked.seq
            FROM unnest(%(h0)b::text[], %(h1)b::bigint[], %(h2)b::bytea[]) AS asked (id, seq, hash)
            JOIN dotboard_boards AS boards USING (id)
            WHERE asked.hash = (SELECT hash FROM dotboard_log WHERE board = key AND seq = asked.seq)
                OR asked.seq BETWEEN 1 AND (SELECT min(seq) FROM dotboard_log WHERE board = key) - 1
            ORDER BY key FOR KEY SHARE OF boards
            ON CONFLICT (board, feed) DO UPDATE SET seq = excluded.seq
            WHERE excluded.seq > kept.seq RETURNING board"""
        if rows := [(id, *head) for id, head in heads.items()]:
            self._query(sql, bulk=False, feed=feed, **_arrays("h", rows))

    def bookmarks(self, board: str) -> dict[str, int]:
        sql = f"SELECT feed, seq FROM dotboard_bookmarks WHERE board = {_KEY}"
        return dict(self._query(sql, board=board))

    def put_file(self, board: str, id: str, source: IO[bytes]) -> None:
        sql = f"""WITH added AS (
            INSERT INTO dotboard_files SELECT key, %(id)s, %(number)s, %(piece)b
            FROM dotboard_boards WHERE id = %(board)s FOR KEY SHARE ON CONFLICT DO NOTHING
        ) SELECT {_DURABLY}"""
        for number, piece in enumerate(pieces_of(source)):
            self._query(sql, board=board, id=id, number=number, piece=piece)

    def read_file(self, board: str, id: str) -> Iterator[bytes]:
        sql = f"""SELECT data FROM dotboard_files
            WHERE board = {_KEY} AND id = %(id)s AND piece = %(number)s"""
        for number in count():
            if not ((rows := self._query(sql, board=board, id=id, number=number)) and rows[0][0]):
                return
            yield rows[0][0]

    def file_sizes(self, board: str) -> dict[str, int]:
        sql = f"SELECT id, sum(length(data)) FROM dotboard_files WHERE board = {_KEY} GROUP BY id"
        return dict(self._query(sql, board=board))

    def delete_files(self, board: str, ids: Collection[str]) -> None:
        gone = f"DELETE FROM dotboard_files WHERE board = {_KEY} AND id = ANY(%(ids)b::text[])"
        if ids:
            sql = f"WITH gone AS ({gone}) SELECT {_DURABLY}"
            self._query(sql, bulk=True, board=board, ids=list(ids))

    def boards_with_files(self) -> list[str]:
        sql = "SELECT id FROM dotboard_boards WHERE key IN (SELECT board FROM dotboard_files)"
        return [id for (id,) in self._query(sql)]

    def news(self, cursor: object) -> News:
        return read_news(self._query, self.heads, cursor)

    def signal(self, signals: Sequence[bytes]) -> None:
        if signals:
            self._query(signalling(self._pruning.is_due()), signals=list(signals))

    def clear_signals(self) -> None:
        gone = "DELETE FROM dotboard_news WHERE signals IS NOT NULL"
        self._query(f"WITH gone AS ({gone}) SELECT {_DURABLY}")

    def notify(self) -> None:
        with suppress(StoreError):
            self._query(NOTIFY)

    def listen(self, wake: Callable[[], None]) -> Callable[[], None]:
        assert isinstance(self._pool.kwargs, dict)
        self._listeners.append(listener := Listener(self._pool.kwargs, wake))
        return listener.stop

    def close(self) -> None:
        while self._listeners:
            self._listeners.pop().stop()
        self._pool.close()


def _rewrite(db: Connection, board: str, records: Sequence[Record]) -> bool:
    """Appends go on meanwhile: they wait only for the last step, which sets the summary."""
    params: dict[str, object] = {"board": board, **records[-1].head._asdict()}
    one_at_a_time = "pg_advisory_xact_lock(hashtextextended(current_schema() || %(board)s, 0))"
    db.execute(f"SELECT {one_at_a_time}, {_DURABLY}", params)
    held = """SELECT key FROM dotboard_boards AS boards JOIN dotboard_log AS log ON board = key
        WHERE id = %(board)s AND log.seq = %(seq)s AND log.hash = %(hash)s
        FOR KEY SHARE OF boards"""
    if not (found := db.execute(held, params).fetchone()):
        return False
    params |= {"key": found[0], "summary": last_summary(records)}
    db.execute("DELETE FROM dotboard_log WHERE board = %(key)s AND seq <= %(seq)s", params)
    db.execute(_INSERT, params | _arrays("r", records))
    db.execute("DELETE FROM dotboard_snapshots WHERE board = %(key)s", params)
    db.execute("DELETE FROM dotboard_checkpoints WHERE board = %(key)s", params)
    db.execute("SELECT FROM dotboard_boards WHERE key = %(key)s FOR NO KEY UPDATE", params)
    db.execute(
        """UPDATE dotboard_boards SET summary = coalesce((
            SELECT summary FROM dotboard_log WHERE board = key AND seq > %(seq)s AND summary > ''
            ORDER BY seq DESC LIMIT 1), %(summary)s, summary) WHERE key = %(key)s""",
        params,
    )
    return True


def _arrays(prefix: str, rows: Sequence[Sequence[object]]) -> dict[str, object]:
    return {f"{prefix}{at}": list(column) for at, column in enumerate(zip(*rows, strict=True))}


@contextmanager
def _errors() -> Iterator[None]:
    try:
        yield
    except MalformedUrl as error:
        raise StoreError(
            f"{error}. It is postgresql://USER:PASSWORD@HOST:PORT/DATABASE,"
            " with any @ / % or space in a part percent-encoded"
        ) from None
    except MigrationError as error:
        raise StoreError(f"the PostgreSQL store cannot be opened: {error}") from None
    except psycopg.Error as error:
        raise StoreError(f"the PostgreSQL store failed: {cause_of(error)}") from None
