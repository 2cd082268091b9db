"""`dotboard sim`: run the deterministic simulator."""

import hashlib
import json
import shlex
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console
from rich.progress import track

from ..schema import Schema
from ..sim import Report, SimulationError, replay, simulate
from ..sim.api import CLIENTS, OPS, check_request
from ..sim.nodes.host import Host
from ..sim.profiles import PROFILES
from ..sim.shrink import TIME_LIMIT_S, shrunk
from ..sim.sweep import ALL_PROFILES, missed_by_profile, profile_for, sweep
from ..sim.timeline import draw
from .options import AsJson, read_type
from .terminal import literal

_LISTED_FAILURES = 10
_MAX_SEEDS = 1_000_000  # every report is kept until the end


def sim(
    seed: Annotated[int, typer.Option(help="Decides everything, the fault rates too.")] = 0,
    ops: Annotated[int, typer.Option(help="How many operations the clients make.")] = OPS,
    clients: Annotated[int, typer.Option(help="How many devices there are.")] = CLIENTS,
    profile: Annotated[
        str, typer.Option(help=f"{', '.join(PROFILES)}; or {ALL_PROFILES}, each in its turn.")
    ] = "default",
    board_type: Annotated[
        str | None,
        typer.Option(
            "--type",
            metavar="NAME|FILE",
            help="retro, open, kanban, whiteboard, or a schema's JSON file.",
            show_default="retro or open, by the seed",
        ),
    ] = None,
    seeds: Annotated[
        int,
        typer.Option(min=1, max=_MAX_SEEDS, help="Run this many from --seed on, on all cores."),
    ] = 1,
    trace: Annotated[
        Path | None, typer.Option("--replay", help="Run a saved trace instead of a seed.")
    ] = None,
    save: Annotated[
        Path | None,
        typer.Option(
            dir_okay=False,
            help="Write the trace here. A failure's is written in any case.",
            show_default="sim-PROFILE-SEED.json",
        ),
    ] = None,
    html: Annotated[
        Path | None, typer.Option(dir_okay=False, help="Draw the run as a timeline.")
    ] = None,
    shrink_seconds: Annotated[
        int, typer.Option(min=0, help="How long to look for a shorter run that fails too.")
    ] = TIME_LIMIT_S,
    as_json: AsJson = False,
) -> None:
    """Test the sync code under faults. Exits 0 if every promise held, and 1 if not."""
    out, log = Console(soft_wrap=True, quiet=as_json), Console(stderr=True, soft_wrap=True)
    for path in filter(None, (save, html)):
        if not path.parent.is_dir():
            raise SimulationError(f"cannot write {path}: there is no folder {path.parent}")
    if html and html.resolve() in [path.resolve() for path in (trace, save) if path]:
        raise SimulationError(f"--html would overwrite the trace {html}")
    if trace and (seed, ops, clients, profile, seeds) != (0, OPS, CLIENTS, "default", 1):
        raise SimulationError("--replay takes the seed, the profile and the sizes from its file")
    if trace and board_type is not None:
        raise SimulationError("--replay takes the board's type from its file")
    schema = None if board_type is None else read_type(board_type)

    runs: Iterable[Report]
    if trace:
        runs = [replay(trace)]
    else:
        check_request(seed, ops, clients, profile_for(seed, profile))
        runs = sweep(range(seed, seed + seeds), ops, clients, profile, schema)
        if seeds > 1 and log.is_terminal:
            runs = track(runs, "Seeds", seeds, console=log, transient=True)
    reports = _collect(runs, log if as_json else out)
    summary = _summarize(reports, schema)
    _print(summary, out)

    shown = next((report for report in reports if not report.ok), reports[0])
    if not (shown.ok or trace):
        command = f"dotboard sim --profile {shown.profile} --seed {shown.seed}"
        command += f" --type {shlex.quote(board_type)}" if board_type else ""
        summary["command"] = f"{command} --ops {ops} --clients {clients}"
        out.print(literal(f"Run it again: {summary['command']}"))
        save = save or Path(f"sim-{shown.profile}-{shown.seed}.json")
        shown.save(save)  # So a user who interrupts the shrinking still has a trace.
        shown = _shrink(shown, shrink_seconds, log)
    elif (save or html) and not trace:
        shown = simulate(seed, ops=ops, clients=clients, profile=shown.profile, schema=schema)
    if save:
        shown.save(save)
        summary |= {"trace": str(save), "trace_steps": len(shown.trace.steps)}
        again = shlex.join(["dotboard", "sim", "--replay", str(save)])
        out.print(literal(f"Saved in {len(shown.trace.steps):,} steps: {again}"))
    if html:
        html.write_text(draw(shown.trace), encoding="utf-8")
    if as_json:
        print(json.dumps(summary))
    raise typer.Exit(0 if summary["ok"] else 1)


def _collect(runs: Iterable[Report], console: Console) -> list[Report]:
    """Print each failure as soon as its run has ended."""
    reports, failures = [], 0
    for report in runs:
        reports.append(report)
        if report.violation and (failures := failures + 1) <= _LISTED_FAILURES:
            checker, message = report.violation
            where = f"Seed {report.seed} of {report.profile}"
            console.print(literal(f"{where}, {checker}: {message:.500}"))
    return reports


def _shrink(report: Report, limit_s: int, log: Console) -> Report:
    """A terminal shows every try. Any log gets a line each time the steps have halved."""
    logged = len(report.trace.steps)
    log.print(f"Shrinking {logged:,} steps, for {limit_s} seconds at most")

    def show(steps: int) -> None:
        nonlocal logged
        status.update(f"Shrinking: {steps:,} steps")
        if 2 * steps < logged:
            logged = steps
            log.print(f"Down to {steps:,} steps")

    with log.status("Shrinking") as status:
        return shrunk(report, Host(), limit_s, show)


def _summarize(reports: list[Report], schema: Schema | None) -> dict[str, Any]:
    counters = sum((Counter(report.counters) for report in reports), Counter[str]())
    digests = " ".join(str(report.digest) for report in reports)
    failures = [
        {"seed": report.seed, "profile": report.profile, **report.violation._asdict()}
        for report in reports
        if report.violation
    ]
    missed, first = missed_by_profile(reports, schema), reports[0]
    return {
        "ok": not (failures or missed),
        "seed": first.seed,
        "seeds": len(reports),
        "profile": first.profile if len({r.profile for r in reports}) == 1 else ALL_PROFILES,
        "ops": sum(report.ops for report in reports),
        "accepted": sum(report.accepted for report in reports),
        "digest": hashlib.sha256(digests.encode()).hexdigest()[:16]
        if reports[1:]
        else first.digest,
        "failures": failures,
        "missed": missed,
        "counters": dict(sorted(counters.items())),
    }


def _print(summary: dict[str, Any], console: Console) -> None:
    say = console.print
    first, failures = summary["seed"], summary["failures"]
    last = first + summary["seeds"] - 1
    which = f"seeds {first} to {last}" if last > first else f"seed {first}"
    result, color = ("Held", "green") if summary["ok"] else ("Violated", "red")
    say(literal(f"{result}: profile {summary['profile']}, {which}", f"bold {color}"))
    digest = f", digest {summary['digest']}" if summary["digest"] else ""
    say(literal(f"{summary['ops']:,} operations, {summary['accepted']:,} accepted{digest}"))
    if not failures:
        reached = ", ".join(f"{name} {times:,}" for name, times in summary["counters"].items())
        say(literal(f"Reached: {reached}", "dim"), soft_wrap=False)
    for profile, paths in summary["missed"].items():
        say(literal(f"Profile {profile} never reached: {', '.join(paths)}"))
    if len(failures) > _LISTED_FAILURES:
        say(literal(f"{len(failures):,} seeds failed, and --json lists them all"))
