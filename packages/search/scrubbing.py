"""Erase removed terms from an FTS5 table, a slice at a time.

FTS5 only marks a term as deleted, and the mark itself spells the term. Both stay until a merge
writes them into the oldest segment, which not every merge does, not even `optimize`. So a random
term is deleted last, and merging goes on until that term is gone from the table's pages.
"""

import secrets
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager

from .fts5 import TABLE
from .tables import Tables

SLICE_PAGES = 50
_SMALL_PAGES = 16  # so small a table is quicker to make again
_ROUNDS = 4
_COMMAND = f"INSERT INTO {TABLE} ({TABLE}, rank) VALUES (?, ?)"

Transaction = Callable[[], AbstractContextManager[Tables]]


def merging(transaction: Transaction) -> Iterator[None]:
    for _ in range(_ROUNDS):
        probe = secrets.token_hex(16)
        with transaction() as tables:
            [(pages,)] = tables.run(f"SELECT count(*) FROM {TABLE}_data")
            if pages <= _SMALL_PAGES:
                break
            tables.run(_COMMAND, "usermerge", 2)  # or a few new segments would stop the merge
            tables.run(f"INSERT INTO {TABLE} (rowid, terms) VALUES (0, ?)", f"#{probe}")
            tables.run(f"DELETE FROM {TABLE} WHERE rowid = 0")
        # Other boards' writes bring more to merge all the time, so the steps have a limit.
        for step in range(3 * pages // SLICE_PAGES + 2):
            # A negative number starts a merge of everything.
            if not _merge(transaction, SLICE_PAGES if step else -SLICE_PAGES):
                break
            yield
        with transaction() as tables:
            # A term that starts with "#" sorts first, so it is on the first page of a segment.
            sql = f"SELECT 1 FROM {TABLE}_data WHERE id & 0x7fffffff = 1 AND instr(block, ?)"
            if not tables.run(sql, probe[8:].encode()):
                return
    with transaction() as tables:
        tables.run(f"INSERT INTO {TABLE} ({TABLE}) VALUES ('rebuild')")


def _merge(transaction: Transaction, pages: int) -> bool:
    """Whether there may be more to merge. Each page that is written counts as a change."""
    with transaction() as tables:
        [(before,)] = tables.run("SELECT total_changes()")
        tables.run(_COMMAND, "merge", pages)
        [(after,)] = tables.run("SELECT total_changes()")
    return bool(after - before >= SLICE_PAGES)
