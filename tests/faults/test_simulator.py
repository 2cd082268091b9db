"""The checkers can fail: each of these mistakes in the real code is caught in 40 short runs.

When a refactoring makes a fault stale, write the same mistake for the new code. Don't drop it.
`first_seeds.json` has a seed that catches a fault sooner than seed 0 does. It is tried first, which
only saves time: if it no longer catches the fault, the other seeds still may.
"""

import json
from pathlib import Path

import pytest

from tests.faults.hosts import IN_HOSTING
from tests.faults.schemas import IN_TYPES
from tests.faults.sync import IN_SYNC
from tests.faults.texts import IN_TYPING
from tests.planting import planted
from tests.sim.budget import runs

FAULTS = IN_SYNC | IN_TYPES | IN_HOSTING | IN_TYPING
FIRST_SEEDS = json.loads(Path(__file__).with_name("first_seeds.json").read_text())


@pytest.mark.parametrize("fault", FAULTS)
def test_the_simulator_catches(fault):
    profile, checker, sound, mistake, schema, package = FAULTS[fault]

    with planted(f"dotboard.{package}", sound, mistake):
        reports = runs(profile, schema, first=FIRST_SEEDS.get(fault, 0), seeds=range(40))
        assert checker in (report.violation.checker for report in reports if not report.ok)
