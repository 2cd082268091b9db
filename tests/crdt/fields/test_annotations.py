"""What a field type says of its values' types. `tests/typed` shows that the checkers agree."""

from dotboard.crdt.fields import FIELD_TYPES, Choice, FieldType, Plain, SetOf, Text


def test_every_field_type_says_its_own_annotation():
    assert [cls for cls in FIELD_TYPES.values() if cls.annotation is FieldType.annotation] == []


def test_a_type_that_says_nothing_takes_any_value():
    assert Plain(Text(10)).annotation.python == "typing.Any"


def test_a_set_passes_on_the_options_of_its_items():
    annotation = SetOf(Choice(["low", "high"])).annotation

    assert (annotation.python, annotation.typescript) == ("tuple[{}, ...]", "readonly {}[]")
    assert annotation.options == ("low", "high")
