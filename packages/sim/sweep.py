"""Many seeds, on all cores."""

import os
import signal
import threading
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from multiprocessing import get_context, parent_process

from ..schema import Schema
from .api import simulate
from .profiles import PROFILES
from .run import Report

ALL_PROFILES = "all"
# One short run may draw no crash at all. A profile must reach all of its rare paths only once it
# has had this many seeds and this many operations.
ENOUGH_SEEDS = 10
ENOUGH_OPS = 2_500


def profile_for(seed: int, profile: str) -> str:
    return list(PROFILES)[seed % len(PROFILES)] if profile == ALL_PROFILES else profile


def sweep(
    seeds: range, ops: int, clients: int, profile: str, schema: Schema | None
) -> Iterator[Report]:
    """The report of each seed, in order. None is shrunk, and only a failure keeps its steps."""
    one = partial(_run_seed, ops, clients, profile, schema)
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    workers = min(len(seeds), usable or 1)
    if workers == 1:
        yield from map(one, seeds)
        return
    # Not forked: the progress bar has a thread.
    pool = ProcessPoolExecutor(workers, get_context("spawn"), _follow_the_parent)
    try:
        yield from pool.map(one, seeds)
    finally:
        pool.shutdown(cancel_futures=True)


def _follow_the_parent() -> None:
    """Ctrl-C is the parent's to handle, and a worker must not outlive it if it is killed."""

    def watch() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


def _run_seed(ops: int, clients: int, profile: str, schema: Schema | None, seed: int) -> Report:
    profile = profile_for(seed, profile)
    report = simulate(seed, ops=ops, clients=clients, profile=profile, schema=schema, shrink=False)
    return replace(report, trace=report.trace.with_steps(())) if report.ok else report


def missed_by_profile(
    reports: Iterable[Report], schema: Schema | None = None
) -> dict[str, list[str]]:
    """The rare paths that no seed reached, for each profile that has run enough.

    With a schema, they are only those that a board of its type can reach.
    """
    counters: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for report in reports:
        counters[report.profile].update(report.counters, seeds=1, ops=report.ops)
    return {
        profile: missed
        for profile, count in counters.items()
        if count["seeds"] >= ENOUGH_SEEDS and count["ops"] >= ENOUGH_OPS
        if (missed := [p for p in PROFILES[profile].paths_for(schema) if not count[p]])
    }
