import ast
import itertools
import json
import os
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path
from typing import get_args

import pytest

from dotboard.crdt import ops
from dotboard.protocol import Settings, commands
from dotboard.server import Identity
from dotboard.sim import SimulationError, model, replay, simulate
from dotboard.sim.generators.commands import COMMANDS
from dotboard.sim.nodes.host import Host
from dotboard.sim.profiles import PROFILES, USUAL
from dotboard.sim.shrink import shrunk
from dotboard.sim.steps.table import CLIENT_STEPS, SERVER_STEPS
from tests.sim.faults import fault_for
from tests.sim.schemas import PLANS


def test_a_seed_decides_the_whole_run_whatever_the_hash_seed():
    report = simulate(5, ops=150, profile="chaos")
    code = "from dotboard.sim import simulate as s; r = s(5, ops=150, profile='chaos')"
    command = [sys.executable, "-c", f"{code}; print(r.digest, r.counters)"]

    for hash_seed in "12":
        printed = subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": hash_seed})
        assert printed.decode().strip() == f"{report.digest} {report.counters}"


def test_another_seed_gives_another_board():
    assert simulate(1, ops=30).digest != simulate(2, ops=30).digest


@pytest.mark.parametrize(("count", "clients"), [(0, 5), (1, 1), (60, 1), (60, 2), (60, 12)])
def test_the_clients_make_as_many_operations_as_were_asked_for(count, clients):
    report = simulate(3, ops=count, clients=clients, profile="chaos")

    assert report.ok
    assert report.accepted <= report.ops == count


def test_a_users_settings_make_the_board():
    places = set()

    def watch(identity, board_id, params):
        places.add(getattr(params, "place", ("only",))[0])
        return True

    settings = Settings(mode="open", columns=["only"], vote_limit=0)
    report = simulate(1, ops=100, settings=settings, authorize=watch)

    assert report.ok
    assert places == {"only"}
    assert report.counters["refused.vote_limit"] > 0
    assert "revealed" in report.missed


def test_a_users_hook_is_asked_about_each_operation():
    asked = set()

    def nothing_goes(identity, board_id, params):
        asked.add((identity.user, identity.role, type(params)))
        return False

    report = simulate(1, ops=60, authorize=nothing_goes)

    assert report.ok
    assert report.accepted == 0
    assert ("bob", "participant", ops.CreateSticker) in asked


def test_a_saved_trace_replays_to_the_same_run(tmp_path):
    report = simulate(7, ops=80, profile="chaos", settings=Settings(title="Спринт", vote_limit=1))

    report.save(tmp_path / "run.json")

    assert replay(tmp_path / "run.json") == report


def test_a_failure_shrinks_to_a_few_steps_that_fail_until_the_fault_is_mended(tmp_path):
    trace = tmp_path / "failure.json"
    with fault_for("rules"):
        report = simulate(1, ops=100, profile="faults")
        report.save(trace)

        assert replay(trace).violation == report.violation

    assert report.violation.checker == "rules"
    assert len(json.loads(trace.read_text())["steps"]) <= 3
    assert replay(trace).ok


def test_shrinking_tells_its_progress_and_stops_when_its_time_is_up(monkeypatch):
    monkeypatch.setattr("dotboard.sim.shrink.monotonic", itertools.count().__next__)
    progress = []
    with fault_for("rules"):
        report = simulate(1, ops=100, profile="faults", shrink=False)
        shorter = shrunk(report, Host(), limit_s=6, on_progress=progress.append)

    assert len(progress) == 5  # The clock gains a second at each look.
    assert 3 < len(shorter.trace.steps) == progress[-1] < len(report.trace.steps)
    assert shorter.violation.checker == "rules"


def test_an_exception_is_a_violation_that_names_its_place():
    with fault_for("exception"):
        report = simulate(0, ops=20, shrink=False)

    assert report.violation.message.startswith("KeyError at faults.py")


def test_a_trace_of_release_0_2_gets_todays_names(tmp_path):
    steps = [["edit", 1, 2], ["consult"], ["fill_tail"], ["probe_tail"], ["cut", 0, 0]]
    (tmp_path / "old.json").write_text(json.dumps({"version": 2, "consults": True, "steps": steps}))

    report = replay(tmp_path / "old.json")

    assert report.ok, report.violation
    assert report.trace.async_authorize
    assert report.trace.steps[:2] == (("set_editing", 1, 2), ("authorize", 0, 0))


async def coroutine(context, params):
    return False


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"seed": "1"}, "seed must be an integer"),
        ({"ops": -1}, "ops must not be negative"),
        ({"clients": 0}, "clients must be from 1"),
        ({"profile": "kaos"}, "no profile 'kaos': take default"),
        ({"settings": {"mode": "open"}}, "must be a Settings"),
        ({"authorize": coroutine}, "function of .identity"),
        ({"validate": coroutine}, "validate must be a plain function"),
        ({"identities": ["ann"]}, "an Identity for each device"),
        ({"identities": []}, "identities must be 1 to 100"),
        ({"identities": [Identity("ann"), Identity("ann", "owner")]}, "two that differ"),
        ({"identities": [Identity("ann")], "clients": 2}, "2 clients, but 1 identities"),
        ({"board_id": 7}, "board_id must be a string"),
        ({"schema": "kanban"}, "must be a Schema"),
        ({"settings": Settings(mode="custom")}, "needs a schema"),
        ({"schema": PLANS, "settings": Settings()}, "limit in column 'review'"),
        ({"operations": [print]}, "must map each function"),
        ({"operations": {ops.Vote: max}}, "Vote must be a plain function of .state"),
        ({"operations": {ops.move: lambda view: 1}}, "params of move .* .random, view"),
        ({"operations": {lambda s, p, c: s: max, lambda s, p, c: p: max}}, "two operations"),
        ({"invariant": lambda: True}, "invariant must be"),
    ],
)
def test_misuse_names_its_cause(arguments, cause):
    with pytest.raises(SimulationError, match=cause):
        simulate(**arguments)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "not JSON"),
        ("[" * 100_000, "not JSON"),
        ("[]", "not a trace"),
        ('{"version": 4, "steps": "new"}', "version 4, and this dotboard reads 3"),
        ('{"version": 1, "steps": [["fly", 0, 0]]}', "step 1 .* no known kind: 'fly'"),
        ('{"version": 1, "steps": [["cut", -1, 0]]}', "steps.0"),
        ('{"version": 1, "steps": [], "clients": 0}', "clients"),
        ('{"version": 3, "steps": [], "thresholds": {"depth": 1}}', "no threshold 'depth'"),
        ('{"version": 3, "steps": [], "thresholds": {"window": 0}}', "thresholds.window"),
        ('{"version": 1, "steps": [], "profile": "x"}', "no profile"),
        ('{"version": 2, "steps": [], "board_type": {}}', "the key 'name' is missing"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_trace_names_its_fault(tmp_path, content, cause):
    (tmp_path / "bad.json").write_text(content)

    with pytest.raises(SimulationError, match=cause):
        replay(tmp_path / "bad.json")


def test_each_command_but_a_restore_is_simulated():
    """The model cannot go back to an earlier moment. `tests/sync/room/test_restoring.py` does."""
    assert set(COMMANDS) == set(get_args(get_args(commands.Command)[0])) - {commands.RestoreBoard}


def test_each_kind_of_step_is_drawn_by_some_profile():
    drawn = set(USUAL).union(*(profile.rates for profile in PROFILES.values()))
    by_the_schedule = {"readmit", "unarchive", *(kind.__name__ for kind in get_args(ops.Params))}
    scenes = {"facilitate", "edit_conflict", "forget_unanswered", "erase_brought_back", "step_back"}
    scenes |= {"work_unaware", "migrate_unaware"}

    assert {*CLIENT_STEPS, *SERVER_STEPS} == (drawn - scenes) | by_the_schedule


def imports_of(path):
    """The modules that a file of the simulator names, wherever in the file that is."""
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module.partition(".")[0]
        elif isinstance(node, ast.ImportFrom):
            base = path.parents[node.level - 1]
            for name in [node.module] if node.module else [alias.name for alias in node.names]:
                target = base.joinpath(*name.split("."))
                yield target / "__init__.py" if target.is_dir() else target.with_suffix(".py")


def test_the_model_shares_no_code_with_what_it_judges():
    files = set(Path(model.__file__).parent.glob("*.py"))
    sources = {source for path in files for source in imports_of(path)}

    assert sources - files - sys.stdlib_module_names == {"msgpack"}


def test_the_simulator_has_no_import_circle():
    files = list(Path(model.__file__).parents[1].rglob("*.py"))
    graph = {path: set(imports_of(path)).intersection(files) for path in files}

    assert len(list(TopologicalSorter(graph).static_order())) == len(files)  # a circle raises


def test_a_hook_with_the_wrong_parameters_is_refused_and_does_not_pass_an_empty_run():
    with pytest.raises(SimulationError, match="identity, board_id, params"):
        simulate(ops=10, authorize=lambda identity, params: True)


def test_a_difference_between_twin_runs_shrinks_and_replays(tmp_path):
    trace = tmp_path / "failure.json"
    with fault_for("non-interference"):
        report = simulate(2, ops=20, profile="reveal")
        report.save(trace)

        assert replay(trace).violation == report.violation

    assert report.violation.checker == "non-interference"
    assert len(json.loads(trace.read_text())["steps"]) <= 10
    assert replay(trace).ok
