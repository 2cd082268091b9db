"""What a chunk is found by, and how chunks are ranked: by terms, and by meaning if asked."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import Stemmer

from ..pacing import paced
from .clustering import Cluster, cluster
from .document import Document, digest
from .errors import SearchError
from .query import MAX_QUERY_LEN, Query, read_query
from .ranking import Tier, fused, in_tiers, reranked, stacked
from .settings import SearchSettings
from .snippet import Ranges, make_snippet
from .tables import Entry, IndexedBoard, Match, Tables, Wanted
from .terms import Analyzer, Spelling
from .vocabulary import Vocabulary

if TYPE_CHECKING:
    from .embedding import Embedder, Vectors
    from .nearest import Nearest

# Raise it when chunks or terms come out differently: every board is then indexed anew.
ANALYSIS_VERSION = 2
FUSION_DEPTH = 100


class Question(NamedTuple):
    text: str
    query: Query
    vector: "Vectors | None"


class Found(NamedTuple):
    matches: list[Match]
    terms: Sequence[str]  # the terms that were typed, and the guesses for misspelt ones
    longer: Sequence[str]  # completions, which matter only to a chunk with none of `terms`


class Engine:
    def __init__(self, settings: SearchSettings) -> None:
        self.analyzer = Analyzer(settings.languages)
        self._settings = settings
        self._embedder: Embedder | None = None
        self._nearest: Nearest | None = None
        if settings.model is not None:
            try:
                from . import embedding, nearest
            except ImportError as error:
                raise SearchError("a model needs: pip install 'dotboard[semantic]'") from error
            self._embedder = embedding.Embedder(str(settings.model), settings.pooling)
            self._nearest = nearest.Nearest(self._embedder.dimensions)
        self.fingerprint = digest(
            ANALYSIS_VERSION,
            Stemmer.version(),
            sorted(settings.languages),
            settings.chunk_len,
            settings.overlap,
            self._embedder and (self._embedder.fingerprint, self._embedder.pooling),
        )

    def entry(self, id: str, content: str, document: Document) -> tuple[Entry, set[Spelling]]:
        texts = document.searchable()
        readings = {piece: self.analyzer.read(text) for piece, text in paced(texts.items())}
        terms = {piece: reading.terms for piece, reading in readings.items()}
        vectors = None
        if self._embedder and self._nearest:
            vectors = self._nearest.pack(
                {n: self._embedder.embed(t) for n, t in paced(texts.items())}
            )
        spellings = {spelling for reading in readings.values() for spelling in reading.spellings}
        return Entry(id, content, document.encode(), vectors, terms), spellings

    def spellings(self, document: Document) -> set[Spelling]:
        """The spellings that `entry` gave for the document."""
        return {
            spelling
            for text in paced(document.searchable().values())
            for spelling in self.analyzer.read(text).spellings
        }

    def question(self, text: str) -> Question:
        text = text[:MAX_QUERY_LEN]
        query = read_query(text, self.analyzer)
        vector = self._embedder.embed(text) if self._embedder and query.terms else None
        return Question(text, query, vector)

    def find(
        self, tables: Tables, question: Question, boards: Sequence[IndexedBoard], limit: int
    ) -> Found:
        """The best `limit` chunks, or as many as `rerank` is to choose them from."""
        _, query, vector = question
        if not (query.terms and boards and limit):
            return Found([], [], [])
        if self._settings.rerank:
            limit = max(limit, self._settings.rerank_depth)
        depth = max(limit, FUSION_DEPTH) if self._nearest else limit
        numbers = [board.number for board in boards]
        ignored = self.analyzer.stop_words if len(query.unquoted) > 1 else set()
        instead, longer = Vocabulary(tables, numbers, self.spellings).guess(query, ignored, depth)
        tiers = {
            Tier.PHRASE: Wanted(query.terms if query.phrases else (), instead, query.phrases),
            Tier.TYPED: Wanted(query.terms, instead),
            Tier.GUESSED: Wanted([*instead, *longer]),
        }
        matches = stacked(in_tiers(tables, tiers, numbers, depth))
        if self._nearest and vector is not None:
            matches = fused(matches, self._nearest.match(tables, vector, boards, depth), depth)
        return Found(matches[:limit], [*query.terms, *instead], longer)

    def rerank(
        self, question: Question, matches: list[Match], text_of: Callable[[Match], str]
    ) -> list[Match]:
        """This may be slow, so call it outside a transaction."""
        rerank, depth = self._settings.rerank, self._settings.rerank_depth
        return reranked(matches, question.text, text_of, rerank, depth) if rerank else matches

    def snippet(self, text: str, found: Found) -> tuple[str, Ranges]:
        snippet, highlights = make_snippet(text, set(found.terms), self.analyzer)
        if highlights or not found.longer:
            return snippet, highlights
        return make_snippet(text, set(found.longer), self.analyzer)

    def clusters(self, texts: Sequence[str], vectors: Sequence[bytes | None]) -> list[Cluster]:
        cosines = self._nearest.cosines(vectors) if self._nearest else {}
        return cluster(texts, self.analyzer, cosines)

    def forget(self, board: str) -> None:
        if self._nearest:
            self._nearest.forget(board)
