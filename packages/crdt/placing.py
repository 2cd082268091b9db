"""Finds the place for an item: at the end of a column, or beside another item.

The placer keeps only the order of the items, which costs far less than a view. A view is its
oracle: the two must have the same order after any sequence of joins.
"""

from bisect import bisect_left, insort
from collections import defaultdict
from itertools import chain

from ..errors import shown_id
from .dots import Clock, Id, Place
from .errors import InvalidOperation
from .layout import Reader
from .order import key_between
from .schema.model import Schema
from .state import State, is_deleted
from .values import column_fault


class Placer:
    def __init__(self, state: State, schema: Schema, stale: set[Id]) -> None:
        """The owner of `state` adds to `stale` each entity that changes."""
        self._state, self._reader = state, Reader(state, schema, {}, places_only=True)
        self._stale = stale
        self._declared_members: defaultdict[Id, set[Id]] = defaultdict(set)
        self._positions: dict[Id, tuple[str | None, str, str]] = {}
        """For each live item: its column, its parent and its sort key."""
        self._children: defaultdict[str, list[str]] = defaultdict(list)
        """The sort keys of the items in each column, and in each holder."""
        for _, parent, key in filter(None, map(self._index, state.entities)):
            self._children[parent].append(key)
        for keys in self._children.values():
            keys.sort()

    def place(self, column: str, after: Id | None, before: Id | None, clock: Clock) -> Place:
        """Where neighbours tie or their gap is full, this takes the next gap that has room."""
        if fault := column_fault(column):
            raise InvalidOperation(f"column {fault}")
        if self._stale:
            self._refresh()
        keys = self._children.get(column, [])
        gap = len(keys)
        if before is not None:
            keys, gap = self._locate(column, before)
        if after is not None:
            keys, gap = self._locate(column, after)
            gap += 1
        if key := _key_in(keys, gap, clock):
            return column, key
        others = chain(range(gap + 1, len(keys) + 1), reversed(range(gap)))
        return column, next(filter(None, (_key_in(keys, at, clock) for at in others)))

    def _locate(self, column: str, id: Id) -> tuple[list[str], int]:
        """The sort keys of an item's siblings, and the item's position among them."""
        position = self._positions.get(id) if isinstance(id, str) else None
        if position is None or position[0] != column:
            raise InvalidOperation(f"column {column!r} shows no item {shown_id(id)}")
        keys = self._children[position[1]]
        return keys, bisect_left(keys, position[2])

    def _refresh(self) -> None:
        stale = self._stale
        for holder in self._declared_members.keys() & stale:
            stale |= self._declared_members.pop(holder)
        self._reader.forget_holders()
        for id in stale:
            if was := self._positions.pop(id, None):
                keys = self._children[was[1]]
                del keys[bisect_left(keys, was[2])]
            if now := self._index(id):
                insort(self._children[now[1]], now[2])
        stale.clear()

    def _index(self, id: Id) -> tuple[str | None, str, str] | None:
        """Note where an entity stands, if it is a live item. The key is the one of `sort_key`."""
        found = self._reader.position_of(id)
        if found is None or is_deleted(self._state, id):
            return None
        place, column, holder, declared = found
        if declared:
            self._declared_members[declared].add(id)
        position = self._positions[id] = column, holder or place[0], f"{place[1]} {id}"
        return position


def _key_in(sort_keys: list[str], gap: int, clock: Clock) -> str | None:
    low = sort_keys[gap - 1].partition(" ")[0] if gap > 0 else None
    high = sort_keys[gap].partition(" ")[0] if gap < len(sort_keys) else None
    return key_between(low, high, clock)
