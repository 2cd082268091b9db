"""What the parts of the stores' suite share."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from ..store import Head, Record, Store
from ..sync.log.entries import START

Result = TypeVar("Result")


def same(found: object, expected: object) -> None:
    """pytest explains a bare `assert` only in test files, and `python -O` drops it."""
    if found != expected:
        raise AssertionError(f"the store gave {found!r:.500}, and not {expected!r:.500}")


def some_records(count: int, after: Head = START, mark: str = "") -> list[Record]:
    """A store does not look inside a hash or a body."""
    seqs = range(after.seq + 1, after.seq + 1 + count)
    return [Record(n, f"#{mark}{n}".encode(), f"ann:{n}", f"{mark}{n}".encode()) for n in seqs]


def made(store: Store, board: str, count: int, mark: str = "") -> list[Record]:
    log = some_records(count, START, mark)
    log[0] = log[0]._replace(summary=b"first")
    same(store.append(board, START, log), True)
    return log


def at_once(work: Callable[[int], Result], threads: int) -> list[Result]:
    gate = threading.Barrier(threads)

    def run(racer: int) -> Result:
        gate.wait()
        return work(racer)

    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(run, range(threads)))
