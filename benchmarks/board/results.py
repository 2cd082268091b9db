"""What one run has measured, and the tables that show it."""

import statistics
import sys
from dataclasses import dataclass, field
from typing import NamedTuple

import rich.table
from rich.console import Console

from .rows import ALONE, OURS, PEERS, PLACE_ROWS, RELEASE, ROWS
from .timing import Figure, Figures


class Stall(NamedTuple):
    """The round trips of one operation in a small room, in seconds of the wall clock."""

    stickers: int
    quiet: list[float]
    saving: list[float]
    """While the server saves and unloads a board of that many stickers."""


@dataclass
class Results:
    replicas: dict[int, dict[str, Figures]] = field(default_factory=dict)
    """By the number of stickers, then by row."""
    grown: dict[str, Figures] = field(default_factory=dict)
    """dotboard alone, on ten times the largest of those."""
    text: dict[str, Figures] = field(default_factory=dict)
    server: dict[str, Figures] = field(default_factory=dict)
    stall: Stall | None = None


class Table(NamedTuple):
    title: str
    head: list[str]
    rows: list[list[str]]

    def markdown(self) -> str:
        rule = ["---", *["---:"] * (len(self.head) - 1)]
        lines = [f"| {' | '.join(cells)} |" for cells in (self.head, rule, *self.rows)]
        return "\n".join([f"### {self.title}", "", *lines])


def core_tables(results: Results) -> list[Table]:
    made = []
    for size, rows in results.replicas.items():
        placed = {key: rows[key] for key in rows if key in PLACE_ROWS}
        raced = {key: rows[key] for key in rows if key not in PLACE_ROWS}
        made.append(_against(f"{size:,} stickers", raced, PEERS))
        made.append(_against(f"Finding a place among {size:,} stickers", placed, (ALONE,)))
        made.append(_releases(f"{size:,} stickers, beside the other release", rows))
    if results.grown:
        made.append(_growth(results))
    made.append(text_table("One text, typed a character at a time", results.text))
    return [table for table in made if table.rows]


def server_tables(results: Results) -> list[Table]:
    made = [_against("Server, 20 clients", results.server, ("pycrdt",))]
    made.append(_releases("Server, 20 clients, beside the other release", results.server))
    if results.stall:
        made.append(_stall(results.stall))
    return [table for table in made if table.rows]


def text_table(title: str, measured: dict[str, Figures]) -> Table:
    return _against(title, measured, PEERS)


def print_tables(made: list[Table]) -> None:
    console = Console(markup=False, width=None if sys.stdout.isatty() else 170)
    for title, head, rows in made:
        columns = [rich.table.Column(name, justify="right") for name in head[1:]]
        table = rich.table.Table(head[0], *columns, title=title)
        for row in rows:
            table.add_row(*row)
        console.print(table)


def times(ratio: Figure) -> str:
    digits = 0 if ratio.value >= 20 else 1 if ratio.value >= 3 else 2
    return f"{'> ' * ratio.at_least}{ratio.value:.{digits}f}×"


def _number(figure: Figure) -> str:
    number = f"{figure.value:,.{0 if figure.value >= 100 else 1}f}"
    return f"{'> ' * figure.at_least}{number}{', diverged' * figure.diverged}"


def _against(title: str, measured: dict[str, Figures], peers: tuple[str, ...]) -> Table:
    lines = []
    for key, figures in measured.items():
        row = ROWS[key]
        ratio = row.advantage(figures)
        outcome = f"{'wins' if ratio.value >= 1 else 'loses'}: {times(ratio)} {row.rival(figures)}"
        numbers = [_number(figures[name]) for name in (OURS, *peers)]
        lines.append([f"{row.title} ({row.unit})", *numbers, outcome])
    return Table(title, ["", OURS, *peers, "Outcome"], lines)


def _releases(title: str, measured: dict[str, Figures]) -> Table:
    lines = []
    for key, figures in measured.items():
        if RELEASE in figures:
            ours, theirs = figures[OURS], figures[RELEASE]
            change = f"{ours.value / theirs.value - 1:+.0%}"
            name = f"{ROWS[key].title} ({ROWS[key].unit})"
            lines.append([name, _number(ours), _number(theirs), change])
    return Table(title, ["", OURS, RELEASE, "Change"], lines)


def _growth(results: Results) -> Table:
    size, lines = max(results.replicas), []
    for key, figures in results.grown.items():
        small, large = results.replicas[size][key][OURS], figures[OURS]
        growth = large.value / small.value
        title = f"{ROWS[key].title.partition(', peer')[0]} ({ROWS[key].unit})"
        lines.append([title, _number(small), _number(large), times(Figure(growth))])
    head = ["", f"{size:,}", f"{size * 10:,}", "Growth"]
    return Table("dotboard on ten times the stickers", head, lines)


def _stall(stall: Stall) -> Table:
    def line(title: str, trips: list[float]) -> list[str]:
        marks = statistics.median(trips), sorted(trips)[len(trips) * 99 // 100], max(trips)
        return [title, f"{len(trips):,}", *(f"{mark * 1000:.1f}" for mark in marks)]

    saving = f"while {stall.stickers:,} stickers are saved and unloaded"
    return Table(
        "A small room beside a large one",
        ["Round trip of one operation (ms)", "Count", "Median", "99th percentile", "Longest"],
        [line("on a quiet server", stall.quiet), line(saving, stall.saving)],
    )
