"""The operations that every library performs, and the board that they must leave."""

import itertools
import random
import string
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, Protocol, Self, TypeAlias

COLUMNS = ("ideas", "todo", "doing", "review", "done")
COLORS = ("yellow", "pink", "green", "blue", "orange", "purple")
MIX = {"place": 35, "text": 25, "color": 10, "vote": 20, "group": 5, "deleted": 5}
GROUPS = 50
VOTERS = 50

Row: TypeAlias = tuple[str, int, str, str, int | None, int]
"""A live sticker: its position, number, text, colour, group's number and count of votes."""

Shown: TypeAlias = dict[str, list[Row]]
"""Each column's rows, in order."""


class Op(NamedTuple):
    """`kind` is "new group", "create", "vote" or the name of the field that `value` replaces."""

    kind: str
    number: int
    value: Any


class Board(Protocol):
    """One replica. `do` returns the encoded update that other replicas `receive`."""

    def __init__(self, writer: int = 0, snapshot: bytes | None = None) -> None: ...
    def do(self, op: Op) -> bytes: ...
    def receive(self, update: bytes) -> None: ...
    def receive_all(self, updates: list[bytes]) -> None: ...
    def save(self) -> bytes: ...
    def fork(self, writer: int) -> Self: ...

    def read(self) -> object:
        """The board in order, as Python objects, in whatever form is cheapest for this library."""

    def read_all(self) -> object:
        """The same, with nothing left to make: every item of every column, with its values."""

    def watch(self, as_value: bool) -> None:
        """Keep the view up to date from now on. `as_value`: later changes must not alter it."""

    def shown(self) -> Shown:
        """What `read` gives, in the one form that can be compared. It is never timed."""


Maker: TypeAlias = Callable[..., Board]
"""Takes what `Board` does."""


def workload(stickers: int, mixed_each: int = 4, seed: int = 1) -> list[Op]:
    """The groups, then N creates, then 4N mixed operations, each of which changes the board."""
    rng = random.Random(seed)
    words = ["".join(rng.choices(string.ascii_lowercase, k=rng.randint(2, 8))) for _ in range(5000)]
    zipf = list(itertools.accumulate(1 / rank for rank in range(1, len(words) + 1)))

    def draw(kind: str) -> Any:
        if kind == "text":
            return " ".join(rng.choices(words, cum_weights=zipf, k=30))[: rng.randint(60, 100)]
        if kind == "place":  # a column and a fractional position, which move together
            return f"{rng.choice(COLUMNS)}/{''.join(rng.choices(string.ascii_letters, k=5))}"
        if kind == "color":
            return rng.choice(COLORS)
        return rng.randrange(GROUPS if kind == "group" else VOTERS)

    ops = [Op("new group", n, {"title": words[n], "place": draw("place")}) for n in range(GROUPS)]
    now = [{key: draw(key) for key in ("text", "color", "place")} for _ in range(stickers)]
    ops += [Op("create", number, dict(fields)) for number, fields in enumerate(now)]
    for kind in rng.choices(list(MIX), list(MIX.values()), k=mixed_each * stickers):
        number = rng.randrange(stickers)
        while True:
            value = not now[number].get(kind) if kind == "deleted" else draw(kind)
            key = f"voter {value}" if kind == "vote" else kind
            if now[number].get(key) != value:
                break
        now[number][key] = value
        ops.append(Op(kind, number, value))
    return ops


def plain_model(ops: Iterable[Op]) -> Shown:
    """The board after these operations, worked out with no CRDT."""
    notes: dict[int, dict[str, Any]] = {}
    votes: Counter[int] = Counter()
    for kind, number, value in ops:
        if kind == "create":
            notes[number] = dict(value)
        elif kind == "vote":
            votes[number] += 1
        elif kind != "new group":
            notes[number][kind] = value
    board: Shown = {column: [] for column in COLUMNS}
    for number, note in notes.items():
        if not note.get("deleted"):
            column, _, position = note["place"].partition("/")
            row = position, number, note["text"], note["color"], note.get("group"), votes[number]
            board[column].append(row)
    return {column: sorted(rows) for column, rows in board.items()}
