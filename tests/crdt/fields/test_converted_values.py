"""The types whose values a state holds as text: numbers, dates, times, users and JSON."""

import copy
import struct
from datetime import UTC, date, datetime, timedelta, timezone

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dotboard.crdt import InvalidOperation, Replica, ops
from dotboard.crdt.canonical_json import canonical, is_canonical, parsed
from dotboard.schema import Date, Field, Json, Kind, Number, Schema, SchemaError, Time, User

FIELDS = {
    "points": Field(Number(0, 100), merge="variants", default=0.5),
    "due": Field(Date(), default=None),
    "at": Field(Time(), default=None),
    "owner": Field(User()),
    "style": Field(Json(40), default={"width": [1.5]}),
}
CARDS = Schema("cards", {"card": Kind(FIELDS)})


def made(**values):
    ann = Replica("ann", schema=CARDS)
    return ann, ann.do(ops.Create("card", values)).id


def shown(**values):
    ann, card = made(**values)
    return ann.view().entities[card].values


def test_a_program_reads_what_it_wrote():
    values = {"points": 0.1, "due": date(2027, 3, 1), "owner": "bob", "style": {"a": [1, None]}}

    assert shown(**values) == values | {"at": None}


def test_a_string_in_a_json_field_stays_a_string():
    assert shown(style="[1]")["style"] == "[1]"


def test_a_time_is_cut_to_the_millisecond_and_shown_in_utc():
    given = datetime(2027, 3, 1, 1, 0, 0, 999_999, timezone(timedelta(hours=2)))

    for form in (given, given.isoformat()):
        at = shown(at=form)["at"]
        assert (at, at.tzinfo) == (datetime(2027, 2, 28, 23, 0, 0, 999_000, UTC), UTC)


@pytest.mark.parametrize(("one", "other"), [(1, 1.0), (0, -0.0)])
def test_equal_numbers_are_one_value(one, other):
    assert made(points=one)[0].summary() == made(points=other)[0].summary()
    assert made(style=[one])[0].state == made(style=(other,))[0].state


@given(st.floats(allow_nan=False, allow_infinity=False).filter(bool))
def test_a_number_keeps_every_bit(number):
    assert struct.pack("d", float(canonical(number))) == struct.pack("d", number)


@pytest.mark.parametrize(
    ("name", "values", "takes"),
    [
        (
            "points",
            [float("nan"), float("inf"), 100.1, -1, True, "1", 10**400],
            "a finite number from 0 up to 100",
        ),
        ("due", [datetime(2027, 3, 1), "20270301", "2027-02-29", 1], "a date with no time"),
        ("at", [datetime(2027, 3, 1), date(2027, 3, 1), "2027-03-01T10:00"], "a date and a time"),
        ("at", ["0001-01-01T00:00+01:00"], "a date and a time"),
        ("owner", ["", "a" * 201, 7, "a\0"], "a user's id"),
        ("style", [{1: 2}, {1}, [float("nan")], "\ud83d", 2**60 + 1, date.min], "JSON"),
        ("style", ["é" * 20], "at most 40 bytes of JSON, not 42"),
    ],
)
def test_a_wrong_value_is_refused_with_the_field_and_what_it_takes(name, values, takes):
    for value in values:
        with pytest.raises(InvalidOperation, match=f"card {name} must be {takes}"):
            made(**{name: value})


def test_json_that_holds_itself_is_refused():
    endless = []
    endless.append(endless)

    with pytest.raises(InvalidOperation, match="nested 32 deep at most"):
        made(style=endless)


def test_the_json_of_a_view_cannot_be_changed_and_its_copy_can():
    style = shown()["style"]

    with pytest.raises(TypeError, match="deepcopy"):
        style["width"].append(2)
    own = copy.deepcopy(style)
    own["width"].append(2)

    assert (style, own) == ({"width": [1.5]}, {"width": [1.5, 2]})


def test_an_editor_names_the_variants_that_it_saw_as_numbers():
    ann, card = made(points=1.5)
    bob = Replica("bob", ann.state, schema=CARDS)

    bob.do(ops.Write(card, {"points": 2}), replacing=bob.view().entities[card].variants)

    assert bob.view().entities[card].variants["points"] == (2.0,)


def test_the_schema_comes_back_from_json_with_its_defaults():
    assert Schema.from_json(CARDS.to_json()) == CARDS
    assert CARDS.data["kinds"]["card"]["fields"]["style"]["default"] == {"width": (1.5,)}


@pytest.mark.parametrize(
    ("field", "cause"),
    [
        (Field(Number(2, 1)), "max must be a finite number from 2"),
        (Field(Number("0", 1), default=1), "min must be a finite number"),
        (Field(Number(0, 1), default="1"), "its default must be a finite number"),
        (Field(User(), default="ann"), "can only be None"),
        (Field(Json(0)), "max_bytes must be an integer"),
        (Field(Json(99), default=[[[[[]]]]]), "nested 4 deep"),
    ],
)
def test_a_mistake_in_a_schema_is_named(field, cause):
    with pytest.raises(SchemaError, match=cause):
        Schema("cards", {"card": Kind({"one": field})})


@pytest.mark.parametrize(
    ("shape", "value", "words"),
    [
        (Number(), 3.0, "3"),
        (Time(), datetime(2027, 3, 1, 9, 30, tzinfo=UTC), "2027-03-01T09:30:00Z"),
        (Json(20), {"b": [1.0], "a": None}, '{"a":null,"b":[1]}'),
    ],
)
def test_a_value_in_words(shape, value, words):
    assert shape.describe(value, {}.get) == words


def test_json_takes_no_integer_that_a_double_would_round():
    with pytest.raises(InvalidOperation, match=r"card style must be JSON: .* finite doubles"):
        made(style=[2**60 + 1])


def test_a_text_that_is_no_json_is_not_canonical():
    assert not is_canonical("{")


def test_a_json_value_can_be_a_key_as_a_limit_needs():
    assert {parsed('{"a":[1]}'): 1}[parsed('{"a":[1]}')] == 1


def test_a_json_field_may_have_no_default():
    schema = Schema("cards", {"card": Kind({"style": Field(Json(9))})})

    with pytest.raises(InvalidOperation, match="card style must be given"):
        Replica("ann", schema=schema).do(ops.Create("card", {}))


def test_json_takes_a_large_integer_that_a_double_holds():
    assert canonical([2**60, 10**18]) == "[1152921504606847000,1000000000000000000]"


@pytest.mark.parametrize(
    "text", ["2027-03-01 09:30:00+00:00", "2027-03-01 10:30:00+01", "2027-03-01T00:00:00-0930"]
)
def test_a_time_may_be_written_as_str_postgresql_and_strftime_write_it(text):
    assert Time().decode(Time().encode(text)) == datetime(2027, 3, 1, 9, 30, tzinfo=UTC)
