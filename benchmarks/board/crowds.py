"""The rows of the load benchmark: dotboard beside Hocuspocus and a relay, with many clients."""

import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing, suppress
from multiprocessing import get_context
from typing import NamedTuple

import psycopg

from ..scale.contenders import HOCUSPOCUS, MOUNTED, NAMES, NO_SEARCH, OURS, RELAY, RELEASE, running
from ..scale.crowd import Crowd, Stint
from ..scale.rig import cpu_s, family_of
from .results import Table

ROWS = ("crowd", "idle", "postgres")
_BOARDS, _IDLE_BOARDS, _PER_BOARD = 100, 1_000, 10
_RATES, _DELAY_RATE = (600, 1_000, 2_000), 1_000
_WARM_UP_S, _STINT_S = 3, 6
_IDLE_S = 20  # each connection is pinged about this often
_CLUSTERS = {
    "one process": (1, True),
    "two, each board on one": (2, True),
    "two, each board on both": (2, False),
}


class Work(NamedTuple):
    stints: dict[int, Stint]
    """By rate."""
    put_off_us: float
    """The CPU time that followed the last operation, for each operation of the whole run."""


class Idling(NamedTuple):
    """The resident memory is in MB."""

    empty_mb: float
    full_mb: float
    core_share: float


def measure(rows: set[str], release: str | None) -> Iterator[Table]:
    title = f"Server, {_BOARDS} boards of {_PER_BOARD} people"
    if "crowd" in rows:
        measured, sync = {name: _work(name) for name in NAMES}, f"{_disk_sync_ms():.2f} ms"
        ours = NO_SEARCH, OURS, MOUNTED
        yield _work_table(f"{title}, where a disk sync takes {sync}", measured, ours, HOCUSPOCUS)
        if release:
            both = {OURS: measured[OURS], RELEASE: _work(RELEASE, release)}
            yield _work_table(f"{title}, beside the other release", both, [OURS], RELEASE)
    if "idle" in rows:
        print("idle connections", file=sys.stderr)
        names = (OURS, HOCUSPOCUS, RELAY)
        with ProcessPoolExecutor(len(names), get_context("spawn")) as pool:
            yield _idle_table(dict(zip(names, pool.map(_idle, names), strict=True)))
    if "postgres" in rows:
        columns = {name: _saturate(name, *how) for name, how in _CLUSTERS.items()}
        names = next(iter(columns.values()))
        lines = [[row, *(_number(column[row]) for column in columns.values())] for row in names]
        yield Table(f"{title}, at full speed on PostgreSQL", ["", *columns], lines)


def _work(name: str, release: str | None = None) -> Work:
    print(f"crowd: {name}", file=sys.stderr)
    with (
        running(name, _BOARDS, release=release) as server,
        closing(Crowd(server, _PER_BOARD)) as crowd,
    ):
        crowd.furnish()
        crowd.work(_WARM_UP_S, _RATES[0])
        stints = {rate: crowd.work(_STINT_S, rate) for rate in _RATES}
        return Work(stints, crowd.put_off_s() * 1e6 / crowd.operations)


def _idle(name: str) -> Idling:
    with running(name, _IDLE_BOARDS) as server:
        empty_mb = server.resident_mb()
        with closing(Crowd(server, _PER_BOARD)) as crowd:
            crowd.idle(_IDLE_S)
            core_share = crowd.idle(_IDLE_S)
            return Idling(empty_mb, server.resident_mb(), core_share)


def _saturate(name: str, processes: int, by_board: bool) -> dict[str, float]:
    print(f"PostgreSQL: {name}", file=sys.stderr)
    with (
        running(OURS, _BOARDS, "postgres", processes=processes) as server,
        closing(Crowd(server, _PER_BOARD, by_board)) as crowd,
    ):
        crowd.furnish()
        crowd.saturate(_WARM_UP_S, _BOARDS)
        postmaster = _postmaster(server.store_url)
        before, clients_s = _cpu_of_each(postmaster), time.process_time()
        stint = crowd.saturate(_STINT_S, _BOARDS)
        clients_s = time.process_time() - clients_s
        database_s = sum(s - before.get(pid, 0) for pid, s in _cpu_of_each(postmaster).items())
    return {
        "operations a second": stint.operations / stint.seconds,
        "median delay (ms)": stint.latency_ms(0.5),
        "the servers' CPU for an operation (µs)": stint.cpu_us,
        "PostgreSQL's (µs)": database_s * 1e6 / stint.operations,
        "the clients' (µs)": clients_s * 1e6 / stint.operations,
    }


def _postmaster(url: str) -> int:
    with psycopg.connect(url) as db:
        [(text,)] = db.execute("SELECT pg_read_file('postmaster.pid')")
    return int(text.split()[0])


def _cpu_of_each(parent: int) -> dict[int, float]:
    used = {}
    for pid in family_of(parent):
        with suppress(OSError):  # the process has ended
            used[pid] = cpu_s(pid)
    return used


def _disk_sync_ms() -> float:
    times_s = []
    with tempfile.TemporaryFile(buffering=0) as file:
        for _ in range(200):
            began = time.perf_counter()
            file.write(bytes(4096))
            os.fdatasync(file.fileno())
            times_s.append(time.perf_counter() - began)
    return statistics.median(times_s) * 1000


def _number(figure: float) -> str:
    return f"{figure:,.{0 if figure >= 100 or not figure else 1}f}"


def _work_table(title: str, measured: Mapping[str, Work], ours: Sequence[str], rival: str) -> Table:
    def line(name: str, read: Callable[[Work], float], beside: Callable[..., str]) -> list[str]:
        figures = {server: read(work) for server, work in measured.items()}
        compared = ", ".join(beside(figures[one], figures[rival]) for one in ours)
        return [name, *map(_number, figures.values()), compared]

    def ratio(one: float, other: float) -> str:
        return f"{one / other:.2f}×"

    def excess(one: float, other: float) -> str:
        return f"{one - other:+.1f}"

    at, rate = _DELAY_RATE, f"{_DELAY_RATE:,} a second"
    lines = [
        *(
            line(
                f"CPU for an operation, {r:,} a second (µs)",
                lambda w, r=r: w.stints[r].cpu_us,
                ratio,
            )
            for r in _RATES
        ),
        line("CPU put off until a pause, for an operation (µs)", lambda w: w.put_off_us, excess),
        line(f"median delay, {rate} (ms)", lambda w: w.stints[at].latency_ms(0.5), excess),
        line(f"99th percentile, {rate} (ms)", lambda w: w.stints[at].latency_ms(0.99), excess),
        line("delivered for an operation (bytes)", lambda w: w.stints[at].bytes, ratio),
    ]
    return Table(title, ["", *measured, f"{', '.join(ours)}: against {rival}"], lines)


def _idle_table(measured: Mapping[str, Idling]) -> Table:
    def line(name: str, read: Callable[[Idling], float]) -> list[str]:
        figures = {server: read(idling) for server, idling in measured.items()}
        return [name, *map(_number, figures.values()), f"{figures[OURS] / figures[RELAY]:.2f}×"]

    connections = _IDLE_BOARDS * _PER_BOARD
    lines = [
        line("memory (MB)", lambda i: i.full_mb),
        line(
            "memory for a connection (kB)", lambda i: (i.full_mb - i.empty_mb) * 1e3 / connections
        ),
        line("CPU (% of a core)", lambda i: i.core_share * 100),
    ]
    title = f"Server, {connections:,} idle connections on {_IDLE_BOARDS:,} boards"
    return Table(title, ["", *measured, f"{OURS} ÷ {RELAY}"], lines)
