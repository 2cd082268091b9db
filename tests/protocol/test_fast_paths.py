"""Rows, columns and `apply_encoded`, each against the nested maps that it stands for."""

import tracemalloc
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dotboard.crdt import Clock, Replica, State, merge, ops
from dotboard.crdt.doc import Doc
from dotboard.protocol import ProtocolError, apply_encoded, decode_state, encode_state, state_codec
from dotboard.protocol.columnar import from_columns, to_columns
from dotboard.protocol.packing import pack, pack_in_pieces, seal, unpack
from dotboard.protocol.rows import from_row, join_row, to_row
from dotboard.protocol.types import parse_state
from dotboard.schema import RETRO
from dotboard.testing.history import merged
from tests.crdt.samples import ODD, deltas_of_every_operation
from tests.properties import arbitrary

CLOCK = Clock("ann", 1, 1)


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


def assert_bytes_apply_as_their_states_do(deltas, actor):
    quick, plain = Replica(actor), Replica(actor)
    for delta in deltas:
        assert apply_encoded(quick, encode_state(delta)) == plain.apply(delta)
        assert (quick.state, quick.view()) == (plain.state, plain.view())
        assert quick.place("c") == plain.place("c")
    assert quick.do(ops.CreateAction("Next")) == plain.do(ops.CreateAction("Next"))


@given(st.lists(arbitrary.deltas, min_size=4), st.sampled_from(["b", "reader"]))
def test_any_bytes_apply_as_their_states_do(deltas, actor):
    assert_bytes_apply_as_their_states_do(deltas + deltas[:2], actor)


@pytest.mark.parametrize("actor", ["ann", "bob", "reader"])
def test_the_bytes_of_every_operation_apply_as_their_states_do(actor):
    deltas = list(deltas_of_every_operation())

    assert_bytes_apply_as_their_states_do([*deltas, *deltas, merged(deltas)], actor)


@pytest.mark.parametrize("write", [((1, "ann", 7, "x"), ()), ((1, "bob", 1, "x"), (("ann", 7),))])
def test_a_replica_goes_on_past_a_dot_of_its_own_that_arrives_as_bytes(write):
    ann, (entry, covered) = Replica("ann"), write

    apply_encoded(ann, encode_state(State({}, {"text": {"bob:1": ((entry,), covered)}})))

    assert ann.do(ops.CreateAction("Next")).id == "ann:8"


def test_a_write_joins_as_its_state_does_and_can_be_taken_back():
    quick, plain = Doc(schema=RETRO), Doc(schema=RETRO)
    quick.view(), quick.place("c", None, None, CLOCK)
    for delta in deltas_of_every_operation():
        row = to_row(delta)
        for stays in (False, True):
            before = quick.value()
            quick.checkpoint()
            changed = join_row(quick, row) if row else quick.join(delta)
            quick.keep() if stays else quick.roll_back()
            assert stays or quick.value() == before

        assert changed == plain.join(delta)
        assert (quick.state, quick.lamport, quick.view()) == (
            plain.state,
            plain.lamport,
            plain.view(),
        )


def result_of(apply, data):
    replica = Replica("reader")
    try:
        return apply(replica, data), replica.state
    except ProtocolError as error:
        return str(error), replica.state


def test_bad_bytes_are_refused_as_decoding_refuses_them():
    rows = {len(row): row for row in filter(None, map(to_row, deltas_of_every_operation()))}
    odd = [seal(b"dB\x03", pack(o)) for row in rows.values() for o in with_one_part_replaced(row)]
    whole = seal(b"dB\x03", pack(rows[4]))
    for data in [*odd, whole[:-1], whole[:4], bytearray(whole), b"", None, "text"]:
        assert result_of(apply_encoded, data) == result_of(
            lambda r, d: r.apply(decode_state(d)), data
        )
