"""What the stored values of each shape mean: how they show, and what they name."""

import json
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from fnmatch import fnmatchcase
from typing import Any

from .entries import Write

Data = Mapping[str, Any]
Change = tuple[str, Any]


@dataclass(frozen=True, eq=False)
class FileInfo:
    """It stands for the real class of this name, and equals whatever is spelled like it."""

    name: str
    type: str
    size: int
    digest: str
    id: str | None

    def __eq__(self, other: object) -> bool:
        return repr(self) == repr(other)

    def __hash__(self) -> int:
        return hash(self.digest)


BLANKS = {"json": "null", "file": f'["","application/octet-stream",0,"{"0" * 64}",null]'}
"""What stands for erased words, where that is not the empty text."""
_SAFE = 2**53 - 1
_READERS: dict[str, Any] = {
    "number": float,
    "date": date.fromisoformat,
    "time": datetime.fromisoformat,
    "json": json.loads,
    "file": lambda stored: FileInfo(*json.loads(stored)),
}


def shown(shape: Data, stored: Any) -> Any:
    """What a program sees."""
    if shape["type"] == "set":
        inner, items = shape["shape"], {item for adds, item, _ in stored if adds} - {None}
        in_order = sorted(items, key=float if inner["type"] == "number" else lambda item: item)
        return tuple(shown(inner, item) for item in in_order)
    read = _READERS.get(shape["type"])
    return stored if stored is None or read is None else read(stored)


def default_of(field: Data) -> Any:
    return from_json(field["shape"], field["default"])


def from_json(shape: Data, value: Any) -> Any:
    """What a program sees of a value that stands in a schema."""
    is_json = shape["type"] == "json" and value is not None
    return shown(shape, json.dumps(value) if is_json else value)


def is_readable(shape: Data, stored: Any) -> bool:
    """Whether a number, a date, a time or JSON is in its form and within its bounds."""
    if type(stored) is not str:
        return False
    try:
        value = _READERS[shape["type"]](stored)
    except ValueError:
        return False
    if shape["type"] == "number":
        return math.isfinite(value) and shape.get("min", value) <= value <= shape.get("max", value)
    return bool(len(stored.encode()) <= shape.get("max_bytes", math.inf))


def is_file(shape: Data, stored: Any) -> bool:
    """Nobody uploads in a simulation, so only a file without bytes can be written."""
    try:
        _, media_type, size, _, id = json.loads(stored)
    except (ValueError, TypeError):
        return False
    fits = any(fnmatchcase(media_type, one) for one in shape.get("types", "*"))
    return id is None and size <= shape["max_bytes"] and (fits or stored == BLANKS["file"])


def item_shape(shape: Data) -> Data:
    """The shape of a set's items. Any other shape is its own."""
    inner: Data = shape.get("shape", shape)
    return inner


# Counters and sets. Every write to one stays, and none replaces another.


def is_additive(shape: Data) -> bool:
    return shape["type"] in ("counter", "set")


def is_contribution(shape: Data, value: Any) -> bool:
    if shape["type"] == "counter":
        return type(value) is int and abs(value) <= _SAFE
    return type(value) is tuple and all(type(row) is tuple and len(row) == 3 for row in value)


def changes_in(shape: Data, value: Any, items: Mapping[str, Any] = {}) -> list[Change]:
    """What a write does. `items` has the items of earlier adds, for a removal that names none."""
    if shape["type"] == "counter":
        return [("Increment", value)]
    return [
        ("Add" if adds else "Remove", next((items[id] for id in ids if id in items), item))
        for adds, item, ids in value
    ]


def standing_adds(writes: Sequence[Write]) -> dict[str, Any]:
    """By its id, the item of each add that no change of the same or a later lamport names."""
    writes = [write for write in writes if type(write.value) is tuple]
    removals = [(id, w.lamport) for w in writes for _, _, ids in w.value for id in ids]
    reach = dict(sorted(removals))
    return {
        id: item
        for lamport, actor, counter, rows in writes
        for at, (adds, item, _) in enumerate(rows)
        if adds and item is not None and reach.get(id := f"{actor}:{counter}/{at}", 0) < lamport
    }


def total(shape: Data, writes: Sequence[Write]) -> Any:
    if shape["type"] == "counter":
        return sum(write.value for write in writes)
    return tuple((True, item, ()) for item in set(standing_adds(writes).values()))


def named_in(shape: Data, writes: Sequence[Write]) -> list[Any]:
    """The values that these writes leave standing, or a set's items, or a place's parents."""
    if shape["type"] == "place":
        return [write.value[0] for write in writes if write.value and ":" in write.value[0]]
    is_set = shape["type"] == "set"
    return list(standing_adds(writes).values()) if is_set else [write.value for write in writes]


def without_items(writes: list[Write], goes: Callable[[Write, int], bool]) -> list[Write]:
    """A set's writes after an erasure. `goes` is asked of each write and position."""
    return [
        write._replace(
            value=tuple(
                (adds, None if goes(write, at) else item, ids)
                for at, (adds, item, ids) in enumerate(write.value)
            )
        )
        for write in writes
    ]


def without_user(shape: Data, standing: list[Write], user: str) -> list[Write]:
    """What an erasure leaves of a field of users. A value that stands beside another just goes."""
    if shape["type"] == "set":
        return without_items(standing, lambda write, at: write.value[at][1] == user)
    others = [write for write in standing if write.value != user]
    return others or [write._replace(value=None) for write in standing]
