"""What the log tells of files, where they meet transactions, cascades and erasure."""

import pytest

from dotboard.crdt import ops
from dotboard.crdt.fields.file import FileInfo
from dotboard.schema import AtMost, Field, File, Kind, Place, Schema, SetOf
from dotboard.sync.log.entries import Uploaded
from tests.sync.table import Table

CARD = Kind({"place": Field(Place("list")), "files": Field(SetOf(File(10)))})
LIST = Kind({"place": Field(Place(), default=None)})
LISTS = Schema("lists", {"list": LIST, "card": CARD}, limits=[AtMost(2, "card")])
FILE = FileInfo("Diagnosis.txt", "text/plain", 1, "ab" * 32, "cd" * 16)


@pytest.fixture
def table():
    table = Table(schema=LISTS)
    table.server.request(Uploaded(FILE.id, FILE.stored, "ann"))
    return table


@pytest.fixture
def place(ann):
    return ann.makes("list"), "V"


def holders(table):
    return table.server.board.uploads[FILE.id].holders


def test_a_further_holder_does_not_copy_the_earlier_ones(table, ann, place):
    first, before = ann.makes("card", place=place, files=[FILE]), holders(table)

    second = ann.makes("card", place=place, files=[FILE])

    assert holders(table) is before
    assert before.keys() == {first, second}


def test_a_refused_transaction_leaves_a_file_to_its_uploader(table, ann, bob, place):
    with ann.transaction():
        for _ in range(3):
            ann.do(ops.Create("card", {"place": place, "files": [FILE]}))
    table.settle()

    assert holders(table) == {}
    assert bob.tries(ops.Create("card", {"place": place, "files": [FILE]})) == "unknown_target"


@pytest.mark.parametrize("is_restored", [False, True])
def test_forgetting_drops_a_file_whose_holder_has_cascaded(table, ann, place, is_restored):
    ann.makes("card", place=place, files=[FILE])
    ann.tries(ops.Delete(place[0]))
    if is_restored:
        ann.undo()
        table.settle()

    table.forget()

    assert (FILE.id in table.server.board.uploads) == is_restored


def test_an_erased_file_goes_from_a_removal_that_found_nothing(table, ann, bob, place):
    ann.makes("card", place=place, files=[FILE])
    assert bob.tries(ops.Remove(bob.makes("card", place=place), "files", FILE)) == "ack"

    table.forget("ann")

    assert not any(b"Diagnosis" in record.body for record in table.log)
