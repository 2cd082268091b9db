"""Finds the place for an item: at the end of a column or an entity, or beside another item.

The placer keeps only the order of the items, which costs far less than a view. A view is its
oracle: the two must have the same order after any sequence of joins.
"""

from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Callable
from itertools import chain

from ..errors import shown_id
from .dots import Clock, Id, Place
from .errors import InvalidOperation, UnknownTarget, WrongKind
from .order import key_between, key_in_run
from .register import live
from .state import register_of
from .tree import Tree
from .values import column_fault, id_fault


class Placer:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._stale: set[Id] = set()
        tree.watch(self._stale, self._stale)
        self._positions = tree.positions()
        self._items: dict[Id, tuple[str | None, str, str]] = {}
        """For each live item: the column in which it may be named, its parent and its sort key."""
        self._children: defaultdict[str, list[str]] = defaultdict(list)
        """The sort keys of the items in each column, and in each entity."""
        for _, parent, key in filter(None, map(self._index, tree.state.entities)):
            self._children[parent].append(key)
        for keys in self._children.values():
            keys.sort()

    def place(
        self,
        parent: str,
        after: Id | None,
        before: Id | None,
        clock: Clock,
        continues: Callable[[Id], bool] | None,
    ) -> Place:
        """Where neighbours tie or their gap is full, this takes the next gap that has room.

        `continues` is given the dot that placed the item before the gap. It says whether the new
        item joins that item's run.
        """
        written = self._as_written(parent)
        self._refresh()
        keys = self._children.get(parent, [])
        gap = len(keys)
        if before is not None:
            keys, gap = self._locate(parent, before)
        if after is not None:
            keys, gap = self._locate(parent, after)
            gap += 1
        if gap and continues and any(map(continues, self._placed_by(keys[gap - 1]))):
            low, high = _around(keys, gap)
            if key := key_in_run(low or "", high, clock):
                return written, key
        gaps = chain(range(gap, len(keys) + 1), reversed(range(gap)))
        return written, next(filter(None, (key_between(*_around(keys, at), clock) for at in gaps)))

    def _as_written(self, parent: str) -> str:
        """What a place in this parent names. A holder's members name its column."""
        if id_fault(parent):
            if fault := column_fault(parent):
                raise InvalidOperation(
                    f"a parent {fault} or an entity's id, not {shown_id(parent)}"
                )
            return parent
        link, kinds = self._tree.link(parent), self._tree.schema.kinds.values()
        if link is None:
            raise UnknownTarget(f"this board has no entity {shown_id(parent)}")
        if any(link.kind in kind.parent_kinds for kind in kinds):
            return parent
        if link.column and any(link.kind in kind.holder_kinds for kind in kinds):
            return link.column
        raise WrongKind(f"{parent!r} is of kind {link.kind}, in which nothing has a place")

    def _locate(self, parent: str, id: Id) -> tuple[list[str], int]:
        """The sort keys of an item's siblings, and the item's position among them."""
        item = self._items.get(id) if isinstance(id, str) else None
        if item is None or parent not in item[:2]:
            what = "column" if id_fault(parent) else "entity"
            raise InvalidOperation(f"{what} {parent!r} shows no item {shown_id(id)}")
        keys = self._children[item[1]]
        return keys, bisect_left(keys, item[2])

    def _placed_by(self, sort_key: str) -> list[Id]:
        """The dot of the write that gave an item its place. A default place has none."""
        state, id = self._tree.state, sort_key.partition(" ")[2]
        field = self._tree.schema.kinds[state.entities[id][0]].place or ""
        return [f"{entry[1]}:{entry[2]}" for entry in live(register_of(state, id, field))[:1]]

    def _refresh(self) -> None:
        self._tree.positions()
        for id in self._stale:
            was, now = self._items.pop(id, None), self._index(id)
            if was and now and was[1:] == now[1:]:
                continue
            if was:
                keys = self._children[was[1]]
                del keys[bisect_left(keys, was[2])]
            if now:
                insort(self._children[now[1]], now[2])
        self._stale.clear()

    def _index(self, id: Id) -> tuple[str | None, str, str] | None:
        """Note where an entity stands, if it is a live item. The key is the one of `sort_key`."""
        link = self._tree.link(id)
        if link is None or link.key is None:
            return None
        parents, columns, trash = self._positions
        column = columns.get(id, link.column)
        if link.deleted or id in trash or not (listed_in := parents.get(id, column)):
            return None
        item = self._items[id] = link.holder and column, listed_in, f"{link.key} {id}"
        return item


def _around(sort_keys: list[str], gap: int) -> tuple[str | None, str | None]:
    """The order keys on both sides of a gap."""
    low = sort_keys[gap - 1].partition(" ")[0] if gap > 0 else None
    high = sort_keys[gap].partition(" ")[0] if gap < len(sort_keys) else None
    return low, high
