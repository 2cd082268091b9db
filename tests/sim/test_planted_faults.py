"""The checkers can fail: each of these mistakes, put into the real code, is caught in CI's budget.

When a refactoring makes a fault stale, write the same mistake for the new code. Don't drop it.
"""

import pytest

from tests.planting import planted
from tests.sim.budget import runs
from tests.sim.mistakes import IN_SYNC
from tests.sim.mistakes_of_types import IN_TYPES

FAULTS = IN_SYNC | IN_TYPES


@pytest.mark.parametrize("fault", FAULTS)
def test_the_simulator_catches(fault):
    (profile, checker, module, *schema), sound, mistake = FAULTS[fault]

    with planted(f"dotboard.{module}", sound, mistake):
        assert checker in (run.violation.checker for run in runs(profile, *schema) if not run.ok)
