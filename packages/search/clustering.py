"""Cluster similar texts, and name each cluster by the words that its texts share.

Two texts are as similar as the cosine of their words, weighted by rarity, or of their vectors.
The two most similar clusters merge, for as long as their texts are similar enough on average.
"""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence, Set
from itertools import combinations
from typing import NamedTuple

from .folding import bare
from .stop_words import FILLERS
from .terms import Analyzer

MAX_MEMBERS = 30
MAX_WORDS = 60  # of one text
SIMILAR = 0.15
# Unrelated sentences have cosines up to about 0.3, and related sentences from about 0.45.
_UNRELATED_COSINE, _RELATED_COSINE = 0.3, 0.45
_TITLE_WORDS = 3

Pairs = dict[tuple[int, int], float]  # by the numbers of two texts, the lower first


class Cluster(NamedTuple):
    title: str
    members: list[int]


def cluster(
    texts: Sequence[str], analyzer: Analyzer, cosines: Mapping[tuple[int, int], float]
) -> list[Cluster]:
    """The largest first. `cosines` are those of the texts' vectors, where there is a model."""
    plain = {bare(word) for word in analyzer.stop_words | FILLERS}
    words = [_words(text, analyzer, plain) for text in texts]
    similar = _by_words(words)
    for pair, cosine in cosines.items():
        scaled = SIMILAR * (cosine - _UNRELATED_COSINE) / (_RELATED_COSINE - _UNRELATED_COSINE)
        if scaled > similar.get(pair, 0.0):
            similar[pair] = scaled
    found = sorted(_merged(len(texts), similar), key=lambda members: (-len(members), members))
    return [Cluster(_title([words[n] for n in members]), members) for members in found]


def _words(text: str, analyzer: Analyzer, plain: Set[str]) -> dict[str, str]:
    """Each telling term, and how the text first writes it."""
    words: dict[str, str] = {}
    for unit in analyzer.units(text):
        # Without spaces, pairs of characters stand for words.
        for word in unit.everything() if unit.words[0].spelling else unit.joined:
            written = text[word.start : word.end]
            is_plain = word.spelling in plain and (text.isupper() or not written.isupper())
            if len(written) > 1 and not (is_plain or written.isdigit()) and len(words) < MAX_WORDS:
                words.setdefault(word.terms[0], written)
    return words


def _by_words(words: Sequence[Mapping[str, str]]) -> Pairs:
    holders = defaultdict(list)
    for number, terms in enumerate(words):
        for term in terms:
            holders[term].append(number)
    # A word that one text alone has is the rarest, but says little about where the text belongs.
    squared = {
        term: math.log(1 + len(words) / len(held)) ** 2 * (1 if len(held) > 1 else 0.5)
        for term, held in holders.items()
    }
    lengths = [math.sqrt(sum(squared[term] for term in terms)) for terms in words]
    similar: Pairs = defaultdict(float)
    for term, held in holders.items():
        # A word in more texts than two groups can hold is typical of the whole board, so it is
        # ignored.
        for a, b in combinations(held if len(held) <= 2 * MAX_MEMBERS else (), 2):
            similar[a, b] += squared[term] / (lengths[a] * lengths[b])
    return similar


def _merged(count: int, similar: Pairs) -> list[list[int]]:
    """Average linkage. A merged cluster gets a new number, which outdates its parts' pairs."""
    members = {number: [number] for number in range(count)}
    sums: dict[int, dict[int, float]] = {number: {} for number in members}
    for (a, b), similarity in similar.items():
        sums[a][b] = sums[b][a] = similarity
    queue = [(-similarity, a, b) for (a, b), similarity in similar.items() if similarity >= SIMILAR]
    heapq.heapify(queue)
    while queue:
        _, a, b = heapq.heappop(queue)
        if a in members and b in members and len(members[a] + members[b]) <= MAX_MEMBERS:
            new, count = count, count + 1
            members[new] = sorted(members.pop(a) + members.pop(b))
            of_a, of_b, sums[new] = sums.pop(a), sums.pop(b), {}
            for other in (of_a.keys() | of_b.keys()) & members.keys():
                sums[other][new] = sums[new][other] = of_a.get(other, 0) + of_b.get(other, 0)
                average = sums[new][other] / (len(members[new]) * len(members[other]))
                if average >= SIMILAR:
                    heapq.heappush(queue, (-average, other, new))
    return [held for held in members.values() if len(held) > 1]


def _title(words: Sequence[Mapping[str, str]]) -> str:
    """The words that most of the texts share, in the order and the form that they first come in."""
    counts = Counter(term for terms in words for term in terms)
    most = max([2, *counts.values()])
    shared = [
        next(terms[term] for terms in words if term in terms)
        for term, count in counts.items()
        if count == most
    ]
    whole = [word for word in shared if not any(word in other for other in set(shared) - {word})]
    title = " ".join(whole[:_TITLE_WORDS])
    return title[:1].upper() + title[1:] if title.partition(" ")[0].islower() else title
