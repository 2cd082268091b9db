"""Each board's words as they are spelt, from which unfinished and misspelt words are guessed.

A word is counted by the entities that hold it, and goes with the last of them. A guess reads only
the boards that are searched, so it tells nothing of other boards, or of text that is gone.
Nor does it count the entities that the search excludes.
"""

from collections.abc import Callable, Mapping, Sequence, Set
from itertools import chain, groupby, islice
from typing import NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import OSA

from ..pacing import paced
from .document import Document
from .query import Query
from .tables import Tables
from .terms import Spelling, Word

MAX_COMPLETIONS = 50
ENOUGH_HOLDERS = 200  # no longer completion is tried once the shorter are in this many entities
MAX_MISSPELT = 8  # words of one query
MAX_NEAR = 5  # spellings of one word
_ONE_EDIT_LEN, _CAUTIOUS_LEN, _TWO_EDITS_LEN = 4, 5, 8
_MAX_LONGER = 4 * MAX_COMPLETIONS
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

    def __init__(
        self,
        tables: Tables,
        boards: Sequence[int],
        spellings_of: Callable[[Document], Set[Spelling]],
    ) -> None:
        self._tables, self._boards, self._spellings_of = tables, boards, spellings_of
        self._spellings: dict[tuple[int, str], Set[Spelling]] = {}
        self._words = f"dotboard_search_words WHERE board IN ({', '.join(map(str, boards))})"

    def guess(self, query: Query, ignored: Set[str], limit: int) -> Guesses:
        """`ignored` words are never guessed. `limit` is how many hits are wanted."""
        terms = {term for word in (*query.unquoted, *query.unfinished) for term in word.terms}
        sql = f"""SELECT term, sum(holders) FROM {self._words} AND word = term AND word IN (...)
                  GROUP BY term"""
        stored = self._tables.run_in(sql, among=sorted(terms))
        known = {term for term, count in stored if self._holders((term, term), count)}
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
                  GROUP BY word, term ORDER BY length(word), word, term
                  {self._limit(_MAX_LONGER)}"""
        bounds = word.spelling, word.spelling + _LAST_CHARACTER
        holders: dict[str, int] = {}
        stored = self._tables.run(sql, *bounds)
        counted = ((w, term, self._holders((w, term), count, enough)) for w, term, count in stored)
        for spelling, term, count in islice((row for row in counted if row[2]), _MAX_LONGER):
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
        candidates: dict[Spelling, int] = {}
        for column, intact in (("word", start), ("backwards", end)):
            sql = f"""SELECT word, term, sum(holders) FROM {self._words}
                      AND {column} BETWEEN ? AND ? AND length({column}) BETWEEN ? AND ?
                      GROUP BY {column}, word, term {self._limit(_MAX_CANDIDATES)}"""
            lengths = len(typed) - edits, len(typed) + edits
            found = self._tables.run(sql, intact, intact + _LAST_CHARACTER, *lengths)
            candidates |= {(word, term): count for word, term, count in found}
        spellings = {
            (w, term): w for w, term in candidates if w.startswith(initial) and w not in ignored
        }
        near = process.extract(
            typed, spellings, scorer=OSA.distance, score_cutoff=edits, limit=None
        )
        for _, equally_near in groupby(near, key=lambda found: found[1]):
            held = (one for _, _, one in equally_near if self._holders(one, candidates[one]))
            if terms := sorted({term for _, term in held}):
                return terms[:MAX_NEAR]
        return []

    def _limit(self, rows: int) -> str:
        """The words of excluded entities must not crowd the others out."""
        return "" if self._tables.excluded else f"LIMIT {rows}"

    def _holders(self, spelling: Spelling, stored: int, enough: int = 1) -> int:
        """How many of a spelling's `stored` holders are not excluded, or `enough` if more are.

        The index lists the holders of a term, and only their texts tell how they spell it.
        """
        excluded = self._tables.excluded
        holders = self._tables.holders(spelling[1], self._boards) if excluded else []
        left_out = [(board, id) for board, id in holders if id in excluded.get(board, ())]
        if not left_out or stored - len(left_out) >= enough:
            return min(stored, enough)
        if 2 * len(left_out) < len(holders):
            return min(stored - sum(self._has(one, spelling) for one in paced(left_out)), enough)
        others = paced(set(holders).difference(left_out))
        return len(list(islice((one for one in others if self._has(one, spelling)), enough)))

    def _has(self, entity: tuple[int, str], spelling: Spelling) -> bool:
        if entity not in self._spellings:
            document = Document.decode(self._tables.document(*entity) or b"")
            self._spellings[entity] = self._spellings_of(document)
        return spelling in self._spellings[entity]


def _new(terms: Sequence[str], asked: Sequence[str]) -> list[str]:
    return [term for term in dict.fromkeys(terms) if term not in asked]
