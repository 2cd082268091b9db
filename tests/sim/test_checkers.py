"""The checkers can fail: for each, a mistake in the real code is caught within CI's budget.

`tests/faults/test_simulator.py` has many more mistakes.
"""

import pytest

from dotboard.sim.checkers.base import Checker
from tests.sim.budget import runs
from tests.sim.faults import FAULTS, fault_for


@pytest.mark.parametrize("checker", FAULTS)
def test_a_mistake_is_caught_by(checker):
    _, _, profile, schema, first_seed = FAULTS[checker]

    with fault_for(checker):
        reports = runs(profile, schema, first_seed)
        assert checker in (report.violation.checker for report in reports if not report.ok)


def test_each_checker_has_a_mistake():
    """A user's `invariant` is broken by the user's own code, in `test_board_types.py`."""
    names = {vars(checker).get("name") for checker in Checker.__subclasses__()}

    assert names - {None, *FAULTS} == {"invariant"}
