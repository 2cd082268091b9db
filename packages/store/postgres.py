"""A store in a PostgreSQL database, which any number of processes on any machines may share.

A board's row holds where its log ends. An append moves that on under the row's lock, so each log is
numbered without gaps, in the order of its commits. Every method is one statement: a process that
stalls or dies holds no lock. Only a database with a stricter default isolation may need more.
"""

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import psycopg
from psycopg.sql import SQL, Identifier

from ..sync.effects import Commit
from ..sync.log import Head, Record
from .abilities import Checkable, Grouping
from .base import StoreError, last_summary
from .postgres_pool import Connection, MalformedUrl, borrow, cause_of, open_pool, schemas_with

SCHEMA_VERSION = 1
_SCHEMA_LOCK = int.from_bytes(b"dotboard")

logger = logging.getLogger("dotboard.store")

_SCHEMA = f"""
CREATE TABLE dotboard_version (version integer NOT NULL);
INSERT INTO dotboard_version VALUES ({SCHEMA_VERSION});
CREATE TABLE dotboard_boards (
    key bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, id text COLLATE "C" NOT NULL UNIQUE,
    seq bigint NOT NULL, hash bytea NOT NULL, summary bytea NOT NULL) WITH (fillfactor = 50);
CREATE TABLE dotboard_log (
    board bigint REFERENCES dotboard_boards ON DELETE CASCADE, seq bigint, hash bytea NOT NULL,
    dot text COLLATE "C" NOT NULL, body bytea NOT NULL, summary bytea, PRIMARY KEY (board, seq));
CREATE INDEX dotboard_log_by_dot ON dotboard_log (dot, board);
CREATE TABLE dotboard_snapshots (
    board bigint PRIMARY KEY REFERENCES dotboard_boards ON DELETE CASCADE,
    seq bigint NOT NULL, data bytea NOT NULL);
"""
_KEY = "(SELECT key FROM dotboard_boards WHERE id = %(board)s)"
_RECORDS = f"SELECT seq, hash, dot, body, summary FROM dotboard_log WHERE board = {_KEY}"

# A host may have turned off the wait for the disk. An ack needs it; a stricter setting is kept.
_DURABLY = """CASE current_setting('synchronous_commit')
    WHEN 'off' THEN set_config('synchronous_commit', 'on', true) END"""
# Rows are locked in one order, so that two processes' groups cannot deadlock.
_APPEND = f"""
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
    )
    SELECT id, {_DURABLY} FROM won"""


class _Lost(psycopg.OperationalError):
    """The connection ended, and the statement may or may not have been committed."""


class PostgresStore(Grouping, Checkable):
    def __init__(self, url: str) -> None:
        with _errors():
            self._pool = open_pool(url, _prepare)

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
        with borrow(self._pool, bulk) as connection:
            try:
                return connection.execute(sql, params, binary=True).fetchall()
            except psycopg.errors.SerializationFailure:
                # It lost a race at a stricter isolation level than the statements are written for.
                connection.begin()
                return connection.execute(sql, params, binary=True).fetchall()
            except psycopg.Error:
                if connection.broken:
                    raise _Lost("the connection was lost") from None
                raise

    def check_writable(self) -> None:
        self._query("UPDATE dotboard_boards SET seq = seq WHERE false RETURNING seq")

    def append_all(self, commits: Mapping[str, Commit]) -> set[str]:
        asked = [
            (id, *after, *new[-1].head, last_summary(new)) for id, (after, new) in commits.items()
        ]
        rows = [(id, *record) for id, (_, new) in commits.items() for record in new]
        params = _arrays("a", asked) | _arrays("r", rows)
        with _errors():
            if (won := self._attempt(_APPEND, params)) is not None:
                return {id for id, _ in won}
            self._run(_APPEND, params)
        # It may have been only the first answer that was lost.
        lasts = {id: new[-1] for id, (_, new) in commits.items()}
        return {id for id, last in lasts.items() if self.read(id, last.seq - 1, 1) == [last]}

    def read(self, board: str, after: int, limit: int) -> list[Record]:
        # A range and no LIMIT, so that no plan reads the rest of a long log.
        sql = f"{_RECORDS} AND seq > %(after)s AND seq <= %(last)s ORDER BY seq"
        rows = self._query(sql, board=board, after=after, last=after + limit)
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
        sql = """
            INSERT INTO dotboard_snapshots AS kept
            SELECT key, log.seq, %(data)b
            FROM dotboard_boards AS boards JOIN dotboard_log AS log ON board = key
            WHERE id = %(board)s AND log.seq = %(seq)s AND log.hash = %(hash)s
            FOR KEY SHARE OF boards
            ON CONFLICT (board) DO UPDATE SET seq = excluded.seq, data = excluded.data
            WHERE excluded.seq >= kept.seq RETURNING board"""
        self._query(sql, board=board, seq=head.seq, hash=head.hash, data=data)

    def load_snapshot(self, board: str) -> bytes | None:
        rows = self._query(f"SELECT data FROM dotboard_snapshots WHERE board = {_KEY}", board=board)
        return rows[0][0] if rows else None

    def delete(self, board: str) -> None:
        sql = f"DELETE FROM dotboard_boards WHERE id = %(board)s RETURNING {_DURABLY}"
        self._query(sql, bulk=True, board=board)

    def close(self) -> None:
        self._pool.close()


def _arrays(prefix: str, rows: Sequence[Sequence[object]]) -> dict[str, object]:
    return {f"{prefix}{at}": list(column) for at, column in enumerate(zip(*rows, strict=True))}


def _prepare(connection: Connection) -> None:
    """Processes often start together. Whoever waited for the lock must see what was made."""
    connection.execute("SELECT pg_advisory_xact_lock(%s)", [_SCHEMA_LOCK])
    own, holders = schemas_with(connection, "dotboard_version")
    if own not in holders:
        [(path,)] = connection.execute("SELECT current_setting('search_path')")
        note = f"made with search_path {path}"
        if holders:
            _check_not_ours(connection, holders[0], own, note)
        connection.execute(_SCHEMA)
        connection.execute(SQL("COMMENT ON TABLE dotboard_version IS {}").format(note))
    [(version,)] = connection.execute("SELECT coalesce(max(version), 0) FROM dotboard_version")
    if version > SCHEMA_VERSION:
        raise StoreError(
            f"the database has schema version {version}, and this dotboard reads"
            f" {SCHEMA_VERSION}: upgrade it"
        )


def _check_not_ours(connection: Connection, other: str, own: str | None, note: str) -> None:
    """Tables further along `search_path` are another tenant's, or ours from before.

    To use a tenant's would show its boards, and to pass over ours would hide them. Release 0.1
    used them and left no note, so only a note of another path settles the question.
    """
    table = Identifier(other, "dotboard_version").as_string(connection)
    [(theirs,)] = connection.execute("SELECT obj_description(%s::regclass, 'pg_class')", [table])
    if theirs in (None, note):
        raise StoreError(
            f"search_path starts with the schema {own}, and dotboard's tables are in {other}."
            f" If those boards are this installation's, put {other} first. To keep separate boards"
            f" in {own}, start once with only {own} in search_path"
        )
    logger.warning("starting an empty store in the schema %s, apart from that in %s", own, other)


@contextmanager
def _errors() -> Iterator[None]:
    try:
        yield
    except MalformedUrl as error:
        raise StoreError(
            f"{error}. It is postgresql://USER:PASSWORD@HOST:PORT/DATABASE,"
            " with any @ / % or space in a part percent-encoded"
        ) from None
    except psycopg.Error as error:
        raise StoreError(f"the PostgreSQL store failed: {cause_of(error)}") from None
