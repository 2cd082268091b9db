"""The laws, and each fast path against its plain one, on boards of random types."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dotboard.crdt import Replica, materialize, merge
from dotboard.crdt.doc import Doc
from dotboard.crdt.operation import check_operation, read_operation
from dotboard.crdt.performing import perform
from dotboard.crdt.retro.parts import params_of, parts_of
from dotboard.schema import Schema
from dotboard.testing.history import merged
from dotboard.testing.laws import LAWS
from tests.properties.budget import fixed_histories, planner_histories
from tests.properties.counting import (
    PLANNER_LIMITS,
    verdicts_of_the_limit_counts,
    verdicts_on_the_planner,
)
from tests.properties.schemas import histories_of_any_type, schemas


@given(histories_of_any_type)
def test_the_five_laws_hold(history):
    for law in LAWS.values():
        law(history)


@given(schemas())
def test_a_schema_comes_back_from_json_equal_and_in_order(schema):
    read = Schema.from_json(schema.to_json())

    assert read == schema
    assert read.to_json() == schema.to_json()


@given(histories_of_any_type, st.data())
def test_a_board_can_be_viewed_as_any_other_type(history, data):
    other = data.draw(schemas())
    replica = Replica("reader", schema=other)
    for delta in history.deltas:
        replica.apply(delta)
        view = replica.view()

        assert repr(view) == repr(materialize(replica.state, schema=other))
    for entity in replica.view().entities.values():
        kind = other.kinds[entity.kind]
        assert kind.fields.keys() <= entity.values.keys()
        fields = [(kind.field(name), value) for name, value in entity.values.items()]
        assert not any(field.fault(field.encode(value)) for field, value in fields)
    assert replica.state == Replica("reader", merged(history.deltas), schema=history.schema).state


def assert_read_back(history):
    schema = history.schema
    for step in history.steps:
        kind_of = Doc(step.before, schema).kind_of
        operation = read_operation(step.delta)
        check_operation(operation, step.before.entities.get, schema)
        parts = parts_of(operation, schema, kind_of)
        params = params_of(operation.completed(step.before, schema, kind_of), schema, kind_of)
        if operation.splice:  # it is read back without its start
            params = replace(params, start=step.params.start)
        again = perform(step.before, params, step.clock)

        assert operation.dot == step.clock.dot
        assert {part.subject for part in parts} >= set(operation.subjects)
        boards = [materialize(merge(step.before, d), schema=schema) for d in (again, step.delta)]
        assert repr(boards[0]) == repr(boards[1])


@given(histories_of_any_type)
def test_an_operation_is_read_back_as_params_that_do_the_same(history):
    assert_read_back(history)


def test_and_so_is_each_of_the_fixed_histories():
    for history in [*fixed_histories(), *planner_histories()]:
        assert_read_back(history)


@given(histories_of_any_type, st.sampled_from(["", "bob"]))
def test_the_limit_counts_agree_with_counting_the_whole_board(history, unseen):
    verdicts_of_the_limit_counts(history, history.schema, unseen)


@pytest.mark.parametrize("limit", PLANNER_LIMITS)
def test_the_limit_counts_agree_on_the_fixed_histories_and_both_passes_and_refuses(limit):
    assert verdicts_on_the_planner(limit) == {None, limit}
