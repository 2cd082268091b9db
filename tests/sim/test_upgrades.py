"""A run through the caller's own versions of a type."""

import pytest

from dotboard.schema import Field, Text
from dotboard.sim import SimulationError, replay, simulate
from tests.sync.versions import UPGRADES, V1, V2, changed


@pytest.mark.parametrize("profile", ["default", "faults"])
def test_a_run_goes_through_every_version_while_users_work_offline(profile, tmp_path):
    report = simulate(1, ops=120, profile=profile, schema=V1, upgrades=UPGRADES, shrink=False)

    assert report.ok, report.violation
    assert report.counters["migrated"] == 3
    assert report.counters["late_work_translated"] > 0
    report.save(tmp_path / "trace.json")
    assert replay(tmp_path / "trace.json").digest == report.digest


def test_an_upgrade_that_the_board_refuses_fails_the_run():
    never_cleared = changed(V1, "card", cover=Field(Text(100), default="Sky"))

    report = simulate(ops=60, schema=V1, upgrades=[never_cleared], shrink=False)

    assert report.violation.message.startswith("upgrade 1 is refused: kind 'card': field 'cover'")


def test_a_misspelt_was_does_not_pass_for_a_drop():
    misspelt = changed(V1, "card", cover=None, image=Field(Text(100), default=None, was="cvoer"))

    with pytest.raises(SimulationError, match=r"upgrade 1: .* 'cover' would be dropped: .*'cvoer'"):
        simulate(schema=V1, upgrades=[misspelt])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [({"upgrades": [V2]}, "needs the schema"), ({"schema": V1, "upgrades": V2}, "must be a list")],
)
def test_wrong_upgrades_are_named(arguments, cause):
    with pytest.raises(SimulationError, match=cause):
        simulate(**arguments)
