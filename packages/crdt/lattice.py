"""How one field of one entity is stored and joined.

A merge has no schema, so the first character of a key in `State.fields` says which lattice the key
holds. Each field type names the lattice that it is built on.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeAlias

UndoLog: TypeAlias = list[Callable[[], object]]
"""For each change that some joins have made in place, a call that undoes the change."""


class Lattice(ABC):
    """`held` is what a state holds for one field of one entity, and a delta has the same type."""

    prefix: str
    """Stands before the field's name in its key."""

    @abstractmethod
    def join(self, left: Any, right: Any) -> Any:
        """The least value that holds both. It is commutative, associative and idempotent."""

    @abstractmethod
    def compact(self, held: Any) -> Any:
        """The value without what no later join or read can need."""

    @abstractmethod
    def same(self, left: Any, right: Any) -> bool:
        """Equality that tells `True` from `1`."""

    @abstractmethod
    def copied(self, table: Mapping[str, Any]) -> dict[str, Any]:
        """A copy of one field of many entities, which later joins in place leave alone."""

    @abstractmethod
    def last_counter(self, several: Iterable[Any], actor: str, counter: int) -> int:
        """The greatest counter of `actor` in these values, or `counter` if that is greater."""

    @abstractmethod
    def writers(self, held: Any) -> set[str]:
        """The actors whose work shows."""
