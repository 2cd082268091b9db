"""The JavaScript client sends and shows what the Python client does, in the simulator's runs."""

import json
import shutil
import subprocess
from collections import Counter

import pytest

from dotboard.schema import KANBAN, RETRO
from dotboard.sim.profiles import PROFILES
from examples.planner.schema import PLANNER
from examples.planning_poker import POKER
from tests.browser.edge_vectors import as_javascript_has_it
from tests.browser.every_shape import EVERY_SHAPE
from tests.browser.node import ROOT, program
from tests.browser.recording import record
from tests.crdt.outline import OUTLINE
from tests.sim.schemas import restricted_schema

CLIENT = ROOT / "packages/web/static/client"
RUNS = [
    *((EVERY_SHAPE, profile, 0) for profile in ("reveal", "conflicts", "chaos", "transactions")),
    (KANBAN, "chaos", 0),
    (OUTLINE, "reveal", 5),
    *((RETRO, profile, 0) for profile in PROFILES if profile != "access"),
    (PLANNER, "access", 1),
    (POKER, "transactions", 0),
    (restricted_schema(0), "access", 0),
    (RETRO, "reveal", 1),
    (RETRO, "reveal", 3),
]
OPS = 150

FAULTS = {
    # name: (the file, the sound code, the mistake)
    "what was in flight is not sent again": ("sync/client.js", "this.outbox.rewind();", ""),
    "a withdrawn draft is not marked": ("sync/outbox.js", '? "withdrawn"', '? "unfinished"'),
    "undo crosses the reveal": ("sync/undo.js", "step.private &&", "false &&"),
    "what refers to something private is not a draft": ("sync/policy.js", " || refersToHidden", ""),
    "a reload takes the outbox in the wrong order": (
        "storage/outbox-store.js",
        "left.order - right.order",
        "right.order - left.order",
    ),
    "a private sticker raises the stamps of public work": (
        "sync/stamps.js",
        "filter(([id]) => !isHidden(id))",
        "filter(() => true)",
    ),
    "a transaction is not marked": ("sync/outbox.js", '[...row.flags, "more"]', "row.flags"),
    "votes share an actor": ("sync/actor-ids.js", 'purpose === "single" || ', ""),
    "lost work is not sent again": ("sync/recovery.js", "[actor, Infinity]", "[actor, 0]"),
    "a run hangs on the right of any neighbour": ("crdt/fugue/tree.js", "(!span.rights)", "(true)"),
    "a rejection names the entity that was refused": (
        "crdt/operation.js",
        "if (!made) return joinParams",
        "return joinParams",
    ),
}


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    program("node")
    path = tmp_path_factory.mktemp("simulated") / "runs.json"
    recorded = [record(p, seed, OPS, schema) for schema, p, seed in RUNS]
    path.write_text(json.dumps(recorded, default=as_javascript_has_it))
    return path


def drive(client, runs):
    command = [program("node"), ROOT / "tests/browser/replay.js", client, runs]
    return subprocess.run(command, capture_output=True, text=True)


def test_the_javascript_client_sends_and_shows_what_the_python_client_does(runs):
    done = drive(CLIENT, runs)

    assert done.returncode == 0, done.stdout + done.stderr


def test_the_runs_reload_with_work_pending_lose_access_and_send_operations_again(runs):
    events = [event for run in json.loads(runs.read_text()) for event in run["events"]]
    sent = [message for e in events if e["call"] == "outgoing" for message in e["sent"]]
    times_sent = Counter(str(message) for message in sent if message["type"] == "op")

    assert any(e["call"] == "start" and e["shown"].get("pending") for e in events)
    assert any("'drop'" in str(e["given"]) for e in events if e["call"] == "receive")
    assert max(times_sent.values()) > 1


@pytest.mark.parametrize("fault", FAULTS)
def test_the_comparison_catches(fault, runs, tmp_path):
    name, sound, mistake = FAULTS[fault]
    client = shutil.copytree(CLIENT, tmp_path / "client")
    (client / "package.json").write_text('{"type": "module"}')
    source = (client / name).read_text(encoding="utf-8")
    assert source.count(sound) == 1, "the code has changed: write the same mistake for it"
    (client / name).write_text(source.replace(sound, mistake), encoding="utf-8")

    done = drive(client, runs)

    assert done.stdout.startswith("differs in"), done.stderr
