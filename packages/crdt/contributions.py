"""Contributions: the changes to one counter or set, each under its own dot.

They have a register's form, `(entries, ())`, and join as a register does, by union. But no entry
replaces another, so each operation is independent of all others. An entry's value is a whole
number, which is added to the total, or a tuple of *item changes*.

An item change is `(adds, item, removes)`. An add's id is its dot and its position, as in "ann:7/0".
`removes` lists the ids of the adds that the change takes out. A removal counts only against an add
whose lamport is not above its own, so nobody can remove an add that follows the removal.

Compaction keeps every dot, and no item that is out of the set.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypeAlias, TypeVar

from . import register
from .lattice import Lattice
from .register import Entry, Register
from .sorted_map import SortedMap

V = TypeVar("V")

CONTRIBUTION_PREFIX = "+"

AddId: TypeAlias = str
ItemChange: TypeAlias = tuple[bool, Any, tuple[AddId, ...]]

_FEW = 64
_FEW_OF = 16
"""More than `_FEW` new keys are cheaper to sort in at once, if they are over a 16th of a table."""


def has_contributions(key: str) -> bool:
    """Whether a key of `State.fields` holds contributions."""
    return key[:1] == CONTRIBUTION_PREFIX


def item_changes(value: object) -> tuple[ItemChange, ...]:
    """Empty if an entry has any other value."""
    return value if isinstance(value, tuple) and value and isinstance(value[0], tuple) else ()


def adds_in(entry: Entry) -> dict[AddId, Any]:
    """The items that an entry adds. An erased item is None, and is left out."""
    _, actor, counter, value = entry
    return {
        f"{actor}:{counter}/{at}": item
        for at, (adds, item, _) in enumerate(item_changes(value))
        if adds and item is not None
    }


def removed_by(value: object) -> list[AddId]:
    return [add for _, _, removes in item_changes(value) for add in removes]


def dot_of(add: AddId) -> str:
    return add.partition("/")[0]


def adder_of(add: AddId) -> str:
    return add.partition(":")[0]


class Contributions:
    """The compact contributions of one field, with their total. It never changes.

    A `Doc` holds these in place of the plain pair, and the next version shares most of this one. So
    a change costs about the same however many came before. It can be unpacked as the pair, slowly.
    """

    __slots__ = ("_removed", "entries", "lamport", "standing", "total")

    def __init__(self) -> None:
        self.entries: SortedMap[Entry] = SortedMap({})
        """By dot."""
        self._removed: SortedMap[int] = SortedMap({})
        """For each add that a change names, the greatest lamport of such a change."""
        self.lamport = 0
        self.total = 0
        """The sum of the numbers."""
        self.standing: Mapping[AddId, Any] = {}
        """The item of each add that nothing has removed."""

    def absorb(self, entries: Iterable[Entry]) -> "Contributions":
        """These contributions with more entries, or this same object if nothing is new."""
        touched = {f"{entry[1]}:{entry[2]}": entry for entry in entries}
        raised: dict[AddId, int] = {}
        for lamport, _, _, value in touched.values():
            for add in removed_by(value):
                if lamport > raised.get(add, self._removed.get(add, 0)):
                    raised[add] = lamport
        for dot in map(dot_of, raised.keys() & self.standing.keys()):
            touched.setdefault(dot, self.entries[dot])

        removed, total, standing = _updated(self._removed, raised), self.total, dict(self.standing)
        changed: dict[str, Entry] = {}
        for dot, entry in touched.items():
            entry = _compacted(entry, removed)
            if held := self.entries.get(dot):
                entry = register.pick(_compacted(held, removed), entry)
                if repr(entry) == repr(held):
                    continue
                total -= _number_in(held)
                for add in adds_in(held):
                    del standing[add]
            changed[dot] = entry
            total += _number_in(entry)
            standing |= adds_in(entry)
        if not changed:
            return self
        new = object.__new__(Contributions)
        new.entries, new._removed = _updated(self.entries, changed), removed
        new.lamport = max(self.lamport, *(entry[0] for entry in changed.values()))
        new.total, new.standing = total, standing
        return new

    def value(self) -> Register:
        return tuple(sorted(self.entries.walk(), reverse=True)), ()

    def __iter__(self) -> Iterator[Any]:
        return iter(self.value())

    def __getitem__(self, at: int) -> Any:
        return self.value()[at]

    def __eq__(self, other: object) -> bool:
        return other == self.value()

    __hash__ = None  # type: ignore[assignment]


NO_CONTRIBUTIONS = Contributions()


def contributions_of(held: Register | Contributions | None) -> Contributions:
    """What a state holds for a field, in the form that can be read and added to."""
    return (
        held
        if isinstance(held, Contributions)
        else NO_CONTRIBUTIONS.absorb(held[0] if held else ())
    )


def _number_in(entry: Entry) -> int:
    return entry[3] if type(entry[3]) is int else 0


def _compacted(entry: Entry, removed: Mapping[AddId, int]) -> Entry:
    """An add that is removed or erased becomes a removal, and a removal loses its item."""
    lamport, actor, counter, value = entry
    changes = tuple(
        (True, item, removes)
        if adds and item is not None and removed.get(f"{actor}:{counter}/{at}", 0) < lamport
        else (False, None, removes)
        for at, (adds, item, removes) in enumerate(item_changes(value))
    )
    return (lamport, actor, counter, changes) if changes else entry


def _updated(table: SortedMap[V], news: Mapping[str, V]) -> SortedMap[V]:
    if len(news) > _FEW and len(news) * _FEW_OF > len(table):
        return SortedMap(dict(table.items()) | dict(news))
    for key, value in news.items():
        table = table.put(key, value)
    return table


def _plain(held: Register | Contributions) -> Register:
    return held.value() if isinstance(held, Contributions) else held


class _Contributions(Lattice):
    prefix = CONTRIBUTION_PREFIX

    def join(self, left: Any, right: Any) -> Register:
        return register.join(_plain(left), _plain(right))

    def compact(self, held: Any) -> Register:
        return contributions_of(held).value()

    def same(self, left: Any, right: Any) -> bool:
        return register.same(_plain(left), _plain(right))

    def copied(self, table: Mapping[str, Any]) -> dict[str, Register]:
        return {id: _plain(held) for id, held in table.items()}

    def last_counter(self, several: Iterable[Any], actor: str, counter: int) -> int:
        return register.REGISTERS.last_counter(several, actor, counter)

    def writers(self, held: Any) -> set[str]:
        entries = contributions_of(held).entries.walk()
        return {entry[1] for entry in entries if not is_spent(entry[3])}


def is_spent(value: object) -> bool:
    """Whether all that an entry did was to add items which have been removed since."""
    return set(item_changes(value)) == {(False, None, ())}


CONTRIBUTIONS = _Contributions()
