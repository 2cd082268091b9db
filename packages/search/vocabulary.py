"""Each board's words as they are spelt, from which unfinished and misspelt words are guessed.

A word is counted by the entities that hold it, and goes with the last of them. A guess reads only
the boards that are searched, so it tells nothing of other boards, or of text that is gone.
"""

from collections.abc import Mapping, Sequence, Set
from itertools import chain
from typing import NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import OSA

from .query import Query
from .tables import Tables
from .terms import Spelling, Word

MAX_COMPLETIONS = 50
ENOUGH_HOLDERS = 200  # no longer completion is tried once the shorter are in this many entities
MAX_MISSPELT = 8  # words of one query
MAX_NEAR = 5  # spellings of one word
_ONE_EDIT_LEN, _CAUTIOUS_LEN, _TWO_EDITS_LEN = 4, 5, 8
_MAX_CANDIDATES = 10_000
_ROWS_AT_ONCE = 199  # an older SQLite takes 999 parameters
_LAST_CHARACTER = "\U0010ffff"


def count_spellings(tables: Tables, board: int, changes: Mapping[Spelling, int]) -> None:
    """Add to the number of entities that hold each spelling, or subtract from it."""
    rows = [(board, word, term, word[::-1], n) for (word, term), n in sorted(changes.items()) if n]
    # Many rows to a statement: after each one, a thread may wait for the GIL with the index locked.
    for at in range(0, len(rows), _ROWS_AT_ONCE):
        some = rows[at : at + _ROWS_AT_ONCE]
        sql = f"""INSERT INTO dotboard_search_words AS known
                  VALUES {", ".join(["(?, ?, ?, ?, ?)"] * len(some))}
                  ON CONFLICT (board, word, term)
                  DO UPDATE SET holders = known.holders + excluded.holders"""
        tables.run(sql, *chain.from_iterable(some))
    sql = "DELETE FROM dotboard_search_words WHERE board = ? AND holders <= 0 AND word IN (...)"
    list(tables.run_in(sql, board, among=[word for (word, _), n in changes.items() if n < 0]))


class Guesses(NamedTuple):
    instead: Sequence[str]  # terms for the words that the boards lack
    longer: Sequence[str]  # completions of a last word that the boards also have as it stands


class Vocabulary:
    """The words of some boards, within one transaction."""

    def __init__(self, tables: Tables, boards: Sequence[int]) -> None:
        self._tables = tables
        self._words = f"dotboard_search_words WHERE board IN ({', '.join(map(str, boards))})"

    def guess(self, query: Query, ignored: Set[str], limit: int) -> Guesses:
        """`ignored` words are never guessed. `limit` is how many hits are wanted."""
        terms = {term for word in (*query.unquoted, *query.unfinished) for term in word.terms}
        sql = f"SELECT DISTINCT term FROM {self._words} AND word = term AND word IN (...)"
        known = {term for (term,) in self._tables.run_in(sql, among=sorted(terms))}
        misspelt = {w.spelling: w for w in query.unquoted if known.isdisjoint(w.terms)}

        instead: list[str] = []
        longer: list[str] = []
        for word in query.unfinished:
            if completions := self._completions(word, ignored, max(limit, ENOUGH_HOLDERS)):
                (instead if known.isdisjoint(word.terms) else longer).extend(completions)
                misspelt.pop(word.spelling, None)
        for word in list(misspelt.values())[:MAX_MISSPELT]:
            instead += self._corrections(word, ignored, query.is_sentence)
        return Guesses(_new(instead, query.terms), _new(longer, [*query.terms, *instead]))

    def _completions(self, word: Word, ignored: Set[str], enough: int) -> list[str]:
        sql = f"""SELECT word, term, sum(holders) FROM {self._words} AND word > ? AND word < ?
                  GROUP BY word, term ORDER BY length(word), word, term LIMIT ?"""
        bounds = word.spelling, word.spelling + _LAST_CHARACTER
        holders: dict[str, int] = {}
        for spelling, term, count in self._tables.run(sql, *bounds, 4 * MAX_COMPLETIONS):
            if len(holders) == MAX_COMPLETIONS or sum(holders.values()) >= enough:
                break
            if spelling not in ignored and term not in word.terms:
                holders[term] = max(count, holders.get(term, 0))
        return list(holders)

    def _corrections(self, word: Word, ignored: Set[str], cautious: bool) -> list[str]:
        """A sentence often has a correct word that the boards lack, so it calls for caution."""
        if any(map(str.isdigit, word.spelling)):
            return []  # a number or a code that is one digit off is another one
        initial = word.spelling[0] if cautious else ""
        for typed in dict.fromkeys((word.spelling, word.terms[0])):
            is_long_enough = len(typed) >= (_CAUTIOUS_LEN if cautious else _ONE_EDIT_LEN)
            if is_long_enough and (terms := self._near(typed, ignored, initial)):
                return terms
        # The stemmer leaves the plural of a short acronym alone, as in `prs`.
        return [word.spelling[:2]] if word.spelling[2:] == "s" else []

    def _near(self, typed: str, ignored: Set[str], initial: str) -> list[str]:
        """The terms of the nearest spellings. One slip leaves a word's start or its end intact."""
        edits = 1 if len(typed) < _TWO_EDITS_LEN else 2
        start, end = typed[: min(len(typed) // 2, 3)], typed[::-1][: min((len(typed) - 1) // 2, 3)]
        candidates: set[Spelling] = set()
        for column, intact in (("word", start), ("backwards", end)):
            sql = f"""SELECT DISTINCT word, term FROM {self._words} AND {column} BETWEEN ? AND ?
                      AND length({column}) BETWEEN ? AND ? LIMIT {_MAX_CANDIDATES}"""
            lengths = len(typed) - edits, len(typed) + edits
            candidates.update(self._tables.run(sql, intact, intact + _LAST_CHARACTER, *lengths))
        spellings = {
            (w, term): w for w, term in candidates if w.startswith(initial) and w not in ignored
        }
        near = process.extract(
            typed, spellings, scorer=OSA.distance, score_cutoff=edits, limit=None
        )
        return sorted({term for _, gap, (_, term) in near if gap == near[0][1]})[:MAX_NEAR]


def _new(terms: Sequence[str], asked: Sequence[str]) -> list[str]:
    return [term for term in dict.fromkeys(terms) if term not in asked]
