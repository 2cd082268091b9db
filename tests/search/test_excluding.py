"""A search within some entities gives what an index of those entities alone would give."""

import random
from dataclasses import replace

import pytest

from dotboard.search import SearchSettings, open_index
from dotboard.search.document import digest
from dotboard.search.index import search_within
from tests.search.helpers import put

WORDS = """deploy deploys deployed deployment deplore depot delay delays relay review reviews
    reviewer revise user_id userId the merger merge merged marge layoffs layout"""
QUERIES = [
    *WORDS.split(),
    *("dep", "de", "rev", "lay", "m", "delpoy", "deploi ", "mergr", "layofs", "reveiws"),
    *('"the merger"', '"deploy review" delay', "deploy review merge lay", "xylophone"),
]


def texts(rng, prefix, count, words):
    return {
        f"{prefix}:{n}": " ".join(rng.choices(words, k=rng.choice([1, 2, 5, 9, 150])))
        for n in range(count)
    }


def hits(index, query, boards, readable):
    found = search_within(index, query, boards, readable, 30, 1)
    return [replace(h, board="", chunk_id="", score=round(h.score, 9)) for h in found]


def assert_same_as_alone(index, seed, queries):
    rng, words = random.Random(seed), WORDS.split()
    shown = texts(rng, "a", rng.choice([3, 25]), rng.sample(words, 9))
    secret = texts(rng, "s", rng.choice([4, 40]), words)
    secret["s:crowd"] = " ".join(
        f"de{a}{b}" for a in "abcdefghijk" for b in "abcdefghijklmnopqrstu"
    )
    stale = {"a:stale": "The layoffs of the merger"}
    put(index, shown, "alone", replace=True)
    put(index, secret | stale | shown, "mixed", replace=True, restricted=True)
    put(index, texts(rng, "o", 3, rng.sample(words, 3)), "other", replace=True)
    readable = {id: digest(text) for id, text in (shown | {"a:stale": "Reworded"}).items()}

    for query in queries:
        for more in ([], ["other"]):
            expected = hits(index, query, ["alone", *more], {})
            assert hits(index, query, ["mixed", *more], {"mixed": readable}) == expected, query
    assert hits(index, "merger", ["mixed"], {"mixed": None}) != hits(index, "merger", ["alone"], {})


@pytest.mark.parametrize("seed", range(3))
def test_no_hit_score_order_or_guess_depends_on_an_excluded_text(index, seed):
    assert_same_as_alone(index, seed, QUERIES)


def test_nor_does_a_search_by_meaning():
    pytest.importorskip("onnxruntime", reason="the semantic extra is not installed")
    with open_index("memory://", SearchSettings(model="Xenova/all-MiniLM-L6-v2")) as index:
        assert_same_as_alone(index, 1, ["people are fired", "shipping", "dep"])


def test_a_restricted_board_gives_nothing_to_a_search_that_does_not_say_what_it_may_use(index):
    put(index, {"a:1": "The merger"}, restricted=True)

    assert index.search("merger", ["b"]) == []
    assert hits(index, "merger", ["b"], {"b": {}}) == []
