"""A field type is one class. This one is defined only here, and the library handles it."""

from dataclasses import dataclass
from datetime import date

import pytest
from hypothesis import settings

from dotboard.crdt import InvalidOperation, Replica, ops
from dotboard.crdt.fields import FIELD_TYPES, FieldType
from dotboard.protocol import decode_state, encode_state
from dotboard.schema import Field, Kind, Schema, Text
from dotboard.testing.gate import check_laws


@dataclass(frozen=True)
class Day(FieldType):
    """A program sees a `date`, and a state holds its ISO 8601 text."""

    tag = "day"

    first_year: int = 1

    def fault(self, value):
        try:
            is_valid = str(day := date.fromisoformat(value)) == value
        except (TypeError, ValueError):
            is_valid = False
        return None if is_valid and day.year >= self.first_year else "must be a date"

    def example(self, choices):
        return choices.pick([date(2027, 3, 1), date(2027, 3, 2), date.max])

    def encode(self, value):
        return value.isoformat() if isinstance(value, date) else value

    def decode(self, stored):
        return date.fromisoformat(stored)

    def to_json(self, value):
        return value.isoformat()


@pytest.fixture
def schema(monkeypatch):
    monkeypatch.setitem(FIELD_TYPES, Day.tag, Day)
    fields = {
        "title": Field(Text(20)),
        "due": Field(Day(2000), default=None),
        "start": Field(Day(), merge="variants", default=date(2027, 1, 1)),
    }
    return Schema("planner", {"card": Kind(fields)})


def test_the_new_type_keeps_the_five_laws(schema):
    check_laws(schema=schema, settings=settings(max_examples=40))


def test_a_schema_with_the_new_type_comes_back_from_json(schema):
    assert Schema.from_json(schema.to_json()) == schema
    assert schema.data["kinds"]["card"]["fields"]["due"] == {
        "shape": {"type": "day", "first_year": 2000},
        "default": None,
    }


def test_a_program_writes_and_reads_its_own_form_of_a_value(schema):
    ann = Replica("ann", schema=schema)

    card = ann.do(ops.Create("card", {"title": "Ship", "due": date(2027, 3, 1)})).id
    ann.do(ops.Write(card, {"start": date(2027, 2, 1)}))

    bob = Replica("bob", decode_state(encode_state(ann.state)), schema=schema)
    values = bob.view().entities[card].values
    assert (values["due"], values["start"]) == (date(2027, 3, 1), date(2027, 2, 1))
    assert schema.field_at("card", "due").to_json(values["due"]) == "2027-03-01"
    with pytest.raises(InvalidOperation, match="card due must be a date"):
        ann.do(ops.Write(card, {"due": date(1999, 1, 1)}))
