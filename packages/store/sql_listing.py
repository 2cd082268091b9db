"""One page of a listing, in SQL that both SQLite and PostgreSQL run."""

import hashlib
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ..sync.log.entries import Record
from .base import Listed, UnknownBoard
from .listing import TIME_PREFIX_BYTES, labels_of, time_of

_COUNTED = 1_000  # a label's boards are counted only up to this number


class Dialect(NamedTuple):
    prefix: str
    """What each table's name begins with."""
    mark: str
    """The format of a named parameter."""
    query: Callable[[str, dict[str, object]], list[Any]]
    first: str
    """What follows FROM, to find the first record of the board `page.key`."""
    last: str


def first_labels(records: Sequence[Record]) -> list[bytes]:
    """What the labels table holds for a board that these records make."""
    return _digests(labels_of(records))


def _digests(labels: Sequence[str]) -> list[bytes]:
    """Labels are hashed, since one may be longer than an index allows."""
    return [hashlib.sha256(label.encode()).digest()[:16] for label in set(labels)]


def page(
    dialect: Dialect,
    labels: Sequence[str],
    after: str | None,
    limit: int | None,
    newest_first: bool,
) -> list[Listed]:
    """It walks one index in the order of the page: that of the boards, or of the rarest label."""
    prefix, mark, query, *_ = dialect
    params: dict[str, object] = {}

    def given(value: object) -> str:
        params[name := f"p{len(params)}"] = value
        return mark.format(name)

    def having(label: str) -> str:
        return f"SELECT 1 FROM {prefix}labels AS other WHERE other.label = {label}"

    start: object = after
    if newest_first and after is not None:
        found = query(f"SELECT key FROM {prefix}boards WHERE id = {given(after)}", params)
        if not found:
            raise UnknownBoard(after)
        [(start,)] = found

    wanted = [given(digest) for digest in _digests(labels)]
    if len(wanted) > 1:
        counts = [f"(SELECT count(*) FROM ({having(w)} LIMIT {_COUNTED}) AS few)" for w in wanted]
        [sizes] = query(f"SELECT {', '.join(counts)}", params)
        wanted = [label for _, label in sorted(zip(sizes, wanted, strict=True))]

    table, key = ("labels", "board") if wanted else ("boards", "key")
    tests = [f"label = {label}" for label in wanted[:1]]
    tests += [f"({having(label)} AND other.board = walked.board) = 1" for label in wanted[1:]]
    if start is not None:
        tests.append(f"{key} < {given(start)}" if newest_first else f"id > {given(start)}")
    order = "key DESC" if newest_first else "id"
    boards = f"""SELECT {key} AS key, id FROM {prefix}{table} AS walked
        WHERE {" AND ".join(tests) or "true"}
        ORDER BY {order} {"" if limit is None else f"LIMIT {given(limit)}"}"""
    return _listed(dialect, boards, order, params)


def one_board(dialect: Dialect, id: str) -> Listed | None:
    boards = f"SELECT key, id FROM {dialect.prefix}boards WHERE id = {dialect.mark.format('id')}"
    return next(iter(_listed(dialect, boards, "id", {"id": id})), None)


def _listed(dialect: Dialect, boards: str, order: str, params: dict[str, object]) -> list[Listed]:
    """`boards` is a query for keys and ids."""
    prefix, query = dialect.prefix, dialect.query
    time = f"SELECT substr(body, 1, {TIME_PREFIX_BYTES}) FROM"
    sql = f"""
        SELECT id, (SELECT summary FROM {prefix}boards WHERE key = page.key),
            ({time} {dialect.first} LIMIT 1), ({time} {dialect.last} LIMIT 1)
        FROM ({boards}) AS page ORDER BY {order}"""
    return [
        Listed(id, summary, time_of(first or b""), time_of(last or b""))
        for id, summary, first, last in query(sql, params)
    ]
