"""A field type is one class. These two are defined only here, and the library handles them."""

from dataclasses import dataclass
from datetime import date

import pytest
from hypothesis import settings

from dotboard.crdt import InvalidOperation, Replica, State, ops
from dotboard.crdt.doc import Doc
from dotboard.crdt.fields import FIELD_TYPES, FieldType, Integer
from dotboard.crdt.operation import check_operation, read_operation
from dotboard.crdt.register import live
from dotboard.protocol import decode_state, encode_state
from dotboard.schema import Field, Kind, Schema, Text
from dotboard.testing.gate import LawViolation, check_laws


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
        return choices.pick(["2027-03-01", "2027-03-02", "9999-12-31"])

    def encode(self, value):
        return value.isoformat() if isinstance(value, date) else value

    def decode(self, stored):
        return date.fromisoformat(stored)


@dataclass(frozen=True)
class Total(FieldType):
    """Each actor writes their own share, and the shares add up."""

    tag = "total"
    replaces_others = False
    implied_default = 0

    def fault(self, value):
        return Integer(-100, 100).fault(value)

    def example(self, choices):
        return choices.pick([-1, 0, 1, 2])

    def combine(self, values):
        return sum(values)

    def invert(self, field, held, actor):
        return (sum(entry[3] for entry in live(held) if entry[1] == actor),)


@pytest.fixture
def schema(monkeypatch):
    for field_type in (Day, Total):
        monkeypatch.setitem(FIELD_TYPES, field_type.tag, field_type)
    fields = {
        "title": Field(Text(20)),
        "due": Field(Day(2000), default=None),
        "start": Field(Day(), merge="variants", default=date(2027, 1, 1)),
        "likes": Field(Total()),
    }
    return Schema("planner", {"card": Kind(fields)})


def test_the_new_types_keep_the_five_laws(schema):
    check_laws(schema=schema, settings=settings(max_examples=40))


def test_the_laws_catch_a_type_whose_lone_value_does_not_give_itself(schema, monkeypatch):
    monkeypatch.setattr(Total, "combine", lambda self, values: len(values))

    with pytest.raises(LawViolation, match="wrong likes field"):
        check_laws(schema=schema, settings=settings(max_examples=40, phases=["generate"]))


def test_a_schema_with_the_new_types_comes_back_from_json(schema):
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


def test_writes_that_replace_nobody_add_up_and_are_undone_one_by_one(schema):
    ann = Replica("ann", schema=schema)
    card = ann.do(ops.Create("card", {"title": "Ship", "likes": 2})).id
    bob = Replica("bob", ann.state, schema=schema)
    [before] = schema.field_at("card", "likes").invert(bob.state.fields["likes"][card], "bob")

    bob.do(ops.Write(card, {"likes": 3}))
    assert bob.view().entities[card].values["likes"] == 5

    bob.do(ops.Write(card, {"likes": before}))
    assert bob.view().entities[card].values["likes"] == 2


def test_a_server_refuses_a_write_that_would_replace_the_share_of_another(schema):
    ann = Replica("ann", schema=schema)
    card = ann.do(ops.Create("card", {"title": "Ship", "likes": 2})).id
    delta = State(fields={"likes": {card: (((2, "bob", 1, 0),), (("ann", 1),))}})

    with pytest.raises(InvalidOperation, match="card likes cannot replace another's"):
        check_operation(read_operation(delta), Doc(ann.state).entities.get, schema)
