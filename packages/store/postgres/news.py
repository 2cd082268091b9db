"""News in PostgreSQL: a row for each transaction, found by the transaction's id.

Transactions do not commit in the order of their ids. So a cursor is a snapshot, and what is new is
what that snapshot could not see: later transactions, and those that were still running.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ...sync.log.entries import Head
from ..base import NEWS_KEPT_S, News

# Ids may be used again after a restart, a crash (which resets the statistics) or a failover. A
# restored dump makes the table anew, and a standby's snapshots leave out what is running.
_ERA = """CASE WHEN NOT pg_is_in_recovery() THEN concat(
    extract(epoch FROM pg_postmaster_start_time()), ' ',
    extract(epoch FROM pg_stat_get_bgwriter_stat_reset_time()), ' ',
    pg_relation_filenode('dotboard_news')) END"""
_NOW = f"pg_current_snapshot()::text, date_part('epoch', now()), {_ERA}"
# This is `NOT pg_visible_in_snapshot(xid, seen)`, in a form that the index answers.
_SINCE = f"""
    SELECT {_NOW}, boards, signals FROM (SELECT) AS always LEFT JOIN dotboard_news
    ON xid >= %(next)s::xid8 AND xid < pg_snapshot_xmax(pg_current_snapshot())
        OR xid = ANY(%(running)s::xid8[])
    ORDER BY at, xid"""


class _Cursor(NamedTuple):
    snapshot: str
    at_s: float
    era: str | None

    def unseen(self) -> tuple[int, str]:
        """The first id past the snapshot, and those that were running, between commas."""
        _, next, running = self.snapshot.split(":")
        return int(next), running

    def follows(self, earlier: "_Cursor") -> bool:
        return (
            self.era is not None
            and self.era == earlier.era
            and self.unseen()[0] >= earlier.unseen()[0]
            and abs(self.at_s - earlier.at_s) <= NEWS_KEPT_S
        )


def announcing(prune: bool) -> str:
    """More parts for a WITH whose `won` has the boards that it changed."""
    return f""", announced AS (
        INSERT INTO dotboard_news (boards) SELECT array_agg(id) FROM won HAVING count(*) > 0
    ){_pruning() if prune else ""}"""


def signalling(prune: bool) -> str:
    return f"""WITH sent AS (INSERT INTO dotboard_news (signals) VALUES (%(signals)b::bytea[]))
        {_pruning() if prune else ""} SELECT set_config('synchronous_commit', 'off', true)"""


def _pruning() -> str:
    """It waits for no lock, so it cannot hold up the commit that it is part of."""
    return f""", pruned AS (DELETE FROM dotboard_news WHERE ctid = ANY(ARRAY(
        SELECT ctid FROM dotboard_news WHERE at < now() - interval '{2 * NEWS_KEPT_S} s'
        FOR UPDATE SKIP LOCKED)))"""


def read_news(
    query: Callable[..., list[Any]],
    heads_of: Callable[[Sequence[str]], dict[str, Head]],
    cursor: object,
) -> News:
    if not isinstance(cursor, _Cursor):
        return News(_Cursor(*query(f"SELECT {_NOW}")[0]), None, [])
    next, running = cursor.unseen()
    rows = query(_SINCE, next=str(next), running=f"{{{running}}}")
    now = _Cursor(*rows[0][:3])
    signals = [signal for *_, some in rows for signal in some or ()]
    if not now.follows(cursor):
        return News(now, None, signals)
    ids = list({id for *_, boards, _ in rows for id in boards or ()})
    heads = heads_of(ids) if ids else {}
    return News(now, {id: heads.get(id) for id in ids}, signals)
