"""The best rows of an FTS5 table by BM25, without scoring every row that matches.

Scoring is nearly all of a query's cost, and most rows match only its commonest terms. So this
follows MaxScore: rows with the rarest terms set a bar, and rows whose terms could not reach it
even together are never scored. The result is that of scoring them all.
"""

import json
import math
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Any

from .tables import Wanted

TABLE = "dotboard_search_chunks"
# A chunk's row id is its board's number followed by this many bits, so that a board is one
# range of the index and a search can skip the others.
BOARD_SHIFT = 36
FEW_ROWS = 4_000  # scoring this many costs less than working out which to skip
_MAX_TERM_WEIGHT = 2.2  # BM25's k1 + 1: no term adds more than this, times its rarity

Scored = list[tuple[int, float]]  # row id and score, the best first


def rows_of(board: int) -> tuple[int, int]:
    return board << BOARD_SHIFT, ((board + 1) << BOARD_SHIFT) - 1


class Ranking:
    """One search, within one transaction."""

    def __init__(self, run: Callable[..., list[Any]], boards: Sequence[int], limit: int) -> None:
        self._run = run
        self._limit = limit
        self._scope = [rows_of(min(boards))[0], rows_of(max(boards))[1], json.dumps(boards)]
        self._matching = f"""FROM {TABLE} WHERE {TABLE} MATCH ? AND rowid BETWEEN ? AND ?
                             AND rowid >> {BOARD_SHIFT} IN (SELECT value FROM json_each(?))"""
        self._best: Scored = []

    def best(self, wanted: Wanted) -> Scored:
        terms, guesses, phrases = wanted
        if phrases:
            holding = _any([" ".join(phrase) for phrase in phrases])
            rows = [
                row for (row,) in self._run(f"SELECT rowid {self._matching}", holding, *self._scope)
            ]
            if not rows:
                return []
            # The plus keeps SQLite from running the whole match again for each of these rows.
            self._matching += " AND +rowid IN (SELECT value FROM json_each(?))"
            self._scope = [min(rows), max(rows), self._scope[2], json.dumps(rows)]
        if guesses:
            self._score(f"{_any(terms)} AND {_any(guesses)}")
        sql = f"SELECT count(*) FROM (SELECT 1 {self._matching} LIMIT {FEW_ROWS})"
        if self._count(sql, _any(terms), *self._scope) < FEW_ROWS:
            self._score(_any(terms))
        else:
            self._score_the_promising(terms)
        return self._best

    def _score_the_promising(self, terms: Sequence[str]) -> None:
        total = self._count(f"SELECT count(*) FROM {TABLE}_docsize")
        sql = f"SELECT count(*) FROM {TABLE} WHERE {TABLE} MATCH ?"
        holders = {term: self._count(sql, _any([term])) for term in terms}
        terms = sorted(filter(holders.get, terms), key=holders.__getitem__)

        # Each round scores the rows with both a rare and a common term. Those with only common
        # terms are below the bar, and those with only rare ones are left to the next round.
        rare = 1 + sum(rows < FEW_ROWS // 8 for rows in accumulate(map(holders.__getitem__, terms)))
        if rare < len(terms):
            self._score(f"{_any(terms[:rare])} AND {_any(terms[rare:])}")  # a first bar
        while terms:
            bar = self._best[-1][1] if len(self._best) == self._limit else 0.0
            ceilings = (_ceiling(holders[term], total) for term in reversed(terms))
            needed = len(terms) - sum(reach < bar for reach in accumulate(ceilings))
            if not needed:
                return
            if needed == len(terms):
                self._score(_any(terms))
                return
            if needed > rare:
                self._score(f"{_any(terms[:needed])} AND {_any(terms[needed:])}")
                terms = terms[:needed]
            else:
                terms = terms[:rare]
            rare = 0

    def _score(self, expression: str) -> None:
        """A row that comes up again, for fewer of its terms, keeps its full score."""
        sql = f"SELECT rowid, -bm25({TABLE}) AS score {self._matching} ORDER BY score DESC, rowid"
        found = self._run(f"{sql} LIMIT ?", expression, *self._scope, self._limit)
        highest = dict(sorted(self._best + found, key=lambda row: row[1]))
        self._best = sorted(highest.items(), key=lambda row: (-row[1], row[0]))[: self._limit]

    def _count(self, sql: str, *params: object) -> int:
        count: int = self._run(sql, *params)[0][0]
        return count


def _any(terms: Sequence[str]) -> str:
    """Quoted, a term is never an operator. No term holds a quotation mark."""
    return "(" + " OR ".join(f'"{term}"' for term in terms) + ")"


def _ceiling(holders: int, total: int) -> float:
    rarity = math.log((total - holders + 0.5) / (holders + 0.5))
    return _MAX_TERM_WEIGHT * max(rarity, 1e-6)
