"""Turn text into the terms that the index stores and a query asks for.

Words are folded and stemmed, each by the languages of its own script. Scripts without spaces
give every character and every pair of neighbours. A compound, such as `user_id` or `userId`, gives
both its parts and the whole.
"""

import threading
import unicodedata
from collections.abc import Iterator, Sequence, Set
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import regex
import Stemmer

from .errors import SearchError
from .folding import MAX_WORD_LEN, bare, normal
from .stop_words import STOP_WORDS

_CACHED_LEN = 20

_SPACELESS = r"\p{Han}\p{Hiragana}\p{Katakana}ーｰﾞﾟ\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LETTER = rf"[[\p{{L}}\p{{N}}]--[{_SPACELESS}]]"
_WORD = rf"{_LETTER}(?:{_LETTER}++|[\p{{M}}\xad\u200d]|['’](?={_LETTER}))*+(?:(?:\+\+|#)(?!\w))?"
_PART = rf"(?P<word>[vV](?=\d++\.\d))?(?P<word>{_WORD})"  # so that 1.2 finds v1.2
_JOINER = r"(?:[-‐‑./@\u200c]|[_:]{1,2})"
_FLAG = r"\p{Regional_Indicator}{2}|🏴[\U000e0020-\U000e007f]++"
_UNIT = regex.compile(
    rf"(?P<run>(?:[[{_SPACELESS}]&&[\p{{L}}\p{{N}}]]\p{{M}}*+)++)"
    rf"|{_PART}(?:{_JOINER}{_PART})*+"
    rf"|(?P<word>{_FLAG}|\p{{Extended_Pictographic}})",
    regex.VERSION1,
)
_GRAPHEME = regex.compile(r"\X")
_ENGLISH_ENDING = regex.compile(r"(?i)['’](?:[stdm]|re|ve|ll)$")
_INNER_EDGE = regex.compile(
    r"['’]"  # L'équipe, Jira'da
    r"|(?<=\p{Lu}{2})s(?!\p{Ll})"  # PRs
    r"|(?<=\p{Ll}\p{M}*)(?=\p{Lu})"  # userId
    r"|(?<=[\p{Lu}\d])(?=\p{Lu}(?!s(?!\p{Ll}))\p{Ll})"  # HTTPServer
    r"|$"
)

# Each language's scripts, as Unicode's character names begin. Any other language is in Latin
# script.
_SCRIPTS = {
    "arabic": ("ARABIC",),
    "armenian": ("ARMENIAN",),
    "greek": ("GREEK",),
    "hindi": ("DEVANAGARI",),
    "nepali": ("DEVANAGARI",),
    "persian": ("ARABIC",),
    "russian": ("CYRILLIC",),
    "serbian": ("CYRILLIC", "LATIN"),
    "tamil": ("TAMIL",),
    "yiddish": ("HEBREW",),
}

Token = tuple[str, int, int]  # a term, and the start and end of the text that gave it
Spelling = tuple[str, str]  # a folded word that a user might type, and the term that it stands for


class Word(NamedTuple):
    spelling: str  # folded and not stemmed; empty in a script without spaces
    terms: tuple[str, ...]  # phrases are made of the first
    start: int
    end: int


class Unit(NamedTuple):
    """A word, several words joined by punctuation, or a run of a script without spaces."""

    words: Sequence[Word]
    inner: Sequence[Word]  # `user` and `Id` in `userId`
    joined: Sequence[Word]  # `nodejs` for `Node.js`. The longest is last.

    def everything(self) -> list[Word]:
        return [*self.words, *self.inner, *self.joined]


class Reading(NamedTuple):
    """What the index keeps of a text."""

    terms: list[str]  # one for each word in order, so that phrases can be found; then the others
    spellings: set[Spelling]


class _Piece(NamedTuple):
    """What stands between two spaces."""

    tokens: tuple[Token, ...]
    in_order: tuple[str, ...]
    others: tuple[str, ...]
    spellings: tuple[Spelling, ...]


class Analyzer:
    def __init__(self, languages: Sequence[str]) -> None:
        if unknown := [name for name in languages if name not in Stemmer.algorithms()]:
            known = ", ".join(Stemmer.algorithms())
            raise SearchError(f"there is no stemmer for {unknown[0]!r}; choose from {known}")
        self._stemmers = [
            (_SCRIPTS.get(name, ("LATIN",)), Stemmer.Stemmer(name, 0)) for name in sorted(languages)
        ]
        self.stop_words = {word for name in languages for word in STOP_WORDS.get(name, ())}
        self._lock = threading.Lock()  # a stemmer keeps state while it works
        self._remembered = lru_cache(maxsize=50_000)(self._analyze)

    def read(self, text: str) -> Reading:
        pieces = list(map(self._piece, text.split()))
        terms = [term for piece in pieces for term in piece.in_order]
        terms += [term for piece in pieces for term in piece.others]
        return Reading(terms, {spelling for piece in pieces for spelling in piece.spellings})

    def tokens(self, text: str, wanted: Set[str]) -> Iterator[Token]:
        """Where the `wanted` terms stand in the text."""
        at = 0
        for piece in text.split():
            at = text.index(piece, at)
            for term, start, end in self._piece(piece).tokens:
                if term in wanted:
                    yield term, at + start, at + end
            at += len(piece)

    def units(self, text: str) -> Iterator[Unit]:
        for match in _UNIT.finditer(text):
            if match["run"]:
                yield _characters_and_pairs(match[0], match.start())
            elif words := self._words(text, match.spans("word")):
                inner = [span for word in words for span in _inner_spans(text, word)]
                yield Unit(words, self._words(text, inner), self._words(text, _joined_spans(words)))

    def _piece(self, piece: str) -> _Piece:
        """Most of what stands between two spaces has been seen before."""
        return self._remembered(piece) if len(piece) <= _CACHED_LEN else self._analyze(piece)

    def _analyze(self, piece: str) -> _Piece:
        in_order: list[str] = []
        others: list[str] = []
        every: list[Word] = []
        for unit in self.units(piece):
            rest = [*unit.inner, *unit.joined]
            in_order += [word.terms[0] for word in unit.words]
            others += [word.terms[0] for word in rest]
            every += [*unit.words, *rest]
        others += [term for word in every for term in word.terms[1:]]
        tokens = [(term, word.start, word.end) for word in every for term in word.terms]
        # A stem counts as a spelling too, so that `delpoy` is near a board's "deployment".
        spellings = {(word.spelling, word.terms[0]) for word in every if word.spelling}
        spellings |= {(term, term) for word in every if word.spelling for term in word.terms}
        return _Piece(tuple(tokens), tuple(in_order), tuple(others), tuple(spellings))

    def _words(self, text: str, spans: Sequence[tuple[int, int]]) -> list[Word]:
        words = []
        for start, end in spans:
            accented = normal(text[start : min(end, start + MAX_WORD_LEN)])
            if (spelling := bare(accented)) and (stems := self._stems(spelling, accented)):
                words.append(Word(spelling, stems, start, end))
        return words

    def _stems(self, spelling: str, accented: str) -> tuple[str, ...]:
        script = unicodedata.name(spelling[0], "")
        with self._lock:
            # A stemmer needs the accents, and people leave them out: keep both outcomes.
            stems = [
                bare(stemmer.stemWord(form))
                for form in dict.fromkeys((spelling, accented))
                for scripts, stemmer in self._stemmers
                if script.startswith(scripts)
            ]
        distinct = dict.fromkeys(stem.replace("'", "") for stem in stems or [spelling])
        return tuple(filter(None, distinct))


def _inner_spans(text: str, word: Word) -> list[tuple[int, int]]:
    written = _ENGLISH_ENDING.sub("", text[word.start : min(word.end, word.start + MAX_WORD_LEN)])
    spans, start = [], 0
    for edge in _INNER_EDGE.finditer(written):
        if 1 < edge.start() - start < len(written):
            spans.append((word.start + start, word.start + edge.start()))
        start = edge.end()
    return spans


def _joined_spans(words: Sequence[Word]) -> list[tuple[int, int]]:
    """Each pair of neighbours, and then all. Digits are not joined to digits: 1.2 is not 12."""
    pairs = [
        (left.start, right.end)
        for left, right in pairwise(words)
        if not (left.spelling[-1].isdigit() and right.spelling[0].isdigit())
    ]
    whole = [(words[0].start, words[-1].end)] if 1 < len(pairs) == len(words) - 1 else []
    return [(start, end) for start, end in pairs + whole if end - start <= MAX_WORD_LEN]


def _characters_and_pairs(run: str, at: int) -> Unit:
    characters = []
    for grapheme in _GRAPHEME.findall(run):
        characters.append(Word("", (normal(grapheme[:MAX_WORD_LEN]),), at, at + len(grapheme)))
        at += len(grapheme)
    pairs = [Word("", (a.terms[0] + b.terms[0],), a.start, b.end) for a, b in pairwise(characters)]
    return Unit(characters, (), pairs)
