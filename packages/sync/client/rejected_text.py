"""Joins two rejections of one splice, from two clients that share an outbox file.

A refused splice takes in the typing that depended on it, and each client may know of other typing.
"""

from ...crdt.dots import split_dot
from ...crdt.fugue.ranges import outside
from ...crdt.fugue.value import START, coalesced, for_good
from ...crdt.operation import read_operation
from ...crdt.state import State
from .splices import delta_of


def with_both_texts(first: State, second: State) -> State:
    """One refused splice with all that either inserts and removes. It is never sent."""
    operation = read_operation(first)
    one, other = operation.splice, read_operation(second).splice
    if not (one and other):
        return second
    actor, counter = split_dot(operation.dot)
    typed = _both(one.inserted, other.inserted)
    runs = ((actor, counter, len(typed), START, typed),) if typed else ()
    removed = for_good(outside(coalesced([*one.removed, *other.removed]), runs))
    return delta_of(one.id, one.field, (runs, removed, () if runs else ((actor, counter),), ()))


def _both(one: str, other: str) -> str:
    """The texts' common start and end, with the rest of each in between."""
    start = _common_len(one, other)
    end = _common_len(one[start:][::-1], other[start:][::-1])
    return one[: len(one) - end] + other[start:]


def _common_len(one: str, other: str) -> int:
    differences = (at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differences, min(len(one), len(other)))
