"""Score one way of chunking: index a data set with it, and ask every question."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

from .dataset import Dataset, Question, Span
from .document import Chunker, Document
from .engine import Engine
from .sqlite import SqliteDatabase
from .vocabulary import count_spellings

TOP = 5
BUDGET_LEN = 2_000
_DEPTH = 50  # enough hits to fill the budget, even with short chunks


class Outcome(NamedTuple):
    """What became of one question."""

    recall_top: float  # the share of the answer's characters in the first TOP hits
    recall_budget: float  # the same share, in the first BUDGET_LEN characters of hits
    cut: bool  # some part of the answer is whole in no chunk
    retrieved: Sequence[Span]  # the first TOP hits

    @property
    def not_found(self) -> bool:
        """The answer is whole in some chunk, but the ranking missed it."""
        return not self.cut and not self.recall_top


@dataclass(frozen=True, slots=True)
class Score:
    outcomes: Sequence[Outcome]
    chunks: int
    growth: float  # characters in chunks, over characters in documents

    def mean(self, measure: str) -> float:
        return fmean(self.each(measure))

    def each(self, measure: str) -> list[float]:
        return [getattr(outcome, measure) for outcome in self.outcomes]


def evaluate(
    dataset: Dataset, chunker: Chunker, engine: Engine, step: Callable[[], None] = lambda: None
) -> Score:
    """`step` is called after each document and each question."""
    documents: dict[str, Document] = {}
    chunks: dict[str, list[Span]] = {}
    outcomes = []
    with closing(SqliteDatabase(None)) as database, database.transaction(write=True) as tables:
        number = tables.advance("dataset", "", engine.fingerprint)
        boards = tables.boards(["dataset"])
        for name, text in dataset.docs.items():
            document = documents[name] = Document.cut([text], chunker)
            entry, spellings = engine.entry(name, "", document)
            tables.add(number, [entry])
            count_spellings(tables, number, dict.fromkeys(spellings, 1))
            chunks[name] = [Span(name, piece.start, piece.end) for piece in document.pieces]
            step()
        for question in dataset.questions:
            asked = engine.question(question.text)
            matches = engine.find(tables, asked, boards, _DEPTH).matches
            matches = engine.rerank(asked, matches, lambda m: documents[m.id].in_context(m.piece))
            ranked = [chunks[match.id][match.piece] for match in matches]
            outcomes.append(_judge(question, ranked, chunks))
            step()
    engine.forget("dataset")
    sizes = [chunk.end - chunk.start for of_doc in chunks.values() for chunk in of_doc]
    return Score(outcomes, len(sizes), sum(sizes) / sum(map(len, dataset.docs.values())))


def _judge(question: Question, ranked: list[Span], chunks: dict[str, list[Span]]) -> Outcome:
    def is_whole(span: Span) -> bool:
        return any(c.start <= span.start and span.end <= c.end for c in chunks[span.doc])

    return Outcome(
        recall_top=_recall(question, ranked[:TOP]),
        recall_budget=_recall(question, list(_within_budget(ranked))),
        cut=not all(any(map(is_whole, part)) for part in question.answer),
        retrieved=ranked[:TOP],
    )


def _within_budget(ranked: list[Span]) -> Iterable[Span]:
    room = BUDGET_LEN
    for doc, start, end in ranked:
        if room > 0:
            yield Span(doc, start, min(end, start + room))
        room -= end - start


def _recall(question: Question, retrieved: list[Span]) -> float:
    def covered(span: Span) -> int:
        return len(
            {
                at
                for doc, start, end in retrieved
                if doc == span.doc
                for at in range(max(start, span.start), min(end, span.end))
            }
        )

    best = [max(part, key=covered) for part in question.answer]
    return sum(map(covered, best)) / sum(span.end - span.start for span in best)
