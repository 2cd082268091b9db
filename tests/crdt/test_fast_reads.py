"""Batched reads, quick checks and the placer, each against the plain way to the same result."""

from itertools import islice, product
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dotboard.crdt import Clock, InvalidOperation, State, layout, materialize
from dotboard.crdt.doc import Doc
from dotboard.crdt.layout import Reader
from dotboard.crdt.order import key_between
from dotboard.crdt.state import ids_in
from dotboard.crdt.tree import Tree
from dotboard.crdt.validity import check_value
from dotboard.schema import KANBAN, RETRO
from dotboard.testing.history import merged
from tests.crdt.planner import PLANNER
from tests.crdt.samples import ODD
from tests.properties import arbitrary
from tests.properties.budget import fixed_histories, planner_histories

CLOCK = Clock("ann", 1, 1)


def histories():
    yield from ((history.deltas, RETRO) for history in islice(fixed_histories(), 4))
    yield from ((history.deltas, PLANNER) for history in islice(planner_histories(), 4))


def assert_batches_read_as_single_entities_do(state, schema):
    reader = Reader(state, schema, {"a:1": 2}, Tree(state, schema).positions())
    one_by_one = map(reader.entity, state.entities)
    with mock.patch.object(layout, "_BATCH_LEN", 2):
        in_batches = list(reader.entities())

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
