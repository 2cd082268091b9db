"""The laws can fail: for each law, a mistake in the real code breaks it within CI's budget.

`tests/faults/test_laws.py` has many more mistakes.
"""

from itertools import chain

import pytest
from hypothesis import Phase, settings

from dotboard.crdt import State, View
from dotboard.testing.gate import LawViolation, check_laws
from dotboard.testing.laws import LAWS, Broken
from tests.planting import wrapped
from tests.properties.budget import fixed_histories, planner_histories


def merge_keeps_the_right_sides_fields(merge, left, right):
    return merge(left, right)._replace(fields=right.fields)


def a_delta_that_comes_early_is_dropped(apply, replica, delta):
    known = replica.state.entities.keys() | delta.entities.keys()
    is_early = any(id not in known for values in delta.fields.values() for id in values)
    return apply(replica, State() if is_early else delta)


def the_votes_are_not_shown(materialize, state, **named):
    return materialize(state._replace(votes={}), **named)


def columns_come_in_reverse(materialize, *given, **named):
    view = materialize(*given, **named)
    return View(view, reversed(list(view.columns)))


def compaction_forgets_the_tombstones(compact, *given, **named):
    return compact(*given, **named)._replace(tombstones={})


FAULTS = {
    "lattice": ("merge", merge_keeps_the_right_sides_fields),
    "convergence": ("Replica.apply", a_delta_that_comes_early_is_dropped),
    "no-loss": ("materialize", the_votes_are_not_shown),
    "materialize": ("materialize", columns_come_in_reverse),
    "compact": ("compact", compaction_forgets_the_tombstones),
}


@pytest.mark.parametrize("law", LAWS)
def test_a_mistake_breaks_the_law(law):
    with wrapped("dotboard.crdt", *FAULTS[law]), pytest.raises(Broken):
        list(map(LAWS[law], chain(planner_histories(), fixed_histories())))


def test_generated_histories_catch_a_mistake_and_name_its_law():
    unshrunk = settings(phases=[Phase.generate], max_examples=500)

    with wrapped("dotboard.crdt", *FAULTS["convergence"]), pytest.raises(LawViolation) as caught:
        check_laws(settings=unshrunk)

    assert caught.value.law == "convergence"
