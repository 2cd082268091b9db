"""Measure dotboard beside its peers, print the tables and draw the chart. Linux only."""

import argparse
import asyncio
import sys
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from . import chart, crowds, page, replicas, servers, simulating, texts
from .on_dotboard import Dotboard
from .on_loro import Loro
from .on_pycrdt import Pycrdt
from .results import Results, core_tables, print_tables, server_tables
from .rows import GROWING, OURS, PLACE_ROWS, RELEASE, REPLICA_ROWS, ROWS, SERVER_ROWS
from .timing import Figures

_BOARDS = {OURS: Dotboard, "pycrdt": Pycrdt, "Loro": Loro}
_SIZES = [1_000, 10_000]
_ROUNDS = 3
_CHOICES = [*ROWS, "growth", "stall", *crowds.ROWS, simulating.ROW]
_GROUPS = {
    "core": {*ROWS.keys() - SERVER_ROWS.keys(), "growth", simulating.ROW},
    "server": {*SERVER_ROWS, "stall", *crowds.ROWS},
    "load": set(crowds.ROWS),
}
_ROOT = Path(__file__).parents[2]
_PAGE = _ROOT / "docs" / "performance.md"


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "python -m benchmarks.board",
        description=__doc__,
        epilog="A whole run rewrites docs/performance.md. `--rows load` and `--rows core` rewrite"
        " their own tables. Any other part of a run draws in build/.",
    )
    parser.add_argument("--sizes", type=int, nargs="+", default=_SIZES, metavar="STICKERS")
    parser.add_argument("--rows", nargs="+", default=_CHOICES, choices=[*_CHOICES, *_GROUPS])
    parser.add_argument("--rounds", type=int, default=_ROUNDS)
    parser.add_argument("--release", metavar="FOLDER", help="race another release too")
    arguments = parser.parse_args()
    if arguments.release and not Path(arguments.release, "packages", "__init__.py").is_file():
        parser.error(f"{arguments.release} holds no release: it has no packages/__init__.py")
    if min(arguments.sizes) < replicas.MIN_STICKERS or arguments.rounds < 1:
        parser.error(f"a size must be at least {replicas.MIN_STICKERS}, and rounds at least 1")
    return arguments


def _collect(where: str, measured: Iterable[tuple[str, Figures]]) -> dict[str, Figures]:
    rows = {}
    for row, figures in measured:
        print(f"{where}: {ROWS[row].title}", file=sys.stderr)
        # Out of order, a peer may diverge, and the table says so. Anything else is a fault.
        for name, figure in figures.items():
            if figure.diverged and (name == OURS or row != "shuffled"):
                raise SystemExit(f"{name} shows the wrong board after: {ROWS[row].title}")
        rows[row] = figures
    return rows


def _measure(sizes: list[int], rows: set[str], rounds: int, release: str | None) -> Results:
    results, grown = Results(), 10 * max(sizes)
    boards = _BOARDS | ({RELEASE: partial(Dotboard, release=release)} if release else {})
    if rows & (REPLICA_ROWS | PLACE_ROWS).keys():
        for size in sizes:
            measured = replicas.measure(boards, size, rounds, rows)
            results.replicas[size] = _collect(f"{size:,}", measured)
    if "growth" in rows and (growing := rows & GROWING):
        measured = replicas.measure({OURS: Dotboard}, grown, 1, growing)
        results.grown = _collect(f"{grown:,}", measured)
    results.text = _collect("text", texts.measure(texts.prose(texts.KEYSTROKES), rounds, rows))
    results.server = _collect("loopback", servers.measure(min(rounds, 2), rows, release))
    if "stall" in rows:
        results.stall = asyncio.run(servers.measure_stall(min(grown, servers.MAX_STICKERS)))
    return results


def main() -> None:
    arguments = _arguments()
    sizes = sorted(set(arguments.sizes))
    rows = {row for name in arguments.rows for row in _GROUPS.get(name, [name])}
    results = _measure(sizes, rows, arguments.rounds, arguments.release)
    of_load = list(crowds.measure(rows, arguments.release))
    of_core = [*core_tables(results), *simulating.measure(rows, arguments.release)]

    print_tables([*of_load, *of_core, *server_tables(results)])
    print(page.machine())

    has_core = rows >= _GROUPS["core"] and (sizes, arguments.rounds) == (_SIZES, _ROUNDS)
    folder = _ROOT / ("docs" if has_core else "build")
    if results.replicas or results.text or results.server:
        folder.mkdir(exist_ok=True)
        chart.draw(results, folder / "performance.png")
        print(f"The chart is {folder / 'performance.png'}")
    if has_core:
        page.write(_PAGE, "make bench, core", of_core)
    if has_core and rows >= _GROUPS["server"]:
        page.write(_PAGE, "make bench", server_tables(results))
    if rows >= _GROUPS["load"]:
        page.write(_PAGE, "make bench, load", of_load)


if __name__ == "__main__":
    main()
