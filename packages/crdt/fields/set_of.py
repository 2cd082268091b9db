"""A set, in which an add beats a concurrent remove.

A share is a tuple of rows. The first is `(since,)`: the counter of the actor's share before this
one, or 0. Each other row is one of these:

| Row | Means |
|---|---|
| `(item, counter, True)` | The actor's last change of the item was to add it, under this counter. |
| `(item, counter, False)` | Its last change of the item was to remove it. |
| `(item, counter, adder)` | It has removed what the actor `adder` added, up to this counter. |

An item is in the set while an add of it stands that nobody has removed. The share's own changes are
its rows of the first two sorts whose counters are above `since`. An erased item is None.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from ..register import Entry
from ..values import ACTOR_PATTERN, MAX_INT, MAX_ROWS, TooLarge
from .additive import Additive, Change, Entries, entry_of
from .base import INVALID, Choices, Field, FieldType, NameOf, need, need_valid
from .choice import Choice
from .color import Color
from .date import Date
from .integer import Integer
from .number import Number
from .ref import Ref
from .time import Time
from .user import User

_Row: TypeAlias = tuple[Any, int, bool | str]

_ITEM_TYPES = Choice, Color, Date, Integer, Number, Ref, Time, User
"""A removed item stays in the state, so an item cannot be typed words, which may be withdrawn."""
_MAX_ITEMS = 1_000
_MAX_ROWS_IN_ALL = 20_000
_COUNTER = Integer(0, MAX_INT)
_is_actor = re.compile(ACTOR_PATTERN).fullmatch


@dataclass(frozen=True)
class SetOf(Additive):
    """A sorted tuple of up to `max_items` distinct values of one shape."""

    tag = "set"
    implied_default = ()
    operations = "Add", "Remove"

    shape: FieldType
    max_items: int = 100

    @property
    def argument(self) -> FieldType:
        return self.shape

    @property
    def target_kinds(self) -> tuple[str, ...]:
        return self.shape.target_kinds

    @property
    def holds_users(self) -> bool:  # type: ignore[override]
        return self.shape.holds_users

    def check_field(self, field: Field) -> None:
        names = ", ".join(one.__name__ for one in _ITEM_TYPES)
        need(type(self.shape) in _ITEM_TYPES, f"the shape of a set's items must be one of {names}")
        self.shape.check_field(Field(self.shape))
        need_valid("max_items", Integer(1, _MAX_ITEMS).fault(self.max_items))
        super().check_field(field)

    def check_upgrade(self, new: FieldType) -> None:
        """An upgrade may raise `max_items`."""
        if isinstance(new, SetOf):
            self.shape.check_upgrade(new.shape)
            need(new.max_items >= self.max_items, f"max_items must be at least {self.max_items}")
        else:
            super().check_upgrade(new)

    # The whole set

    def fault(self, value: object) -> str | None:
        if not isinstance(value, tuple):
            return "must be a list of items"
        if len(value) > self.max_items:
            return self._too_many(len(value))
        fault = next(filter(None, map(self.shape.fault, value)), None)
        return fault and f"has an item that {fault}"

    def _too_many(self, count: int) -> str:
        return TooLarge(f"must have at most {self.max_items:,} items, not {count:,}")

    def example(self, choices: Choices) -> tuple[Any, ...]:
        count = min(choices.pick([0, 1, 2]), self.max_items)
        return tuple(self.shape.example(choices) for _ in range(count))

    def encode(self, value: Any) -> Any:
        is_list = isinstance(value, list | tuple | set | frozenset)
        return tuple(map(self.shape.encode, value)) if is_list else INVALID

    def decode(self, stored: Any) -> tuple[Any, ...]:
        return tuple(map(self.shape.decode, stored))

    def to_json(self, value: Any) -> Any:
        return tuple(map(self.shape.to_json, value))

    def describe(self, value: Any, name_of: NameOf) -> str | None:
        return ", ".join(filter(None, (self.shape.describe(i, name_of) for i in value))) or None

    # These take a set or a share. A share names its removed items too.

    def targets(self, value: Any) -> tuple[str, ...]:
        return _items(value) if self.target_kinds else ()

    def users(self, stored: Any) -> tuple[str, ...]:
        return _items(stored) if self.holds_users else ()

    def retargeted(self, value: Any, old: str, new: str) -> Any:
        return _mapped(value, lambda item: self.shape.retargeted(item, old, new))

    def without_user(self, stored: Any, user: str) -> Any:
        return _mapped(stored, lambda item: self.shape.without_user(item, user))

    # Shares

    def share_fault(self, share: object) -> str | None:
        if isinstance(share, tuple) and len(share) > MAX_ROWS:
            return TooLarge("has had too many changes from this actor: take another")
        match share:
            case ((since,), *rows) if not _COUNTER.fault(since) and all(map(self._is_row, rows)):
                return None
        return "must be changed with Add or Remove"

    def _is_row(self, row: object) -> bool:
        match row:
            case (item, counter, by) if type(by) is bool or (type(by) is str and _is_actor(by)):
                return not (
                    _COUNTER.fault(counter) or (item is not None and self.shape.fault(item))
                )
        return False

    def total(self, entries: Entries) -> tuple[Any, ...]:
        return self._sorted(_standing(entries))

    def _sorted(self, items: Iterable[Any]) -> tuple[Any, ...]:
        return tuple(sorted(set(items), key=self.shape.decode))

    def changes(self, share: Any) -> list[Change]:
        return [("Add" if by else "Remove", item) for item, _, by in _changed(share)]

    def dots(self, share: Any) -> list[tuple[str, int]]:
        return [(by, counter) for _, counter, by in share[1:] if type(by) is str]

    def first_changes(self, stored: Any) -> list[Change]:
        return [("Add", item) for item in self._sorted(stored)]

    def share(self, entries: Entries, actor: str, counter: int, changes: Sequence[Change]) -> Any:
        """Of several changes to one item, the last counts."""
        since, rows = _start(entry_of(entries, actor))
        is_added, standing = {item: name == "Add" for name, item in changes}, _standing(entries)
        rows = [row for row in rows if type(row[2]) is str or row[0] not in is_added]
        rows += [(item, counter, added) for item, added in is_added.items()]
        removals = [
            (item, added_at, adder)
            for item, added in is_added.items()
            for adder, added_at in ({} if added else standing.get(item, {})).items()
            if adder != actor
        ]
        return (since,), *_with_removals(rows, removals)

    def follows(self, last: Entry | None, entry: Entry) -> bool:
        (since, old), (_, _, counter, share) = _start(last), entry
        changed = _changed(share)
        items = {row[0] for row in changed}
        reaches = {(item, by): at for item, at, by in share[1:] if type(by) is str}
        return (
            share[0] == (since,)
            and None not in items
            and all(at <= counter for _, at, _ in changed)
            and len(items) == sum(row[0] in items and type(row[2]) is bool for row in share[1:])
            and [r for r in share[1:] if r[0] not in items] == [r for r in old if r[0] not in items]
            and all(
                reaches.get((item, by), -1) >= at
                for item, at, by in old
                if item in items and type(by) is str
            )
        )

    def total_fault(self, before: Entries, after: Entries) -> str | None:
        """Replicas without a server can leave a set too large. It may then shrink."""
        if sum(len(entry[3]) for entry in after) > _MAX_ROWS_IN_ALL:
            return TooLarge(f"keeps {_MAX_ROWS_IN_ALL:,} records of changes at most")
        count = len(_standing(after))
        has_room = count <= self.max_items or count <= len(_standing(before))
        return None if has_room else self._too_many(count)

    def inverses(self, entries: Entries, changes: Iterable[Change]) -> list[Change]:
        standing = _standing(entries)
        return [
            ("Remove" if name == "Add" else "Add", item)
            for name, item in changes
            if (name == "Add") != (item in standing)
        ]

    def overrides(self, entries: Entries, changes: Iterable[Change]) -> set[str]:
        standing = _standing(entries)
        removed = (item for name, item in changes if name == "Remove")
        return {adder for item in removed for adder in standing.get(item, ())}

    def inheriting(self, share: Any, pending: Entries) -> Any:
        """A remove also takes over what the pending removes of its item took out."""
        removed = {item for item, _, added in _changed(share) if not added}
        removals = [
            (item, at, by or actor)
            for _, actor, _, earlier in pending
            for item, at, by in earlier[1:]
            if item in removed and by is not True
        ]
        return share[0], *_with_removals(share[1:], removals)

    def rebased(self, share: Any, last: Entry | None, is_known: Callable[[str, int], bool]) -> Any:
        """A server would refuse the removal of an add that it has not got back."""
        since, old = _start(last)
        rows = [row for row in share[1:] if type(row[2]) is bool or is_known(row[2], row[1])]
        return (since,), *_with_removals(rows, [row for row in old if type(row[2]) is str])


def _start(last: Entry | None) -> tuple[int, list[_Row]]:
    """The counter and the rows that an actor's next share builds on."""
    return (last[2], list(last[3][1:])) if last else (0, [])


def _changed(share: Any) -> list[_Row]:
    return [row for row in share[1:] if type(row[2]) is bool and row[1] > share[0][0]]


def _with_removals(rows: Sequence[_Row], removals: Iterable[_Row]) -> list[_Row]:
    """The rows, with one removal for each item and adder: the one that reaches furthest."""
    joined = list(rows)
    position = {(row[0], row[2]): at for at, row in enumerate(rows)}
    for row in removals:
        at = position.setdefault((row[0], row[2]), len(joined))
        if at == len(joined) or row[1] > joined[at][1]:
            joined[at : at + 1] = [row]
    return joined


def _standing(entries: Entries) -> dict[Any, dict[str, int]]:
    """Each item of the set, with the actors and counters of the adds that stand."""
    removed: defaultdict[tuple[Any, str], int] = defaultdict(int)
    for entry in entries:
        for item, counter, by in entry[3][1:]:
            if type(by) is str:
                removed[item, by] = max(removed[item, by], counter)
    standing: dict[Any, dict[str, int]] = {}
    for _, actor, _, share in entries:
        for item, counter, by in share[1:]:
            if by is True and item is not None and counter > removed[item, actor]:
                standing.setdefault(item, {})[actor] = counter
    return standing


def _is_share(value: Any) -> bool:
    return bool(value) and isinstance(value[0], tuple)


def _items(value: Any) -> tuple[Any, ...]:
    """The value may be invalid."""
    if not isinstance(value, tuple):
        return ()
    rows = (row for row in value[1:] if isinstance(row, tuple) and row)
    items = (row[0] for row in rows) if _is_share(value) else value
    return tuple(dict.fromkeys(item for item in items if isinstance(item, str)))


def _mapped(value: Any, change: Callable[[Any], Any]) -> Any:
    """The value may be invalid."""
    if not isinstance(value, tuple):
        return value
    if not _is_share(value):
        return tuple(map(change, value))
    rows = (
        (change(row[0]), *row[1:]) if isinstance(row, tuple) and row else row for row in value[1:]
    )
    return value[0], *rows
