"""The index on PostgreSQL, with no extension.

PostgreSQL's own text ranking ignores how rare a word is, so this keeps a table of postings and
computes BM25 over it, with the same constants as on SQLite.
"""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import psycopg

from ..migrations.search import POSTGRES_STEPS
from ..migrations.steps import MigrationError
from ..store.postgres.connection import (
    BULK_ANSWER_S,
    Connection,
    MalformedUrl,
    borrow,
    cause_of,
    has_table,
    open_pool,
)
from ..store.postgres.tables import migrate
from .errors import IndexDamaged, SearchError
from .tables import Entry, Match, Tables, Wanted

_LOCK_CLASS = 0x646F7473  # sets our advisory locks apart from the host application's

_BM25 = """
WITH totals AS (
    SELECT sum(chunks)::float8 AS chunks, (sum(words) / greatest(sum(chunks), 1))::float8 AS words
    FROM (
        SELECT chunks, words FROM dotboard_search_boards WHERE number = ANY(?::integer[])
        UNION ALL VALUES (-?::bigint, -?::bigint) -- less what is excluded
    ) AS sizes
), weights AS MATERIALIZED (
    SELECT asked.term, greatest(ln((totals.chunks - held + 0.5) / (held + 0.5)), 1e-6) AS idf
    FROM totals, unnest(?::text[]) AS asked (term), LATERAL (
        SELECT count(*)::float8 AS held FROM dotboard_search_postings
        WHERE board = ANY(?::integer[]) AND term = asked.term {included}
    ) AS counted
)
SELECT board, id, piece, sum(part) AS score
FROM totals, weights, LATERAL (
    SELECT board, id, piece,
           idf * times * 2.2 / (times + 1.2 * (0.25 + 0.75 * (words / totals.words))) AS part
    FROM dotboard_search_postings WHERE board = ANY(?::integer[]) AND term = weights.term
    {included}
    OFFSET 0 -- keeps this one index scan a term, whatever the planner's statistics say
) AS parts
GROUP BY board, id, piece HAVING bool_or(weights.term = ANY(?::text[])) {phrases}
ORDER BY score DESC, board, id, piece LIMIT ?
"""
# A key of a jsonb object is found by bisection, whatever the planner's statistics say.
_INCLUDED = "AND NOT jsonb_exists(?::jsonb, board || ' ' || id)"
# Only the chunks that hold a phrase's rarest term are read.
_HOLDING_A_PHRASE = """
AND (board, id, piece) IN (
    SELECT holder.* FROM unnest(?::text[]) AS asked (phrase), LATERAL (
        SELECT term FROM unnest(string_to_array(trim(phrase), ' ')) AS term
        LEFT JOIN weights USING (term) ORDER BY idf DESC NULLS LAST LIMIT 1
    ) AS rarest, LATERAL (
        SELECT board, id, piece FROM dotboard_search_postings
        WHERE board = ANY(?::integer[]) AND term = rarest.term OFFSET 0
    ) AS holder, LATERAL (
        SELECT FROM dotboard_search_sequences
        WHERE (board, id, piece) = (holder.board, holder.id, holder.piece)
          AND strpos(terms, phrase) > 0 OFFSET 0
    ) AS whole)
"""


class PostgresTables(Tables):
    def __init__(self, connection: psycopg.Connection[Any]) -> None:
        super().__init__()
        self._connection = connection

    def run(self, sql: str, *params: object) -> list[Any]:
        cursor = self._connection.execute(sql.replace("?", "%s"), params)
        return cursor.fetchall() if cursor.description else []

    def lock(self, name: str) -> None:
        self.run("SELECT pg_advisory_xact_lock(?, hashtext(?))", _LOCK_CLASS, name)

    def add(self, board: int, entries: Sequence[Entry]) -> None:
        if not entries:
            return
        with self._connection.cursor() as cursor:
            with cursor.copy("COPY dotboard_search_entities FROM STDIN") as copy:
                for id, digest, document, vectors, terms in entries:
                    words = [word for piece in terms.values() for word in piece]
                    sizes = len(terms), len(words)
                    copy.write_row((board, id, digest, *sizes, list(set(words)), document, vectors))
            with cursor.copy("COPY dotboard_search_postings FROM STDIN") as copy:
                for entry in entries:
                    for piece, held in entry.terms.items():
                        for term, times in Counter(held).items():
                            copy.write_row((board, piece, times, len(held), term, entry.id))
            with cursor.copy("COPY dotboard_search_sequences FROM STDIN") as copy:
                for entry in entries:
                    for piece, held in entry.terms.items():
                        copy.write_row((board, piece, entry.id, _spaced(held)))
        self._tally(board, [entry.id for entry in entries], +1)

    def remove_terms(self, board: int, ids: Sequence[str]) -> None:
        if not ids:
            return
        # Postings are found by key and deleted by address, so that no plan scans the board.
        sql = """
            DELETE FROM dotboard_search_postings WHERE ctid = ANY(ARRAY(
                SELECT posting.ctid
                FROM dotboard_search_entities AS entity, unnest(terms) AS held (term), LATERAL (
                    SELECT ctid FROM dotboard_search_postings
                    WHERE board = entity.board AND term = held.term AND id = entity.id OFFSET 0
                ) AS posting
                WHERE entity.board = ? AND entity.id = ANY(?)))"""
        self.run(sql, board, list(ids))
        sql = "DELETE FROM dotboard_search_sequences WHERE board = ? AND id = ANY(?)"
        self.run(sql, board, list(ids))
        self._tally(board, ids, -1)

    def match(self, wanted: Wanted, boards: Sequence[int], limit: int) -> list[Match]:
        among, terms = list(boards), list(wanted.terms)
        sizes, keys = self._exclusion
        asked = [*terms, *wanted.guesses]
        params: list[object] = [among, *sizes, asked, among, *keys, among, *keys, terms]
        if wanted.phrases:
            params += [list(map(_spaced, wanted.phrases)), among]
        phrases, included = _HOLDING_A_PHRASE if wanted.phrases else "", _INCLUDED if keys else ""
        sql = _BM25.format(phrases=phrases, included=included)
        return [Match(*row) for row in self.run(sql, *params, limit)]

    @cached_property
    def _exclusion(self) -> tuple[tuple[int, int], list[str]]:
        """The chunks and the words that are excluded, and the parameters of `_INCLUDED`."""
        sql = """SELECT coalesce(sum(chunks), 0), coalesce(sum(words), 0)
                 FROM dotboard_search_entities WHERE board = ? AND id = ANY(?::text[])"""
        sizes = [self.run(sql, board, list(ids))[0] for board, ids in self.excluded.items()]
        keys = {f"{board} {id}": 0 for board, ids in self.excluded.items() for id in ids}
        totals = sum(chunks for chunks, _ in sizes), sum(words for _, words in sizes)
        return totals, [json.dumps(keys)] if keys else []

    def holders(self, term: str, boards: Sequence[int]) -> list[tuple[int, str]]:
        sql = """SELECT DISTINCT board, id FROM dotboard_search_postings
                 WHERE board = ANY(?::integer[]) AND term = ?"""
        return self.run(sql, list(boards), term)

    def _tally(self, board: int, ids: Sequence[str], sign: int) -> None:
        sql = """
            UPDATE dotboard_search_boards AS totals SET (chunks, words) = (
                SELECT totals.chunks + ? * sum(chunks), totals.words + ? * sum(words)
                FROM dotboard_search_entities WHERE board = totals.number AND id = ANY(?))
            WHERE number = ?"""
        self.run(sql, sign, sign, list(ids), board)


class PostgresDatabase:
    def __init__(self, url: str) -> None:
        with _errors():
            self._pool = open_pool(url, _prepare)

    @contextmanager
    def transaction(self, *, write: bool = False) -> Iterator[Tables]:
        # A writer must see what was committed while it waited for the board's lock.
        mode = "READ COMMITTED" if write else "REPEATABLE READ READ ONLY"
        with _errors():
            for may_retry in (True, False):
                try:
                    with borrow(self._pool) as connection:
                        connection.begin(mode)
                        if write:  # this fails on a connection that was left read-only
                            connection.execute("DELETE FROM dotboard_search_boards WHERE false")
                            connection.patience_s = BULK_ANSWER_S
                        may_retry = False
                        yield PostgresTables(connection)
                    return
                except (psycopg.OperationalError, psycopg.errors.ReadOnlySqlTransaction):
                    if not may_retry:  # else nothing was done yet, as after a restart
                        raise

    def scrubbing(self, thorough: bool) -> Iterator[None]:
        """Dead rows are autovacuum's to reclaim."""
        return iter(())

    def resume_scrubbing(self) -> None:
        """Nothing is ever put off."""

    def flush(self) -> None:
        """The write-ahead log is the database's own."""

    def close(self) -> None:
        self._pool.close()


def has_index(url: str) -> bool:
    with _errors():
        return has_table(url, "dotboard_search_version")


def _prepare(connection: Connection) -> None:
    """The index is derived, so one that is further along `search_path` is simply not used."""
    migrate(connection, POSTGRES_STEPS, "dotboard_search_version")


def _spaced(terms: Sequence[str]) -> str:
    return f" {' '.join(terms)} "


@contextmanager
def _errors() -> Iterator[None]:
    try:
        yield
    except MalformedUrl as error:
        raise SearchError(str(error)) from None
    except MigrationError as error:
        raise SearchError(f"the search index cannot be used: {error}") from None
    except psycopg.Error as error:
        raise SearchError(f"the search index cannot be used: {cause_of(error)}") from None
    except IndexDamaged as error:
        raise SearchError(f"{error}: rebuild the search index") from None
