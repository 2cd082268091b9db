"""The rows of the table, and how a row's figures are judged."""

from typing import NamedTuple

from .timing import Figure, Figures

OURS = "dotboard"
RELEASE = "other release"
ALONE = "operation alone"
PEERS = ("pycrdt", "Loro")


class Row(NamedTuple):
    title: str
    unit: str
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
    "local": Row("local operation, encoded", "µs"),
    "remote": Row("remote apply, decoded", "µs"),
    "client": Row("remote apply, in a connected client", "µs"),
    "concurrent": Row("remote apply, 20 concurrent writers", "µs"),
    "shuffled": Row("apply, whole log shuffled", "µs", ("Loro",)),
    "open": Row("cold open and first read", "ms"),
    "view": Row("operation and view, peer's mutated in place", "µs"),
    "value": Row("operation and view, peer's a value too", "µs"),
    "save": Row("save", "ms", ("Loro",)),
    "update": Row("one update", "bytes"),
    "snapshot": Row("snapshot, compressed", "kB"),
    "memory": Row("memory of an open board", "MiB", ("pycrdt",)),
}

PLACE_ROWS = {
    "append": Row("place at a column's end, then create or move", "µs", (ALONE,)),
    "insert": Row("place after an item, then create or move", "µs", (ALONE,)),
}

SERVER_ROWS = {
    "single": Row("server, one update in flight", "deliveries/CPU-s", ("pycrdt",), True),
    "burst": Row("server, bursts of 100 messages", "deliveries/CPU-s", ("pycrdt",), True),
    "merged": Row("server, 100 operations a message", "deliveries/CPU-s", ("pycrdt",), True),
}

TEXT_ROWS = {
    "keystroke": Row("a local and a remote keystroke", "µs"),
    "text": Row("snapshot of the text, compressed", "kB", ("pycrdt",)),
}

ROWS = REPLICA_ROWS | PLACE_ROWS | TEXT_ROWS | SERVER_ROWS

GROWING = {"local", "remote", "concurrent", "shuffled", "view", "open", "memory"}
"""The rows that are also measured on a board ten times as large."""
