import json
import shlex
import subprocess
import sys

import pytest

from dotboard.cli import main
from dotboard.protocol import Settings
from dotboard.schema import KANBAN
from dotboard.sim import simulate
from dotboard.sim.profiles import PROFILES, Profile
from tests.sim.faults import fault_for
from tests.sim.schemas import PLANS


@pytest.fixture
def dotboard(monkeypatch, capsys, tmp_path):
    """Runs a command line in an empty folder. Gives its exit code and all that it printed."""
    monkeypatch.chdir(tmp_path)

    def run(line):
        monkeypatch.setattr(sys, "argv", shlex.split(line))
        with pytest.raises(SystemExit) as exit:
            main()
        return exit.value.code, "".join(capsys.readouterr())

    return run


def test_json_tells_what_the_library_does(dotboard):
    code, printed = dotboard("dotboard sim --seed 4 --ops 50 --clients 3 --profile votes --json")

    report, summary = simulate(4, ops=50, clients=3, profile="votes"), json.loads(printed)
    assert code == 0
    for key in ("ok", "seed", "ops", "accepted", "digest", "counters"):
        assert summary[key] == getattr(report, key)


def test_a_failure_prints_commands_that_show_it_again(dotboard):
    with fault_for("rollback"):
        code, printed = dotboard("dotboard sim --seed 2 --ops 60 --profile votes")
        again, replay = [line.partition(": ")[2] for line in printed.splitlines()[3:5]]

        assert code == 1
        assert printed.startswith("Seed 2 of votes, rollback: ")
        assert "Down to " in printed
        assert dotboard(again) == (1, printed)
        assert replay == "dotboard sim --replay sim-votes-2.json"
        assert dotboard(f"{replay} --html failure.html")[0] == 1

    with open("failure.html", encoding="utf-8") as page:
        assert "Violated (rollback)" in page.read()
    assert dotboard(replay)[0] == 0


def test_a_failure_is_printed_and_saved_before_it_is_shrunk(dotboard, monkeypatch):
    def interrupted(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr("dotboard.cli.sim.shrunk", interrupted)
    with fault_for("rollback"):
        _, printed = dotboard("dotboard sim --seed 2 --ops 60 --profile votes --json")

        assert printed.startswith("Seed 2 of votes, rollback: ")
        assert dotboard("dotboard sim --replay sim-votes-2.json")[0] == 1


def test_many_seeds_take_the_profiles_in_turn(dotboard):
    code, printed = dotboard("dotboard sim --seed 7 --seeds 3 --ops 30 --profile all --json")

    in_turn = list(PROFILES) * 2
    reports = [simulate(seed, ops=30, profile=in_turn[seed]) for seed in (7, 8, 9)]
    summary = json.loads(printed)
    assert (code, summary["seeds"], summary["ops"]) == (0, 3, 90)
    assert summary["accepted"] == sum(report.accepted for report in reports)


def test_a_profile_fails_if_it_missed_its_own_paths(dotboard, monkeypatch):
    monkeypatch.setitem(PROFILES, "default", Profile(("snapshot_sent", "restore")))
    monkeypatch.setattr("dotboard.sim.sweep.ENOUGH_SEEDS", 1)
    monkeypatch.setattr("dotboard.sim.sweep.ENOUGH_OPS", 20)

    code, printed = dotboard("dotboard sim --ops 20")

    assert code == 1
    assert "Profile default never reached: restore" in printed
    assert dotboard("dotboard sim --ops 19")[0] == 0


def test_the_timeline_has_a_lane_for_each_replica_and_shows_text_as_text(dotboard, tmp_path):
    settings = Settings(mode="open", columns={"a": "<script>alert(1)</script>"})
    simulate(0, ops=60, clients=2, settings=settings).save(tmp_path / "run.json")
    trace = json.loads((tmp_path / "run.json").read_text())
    trace["steps"].append(["Configure", 0, 3])
    (tmp_path / "run.json").write_text(json.dumps(trace))

    assert dotboard("dotboard sim --replay run.json --html run.html")[0] == 0

    page = (tmp_path / "run.html").read_text(encoding="utf-8")
    assert "<nav><b>ann</b><b>server 1</b><b>bob</b></nav>" in page
    assert "&lt;script&gt;alert(1)" in page
    assert not any(outside in page for outside in ("<script", "src=", "href=", "url("))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--profile kaos", "no profile 'kaos'"),
        ("--type scrum", "scrum"),
        ("--replay run.json --type open", "from its file"),
        ("--clients 0", "clients must be"),
        ("--ops -1", "ops must not"),
        ("--seeds 0", "--seeds"),
        ("--seeds 99999999999999999999999", "--seeds"),
        ("--replay run.json --html ./run.json", "would overwrite"),
        ("--replay missing.json", "missing.json"),
        ("--replay run.json --seed 3", "from its file"),
        ("--html nowhere/run.html", "no folder nowhere"),
    ],
)
def test_misuse_exits_with_2(dotboard, arguments, cause):
    code, printed = dotboard(f"dotboard sim {arguments}")

    assert code == 2
    assert cause in printed


def test_it_runs_without_hypothesis():
    code = "import sys; sys.modules['hypothesis'] = None; from dotboard.cli import main; main()"

    printed = subprocess.check_output([sys.executable, "-c", code, "sim", "--ops", "10"], text=True)

    assert printed.startswith("Held")


def test_the_type_is_a_built_in_name_or_a_file(dotboard, tmp_path):
    (tmp_path / "plans.json").write_text(PLANS.to_json())

    for name, schema in (("kanban", KANBAN), ("plans.json", PLANS)):
        code, printed = dotboard(f"dotboard sim --type {name} --ops 40 --json")

        assert (code, json.loads(printed)["digest"]) == (0, simulate(ops=40, schema=schema).digest)


def test_a_type_need_not_reach_the_paths_that_it_lacks(dotboard, monkeypatch):
    monkeypatch.setitem(PROFILES, "default", Profile(("revealed", "restore")))
    monkeypatch.setattr("dotboard.sim.sweep.ENOUGH_SEEDS", 1)
    monkeypatch.setattr("dotboard.sim.sweep.ENOUGH_OPS", 20)

    assert "never reached: restore\n" in dotboard("dotboard sim --type kanban --ops 20")[1]
