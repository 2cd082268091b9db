"""The generated classes at run time, and the names that cannot be written as code."""

from dataclasses import FrozenInstanceError

import pytest

from dotboard.crdt import InvalidOperation, Replica, ops
from dotboard.schema import Field, Flag, Kind, Schema, SchemaError, Text
from dotboard.typed.python import python_source
from dotboard.typed.typescript import typescript_source
from tests.typed.board_types import PLANNER

exec(python_source(PLANNER), generated := {"__name__": __name__})
Card, Label = generated["Card"], generated["Label"]


@pytest.fixture
def board():
    return Replica("ann", schema=PLANNER)


def test_all_gives_the_live_entities_of_one_kind_oldest_first(board):
    assert Label.all(board.view()) == []
    ids = [board.do(Label.create(name=str(number))).id for number in range(12)]
    board.do(ops.Delete(ids[0]))

    assert [label.id for label in Label.all(board.view())] == ids[1:]
    assert Label.of(board.view().deleted[ids[0]]).name == "0"


def test_get_says_why_it_finds_nothing(board):
    made = board.do(Label.create(name="bug"))

    with pytest.raises(InvalidOperation, match="is of kind label, not card"):
        Card.get(board.view(), made.id)
    with pytest.raises(InvalidOperation, match="no live label 'bo:1'"):
        Label.get(board.view(), "bo:1")
    with pytest.raises(InvalidOperation, match=r"pass its `\.id`"):
        Label.get(board.view(), made)


def test_a_misspelt_field_is_named_without_a_checker_too(board):
    with pytest.raises(InvalidOperation, match="label has no field 'nmae'"):
        board.do(Label.create(nmae="bug"))


def test_an_entity_cannot_be_changed_and_its_class_can_be_extended(board):
    class Loud(Label):
        def shout(self):
            return self.name.upper()

    id = board.do(Loud.create(name="bug")).id
    label = Loud.get(board.view(), id)

    assert label.shout() == "BUG"
    with pytest.raises(FrozenInstanceError):
        label.name = "feature"


def test_a_board_that_lacks_a_field_is_named_as_the_cause():
    old = Replica("ann", schema=Schema("planner", {"label": Kind({"text": Field(Text(9))})}))
    old.do(ops.Create("label", {"text": "bug"}))

    with pytest.raises(SchemaError, match="label has no field 'name': upgrade the board"):
        Label.all(old.view())


@pytest.mark.parametrize(
    ("write", "kinds", "fields", "says"),
    [
        (python_source, "to-do to_do", "a", "'to-do' and 'to_do' would both be named ToDo"),
        (typescript_source, "card Card", "a", "'card' and 'Card' would both be named Card"),
        (python_source, "card", "a-b a_b", "kind 'card': 'a-b' and 'a_b' would both be named a_b"),
        (python_source, "card", "from from_", "'from' and 'from_' would both be named from_"),
        (typescript_source, "card", "id id_", "'id' and 'id_' would both be named id_"),
    ],
)
def test_names_that_would_be_one_in_the_code_are_refused(write, kinds, fields, says):
    kind = Kind(dict.fromkeys(fields.split(), Field(Flag())))

    with pytest.raises(SchemaError, match=says):
        write(Schema("clash", dict.fromkeys(kinds.split(), kind)))
