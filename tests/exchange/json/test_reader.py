import json
from pathlib import Path

import pytest

from dotboard.crdt import Replica
from dotboard.exchange import ExchangeError, export_board, read_board
from dotboard.protocol import Settings
from dotboard.schema import RETRO
from tests.exchange.boards import columns, load

COLUMNS = [{"id": "a"}, {"id": "b"}]
ONE = {"id": "ann:1", "text": "One", "place": ["a", "V"]}
TWO = {"id": "ann:2", "text": "Two", "place": ["a", "W"]}


def document(**members):
    return json.dumps({"version": 2, "columns": COLUMNS} | members)


def test_a_program_may_leave_out_ids_and_places():
    text = document(stickers=[{"text": "New", "column": "a", "votes": 2.0}, ONE])
    view, _ = load(text, "a.json")

    assert columns(text, "a.json") == {"a": ["One", "New"], "b": []}
    assert [item.votes for item in view.columns["a"]] == [0, 2]


def test_a_text_that_was_changed_in_the_file_wins_and_the_old_one_stays():
    view, _ = load(document(stickers=[ONE | {"variants": ["Old"]}]), "a.json")

    assert view.stickers["ann:1"].variants == ("One", "Old")


def test_a_field_that_is_used_is_declared():
    view, settings = load(document(stickers=[ONE | {"fields": {"x.at": [1, 2]}}]), "a.json")

    assert (settings.fields, view.stickers["ann:1"].fields) == (("x.at",), {"x.at": (1, 2)})


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (document()[:-3], "line 1, column .*: not valid JSON"),
        ("[]", "not a board"),
        (document(version=True), "not a board"),
        (document(version=3, news=[]), "upgrade dotboard"),
        ('{"version": 1, "columns": [], "columns": []}', "has 'columns' twice"),
        ('{"version": ' + "1" * 5_000 + "}", "too many digits"),
        (document(stikers=[]), "at stikers: Extra inputs"),
        (document(vote_limit=-1), "vote_limit"),
        (document(stickers=[ONE | {"text": 1}]), "at stickers.0.text"),
        (document(stickers=[ONE | {"text": "\ud800"}]), "stickers.0.*(surrogate|unicode)"),
        (document(stickers=[ONE | {"id": "one"}]), "stickers.0: an id must be"),
        (document(stickers=[ONE | {"id": "_server:1"}]), "the id '_server:1' is taken"),
        (document(stickers=[ONE, ONE]), "stickers.1: the id 'ann:1' is taken"),
        (document(stickers=[ONE], votes={"ann:1": "ann:1"}), "the id 'ann:1' is taken"),
        (document(stickers=[ONE | {"place": ["c", "V"]}]), "has none with the id 'c'"),
        (document(stickers=[ONE | {"place": ["a", "!"]}]), "must be an order key"),
        (document(stickers=[ONE | {"column": "b"}]), 'its "column" is not that of its "place"'),
        (document(stickers=[ONE | {"group": "ann:9"}]), "nothing in the file has the id 'ann:9'"),
        (document(stickers=[ONE | {"group": "ann:2"}, TWO]), 'its "group" is not one of'),
        (document(stickers=[ONE | {"fields": {"x.a": 0.5}}]), "stickers.0: sticker x.a must be"),
        (document(stickers=[ONE | {"votes": 0}], votes={"b:1": "ann:1"}), "count of votes is 0"),
        (document(stickers=[ONE | {"votes": -1}]), "count of votes is -1"),
        (document(columns=[{"id": "a", "items": ["ann:1"]}]), "nothing in the file has the id"),
        (
            document(columns=[COLUMNS[0], {"id": "b", "items": ["ann:1"]}], stickers=[ONE]),
            "lists stickers.0, which says that it is elsewhere",
        ),
        (
            document(columns=[{"id": "a", "items": ["ann:2", "ann:1"]}], stickers=[ONE, TWO]),
            "columns.0.items: it is not in the order",
        ),
    ],
    ids=lambda text: text[-40:],
)
def test_a_document_that_is_broken_or_at_odds_with_itself_is_refused(text, cause):
    with pytest.raises(ExchangeError, match=cause):
        load(text, "a.json")


def test_the_example_in_the_manual_is_a_board():
    manual = (Path(__file__).parents[3] / "docs" / "import-export.md").read_text(encoding="utf-8")
    example = manual.partition("```json")[2].partition("```")[0]

    exported = json.loads(export_board(*load(example, "a.json"), "json"))

    left_out = {"schema": RETRO.data, "entities": [], "absent": [], "trash": []}
    assert exported | {"trash": []} == json.loads(json.dumps(json.loads(example) | left_out))


@pytest.mark.parametrize("setting", ["anonymous", "secret_ballot"])
def test_a_privacy_setting_comes_back(setting):
    settings = Settings(**{setting: True})

    exported = export_board(Replica("ann").view(), settings, "json")

    assert read_board(exported.encode()).settings == settings
