"""The measurements of replicas in one process. Each also checks the board that it leaves."""

import gc
import mmap
import multiprocessing
import random
import zlib
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property, partial
from pathlib import Path

from . import placing
from .on_dotboard import DotboardClient
from .rows import OURS, PEERS
from .timing import Figure, Figures, Trial, race
from .workload import Board, Maker, Op, Shown, plain_model, workload

WRITERS = 20
TAIL_OPS = 2_000
"""The rows that need a full board perform this many operations from the workload's end."""
WARM_UP_OPS = 200
"""Of those, the first are not timed: Loro decodes a snapshot only as it comes to need it."""
EXCHANGE_OPS = 100
"""Concurrent writers hear from one another only once in this many operations."""
SHUFFLE_BUDGET_S = 20
MIN_STICKERS = TAIL_OPS // 4


class Recording:
    """One library's run through the workload, which its trials start from."""

    def __init__(self, board: Maker, ops: list[Op], expected: Shown) -> None:
        self.board, self.ops, self.expected = board, ops, expected
        writer = board()
        self.updates = [writer.do(op) for op in ops[:-TAIL_OPS]]
        self.before_tail = writer.save()
        self.updates += [writer.do(op) for op in ops[-TAIL_OPS:]]
        self.snapshot = writer.save()
        self.smallest = writer.save_shallow() if hasattr(writer, "save_shallow") else self.snapshot

    def _shows_all(self, board: Board) -> Callable[[], bool]:
        return lambda: board.shown() == self.expected

    def local(self) -> Trial:
        board = self.board()
        return Trial(board.do, self.ops, self._shows_all(board))

    def remote(self) -> Trial:
        board = self.board(1)
        return Trial(board.receive, self.updates, self._shows_all(board))

    def served(self) -> Trial:
        """For dotboard alone: a peer's client would only unwrap the update that `remote` takes."""
        client = DotboardClient()
        frames = [client.frame(*numbered) for numbered in enumerate(self.updates, 1)]
        return Trial(client.receive, frames, self._shows_all(client))

    def shuffled(self) -> Trial:
        """One at a time. Loro's `import_batch` is no faster on a shuffled log."""
        board, updates = self.board(1), random.Random(0).sample(self.updates, len(self.updates))
        return Trial(board.receive, updates, self._shows_all(board))

    def concurrent(self) -> Trial:
        updates, agreed = self._concurrent_log
        board = self.board(WRITERS + 1, self.before_tail)
        for update in updates[:WARM_UP_OPS]:
            board.receive(update)
        return Trial(board.receive, updates[WARM_UP_OPS:], lambda: board.shown() == agreed)

    @cached_property
    def _concurrent_log(self) -> tuple[list[bytes], Shown]:
        base = self.board(0, self.before_tail)
        writers = [base.fork(number + 1) for number in range(WRITERS)]
        tail, log = self.ops[-TAIL_OPS:], []
        for at in range(0, TAIL_OPS, EXCHANGE_OPS):
            turn = enumerate(tail[at : at + EXCHANGE_OPS])
            updates = list(filter(None, [writers[n % WRITERS].do(op) for n, op in turn]))
            for writer in writers:
                writer.receive_all(updates)
            log += updates
        return log, writers[0].shown()

    def open(self) -> Trial:
        opened = []

        def step(snapshot: bytes) -> None:
            board = self.board(1, snapshot)
            opened.append((board, board.read_all()))

        return Trial(step, [self.snapshot], lambda: opened[0][0].shown() == self.expected)

    def view(self, as_value: bool) -> Trial:
        board = self.board(1, self.before_tail)
        board.watch(as_value)
        tail = self.ops[-TAIL_OPS:]

        def step(op: Op) -> None:
            board.do(op)
            board.read()

        for op in tail[:WARM_UP_OPS]:
            step(op)
        return Trial(step, tail[WARM_UP_OPS:], self._shows_all(board))

    def save(self) -> Trial:
        """A board that has just been written to, since Loro keeps the bytes that it loaded."""
        board, saved = self.board(1, self.before_tail), []
        for op in self.ops[-TAIL_OPS:]:
            board.do(op)
        return Trial(
            lambda _: saved.append(board.save()),
            [None],
            lambda: self.board(2, saved[0]).shown() == self.expected,
        )


def measure(
    boards: Mapping[str, Maker], stickers: int, rounds: int, rows: set[str]
) -> Iterator[tuple[str, Figures]]:
    """Those of `rows` that are about replicas, each with its figures."""
    ops = workload(stickers)
    expected = plain_model(ops)
    recordings = {name: Recording(board, ops, expected) for name, board in boards.items()}
    gc.collect()
    gc.freeze()  # no library's collections should have to walk the benchmark's own data

    def timed(trial: Callable[[Recording], Trial], rounds: int, per: int = 1, **limit: float):
        trials = {name: partial(trial, recording) for name, recording in recordings.items()}
        figures = race(trials, rounds, **limit)
        return {name: f._replace(value=f.value / per) for name, f in figures.items()}

    def served() -> Figures:
        peers = {name: recordings[name].remote for name in PEERS}
        return race({OURS: recordings[OURS].served, **peers}, rounds)

    def placed(beside: bool) -> Figures:
        ours = {name: (r.board, r.snapshot) for name, r in recordings.items() if name not in PEERS}
        return race(placing.trials(ours, expected, beside), rounds)

    def sized(size: Callable[[Recording], float]) -> Figures:
        return {name: Figure(size(recording)) for name, recording in recordings.items()}

    measurements: dict[str, Callable[[], Figures]] = {
        "local": lambda: timed(Recording.local, rounds),
        "remote": lambda: timed(Recording.remote, rounds),
        "client": served,
        "concurrent": lambda: timed(Recording.concurrent, rounds),
        "shuffled": lambda: timed(
            Recording.shuffled, 1, budget_s=SHUFFLE_BUDGET_S * max(1, stickers / 10_000)
        ),
        "open": lambda: timed(Recording.open, rounds + 2, per=1000),
        "view": lambda: timed(partial(Recording.view, as_value=False), rounds),
        "value": lambda: timed(partial(Recording.view, as_value=True), rounds),
        "save": lambda: timed(Recording.save, rounds, per=1000),
        "append": lambda: placed(beside=False),
        "insert": lambda: placed(beside=True),
        "update": lambda: sized(lambda r: sum(map(len, r.updates)) / len(r.updates)),
        "snapshot": lambda: sized(lambda r: _compressed_kb(r.smallest)),
        "memory": lambda: sized(lambda r: _memory_mib(r.board, r.snapshot, stickers)),
    }
    for row, measurement in measurements.items():
        if row in rows:
            yield row, measurement()
    gc.unfreeze()


def _compressed_kb(snapshot: bytes) -> float:
    return min(len(snapshot), len(zlib.compress(snapshot))) / 1000


def _memory_mib(board: Maker, snapshot: bytes, stickers: int) -> float:
    """The resident memory that one more open board adds to a fresh process. Linux only."""
    copies = max(2, min(20, 60_000 // stickers))
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(_resident_mib, (board, snapshot, copies))


def _resident_mib(board: Maker, snapshot: bytes, copies: int) -> float:
    boards, pages = [], []
    for _ in range(copies + 1):  # the first board pays for one-off allocations and is not counted
        boards.append(board(1, snapshot))
        boards[-1].read_all()
        pages.append(int(Path("/proc/self/statm").read_text().split()[1]))
    return (pages[-1] - pages[0]) * mmap.PAGESIZE / copies / 2**20
