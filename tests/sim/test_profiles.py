import pytest

from dotboard.sim.profiles import PROFILES
from dotboard.sim.sweep import missed_by_profile
from tests.sim.budget import OPS, runs

THRESHOLDS_REACHED = {
    "default": {"batch_full", "window_full", "snapshot_on_resume"},
    "votes": {"reset_in_slices"},
    "hostile": {"closed.too_large"},
    "host": {"authorizations_capped"},
}


@pytest.mark.parametrize("profile", PROFILES)
def test_every_promise_holds_and_the_rare_paths_are_reached(profile):
    reports = []
    for report in runs(profile):
        again = f"dotboard sim --profile {profile} --seed {report.seed} --ops {OPS}"
        assert report.ok, f"{report.violation}: {again}"
        reports.append(report)

    assert missed_by_profile(reports) == {}
    assert THRESHOLDS_REACHED.get(profile, set()) <= {path for r in reports for path in r.counters}
    assert sum(report.accepted for report in reports) > sum(report.ops for report in reports) / 3
