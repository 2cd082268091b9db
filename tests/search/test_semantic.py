"""With the real model, which is downloaded once."""

import json
import os
import socket
import subprocess
import sys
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


@pytest.fixture
def folder(tmp_path):
    for name, source in [("model.onnx", "onnx/model_quantized.onnx"), ("tokenizer.json",) * 2]:
        (tmp_path / name).write_bytes(Path(hub.hf_hub_download(MODEL, source)).read_bytes())
    return tmp_path


def load(folder, config, modules=("Transformer", "Pooling"), pooling=None):
    """The files have the forms in which sentence-transformers saves them."""
    from dotboard.search.embedding import Embedder

    listed = [
        {"path": f"{n}_{name}", "type": f"sentence_transformers.models.{name}"}
        for n, name in enumerate(modules)
    ]
    (folder / "modules.json").write_text(json.dumps(listed))
    (folder / "1_Pooling").mkdir(exist_ok=True)
    (folder / "1_Pooling/config.json").write_text(json.dumps(config))
    return Embedder(str(folder), pooling)


@pytest.mark.parametrize(
    ("config", "pooling"),
    [
        ({"pooling_mode": "cls"}, "first"),
        ({"pooling_mode": "mean"}, "mean"),
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, "first"),
        ({"pooling_mode_cls_token": False, "pooling_mode_mean_tokens": True}, "mean"),
    ],
)
def test_a_model_gets_the_pooling_that_it_was_saved_with(folder, config, pooling):
    assert load(folder, config).pooling == pooling


@pytest.mark.parametrize(
    ("config", "more", "message"),
    [
        ({"pooling_mode": "lasttoken"}, (), "pools by lasttoken"),
        ({"pooling_mode": ["cls", "mean"]}, (), "pools by cls and mean"),
        ({"pooling_mode_max_tokens": True}, (), "pools by max_tokens"),
        ({"pooling_mode": "mean"}, ("Dense",), "a Dense module"),
    ],
)
def test_a_pooling_that_we_lack_is_refused_unless_one_is_chosen(folder, config, more, message):
    modules = ("Transformer", "Pooling", *more)
    with pytest.raises(SearchError, match=message):
        load(folder, config, modules)

    assert load(folder, config, modules, "first").pooling == "first"


def test_a_hub_that_is_out_of_reach_is_named_with_no_retry(tmp_path):
    script = f"""
import time
from dotboard.search.embedding import Embedder
time.sleep = lambda _: exit("it waited to try again")
Embedder({MODEL!r})"""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        env = os.environ | {
            "HF_ENDPOINT": f"http://127.0.0.1:{closed.getsockname()[1]}",
            "HF_HUB_CACHE": str(tmp_path),
            "no_proxy": "127.0.0.1",
        }
        run = subprocess.run([sys.executable, "-c", script], env=env, capture_output=True)

    assert b"the model hub is out of reach" in run.stderr.splitlines()[-1]


def test_a_model_may_be_a_folder(folder):
    with open_index("memory://", SearchSettings(model=str(folder), chunk_len=9_000)) as index:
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
