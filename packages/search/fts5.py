"""The best rows of an FTS5 table by BM25, without scoring every row that matches.

Scoring is nearly all of a query's cost, and most rows match only its commonest terms. So this
follows MaxScore: rows with the rarest terms set a bar, and rows whose terms could not reach it
even together are never scored. The result is that of scoring them all.

FTS5 only finds the rows. Its own `bm25` counts words in the whole table, so its scores would tell
how common a word is on other boards. The scores here come from the searched boards alone.
"""

import heapq
import json
import math
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from itertools import accumulate
from typing import Any, NamedTuple

from .tables import Wanted

TABLE = "dotboard_search_chunks"
# A chunk's row id is its board's number followed by this many bits, so that a board is one
# range of the index and a search can skip the others.
BOARD_SHIFT = 36
FEW_ROWS = 500  # scoring this many costs less than working out which to skip
_ROWS_AT_ONCE = 2_000
_K1, _B = 1.2, 0.75  # BM25's usual constants

_MATCHING = f"""FROM {TABLE} WHERE {TABLE} MATCH ? AND rowid BETWEEN ? AND ?
                AND rowid >> {BOARD_SHIFT} IN (SELECT value FROM json_each(?))"""

Scored = list[tuple[int, float]]  # row id and score, the best first


def rows_of(board: int) -> tuple[int, int]:
    return board << BOARD_SHIFT, ((board + 1) << BOARD_SHIFT) - 1


class Rows(NamedTuple):
    ids: Set[int]
    words: int


def _among(boards: Sequence[int]) -> tuple[int, int, str]:
    """The last three parameters of `_MATCHING`."""
    return rows_of(min(boards))[0], rows_of(max(boards))[1], json.dumps(boards)


def holders_of(
    run: Callable[..., list[Any]], term: str, boards: Sequence[int]
) -> list[tuple[int, str]]:
    sql = f"SELECT json_group_array(json_array(rowid >> {BOARD_SHIFT}, id)) {_MATCHING}"
    [(found,)] = run(sql, _any([term]), *_among(boards))
    return list(dict.fromkeys((board, id) for board, id in json.loads(found)))


class Ranking:
    """One search, within one transaction."""

    def __init__(
        self, run: Callable[..., list[Any]], boards: Sequence[int], limit: int, excluded: Rows
    ) -> None:
        self._run = run
        self._limit = limit
        self._among, self._excluded = _among(boards), excluded.ids
        sql = """SELECT total(chunks), total(words) FROM dotboard_search_boards
                 WHERE number IN (SELECT value FROM json_each(?))"""
        [(chunks, words)] = run(sql, json.dumps(boards))
        self._chunks, self._words = chunks - len(excluded.ids), words - excluded.words
        self._rarities: dict[str, float] = {}
        self._scored: set[int] = set()
        self._best: Scored = []

    def best(self, wanted: Wanted) -> Scored:
        terms, guesses, phrases = wanted
        holders = {term: self._count(_any([term])) for term in (*terms, *guesses)}
        self._rarities = {term: _rarity(n, self._chunks) for term, n in holders.items() if n}
        if not (terms := sorted(filter(holders.get, terms), key=holders.__getitem__)):
            return []
        if phrases:
            self._score(f"{_any([' '.join(phrase) for phrase in phrases])} AND {_any(terms)}")
        elif sum(map(holders.__getitem__, terms)) < FEW_ROWS:
            self._score(_any(terms))
        else:
            if guesses:
                self._score(f"{_any(terms)} AND {_any(guesses)}")
            self._score_the_promising(terms, holders)
        return self._best

    def _score_the_promising(self, terms: Sequence[str], holders: Mapping[str, int]) -> None:
        """`terms` has the rarest first."""
        # Each round scores the rows with both a rare and a common term. Those with only common
        # terms are below the bar, and those with only rare ones are left to the next round.
        rare = 1 + sum(rows < FEW_ROWS for rows in accumulate(map(holders.__getitem__, terms)))
        if rare < len(terms):
            self._score(f"{_any(terms[:rare])} AND {_any(terms[rare:])}")  # a first bar
        while terms:
            bar = self._best[-1][1] if len(self._best) == self._limit else 0.0
            ceilings = ((_K1 + 1) * self._rarities[term] for term in reversed(terms))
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
        rows = [row for row in self._rows(expression) if row not in self._scored]
        self._scored.update(rows)
        sql = f"""SELECT group_concat(id || ' ' || c0, char(10)) FROM {TABLE}_content
                  WHERE id IN (SELECT value FROM json_each(?))"""
        for at in range(0, len(rows), _ROWS_AT_ONCE):
            [(lines,)] = self._run(sql, json.dumps(rows[at : at + _ROWS_AT_ONCE]))
            scored = self._best + list(self._bm25(lines.split("\n")))
            self._best = heapq.nsmallest(self._limit, scored, key=lambda row: (-row[1], row[0]))

    def _bm25(self, lines: Sequence[str]) -> Iterator[tuple[int, float]]:
        """Each line is a row's id and then its terms, with spaces between."""
        weights = [(f" {term} ", (_K1 + 1) * rarity) for term, rarity in self._rarities.items()]
        least, per_word = _K1 * (1 - _B), _K1 * _B * self._chunks / self._words
        for line in lines:
            # With two spaces between terms, a term that is repeated at once is counted each time.
            spaced = line.replace(" ", "  ") + " "
            damping = least + per_word * (len(spaced) - len(line) - 1)
            score = 0.0
            for term, weight in weights:
                if times := spaced.count(term):
                    score += weight * times / (times + damping)
            yield int(line[: line.index(" ")]), score

    def _rows(self, expression: str) -> list[int]:
        """Rows come joined in one value, since each row of a result would give up the GIL."""
        found = json.loads(self._ask("json_group_array(rowid)", expression))
        return [row for row in found if row not in self._excluded]

    def _count(self, expression: str) -> int:
        return len(self._rows(expression)) if self._excluded else self._ask("count(*)", expression)

    def _ask(self, aggregate: str, expression: str) -> Any:
        return self._run(f"SELECT {aggregate} {_MATCHING}", expression, *self._among)[0][0]


def _any(terms: Sequence[str]) -> str:
    """Quoted, a term is never an operator. No term holds a quotation mark."""
    return "(" + " OR ".join(f'"{term}"' for term in terms) + ")"


def _rarity(holders: int, chunks: float) -> float:
    return max(math.log((chunks - holders + 0.5) / (holders + 0.5)), 1e-6)
