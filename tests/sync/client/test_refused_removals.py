"""A removal of typed words does not carry them, and still comes back as params to do again."""

import pytest

from dotboard.crdt import ops
from dotboard.protocol import commands
from dotboard.schema import Field, Kind, Schema, SetOf, Text
from tests.sync.table import Table

NOTE = Kind({"tags": Field(SetOf(Text(20)))}, private=True)
NOTES = Schema("notes", {"note": NOTE}, phases=["write", "read"])


@pytest.mark.parametrize(("tag", "named", "left"), [("old", "old", ()), ("absent", None, ("old",))])
def test_a_refused_removal_can_be_done_again(tag, named, left):
    table = Table(schema=NOTES)
    vic, ann = table.seat("vic", "viewer"), table.seat("ann")
    note = ann.do(ops.Create("note", {"tags": ["old"]})).id
    table.settle()
    assert table.owner.orders(commands.SetPhase(phase="read")) == "ack"

    assert vic.tries(ops.Remove(note, "tags", tag)) == "forbidden"

    [rejection] = vic.rejections.values()
    assert rejection.params == ops.Remove(note, "tags", named)
    assert ann.tries(rejection.params) == "ack"
    assert ann.view().entities[note].values["tags"] == left
