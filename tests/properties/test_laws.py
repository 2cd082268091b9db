"""The five laws, on histories of every operation. packages/testing/laws.py states them."""

import pytest

from dotboard.crdt.performing import OPERATIONS
from dotboard.testing.gate import check
from dotboard.testing.laws import LAWS
from tests.properties.budget import fixed_histories


@pytest.mark.hypothesis
@pytest.mark.parametrize("law", LAWS)
def test_the_law_holds_on_generated_histories(law):
    check({law: LAWS[law]}, {}, None)


@pytest.mark.parametrize("law", LAWS)
def test_the_law_holds_on_the_fixed_histories(law):
    for history in fixed_histories():
        LAWS[law](history)


def test_the_fixed_histories_race_every_operation_against_itself():
    raced = set()
    for history in fixed_histories():
        for at, step in enumerate(history.steps):
            unseen = [history.steps[other] for other in range(at) if other not in step.seen]
            raced.update(type(o.params) for o in unseen if o.perform is step.perform)

    assert raced == set(OPERATIONS)
