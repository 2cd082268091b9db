"""Put matches in order. Tiers come one after another, and a score orders the matches of a tier."""

import math
from collections.abc import Callable, Iterable, Sequence
from enum import IntEnum
from itertools import groupby

from .errors import SearchError
from .settings import Reranker
from .tables import Match, Tables, Wanted


class Tier(IntEnum):
    PHRASE = 0  # holds a quoted phrase or an identifier whole
    TYPED = 1  # holds a word of the query
    GUESSED = 2  # holds only completions and near spellings


def in_tiers(
    tables: Tables, tiers: dict[Tier, Wanted], boards: Sequence[int], limit: int
) -> list[Match]:
    """A tier is searched only if those above it leave room."""
    found: dict[tuple[int, str, int], Match] = {}
    for tier, wanted in tiers.items():
        if wanted.terms and len(found) < limit:
            for match in tables.match(wanted, boards, limit):
                found.setdefault(match[:3], match._replace(tier=tier))
    return list(found.values())[:limit]


def stacked(matches: Iterable[Match]) -> list[Match]:
    """In order, with each tier's scores raised above those of the tiers below."""
    ordered = sorted(matches, key=lambda match: (match.tier, -match.score))
    raised: list[Match] = []
    for _, tier in groupby(reversed(ordered), key=lambda match: match.tier):
        floor = raised[-1].score if raised else 0.0
        raised += [match._replace(score=floor + match.score) for match in tier]
    return raised[::-1]


def fused(by_terms: list[Match], by_meaning: list[Match], depth: int) -> list[Match]:
    """Average the two scores, each scaled to run from 0, for a chunk left out, to 1.

    Unlike a fusion of ranks, this keeps the lead of a chunk that alone has a rare word. Phrases
    stay first, and the other tiers become one.
    """
    scores: dict[tuple[int, str, int], float] = {}
    for ranking in filter(None, (by_terms, by_meaning)):
        floor = ranking[-1].score if len(ranking) == depth else 0.0
        spread = ranking[0].score - floor
        for match in ranking:
            share = (match.score - floor) / spread if spread else 1.0
            scores[match[:3]] = scores.get(match[:3], 0.0) + share / 2
    phrases = {match[:3] for match in by_terms if match.tier == Tier.PHRASE}
    return stacked(
        Match(*chunk, score, Tier.PHRASE if chunk in phrases else Tier.TYPED)
        for chunk, score in scores.items()
    )


def reranked(
    matches: list[Match], query: str, text_of: Callable[[Match], str], rerank: Reranker, depth: int
) -> list[Match]:
    """The first `depth` matches, ordered within their tiers by `rerank`; then the others."""
    first, rest = matches[:depth], matches[depth:]
    if len(first) < 2:
        return matches
    texts = [_encodable(text_of(match)) for match in first]
    try:
        scores = list(map(float, rerank(_encodable(query), texts)))
    except Exception as error:  # its message may quote a board's text, and this one is logged
        raise SearchError(f"the reranker failed with {type(error).__name__}") from error
    if len(scores) != len(texts) or not all(map(math.isfinite, scores)):
        raise SearchError(
            f"the reranker must give one finite number for each of {len(texts)} texts"
        )
    least, floor = min(scores) - 1, rest[0].score if rest else 0.0
    rescored = (m._replace(score=score - least) for m, score in zip(first, scores, strict=True))
    return [match._replace(score=match.score + floor) for match in stacked(rescored)] + rest


def _encodable(text: str) -> str:
    """A tokeniser raises on a lone surrogate."""
    return text.encode(errors="replace").decode()
