"""Texts on the wire and as bytes."""

from random import Random

import pytest

from dotboard.crdt import State, ops
from dotboard.crdt.values import MAX_INT
from dotboard.protocol import ProtocolError, decode_state, encode_state
from dotboard.protocol.frames import decode_frame, encode_frames
from dotboard.protocol.packing import pack, seal
from dotboard.protocol.text_columns import from_text_columns, to_text_columns
from dotboard.protocol.types import parse_state
from tests.crdt.notebook import BLANK, PAGE, Typist, body

START = ("", 0, 1)


def states():
    ann, random = Typist("ann"), Random(0)
    yield from [ann.dabble(random) for _ in range(150)]
    yield from [ann.toggle(random) for _ in range(60)]
    yield ann.splice(0, 0, "long " * 1000)
    yield ann.splice(0, 0, "hi", "motto")
    yield ann.state
    for _ in range(40):
        ann.do(ops.Splice(ann.do(ops.Create("page", {})).id, "body", 0, 0, "x"))
    yield ann.state


def test_a_state_with_a_text_comes_back_from_bytes_and_from_both_codecs():
    for state in states():
        assert decode_state(encode_state(state)) == state
        for as_json in (False, True):
            [message] = decode_frame(encode_frames([{"delta": state}], as_json)[0])
            assert parse_state(message["delta"]) == state


@pytest.mark.parametrize(
    ("runs", "removed", "marks", "cause"),
    [
        ([], [], [], "must not be empty"),
        ([("a", 1, 2, START, "x")], [], [], "just those"),
        ([("a", 1, 2, START, "xy")], [("a", 2, 5, 2, "b")], [], "just those"),
        ([("a", 1, 1, START, "\0")], [], [], "NUL"),
        ([("a", 1, 1, START, "\ud800")], [], [], "not valid"),
        ([("a", 1, 0, START, "")], [], [], "not valid"),
        ([("a", 1, 1, ("b", 1, True), "x")], [], [], "not valid"),
        ([("a", 1, 1, ("", 0, 0), "x")], [], [], "must hang"),
        ([("a", 1, 1, ("b", 0, 1), "x")], [], [], "must hang"),
        ([("a", MAX_INT, 2, START, "xy")], [], [], "below 2\\^53"),
        ([("a", 1, 2, START, "xy"), ("a", 2, 1, START, "z")], [], [], "runs must be sorted"),
        ([("a", 1, 1, START, "x"), ("a", 2, 1, ("a", 1, 1), "y")], [], [], "runs must be sorted"),
        ([], [("a", 1, 1, 1, "b"), ("a", 2, 1, 1, "b")], [], "removals must be sorted"),
        ([], [("a", 1, 2, 1, "b"), ("a", 2, 1, 2, "b")], [], "removals must be sorted"),
        ([], [("a", 1, 1, 1, "c"), ("a", 5, 1, 1, "b")], [], "removals must be sorted"),
        ([], [("a", 1, 1, 2, "")], [], "must have level 1"),
        ([], [("a", 1, 1, 0, "b")], [], "not valid"),
        ([], [], [("a", 1), ("a", 2)], "each actor's mark once"),
    ],
)
def test_a_text_in_any_form_but_its_own_is_refused(runs, removed, marks, cause):
    with pytest.raises(ProtocolError, match=cause):
        parse_text(runs, removed, marks, [])


def parse_text(*parts):
    return body(parse_state(({}, {"~body": {PAGE: tuple(map(tuple, parts))}}, {}, {})))


@pytest.mark.parametrize(
    ("kept", "cause"),
    [
        ([("a", 1, 2, "x")], "one character for each"),
        ([("a", 1, 1, "x"), ("a", 2, 1, "y")], "stretches must be sorted"),
        ([("a", 3, 2, "xy")], "that a removal names"),
        ([("a", 1, 1, "\0")], "NUL"),
    ],
)
def test_kept_characters_in_any_form_but_their_own_are_refused(kept, cause):
    with pytest.raises(ProtocolError, match=cause):
        parse_text([], [("a", 1, 3, 2, "b")], [], kept)


def test_what_an_earlier_release_removed_is_removed_for_good():
    upgraded = (), (("a", 1, 2, 1, ""),), (("b", 1),), ()
    row = "~body", PAGE, "b", 1, "a", 1, 2

    assert parse_text([], [("a", 1, 2)], [("b", 1)]) == upgraded
    assert body(decode_state(seal(b"dB\x02", pack(row)))) == upgraded


@pytest.mark.parametrize(
    "row",
    [
        ("~body", PAGE, "a", 1, "", 0, 1, ""),
        ("~body", PAGE, "a", 1, "", 0, 0, "x"),
        ("~body", PAGE, "a", MAX_INT, "", 0, 1, "xy"),
        ("~body", PAGE, "a", 1, "b", MAX_INT, 2),
        ("body", PAGE, "a", 1, "b", 1, 2),
        ("~body", PAGE, "a", 1, "b"),
    ],
)
def test_a_bad_row_is_refused(row):
    with pytest.raises(ProtocolError):
        decode_state(seal(b"dB\x03", pack(row)))


def test_columns_that_do_not_line_up_are_refused():
    *_, state = states()
    columns = [tuple(c) if type(c) is list else c for c in to_text_columns(state.fields)]
    assert from_text_columns(tuple(columns)) == state.fields

    for at, column in enumerate(columns):
        for spoiled in [column[:-1], *[column + column[-1:]] * (at != 1)]:
            with pytest.raises(ProtocolError):
                from_text_columns((*columns[:at], spoiled, *columns[at + 1 :]))


def test_a_huge_removed_range_costs_nothing():
    text = (("a", 1, 10**15, START, "x"),), (("a", 1, 10**15 - 1, 1, "a"),), (), ()
    state = decode_state(encode_state(State(BLANK.entities, {"~body": {PAGE: text}})))
    ann = Typist("ann", state)

    ann.splice(0, 0, "y")

    assert ann.text == "yx"
