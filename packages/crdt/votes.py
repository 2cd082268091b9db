"""The two-phase set of votes. A vote is added once and, once taken back, never returns."""

from bisect import bisect_left
from collections.abc import Mapping
from typing import TypeAlias

from .dots import Id

Votes: TypeAlias = Mapping[Id, Id]
"""A vote's dot, and its target. These join as a union by dot."""

Tombstones: TypeAlias = Mapping[Id, tuple[Id, ...]]
"""A vote's dot, and the sorted dots of the unvotes that took it back."""


def join_unvotes(left: tuple[Id, ...], right: tuple[Id, ...]) -> tuple[Id, ...]:
    if len(right) != 1:
        return tuple(sorted({*left, *right}))
    at = bisect_left(left, right[0])
    return left if left[at : at + 1] == right else left[:at] + right + left[at:]


def join_tombstones(left: Tombstones, right: Tombstones) -> Tombstones:
    union = dict(left)
    for vote, unvotes in right.items():
        union[vote] = join_unvotes(union.get(vote, ()), unvotes)
    return union


def standing(votes: Votes, tombstones: Tombstones) -> dict[Id, Id]:
    """The votes that have not been taken back."""
    left = dict(votes)
    for vote in tombstones:
        left.pop(vote, None)
    return left
