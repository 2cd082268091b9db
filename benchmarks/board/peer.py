"""What the two peers' adapters share: the layout of the document, and the view of it.

A document has one root map for each field, keyed by the sticker's id. Both libraries write, open
and store that more cheaply than a map for each sticker.
"""

from bisect import bisect_left, insort
from collections import Counter
from collections.abc import Mapping
from functools import cache
from typing import Any, Self

from .workload import COLUMNS, Op, Shown

MAPS = ("text", "color", "place", "group", "deleted", "vote", "new group")


@cache
def sticker_id(number: int) -> str:
    """As long as a dot, and as easy to compress."""
    return f"Kq3vX9mZ0000:{number}"


class Peer:
    """A subclass has the rest of `Board`, and `_dump` and `_subscribe`."""

    _cache: "CachedView | None" = None

    def fork(self, writer: int) -> Self:
        return type(self)(writer, self.save())

    def read(self) -> Mapping[str, Any]:
        return self._cache.read() if self._cache else lay_out(self._dump())

    read_all = read

    def watch(self, as_value: bool) -> None:
        self._cache = CachedView(self._dump(), as_value)
        self._subscribe(self._cache.change)

    def shown(self) -> Shown:
        return {
            column: sorted(
                (position, int(id.partition(":")[2]), text, color, _number(group), votes)
                for position, id, text, color, group, votes in rows
            )
            for column, rows in self.read().items()
        }


def _number(group: float | None) -> int | None:
    return None if group is None else int(group)  # Yjs keeps numbers as floats


def cell(op: Op) -> tuple[str, Any]:
    """The key and the value that any operation but a create puts in the map of its kind."""
    if op.kind == "vote":
        return f"{sticker_id(op.number)}/{op.value}", True
    return sticker_id(op.number), op.value


def _tally(maps: Mapping[str, Any]) -> Counter[str]:
    return Counter([vote.partition("/")[0] for vote in maps["vote"]])


def lay_out(maps: Mapping[str, Any]) -> dict[str, list[Any]]:
    """Each column's live stickers in order: (position, id, text, color, group, votes)."""
    texts, colors, groups, deleted = maps["text"], maps["color"], maps["group"], maps["deleted"]
    tally = _tally(maps)
    view: dict[str, list[Any]] = {column: [] for column in COLUMNS}
    for id, place in maps["place"].items():
        if not deleted.get(id):
            column, _, position = place.partition("/")
            row = position, id, texts.get(id), colors.get(id), groups.get(id), tally.get(id, 0)
            view[column].append(row)
    for rows in view.values():
        rows.sort()
    return view


class CachedView:
    """The view, kept up to date from change events. As a value, it copies a column to change it."""

    def __init__(self, maps: dict[str, Any], as_value: bool) -> None:
        self._maps = maps
        self._tally = _tally(maps)
        self._columns = lay_out(maps)
        self._as_value = as_value
        self._lent: set[str] = set()

    def read(self) -> Mapping[str, Any]:
        if not self._as_value:
            return self._columns
        self._lent.update(COLUMNS)
        return self._columns.copy()

    def change(self, name: str, key: str, value: Any) -> None:
        id, maps = key.partition("/")[0], self._maps
        if was := self._shelf(id):
            rows, position = was
            del rows[bisect_left(rows, (position, id))]
        maps[name][key] = value
        if name == "vote":
            self._tally[id] += 1
        if now := self._shelf(id):
            rows, position = now
            shows = maps["text"].get(id), maps["color"].get(id), maps["group"].get(id)
            insort(rows, (position, id, *shows, self._tally.get(id, 0)))

    def _shelf(self, id: str) -> tuple[list[Any], str] | None:
        """The rows among which a live sticker stands, free to be written to, and its position."""
        place = self._maps["place"].get(id)
        if place is None or self._maps["deleted"].get(id):
            return None
        column, _, position = place.partition("/")
        if column in self._lent:
            self._lent.remove(column)
            self._columns[column] = self._columns[column].copy()
        return self._columns[column], position
