"""The interface of the types in which concurrent changes all count: a counter and a set.

They need no lattice of their own. Each actor's entry in the register is its *share*: all that this
actor has done to the field, and which part of that the entry's own operation did. No write replaces
another actor's entry, and the field's value is the total of the shares.

A share builds on its actor's last one. A server checks that it differs from that one by just the
changes that it declares, so hooks see the truth and nobody can touch the work of others. A client
never builds on a share that may yet be refused: it takes a new actor instead.
"""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import Any, ClassVar, TypeAlias

from ..register import Entry, live
from ..values import TooLarge
from .base import Field, FieldType, need

MAX_SHARES = 10_000
"""The cost of a change grows with the shares of its field, so they are bounded."""

Change: TypeAlias = tuple[str, Any]
"""The name of an operation and its stored argument, such as `("Increment", 1)`."""
Entries: TypeAlias = Sequence[Entry]
"""The valid shares of one field, one for each actor."""


class Additive(FieldType):
    """`fault`, `encode` and the like are about the total, which a creation may give."""

    operations: ClassVar[tuple[str, ...]]
    """The names of the operations that change it. It takes no `Write`."""

    @property
    @abstractmethod
    def argument(self) -> FieldType:
        """The type of what those operations are given."""

    def check_field(self, field: Field) -> None:
        need(field.merge == "latest", "its concurrent changes all count, so it takes no merge")
        need(field.default == self.implied_default, f"its default must be {self.implied_default}")

    # Reading

    @abstractmethod
    def share_fault(self, share: object) -> str | None:
        """What is wrong with the form of a share, or None."""

    @abstractmethod
    def total(self, entries: Entries) -> Any:
        """The stored value that shows."""

    @abstractmethod
    def changes(self, share: Any) -> list[Change]:
        """What the share's own operation did."""

    def dots(self, share: Any) -> list[tuple[str, int]]:
        """The operations of other actors that the share names."""
        return []

    def value_of(self, share: Any) -> Any:
        """The stored value that a creation gives with this share. An invalid one stays as it is."""
        return share if self.share_fault(share) else self.total([(1, "", 1, share)])

    def valid(self, entries: Iterable[Entry]) -> Entries:
        return [entry for entry in entries if not self.share_fault(entry[3])]

    def reader(self, field: Field) -> Callable[[Any], Any]:
        return lambda held: self.decode(self.total(self.valid(live(held))))

    # Changing

    @abstractmethod
    def first_changes(self, stored: Any) -> list[Change]:
        """The changes that give a new entity this value."""

    @abstractmethod
    def share(self, entries: Entries, actor: str, counter: int, changes: Sequence[Change]) -> Any:
        """The actor's share after one operation that makes these changes."""

    @abstractmethod
    def follows(self, last: Entry | None, entry: Entry) -> bool:
        """Whether a share differs from its actor's last one by just its own changes."""

    @abstractmethod
    def total_fault(self, before: Entries, after: Entries) -> str | None:
        """Why the field cannot go from one state to the other, or None."""

    def entry_fault(self, entries: Entries, entry: Entry) -> str | None:
        """Why a well-formed share cannot be joined to these, or None."""
        last = entry_of(entries, entry[1])
        if (last and last[2] >= entry[2]) or not self.follows(last, entry):
            return "has a change that does not follow from its actor's last accepted one"
        if not last and len(entries) >= MAX_SHARES:
            return TooLarge(f"takes changes from {MAX_SHARES:,} actors at most")
        return self.total_fault(entries, [entry, *(one for one in entries if one is not last)])

    # What a client needs besides

    @abstractmethod
    def inverses(self, entries: Entries, changes: Iterable[Change]) -> list[Change]:
        """What takes back each of these changes that would have an effect."""

    def overrides(self, entries: Entries, changes: Iterable[Change]) -> set[str]:
        """The actors whose work these changes would take out of the total."""
        return set()

    def inheriting(self, share: Any, pending: Entries) -> Any:
        """The share, changed to have its effect even if the pending ones are refused."""
        return share

    @abstractmethod
    def rebased(self, share: Any, last: Entry | None, is_known: Callable[[str, int], bool]) -> Any:
        """A share that a server has lost, as one operation on the last one that it still has."""


def entry_of(entries: Entries, actor: str) -> Entry | None:
    return next((entry for entry in entries if entry[1] == actor), None)


def additive(field: Field | None) -> Additive | None:
    """The field's type, if it is one of these."""
    return field.type if field and isinstance(field.type, Additive) else None
