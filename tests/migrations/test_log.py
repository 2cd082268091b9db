"""An operation that release 0.2 logged has the parts that it had then.

`entries_of_0.2.json` was written by that release, on an open board. The actor `m` makes each
operation, and writes to entities of `a` and `z`, whose ids sort before and after its own.
"""

import json
from pathlib import Path

import pytest

from dotboard.crdt.operation import read_operation
from dotboard.crdt.retro.parts import parts_of
from dotboard.schema import OPEN
from dotboard.sync.log.entries import START, Record, to_entry, to_record

ENTRIES = json.loads(Path(__file__).with_name("entries_of_0.2.json").read_text())


def converted(logged):
    return to_entry(Record(1, b"", "", bytes.fromhex(logged["body"])))


def classes(logged):
    return "+".join(part.partition("(")[0] for part in logged["parts"])


@pytest.mark.parametrize("logged", ENTRIES, ids=classes)
def test_an_entry_keeps_its_parts_and_their_sequence_numbers(logged):
    event = converted(logged).event

    parts = parts_of(read_operation(event.delta), OPEN, event.kinds.get)

    assert [repr(part.params) for part in parts] == logged["parts"]
    assert event.parts == logged["records"]


def test_a_creation_among_writes_to_earlier_and_later_ids_leaves_each_its_kind():
    event = converted(max(ENTRIES, key=lambda logged: logged["records"])).event

    assert event.kinds == {"a:1": "sticker", "z:2": "group", "z:3": "action"}


@pytest.mark.parametrize("logged", ENTRIES, ids=classes)
def test_a_converted_entry_can_be_written_again_as_an_erasure_does(logged):
    entry = converted(logged)

    assert to_entry(to_record(entry, START)) == entry
