"""The checkers can fail: for each, a mistake in the real code is caught within CI's budget.

`tests/faults/test_simulator.py` has many more mistakes.
"""

import pytest

from dotboard.sim.checkers.base import Checker
from tests.planting import wrapped
from tests.sim.budget import runs
from tests.sim.faults import FAULTS, fault_for


@pytest.mark.parametrize("checker", FAULTS)
def test_a_mistake_is_caught_by(checker):
    _, _, profile, schema, first_seed = FAULTS[checker]

    with fault_for(checker):
        reports = runs(profile, schema, first_seed)
        objectors = (report.violation.checker for report in reports if not report.ok)
        assert checker.split(":")[0] in objectors


def test_each_checker_has_a_mistake():
    """A user's `invariant` is broken by the user's own code, in `test_board_types.py`."""
    names = {vars(checker).get("name") for checker in Checker.__subclasses__()}

    assert names - {None, *FAULTS} == {"invariant"}


def test_a_short_run_catches_a_refusal_that_is_not_logged_past_the_threshold():
    def answer_all_the_same(settle, transaction, *arguments):
        refusal = settle(transaction, *arguments)
        transaction.turned_away.clear()
        return refusal

    with wrapped("dotboard.sync", "BatchRun._settle", answer_all_the_same):
        violations = (report.violation for report in runs("hostile") if not report.ok)
        assert any("the log says nothing yet" in message for _, message in violations)
