"""Reading in batches, checking, finding a place and applying bytes, each against the plain way."""

from itertools import islice, product
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dotboard.crdt import Clock, InvalidOperation, Replica, State, layout, materialize, merge, ops
from dotboard.crdt.doc import Doc
from dotboard.crdt.layout import Reader
from dotboard.crdt.order import key_between
from dotboard.crdt.state import ids_in, last_counter
from dotboard.crdt.validity import check_value
from dotboard.protocol import ProtocolError, apply_encoded, decode_state, encode_state
from dotboard.protocol.packing import pack, seal
from dotboard.protocol.rows import join_row, to_row
from dotboard.schema import KANBAN, RETRO
from dotboard.testing.history import merged
from tests.crdt.planner import PLANNER
from tests.crdt.test_fast_paths import ODD, deltas_of_every_operation, with_one_part_replaced
from tests.properties import arbitrary
from tests.properties.budget import fixed_histories, planner_histories

CLOCK = Clock("ann", 1, 1)


def histories():
    yield from ((history.deltas, RETRO) for history in islice(fixed_histories(), 4))
    yield from ((history.deltas, PLANNER) for history in islice(planner_histories(), 4))


def assert_batches_read_as_single_entities_do(state, schema):
    one_by_one = map(Reader(state, schema, {"a:1": 2}).entity, state.entities)
    with mock.patch.object(layout, "_BATCH_LEN", 2):
        in_batches = list(Reader(state, schema, {"a:1": 2}).entities())

    assert repr(sorted(map(tuple, in_batches))) == repr(
        sorted(map(tuple, filter(None, one_by_one)))
    )


@given(arbitrary.states)
def test_batches_of_any_state_read_as_single_entities_do(state):
    assert_batches_read_as_single_entities_do(state, RETRO)


def test_batches_of_boards_that_people_make_read_as_single_entities_do():
    for deltas, schema in histories():
        assert_batches_read_as_single_entities_do(merged(deltas), schema)


@pytest.mark.parametrize("schema", [RETRO, KANBAN, PLANNER], ids=lambda schema: schema.name)
def test_a_value_that_passes_a_plain_check_passes_the_full_one(schema):
    passed = 0
    for name, kind in schema.kinds.items():
        for (field, fault), value in product(kind.plain_checks.items(), [*ODD, ("c", "V")]):
            if fault(value) is None:
                check_value({}.get, schema, name, field, value)
                passed += 1
    assert passed >= len(schema.kinds)


def plain_place(items, column, gap):
    keys = [None, *(item.place[1] for item in items), None]
    gaps = [*range(gap, len(items) + 1), *reversed(range(gap))]
    return column, next(filter(None, (key_between(keys[at], keys[at + 1], CLOCK) for at in gaps)))


def assert_places_follow_the_view(doc):
    view = materialize(doc.state, schema=doc.schema)
    for column in ("c", "d", *view.columns):
        items = view.columns.get(column, ())
        assert doc.place(column, None, None, CLOCK) == plain_place(items, column, len(items))
    for id in ids_in(doc.state):
        item = view.entities.get(id)
        column = (item and item.column) or "c"
        if not (item and item.place):
            with pytest.raises(InvalidOperation, match="shows no item"):
                doc.place(column, id, None, CLOCK)
            continue
        siblings = view.entities[item.holder].members if item.holder else view.columns[column]
        items = [other for other in siblings if other.place]
        at = [other.id for other in items].index(id)
        assert doc.place(column, None, id, CLOCK) == plain_place(items, column, at)
        assert doc.place(column, id, None, CLOCK) == plain_place(items, column, at + 1)


@given(arbitrary.states, st.lists(st.tuples(arbitrary.deltas, st.booleans()), min_size=4))
def test_places_follow_the_view_as_deltas_arrive_and_are_taken_back(state, arrivals):
    doc = Doc(state, RETRO)
    assert_places_follow_the_view(doc)
    for delta, stays in arrivals:
        doc.checkpoint()
        doc.join(delta)
        assert_places_follow_the_view(doc)
        if not stays:
            doc.roll_back()


def test_places_follow_the_view_of_boards_that_people_make():
    for deltas, schema in histories():
        doc = Doc(State(), schema)
        for delta in deltas:
            doc.join(delta)
            assert_places_follow_the_view(doc)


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


def outcome(apply, data):
    replica = Replica("reader")
    try:
        return apply(replica, data), replica.state
    except ProtocolError as error:
        return str(error), replica.state


def test_bad_bytes_are_refused_as_decoding_refuses_them():
    rows = {row[0]: row for row in filter(None, map(to_row, deltas_of_every_operation()))}
    odd = [seal(b"dB\x01", pack(o)) for row in rows.values() for o in with_one_part_replaced(row)]
    whole = seal(b"dB\x01", pack(rows["text"]))
    for data in [*odd, whole[:-1], whole[:4], bytearray(whole), b"", None, "text"]:
        assert outcome(apply_encoded, data) == outcome(lambda r, d: r.apply(decode_state(d)), data)


@given(arbitrary.states, arbitrary.deltas, st.sampled_from(arbitrary.ACTORS))
def test_a_resumed_replica_that_counts_late_goes_on_past_every_dot_of_its_own(state, delta, actor):
    replica = Replica(actor, state)
    replica.apply(delta)

    made = replica.do(ops.CreateAction("Next"))

    assert made.id == f"{actor}:{last_counter(merge(state, delta), actor, 0) + 1}"
