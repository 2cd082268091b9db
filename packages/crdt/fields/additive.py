"""The interface of the types in which concurrent changes all count: a counter and a set.

Each operation leaves one contribution in the field: see `contributions.py`. Its value has the same
stored form as the field's whole value, so a creation gives a first value as for any other type.
"""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import Any, ClassVar, TypeAlias, cast

from ..contributions import CONTRIBUTIONS, Contributions, contributions_of
from ..register import Entry
from .base import Field, FieldType, need

Change: TypeAlias = tuple[str, Any]
"""The name of an operation and its stored argument, such as `("Increment", 1)`."""


class Additive(FieldType):
    lattice = CONTRIBUTIONS
    is_convertible = False
    operations: ClassVar[tuple[str, ...]]
    """The names of the operations that change it. It takes no `Write`."""

    @property
    @abstractmethod
    def argument(self) -> FieldType:
        """The type of what those operations are given."""

    @property
    def ways(self) -> str:
        """Its operations, as an error names them."""
        return " or ".join(self.operations)

    def check_field(self, field: Field) -> None:
        need(field.merge == "latest", "its concurrent changes all count, so it takes no merge")
        need(field.default == self.implied_default, f"its default must be {self.implied_default}")

    def reader(self, field: Field) -> Callable[[Any], Any]:
        return lambda held: self.decode(self.total(contributions_of(held)))

    @abstractmethod
    def total(self, contributions: Contributions) -> Any:
        """The stored value that shows."""

    @abstractmethod
    def contribution(
        self, contributions: Contributions, changes: Sequence[Change], is_private: bool
    ) -> Any:
        """The stored value that makes these changes. It may be a draft if `is_private`."""

    @abstractmethod
    def changes(self, value: Any) -> list[Change]:
        """What a valid contribution does."""

    @abstractmethod
    def contribution_fault(self, contributions: Contributions, entry: Entry) -> str | None:
        """Why a contribution whose value is valid cannot be joined to these, or None."""

    @abstractmethod
    def inverses(self, contributions: Contributions, changes: Iterable[Change]) -> list[Change]:
        """What takes back each of these changes that would have an effect."""

    def overrides(self, contributions: Contributions, changes: Iterable[Change]) -> set[str]:
        """The actors whose work these changes would take out of the total."""
        return set()

    def in_parts(self, value: Any, max_changes: int) -> list[Any]:
        """A value to import: what its creation gives, and then the items of concurrent adds."""
        return [value]

    def leaves_out(self, value: Any) -> bool:
        """Whether `completed` may add to a value, which need not be valid."""
        return False

    def completed(self, contributions: Contributions, value: Any) -> Any:
        """A valid contribution's value, with what it leaves out and these contributions tell."""
        return value


def additive(field: Field | None) -> Additive | None:
    """The field's type, if it is one of these."""
    # Every write asks this, and `isinstance` is slow for an abstract class.
    return cast(Additive, field.type) if field and field.type.lattice is CONTRIBUTIONS else None
