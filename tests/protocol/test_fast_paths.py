"""Rows and columns, each against the nested maps that it stands for."""

import tracemalloc
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dotboard.crdt import Replica, State, merge, ops
from dotboard.crdt.values import json_size, to_json
from dotboard.protocol import ProtocolError, apply_encoded, decode_state, encode_state, state_codec
from dotboard.protocol.columnar import from_columns, to_columns
from dotboard.protocol.packing import pack, pack_in_pieces, unpack
from dotboard.protocol.rows import from_row, to_row
from dotboard.protocol.types import parse_state
from tests.crdt.samples import ODD, deltas_of_every_operation
from tests.properties import arbitrary


def test_every_operation_survives_encoding_and_the_common_ones_are_rows():
    rows = set()
    for delta in deltas_of_every_operation():
        assert decode_state(encode_state(delta)) == delta
        if row := to_row(delta):
            rows.add(len(row))

    assert rows == {2, 4, 5}  # a vote, a write and a creation


@given(st.one_of(arbitrary.deltas, st.builds(merge, arbitrary.deltas, arbitrary.deltas)))
def test_a_row_leaves_nothing_of_its_state_out(state):
    assert decode_state(encode_state(state)) == state


@pytest.mark.parametrize(
    "extra",
    [
        State(fields={"deleted": {"ann:1": (((1, "ann", 1, True),), ())}}),
        State(fields={"text": {"ann:1": ((), (("bob", 1),))}}),
        State(fields={"color": {"bob:1": (((1, "ann", 1, "red"),), ())}}),
        State(fields={"place": {"ann:1": (((2, "bob", 1, ("c", "W")),), ())}}),
        State({"ann:1": ("sticker", 2)}),
        State({"bob:1": ("sticker", 1)}),
        State(votes={"bob:1": "ann:1"}),
        State(tombstones={"bob:1": ("bob:2",)}),
    ],
)
def test_a_creation_with_anything_more_is_not_taken_for_a_plain_one(extra):
    state = merge(Replica("ann").do(ops.CreateSticker("x", ("c", "V"))).delta, extra)

    assert decode_state(encode_state(state)) == state


def with_one_part_replaced(parts):
    for at, part in enumerate(parts):
        if isinstance(part, dict):  # the values of a creation
            others = [{**part, "text": odd} for odd in ODD] + [{**part, "a b": 1}]
        else:
            others = [*ODD, *(with_one_part_replaced(part) if isinstance(part, tuple) else ())]
        for odd in others:
            yield *parts[:at], odd, *parts[at + 1 :]


def nested(row):
    match row:
        case (vote, target):
            return {}, {}, {vote: target}, {}
        case (kind, lamport, actor, counter, values):
            id = f"{actor}:{counter}"
            fields = {n: {id: (((lamport, actor, counter, v),), ())} for n, v in values.items()}
            return {id: (kind, lamport)}, fields, {}, {}
        case (name, id, entry, covered):
            return {}, {name: {id: ((entry,), covered)}}, {}, {}


def outcome(read):
    try:
        return read()
    except ProtocolError as error:
        return error.reason


def test_a_row_is_taken_just_when_its_nested_state_would_be():
    taken = refused = 0
    for whole in filter(None, map(to_row, deltas_of_every_operation())):
        for row in with_one_part_replaced(whole):
            if isinstance(row[0], dict) or (len(row) == 4 and isinstance(row[1], dict)):
                continue  # no map has a map for a key
            got = outcome(lambda row=row: from_row(row))

            assert got == outcome(lambda row=row: parse_state(nested(row)))
            taken, refused = taken + isinstance(got, State), refused + isinstance(got, str)
    assert taken > 100
    assert refused > 1000


@given(arbitrary.states)
def test_columns_hold_what_the_nested_form_does(state):
    packed = b"".join(pack_in_pieces(to_columns(state)))

    assert packed == pack(to_columns(state))
    assert from_columns(unpack(packed)) == parse_state(unpack(pack(state)))


def test_columns_with_any_part_replaced_give_a_valid_state_or_a_protocol_error():
    state = State()
    for delta in deltas_of_every_operation():
        state = merge(state, delta)
    state = Replica("reader", state).state
    for columns in with_one_part_replaced(unpack(pack(to_columns(state)))):
        got = outcome(lambda columns=columns: from_columns(columns))
        if isinstance(got, State):
            assert parse_state(unpack(pack(got))) == got


def repetitive_board():
    ann = Replica("ann")
    for _ in range(100):
        ann.do(ops.CreateSticker("a" * 20_000, ("c", "V")))
    return ann.state


def test_a_board_that_compresses_a_thousandfold_still_opens():
    state = repetitive_board()

    assert decode_state(encode_state(state)) == state


def test_few_bytes_cannot_decompress_to_many():
    with mock.patch.object(state_codec, "_MAX_RATIO", 10**6):
        bomb = encode_state(repetitive_board())

    with pytest.raises(ProtocolError, match="decompresses to over") as caught:
        decode_state(bomb)
    assert caught.value.reason == "too_large"


def test_arrays_that_lie_about_their_length_claim_no_memory():
    lies = (b"\xdc" + (20_000).to_bytes(2, "big")) * 1000 + bytes(20_000)
    tracemalloc.start()
    try:
        with pytest.raises(ProtocolError):
            unpack(lies)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()

    assert peak < 10 * len(lies)


def test_a_check_stops_at_the_first_of_many_faults():
    for raw in (
        (dict.fromkeys(map(str, range(1000))), {}, {}, {}),
        ({}, {"text": {"a:1": ((0,) * 1000, ())}}, {}, {}),
        ({}, {"text": {"a:1": ((), (0,) * 1000)}}, {}, {}),
    ):
        with pytest.raises(ProtocolError) as caught:
            parse_state(raw)
        assert caught.value.__context__.error_count() < 5


@pytest.mark.parametrize("write", [((1, "ann", 7, "x"), ()), ((1, "bob", 1, "x"), (("ann", 7),))])
def test_a_replica_goes_on_past_a_dot_of_its_own_that_arrives_as_bytes(write):
    ann, (entry, covered) = Replica("ann"), write

    apply_encoded(ann, encode_state(State({}, {"text": {"bob:1": ((entry,), covered)}})))

    assert ann.do(ops.CreateAction("Next")).id == "ann:8"


@given(arbitrary.states)
def test_the_quick_size_of_a_state_is_that_of_its_json(state):
    assert json_size(state) == len(to_json(state).encode())


def test_the_quick_size_counts_each_character_as_json_spells_it():
    for code in (*range(1, 0x100), 0x2028, 0xFFFF, 0x1F642):
        assert json_size(chr(code)) == len(to_json(chr(code)).encode())
