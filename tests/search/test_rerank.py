import math

import pytest

from dotboard.search import SearchError, SearchSettings, open_index
from tests.search.helpers import found, put

NOTES = {f"a:{n}": "Deploys lag" + " a lot" * n for n in range(6)}


def longest_first(query, texts):
    return [len(text) - 1_000 for text in texts]


def test_the_best_chunks_are_reordered_and_the_others_follow(url):
    with open_index(url, SearchSettings(rerank=longest_first, rerank_depth=3)) as index:
        put(index, NOTES)

        hits = index.search("deploy", ["b"])

        assert [hit.id for hit in hits] == ["a:2", "a:1", "a:0", "a:3", "a:4", "a:5"]
        assert [hit.score for hit in hits] == sorted({hit.score for hit in hits}, reverse=True)
        assert found(index, "deploy", limit=1) == ["a:2"]


def test_a_reranker_needs_no_new_index_and_may_use_it(index, url):
    put(index, {"a": "# Ops\n" + "Filler words. " * 70 + "Deploys \ud83d", "b": "Deploys"})
    asked = []

    def rerank(query, texts):
        asked.append((query, texts, reranking.position("b")))
        return range(len(texts))

    with open_index(url, SearchSettings(rerank=rerank)) as reranking:
        assert found(reranking, "the deploys?") == ["a", "b"]
        assert found(reranking, "absent") == []

    [(query, (short, long), position)] = asked
    assert (query, short, position) == ("the deploys?", "Deploys", "1")
    assert (long[:4], long[-9:]) == ("Ops\n", "Deploys ?")


def test_a_whole_phrase_stays_first():
    with open_index("memory://", SearchSettings(rerank=longest_first)) as index:
        put(index, {"whole": "On call", "apart": "Call the customer on Monday"})

        assert found(index, '"on call"') == ["whole", "apart"]


@pytest.mark.parametrize(
    ("rerank", "message"),
    [
        (lambda query, texts: [1.0], "one finite number for each of 6 texts"),
        (lambda query, texts: [math.nan] * len(texts), "one finite number"),
        (lambda query, texts: None, "failed with TypeError$"),
        (lambda query, texts: texts, "failed with ValueError$"),
    ],
)
def test_a_faulty_reranker_is_named_and_no_text_is_quoted(rerank, message):
    with open_index("memory://", SearchSettings(rerank=rerank)) as index:
        put(index, NOTES)

        with pytest.raises(SearchError, match=message):
            index.search("deploy", ["b"])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"rerank": "a-model"}, "must be a function"),
        ({"rerank_depth": 0}, "from 2 to 1,000"),
        ({"model": "m", "pooling": "max"}, "'mean' or 'first', not 'max'"),
        ({"pooling": "first"}, "set model too"),
    ],
)
def test_a_wrong_setting_is_explained(settings, message):
    with pytest.raises(SearchError, match=message):
        SearchSettings(**settings)
