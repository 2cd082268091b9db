"""Replay recorded keystrokes beside pycrdt and Loro, and see how a keystroke's cost grows.

The traces are the .json.gz files of github.com/josephg/editing-traces.
"""

import argparse
import gzip
import json
import random
from functools import partial
from pathlib import Path
from typing import Any

from . import texts
from .results import Table, print_tables, text_table, times
from .texts import OurText, Patch
from .timing import Figure, Trial, race

_SIZES = 10_000, 100_000
_TIMED = 2_000


def replay_concurrently(trace: dict[str, Any]) -> list[str]:
    """The text of each agent's replica, and of one more that gets all the deltas shuffled."""
    agents = [OurText(number) for number in range(trace["numAgents"])]
    known: list[set[int]] = [set() for _ in agents]
    updates: list[list[bytes]] = []

    def catch_up(agent: int, wanted: list[int]) -> None:
        missing, trail = set(), list(wanted)
        while trail:
            if (at := trail.pop()) not in known[agent]:
                known[agent].add(at)
                missing.add(at)
                trail += trace["txns"][at]["parents"]
        for at in sorted(missing):
            for update in updates[at]:
                agents[agent].receive(update)

    for at, txn in enumerate(trace["txns"]):
        catch_up(txn["agent"], txn["parents"])
        updates.append([agents[txn["agent"]].type(patch[:3]) for patch in txn["patches"]])
        known[txn["agent"]].add(at)
    for agent in range(len(agents)):
        catch_up(agent, list(range(len(updates))))

    late, everything = OurText(len(agents)), [update for txn in updates for update in txn]
    for count, update in enumerate(random.Random(0).sample(everything, len(everything))):
        late.receive(update)
        if count % 1_000 == 1:
            late.read()  # so that it keeps its text in order as the deltas come
    return [text.read() for text in (*agents, late)]


def _replay(path: Path, rounds: int) -> list[Table]:
    trace = json.loads(gzip.decompress(path.read_bytes()))
    if trace.get("kind") == "concurrent":
        ends, tables = replay_concurrently(trace), []
    else:
        patches = [tuple(patch) for txn in trace["txns"] for patch in txn["patches"]]
        trial = texts.keystroke_trial(OurText, patches, trace["endContent"])
        for patch in trial.inputs:
            trial.step(patch)
        ends = [trace["endContent"] if trial.check() else ""] * 2
        rows = dict(texts.measure(patches, rounds, {"keystroke", "text"}))
        tables = [text_table(f"{path.name}, {len(patches):,} edits", rows)]
    if set(ends) != {trace["endContent"]}:
        raise SystemExit(f"{path.name} does not replay to its endContent")
    print(f"{path.name} replays to its endContent on {len(ends)} replicas")
    return tables


def _growth_trial(way: str, size: int) -> Trial:
    """The last keystrokes of a text that is typed in this way, each followed by two views."""
    draw = random.Random(0)
    start = {"forwards": int, "backwards": lambda _: 0}.get(way, partial(draw.randint, 0))
    patches: list[Patch] = [(start(at), 0, draw.choice("abcdefgh ")) for at in range(size)]
    writer, reader = OurText(0), OurText(1)
    for patch in patches[:-_TIMED]:
        reader.receive(writer.type(patch))
    assert writer.read() == reader.read()

    def step(patch: Patch) -> None:
        reader.receive(writer.type(patch))
        writer.replica.view()
        reader.replica.view()

    expected = partial(texts.plain_text, patches)
    return Trial(step, patches[-_TIMED:], lambda: writer.read() == reader.read() == expected())


def _growth(rounds: int) -> Table:
    lines = []
    for way in ("forwards", "backwards", "at random places"):
        small, large = race({n: partial(_growth_trial, way, n) for n in _SIZES}, rounds).values()
        if small.diverged or large.diverged:
            raise SystemExit(f"a text typed {way} is wrong")
        growth = large.value / small.value
        lines.append([way, f"{small.value:.1f}", f"{large.value:.1f}", times(Figure(growth))])
    head = ["Typed", *(f"{size:,}" for size in _SIZES), "Growth"]
    return Table("A keystroke and its views on two replicas (µs), by characters", head, lines)


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.board.traces", description=__doc__)
    parser.add_argument("traces", type=Path, nargs="*", help="files, or folders of them")
    parser.add_argument("--growth", action="store_true", help="type 100,000 characters, three ways")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    files = [f for p in arguments.traces for f in (sorted(p.glob("*.json.gz")) or [p])]
    if not (files or arguments.growth) or not all(map(Path.is_file, files)):
        parser.error("give traces that exist, or --growth")
    tables = [table for path in files for table in _replay(path, arguments.rounds)]
    print_tables([*tables, *([_growth(arguments.rounds)] if arguments.growth else [])])


if __name__ == "__main__":
    main()
