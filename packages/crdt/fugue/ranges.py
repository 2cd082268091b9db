"""Finds ids among a text's sorted runs or ranges, and cuts and glues runs.

Ids are given as an actor and its counters from `first` up to, and not including, `end`.
"""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from operator import itemgetter
from typing import TypeAlias

from ..values import MAX_INT
from .value import RIGHT, Ids, Range, Run, Stretch

Sorted: TypeAlias = Sequence[Ids]

_LENGTH = itemgetter(2)


def overlapping(held: Sorted, actor: str, first: int, end: int) -> tuple[int, int]:
    """The slice of `held` that has any of these ids."""
    at = bisect_left(held, (actor, first))
    until = bisect_left(held, (actor, end), at)
    if at and (before := held[at - 1])[0] == actor and before[1] + before[2] > first:
        at -= 1
    return at, until


def last_of(held: Sorted, actor: str) -> int:
    """The greatest counter of this actor that `held` has, or 0."""
    at = bisect_left(held, (actor, MAX_INT + 1))
    return last[1] + last[2] - 1 if at and (last := held[at - 1])[0] == actor else 0


def count(held: Sorted, actor: str, first: int, end: int) -> int:
    """How many of these ids `held` has."""
    if first == end:
        return 0
    at, until = overlapping(held, actor, first, end)
    if at == until:
        return 0
    last = held[until - 1]
    beyond = max(first - held[at][1], 0) + max(last[1] + last[2] - end, 0)
    return sum(map(_LENGTH, held[at:until]), -beyond)


def gaps(held: Sorted, actor: str, first: int, end: int) -> list[Range]:
    """The ranges of these ids that `held` lacks."""
    at, until = overlapping(held, actor, first, end)
    found = []
    for each in held[at:until]:
        if first < each[1]:
            found.append((actor, first, each[1] - first))
        first = each[1] + each[2]
    if first < end:
        found.append((actor, first, end - first))
    return found


def outside(ranges: Iterable[Ids], held: Sorted) -> list[Range]:
    """The parts of these ranges that `held` lacks."""
    return [gap for ids in ranges for gap in gaps(held, ids[0], ids[1], ids[1] + ids[2])]


def inside(ranges: Iterable[Ids], held: Sorted) -> list[Range]:
    """The parts of these ranges that `held` has."""
    found = []
    for actor, first, length, *_ in ranges:
        for each in held[slice(*overlapping(held, actor, first, first + length))]:
            start = max(first, each[1])
            found.append((actor, start, min(first + length, each[1] + each[2]) - start))
    return found


def read(ranges: Iterable[Ids], held: Sequence[Stretch]) -> list[Stretch]:
    """The characters that `held` has of these ranges."""
    found = []
    for actor, first, length, *_ in ranges:
        for _, counter, _, text in held[slice(*overlapping(held, actor, first, first + length))]:
            part = text[max(first - counter, 0) : first + length - counter]
            found.append((actor, max(first, counter), len(part), part))
    return found


def widened(held: Sorted, actor: str, first: int, end: int) -> tuple[int, int, Range]:
    """The slice of `held` that these ids overlap or touch, and one range to put in its place."""
    at, until = overlapping(held, actor, first - 1, end + 1)
    if at < until:
        last = held[until - 1]
        first, end = min(first, held[at][1]), max(end, last[1] + last[2])
    return at, until, (actor, first, end - first)


def part_of(run: Run, first: int, end: int, removed: Sequence[Range]) -> Run:
    """The characters of a run from the counter `first` up to `end`."""
    actor, counter, length, hook, text = run
    if end - first == length:
        return run
    skipped = first - counter - count(removed, actor, counter, first)
    kept = end - first - count(removed, actor, first, end)
    hook = hook if first == counter else (actor, first - 1, RIGHT)
    return actor, first, end - first, hook, text[skipped : skipped + kept]


def glued(before: Run, run: Run) -> Run | None:
    """One run for both, if `run` goes on from `before`."""
    actor, counter, length, hook, text = before
    end = counter + length
    if run[1] == end and run[0] == actor and run[3] == (actor, end - 1, RIGHT):
        return actor, counter, length + run[2], hook, text + run[4]
    return None


def less(run: Run, ranges: list[Range], removed: Sequence[Range]) -> Run:
    """The run, less the characters of these sorted ranges. It lacks those of `removed` already."""
    actor, counter, length, hook, text = run
    kept, at, offset = [], counter, 0
    for _, first, size in ranges:
        first, end = max(first, counter), min(first + size, counter + length)
        if first < end:
            until = offset + first - at - count(removed, actor, at, first)
            kept.append(text[offset:until])
            at, offset = end, until + end - first - count(removed, actor, first, end)
    return actor, counter, length, hook, "".join([*kept, text[offset:]])
