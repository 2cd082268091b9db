"""Read a query: its terms, its phrases, and the words that may be misspelt or unfinished."""

from collections.abc import Sequence
from typing import NamedTuple

import regex

from .tables import Phrase
from .terms import Analyzer, Unit, Word

MAX_QUERY_LEN = 2_000
MAX_QUERY_TERMS = 96
MAX_PHRASES = 16
SENTENCE_WORDS = 4  # a query with this many, besides stop words, is read more cautiously

_QUOTED = regex.compile(r'["“„«「][^"“”„«»「」]*+["”“»」]')
# "user_id" and "v2" are code, but "long-term", "U.S." and "2011-12" are prose.
_CODE = regex.compile(r"_|\p{L}.*\d")


class Query(NamedTuple):
    terms: Sequence[str]
    phrases: Sequence[Phrase]  # a chunk that holds one of these comes first
    unquoted: Sequence[Word]  # each may be misspelt
    unfinished: Sequence[Word]  # the last word, alone and as the end of a compound
    is_sentence: bool


def read_query(text: str, analyzer: Analyzer) -> Query:
    units, shouted = list(analyzer.units(text)), text.isupper() and len(text.split()) > 1

    def telling(words: list[Word]) -> list[Word]:
        """The words that are not stop words. If there are none, all the words."""
        return [word for word in words if tells(text[word.start : word.end])] or words

    def tells(word: str) -> bool:
        is_acronym = len(word) > 1 and word.isupper() and not shouted  # "IT", and not "it"
        return is_acronym or word.lower() not in analyzer.stop_words

    asked = telling([word for unit in units for word in unit.everything()])
    phrases: list[Phrase] = []
    quoted: list[range] = []
    for quote in _QUOTED.finditer(text):
        words = [w for unit in units for w in unit.words if quote.start() < w.start < quote.end()]
        phrases.append(_phrase(words))
        asked += telling(words)
        quoted.append(range(*quote.span()))
    loose = {word for word in asked if not any(word.start in span for span in quoted)}
    units_asked = [unit for unit in units if loose.intersection(unit.everything())]
    is_sentence = len(units_asked) >= SENTENCE_WORDS
    for unit in units_asked:
        if not is_sentence or _CODE.search(text, unit.words[0].start, unit.words[-1].end):
            phrases += _as_identifier(unit)

    ends = [*units[-1].words[-1:], *units[-1].joined[-1:]] if units else []
    return Query(
        terms=list(dict.fromkeys(term for word in asked for term in word.terms))[:MAX_QUERY_TERMS],
        phrases=list(filter(None, dict.fromkeys(phrases)))[:MAX_PHRASES],
        unquoted=[w for unit in units for w in unit.words if w.spelling and w in loose],
        unfinished=[w for w in ends if w.spelling and w.end == len(text) and w in loose],
        is_sentence=is_sentence,
    )


def _as_identifier(unit: Unit) -> list[Phrase]:
    """The ways in which `user_id` or `userId` may stand whole in a text: apart, or as one word."""
    first, last = unit.words[0], unit.words[-1]
    if not first.spelling:
        return []
    if len(unit.words) > 1:
        whole = [w for w in unit.joined if (w.start, w.end) == (first.start, last.end)]
        return [_phrase(unit.words), _phrase(whole)]
    if len(unit.inner) > 1 and "'" not in first.spelling:
        return [_phrase(unit.inner), _phrase(unit.words)]
    return []


def _phrase(words: Sequence[Word]) -> Phrase:
    return tuple(word.terms[0] for word in words[:MAX_QUERY_TERMS])
