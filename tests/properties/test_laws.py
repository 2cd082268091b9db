"""The five laws, on histories of every operation. packages/testing/laws.py states them."""

from contextlib import suppress

import pytest
from hypothesis import given

from dotboard.crdt.operations.base import OPERATIONS
from dotboard.schema import KANBAN, OPEN, RETRO
from dotboard.testing.gate import check, check_laws
from dotboard.testing.generators import generators
from dotboard.testing.history import histories
from dotboard.testing.laws import LAWS
from tests.crdt.planner import PLANNER
from tests.properties.budget import (
    budget,
    contributed_histories,
    fixed_histories,
    planner_histories,
    spliced_histories,
)


@pytest.mark.hypothesis
@pytest.mark.parametrize("law", LAWS)
def test_the_law_holds_on_generated_histories(law):
    check({law: LAWS[law]}, {}, None)


@pytest.mark.hypothesis
@pytest.mark.parametrize("schema", [OPEN, KANBAN, PLANNER], ids=lambda schema: schema.name)
def test_the_laws_hold_on_other_types(schema):
    check_laws(schema=schema)


class AllSeen(BaseException):
    """Ends a search early. Hypothesis would take an `Exception` for a failure, and shrink it."""


@pytest.mark.parametrize("schema", [RETRO, PLANNER], ids=lambda schema: schema.name)
def test_generated_histories_do_every_operation_and_rewrite_every_field(schema):
    done, rewritten = set(), set()
    writable = {
        (name, n)
        for name, kind in schema.kinds.items()
        for n, field in kind.fields.items()
        if not field.fixed and n not in kind.texts
    }

    @budget(400)
    @given(histories(schema=schema))
    def collect(history):
        for step in history.steps:
            done.add(type(step.params))
            for name, registers in step.delta.fields.items():
                old = registers.keys() & step.before.entities.keys()
                rewritten.update((step.before.entities[id][0], name) for id in old)
        if done == generators(schema).keys() and writable <= rewritten:
            raise AllSeen

    with suppress(AllSeen):
        collect()

    assert done == generators(schema).keys()
    assert writable <= rewritten


@pytest.mark.parametrize("law", LAWS)
def test_the_law_holds_on_the_fixed_histories(law):
    for history in [
        *fixed_histories(),
        *planner_histories(),
        *spliced_histories(),
        *contributed_histories(),
    ]:
        LAWS[law](history)


def test_the_fixed_histories_race_every_operation_against_itself():
    raced = set()
    for history in [*fixed_histories(), *spliced_histories(), *contributed_histories()]:
        for at, step in enumerate(history.steps):
            unseen = [history.steps[other] for other in range(at) if other not in step.seen]
            raced.update(type(o.params) for o in unseen if o.perform is step.perform)

    assert raced == set(OPERATIONS)
