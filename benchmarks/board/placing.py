"""What `place` adds to a create or a move. The peers have no such call, so they stay out."""

import random
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

from .on_dotboard import sticker_id
from .rows import ALONE, OURS
from .timing import Trial
from .workload import COLUMNS, Maker, Shown

STEPS = 2_000
WARM_UP_STEPS = 200


class _Step(NamedTuple):
    moved: str | None
    """None for a create."""
    column: str
    after: str | None


def trials(
    boards: Mapping[str, tuple[Maker, bytes]], shown: Shown, beside: bool
) -> dict[str, Callable[[], Trial]]:
    """Each board finds its places. `ALONE` does the same operations, with the places given."""
    steps = _steps(shown, beside)
    made = {name: partial(_trial, *board, steps) for name, board in boards.items()}
    found: dict[int, Any] = {}
    writer = boards[OURS][0](1, boards[OURS][1])
    for at, step in enumerate(steps):
        found[at] = writer.replica.place(step.column, after=step.after)
        _perform(writer, step, found[at])
    return made | {ALONE: partial(_trial, *boards[OURS], steps, found)}


def _steps(shown: Shown, beside: bool) -> list[_Step]:
    """Half of the loose stickers may move. The others stay, so that a step can name one."""
    rng, steps = random.Random(0), []
    loose = {c: [sticker_id(row[1]) for row in shown[c] if row[4] is None] for c in COLUMNS}
    for at in range(STEPS):
        moved = rng.choice(loose[rng.choice(COLUMNS)][::2]) if at % 2 else None
        column = rng.choice(COLUMNS)
        steps.append(_Step(moved, column, rng.choice(loose[column][1::2]) if beside else None))
    return steps


def _perform(board: Any, step: _Step, place: Any) -> str:
    ops = board.crdt.ops
    params = ops.Move(step.moved, place) if step.moved else ops.CreateSticker("A note", place)
    id, delta = board.replica.do(params)
    board.protocol.encode_state(delta)
    return step.moved or id


def _trial(
    make: Maker, snapshot: bytes, steps: list[_Step], given: Mapping[int, Any] | None = None
) -> Trial:
    board: Any = make(1, snapshot)
    done = []

    def step(at: int) -> None:
        _, column, after = steps[at]
        place = given[at] if given else board.replica.place(column, after=after)
        done.append(_perform(board, steps[at], place))

    def last_stands_where_it_should() -> bool:
        _, column, after = steps[-1]
        ids = [item.id for item in board.read().columns[column]]
        return ids.index(done[-1]) == (ids.index(after) + 1 if after else len(ids) - 1)

    for at in range(WARM_UP_STEPS):
        step(at)
    return Trial(step, range(WARM_UP_STEPS, STEPS), last_stands_where_it_should)
