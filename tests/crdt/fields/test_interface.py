"""What the built-in field types answer through `Field`."""

import json
from random import Random

import pytest

from dotboard.crdt import Replica, ops
from dotboard.crdt.fields import FIELD_TYPES, Plain, SharedText
from dotboard.crdt.register import EMPTY
from dotboard.crdt.schema.parts import CUSTOM_FIELD
from dotboard.schema import (
    RETRO,
    Choice,
    Color,
    Counter,
    Date,
    Field,
    File,
    Flag,
    Integer,
    Json,
    Number,
    Place,
    Point,
    Ref,
    SetOf,
    Text,
    Time,
    User,
)

NOTES = Field(Text(3), merge="characters")
SHAPES = [
    Text(3),
    Integer(1, 9),
    Flag(),
    Choice(["S", "M"]),
    Color(),
    Place(),
    Point(),
    Ref("card"),
    Number(0, 1),
    Date(),
    Time(),
    User(),
    Json(100),
    File(9, types=["image/*"]),
    Counter(),
    SetOf(User()),
    SetOf(Text(3)),
    SetOf(File(9)),
    SetOf(Ref("card")),
]
FIELDS = [*map(Field, SHAPES), Field(Text(3), default=None), CUSTOM_FIELD, NOTES]
each_field = pytest.mark.parametrize("field", FIELDS, ids=lambda field: type(field.type).__name__)


class SeededChoices:
    def __init__(self):
        self.pick = Random(1).choice

    def text(self):
        return self.pick(["", "a", "a longer text"])

    def column(self):
        return "todo"

    def id(self, kinds):
        return f"{kinds[0]}:1"


def examples(field):
    choices = SeededChoices()
    return [field.encode(field.example(choices)) for _ in range(60)]


def register(*writes):
    return tuple((9 - at, actor, 1, value) for at, (actor, value) in enumerate(writes)), ()


def test_every_type_is_among_the_fields_of_these_tests():
    assert {type(field.type) for field in FIELDS} == {*FIELD_TYPES.values(), Plain, SharedText}


@each_field
def test_examples_are_valid_and_come_back_from_json(field):
    assert len(set(examples(field))) > 1 or field.type.target_kinds
    for value in examples(field):
        assert field.fault(value) is None
        data = json.loads(json.dumps(field.to_json(field.decode(value))))
        assert field.encode(field.from_json(data)) == value


@each_field
def test_only_a_type_that_says_so_has_words_or_targets(field):
    assert any(map(field.words, examples(field))) == field.type.holds_words
    assert any(map(field.users, examples(field))) == field.type.holds_users
    assert any(map(field.targets, examples(field))) == bool(field.type.target_kinds)


@pytest.mark.parametrize(
    ("field", "value", "words"),
    [
        (Field(Text(9)), "Ship", "Ship"),
        (Field(Text(9), default=""), "", None),
        (Field(Text(9), default=None), None, None),
        (Field(Integer(0, 9)), 0, "0"),
        (Field(Flag()), False, "no"),
        (Field(Place()), ("todo", "V"), None),
        (Field(Ref("card")), "ann:1", "The card"),
        (Field(Ref("card")), "ann:2", None),
    ],
)
def test_a_value_in_words(field, value, words):
    assert field.describe(value, {"ann:1": "The card"}.get) == words


def test_undo_writes_back_what_showed():
    held = register(("ann", "a"), ("bob", "b"))

    assert Field(Text(9)).values(held) == ("a",)
    assert Field(Text(9), merge="variants").values(held) == ("a", "b")
    assert Field(Text(9), default="none").values(EMPTY) == ("none",)
    assert Field(Text(9)).writers(held) == {"ann", "bob"}


@pytest.mark.parametrize(
    ("field", "anns", "left"),
    [
        (Field(Text(9)), "mine", ""),
        (Field(Text(9), default=None), "mine", None),
        (CUSTOM_FIELD, (1, "mine"), None),
        (CUSTOM_FIELD, 7, 7),
        (Field(Color()), "red", "red"),
    ],
)
def test_redacting_blanks_the_typed_words_of_one_actor_and_nothing_else(field, anns, left):
    held = register(("ann", anns), ("bob", "blue"))

    assert field.redact(held, {"ann"}) == register(("ann", left), ("bob", "blue"))


def test_redacting_a_shared_text_removes_the_characters_of_one_actor(ann, bob, sticker, shared):
    shared(ops.Splice(sticker, "notes", 0, 0, "mine"))
    bob.do(ops.Splice(sticker, "notes", 2, 0, "yours"))
    field, state = RETRO.field_at("sticker", "~notes"), bob.state
    held = state.fields["~notes"][sticker]

    fields = {**state.fields, "~notes": {sticker: field.redact(held, {"ann"})}}

    after = Replica("cy", state._replace(fields=fields))
    assert after.view().entities[sticker].values["notes"] == "yours"
    assert field.writers(held) == {"ann", "bob"}


@pytest.mark.parametrize(
    ("kind", "key"), [(None, "color"), ("sticker", "unknown"), ("sticker", "notes")]
)
def test_a_key_that_the_schema_does_not_know_is_redacted_as_typed_text(kind, key):
    assert RETRO.field_at(kind, key).redact(register(("ann", "x")), {"ann"}) == register(
        ("ann", "")
    )
    assert not RETRO.field_at(kind, "~color").takes_writes


def test_search_is_given_the_fields_that_are_one_text():
    assert RETRO.kinds["sticker"].text_fields == ("text", "notes")
