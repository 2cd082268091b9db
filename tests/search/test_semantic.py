"""With the real model, which is downloaded once."""

from pathlib import Path

import pytest

from dotboard.search import SearchError, SearchSettings, open_index
from tests.search.helpers import found, put

pytest.importorskip("onnxruntime", reason="the semantic extra is not installed")
hub = pytest.importorskip("huggingface_hub", reason="the semantic extra is not installed")

MODEL = "Xenova/all-MiniLM-L6-v2"
NOTES = {
    "deploys": "Deploys are slow",
    "coffee": "The coffee machine is broken",
    "ticket": "See INC4471 for details",
    "empty": "",
}


def test_meaning_finds_what_shares_no_word_and_follows_edits(url, memory):
    put(memory, NOTES)
    assert found(memory, "no espresso today") == []

    with open_index(url, SearchSettings(model=MODEL)) as index:
        put(index, NOTES)
        assert found(index, "no espresso today")[0] == "coffee"
        assert found(index, "INC4471")[0] == "ticket"
        assert found(index, "") == []

        put(index, {"coffee": [], "tea": "We ran out of cappuccino", "long": "word, \ud83d" * 300})
        assert found(index, "no espresso today")[0] == "tea"
        assert "coffee" not in found(index, "coffee machine")
        assert found(index, "shipping a release takes ages")[0] == "deploys"

        index.drop("b")
        put(index, {})
        assert found(index, "no espresso today") == []


def test_a_model_may_be_a_folder(tmp_path):
    from dotboard.search.embedding import Embedder

    Embedder(MODEL)  # fills the cache
    for name, source in [("model.onnx", "onnx/model_quantized.onnx"), ("tokenizer.json",) * 2]:
        cached = hub.hf_hub_download(MODEL, source, local_files_only=True)
        (tmp_path / name).write_bytes(Path(cached).read_bytes())

    with open_index("memory://", SearchSettings(model=str(tmp_path), chunk_len=9_000)) as index:
        put(index, NOTES | {"past the model's limit": "word " * 1_500})
        assert found(index, "no espresso today")[0] == "coffee"


@pytest.mark.parametrize(("folder", "message"), [("", "needs tokenizer"), ("x", "no such folder")])
def test_a_folder_without_a_model_is_explained(tmp_path, folder, message):
    with pytest.raises(SearchError, match=message):
        open_index("memory://", SearchSettings(model=str(tmp_path / folder)))


def test_other_pooling_gives_other_vectors_and_so_another_index(tmp_path):
    def scores(pooling):
        with open_index(url, SearchSettings(model=MODEL, pooling=pooling)) as index:
            was_indexed = index.position("b") is not None
            put(index, NOTES)
            return was_indexed, [hit.score for hit in index.search("no espresso today", ["b"])]

    url = f"sqlite:///{tmp_path}/boards.db"
    (_, default), mean, first = map(scores, (None, "mean", "first"))

    assert mean == (True, default)
    assert not first[0]
    assert first[1] != pytest.approx(default)


def test_a_whole_phrase_stays_first_beside_the_model():
    with open_index("memory://", SearchSettings(model=MODEL)) as index:
        put(index, {"apart": "Call", "whole": "Tomatoes, beans and rice for whoever is on call"})

        assert found(index, '"on call"') == ["whole", "apart"]
