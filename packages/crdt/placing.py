"""Finds the place for an item: at the end of a column, or beside another item."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

from ..errors import shown_id
from ..schema.shapes import column_fault
from .dots import Clock, Id, Place
from .entity import sort_key
from .errors import InvalidOperation
from .order import key_between
from .tables import Items
from .view import View


def find_place(view: View, column: str, after: Id | None, before: Id | None, clock: Clock) -> Place:
    """Where neighbours tie or their gap is full, this takes the next gap that has room."""
    if fault := column_fault(column):
        raise InvalidOperation(f"column {fault}")
    items = view.columns.get(column, ())
    gap = len(items)
    if before is not None:
        items, gap = _locate(view, column, before)
    if after is not None:
        items, gap = _locate(view, column, after)
        gap += 1
    for at in chain(range(gap, len(items) + 1), reversed(range(gap))):
        low = items[at - 1].place[1] if at > 0 else None
        high = items[at].place[1] if at < len(items) else None
        if key := key_between(low, high, clock):
            return column, key
    raise AssertionError("no column holds every key")  # pragma: no cover


def _locate(view: View, column: str, id: Id) -> tuple[Sequence[Any], int]:
    """The items among which this one stands, and its position."""
    item = view.entities.get(id)
    if item is None or item.place is None or item.column != column:
        raise InvalidOperation(f"column {column!r} shows no item {shown_id(id)}")
    if item.holder:
        members = [member for member in view.entities[item.holder].members if member.place]
        return members, members.index(item)
    items = view.columns[column]
    assert isinstance(items, Items)
    return items, items.shelf.position(sort_key(item))
