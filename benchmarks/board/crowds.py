"""The rows of the load benchmark: dotboard beside Hocuspocus and a relay, with many clients."""

import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from multiprocessing import get_context
from typing import NamedTuple

from ..scale.contenders import HOCUSPOCUS, NAMES, OURS, RELAY, RELEASE, running
from ..scale.crowd import Crowd, Stint
from ..scale.rig import resident_mb
from .results import Table

ROWS = ("crowd", "idle")
_BOARDS, _IDLE_BOARDS, _PER_BOARD = 100, 1_000, 10
_RATES = (600, 1_000)
_WARM_UP_S, _STINT_S = 3, 5
_IDLE_S = 20  # each connection is pinged about this often


class Idling(NamedTuple):
    """The resident memory is in MB, and is read after each of two idle stretches."""

    empty_mb: float
    first_mb: float
    second_mb: float
    core_share: float


def measure(rows: set[str], release: str | None) -> Iterator[Table]:
    if "crowd" in rows:
        title = f"Server, {_BOARDS} boards of {_PER_BOARD} people"
        measured, sync = {name: _work(name) for name in NAMES}, f"{_disk_sync_ms():.2f} ms"
        yield _work_table(f"{title}, where a disk sync takes {sync}", measured, (HOCUSPOCUS, RELAY))
        if release:
            both = {OURS: measured[OURS], RELEASE: _work(RELEASE, release)}
            yield _work_table(f"{title}, beside the other release", both, [RELEASE])
    if "idle" in rows:
        print("idle connections", file=sys.stderr)
        names = (OURS, HOCUSPOCUS, RELAY)
        with ProcessPoolExecutor(len(names), get_context("spawn")) as pool:
            yield _idle_table(dict(zip(names, pool.map(_idle, names), strict=True)))


def _work(name: str, release: str | None = None) -> dict[int, Stint]:
    print(f"crowd: {name}", file=sys.stderr)
    with (
        running(name, _BOARDS, release=release) as server,
        closing(Crowd(server, _PER_BOARD)) as crowd,
    ):
        crowd.furnish()
        crowd.work(_WARM_UP_S, _RATES[0])
        return {rate: crowd.work(_STINT_S, rate) for rate in _RATES}


def _idle(name: str) -> Idling:
    with running(name, _IDLE_BOARDS) as server:
        empty_mb = resident_mb(server.pid)
        with closing(Crowd(server, _PER_BOARD)) as crowd:
            crowd.idle(_IDLE_S)
            first_mb, core_share = resident_mb(server.pid), crowd.idle(_IDLE_S)
            return Idling(empty_mb, first_mb, resident_mb(server.pid), core_share)


def _disk_sync_ms() -> float:
    times_s = []
    with tempfile.TemporaryFile(buffering=0) as file:
        for _ in range(200):
            began = time.perf_counter()
            file.write(bytes(4096))
            os.fdatasync(file.fileno())
            times_s.append(time.perf_counter() - began)
    return statistics.median(times_s) * 1000


def _work_table(
    title: str, measured: Mapping[str, Mapping[int, Stint]], rivals: Sequence[str]
) -> Table:
    def line(name: str, rate: int, read: Callable[[Stint], float]) -> list[str]:
        figures = {server: read(stints[rate]) for server, stints in measured.items()}
        numbers = [f"{figure:,.{0 if figure >= 100 else 1}f}" for figure in figures.values()]
        return [name, *numbers, *(f"{figures[OURS] / figures[rival]:.2f}×" for rival in rivals)]

    top = _RATES[-1]
    lines = [
        *(
            line(f"CPU for an operation, {r:,} a second (µs)", r, lambda s: s.cpu_us)
            for r in _RATES
        ),
        line(f"median delay, {top:,} a second (ms)", top, lambda s: s.latency_ms(0.5)),
        line(f"99th percentile, {top:,} a second (ms)", top, lambda s: s.latency_ms(0.99)),
        line("delivered for an operation (bytes)", top, lambda s: s.bytes),
    ]
    return Table(title, ["", *measured, *(f"dotboard ÷ {rival}" for rival in rivals)], lines)


def _idle_table(measured: Mapping[str, Idling]) -> Table:
    connections, idlings = _IDLE_BOARDS * _PER_BOARD, measured.values()
    lines = {
        f"memory after {_IDLE_S} s (MB)": [f"{i.first_mb:,.0f}" for i in idlings],
        f"memory after {2 * _IDLE_S} s (MB)": [f"{i.second_mb:,.0f}" for i in idlings],
        "memory for a connection (kB)": [
            f"{(i.second_mb - i.empty_mb) * 1000 / connections:.0f}" for i in idlings
        ],
        "CPU (% of a core)": [f"{i.core_share * 100:.1f}" for i in idlings],
    }
    title = f"Server, {connections:,} idle connections on {_IDLE_BOARDS:,} boards"
    return Table(title, ["", *measured], [[name, *cells] for name, cells in lines.items()])
