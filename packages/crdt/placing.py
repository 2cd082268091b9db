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
from .order import key_between
from .reader import Reader
from .schema.model import Schema
from .state import State, is_deleted
from .values import column_fault


class Placer:
    def __init__(self, state: State, schema: Schema, stale: set[Id]) -> None:
        """`state` is an engine's own, and the engine adds to `stale` each entity that changes."""
        self._state, self._reader = state, Reader(state, schema, {}, places_only=True)
        self._stale = stale
        self._claims: defaultdict[Id, set[Id]] = defaultdict(set)
        self._spots: dict[Id, tuple[str | None, str, str]] = {}
        """For each live item: its column, its shelf and its sort key."""
        self._shelves: defaultdict[str, list[str]] = defaultdict(list)
        """The sort keys of the items in each column, and in each holder."""
        for _, shelf, key in filter(None, map(self._file, state.entities)):
            self._shelves[shelf].append(key)
        for keys in self._shelves.values():
            keys.sort()

    def place(self, column: str, after: Id | None, before: Id | None, clock: Clock) -> Place:
        """Where neighbours tie or their gap is full, this takes the next gap that has room."""
        if fault := column_fault(column):
            raise InvalidOperation(f"column {fault}")
        if self._stale:
            self._refresh()
        keys = self._shelves.get(column, [])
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
        """The sort keys of an item's shelf, and the item's position among them."""
        spot = self._spots.get(id) if isinstance(id, str) else None
        if spot is None or spot[0] != column:
            raise InvalidOperation(f"column {column!r} shows no item {shown_id(id)}")
        keys = self._shelves[spot[1]]
        return keys, bisect_left(keys, spot[2])

    def _refresh(self) -> None:
        stale = self._stale
        for holder in self._claims.keys() & stale:
            stale |= self._claims.pop(holder)
        self._reader.look_again()
        for id in stale:
            if was := self._spots.pop(id, None):
                keys = self._shelves[was[1]]
                del keys[bisect_left(keys, was[2])]
            if now := self._file(id):
                insort(self._shelves[now[1]], now[2])
        stale.clear()

    def _file(self, id: Id) -> tuple[str | None, str, str] | None:
        """Note where an entity stands, if it is a live item. The key is the one of `sort_key`."""
        found = self._reader.whereabouts(id)
        if found is None or is_deleted(self._state, id):
            return None
        place, column, holder, claim = found
        if claim:
            self._claims[claim].add(id)
        spot = self._spots[id] = column, holder or place[0], f"{place[1]} {id}"
        return spot


def _key_in(sort_keys: list[str], gap: int, clock: Clock) -> str | None:
    low = sort_keys[gap - 1].partition(" ")[0] if gap > 0 else None
    high = sort_keys[gap].partition(" ")[0] if gap < len(sort_keys) else None
    return key_between(low, high, clock)
