"""What the stored values of each shape mean: how they show, and what they name."""

import json
import math
from collections.abc import Mapping, Sequence
from datetime import date, datetime
from typing import Any

from .entries import Write

Data = Mapping[str, Any]
Change = tuple[str, Any]

_SAFE = 2**53 - 1
_READERS: dict[str, Any] = {
    "number": float,
    "date": date.fromisoformat,
    "time": datetime.fromisoformat,
    "json": json.loads,
}


def shown(shape: Data, stored: Any) -> Any:
    """What a program sees."""
    if shape["type"] == "set":
        return tuple(sorted(shown(shape["shape"], item) for item in stored))
    read = _READERS.get(shape["type"])
    return stored if stored is None or read is None else read(stored)


def default_of(field: Data) -> Any:
    shape, default = field["shape"], field["default"]
    is_json = shape["type"] == "json" and default is not None
    return shown(shape, json.dumps(default) if is_json else default)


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


def item_shape(shape: Data) -> Data:
    """The shape of a set's items. Any other shape is its own."""
    inner: Data = shape.get("shape", shape)
    return inner


# Counters and sets. Each write is its actor's share.


def has_shares(shape: Data) -> bool:
    return shape["type"] in ("counter", "set")


def is_share(shape: Data, value: Any) -> bool:
    if type(value) is not tuple or not value:
        return False
    if shape["type"] == "counter":
        return len(value) == 2 and all(type(n) is int and abs(n) <= _SAFE for n in value)
    lengths = [type(row) is tuple and len(row) for row in value]
    return lengths == [1] + [3] * (len(value) - 1)


def changes_in(shape: Data, share: Any) -> list[Change]:
    """What a share says that its operation does."""
    if shape["type"] == "counter":
        return [("Increment", share[1])]
    [since], *rows = share
    own = [(item, by) for item, counter, by in rows if type(by) is bool and counter > since]
    return [("Add" if is_added else "Remove", item) for item, is_added in own]


def removals_in(shape: Data, share: Any) -> list[tuple[str, int]]:
    rows = share[1:] if shape["type"] == "set" else ()
    return [(by, counter) for _, counter, by in rows if type(by) is str]


def counted(shape: Data, write: Write, standing: Sequence[Write]) -> Write:
    """The share that accepted operations alone give an actor, whichever one it has sent.

    So a refused change that came back in a later share would make clients differ from the model.
    """
    last = next((old.value for old in standing if old.actor == write.actor), None)
    if shape["type"] == "counter":
        return write._replace(value=((last[0] if last else 0) + write.value[1], write.value[1]))
    items = {item for _, item in changes_in(shape, write.value)}
    kept = [row for row in (last or ())[1:] if row[0] not in items or type(row[2]) is str]
    new = [row for row in write.value[1:] if row[0] in items and row not in kept]
    return write._replace(value=(write.value[0], *kept, *new))


def total(shape: Data, writes: Sequence[Write]) -> Any:
    if shape["type"] == "counter":
        return sum(write.value[0] for write in writes)
    rows = [(write.actor, *row) for write in writes for row in write.value[1:]]
    return {
        item
        for adder, item, added_at, is_added in rows
        if is_added is True and item is not None
        if not any((other, by) == (item, adder) and at >= added_at for _, other, at, by in rows)
    }


def given(shape: Data, write: Write) -> Any:
    """The value that a creation gives with this write, as a program sees it."""
    return shown(shape, total(shape, [write]) if has_shares(shape) else write.value)


def named_in(shape: Data, value: Any) -> list[Any]:
    """A reference's target, or all that a set's share names, which includes what it removed."""
    return [row[0] for row in value[1:]] if shape["type"] == "set" else [value]


def without_user(shape: Data, standing: list[Write], user: str) -> list[Write]:
    """What an erasure leaves of a field of users. A value that stands beside another just goes."""
    if shape["type"] == "user":
        others = [write for write in standing if write.value != user]
        return others or [write._replace(value=None) for write in standing]
    return [
        write._replace(value=tuple((None, *r[1:]) if r[0] == user else r for r in write.value))
        for write in standing
    ]
