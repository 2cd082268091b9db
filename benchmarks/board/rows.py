"""The rows of the table, their targets, and how a row's figures are judged."""

from typing import NamedTuple

from .timing import Figure, Figures

OURS = "dotboard"
RELEASE = "other release"
ALONE = "operation alone"
PEERS = ("pycrdt", "Loro")


class Row(NamedTuple):
    title: str
    unit: str
    target: float | None = None
    """How many times better than the best of `against` dotboard aims to be."""
    against: tuple[str, ...] = PEERS
    more_is_better: bool = False

    def rival(self, figures: Figures) -> str:
        """The best peer of those that this row is judged against."""
        best = max if self.more_is_better else min
        return best(self.against, key=lambda name: figures[name].value)

    def advantage(self, figures: Figures) -> Figure:
        """How many times better dotboard is than its rival. Below 1, it loses."""
        ours, theirs = figures[OURS].value, figures[self.rival(figures)]
        ratio = ours / theirs.value if self.more_is_better else theirs.value / ours
        return Figure(ratio, theirs.at_least)


REPLICA_ROWS = {
    "local": Row("local operation, encoded", "µs", 1),
    "remote": Row("remote apply, decoded", "µs", 1),
    "concurrent": Row("remote apply, 20 concurrent writers", "µs", 1),
    "shuffled": Row("apply, whole log shuffled", "µs", 10, ("Loro",)),
    "open": Row("cold open and first read", "ms", 1),
    "view": Row("operation and view, peer's mutated in place", "µs", 3),
    "value": Row("operation and view, peer's a value too", "µs"),
    "save": Row("save", "ms", 1, ("Loro",)),
    "update": Row("one update", "bytes"),
    "snapshot": Row("snapshot, compressed", "kB", 1.3),
    "memory": Row("memory of an open board", "MiB", 1, ("pycrdt",)),
}

PLACE_ROWS = {
    "append": Row("place at a column's end, then create or move", "µs", 0.5, (ALONE,)),
    "insert": Row("place after an item, then create or move", "µs", 0.5, (ALONE,)),
}

SERVER_ROWS = {
    "single": Row("server, one update in flight", "deliveries/CPU-s", 2, ("pycrdt",), True),
    "burst": Row("server, bursts of 100 messages", "deliveries/CPU-s", 15, ("pycrdt",), True),
    "merged": Row("server, 100 operations a message", "deliveries/CPU-s", None, ("pycrdt",), True),
}

TEXT_ROWS = {
    "keystroke": Row("a local and a remote keystroke", "µs", 0.5),
    "text": Row("snapshot of the text, compressed", "kB", 1, ("pycrdt",)),
}

ROWS = REPLICA_ROWS | PLACE_ROWS | TEXT_ROWS | SERVER_ROWS

GROWTH_LIMITS = {
    **dict.fromkeys(("local", "remote", "concurrent", "shuffled", "view"), "double"),
    **dict.fromkeys(("open", "memory"), "linear"),
}
"""The rows that are measured on a board ten times as large, and how each may grow."""
