"""A set, in which an add beats a concurrent remove.

Its stored value is a tuple of the item changes of `contributions.py`. A whole set is one add of
each item. An item is None where it has been erased, and a removal may leave its item out.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ..contributions import AddId, Contributions, ItemChange, adder_of
from ..errors import SchemaError
from ..register import Entry
from ..values import ADD_PATTERN, MAX_CHANGES, TooLarge, pattern_fault
from .additive import Additive, Change
from .base import INVALID, Annotation, Choices, Field, FieldType, NameOf, need, need_valid
from .integer import Integer

MAX_ADDS = 128
"""The most adds of one item that stand at a time, so that one removal can name them all."""
_KEPT_ADDS = 16
"""An add replaces the adds of its item past this many. So only concurrent adds reach the limit."""

_MAX_OVERFLOW = 10
"""An imported set may have this many times its `max_items`."""

_MAX_GIVEN = _MAX_OVERFLOW * MAX_CHANGES
"""A longer list is refused by its length alone, without a look at its items."""
_COLLECTIONS = list, tuple, set, frozenset

_add_fault = pattern_fault(ADD_PATTERN, "the id of an add")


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
    def item_shape(self) -> FieldType:
        return self.shape

    @property
    def annotation(self) -> Annotation:
        python, typescript, _, options = self.shape.annotation
        given = f"typed.Items[{python}]"
        return Annotation(f"tuple[{python}, ...]", f"readonly {typescript}[]", given, options)

    @property
    def target_kinds(self) -> tuple[str, ...]:
        return self.shape.target_kinds

    @property
    def holds_words(self) -> bool:  # type: ignore[override]
        return self.shape.holds_words

    @property
    def holds_users(self) -> bool:  # type: ignore[override]
        return self.shape.holds_users

    @property
    def is_searched(self) -> bool:
        return self.shape.is_searched

    def check_field(self, field: Field) -> None:
        shape = self.shape
        need(isinstance(shape, FieldType), "its items need a shape, as in SetOf(Text(40))")
        is_item = not (isinstance(shape, Additive) or shape.is_place)
        need(is_item, "its items cannot be counters, sets or places")
        shape.check_field(Field(shape))
        need_valid("max_items", Integer(1, MAX_CHANGES).fault(self.max_items))
        super().check_field(field)

    def check_upgrade(self, new: FieldType) -> None:
        self.shape.check_upgrade(self._items_of(new))

    def check_conversion(self, new: FieldType) -> None:
        self.shape.check_conversion(self._items_of(new))

    def _items_of(self, new: FieldType) -> FieldType:
        """The shape of the items after an upgrade, which may raise `max_items`."""
        if not isinstance(new, SetOf):
            raise SchemaError(f"shape must stay {self!r:.80} or widen")
        need(new.max_items >= self.max_items, f"max_items must be at least {self.max_items}")
        return new.shape

    # Values

    def fault(self, value: object) -> str | None:
        if isinstance(value, _COLLECTIONS) and len(value) > _MAX_GIVEN:
            return self._too_many(len(value))
        if not (isinstance(value, tuple) and all(map(_is_change, value))):
            return "must be a list of items, with no None among them"
        if (count := sum(adds for adds, _, _ in value)) > self.max_items:
            return self._too_many(count)
        fault = next(filter(None, map(self.shape.fault, _named(value))), None)
        return fault and type(fault)(f"has an item that {fault}")

    def _too_many(self, count: int) -> str:
        return TooLarge(f"must have at most {self.max_items:,} items, not {count:,}")

    def example(self, choices: Choices) -> tuple[Any, ...]:
        count = min(choices.pick([0, 1, 2]), self.max_items)
        return tuple(self.shape.example(choices) for _ in range(count))

    def encode(self, value: Any) -> Any:
        # A default is encoded before the schema's check has seen the shape.
        if not (isinstance(value, _COLLECTIONS) and isinstance(self.shape, FieldType)):
            return INVALID
        if len(value) > _MAX_GIVEN:
            return value
        # JSON has a list where an item is a tuple.
        items = [self.shape.encode(tuple(one) if isinstance(one, list) else one) for one in value]
        if None in items:
            return INVALID
        is_valid = not any(map(self.shape.fault, items))
        return self._whole(items) if is_valid else tuple((True, item, ()) for item in items)

    def _whole(self, items: Iterable[Any]) -> tuple[ItemChange, ...]:
        return tuple((True, item, ()) for item in sorted(set(items), key=self.shape.sort_key))

    def decode(self, stored: Any) -> tuple[Any, ...]:
        """A creation's items may be in any order, as they are once `NEW` has become an id."""
        added = _named(change for change in stored if change[0])
        return tuple(self.shape.decode(item) for _, item, _ in self._whole(added))

    def to_json(self, value: Any) -> Any:
        return tuple(map(self.shape.to_json, value))

    def describe(self, value: Any, name_of: NameOf) -> str | None:
        return ", ".join(filter(None, (self.shape.describe(i, name_of) for i in value))) or None

    def searched(self, value: Any) -> str:
        return "\n".join(map(self.shape.searched, value))

    def words(self, value: Any) -> list[str]:
        return [text for item in _named(value) for text in self.shape.words(item)]

    def users(self, stored: Any) -> tuple[str, ...]:
        return tuple(user for item in _named(stored) for user in self.shape.users(item))

    def without_user(self, stored: Any, user: str) -> Any:
        return _mapped(stored, lambda item: self.shape.without_user(item, user))

    def targets(self, value: Any) -> tuple[str, ...]:
        """It takes the items that a view shows too. The stored value may be invalid."""
        if not (self.target_kinds and isinstance(value, tuple)):
            return ()
        items = (one[0] and one[1] if _is_change(one) else one for one in value)
        return tuple(item for item in items if isinstance(item, str))

    def retargeted(self, value: Any, old: str, new: str) -> Any:
        return _mapped(value, lambda item: self.shape.retargeted(item, old, new))

    # Contributions

    def _adds(self, contributions: Contributions) -> dict[Any, list[AddId]]:
        """Each item of the set, with its adds that stand, in order."""
        adds = defaultdict(list)
        for add, item in sorted(contributions.standing.items()):
            if not self.shape.fault(item):
                adds[item].append(add)
        return dict(adds)

    def total(self, contributions: Contributions) -> tuple[ItemChange, ...]:
        return self._whole(self._adds(contributions))

    def contribution(
        self, contributions: Contributions, changes: Sequence[Change], is_private: bool
    ) -> Any:
        """Of several changes to one item, the last counts.

        A removal does not repeat words that may have been withdrawn before anybody else saw them.
        """
        standing, is_silent = self._adds(contributions), is_private and self.holds_words
        return tuple(
            (True, item, (*standing.get(item, ())[_KEPT_ADDS:],))
            if name == "Add"
            else (False, None if is_silent else item, (*standing.get(item, ()),))
            for item, name in {item: name for name, item in changes}.items()
        )

    def in_parts(self, value: Any, max_changes: int) -> list[Any]:
        """Replicas without a server can leave a set too large, and it comes back in the same way.

        What is invalid, or larger than merging makes it as a rule, stays whole and is refused.
        """
        if not isinstance(value, tuple) or len(value) > _MAX_OVERFLOW * self.max_items:
            return [value]
        size = min(self.max_items, max_changes)
        rest = range(self.max_items, len(value), size)
        return [value[: self.max_items], *(value[at : at + size] for at in rest)]

    def changes(self, value: Any) -> list[Change]:
        return [("Add" if adds else "Remove", item) for adds, item, _ in value]

    def leaves_out(self, value: Any) -> bool:
        return isinstance(value, tuple) and any(_is_change(c) and c[1] is None for c in value)

    def completed(self, contributions: Contributions, value: Any) -> Any:
        def item_of(removes: Iterable[AddId]) -> Any:
            return next(
                (contributions.standing[add] for add in removes if add in contributions.standing),
                None,
            )

        return tuple(
            (adds, item_of(removes) if item is None and not adds else item, removes)
            for adds, item, removes in value
        )

    def contribution_fault(self, contributions: Contributions, entry: Entry) -> str | None:
        """Replicas without a server can leave a set too large. It may then shrink."""
        for adds, item, removes in self.completed(contributions, entry[3]):
            if adds and item is None:
                return "has an item that must not be None"
            if any(contributions.standing.get(add, item) != item for add in removes):
                return "has a change that removes another item than it says"
        before = Counter(contributions.standing.values())
        after = Counter(contributions.absorb([entry]).standing.values())
        if any(count > max(MAX_ADDS, before[item]) for item, count in after.items()):
            return TooLarge(f"has this item already, from {MAX_ADDS} concurrent adds")
        return self._too_many(len(after)) if len(after) > max(self.max_items, len(before)) else None

    def inverses(self, contributions: Contributions, changes: Iterable[Change]) -> list[Change]:
        standing = set(contributions.standing.values())
        return [
            ("Remove" if name == "Add" else "Add", item)
            for name, item in changes
            if (name == "Add") != (item in standing)
        ]

    def overrides(self, contributions: Contributions, changes: Iterable[Change]) -> set[str]:
        removed = {item for name, item in changes if name == "Remove"}
        return {adder_of(add) for add, item in contributions.standing.items() if item in removed}


def _is_change(change: object) -> bool:
    match change:
        case tuple((bool(), _, tuple(removes))):
            return not any(map(_add_fault, removes))
    return False


def _named(changes: Iterable[ItemChange]) -> Iterator[Any]:
    return (item for _, item, _ in changes if item is not None)


def _mapped(value: Any, change: Callable[[Any], Any]) -> Any:
    """The value may be invalid."""
    if not (isinstance(value, tuple) and all(map(_is_change, value))):
        return value
    return tuple((adds, change(item), removes) for adds, item, removes in value)
