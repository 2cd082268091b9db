"""Changes to dicts and sets that can be taken back, at the cost of the changes alone."""

from collections.abc import Callable, Iterable, Mapping, Set
from typing import Any, TypeVar

Key = TypeVar("Key")
Value = TypeVar("Value")


class Rollback:
    """It remembers nothing until `begin` is called."""

    def __init__(self) -> None:
        self._steps: list[tuple[Callable[..., object], tuple[Any, ...]]] | None = None

    @property
    def is_recording(self) -> bool:
        return self._steps is not None

    def begin(self) -> None:
        self._steps = []

    def keep(self) -> None:
        self._steps = None

    def run(self) -> None:
        steps, self._steps = self._steps or [], None
        for undo, args in reversed(steps):
            undo(*args)

    def note(self, undo: Callable[..., object], *args: object) -> None:
        if self._steps is not None:
            self._steps.append((undo, args))

    def put(self, table: dict[Key, Value], key: Key, value: Value) -> None:
        if self._steps is not None:
            held = key in table
            self._steps.append(
                (table.__setitem__, (key, table[key])) if held else (table.pop, (key,))
            )
        table[key] = value

    def update(self, table: dict[Key, Value], more: Mapping[Key, Value]) -> None:
        if self._steps is not None:
            self.note(_restore, table, more, {key: table[key] for key in more if key in table})
        table.update(more)

    def take(self, table: dict[Key, Value], keys: Iterable[Key]) -> dict[Key, Value]:
        """Remove those of the keys that the table has. Returns what it held for them."""
        gone = {key: table.pop(key) for key in keys if key in table}
        self.note(table.update, gone)
        return gone

    def add(self, items: set[Key], more: Set[Key]) -> set[Key]:
        """Returns the items that were not in the set before."""
        new = set(more).difference(items)
        items |= new
        self.note(items.difference_update, new)
        return new

    def remove(self, items: set[Key], some: Set[Key]) -> None:
        gone = items.intersection(some)
        items -= gone
        self.note(items.update, gone)


def _restore(table: dict[Key, Value], keys: Iterable[Key], before: Mapping[Key, Value]) -> None:
    for key in keys:
        if key not in before:
            del table[key]
    table.update(before)
