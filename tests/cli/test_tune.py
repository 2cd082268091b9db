import json
import sys
from xml.etree import ElementTree

import pytest
from typer.testing import CliRunner

from dotboard.cli.app import app
from tests.search.helpers import write_dataset

# 700 characters: only chunks of 800 or more can hold it.
LONG_ANSWER = "Rollbacks need care. " + "Then we check one more thing here. " * 19 + "That is all."


@pytest.fixture
def tune(tmp_path):
    docs = {"ops.md": f"# Ops\n\n{LONG_ANSWER}\n", "food.md": "Lunch is at [bold]noon."}
    questions = [
        {"question": "How do rollbacks work?", "answer": LONG_ANSWER},
        {"question": "When is [/lunch]?", "doc": "food.md", "spans": [[18, 22]]},
    ]
    write_dataset(tmp_path, docs, questions)
    return lambda *options: CliRunner().invoke(app, ["tune", str(tmp_path), *options])


def test_json_reports_every_setting_and_recommends_one_that_cuts_nothing(tune):
    result = tune("--json", "--show")

    report = json.loads(result.stdout)
    assert [(r["chunker"], r["chunk_len"], r["overlap"], r["cut"]) for r in report["results"]] == [
        (chunker, *sizes)
        for sizes in [(300, 45, 0.5), (500, 75, 0.5), (800, 120, 0), (1200, 180, 0)]
        for chunker in ("plain", "structural")
    ]
    assert report["recommended"]["chunk_len"] == 800
    assert report["retrieved"][1]["chunks"][0]["text"] == "Lunch is at [bold]noon."
    assert "8/8 structural 1200/180" in result.stderr


def test_the_table_comes_with_a_verdict_the_retrieved_chunks_and_a_chart(tune, tmp_path):
    shown = tune("--show", "--chart", str(tmp_path / "chart.svg")).stdout

    assert "When is [/lunch]? (recall 100%)\n── 1 · food.md 0–23\nLunch is at [bold]noon." in shown
    assert "Recommended: structural 800/120" in shown
    assert "--chunk-len 800 --overlap 120" in shown
    assert "within noise" in shown
    assert len(ElementTree.parse(tmp_path / "chart.svg").findall(".//{*}polyline")) == 8


def test_a_growth_that_nothing_meets_is_said(tune):
    assert "Every setting grows by more than 0.5" in tune("--max-growth=0.5").stdout


def test_a_chart_that_cannot_be_written_is_refused_before_the_work(tune):
    result = tune("--chart=chart.png")

    assert result.exit_code == 2
    assert "1/8" not in result.stderr


def test_a_model_finds_an_answer_that_shares_no_word_with_its_question(tune, tmp_path):
    pytest.importorskip("onnxruntime", reason="the semantic extra is not installed")
    (tmp_path / "questions.jsonl").write_text('{"question": "midday meal", "answer": "noon"}')

    plain, fused = (
        json.loads(tune("--json", *options).stdout)["results"][0]["recall_top"]
        for options in ([], ["--model=Xenova/all-MiniLM-L6-v2"])
    )

    assert (plain, fused) == (0, 1)


def test_a_reranker_in_the_working_folder_is_measured(tmp_path, monkeypatch):
    docs = {f"{n}.md": f"Lunch, lunch {n}" for n in range(6)} | {"it.md": "Lunch is at noon today"}
    write_dataset(tmp_path, docs, [{"question": "lunch?", "answer": "noon"}] * 10)
    (tmp_path / "by_length.py").write_text("def score(query, texts): return map(len, texts)")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.path", [*sys.path])
    command = ["tune", ".", "--rerank", "by_length:score"]

    report = json.loads(CliRunner().invoke(app, [*command, "--json"]).stdout)

    assert report["reranked"]["recall_top"] == {"recall": 1, "gain": 1, "low": 1, "high": 1}
    assert report["reranked"]["recall_budget"]["gain"] == 0
    assert "top 5 with the reranker: 100.0% (+100.0%" in CliRunner().invoke(app, command).stdout


@pytest.mark.parametrize("name", ["absent:score", "json:absent", "a b"])
def test_a_reranker_that_cannot_be_imported_is_refused(tune, name):
    result = tune("--rerank", name)

    assert result.exit_code == 2
    assert "--rerank" in result.stderr
