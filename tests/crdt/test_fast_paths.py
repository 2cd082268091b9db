"""Each shortcut against the plain way to the same result."""

import itertools
import tracemalloc
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dotboard.crdt import Clock, Replica, State, merge, ops, register
from dotboard.crdt.performing import perform
from dotboard.protocol import ProtocolError, decode_state, encode_state, state_codec
from dotboard.protocol.columnar import from_columns, to_columns
from dotboard.protocol.packing import pack, pack_in_pieces, unpack
from dotboard.protocol.rows import from_row, to_row
from dotboard.protocol.types import parse_state
from tests.crdt.samples import OPENING, SAMPLES
from tests.properties import arbitrary


def small_registers(most_entries):
    """Every register over two actors and two counters, and some over a third actor."""
    entries = [(n % 2 + 1, *dot, n) for n, dot in enumerate(itertools.product("ab", (1, 2)))]
    counters = itertools.product((0, 1, 2), (0, 1, 2), (0, 1))
    covers = [tuple(pair for pair in zip("abc", row, strict=True) if pair[1]) for row in counters]
    for count in range(most_entries + 1):
        for chosen in itertools.combinations(sorted(entries, reverse=True), count):
            yield from ((chosen, covered) for covered in covers)


def plainly_live(held):
    entries, covered = held
    return tuple(
        entry
        for entry in entries
        if entry[2] > dict(covered).get(entry[1], 0)
        and not any(other[1] == entry[1] and other[2] > entry[2] for other in entries)
    )


def plainly_compact(held):
    entries = plainly_live(held)
    return entries, tuple(pair for pair in held[1] if all(pair[0] != e[1] for e in entries))


def test_live_and_compact_follow_their_definitions():
    for held in small_registers(4):
        assert register.live(held) == plainly_live(held)
        assert register.compact(held) == plainly_compact(held)


def test_absorbing_one_write_is_joining_and_compacting():
    compacted = sorted(set(map(plainly_compact, small_registers(4))))
    for held, delta in itertools.product(compacted, small_registers(1)):
        absorbed = register.absorb(held, delta)

        assert absorbed == plainly_compact(register.join(held, delta))
        assert (absorbed is held) == (absorbed == held)


def test_a_write_that_is_its_actors_latest_is_absorbed_without_the_general_join():
    compacted = sorted(set(map(plainly_compact, small_registers(4))))
    for held, delta in itertools.product(compacted, small_registers(1)):
        expected = plainly_compact(register.join(held, delta))
        if delta[0] and delta[0][0] in set(expected[0]) - set(held[0]):
            with mock.patch.object(register, "join", side_effect=AssertionError):
                assert register.absorb(held, delta) == expected


def test_a_register_with_one_writer_is_shared_and_never_rebuilt():
    first, second = ((((n, "ann", n, "x"),), ()) for n in (1, 2))

    assert register.absorb(register.EMPTY, first) is first
    assert register.absorb(first, second) is register.absorb(second, first) is second
    assert register.compact(first) is first
    assert register.live(first) is first[0]


def deltas_of_every_operation():
    """Made in turn by two actors, so that writes cover one another."""
    ann, bob = Replica("ann"), Replica("bob")
    for params in OPENING:
        yield (delta := ann.do(params).delta)
        bob.apply(delta)
    for params, (maker, other) in itertools.product(SAMPLES, [(bob, ann), (ann, bob)]):
        yield (delta := maker.do(params).delta)
        other.apply(delta)


def test_a_replica_sets_its_clock_as_if_it_had_read_its_own_delta():
    ann, state = Replica("ann"), State()
    for counter, params in enumerate([*OPENING, *SAMPLES, *SAMPLES], 1):
        registers = [held for by_id in state.fields.values() for held in by_id.values()]
        lamport = max((entry[0] for entries, _ in registers for entry in entries), default=0)
        clock = Clock("ann", counter, lamport + 1)

        change = ann.do(params)

        assert change == (clock.dot, perform(state, params, clock))
        state = merge(state, change.delta)


def test_every_operation_survives_encoding_and_the_common_ones_are_rows():
    rows = set()
    for delta in deltas_of_every_operation():
        assert decode_state(encode_state(delta)) == delta
        if row := to_row(delta):
            rows.add(row[0])

    assert rows >= {"sticker", "vote", "text", "place", "color", "group", "deleted"}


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
def test_a_new_sticker_with_anything_more_is_not_taken_for_a_plain_one(extra):
    state = merge(Replica("ann").do(ops.CreateSticker("x", ("c", "V"))).delta, extra)

    assert decode_state(encode_state(state)) == state


ODD = [None, True, 0, 1, 1.0, 2**53, "", "\0", "a b", "b:1", "red", "x" * 20_001, b"x", (), {}]
ODD += [("c", "V0"), (("b", 1), ("a", 1)), (("a", 1), ("a", 2)), (("a", 1), ("b", 2))]


def with_one_part_replaced(parts):
    for at, part in enumerate(parts):
        for odd in [*ODD, *(with_one_part_replaced(part) if isinstance(part, tuple) else ())]:
            yield *parts[:at], odd, *parts[at + 1 :]


def nested(row):
    match row:
        case ("vote", vote, target):
            return {}, {}, {vote: target}, {}
        case ("sticker", lamport, actor, counter, *values):
            id, names = f"{actor}:{counter}", zip(("text", "place", "color"), values, strict=True)
            fields = {name: {id: (((lamport, actor, counter, v),), ())} for name, v in names}
            return {id: ("sticker", lamport)}, fields, {}, {}
        case (name, id, entry, covered):
            return {}, {name: {id: ((entry,), covered)}}, {}, {}


def outcome(read):
    try:
        return read()
    except ProtocolError as error:
        return error.reason


def test_a_row_is_taken_just_when_its_nested_state_would_be():
    taken = refused = 0
    for form, *parts in filter(None, map(to_row, deltas_of_every_operation())):
        for changed in with_one_part_replaced(parts):
            if isinstance(changed[0], dict):
                continue  # no map has a map for a key
            row = form, *changed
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
