"""The page empties a group that it merges or dissolves, and puts it behind one of its stickers."""

import pytest

from dotboard.crdt import Replica, ops
from dotboard.exchange import export_board
from dotboard.protocol import Settings
from tests.exchange.boards import columns, load

pytestmark = pytest.mark.parametrize("format", ["md", "csv"])


@pytest.fixture
def ann():
    return Replica("ann")


@pytest.fixture
def sticker(ann):
    return ann.do(ops.CreateSticker("Slow", ann.place("start"))).id


@pytest.fixture
def group(ann, sticker):
    column, key = ann.view().entities[sticker].place
    return ann.do(ops.CreateGroup("Builds", (column, f"{key}1"))).id


def exported(ann, format):
    return export_board(ann.view(), Settings(), format), f"export.{format}"


def test_only_json_has_an_empty_group(ann, group, format):
    ann.do(ops.Move(group, ann.place("stop")))

    assert columns(*exported(ann, format)) == {"start": ["Slow"], "stop": [], "continue": []}
    assert columns(*exported(ann, "json"))["stop"] == [("Builds", [])]


def test_its_discussion_goes_to_its_sticker(ann, sticker, group, format):
    ann.do(ops.Splice(sticker, "notes", 0, 0, "Since May"))
    ann.do(ops.Splice(group, "notes", 0, 0, "No cache"))
    ann.do(ops.Create("comment", {"on": group, "text": "Why?"}))
    ann.do(ops.Create("reaction", {"on": group, "emoji": "👍"}))
    ann.do(ops.Create("action", {"about": group, "text": "Cache"}))

    view, _ = load(*exported(ann, format))

    assert "Builds" not in exported(ann, format)[0]
    [slow] = view.children("start")
    assert slow.values["notes"] == "Since May\n\nNo cache"
    assert {one.kind for one in view.referring(slow.id)} == {"comment", "reaction", "action"}


@pytest.mark.parametrize("reason", ["no sticker", "a vote", "long notes"])
def test_it_stays_if_something_would_be_lost_with_it(ann, sticker, group, format, reason):
    ann.do(ops.Splice(group, "notes", 0, 0, "No cache"))
    most = ann.view().schema.kinds["sticker"].fields["notes"].type.text_len
    causes = {
        "no sticker": ops.Delete(sticker),
        "a vote": ops.Vote(group),
        "long notes": ops.Splice(sticker, "notes", 0, 0, "a" * (most - 9)),
    }
    ann.do(causes[reason])

    view, _ = load(*exported(ann, format))

    assert [view.entities[id].values["notes"] for id in view.groups] == ["No cache"]
